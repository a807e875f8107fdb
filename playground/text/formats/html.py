"""Extraction of the article from a web page.

Trafilatura locates the article. The text itself comes from `parse_page`, so that the paragraphs
which trafilatura misses can be restored and the rest counted.
"""

import email
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import compress, groupby

from playground.text.formats.document import Document, Selection, has_sentence_end
from playground.text.formats.html_parser import Page, Paragraph, parse_page

_MAX_LAYOUT_SIZE = 30_000
"""In tags and text nodes. Trafilatura's time grows faster than its input."""
_MIN_MENU_ITEM_COUNT = 3
_MIN_ARTICLE_LENGTH = 1_000
"""A shorter extraction may be a teaser or a notice in place of the article."""
_NON_WORD = re.compile(r"\W+")
_KEY_LENGTH = 30


def read_html(markup: str, selection: Selection) -> Document:
    """Return the article, or all visible text if `selection.everything` is set."""
    page = parse_page(markup, selection.everything, _MAX_LAYOUT_SIZE)
    paragraphs = page.paragraphs if selection.everything else _select_article(page)
    page.omission_counts["outside_article"] = len(page.paragraphs) - len(paragraphs)
    text = "\n\n".join(paragraph.text for paragraph in paragraphs)
    return Document("html", text, page.omission_counts)


def unpack_mhtml(data: bytes) -> bytes:
    """Return the HTML of a page that a browser saved as a single file, or b"" if it has none."""
    parts = email.message_from_bytes(data).walk()
    pages = (
        part.get_payload(decode=True) for part in parts if part.get_content_subtype() == "html"
    )
    return next((page for page in pages if isinstance(page, bytes)), b"")


def _select_article(page: Page) -> Sequence[Paragraph]:
    if not page.omission_counts["menus"] and not any(map(_is_link, page.paragraphs)):
        return page.paragraphs
    paragraphs = _drop_link_lists(page.paragraphs) or page.paragraphs
    if page.layout is None:
        return paragraphs
    is_extracted = _match_paragraphs(paragraphs, _extract_article(page.layout))
    return _complete_article(paragraphs, is_extracted) if any(is_extracted) else paragraphs


def _drop_link_lists(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    """Drop each run of paragraphs that are links and are not sentences."""
    kept_paragraphs: list[Paragraph] = []
    for is_menu_item, group in groupby(paragraphs, _is_menu_item):
        run = list(group)
        if not is_menu_item or len(run) < _MIN_MENU_ITEM_COUNT:
            kept_paragraphs += run
    return kept_paragraphs


def _extract_article(layout: str) -> str:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "SOCKS support")  # From its downloader, which is unused.
        import trafilatura

    options = trafilatura.settings.Extractor(fast=True, recall=True, comments=False)
    options.min_extracted_size = 50  # It pads a shorter article with the rest of the page.
    return trafilatura.extract(layout, options=options) or ""


def _match_paragraphs(paragraphs: Sequence[Paragraph], article: str) -> list[bool]:
    """Return a mask of the paragraphs that occur in `article`, comparing letters and digits."""
    lines = [_NON_WORD.sub("", line) for line in re.split(r"[\n|]", article)]
    line_set, joined_lines = set(lines), "".join(lines)

    def is_match(paragraph: Paragraph) -> bool:
        key = _NON_WORD.sub("", paragraph.text)
        if key in line_set or len(key) < _KEY_LENGTH:
            return key in line_set
        return key[:_KEY_LENGTH] in joined_lines or key[-_KEY_LENGTH:] in joined_lines

    return list(map(is_match, paragraphs))


def _complete_article(paragraphs: Sequence[Paragraph], is_extracted: list[bool]) -> list[Paragraph]:
    """Return the extracted paragraphs, the title, and similar paragraphs that were missed."""
    extracted_indices = compress(range(len(paragraphs)), is_extracted)
    indices = [index for index in extracted_indices if _is_prose(paragraphs[index])]
    span = range(indices[0], indices[-1]) if indices else range(0)
    path_hashes = {paragraphs[index].block.path_hash for index in indices}
    parent_hashes = {paragraphs[index].block.parent_hash for index in indices}
    article_length = sum(len(paragraphs[index].text) for index in indices)
    if article_length < _MIN_ARTICLE_LENGTH:
        prose_lengths: Counter[int] = Counter()
        for paragraph in filter(_is_prose, paragraphs):
            prose_lengths[paragraph.block.path_hash] += len(paragraph.text)
        path_hashes.update(key for key, length in prose_lengths.items() if length > article_length)

    def is_missed(index: int, paragraph: Paragraph) -> bool:
        block = paragraph.block
        if block.tag == "h1" or block.path_hash in path_hashes:
            return True
        return index in span and (block.parent_hash in parent_hashes or _is_prose(paragraph))

    return [
        paragraph
        for index, paragraph in enumerate(paragraphs)
        if is_extracted[index] or (not _is_link(paragraph) and is_missed(index, paragraph))
    ]


def _is_link(paragraph: Paragraph) -> bool:
    return paragraph.link_fraction >= 0.5


def _is_menu_item(paragraph: Paragraph) -> bool:
    return paragraph.link_fraction > 0.8 and not has_sentence_end(paragraph.text)


def _is_prose(paragraph: Paragraph) -> bool:
    return not _is_link(paragraph) and has_sentence_end(paragraph.text)
