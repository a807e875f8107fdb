"""Removing a strategy removes every reference to its slot from the views."""

from dataclasses import replace

from playground import Dial, Span, Strategy, TopK
from playground.settings import Entry, Settings, Views
from playground.settings.links import Link
from playground.settings.paths import replace_path_value
from playground.settings.views.step import Branch
from playground.settings.views.tradeoffs import SweptKnob

SLOT_FIELDS = (
    "step.leader", "step.opened", "beam.slot", "markov.strategy", "compare.listed",
    "tradeoffs.focus", "tradeoffs.grid_base",
)  # fmt: skip


def build_settings_with_references(slot):
    values = dict.fromkeys(SLOT_FIELDS, slot) | {
        "step.branches": (Branch(slot, "the", ("cat",)),),
        "tradeoffs.shown": (slot,),
        "tradeoffs.swept": (SweptKnob(slot, Span(Dial("TopP", "p"), 0.2, 0.9)),),
    }
    settings = Settings()
    for path, value in values.items():
        settings = replace_path_value(settings, f"views.{path}", value)
    return settings


def test_a_new_strategy_inherits_nothing_from_a_removed_one():
    settings = build_settings_with_references(5)
    assert settings.remove_strategy(4).views == settings.views != Views()
    updated = settings.remove_strategy(5).add_strategy(Strategy(TopK()))
    assert (updated.strategies[-1].slot, updated.views) == (5, Views())


def test_a_replaced_list_keeps_only_what_refers_to_the_same_strategy():
    settings = build_settings_with_references(5)
    assert settings.replace_strategies(settings.strategies[5:]).views == settings.views
    assert settings.replace_strategies((Entry(5),)).views == Views()
    assert (
        Link("score", replace(Settings(), strategies=(Entry(5),))).merge_settings(settings).views
        == Views()
    )


def test_new_strategy_is_added_to_the_filtered_curves():
    assert build_settings_with_references(5).add_strategy(
        Strategy(TopK())
    ).views.tradeoffs.shown == (5, 8)
