"""A disk cache for the texts of downloaded corpora, verified by SHA-256."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory


def is_cached(name: str) -> bool:
    """Return True if the cache has a readable file for the corpus `name`."""
    return os.access(_get_cache_path(name), os.R_OK)


def read_text(name: str, expected_sha256: str) -> str | None:
    """Return the cached text of the corpus `name`, or None if it is missing or corrupt.

    The digest must equal `expected_sha256` or, since a mirror's edition may differ, the digest
    that `write_text` stored beside the file.
    """
    path = _get_cache_path(name)
    with suppress(OSError):
        data = path.read_bytes()
        digest = _compute_digest(data)
        if digest == expected_sha256.encode() or digest == path.with_suffix(".sha256").read_bytes():
            return data.decode()
    return None


def write_text(name: str, text: str) -> None:
    """Write `text` and its digest, each atomically. An OSError (a read-only disk) is ignored."""
    path, data = _get_cache_path(name), text.encode()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as temporary_directory:
            for target, content in (
                (path.with_suffix(".sha256"), _compute_digest(data)),
                (path, data),
            ):
                temporary_path = Path(temporary_directory, target.name)
                temporary_path.write_bytes(content)
                temporary_path.replace(target)


def _compute_digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()


def get_cache_directory() -> Path:
    """Return `PLAYGROUND_CACHE`, or else a directory in the user's cache."""
    if directory := os.environ.get("PLAYGROUND_CACHE"):
        return Path(directory).expanduser()
    cache_root = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    return Path(cache_root, "ngram-playground").expanduser()


def _get_cache_path(name: str) -> Path:
    return get_cache_directory() / f"{name}.txt"
