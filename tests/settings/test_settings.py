from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pytest

from playground.decoding import Beam, Dry, Strategy, Temperature, TopP
from playground.errors import PlaygroundError
from playground.knobs import knob
from playground.ngram import AddK, KneserNey, Mle, Smoother
from playground.settings import Entry, ModelSettings, Settings, Text
from playground.settings.limits import Limits
from playground.settings.paths import get_path_knob, get_path_value, replace_path_value
from playground.settings.serialization import (
    compute_digest,
    deserialize_value,
    serialize_value,
    validate_settings,
)
from playground.text import EXAMPLES, Tokenizer


@dataclass(frozen=True)
class Cell:
    row: tuple[str, ...]
    column: str


@dataclass(frozen=True)
class Sample:
    rows: int = knob(20, valid=(5, 60))
    fraction: float = knob(0.5, valid=(0, 1))
    scale: Literal["linear", "log"] = "linear"
    cell: Cell | None = None
    slot: int | None = knob(None, valid=(0, 11))
    forced: tuple[tuple[int, str], ...] = knob((), valid=(0, 9), longest=2)
    smoothers: tuple[Smoother, ...] = ()
    method: Strategy | Beam = Beam()
    text: Text = Text()


def test_every_field_type_survives_serialization():
    sample = Sample(
        60, 1e-300, "log", Cell(("<s>",), "01"), 3, ((9, "null"),), (Mle(), KneserNey(0.3)),
        Strategy(Temperature(0), TopP(1)), Text("가 나"),
    )  # fmt: skip
    assert validate_settings(sample) == sample
    assert validate_settings(sample).text.content == "가 나"


def test_lists_and_numpy_numbers_become_hashable_builtins():
    sample = validate_settings(Sample(rows=np.int64(7), fraction=1, forced=[[np.int32(1), "a"]]))
    assert hash(sample) == hash(Sample(rows=7, fraction=1.0, forced=((1, "a"),)))
    assert (type(sample.rows), type(sample.fraction)) == (int, float)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("rows", 61),
        ("rows", 5.5),
        ("rows", True),
        ("fraction", float("nan")),
        ("scale", "cubic"),
        ("cell", {"row": []}),
        ("slot", 12),
        ("forced", [[10, "a"]]),
        ("forced", [[1]]),
        ("forced", [[1, "a"]] * 3),
        ("forced", [[1, "a" * 2001]]),
        ("smoothers", [{"kind": "TopP", "p": 0.5}]),
        ("smoothers", [{"kind": "AddK", "k": -1}]),
        ("method", {"kind": "Strategy", "stages": [{"kind": "Penalty"}]}),
        ("text", "not a fingerprint"),
        ("novelty", 1),
    ],
)
def test_value_that_violates_its_declaration_is_rejected(name, value):
    with pytest.raises(PlaygroundError):
        deserialize_value(Sample, serialize_value(Sample(), {}) | {name: value}, {})


def test_example_sets_its_prompt_and_user_text_keeps_only_a_typed_prompt():
    korean = Settings(prompt="typed").select_example("tiny_ko")
    assert korean.prompt == EXAMPLES["tiny_ko"].prompt
    assert korean.with_text("a b").prompt == ""
    assert replace(korean, prompt="typed").with_text("a b").with_text("c").prompt == "typed"
    assert (
        replace_path_value(Settings(prompt="typed"), "source.reading.lowercase", True).prompt
        == "typed"
    )


def test_path_gets_and_replaces_a_knob_of_a_stage():
    path = "strategies.5.method.stages.0.p"
    changed = replace_path_value(Settings(), path, 0.5)
    assert changed.strategies[5] == Entry(5, Strategy(TopP(0.5)))
    assert (get_path_value(Settings(), path), get_path_value(changed, path)) == (0.9, 0.5)
    assert get_path_knob(changed, path) == TopP.get_knobs()["p"]


def test_a_new_strategy_takes_the_first_free_slot_and_the_others_keep_theirs():
    settings = Settings().remove_strategy(2).add_strategy(Beam(5))
    assert [entry.slot for entry in settings.strategies] == [0, 1, 3, 4, 5, 6, 7, 2]
    for _ in range(4):
        settings = settings.add_strategy(Strategy())
    with pytest.raises(PlaygroundError, match="13 strategies"):
        settings.add_strategy(Strategy())


def test_validation_does_not_limit_the_total_workload():
    settings = Settings(samples=10_000, max_new_tokens=500).add_strategy(Strategy(Dry()))
    assert validate_settings(settings) == settings


@pytest.mark.parametrize(
    ("overrides", "limit_name"),
    [
        ({"samples": 10_001}, "samples"),
        ({"max_new_tokens": 501}, "new_tokens"),
        ({"prompt": "a" * 2001}, "typed_characters"),
        ({"strategies": (Entry(0, Beam(17)),)}, "beam_width"),
        ({"strategies": (Entry(0, Strategy(*[TopP()] * 13)),)}, "stages"),
    ],
)
def test_edit_over_a_limit_is_rejected(overrides, limit_name):
    with pytest.raises(PlaygroundError) as error_info:
        validate_settings(Settings(**overrides))
    assert error_info.value.key == f"limits.{limit_name}"


def test_tuned_smoother_is_stored_after_a_path_edit_or_a_replacement():
    edited = replace_path_value(Settings(), "model.smoother.k", 1)
    tuned = replace(edited, model=ModelSettings(smoother=KneserNey(0.3)))
    switched = validate_settings(replace_path_value(tuned, "model.smoother", Mle()))
    assert (switched.get_tuned_smoother(AddK), switched.get_tuned_smoother(KneserNey)) == (
        AddK(1),
        KneserNey(0.3),
    )
    assert replace_path_value(edited, "model.smoother.k", 0.01) == Settings()


def test_fingerprint_ignores_bom_newline_style_and_normalization_form():
    assert Text("\ufeff\u1100\u1161\r\nb\r\n") == Text("가\nb") != Text("가 b")


def test_lone_surrogate_is_replaced():
    assert (
        Text("a\ud83d").content == validate_settings(Settings(prompt="a\ud83d")).prompt == "a\ufffd"
    )


def test_an_operator_changes_a_limit_through_the_environment():
    assert Limits.from_environment({"PLAYGROUND_MAX_SAMPLES": "50"}) == Limits(samples=50)
    with pytest.raises(PlaygroundError, match="PLAYGROUND_MAX_TEXT_BYTES"):
        Limits.from_environment({"PLAYGROUND_MAX_TEXT_BYTES": "5MB"})


def test_the_digest_distinguishes_every_smoother_and_tokenizer():
    variants = [
        replace_path_value(Settings(), "model.smoother", cls())
        for cls in Smoother.get_subclasses().values()
    ]
    variants += [
        replace_path_value(Settings(seed=1), "source.reading.tokenizer", cls())
        for cls in Tokenizer.get_subclasses().values()
    ]
    assert len(set(map(compute_digest, variants))) == len(variants)
    assert [compute_digest(validate_settings(variant)) for variant in variants] == [
        compute_digest(variant) for variant in variants
    ]
