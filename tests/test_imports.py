"""Imports follow the layer order, and the package does not import the user interface."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = [
    ["playground.text"],
    ["playground.decoding"],
    ["playground.ngram", "playground.neural"],
    ["playground.metrics", "playground.markov"],
    ["playground.experiments"],
    ["playground.settings"],
    ["playground_ui", "streamlit", "altair"],
    ["pages"],
]
UI_LAYERS = ["locale", "lessons", "runtime", "figure", "widgets", "shell", "views", "notebook"]
RANKS = {package: rank for rank, layer in enumerate(LAYERS) for package in layer}


def find_package(module):
    matches = (name for name in RANKS if f"{module}.".startswith(f"{name}."))
    return max(matches, key=len, default=None)


def iterate_imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("directory", ["playground", "playground_ui"])
def test_a_package_imports_only_from_the_layers_below_it(directory):
    upward_imports = []
    for path in (ROOT / directory).rglob("*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        package = find_package(module)
        rank = (
            RANKS["playground.settings"]
            if module == "playground.__init__"
            else RANKS.get(package, 0)
        )
        allowed = {None, package, *(name for name in RANKS if RANKS[name] < rank)}
        if rank >= RANKS["playground.settings"] and package:
            allowed |= set(LAYERS[rank])
        upward_imports += [
            (module, name) for name in iterate_imports(path) if find_package(name) not in allowed
        ]
    assert upward_imports == []


def get_ui_rank(module):
    """Return the index in UI_LAYERS, or -1 for any other module."""
    package, layer, *_ = f"{module}.".split(".")
    return UI_LAYERS.index(layer) if package == "playground_ui" and layer in UI_LAYERS else -1


def test_the_user_interface_imports_only_from_its_lower_layers():
    upward_imports = []
    for path in (ROOT / "playground_ui").rglob("*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        if (rank := get_ui_rank(module)) >= 0:
            upward_imports += [
                (module, name) for name in iterate_imports(path) if get_ui_rank(name) > rank
            ]
        else:
            assert module in ("playground_ui.__init__", "playground_ui.launcher")
    assert upward_imports == []


def test_the_user_interface_has_at_most_forty_test_id_selectors():
    paths = (ROOT / "playground_ui").rglob("*")
    sources = (path.read_text("utf-8") for path in paths if path.suffix in (".css", ".js", ".py"))
    assert sum(source.count("data-testid") for source in sources) <= 40
