from dataclasses import dataclass

import numpy as np
import pytest

import playground as pg
from playground.errors import PlaygroundError
from playground.knobs import Method, knob, validate_type
from playground.settings.serialization import validate_settings
from playground_ui.widgets import labels


@dataclass(frozen=True)
class Mixer(Method):
    weights: tuple[float, ...] = knob((1.0,))
    window: int = knob(0, advanced=True)
    breakers: tuple[str, ...] = knob((), advanced=True)


@dataclass(frozen=True)
class MethodSettings:
    method: Mixer


def test_sequences_become_tuples_and_survive_serialization():
    mixer = Mixer(np.array([1, 2]), breakers=["\n", "가"])
    assert hash(mixer) == hash(Mixer((1.0, 2.0), 0, ("\n", "가")))
    assert validate_settings(MethodSettings(mixer)).method == mixer


@pytest.mark.parametrize(
    "values", [{"weights": 1}, {"weights": (1, -1)}, {"breakers": "ab"}, {"breakers": (1,)}]
)
def test_invalid_tuple_error_names_the_knob(values):
    with pytest.raises(PlaygroundError, match=rf"Mixer\({next(iter(values))}\)"):
        Mixer(**values)


def test_repr_omits_an_advanced_knob_at_its_default():
    assert repr(Mixer()) == "Mixer(weights=(1.0,))"
    assert repr(Mixer(window=64)) == "Mixer(weights=(1.0,), window=64)"


def test_formatted_strings_parse_to_the_original():
    strings = ("\n", ":", '"', "a b", "\\n", "\\")
    assert labels.format_knob_value(strings) == r'\n : " a\sb \\n \\'
    assert labels.parse_escaped_strings(labels.format_knob_value(strings)) == strings


@dataclass(frozen=True)
class Ranges(Method):
    count: int = knob(5, valid=(1, 20))
    scale: float = knob(1)


def test_slider_and_step_default_to_the_valid_range_and_the_type():
    count, scale = Ranges.get_knobs().values()
    assert (count.slider_range, count.step) == ((1, 20), 1)
    assert (scale.slider_range, scale.step) == ((0, 1), 0.01)


@pytest.mark.parametrize(
    ("call", "parameter", "expected_type", "actual_type", "value"),
    [
        (lambda: pg.NgramModel("text"), "corpus", "Corpus", "str", "'text'"),
        (lambda: pg.read_arpa(3), "path", "str | PathLike", "int", "3"),
        (lambda: pg.generate(3, pg.Strategy()), "model", "LanguageModel", "int", "3"),
        (lambda: pg.from_engine("vLLM", 0.7), "settings", "str | Mapping", "float", "0.7"),
        (lambda: Mixer(1), "Mixer(weights)", "tuple[float, ...]", "int", "1"),
        (
            lambda: validate_type(str | None, "title", [1], '"A"'),
            "title",
            "str | None",
            "list",
            "[1]",
        ),
    ],
)
def test_type_error_names_parameter_type_and_value(
    call, parameter, expected_type, actual_type, value
):
    with pytest.raises(PlaygroundError) as error_info:
        call()
    assert str(error_info.value).startswith(
        f"{parameter} must be of type {expected_type}, not {actual_type}: got {value}. Example: "
    )
    assert error_info.value.in_language("ko").startswith(
        f"{parameter}에는 {expected_type} 타입의 값을 넣어야 합니다. "
        f"받은 값: {value} ({actual_type} 타입)"
    )
