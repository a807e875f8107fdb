"""A reader for Markdown."""

import re

from playground.text.formats.document import Document
from playground.text.formats.html_parser import NON_TEXT_TAGS, parse_page

_FRONT_MATTER = re.compile(r"\A(?:---\n[\w-]+:.*?\n---|\+\+\+\n.*?\n\+\+\+)\n", re.DOTALL)
_FOOTNOTE_MARK = re.compile(r"\[\^[\w-]+\]:?")


def read_markdown(text: str) -> Document:
    """Return the prose of `text`, without markup, link targets, code blocks or front matter."""
    from pyromark import Options, html

    options = (
        Options.ENABLE_GFM
        | Options.ENABLE_STRIKETHROUGH
        | Options.ENABLE_TABLES
        | Options.ENABLE_TASKLISTS
    )
    markup = html(_FOOTNOTE_MARK.sub("", _FRONT_MATTER.sub("", text)), options=options)
    # A tag that a sentence only mentions, such as <title>, would hide the rest of the document.
    closed_tags = {tag.lower() for tag in re.findall(r"</(\w+)", markup)}
    unclosed_tags = "|".join((NON_TEXT_TAGS | {"plaintext", "xmp"}) - closed_tags)
    markup = re.sub(rf"(?i)<(?=(?:{unclosed_tags})[\s>])", "&lt;", markup)
    page = parse_page(markup, keep_menus=True)
    prose = "\n\n".join(paragraph.text for paragraph in page.paragraphs)
    return Document("markdown", prose, page.omission_counts)
