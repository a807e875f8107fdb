"""A reader for Word (.docx) files."""

import io

from playground import progress
from playground.errors import PlaygroundError
from playground.text.formats.document import Document, join_paragraphs

_WORD_NAMESPACE = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_TEXT_BY_TAG = {
    f"{_WORD_NAMESPACE}tab": " ",
    f"{_WORD_NAMESPACE}br": "\n",
    f"{_WORD_NAMESPACE}cr": "\n",
    f"{_WORD_NAMESPACE}noBreakHyphen": "-",
    f"{_WORD_NAMESPACE}p": "\n",
}
_HIDDEN_TAGS = (
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",  # A text box's copy.
    *(f"{_WORD_NAMESPACE}{name}" for name in ("del", "moveFrom", "rt", "pPr")),
)
_TOC_XPATH = (
    ".//w:p[starts-with(w:pPr/w:pStyle/@w:val, 'TOC')"
    " or .//w:instrText[contains(., 'PAGEREF _Toc')]]"
)


def read_word(data: bytes, name: str) -> Document:
    """Return the paragraphs of the document body, with tracked changes accepted."""
    import docx
    from lxml import etree

    try:
        body = docx.Document(io.BytesIO(data)).element.body
    except (KeyError, ValueError, AttributeError, etree.LxmlError) as error:
        if getattr(error, "code", None) == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError from None
        raise PlaygroundError("files.damaged", name=name) from None
    progress.report_checkpoint(0.5)
    toc_entries = body.xpath(_TOC_XPATH)
    for entry in (*toc_entries, *body.xpath(".//w:r[w:rPr/w:vanish[not(@w:val)]]")):
        entry.clear()
    etree.strip_elements(body, *_HIDDEN_TAGS)
    # python-docx's own `text` skips insertions, tables and text boxes.
    text = "".join(
        _TEXT_BY_TAG.get(element.tag) or element.text or ""
        for element in body.iter(f"{_WORD_NAMESPACE}t", *_TEXT_BY_TAG)
    )
    return Document("word", join_paragraphs([text]), {"contents": len(toc_entries)})
