import pysubs2
import pytest

from playground import PlaygroundError
from playground.text.formats import read_document
from tests.text.formats.files import ENGLISH_PARAGRAPHS, KOREAN_PARAGRAPHS, read_paragraphs


def build_cues(*texts):
    template = "{0}\n00:00:{0:02},000 --> 00:00:{0:02},900\n{1}\n\n"
    return "".join(template.format(number, text) for number, text in enumerate(texts, 1))


def test_subtitles_yield_complete_sentences_without_sounds_or_names():
    text = build_cues(
        "{\\an8}<i>We open\nat five</i>", "every day.", "[bell rings]", "- Why?\n- BAKER: Bread."
    )
    assert (
        read_paragraphs(text, "a.srt")
        == read_paragraphs(text, "a.txt")
        == ["We open at five every day.", "Why?", "Bread."]
    )
    assert (
        read_paragraphs(build_cues(*KOREAN_PARAGRAPHS).encode("cp949"), "a.srt")
        == KOREAN_PARAGRAPHS
    )


def test_webvtt_drops_notes_names_and_rolling_repeats():
    text = (
        "WEBVTT\nKind: captions\n\n"
        "intro\n00:01.000 --> 00:02.000 line:0\n<v Wren>salt &amp; rye\n\n"
        "NOTE not\nspoken\n\nsecond-cue\n00:02.000 --> 00:02.010\nsalt &amp; rye\n\n"
        "00:02.010 --> 00:03.000\nsalt &amp; rye\nand<00:00:02.500><c> water</c>\n"
    )
    assert read_paragraphs(text, "a.vtt") == ["salt & rye", "and water"]


@pytest.mark.parametrize("syntax", ["srt", "vtt", "ass", "ssa"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_files_written_by_pysubs2_are_read(syntax, line_end):
    sentences = [*ENGLISH_PARAGRAPHS, "It costs 5, not 6.", "2024."]
    subtitles = pysubs2.SSAFile()
    for index, sentence in enumerate(sentences):
        text = r"{\i1}" + sentence.replace(" ", r"\N", 1) + r"{\i0}"
        subtitles.append(pysubs2.SSAEvent(1000 * index, 1000 * index + 900, text=text))
    text = subtitles.to_string(syntax).replace("\n", line_end)
    assert read_paragraphs(text, f"a.{syntax}") == read_paragraphs(text, "a.txt") == sentences


def test_srt_keeps_numeric_speech_and_tolerates_irregular_blank_lines():
    text = build_cues("42", "one\n\ntwo", "three").replace("two\n\n", "two\n")
    assert read_paragraphs(text, "a.srt") == ["42", "one two", "three"]


def test_questions_do_not_cause_unpunctuated_statements_to_be_joined():
    lines = ["빵 샀어?", "아직 안 샀어", "왜?", "줄이 길어", "정말!", "내일 가자"]
    assert read_paragraphs(build_cues(*lines), "a.srt") == lines


def test_ass_drops_comments_drawings_and_repeated_layers():
    format_event = "{}: {},0:00:0{}.00,0:00:09.00,Default,Wren,0,0,0,{},{}\n".format
    text = "[Script Info]\n\n[Events]\n" + "".join([
        format_event("Comment", 0, 1, "", "Check this."),
        format_event("Dialogue", 0, 2, "", r"{\p1}m 0 0 l 9 9{\p0}Salt,\hrye.{a note}"),
        format_event("Dialogue", 1, 2, "", r"{\bord2}Salt,\hrye."),
        format_event("Dialogue", 0, 3, "fx", "Sa"),
        format_event("Dialogue", 0, 4, "", r"Salt,\hrye."),
    ])  # fmt: skip
    assert read_paragraphs(text, "a.ass") == ["Salt, rye."] * 2
    with pytest.raises(PlaygroundError):
        read_paragraphs("[Script Info]\n\n[Fonts]\n<P!!>AB<SYNC>CD\n", "a.ass")


SAMI = f"""<sami><head><title>Film</title><style><!-- P {{ margin: 1pt }} --></style></head><body>
<SYNC Start=1><P Class=KRCC><font color="#fff">{KOREAN_PARAGRAPHS[0].replace(" ", "<br>", 1)}</font>
<SYNC Start=2><P Class=KRCC>&nbsp
<sync start="3"><p class="krcc" id="Source">참새<p class="krcc">{KOREAN_PARAGRAPHS[1]}</p></sync>
<SYNC Start=1><P Class=ENCC>Salt &amp;
rye.<SYNC Start=2><P Class=ENCC>&nbsp;
</body></sami>"""


def test_sami_yields_one_language_track():
    document = read_document(SAMI.encode("cp949"), "a.smi")
    assert (document.columns, document.column) == (("KRCC", "ENCC"), "KRCC")
    assert document.text.split("\n\n") == read_paragraphs(SAMI, "a.txt") == KOREAN_PARAGRAPHS[:2]
    assert read_paragraphs(SAMI, "a.smi", column="ENCC") == ["Salt & rye."]


def test_zoom_labels_become_speakers():
    text = "WEBVTT\n\n" + build_cues(
        "Wren Alder (she/her): We open", "at five: sharp.", "김참새: Well", "robin's iPad: Good."
    ).replace(",", ".")
    assert read_paragraphs(text, "a.vtt") == ["We open at five: sharp.", "Well", "Good."]
    assert read_paragraphs(text, "a.vtt", speakers=("김참새",)) == ["Well"]


def test_a_colon_in_ordinary_subtitles_is_not_a_speaker_label():
    lines = ["Remember: we open at five.", *ENGLISH_PARAGRAPHS]
    assert read_paragraphs(build_cues(*lines), "a.srt") == lines
