"""The public API's docstrings are complete, and every example in the source runs as printed."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

import playground as pg

ROOT = Path(__file__).parents[1]
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("playground*/**/*.py"))
    if ">>> " in path.read_text("utf-8")
]


@pytest.mark.parametrize("module_name", MODULES_WITH_EXAMPLES)
def test_examples_run_as_printed(module_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert doctest.testmod(import_module(module_name)).failed == 0


@pytest.mark.parametrize("name", [name for name in pg.__all__ if callable(getattr(pg, name))])
def test_a_public_docstring_has_every_parameter_and_an_example(name):
    definition = getattr(pg, name)
    docstring = inspect.cleandoc(definition.__doc__)
    documented_names = set(re.findall(r"(?m)^    \*{0,2}(\w+):", docstring))
    parameter_names = {key for key in inspect.signature(definition).parameters if key[0] != "_"}
    assert parameter_names <= documented_names
    assert ">>> " in docstring
    assert inspect.isclass(definition) or "\nReturns:" in docstring or "\nYields:" in docstring
