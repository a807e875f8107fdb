"""Links from every release decode without loss.

Never edit a file in `released/`. To add one for a release, run:

    python -m tests.settings.test_released_links 1.0.0
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from playground import Beam, Dial, Dry, Span, Stage, Strategy, Subwords, TopP
from playground.ngram import Smoother
from playground.settings import PAGES, Entry, ModelSettings, Settings, Source
from playground.settings.links import Link
from playground.settings.paths import replace_path_value
from playground.settings.serialization import serialize_value
from playground.settings.views import Views
from playground.settings.views.step import UNLISTED_SLOT, Branch, StepView
from playground.settings.views.tradeoffs import SweptKnob, TradeoffsView
from playground.text import EXAMPLES, Reading
from playground_ui.lessons import LESSONS

RELEASED_DIRECTORY = Path(__file__).with_name("released")
ARPA_TEXT = "\\data\\\nngram 1=2\n\n\\1-grams:\n-0.3\ta\n-0.3\t</s>\n\n\\end\\\n"


def generate_sample_links():
    """Yield links that together cover every page, view field, example, smoother and stage."""
    settings = Settings(prompt="나는 <b>", seed=7).with_text("나는 간다.\nI go.", Reading("lines"))
    yield from (Link(page, settings) for page in PAGES)
    yield from (Link("corpus", Settings().select_example(name)) for name in EXAMPLES)
    for method_class in Smoother.get_subclasses().values():
        yield Link("heatmap", replace(settings, model=ModelSettings(3, method_class(), True, 2)))
    for method_class in Stage.get_subclasses().values():
        entries = (
            Entry(11, Strategy(method_class()), "내 전략"),
            Entry(0, Beam(5, 0.5), on_step=False),
        )
        yield Link("step", replace(settings, strategies=entries))
    yield from (Link(lesson.page, lesson.build_settings("ko")) for lesson in LESSONS.values())
    branches = (Branch(5, settings.prompt, ("간다", ".")),)
    step = StepView(2, 9, "shared", 5, branches, UNLISTED_SLOT, Strategy(TopP(0.5)), 12)
    swept = (SweptKnob(5, Span(Dial("TopP", "p"), 0.2, 0.9, "high")),)
    curves = TradeoffsView("knob", shown=(5,), swept=swept, selected=Beam(2), level=0.3)
    yield Link("step", replace(settings, views=Views(step=step)))
    yield Link("tradeoffs", replace(settings, views=Views(tradeoffs=curves)))
    first_visit = Settings.create_for_first_visit("en")
    yield Link("step", first_visit)
    yield Link("step", replace(first_visit, model_kind="neural", neural_model="GPT-2"))
    yield Link("score", replace(settings, model=ModelSettings(boundaries="counted")))
    yield Link("corpus", settings.with_text("나는 간다.", Reading("auto", Subwords(50))))
    yield Link("score", settings.replace_source(Source.from_arpa(ARPA_TEXT)))
    yield Link(
        "step", replace(settings, strategies=(Entry(0, Strategy(Dry(breakers=("\n", ":")))),))
    )
    settings_with_draft = (
        settings.add_view_to_draft("heatmap").select_example("tiny_ko").add_view_to_draft("step")
    )
    lesson = replace_path_value(settings_with_draft, "draft.parts.1.question", "왜?").draft
    yield Link("step", Settings.from_lesson_part(replace(lesson, title="3주차"), 1))


def serialize_link(link):
    texts = {}
    settings = serialize_value(link.settings, texts)
    contents = {fingerprint: text.content for fingerprint, text in texts.items()}
    return {"page": link.page, "settings": settings, "texts": contents}


def build_records():
    return [
        {"code": link.to_code(link.list_texts()), "means": serialize_link(link)}
        for link in generate_sample_links()
    ]


def contains_values(actual, expected):
    """Return True if `actual` contains all of `expected`. It may have additional fields."""
    if isinstance(expected, dict):
        return all(
            name in actual and contains_values(actual[name], value)
            for name, value in expected.items()
        )
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(contains_values, actual, expected))
    return actual == expected


@pytest.mark.parametrize("path", [None, *sorted(RELEASED_DIRECTORY.glob("*.jsonl"))], ids=str)
def test_released_links_decode_without_loss(path):
    """A `path` of `None` tests the current, unreleased version."""
    link_records = map(json.loads, path.read_bytes().splitlines()) if path else build_records()
    for record in link_records:
        if path and path.stem == "1.0.0":  # It serialized other pages' former defaults.
            for page in {"compare", "tradeoffs"} - {record["means"]["page"]}:
                del record["means"]["settings"]["views"][page]
        assert contains_values(serialize_link(Link.from_code(record["code"])), record["means"]), (
            record["code"]
        )


if __name__ == "__main__":
    RELEASED_DIRECTORY.mkdir(exist_ok=True)
    with (RELEASED_DIRECTORY / f"{sys.argv[1]}.jsonl").open("x", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in build_records())
