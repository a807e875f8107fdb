"""Shared fixtures: external test data, an isolated corpus cache and a tiny neural model."""

import gzip
import json
import os
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import settings

from playground.neural import NeuralModel, is_available
from playground.text import EXAMPLES
from tests.neural.numpy_network import patch_neural_backend
from tests.neural.tiny_models import save_model
from tests.reference_table import compute_reference_cases

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

_USES_TORCH = is_available() or bool(os.environ.get("CI"))
_FALLBACK_EXAMPLES = {
    "alice.tokens.txt": "town_en",
    "office_ko.txt": "tiny_ko",
    "story_ko.txt": "town_ko",
}
_FALLBACK_PROSE_DIRECTORY = Path(__file__).parent / "text" / "prose"


def pytest_configure(config):
    """Limit NumPy and torch to one thread under xdist, where each worker has one core."""
    if config.getoption("numprocesses", None):
        os.environ.setdefault("OMP_NUM_THREADS", "1")


class ExternalTestData:
    """Reader for the corpora and expected values that cannot be shipped with the project."""

    def __init__(self, directory):
        self.directory = directory

    def get_path(self, name):
        return self.directory / "data" / name

    def read_text(self, name):
        data = self.get_path(name).read_bytes()
        return (gzip.decompress(data) if name.endswith(".gz") else data).decode()

    def read_cases(self, name):
        return json.loads((self.directory / "reference" / name).read_bytes())["cases"]


@pytest.fixture(scope="session")
def outside():
    """Return the data in PLAYGROUND_TEST_DATA, or skip the test if that variable is unset."""
    directory = os.environ.get("PLAYGROUND_TEST_DATA")
    if not directory:
        pytest.skip("PLAYGROUND_TEST_DATA is not set")
    return ExternalTestData(Path(directory).resolve())


@pytest.fixture(scope="session")
def read_corpus_text(request):
    """Return a function from a file name in PLAYGROUND_TEST_DATA to its text.

    If that variable is unset, it returns a bundled text in the same language. Use it only to test
    properties that hold for any text.
    """

    def read_fallback_text(name):
        if name in _FALLBACK_EXAMPLES:
            return EXAMPLES[_FALLBACK_EXAMPLES[name]].text()
        return (_FALLBACK_PROSE_DIRECTORY / name).read_text("utf-8")

    if os.environ.get("PLAYGROUND_TEST_DATA"):
        return request.getfixturevalue("outside").read_text
    return read_fallback_text


@pytest.fixture(scope="session")
def reference_cases(request, read_corpus_text):
    """Return the published cases for office_ko.txt, or the oracle's for its fallback text."""
    if os.environ.get("PLAYGROUND_TEST_DATA"):
        return request.getfixturevalue("outside").read_cases("office_table.json")
    text = read_corpus_text("office_ko.txt")
    return compute_reference_cases(text, prompt=text.split()[0])


@pytest.fixture(scope="session", autouse=True)
def _isolate_corpus_cache(tmp_path_factory):
    """Redirect the corpus cache and the NLTK index URL to temporary directories."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLAYGROUND_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PLAYGROUND_NLTK_INDEX", (tmp_path_factory.mktemp("nltk") / "none").as_uri())
        yield


@pytest.fixture(scope="session")
def neural_model_directory(tmp_path_factory):
    """Return the directory of a tiny GPT-2 with random weights and 400 byte-level tokens."""
    return save_model(tmp_path_factory.mktemp("neural") / "tiny")


@pytest.fixture(scope="session")
def neural_model(request):
    """Return the tiny model, or one on the NumPy stub network without the extra `neural`."""
    if _USES_TORCH:
        return NeuralModel(request.getfixturevalue("neural_model_directory"))
    with patch_neural_backend():
        return NeuralModel("stub")


@pytest.fixture
def listed_neural_model(request, monkeypatch):
    """Make the app list only the model of `neural_model`, and yield its label."""
    source = request.getfixturevalue("neural_model_directory") if _USES_TORCH else "stub"
    monkeypatch.setenv("PLAYGROUND_NEURAL_MODELS", f"tiny={source}")
    with nullcontext() if _USES_TORCH else patch_neural_backend():
        yield "tiny"
