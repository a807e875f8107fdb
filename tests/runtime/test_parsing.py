"""Parsing in child processes: each failure mode, and the cleanup after it."""

import importlib.util
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from playground import PlaygroundError, progress
from playground.settings.limits import MEGABYTE, Limits
from playground.text.formats import Selection, read_document
from playground_ui.runtime import memory
from playground_ui.runtime.parsing import dispatch, memory_cap, process
from playground_ui.runtime.parsing.process import ParserMemoryError, ParserProcess
from tests.runtime.oversized_files import OVERSIZED_FILES
from tests.text.formats.files import (
    ENGLISH_PARAGRAPHS,
    KOREAN_PARAGRAPHS,
    build_docx,
    build_pdf,
    build_xlsx,
)

# The real worker with a parser that runs the file's content as its body.
MOCK_WORKER = """
import runpy, sys, types
import playground.text.formats as formats
from playground import PlaygroundError, progress

def read_document(data, **arguments):
    exec(data, globals())
    return formats.Document("text", "parsed")

formats.read_document = read_document
worker = runpy.run_path({path!r}, run_name="worker")
worker["main"].__globals__["_skip_package_initializers"] = lambda *names: None
sys.argv[1:] = []
worker["main"]()
"""
GIL_HOLDING_CODE = "import re; progress.report_checkpoint(); re.match('(a*)*b', 'a' * 99)"
ALLOCATING_CODE = "import time; blocks = [(b'x' * 10**7, time.sleep(0.01)) for _ in range(60)]"


def parse_upload(data, name="a.txt"):
    data = data.encode() if isinstance(data, str) else data
    return dispatch.parse_file(data, name, Selection(), None)


def list_workers():
    children = psutil.Process().children()
    return [child for child in children if str(process.WORKER_SCRIPT) in child.cmdline()]


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    monkeypatch.setattr(dispatch, "LIMITS", Limits(parser_bytes=250 * MEGABYTE))


@pytest.fixture
def mock_worker(monkeypatch, tmp_path):
    script = tmp_path / "worker.py"
    script.write_text(MOCK_WORKER.format(path=str(process.WORKER_SCRIPT)))
    monkeypatch.setattr(process, "WORKER_SCRIPT", script)
    monkeypatch.setattr(dispatch, "_resident_process", None)
    yield script
    if dispatch._resident_process:
        dispatch._resident_process.close()


def test_the_child_process_result_equals_read_document():
    files = {
        "a.txt": "\n".join(KOREAN_PARAGRAPHS).encode("cp949"),
        "a.docx": build_docx(ENGLISH_PARAGRAPHS),
        "a.pdf": build_pdf([ENGLISH_PARAGRAPHS]),
        "a.xlsx": build_xlsx(Sheet=[["id", "text"], *enumerate(ENGLISH_PARAGRAPHS)]),
        "a.html": f"<html><body><p>{ENGLISH_PARAGRAPHS[0]}</p></body></html>".encode(),
        "large.txt": ENGLISH_PARAGRAPHS[0].encode() * 40_000,
    }
    parse_upload("Warm up.")
    resident = dispatch._resident_process
    for name, data in files.items():
        assert parse_upload(data, name) == read_document(data, name)
    with pytest.raises(PlaygroundError, match=r"“a\.txt” holds no text"):
        parse_upload(" ")
    assert dispatch._resident_process is resident
    assert [worker.pid for worker in list_workers()] == [resident.pid]


def test_every_preloaded_module_exists():
    assert all(map(importlib.util.find_spec, dispatch._PRELOADED_MODULES))


@pytest.mark.parametrize("name", OVERSIZED_FILES)
def test_an_oversized_file_is_rejected_and_the_next_is_parsed(name):
    with pytest.raises(PlaygroundError, match=f"“{name}” .* more than the limit"):
        parse_upload(OVERSIZED_FILES[name](), name)
    assert list_workers() == []
    assert memory.BUDGET._reserved_bytes == 0
    assert parse_upload(ENGLISH_PARAGRAPHS[0]).text == ENGLISH_PARAGRAPHS[0]


@pytest.mark.parametrize(
    ("body", "key"),
    [
        ("import ctypes; ctypes.string_at(1)", "jobs.parser_crashed"),
        ("raise KeyError", "jobs.parser_crashed"),
        ("bytearray(10**9)", "limits.parser_bytes"),
        (
            "try: bytearray(10**9)\n"
            "except MemoryError: raise PlaygroundError('files.damaged', name='') from None",
            "limits.parser_bytes",
        ),
        (
            "blocks = []\ntry:\n while True: blocks.append(b'x' * 10**6)\n"
            "except MemoryError: del blocks",  # As if it dropped the rest of the text.
            "limits.parser_bytes",
        ),
        (GIL_HOLDING_CODE, "limits.parser_seconds"),
        ("import time; time.sleep(99)", "limits.parser_seconds"),
    ],
)
@pytest.mark.skipif(sys.platform == "darwin", reason="no allocation fails there")
def test_a_parser_failure_raises_a_playground_error(mock_worker, monkeypatch, body, key):
    seconds = 0.2 if key == "limits.parser_seconds" else 30
    monkeypatch.setattr(
        dispatch, "LIMITS", Limits(parser_bytes=150 * MEGABYTE, parser_seconds=seconds)
    )
    with pytest.raises(PlaygroundError) as error_info:
        parse_upload(body)
    assert error_info.value.key == key
    assert list_workers() == []


def test_a_file_over_the_first_cap_is_retried_with_the_largest(mock_worker):
    assert parse_upload("print('noise', len(b'x' * 10**8))").text == "parsed"


def test_polling_alone_caps_memory(mock_worker, monkeypatch):
    monkeypatch.setattr(process, "MemoryCap", memory_cap.PolledCap)
    with closing(ParserProcess(100 * MEGABYTE)) as parser, pytest.raises(ParserMemoryError):
        parser.parse_document({"data": ALLOCATING_CODE, "limit": 100}, timeout=30)


def test_progress_arrives_and_cancelling_kills_the_parser(mock_worker):
    def cancel_at_half(fraction):
        if fraction == 0.5:
            raise KeyboardInterrupt

    with closing(ParserProcess(100 * MEGABYTE)) as parser:
        with progress.listen_to_progress(cancel_at_half), pytest.raises(KeyboardInterrupt):
            parser.parse_document(
                {"data": "while True: progress.report_checkpoint(0.5)"}, timeout=30
            )
        assert list_workers() == []


def test_a_busy_resident_process_blocks_no_other_upload(mock_worker):
    with dispatch._resident_lock, ThreadPoolExecutor() as pool:
        assert [document.text for document in pool.map(parse_upload, ["1", "2"])] == ["parsed"] * 2
    assert list_workers() == []


@pytest.mark.skipif(sys.platform == "darwin", reason="its watchdog thread needs the GIL")
def test_a_busy_parser_ends_with_a_killed_server(mock_worker):
    body = f"import os; print(os.getpid(), flush=True); {GIL_HOLDING_CODE}"
    script = (
        "from playground_ui.runtime.parsing import process\n"
        f"process.WORKER_SCRIPT = {str(mock_worker)!r}\n"
        f"process.ParserProcess(10**8).parse_document({{'data': {body!r}}}, 60)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as server:
        assert psutil.Process(int(server.stderr.readline())).is_running()
        server.kill()
        server.communicate(timeout=30)  # The pipe stays open for as long as the parser lives.
