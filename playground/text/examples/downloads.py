"""Load a corpus from the cache, else from a local NLTK data directory, else from the network."""

import hashlib
import io
import os
import re
import sys
import threading
import zipfile
import zlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen
from xml.etree import ElementTree
from zipfile import BadZipFile

from playground.background import ProgressCallback, run_in_background
from playground.errors import PlaygroundError
from playground.progress import acquire_lock
from playground.text.examples import cache

_DEFAULT_INDEX_URL = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/index.xml"
_DEFAULT_DATA_DIRECTORIES = [
    Path(prefix, subdirectory, "nltk_data")
    for prefix in ("~", os.environ.get("APPDATA") or "~", sys.prefix, "/usr", "/usr/local", "/")
    for subdirectory in ("", "share", "lib")
]
"""Includes the directories into which NLTK's own downloader installs."""
_SOCKET_TIMEOUT_SECONDS = 15.0
_CHUNK_SIZE = 1 << 16
_READ_ERRORS = EOFError, LookupError, OSError, RuntimeError, ValueError, BadZipFile, zlib.error
_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)


@dataclass(frozen=True)
class NltkFiles:
    """The location and format of a corpus in NLTK's data."""

    package: str
    filename_pattern: str
    """A regular expression for the names of the corpus's files."""
    encoding: str
    sha256: str
    """The digest of the extracted text."""
    removal_pattern: str = r"\A"
    """A regular expression for what to delete from each file, such as part-of-speech tags."""


def load_corpus_text(name: str, origin: NltkFiles) -> str:
    """Return the text of the corpus `name`. Concurrent calls for one name share a download."""
    with acquire_lock(_locks[name]):
        if (text := cache.read_text(name, origin.sha256)) is None:
            text = run_in_background(partial(_fetch_text, origin))
            cache.write_text(name, text)
        return text


def _fetch_text(origin: NltkFiles, report_progress: ProgressCallback) -> str:
    """Return the text of the first readable local copy, or else of a download."""
    package = origin.package
    configured_directories = filter(None, os.environ.get("NLTK_DATA", "").split(os.pathsep))
    for directory in (*map(Path, configured_directories), *_DEFAULT_DATA_DIRECTORIES):
        # `Path.expanduser` raises for an account without a home directory.
        corpora_directory = Path(os.path.expanduser(directory), "corpora")  # noqa: PTH111
        with suppress(*_READ_ERRORS):
            return _read_archive(origin, (corpora_directory / f"{package}.zip").read_bytes())
        with suppress(*_READ_ERRORS):
            return _read_directory(origin, corpora_directory / package)
    try:
        return _read_archive(origin, _download_archive(package, report_progress))
    except (*_READ_ERRORS, HTTPException, ElementTree.ParseError) as error:
        is_timeout = isinstance(getattr(error, "reason", error), TimeoutError)
        key = "text.stalled" if is_timeout else "text.offline"
        raise PlaygroundError(key, package=package, seconds=_SOCKET_TIMEOUT_SECONDS) from error


def _read_archive(origin: NltkFiles, data: bytes) -> str:
    return _read_directory(origin, zipfile.Path(io.BytesIO(data), f"{origin.package}/"))


def _read_directory(origin: NltkFiles, directory: Path | zipfile.Path) -> str:
    """Join the files that match `origin.filename_pattern`, sorted. Raise LookupError if none do."""
    names = sorted(
        path.name
        for path in directory.iterdir()
        if re.fullmatch(origin.filename_pattern, path.name)
    )
    if not names:
        raise LookupError(f"no file in {origin.package} matches {origin.filename_pattern}")
    texts = ((directory / name).read_bytes().decode(origin.encoding) for name in names)
    return "\n".join(re.sub(origin.removal_pattern, "", text) for text in texts)


def _download_archive(package: str, report_progress: ProgressCallback) -> bytes:
    """Return the archive that the index lists for `package`, verified by its SHA-256 if listed."""
    index_url = os.environ.get("PLAYGROUND_NLTK_INDEX") or _DEFAULT_INDEX_URL
    with urlopen(index_url, timeout=_SOCKET_TIMEOUT_SECONDS) as response:
        entry = ElementTree.parse(response).findall(f"packages/package[@id='{package}']")[0].attrib
    data = bytearray()
    with urlopen(entry["url"], timeout=_SOCKET_TIMEOUT_SECONDS) as response:
        while chunk := response.read1(_CHUNK_SIZE):
            data += chunk
            report_progress(len(data) / max(int(entry["size"]), len(data)))
    if entry.get("sha256_checksum") not in (None, hashlib.sha256(data).hexdigest()):
        raise ValueError(f"{entry['url']} does not match the SHA-256 in the index")
    return bytes(data)
