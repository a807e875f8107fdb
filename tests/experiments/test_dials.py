import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.decoding import Beam, Greedy, Mirostat, Strategy, Temperature, TopK, TopP, Xtc
from playground.errors import PlaygroundError
from playground.experiments.dials import (
    Dial,
    Span,
    list_applicable_dials,
    list_dials,
    round_within_tolerance,
)

TEMPERATURE_DIAL, TOP_K_DIAL, TOP_P_DIAL = (
    Dial("Temperature", "t"),
    Dial("TopK", "k"),
    Dial("TopP", "p"),
)
ALL_DIALS = [*list_applicable_dials(Strategy()), *list_applicable_dials(Beam())]


def test_a_strategy_has_a_dial_for_each_knob_of_each_stage():
    strategy = Strategy(Temperature(), Xtc(), Greedy(), Temperature())
    second = Dial("Temperature", "t", 1)
    assert list_dials(strategy) == [
        TEMPERATURE_DIAL,
        Dial("Xtc", "threshold"),
        Dial("Xtc", "chance"),
        second,
    ]
    assert [dial.knob for dial in list_dials(Beam())] == list(Beam.get_knobs())


def test_apply_value_changes_one_knob_of_one_stage():
    strategy = Strategy(Temperature(0.5), TopK(3, True), Temperature(2))
    updated = Dial("Temperature", "t", 1).apply_value(TOP_K_DIAL.apply_value(strategy, 7.0), 1.5)
    assert updated == Strategy(Temperature(0.5), TopK(7, True), Temperature(1.5))
    assert Dial("Beam", "width").apply_value(Beam(3, 0.5), 8) == Beam(8, 0.5)


def test_a_missing_stage_is_added_last_but_before_mirostat():
    assert TOP_P_DIAL.apply_value(Strategy(TopK(3)), 0.5) == Strategy(TopK(3), TopP(0.5))
    assert TOP_P_DIAL.apply_value(Strategy(Mirostat()), 0.5) == Strategy(TopP(0.5), Mirostat())


@pytest.mark.parametrize(
    ("span", "points", "expected"),
    [
        (Span(TEMPERATURE_DIAL, 0.25, 1.25), 5, (0.25, 0.5, 0.75, 1, 1.25)),
        (Span(TOP_P_DIAL, 0, 1), 4, (0, 0.3, 0.7, 1)),
        (Span(TOP_P_DIAL, 0, 1, "low"), 3, (0, 0.125, 1)),  # ½³
        (Span(TOP_P_DIAL, 0, 1, "high"), 3, (0, 0.875, 1)),
        (Span(TOP_K_DIAL, 1, 65, "low"), 5, (1, 2, 9, 28, 65)),  # 1 + n³
        (Span(TOP_K_DIAL, 1, 6, "low"), 5, (1, 2, 3, 4, 6)),
        (Span(TOP_K_DIAL, 2, 4), 15, (2, 3, 4)),
        (Span(TOP_K_DIAL, 3, 3), 15, (3,)),
        (Span(Dial("TopK", "keep_ties"), 0, 1), 15, (False, True)),
    ],
)
def test_span_lists_the_expected_values(span, points, expected):
    assert span.list_values(points) == expected


@given(st.sampled_from(ALL_DIALS), st.sampled_from(["even", "low", "high"]), st.integers(2, 100))
def test_every_span_has_distinct_sorted_values_over_its_slider_range(dial, spacing, points):
    low, high = dial.knob_spec.slider_range
    values = Span(dial, low, high, spacing).list_values(points)
    assert (values[0], values[-1]) == (low, high)
    assert len(set(values)) == (min(points, high - low + 1) if dial.is_integer else points)
    assert list(values) == sorted(values)
    base = Beam() if dial.kind == "Beam" else Strategy()
    assert len({dial.apply_value(base, value) for value in values}) == len(values)


@pytest.mark.parametrize(("low", "high"), [(-1e308, 1e308), (0, 1e-300), (1, 1 + 1e-9)])
def test_extreme_ranges_keep_their_points(low, high):
    assert len(Span(Dial("PresencePenalty", "a"), low, high).list_values(15)) == 15


def test_default_spacing_is_denser_near_the_knob_default():
    assert [
        Span.from_dial(dial).spacing for dial in (TEMPERATURE_DIAL, TOP_K_DIAL, TOP_P_DIAL)
    ] == ["even", "low", "high"]


def test_round_within_tolerance_uses_the_fewest_decimals():
    rounded = [round_within_tolerance(0.6432, tolerance) for tolerance in (0.5, 0.05, 0.01, 0)]
    assert rounded == [1, 0.6, 0.64, 0.6432]


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: Dial("TopP", "k"), "no knob"),
        (lambda: Dial("Nucleus", "p"), "no knob"),
        (lambda: Span(TOP_P_DIAL, 0.9, 0.1), "smaller value first"),
        (lambda: Span(TOP_P_DIAL, 0, 2), "TopP"),
        (lambda: Span(TOP_K_DIAL, 1, 2.5), "whole"),
        (lambda: Span(TOP_P_DIAL, 0, 1, "log"), "spacing"),
        (lambda: Span(TOP_P_DIAL, 0, 1).list_values(1), "points"),
        (lambda: TOP_P_DIAL.apply_value(Beam(), 0.5), "do not combine"),
    ],
)
def test_errors_name_the_invalid_argument(invalid_call, message):
    with pytest.raises(PlaygroundError, match=message):
        invalid_call()
