import json

import pytest

from playground import Corpus


@pytest.mark.parametrize("directory", ["inputs", "inputs/more"])
def test_external_sample_files_yield_the_expected_sentences(outside, directory):
    root = outside.directory / directory
    cases = json.loads((root / "expected.json").read_bytes())["cases"]
    actual = {name: list(map("".join, Corpus.from_file(root / name))) for name in cases}
    expected = {name: ["".join(text.split()) for text in texts] for name, texts in cases.items()}
    assert actual == expected
