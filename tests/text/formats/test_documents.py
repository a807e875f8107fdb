import gzip
import textwrap
from contextlib import suppress

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from playground import Corpus, PlaygroundError
from playground.text.formats import read_document
from tests.text.formats.files import (
    ENGLISH_PARAGRAPHS,
    KOREAN_PARAGRAPHS,
    build_docx,
    build_pdf,
    build_zip,
    read_paragraphs,
    save_to_bytes,
)

PARAGRAPH = " ".join(ENGLISH_PARAGRAPHS)


def test_docx_yields_only_visible_body_text():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft, by Wren"
    document.add_heading("Bread")
    document.add_table(1, 1).cell(0, 0).text = KOREAN_PARAGRAPHS[0]
    paragraph = f"""<w:p {nsdecls("w")}><w:r><w:t>Two</w:t><w:tab/></w:r>
      <w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:ins><w:r><w:t>new</w:t></w:r></w:ins>
      <w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>
      <w:hyperlink><w:r><w:t xml:space="preserve"> rolls</w:t><w:br/><w:t>now</w:t></w:r>
      </w:hyperlink>
    </w:p>"""
    entry = f"""<w:p {nsdecls("w")}><w:pPr><w:pStyle w:val="TOC1"/></w:pPr>
      <w:r><w:t>Bread 1</w:t></w:r></w:p>"""
    document.element.body.extend([parse_xml(paragraph), parse_xml(entry)])
    assert read_paragraphs(save_to_bytes(document.save), "a.docx") == [
        "Bread",
        KOREAN_PARAGRAPHS[0],
        "Two new rolls",
        "now",
    ]


def test_a_pdf_joins_its_lines_across_pages_and_drops_its_running_heads():
    paragraphs = [f"{word} came next. {PARAGRAPH} Yes." for word in ("Rye", "Spelt", "Barley")]
    lines = ["Bread", *(line for paragraph in paragraphs for line in textwrap.wrap(paragraph, 68))]
    pages = [
        ["The Baker's Year", "", *lines[start : start + 5], f"- {start} -"]
        for start in range(0, len(lines), 5)
    ]
    document = read_document(build_pdf([*pages, []]), "a.pdf")
    assert document.text.split("\n\n")[0] == "Bread"
    assert document.text.split()[1:] == " ".join(paragraphs).split()
    assert all(paragraph.endswith(".") for paragraph in document.text.split("\n\n")[1:])
    assert document.left_out == {"running_heads": 2 * len(pages), "blank_pages": 1}


def test_a_pdf_rejoins_a_word_hyphenated_at_the_margin():
    lines = [
        "The bakery on the corner opens be-",
        "fore the first tram has left Anglo-",
        "Saxon Road.",
    ]
    expected = "The bakery on the corner opens before the first tram has left Anglo-Saxon Road."
    assert read_paragraphs(build_pdf([lines]), "a.pdf") == [expected]


def test_a_refrain_at_the_top_of_each_page_is_not_a_running_head():
    assert " ".join(read_paragraphs(build_pdf([ENGLISH_PARAGRAPHS] * 6), "a.pdf")) == " ".join(
        ENGLISH_PARAGRAPHS * 6
    )


def test_korean_line_wraps_are_joined_by_syllable_statistics():
    lines = [
        "식빵을 굽는 아침에는 식빵을 산다. 굽는 아침에는 식",
        "빵을 먹는다. 식빵을 굽는 아침에는 또 식빵을 굽는",
        "아침에는 쉰다.",
    ]
    (text,) = read_paragraphs(build_pdf([lines], "HYSMyeongJo-Medium"), "a.pdf")
    assert text == f"{lines[0]}{lines[1]} {lines[2]}"


def test_a_pdf_of_a_list_keeps_its_lines():
    assert (
        read_paragraphs(build_pdf([KOREAN_PARAGRAPHS], "HYSMyeongJo-Medium"), "a.pdf")
        == KOREAN_PARAGRAPHS
    )


def test_a_korean_pdf_rejoins_lines_wrapped_inside_words():
    lines = [
        "모퉁이 빵집은 새벽에 문을 열었다. 줄이 ",
        "벌써 약국까지 섰다. 아이는 식빵 두 개",
        "만 샀다.",
    ]
    assert read_paragraphs(build_pdf([lines], "HYSMyeongJo-Medium"), "a.pdf") == ["".join(lines)]


def build_compound_file(stream):
    return b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600) + stream


@pytest.mark.parametrize(
    ("build_data", "name", "key"),
    [
        (lambda: build_pdf([[], []]), "a.pdf", "scanned"),
        (lambda: build_pdf([ENGLISH_PARAGRAPHS], encrypt="secret"), "a.pdf", "locked"),
        (lambda: build_pdf([ENGLISH_PARAGRAPHS])[:200], "a.pdf", "damaged"),
        (lambda: b"plain words", "a.pdf", "damaged"),
        (lambda: build_docx(ENGLISH_PARAGRAPHS)[:5_000], "a.docx", "damaged"),
        (lambda: build_zip({"[Content_Types].xml": "<", "word/a": ""}), "a.docx", "damaged"),
        (lambda: build_zip({"[Content_Types].xml": "", "xl/a": ""}), "a.xlsx", "damaged"),
        (lambda: build_docx([]), "a.docx", "no_text"),
        (lambda: b"", "a.txt", "no_text"),
        (lambda: b"", "a.html", "no_text"),
        (lambda: b"no cues here", "a.srt", "damaged"),
        (lambda: build_compound_file("EncryptedPackage".encode("utf-16-le")), "a.docx", "locked"),
        (lambda: build_compound_file("WordDocument".encode("utf-16-le")), "a.doc", "old_word"),
        (lambda: b"{\\rtf1\\ansi Hello.}", "a.rtf", "rtf"),
        (lambda: build_compound_file(b"HWP Document File"), "a.hwp", "hwp"),
        (lambda: build_compound_file(b""), "a.xls", "damaged"),
        (lambda: build_zip({"mimetype": "", "Contents/content.hpf": ""}), "a.hwpx", "hwp"),
        (lambda: build_zip({"a.txt": "a", "b.txt": "b"}), "a.zip", "archive"),
        (lambda: build_zip({"a.txt": "a " * 10**6}), "a.zip", "inflates"),
        (lambda: build_docx(["a " * 10**6]), "a.docx", "inflates"),
        (lambda: gzip.compress(b"a " * 10**6), "a.txt.gz", "inflates"),
        (lambda: gzip.compress(PARAGRAPH.encode())[:-20], "a.txt.gz", "damaged"),
    ],
)
def test_an_unreadable_file_raises_an_error_that_names_the_cause(build_data, name, key):
    with pytest.raises(PlaygroundError) as exception_info:
        read_document(build_data(), name, limit=10**6)
    assert exception_info.value.key == f"files.{key}"
    assert name in exception_info.value.in_language("ko") or name[:-3] in str(exception_info.value)


def test_from_file_reads_a_path_and_validates_its_options(tmp_path):
    (path := tmp_path / "a.docx").write_bytes(build_docx([PARAGRAPH]))
    assert Corpus.from_file(path).texts() == ENGLISH_PARAGRAPHS
    (chat_path := tmp_path / "a.txt").write_text("[Wren] [9:05] Hi there\n[Robin] [9:06] No\n")
    assert list(Corpus.from_file(str(chat_path), lowercase=True, speakers="Wren")) == [
        ["hi", "there"]
    ]
    with pytest.raises(PlaygroundError, match="column= does not apply"):
        Corpus.from_file(path, column="text")
    with pytest.raises(PlaygroundError, match="could not be opened"):
        Corpus.from_file(tmp_path / "missing.txt")


def test_a_zip_with_any_one_byte_corrupted_is_read_or_rejected():
    archive = build_zip({"가.txt": PARAGRAPH})
    for index in range(4, len(archive)):
        corrupt_archive = archive[:index] + bytes([archive[index] ^ 0x55]) + archive[index + 1 :]
        with suppress(PlaygroundError):
            assert read_document(corrupt_archive, "a.zip", encoding="utf-8").text == PARAGRAPH


def test_a_gzipped_file_keeps_a_name_that_does_not_end_in_gz():
    with pytest.raises(PlaygroundError, match=r"report\.hwp"):
        read_document(gzip.compress(b"HWP Document File"), "report.hwp")
