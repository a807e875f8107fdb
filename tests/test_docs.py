"""The manual's examples run as printed, and its links resolve."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DOC_PATHS = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
DOCTEST_PATHS = [page for page in DOC_PATHS if ">>>" in page.read_text("utf-8")]


@pytest.mark.parametrize("page", DOCTEST_PATHS, ids=lambda page: page.name)
def test_doctests_pass(page):
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0


@pytest.mark.parametrize("page", DOC_PATHS, ids=lambda page: page.name)
def test_links_resolve_to_files_and_headings(page):
    for file, anchor in re.findall(
        r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")
    ):
        target = page.parent / file if file else page
        assert target.is_file()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


ADDED_PAGE_TEST_SCRIPT = """
from dataclasses import replace

import playground as pg
from playground.settings import ModelSettings, Settings
from playground.settings.links import Link
from tests.ui.app import decode_tables, get_chart_rows, open_page, request_frames, send_event

settings = Settings(model=ModelSettings(2, pg.Mle())).with_text("x a\\nx a\\nx b")
app = open_page("peaks", replace(settings, prompt="x"))
assert len(get_chart_rows(app)) == 4
frames, _ = request_frames(app, "views.peaks.count", [1])
assert decode_tables(frames[1]["peaks"])["rows"] == [{"token": "a", "p": 2 / 3}]
rows = get_chart_rows(send_event(app, "views.peaks.count", 2))
assert [row["token"] for row in rows] == ["a", "b"]
link = Link("peaks", app.session_state["settings"])
assert Link.from_code(link.to_code(link.list_texts())).settings.views.peaks.count == 2
"""


def test_adding_a_page_example_runs(tmp_path):
    pytest.importorskip("streamlit")
    for name in ("playground", "playground_ui", "pages", "tests/ui", ".streamlit"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("streamlit_app.py", "tests/__init__.py"):
        shutil.copy(ROOT / name, tmp_path / name)
    manual = (ROOT / "docs/architecture.md").read_text("utf-8")
    section = manual.partition("## Adding a page")[2].partition("\n## ")[0]
    steps = re.findall(r"^In `(.*?)`.*?```\w+\n(.*?)```", section, re.DOTALL | re.MULTILINE)
    assert len(steps) == 4
    for name, code in steps:
        path = tmp_path / name
        original_source = path.read_text("utf-8") if path.exists() else ""
        head, class_header, tail = original_source.partition(
            "@dataclass(frozen=True)\nclass Views:\n"
        )
        field = "    peaks: PeaksView = PeaksView()\n" if class_header else ""
        path.write_text(f"{head}\n{code}\n{class_header}{field}{tail}", "utf-8")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    subprocess.run(
        [sys.executable, "-c", ADDED_PAGE_TEST_SCRIPT], cwd=tmp_path, env=environment, check=True
    )
