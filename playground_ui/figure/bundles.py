"""The scripts that the browser loads: the component's own, and Vega's from vl-convert."""

import gzip
import hashlib
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from playground.text.examples.cache import get_cache_directory
from playground_ui.runtime import assets

_SCRIPT_NAMES = "page", "control", "slider", "chart", "dom_to_svg", "save", "streamlit_host"
_VEGA_BUILD_SCRIPT = (
    "import sys, vl_convert; sys.stdout.buffer.write(vl_convert.javascript_bundle().encode())"
)

_vega_lock = threading.Lock()


def read_runtime() -> str:
    """Return the component's scripts as one module."""
    return "\n".join(assets.read_asset(f"figure/browser/{name}.js") for name in _SCRIPT_NAMES)


@cache
def get_bundle_directory() -> Path:
    """Return a writable directory for the bundles, in the cache if that is not read-only."""
    directory = get_cache_directory() / "scripts"
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
    return directory if os.access(directory, os.W_OK) else Path(tempfile.mkdtemp())


@cache
def prepare_runtime_bundle() -> str:
    """Write the component's gzipped module, and return its name, which changes with it."""
    content = read_runtime().encode()
    return _write_if_missing(f"figure-{hashlib.sha256(content).hexdigest()[:16]}", lambda: content)


@cache
def prepare_vega_bundle() -> str:
    """Write Vega's gzipped bundle, and return its name. It takes about 5 s, once per version."""
    # The build takes 200 MB, which a child process releases on exit.
    command = [sys.executable, "-c", _VEGA_BUILD_SCRIPT]
    stem = f"vega-{version('vl-convert-python')}"
    with _vega_lock:
        return _write_if_missing(stem, lambda: subprocess.check_output(command))


def _write_if_missing(stem: str, build_content: Callable[[], bytes]) -> str:
    """Write STEM.js.gz atomically, as servers may share the directory, and return its name."""
    path = get_bundle_directory() / f"{stem}.js.gz"
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch_directory:
            temporary_path = Path(scratch_directory, path.name)
            temporary_path.write_bytes(gzip.compress(build_content()))
            temporary_path.replace(path)
    return path.name
