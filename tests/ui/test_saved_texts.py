"""A saved text is removed from the list only when the visitor deletes it."""

from playground.settings import Settings, Source, Text
from playground.settings.paths import replace_path_value
from playground_ui.lessons import LESSONS
from playground_ui.runtime.saved_texts import SavedTexts, collect_texts, strip_long_texts
from tests.ui.app import (
    click_button,
    find_widget,
    get_app_settings,
    get_page_text,
    open_page,
    rerun_app,
)


def paste_text(app, text):
    find_widget(app.text_area, "pasted").set_value(text)
    return rerun_app(app)


def list_saved_text_labels(app):
    return [name for name in app.sidebar.selectbox[0].options if name.startswith("Text: ")]


def click_by_label(app, label):
    next(button for button in app.button if button.label == label).click()
    return rerun_app(app)


def test_prefixes_near_duplicates_and_edits_are_saved_separately():
    sentences = [f"Sentence {number} is here." for number in range(12)]
    header = "Linguistics 101, autumn term, handout. " * 5
    texts = [" ".join(sentences), " ".join(sentences[:7]), header + "Cats.", header + "Dogs."]
    texts += [f"My essay grows{' on' * count}." for count in range(8)]
    app = open_page("corpus")
    for text in texts:
        paste_text(app, text)
    assert len(set(list_saved_text_labels(app))) == len(texts)
    for label, text in zip(list_saved_text_labels(app), reversed(texts), strict=True):
        app.sidebar.selectbox[0].select(label)
        assert get_app_settings(rerun_app(app)).source.text.content == text


def test_undo_does_not_restore_a_deleted_text():
    app = paste_text(
        paste_text(paste_text(open_page("corpus"), "one two"), "private words"), "three four"
    )
    click_button(app, f"delete-saved-{Text('private words').fingerprint}")
    assert get_app_settings(click_button(app, "undo")).source.text.content == "one two"
    assert list_saved_text_labels(app) == ["Text: three four…", "Text: one two…"]


def test_an_edit_of_the_user_text_persists_after_leaving_a_lesson():
    app = click_button(
        open_page("lessons", Settings(seed=5).with_text("my words")), f"start-{next(iter(LESSONS))}"
    )
    rerun_app(app.switch_page("pages/corpus.py")).sidebar.selectbox[0].select("Text: my words…")
    user_settings = get_app_settings(
        click_by_label(paste_text(rerun_app(app), "my words, edited"), "Leave")
    )
    assert (
        user_settings.source.text.content,
        user_settings.seed,
        user_settings.views.lessons.current,
    ) == (
        "my words, edited",
        5,
        "",
    )


def test_leaving_a_lesson_reports_that_a_pasted_text_was_saved():
    app = click_button(
        open_page("lessons", Settings().with_text("my words")), f"start-{next(iter(LESSONS))}"
    )
    click_by_label(
        paste_text(rerun_app(app.switch_page("pages/corpus.py")), "other words"), "Leave"
    )
    assert "is in the Corpus menu" in get_page_text(app)
    assert list_saved_text_labels(app) == ["Text: other words…", "Text: my words…"]


def test_the_session_holds_a_long_text_only_while_it_is_needed():
    long_settings, texts = Settings().with_text("word " * 50_000), SavedTexts()
    stripped_settings, fingerprint = (
        strip_long_texts(long_settings),
        long_settings.source.text.fingerprint,
    )
    assert (stripped_settings, stripped_settings.source.text.content) == (long_settings, "")

    texts.save_source(long_settings.source)
    texts.prune_contents(Settings(), [stripped_settings])
    # The browser has not confirmed the write yet.
    assert texts.resolve_texts(stripped_settings).source.text.content
    texts.confirm_revision(texts.revision, texts.entries.values(), [])
    texts.prune_contents(Settings(), [stripped_settings])
    assert texts.resolve_texts(stripped_settings) is None
    assert (texts.contents, list(texts.pending_fetches)) == ({}, [fingerprint])


def test_a_stale_confirmation_is_ignored():
    texts = SavedTexts()
    for content in ("one", "two"):
        texts.save_source(Source.from_text(content))
    texts.confirm_revision(1, [], [])
    assert len(texts.entries) == len(texts.pending_changes) == 2


def get_names(app):
    entries = app.session_state["saved texts"].entries.values()
    return {entry.start: entry.name for entry in entries}


def test_the_name_moves_to_each_edit_and_stays_when_the_text_is_replaced():
    app = paste_text(open_page("corpus"), "Otters swim in the river.")
    find_widget(
        app.text_input, f"name-saved-{Text('Otters swim in the river.').fingerprint}"
    ).set_value("essay")
    paste_text(
        paste_text(rerun_app(app), "Otters swim in the cold river."),
        "Otters swim in the cold river. Yes.",
    )
    paste_text(app, "Zebras hum in a field at night.")
    assert get_names(app) == {
        "Otters swim in the river.": "essay (v1)",
        "Otters swim in the cold river.": "essay (v2)",
        "Otters swim in the cold river. Yes.": "essay",
        "Zebras hum in a field at night.": "",
    }
    app.sidebar.selectbox[0].select("essay (v1)")
    names = get_names(paste_text(rerun_app(app), "Otters swim in the river at dawn."))
    assert names["Otters swim in the river at dawn."] == "essay"
    assert names["Otters swim in the cold river. Yes."] == "essay (v3)"


def test_deleting_a_text_removes_it_from_lessons_views_and_history():
    private_text = Text("private words")
    settings = replace_path_value(
        Settings().with_text(private_text.content), "views.score.text", private_text
    )
    settings = replace_path_value(
        settings.add_view_to_draft("score"), "draft.parts.0.question", "Why?"
    )
    app = click_button(open_page("lessons", settings), "try-lesson")
    paste_text(rerun_app(app.switch_page("pages/corpus.py")), "other words")
    click_button(app, f"delete-saved-{private_text.fingerprint}")
    assert "keep their questions and answers" in get_page_text(app)
    assert private_text.fingerprint not in app.session_state["saved texts"].contents
    while True:
        all_settings = get_app_settings(app), app.session_state["own settings"]
        assert private_text.fingerprint not in collect_texts(all_settings)
        assert get_app_settings(app).draft.parts[0].question == "Why?"
        if app.button(key="undo").disabled:
            break
        click_button(app, "undo")


CHAT = "".join(
    f"12/03/2024, 18:{10 + index} - {name}: {message}\n"
    for index, (name, message) in enumerate([("A", "otters swim"), ("B", "zebras hum")] * 3)
)


def test_choosing_a_speaker_keeps_the_named_chat_and_undo_returns_to_it():
    app = paste_text(open_page("corpus"), CHAT)
    full_chat = get_app_settings(app).source.text
    find_widget(app.text_input, f"name-saved-{full_chat.fingerprint}").set_value("family")
    rerun_app(app).multiselect[0].set_value(["A"])
    assert "zebras" not in get_app_settings(rerun_app(app)).source.text.content
    assert "family" in app.sidebar.selectbox[0].options
    assert get_app_settings(click_button(app, "undo")).source.text.content == full_chat.content
    assert app.multiselect[0].value == []
    assert click_button(app, "redo").multiselect[0].value == ["A"]


def test_a_paste_rejected_as_markup_is_saved_and_editable_as_plain_text():
    essay = '{"name": "x"} is a JSON object. My essay goes on.'
    app = paste_text(open_page("corpus"), essay)
    app.sidebar.selectbox[0].select(*list_saved_text_labels(app))
    assert get_app_settings(rerun_app(app)).source.text.content == essay
    assert (
        get_app_settings(paste_text(app, f"{essay} And on.")).source.text.content
        == f"{essay} And on."
    )
