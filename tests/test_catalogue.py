"""Every message exists in both languages, and every key in the source exists."""

import ast
import re
import tomllib
from pathlib import Path
from string import Formatter

import pytest

from playground.decoding import Beam, Stage
from playground.metrics.definitions import METRICS
from playground.ngram import Smoother
from playground.settings import PAGES
from playground.text import EXAMPLES, Tokenizer

ROOT = Path(__file__).parents[1]
SOURCES = [
    path
    for directory in ("playground", "playground_ui", "pages")
    for path in (ROOT / directory).rglob("*.py")
]


def flatten_table(key, table):
    if texts := {name: value for name, value in table.items() if isinstance(value, str)}:
        yield key, texts
    for name, value in table.items():
        if isinstance(value, dict):
            yield from flatten_table(f"{key}.{name}", value)


def load_entries(directory):
    return {
        key: texts
        for path in (ROOT / directory).glob("*.toml")
        for key, texts in flatten_table(
            path.name.split(".")[0], tomllib.loads(path.read_text(encoding="utf-8"))
        )
    }


ENTRIES = load_entries("playground/catalogue") | load_entries("playground_ui/locale")


def extract_placeholders(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def iterate_key_uses(sources=SOURCES):
    """Yield a regex for each literal catalogue key in `sources`, with the call that has it."""
    for path in sources:
        for call in ast.walk(ast.parse(path.read_bytes())):
            function_name = isinstance(call, ast.Call) and call.args and ast.unparse(call.func)
            if function_name in ("t", "format_message", "PlaygroundError"):
                yield from ((pattern, call) for pattern in iterate_key_patterns(call.args[0]))


def iterate_key_patterns(key_node):
    if isinstance(key_node, ast.Constant):
        yield re.escape(key_node.value)
    elif isinstance(key_node, ast.JoinedStr):
        yield "".join(next(iterate_key_patterns(part), ".+") for part in key_node.values)
    elif isinstance(key_node, ast.IfExp):
        yield from (*iterate_key_patterns(key_node.body), *iterate_key_patterns(key_node.orelse))


def test_every_entry_has_both_languages_with_the_same_placeholders():
    assert [key for key, texts in ENTRIES.items() if set(texts) != {"en", "ko"}] == []
    assert [key for key, texts in ENTRIES.items() if not all(texts.values())] == []
    mismatched_keys = [
        key
        for key, texts in ENTRIES.items()
        if extract_placeholders(texts["en"]) != extract_placeholders(texts["ko"])
    ]
    assert mismatched_keys == []


def test_every_sentence_is_translated_to_korean():
    sentences = (
        key for key, texts in ENTRIES.items() if len(re.findall("[a-z]{3,} ", texts["en"])) > 5
    )
    assert [key for key in sentences if not re.search("[가-힣]", ENTRIES[key]["ko"])] == []


def test_every_key_in_the_source_exists_and_receives_its_placeholders():
    invalid_calls = []
    for pattern, call in iterate_key_uses():
        keywords = {keyword.arg for keyword in call.keywords}
        templates = (texts["en"] for key, texts in ENTRIES.items() if re.fullmatch(pattern, key))
        if not any(
            None in keywords or extract_placeholders(template) <= keywords for template in templates
        ):
            invalid_calls.append(ast.unparse(call))
    assert invalid_calls == []


@pytest.mark.parametrize(
    "method_class",
    [
        *Smoother.get_subclasses().values(),
        *Stage.get_subclasses().values(),
        *Tokenizer.get_subclasses().values(),
        Beam,
    ],
)
def test_every_method_has_its_texts(method_class):
    knobs = (
        f"knobs.{name}.{part}" for name in method_class.get_knobs() for part in ("label", "help")
    )
    keys = {f"methods.{method_class.__name__}.{part}" for part in ("name", "about", *knobs)}
    assert keys - ENTRIES.keys() == set()


def test_every_page_and_example_has_its_texts():
    keys = {f"examples.{name}.{part}" for name in EXAMPLES for part in ("title", "about", "terms")}
    assert (keys | {f"frame.pages.{name}" for name in PAGES}) - ENTRIES.keys() == set()


def test_package_does_not_use_the_ui_catalogue():
    """The interface's entries are loaded only once `playground_ui` has been imported."""
    package_keys = load_entries("playground/catalogue")
    package_sources = [path for path in SOURCES if path.is_relative_to(ROOT / "playground")]
    missing = [
        pattern
        for pattern, _ in iterate_key_uses(package_sources)
        if not any(re.fullmatch(pattern, key) for key in package_keys)
    ]
    assert missing == []
    assert {f"metrics.{name}.name" for name in METRICS} <= package_keys.keys()
