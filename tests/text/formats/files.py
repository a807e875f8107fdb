"""Small files of each format, written by libraries other than those that read them."""

import io
import zipfile

from playground.text.formats import Selection, read_document

ENGLISH_PARAGRAPHS = [
    "The bakery on the corner opens before the first tram has left its shed.",
    "Nobody sleeps late there.",
    "By seven the queue reaches the chemist, and the windows are white with steam.",
    "A girl in a green coat buys the same two rolls every day.",
]
KOREAN_PARAGRAPHS = [
    "모퉁이 빵집은 새벽에 문을 열어요",
    "줄이 벌써 약국까지 섰어요",
    "식빵 두 개만 사다 줄래요",
]


def read_paragraphs(content, name, **selection):
    """Return the paragraphs that `read_document` extracts from `content`."""
    data = content.encode() if isinstance(content, str) else content
    return read_document(data, name, Selection(**selection)).text.split("\n\n")


def save_to_bytes(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def build_zip(members, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def build_xlsx(**sheets):
    import openpyxl

    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return save_to_bytes(workbook.save)


def build_docx(paragraphs):
    import docx

    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return save_to_bytes(document.save)


def build_pdf(pages, font="Times-Roman", **options):
    """Return a PDF in which each of `pages` is a list of lines."""
    from reportlab.pdfbase import cidfonts, pdfmetrics
    from reportlab.pdfgen.canvas import Canvas

    if font.startswith("HY"):
        pdfmetrics.registerFont(cidfonts.UnicodeCIDFont(font))
    canvas = Canvas(io.BytesIO(), **options)
    for lines in pages:
        canvas.setFont(font, 11)
        canvas.rect(10, 10, 20, 20)
        for index, line in enumerate(lines):
            canvas.drawString(70, 790 - 14 * index, line)
        canvas.showPage()
    return canvas.getpdfdata()


def build_epub(chapters, extra_members=None):
    """Return an EPUB of `chapters`, each an HTML body. The archive and manifest reverse them."""
    indices = range(len(chapters))
    manifest = "".join(
        f'<item id="c{index}" href="../text/{index}%20장.xhtml"/>' for index in reversed(indices)
    )
    spine = "".join(f'<itemref idref="c{index}"/>' for index in indices)
    format_page = (
        '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml">'
        "<head><title/></head><body>{}</body></html>"
    ).format
    members = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": (
            '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
            '<rootfile full-path="book/content.opf"/></rootfiles></container>'
        ),
        "book/content.opf": (
            f'<package xmlns="http://www.idpf.org/2007/opf"><manifest>{manifest}'
            '<item id="toc" href="toc.xhtml" properties="nav"/></manifest>'
            f'<spine><itemref idref="toc"/>{spine}</spine></package>'
        ),
        "book/toc.xhtml": format_page("<h1>Contents</h1>"),
    }
    members |= {
        f"text/{index} 장.xhtml": format_page(chapters[index]) for index in reversed(indices)
    }
    return build_zip(members | (extra_members or {}))
