import gzip

from playground import Corpus, KneserNey, NgramModel
from playground.catalogue import format_message
from playground.errors import PlaygroundError
from playground.settings import Settings, Source
from playground.settings.limits import Limits
from playground.settings.links import build_share_link
from playground.text import EXAMPLES, Reading
from playground_ui.runtime import jobs, models
from playground_ui.views.corpus import arpa_download, tables
from playground_ui.views.corpus.data import Draft
from tests.ui.app import get_app_settings, get_page_text, list_page_errors, open_page, rerun_app


def paste_text(app, text):
    app.text_area[0].set_value(text)
    return rerun_app(app)


def select_option(app, label, option):
    next(menu for menu in app.selectbox if menu.label == label).select(option)
    return rerun_app(app)


def list_user_texts(app):
    return [name for name in app.sidebar.selectbox[0].options if name.startswith("Text: ")]


def test_pasted_text_is_displayed_as_tokenized_sentences():
    page_text = get_page_text(paste_text(open_page("corpus"), "Dr. Kim paid $3.50. Kim left."))
    assert "Sentences 2 " in page_text
    assert "<s> Kim left . </s>" in page_text


def test_a_text_stays_saved_after_an_edit_and_an_example_selection():
    app = paste_text(paste_text(open_page("corpus"), "one two"), "one two three")
    select_option(app, "Corpus", "A harbour town (English)")
    assert (app.text_area[0].value, list_user_texts(app)) == (
        "",
        ["Text: one two three…", "Text: one two…"],
    )
    assert (
        select_option(app, "Corpus", "Text: one two three…").text_area[0].value == "one two three"
    )


def test_a_text_stays_saved_after_another_paste():
    app = paste_text(paste_text(open_page("corpus"), "The cat sat."), "The sea is grey.")
    assert list_user_texts(app) == ["Text: The sea is grey.…", "Text: The cat sat.…"]


def test_an_empty_paste_reports_an_error_and_keeps_saved_texts():
    app = paste_text(paste_text(open_page("corpus"), "one two"), "")
    assert "no tokens" in list_page_errors(app)[0]
    assert list_user_texts(app) == ["Text: one two…"]


def test_a_text_over_a_limit_is_kept_for_another_tokenizer():
    app = paste_text(open_page("corpus"), "x" * 1001)
    assert "1,001 characters" in list_page_errors(app)[0]
    assert "Tokens 1,001" in get_page_text(select_option(app, "Tokens", "Characters"))


def test_a_failed_example_download_leaves_the_corpus_unchanged(monkeypatch):
    def load_corpus_offline(source):
        if source.example:
            raise PlaygroundError("links.damaged")
        return load_corpus(source)

    load_corpus = models.load_corpus
    monkeypatch.setattr(models, "load_corpus", load_corpus_offline)
    settings = Settings().with_text("one two", Reading("lines"))
    app = select_option(open_page("corpus", settings), "Corpus", "Hamlet")
    assert list_page_errors(app) == [str(PlaygroundError("links.damaged"))]
    assert get_app_settings(app) == settings
    assert app.sidebar.selectbox[0].value == "Text: one two…"


def test_an_example_can_be_edited_with_its_prompt():
    app = open_page("corpus")
    next(button for button in app.button if button.label == "Edit the example").click()
    assert rerun_app(app).text_area[0].value.startswith("the cat")
    assert (get_app_settings(app).source.example, get_app_settings(app).prompt) == (None, "the")


CHAT = "[참새] [오후 9:10] 빵 사 와\n[까치] [오후 9:11] 사진\n[까치] [오후 9:12] 알았어\n"


def upload_file(app, name, content):
    app.file_uploader[0].set_value([(name, content, "application/octet-stream")])
    return rerun_app(app)


def serialize_stored_texts(app):
    """Return all data that is written to the browser's storage or to a link."""
    texts = app.session_state["saved texts"]
    contents = (texts.contents[fingerprint].content for fingerprint in texts.entries)
    return repr(texts.entries) + "".join(contents)


def test_a_pasted_chat_keeps_only_the_messages_of_the_selected_speakers():
    app = paste_text(open_page("corpus"), CHAT)
    assert app.text_area[0].value == "빵 사 와\n\n알았어"
    assert (
        "Messages taken: 2. Left out: names and times; attachments and notices (1)"
        in get_page_text(app)
    )
    app.multiselect[0].select("까치")
    assert get_app_settings(rerun_app(app)).source.text.content == "알았어"
    assert not any(secret in serialize_stored_texts(app) for secret in ("참새", "까치", "9:1"))
    assert [
        text.content for text in build_share_link("corpus", get_app_settings(app)).list_texts()
    ] == ["알았어"]
    next(toggle for toggle in app.toggle if toggle.label.startswith("Keep everything")).set_value(
        True
    )
    assert get_app_settings(rerun_app(app)).source.text.content == CHAT


def test_a_chat_is_not_saved_under_a_speakers_name():
    app = upload_file(open_page("corpus"), "KakaoTalk_까치.txt", CHAT.encode())
    assert "KakaoTalk_….txt" in serialize_stored_texts(app)


def test_a_table_offers_its_columns():
    app = upload_file(
        open_page("corpus"), "a.csv", b"who,said\nWren,Good bread.\nRobin,Too much salt.\n"
    )
    assert "“a.csv” was read as a table. The column “said” was taken." in get_page_text(app)
    assert (
        get_app_settings(select_option(app, "Column", "who")).source.text.content == "Wren\n\nRobin"
    )
    assert "Too much salt." in serialize_stored_texts(
        app
    )  # The first parse result remains a saved text.


def test_a_rejected_file_reports_the_cause_in_korean_and_changes_nothing():
    app = upload_file(open_page("corpus", language="ko"), "보고서.hwp", b"HWP Document File V3.00")
    assert "한글(HWP) 문서" in list_page_errors(app)[0]
    assert get_app_settings(app) == Settings()


def test_a_large_model_is_compressed_or_rejected_with_a_remedy(monkeypatch):
    monkeypatch.setattr(arpa_download, "_MAX_UNCOMPRESSED_NGRAMS", 0)
    app = open_page("corpus")
    app.session_state["arpa"] = True
    assert rerun_app(app).get("download_button")[0].label == "2-gram.arpa.gz, 0 MB"
    model = NgramModel(EXAMPLES["tiny_en"].corpus())
    assert gzip.decompress(arpa_download._build_compressed_arpa(model)).decode() == model.arpa()
    monkeypatch.setattr(arpa_download, "LIMITS", Limits(download_bytes=10))
    app.session_state["arpa"] = True
    assert "Lower the order" in list_page_errors(rerun_app(app))[0]


def test_an_arpa_file_is_opened_as_a_model_until_a_text_replaces_it():
    model = NgramModel(Corpus.from_text("a b"), 2, KneserNey())
    app = upload_file(open_page("corpus"), "lm.gz", gzip.compress(model.arpa().encode()))
    assert "was read as an ARPA model" in get_page_text(app)
    assert "2-gram 3 " in get_page_text(app)
    assert get_app_settings(paste_text(app, "One two.")).source == Source.from_text("One two.")


def test_a_stopped_upload_is_parsed_on_confirmation():
    app = open_page("corpus")
    app.session_state[jobs._STOPPED_JOBS_KEY] = {format_message("jobs.reading"): "jobs.stopped"}
    upload_file(app, "a.txt", b"Good bread.")
    assert get_app_settings(app) == Settings()
    app.button("run-job-1").click()
    assert get_app_settings(rerun_app(app)).source.text.content == "Good bread."


def test_a_draft_without_boundaries_has_no_start_token():
    def build_html(boundaries):
        model = NgramModel(Corpus.from_text("a b"), 3, boundaries=boundaries)
        return tables.build_draft_html(Draft(("a",)), model)

    assert "&lt;s&gt;" in build_html("standard")
    assert "&lt;s&gt;" not in build_html("none")
