from dataclasses import replace

import pytest

from playground.ngram import AddK, KneserNey, Mle
from playground.settings import ModelSettings, Settings
from playground.settings.automatic import Automatic
from playground.settings.links import Link, build_share_link
from playground.settings.paths import get_path_value, replace_path_value

FIRST_VISIT = Settings.create_for_first_visit("en")
SUGGESTIONS = Automatic(4, KneserNey(0.15), 40, "Once")


def test_new_text_marks_automatic_values_due_until_suggestions_are_applied():
    pasted = FIRST_VISIT.with_text("Once upon a time.")
    assert (FIRST_VISIT.automatic.due, pasted.automatic.due) == (False, True)
    updated = pasted.apply_suggestions(SUGGESTIONS)
    assert updated.model == ModelSettings(4, KneserNey(0.15))
    assert (updated.max_new_tokens, updated.prompt, updated.automatic) == (40, "Once", SUGGESTIONS)


@pytest.mark.parametrize(
    ("path", "value"),
    [("model.order", 3), ("model.order", 2), ("model.smoother", Mle()), ("max_new_tokens", 5),
     ("prompt", "mine"), ("prompt", "")],
)  # fmt: skip
def test_user_value_is_kept_and_other_settings_stay_automatic(path, value):
    updated = (
        replace_path_value(FIRST_VISIT, path, value).with_text("a b").apply_suggestions(SUGGESTIONS)
    )
    assert (get_path_value(updated, path), len(updated.automatic.list_active_names())) == (value, 3)
    assert updated.reset_to_automatic().apply_suggestions(SUGGESTIONS).automatic == SUGGESTIONS


def test_value_that_was_changed_and_reverted_is_not_automatic():
    reverted = replace(
        replace(FIRST_VISIT, model=ModelSettings(smoother=AddK(1))), model=FIRST_VISIT.model
    )
    assert reverted.with_text("a b").apply_suggestions(SUGGESTIONS).model == ModelSettings(
        4, AddK(0.01)
    )


def test_suggested_smoother_is_not_stored_as_tuned():
    pasted = FIRST_VISIT.with_text("a b").apply_suggestions(SUGGESTIONS)
    example = pasted.select_example("garden_en").apply_suggestions(FIRST_VISIT.automatic)
    assert (example, example.get_tuned_smoother(KneserNey)) == (FIRST_VISIT, KneserNey())


def test_link_preserves_automatic_values_without_marking_them_due():
    settings = FIRST_VISIT.with_text("a b").apply_suggestions(SUGGESTIONS)
    link = build_share_link("step", settings)
    decoded = Link.from_code(link.to_code(link.list_texts())).merge_settings(
        Settings.create_for_first_visit("ko")
    )
    assert (decoded, decoded.automatic.due) == (settings, False)
