"""Resolution of a Hugging Face hub name or a local path to a model directory."""

import io
import json
import os
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import model_info, snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
from tqdm import tqdm

from playground.background import ProgressCallback, run_in_background
from playground.errors import PlaygroundError

HUB_TIMEOUT_SECONDS = 30
_VOCABULARY_FILES = "tokenizer.json", "tokenizer.model", "spiece.model", "vocab.json", "vocab.txt"


def resolve_model_directory(name: str) -> Path:
    """Return `name` if it is a directory, else its hub snapshot, downloading it if not cached."""
    if os.path.isdir(name):  # noqa: PTH112 (`Path.is_dir` raises for a name that is too long)
        return Path(name)
    return _find_cached_model(name) or run_in_background(partial(_download_model, name))


def _find_cached_model(name: str) -> Path | None:
    """Return the cached snapshot of `name` if it has the tokenizer and every shard of weights."""
    try:
        config_path = try_to_load_from_cache(name, "config.json")
    except HFValidationError:
        return None
    if not isinstance(config_path, str):
        return None
    directory = Path(config_path).parent
    index_path = directory / "model.safetensors.index.json"
    shards = ["model.safetensors"]
    if index_path.exists():
        shards = json.loads(index_path.read_bytes())["weight_map"].values()
    has_tokenizer = any((directory / file_name).exists() for file_name in _VOCABULARY_FILES)
    has_weights = all((directory / shard).exists() for shard in set(shards))
    return directory if has_tokenizer and has_weights else None


def _download_model(name: str, report_progress: ProgressCallback) -> Path:
    """Download the configuration and the tokenizer, then the weights, but no code or pickles."""

    def download_files(patterns: list[str], start: float, stop: float) -> str:
        class ProgressBar(tqdm):  # type: ignore[misc]
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

            def update(self, n: float = 1) -> None:
                super().update(n)
                fraction = self.n / self.total if self.unit == "B" and self.total else 0
                report_progress(start + (stop - start) * fraction)

        return snapshot_download(
            name, allow_patterns=patterns, ignore_patterns="*/*", tqdm_class=ProgressBar
        )

    try:
        model_info(name, timeout=HUB_TIMEOUT_SECONDS)  # `snapshot_download` sets no timeout.
        download_files(["*.json", "*.txt", "*.model"], 0, 0.02)
        return Path(download_files(["model*.safetensors"], 0.02, 1))
    except (HFValidationError, RepositoryNotFoundError) as error:
        raise PlaygroundError("neural.not_found", name=name) from error
    except Exception as error:  # The hub propagates exceptions from its HTTP client and Xet.
        raise PlaygroundError(
            "neural.download", name=name, cause=str(error).strip().partition("\n")[0]
        ) from error
