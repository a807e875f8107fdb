"""Small files that take a parser gigabytes of memory, and a text with millions of words."""

import io
import zipfile
import zlib

import numpy as np

from tests.text.formats.files import build_docx, build_xlsx, build_zip

_SPREADSHEET_NAMESPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_WORD_NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def replace_parts(archive_bytes, parts):
    with zipfile.ZipFile(io.BytesIO(archive_bytes)) as archive:
        return build_zip({name: archive.read(name) for name in archive.namelist()} | parts)


def build_workbook(rows_xml, shared_strings=("",)):
    items = "".join(f"<si><t>{text}</t></si>" for text in shared_strings)
    sheet = f"<worksheet {_SPREADSHEET_NAMESPACE}><sheetData>{rows_xml}</sheetData></worksheet>"
    parts = {
        "xl/worksheets/sheet1.xml": sheet,
        "xl/sharedStrings.xml": f"<sst {_SPREADSHEET_NAMESPACE}>{items}</sst>",
    }
    return replace_parts(build_xlsx(Sheet=[["text"]]), parts)


def build_distant_cell_workbook():
    row = '<row r="{0}"><c t="inlineStr" r="{1}{0}"><is><t>A cell of text.</t></is></c></row>'
    return build_workbook(row.format(1, "A") + row.format(100_000, "ZZ"))


def build_shared_string_workbook():
    rows = (f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, 50_001))
    return build_workbook("".join(rows), ["The same long cell. " * 1_600])


def build_empty_paragraphs_document():
    body = f"<w:body>{'<w:p/>' * 15_000_000}</w:body>"
    document = f"<w:document {_WORD_NAMESPACE}>{body}</w:document>"
    return replace_parts(build_docx([]), {"word/document.xml": document})


def build_plot_pdf():
    marks = b"".join(b"%d %d 1 1 re f\n" % (n % 50, n % 20) for n in range(100))
    content = zlib.compress(b"BT /F 12 Tf 70 700 Td (A plot.) Tj ET\n" + marks * 50_000)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R"
        b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        b"<</Length %d/Filter/FlateDecode>>\nstream\n%b\nendstream" % (len(content), content),
    ]
    file, table = b"%PDF-1.4\n", b"xref\n0 5\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    return file + table + b"trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % len(file)


def build_distinct_words(word_count, word_length=6):
    """Return `word_count` random words as bytes, nearly all distinct, ten to a line."""
    shape = word_count, word_length + 1
    letters = np.random.default_rng(0).integers(ord("a"), ord("z") + 1, shape, np.uint8)
    letters[:, -1], letters[9::10, -1] = ord(" "), ord("\n")
    return letters.tobytes()


OVERSIZED_FILES = {
    "distant-cell.xlsx": build_distant_cell_workbook,
    "shared-string.xlsx": build_shared_string_workbook,
    "empty-paragraphs.docx": build_empty_paragraphs_document,
    "plot.pdf": build_plot_pdf,
}
