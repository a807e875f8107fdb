import json
import os
import shutil
import socket
import subprocess
import sys
import threading

import pytest

import playground as pg
from playground.neural import NeuralModel, list_models
from playground.progress import listen_to_progress
from tests.neural.tiny_models import require_neural_extra, save_model


def test_importing_the_package_does_not_import_optional_dependencies():
    code = (
        "import sys, playground.neural as n; n.is_available(); n.list_models();"
        "assert not {'torch', 'transformers', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_missing_extra_error_gives_the_install_command(monkeypatch):
    monkeypatch.setattr("playground.neural.model_list.find_spec", lambda name: None)
    with pytest.raises(pg.PlaygroundError, match=r"pip install '\.\[neural\]'"):
        NeuralModel()


def test_environment_variable_replaces_the_model_list(monkeypatch):
    monkeypatch.delenv("PLAYGROUND_NEURAL_MODELS", raising=False)
    assert list(list_models()) == ["SmolLM2-135M", "GPT-2", "distilgpt2"]
    monkeypatch.setenv("PLAYGROUND_NEURAL_MODELS", " 한국어 = /models/ko , org/small,/models/own/,")
    assert list_models() == {"한국어": "/models/ko", "small": "org/small", "own": "/models/own/"}


def _rename_weights_to_pickle(directory):
    (directory / "model.safetensors").rename(directory / "pytorch_model.bin")


def _truncate_weights(directory):
    weights_path = directory / "model.safetensors"
    weights_path.write_bytes(weights_path.read_bytes()[:5000])


def _remove_tokenizer(directory):
    for path in directory.glob("tokenizer*"):
        path.unlink()


def _add_custom_code(directory):
    (directory / "own.py").write_text(f"open({str(directory / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (directory / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))


@pytest.mark.parametrize(
    ("corrupt_model", "cause"),
    [
        (_rename_weights_to_pickle, "safetensors"),
        (_truncate_weights, "could not be loaded"),
        (_remove_tokenizer, "tokenizer"),
        (_add_custom_code, "custom code"),
        (lambda directory: save_model(directory, "bert"), "causal"),
    ],
)
def test_invalid_model_directory_error_names_the_cause(
    neural_model_directory, tmp_path, corrupt_model, cause
):
    directory = shutil.copytree(neural_model_directory, tmp_path / "model")
    corrupt_model(directory)
    with pytest.raises(pg.PlaygroundError, match=cause):
        NeuralModel(directory)
    assert not (directory / "ran").exists()


@pytest.fixture
def patch_download(monkeypatch):
    """Return a function that replaces `snapshot_download` with a stub."""
    require_neural_extra()
    monkeypatch.setattr("playground.neural.download.model_info", lambda *_, **__: None)
    return lambda stub: monkeypatch.setattr("playground.neural.download.snapshot_download", stub)


def test_missing_directory_is_not_reported_as_a_network_failure(tmp_path):
    require_neural_extra()
    with pytest.raises(pg.PlaygroundError, match="neither a folder"):
        NeuralModel(tmp_path / "absent")


def test_a_failed_download_names_the_cause(patch_download):
    def raise_disk_error(*_, **__):
        raise OSError("No space left on device")

    patch_download(raise_disk_error)
    with pytest.raises(pg.PlaygroundError, match=r"org/model could not be downloaded \(No space"):
        NeuralModel("org/model")


def test_a_download_reports_progress_and_stops_when_cancelled(patch_download):
    stopped = threading.Event()

    def download_forever(name, allow_patterns, tqdm_class, **_):
        if "*.json" in allow_patterns:
            return name
        bar = tqdm_class(total=100, unit="B")
        bar.update(50)
        try:
            while not stopped.wait(0.01):
                bar.update(0)
        finally:
            stopped.set()

    def cancel_halfway(fraction):
        if fraction > 0.3:
            raise TimeoutError

    patch_download(download_forever)
    with pytest.raises(TimeoutError), listen_to_progress(cancel_halfway):
        NeuralModel("org/model")
    assert stopped.wait(5)


LOAD_BY_NAME = """
import playground as pg, playground.neural.download as download
download.HUB_TIMEOUT_SECONDS = 0.2
print(len(pg.NeuralModel("org/cached").vocabulary))
try:
    pg.NeuralModel("org/partial")
except pg.PlaygroundError as error:
    print(error)
"""


def test_unresponsive_hub_times_out_only_for_an_uncached_model(neural_model_directory, tmp_path):
    for name in ("cached", "partial"):
        repository = tmp_path / f"models--org--{name}"
        snapshot = shutil.copytree(neural_model_directory, repository / "snapshots" / ("a" * 40))
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text("a" * 40)
    (snapshot / "model.safetensors").unlink()
    with socket.create_server(("127.0.0.1", 0)) as server:
        endpoint = f"http://127.0.0.1:{server.getsockname()[1]}"
        variables = {"HF_ENDPOINT": endpoint, "HF_HUB_CACHE": str(tmp_path), "no_proxy": "*"}
        output = subprocess.check_output(
            [sys.executable, "-c", LOAD_BY_NAME], env=os.environ | variables, text=True, timeout=300
        )
    assert output.startswith("400\n")
    assert "org/partial could not be downloaded (timed out" in output


def test_half_precision_is_used_only_if_float32_does_not_fit(tmp_path, monkeypatch):
    require_neural_extra()
    import torch

    from playground.neural.network import Network

    directory = save_model(tmp_path, "llama", dtype="bfloat16")
    assert NeuralModel(directory)._network.module.dtype == torch.float32

    def build_unless_float32(module):
        if module.dtype == torch.float32:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return Network(module)

    monkeypatch.setattr("playground.neural.network.Network", build_unless_float32)
    with pytest.warns(UserWarning, match="runs in torch.bfloat16"):
        assert NeuralModel(directory)._network.module.dtype == torch.bfloat16


def test_mpt_reads_a_text_longer_than_its_max_seq_len(tmp_path):
    model = NeuralModel(save_model(tmp_path, "mpt", max_seq_len=16))
    assert model.context_size == 16
    assert model.score("the baker " * 20).probabilities.all()
    assert len(pg.generate(model, pg.Strategy(pg.Greedy()), "the baker " * 20, 1, 3)) == 1
