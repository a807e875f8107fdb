"""Chats that are exported as web pages, whose class names identify speakers and messages."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from playground.text.formats.chats import notices
from playground.text.formats.chats.messages import MENTION, UNKNOWN_SPEAKER, Conversation
from playground.text.formats.document import Document, Selection

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_Parser = Callable[["Element", Conversation], None]


def _parse_telegram(root: "Element", conversation: Conversation) -> None:
    """Add Telegram's messages to `conversation`.

    Consecutive messages name their speaker once. A forwarded message also names its source.
    """
    speaker = UNKNOWN_SPEAKER
    for element in root.iter("div"):
        match element.get("class"):
            case "from_name" if _get_parent_class(element) == "body":
                speaker = (element.text or "").strip()
            case "text":
                conversation.add_message(speaker, _extract_text(element))
            case "message service" | "media_wrap clearfix":
                conversation.add_notice()


def _parse_discord(root: "Element", conversation: Conversation) -> None:
    speaker = UNKNOWN_SPEAKER
    for element in root.iter("div", "span"):
        match element.get("class", "").split():
            case ["chatlog__author" | "chatlog__author-name"]:
                speaker = _extract_text(element)
            case ["chatlog__content", *_]:
                conversation.add_message(speaker, _extract_text(element))
            case ["chatlog__system-notification-content" | "chatlog__attachment", *_]:
                conversation.add_notice()


def _parse_meta(root: "Element", conversation: Conversation) -> None:
    """Add the messages of Messenger or Instagram to `conversation`.

    A message has a heading, a body and a time. The body's second slot holds the text.
    """
    speaker = UNKNOWN_SPEAKER
    for element in root.iter("div", "h2"):
        classes = element.get("class", "")
        if "_a6-h" in classes or "_2lek" in classes:
            speaker = _extract_text(element)
        elif ("_a6-p" in classes or "_2let" in classes) and element.getnext() is not None:
            slots = list(element[0]) if len(element) else []
            if len(slots) > 1 and not len(slots[0]) and not slots[0].text:
                text = _extract_text(slots[1])
                if notices.is_meta_event(speaker, text):
                    conversation.add_notice(text)
                else:
                    conversation.add_message(speaker, text)


_PARSERS: dict[str, _Parser] = {
    "message default clearfix": _parse_telegram,
    "chatlog__message-group": _parse_discord,
    "_a6-g": _parse_meta,
    "_2lej": _parse_meta,
}
_MARKER = re.compile(rf"""class=["']?[\w -]{{0,40}}?({"|".join(_PARSERS)})""")


def read_html(text: str, selection: Selection) -> Document | None:
    """Return the chat in an export of Telegram, Discord, Messenger or Instagram, else None."""
    marker = _MARKER.search(text)
    if not marker:
        return None
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    conversation = Conversation()
    root = etree.fromstring(f"{text}<br>".encode(errors="replace"), parser)
    _PARSERS[marker[1]](root, conversation)
    document = conversation.build_document(selection)
    return document if document.speakers or document.left_out else None


def _get_parent_class(element: "Element") -> str | None:
    parent = element.getparent()
    return None if parent is None else parent.get("class")


def _extract_text(element: "Element") -> str:
    return ("".join(_iterate_text(element)) if len(element) else element.text or "").strip()


def _iterate_text(root: "Element") -> Iterator[str]:
    """Yield the text under `root`, with `MENTION` for each mention and without timestamps."""
    from lxml import etree

    walker = etree.iterwalk(root, ("start", "end"))
    for event, element in walker:
        markers = f"{element.get('class')} {element.get('onclick')}"
        if element.tag in ("br", "div", "li", "blockquote", "pre"):
            yield "\n"
        if event == "end":
            yield "" if element is root else element.tail or ""
        elif "mention" in markers.lower():
            walker.skip_subtree()
            yield MENTION
        elif "timestamp" in markers:
            walker.skip_subtree()
        else:
            yield element.get("alt", "") if "emoji" in markers else element.text or ""
