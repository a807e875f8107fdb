"""KenLM's trainer, from PATH or built once from the `kenlm` source distribution."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BUILT_EXECUTABLE_PATH = Path(sys.prefix) / "bin" / "lmplz"


def find_or_build_executable() -> str | None:
    """Return the path of `lmplz`, or None if its build, with cmake and Boost, fails."""
    if path := shutil.which("lmplz"):
        return path
    if not BUILT_EXECUTABLE_PATH.exists():
        print("Building lmplz, which takes a few minutes.", file=sys.stderr)
        try:
            _build_executable()
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"lmplz could not be built: {error}", file=sys.stderr)
            return None
    return str(BUILT_EXECUTABLE_PATH)


def _build_executable() -> None:
    with tempfile.TemporaryDirectory() as build_directory:

        def run_command(*command: str | Path) -> None:
            subprocess.run(command, cwd=build_directory, check=True, stdout=subprocess.DEVNULL)

        run_command(
            sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary=kenlm", "kenlm"
        )
        shutil.unpack_archive(next(Path(build_directory).glob("kenlm-*.tar.gz")), build_directory)
        source = next(Path(build_directory).glob("kenlm-*/CMakeLists.txt")).parent
        run_command(
            "cmake",
            "-S",
            source,
            "-B",
            "build",
            "-DCMAKE_BUILD_TYPE=Release",
            "-DCMAKE_CXX_FLAGS=-w",
        )
        run_command("cmake", "--build", "build", "--target", "lmplz")
        shutil.copy(Path(build_directory) / "build" / "bin" / "lmplz", BUILT_EXECUTABLE_PATH)
