"""Extraction of the visible paragraphs from HTML, in one pass over the parser's events.

No tree is built, because libxml2 silently truncates a tree at a depth of 2,048, which a page with
unclosed tags reaches.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from html import escape

from playground import progress
from playground.text.formats.document import Omission

_BLOCK_TAGS = frozenset({
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details"),
    *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3"),
    *("h4", "h5", "h6", "header", "hr", "legend", "li", "main", "nav", "ol", "p", "pre"),
    *("section", "summary", "table", "td", "th", "tr", "ul"),
})  # fmt: skip
NON_TEXT_TAGS = frozenset({
    *("iframe", "math", "noembed", "noframes", "rp", "rt", "script", "style", "textarea", "title"),
})  # fmt: skip
_FALLBACK_TAGS = frozenset({"audio", "button", "noscript", "select", "svg", "template", "video"})
_MENU_TAGS = frozenset({"aside", "footer", "nav"})
_EXCLUDABLE_TAGS = NON_TEXT_TAGS | _FALLBACK_TAGS | _MENU_TAGS | {"code", "header"}
_MENU_ROLES = frozenset({"banner", "contentinfo", "navigation", "doc-toc"})
_MARKER_ROLES = frozenset({"pagebreak", "noteref", "doc-pagebreak", "doc-noteref"})
_LAYOUT_ATTRIBUTES = ("class", "href", "id", "itemprop", "role")
_DISPLAY_NONE = re.compile(r"(?i)(?<![\w-])display *: *none")
_BLANK_LINE = re.compile(r"\n\s*\n")
_MAX_LAYOUT_DEPTH = 200
_MAX_MARKER_LENGTH = 30
_MIN_CONTENT_LENGTH, _MIN_CONTENT_RATIO = 500, 10


@dataclass(slots=True)
class Block:
    """A block-level element, identified by its path from the root."""

    tag: str
    path_hash: int
    """A hash of the tags and classes of this element and its ancestors."""
    parent_hash: int


@dataclass(slots=True)
class Paragraph:
    """A run of visible text between two block boundaries or line breaks."""

    text: str
    link_fraction: float
    """The fraction of the characters that are inside links."""
    block: Block
    """The innermost block element around the text."""


@dataclass
class Page:
    """The result of `parse_page`."""

    paragraphs: list[Paragraph] = field(default_factory=list)
    omission_counts: Counter[Omission] = field(default_factory=Counter)
    layout: str | None = None
    """The visible elements as HTML, or None if their number exceeds `max_layout_size`."""


@dataclass
class _Region:
    """An element that is excluded, with its descendants."""

    omission: Omission | None
    element_indices: tuple[int, ...]
    """The indices of this element and of its excluded ancestors."""
    text_length: int = 0
    """The number of characters outside links and nested regions."""


def parse_page(markup: str, keep_menus: bool = False, max_layout_size: int = 0) -> Page:
    """Return the paragraphs of `markup`, without code blocks, hidden elements and menus.

    A hidden element or a menu that holds nearly all of the text is included: scripts reveal such
    an element after loading, and an unclosed `<nav>` contains the rest of the page.
    `max_layout_size` bounds the number of tags and text nodes in `Page.layout`.
    """
    target = _PageTarget(keep_menus, max_layout_size)
    page = target.parse_markup(markup)
    visible_length = sum(
        len(paragraph.text) * (1 - paragraph.link_fraction) for paragraph in page.paragraphs
    )
    min_length = max(_MIN_CONTENT_LENGTH, _MIN_CONTENT_RATIO * visible_length)
    region = target.largest_region
    if region and (region.text_length >= min_length or not visible_length):
        return _PageTarget(keep_menus, max_layout_size, region.element_indices).parse_markup(markup)
    return page


class _PageTarget:
    """An lxml parser target. The elements at `revealed_indices` are never excluded."""

    def __init__(
        self, keep_menus: bool, max_layout_size: int, revealed_indices: Collection[int] = ()
    ) -> None:
        self.largest_region: _Region | None = None
        self._keep_menus = keep_menus
        self._revealed_indices = revealed_indices
        self._page = Page()
        self._max_layout_size = max_layout_size
        self._layout: list[str] | None = []
        self._element_count = 0
        self._region: _Region | None = None
        self._is_link = self._is_preformatted = False
        self._stack: list[tuple[str, _Region | None, bool, bool]] = [("", None, False, False)]
        """Each open element's tag, with the state to restore at its end."""
        self._blocks = [Block("", 0, 0)]
        self._pieces: list[str] = []
        self._link_length = 0
        self._superscript_start: tuple[int, int] | None = None

    def parse_markup(self, markup: str) -> Page:
        """Run lxml's parser on `markup` with this target, and return the page."""
        from lxml import etree

        parser = etree.HTMLParser(target=self, encoding="utf-8", huge_tree=True)  # type: ignore[call-overload]
        etree.fromstring(markup.encode(), parser)
        if parser.error_log.filter_types([etree.ErrorTypes.ERR_NO_MEMORY]):
            raise MemoryError
        return self._page

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        """Handle an opening tag (an lxml callback)."""
        self._element_count += 1
        if not self._element_count % 20_000:
            progress.report_checkpoint()
        region = self._region
        self._stack.append((tag, region, self._is_link, self._is_preformatted))
        is_candidate = attributes or tag in _EXCLUDABLE_TAGS
        if is_candidate and self._element_count not in self._revealed_indices:
            self._exclude_element(tag, attributes)
        if tag == "a" and "href" in attributes:
            self._is_link = True
        if region:
            return
        if tag == "br" or tag in _BLOCK_TAGS:
            self._end_paragraph()
        if self._region:
            return
        if tag in _BLOCK_TAGS:
            class_names = attributes.get("class") if attributes else None
            parent_hash = self._blocks[-1].path_hash
            self._blocks.append(Block(tag, hash((parent_hash, tag, class_names)), parent_hash))
            self._is_preformatted |= tag == "pre"
        elif tag == "sup":
            self._superscript_start = len(self._pieces), self._link_length
        if self._layout is not None and len(self._stack) < _MAX_LAYOUT_DEPTH:
            layout_attributes = (
                f' {name}="{escape(attributes.get(name, ""))}"'
                for name in _LAYOUT_ATTRIBUTES
                if name in attributes
            )
            self._layout.append(f"<{tag}{''.join(layout_attributes)}>")
            if len(self._layout) > self._max_layout_size:
                self._layout = None

    def end(self, _: str) -> None:
        """Handle a closing tag (an lxml callback)."""
        region = self._region
        tag, self._region, self._is_link, self._is_preformatted = self._stack.pop()
        if region:
            if region is not self._region:
                self._end_region(region)
            return
        if tag in _BLOCK_TAGS:
            self._end_paragraph()
            self._blocks.pop()
        elif tag == "sup":
            self._drop_footnote_marker()
        if self._layout is not None and len(self._stack) + 1 < _MAX_LAYOUT_DEPTH and tag != "br":
            self._layout.append(f"</{tag}>")

    def data(self, text: str) -> None:
        """Handle a text node (an lxml callback)."""
        if self._region:
            self._region.text_length += 0 if self._is_link else len(text.strip())
            return
        if self._layout is not None:
            self._layout.append(escape(text))
        if self._is_preformatted:
            *complete_texts, text = _BLANK_LINE.split(text)
            for complete_text in complete_texts:
                self._pieces.append(complete_text)
                self._end_paragraph()
        if self._pieces or not text.isspace():
            self._pieces.append(text)
        if self._is_link:
            self._link_length += len(" ".join(text.split()))

    def close(self) -> None:
        """Handle the end of the document (an lxml callback)."""
        self._end_paragraph()
        self._page.layout = None if self._layout is None else "".join(self._layout)

    def _exclude_element(self, tag: str, attributes: Mapping[str, str]) -> None:
        """Start a region if the element that just opened is not part of the prose."""
        parent_tag = self._stack[-2][0]
        omission: Omission | None
        if tag in NON_TEXT_TAGS or (attributes and _is_marker(attributes)):
            self._region = _Region(None, ())
            return
        if tag == "code" and parent_tag == "pre":
            self._region = _Region("code", ())
            return
        if tag in _FALLBACK_TAGS:
            omission = None
        elif attributes and _is_hidden(attributes) and tag not in ("html", "body"):
            omission = "hidden"
        elif not self._keep_menus and _is_menu(tag, parent_tag, attributes):
            omission = "menus"
        else:
            return
        outer_indices = self._region.element_indices[:_MAX_LAYOUT_DEPTH] if self._region else ()
        self._region = _Region(omission, (*outer_indices, self._element_count))

    def _end_region(self, region: _Region) -> None:
        if (
            region.omission
            and not self._region
            and (region.text_length or region.omission == "menus")
        ):
            self._page.omission_counts[region.omission] += 1
        largest_length = self.largest_region.text_length if self.largest_region else 0
        if region.element_indices and region.text_length > largest_length:
            self.largest_region = region

    def _drop_footnote_marker(self) -> None:
        """Drop the superscript that just closed, if it is short and has link text."""
        if self._superscript_start:
            piece_index, link_length = self._superscript_start
            length = sum(map(len, self._pieces[piece_index:]))
            if self._link_length > link_length and length <= _MAX_MARKER_LENGTH:
                del self._pieces[piece_index:]
                self._link_length = link_length
        self._superscript_start = None

    def _end_paragraph(self) -> None:
        if not self._pieces:
            return
        text = "".join(self._pieces).strip()
        if "\n" in text or "  " in text or "\xa0" in text:
            text = " ".join(text.split())
        if text:
            paragraph = Paragraph(text, self._link_length / len(text), self._blocks[-1])
            self._page.paragraphs.append(paragraph)
        self._pieces, self._link_length, self._superscript_start = [], 0, None


def _is_hidden(attributes: Mapping[str, str]) -> bool:
    """Return True for an invisible element. `aria-hidden` and `until-found` do not count.

    The first affects only screen readers, and the second marks a collapsed section.
    """
    return attributes.get("hidden", "until-found") != "until-found" or bool(
        "style" in attributes and _DISPLAY_NONE.search(attributes["style"])
    )


def _is_menu(tag: str, parent_tag: str, attributes: Mapping[str, str]) -> bool:
    return (
        tag in _MENU_TAGS
        or (tag == "header" and parent_tag == "body")
        or bool(attributes and attributes.get("role") in _MENU_ROLES)
    )


def _is_marker(attributes: Mapping[str, str]) -> bool:
    """Return True for a book's page number or footnote reference."""
    return attributes.get("epub:type") in _MARKER_ROLES or attributes.get("role") in _MARKER_ROLES
