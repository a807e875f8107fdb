import gzip
import io
import random
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.errors import PlaygroundError
from playground.text import ENCODINGS, Corpus, decode_bytes

KOREAN = "오늘은 날씨가 맑습니다.\n똠얌꿍을 먹으러 갑니다."


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((KOREAN, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp949")),
        ("I am Sam.\nSam I am.", "utf-16-le"),
        ("I am Sam.\nSam I am.", "utf-16-be"),
        ("The ticket costs £5 — and the café isn’t dear either.", "cp1252"),
        pytest.param("plain words\n" * 30_000 + "It costs £5", "cp1252", id="late non-ASCII"),
        ("吾輩は猫である。名前はまだ無い。", "cp932"),
        ("今天天气很好，我们一起去公园散步。", "gb18030"),
        ("吾輩は猫である。名前はまだ無い。", "euc_jis_2004"),
        ("今天天氣很好，我們一起去公園散步。", "big5hkscs"),
        ("Piekarnia na rogu otwiera się o świcie. Kolejka sięga już do apteki.", "cp1250"),
        ("Köşedeki fırın şafakta açılıyor. Kuyruk şimdiden eczaneye ulaştı.", "cp1254"),
        ("Пекарня на углу открывается на рассвете.", "cp1251"),
    ],
)
def test_the_encoding_is_detected(text, encoding):
    decoded = decode_bytes(text.encode(encoding))
    assert (decoded.text, decoded.encoding) == (text, encoding)
    assert encoding in ENCODINGS


def test_an_explicit_encoding_overrides_detection():
    assert list(Corpus.from_bytes(bytearray(b"\xb0\xa1"), encoding="latin-1")) == [["°", "¡"]]
    assert decode_bytes("猫である".encode("utf-16-le"), encoding="utf-16-le").text == "猫である"


def build_office_file():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "<p>Hello</p>")
    return file.getvalue()


@pytest.mark.parametrize("encoding", [None, "cp1252"])
@pytest.mark.parametrize(
    "data",
    [
        b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n",
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        b"\xff\xd8\xff\xe0\0\x10JFIF\0",
        gzip.compress(b"hello", mtime=0),
        build_office_file(),
    ],
    ids=["pdf", "png", "jpeg", "gzip", "docx"],
)
def test_binary_formats_are_rejected_with_the_filename(data, encoding):
    with pytest.raises(PlaygroundError, match=r"“notes\.txt” is not plain text"):
        decode_bytes(data, "notes.txt", encoding)


def test_random_bytes_are_rejected_with_the_filename():
    with pytest.raises(PlaygroundError, match=r"“notes\.txt” does not look like plain text"):
        decode_bytes(random.Random(0).randbytes(2000), "notes.txt")


def test_a_decoding_error_reports_its_line_number():
    with pytest.raises(PlaygroundError, match="as UTF-8: it goes wrong at line 2"):
        decode_bytes(KOREAN.encode()[:-2])


@pytest.mark.parametrize("encoding", ["klingon", "rot13", "a\0", 8])
def test_an_unknown_encoding_is_rejected(encoding):
    with pytest.raises(PlaygroundError, match="no text encoding"):
        decode_bytes(b"a", encoding=encoding)


@given(st.binary(), st.sampled_from([None, *ENCODINGS]))
def test_any_bytes_yield_a_corpus_or_a_playground_error(data, encoding):
    try:
        outcome = Corpus.from_bytes(data, encoding=encoding).vocabulary
    except PlaygroundError as error:
        outcome = error.in_language("ko")
    assert len(outcome) > 1
