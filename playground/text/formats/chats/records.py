"""Chats that are exported as records: JSON objects or the rows of a table."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from playground.text.formats.chats import notices
from playground.text.formats.chats.messages import MENTION, UNKNOWN_SPEAKER, Conversation
from playground.text.formats.document import Document, Selection
from playground.text.normalization import normalize_nfc, normalize_text

Record = dict[str, Any]

_SPEAKER_KEYS = ("from", "sender_name", "senderName", "author", "sender", "creator", "user")
_TIME_KEYS = ("date", "date_unixtime", "timestamp", "timestamp_ms", "ts", "created_date")
_TEXT_KEYS = ("text", "content", "message", "Contents")
_NAME_KEYS = ("nickname", "global_name", "name", "username")
# Reviews and posts have an author and a date too, so a bare list needs one of these sets of keys.
_APP_KEYS = (
    {"from", "from_id", "text"},
    {"sender_name", "timestamp_ms"},
    {"author", "channel_id", "mentions"},
    {"user", "ts", "text"},
    {"ID", "Timestamp", "Contents", "Attachments"},
)
_NOTICE_TYPES = (
    *("service", "Call", "Subscribe", "Unsubscribe", "placeholder", "RecipientAdd"),
    *("RecipientRemove", "ChannelNameChange", "ChannelIconChange", "ChannelPinnedMessage"),
    *("GuildMemberJoin", "ThreadCreated", "PollResult", *range(1, 19)),
)
_NOTICE_KEYS = {"call_duration", "users", "inviter"}
_META_ATTACHMENT_KEYS = {"share", "photos", "videos", "audio_files", "files", "gifs", "sticker"}
# Discord and Slack write a mention, a channel, a time and a custom emoji as an id in brackets.
_REFERENCE = re.compile(r"<(?:@[!&]?|#|t:|a?(:\w+:))\w+(?:[:|][^<>\n]*)?>")

_KAKAOTALK_HEADER = {"date", "user", "message"}
_DISCORD_HEADERS = (
    {"author", "date", "content", "attachments"},
    {"id", "timestamp", "contents", "attachments"},
)


def read_json(value: object, selection: Selection) -> Document | None:
    """Return the chat in parsed JSON, or None if `value` is not a chat or a column is selected."""
    threads = [thread for thread in _find_threads(value) if _has_messages(thread["messages"])]
    if not threads or selection.column is not None:
        return None
    conversation = Conversation()
    for thread in threads:
        members = _list_names(thread.get("participants"))
        conversation.member_names.update(map(_repair_mojibake, members))
        for record in thread["messages"]:
            if isinstance(record, dict):
                _add_record(conversation, record)
    return conversation.build_document(selection)


def _find_threads(value: object, depth: int = 3) -> Iterator[Record]:
    """Yield the objects that have a list of "messages". Telegram nests them under "chats"."""
    if isinstance(value, dict) and isinstance(value.get("messages"), list):
        yield value
    elif isinstance(value, list) and any(map(_has_app_keys, value[:100])):
        yield {"messages": value}
    elif depth and isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            if isinstance(child, list) or (
                isinstance(child, dict) and ("messages" in child or "list" in child)
            ):
                yield from _find_threads(child, depth - 1)


def _has_app_keys(record: object) -> bool:
    return isinstance(record, dict) and any(record.keys() >= keys for keys in _APP_KEYS)


def _has_messages(records: list[object]) -> bool:
    """Return True if a record is a chat message.

    A conversation with a language model has roles and no timestamps, and is read as a table.
    """
    return any(
        _has_app_keys(record)
        or all(record.keys() & keys for keys in (_SPEAKER_KEYS, _TIME_KEYS, _TEXT_KEYS))
        for record in records
        if isinstance(record, dict)
    )


def _add_record(conversation: Conversation, record: Record) -> None:
    speaker = _get_name(_get_first(record, _SPEAKER_KEYS)) or UNKNOWN_SPEAKER
    text = _join_entities(_get_first(record, _TEXT_KEYS))
    is_notice = (
        record.get("type") in _NOTICE_TYPES
        or not _NOTICE_KEYS.isdisjoint(record)
        or str(record.get("subtype")).startswith(("channel_", "group_"))
    )
    if "sender_name" in record:
        speaker, text = _repair_mojibake(speaker), _repair_mojibake(text)
        has_attachment = not _META_ATTACHMENT_KEYS.isdisjoint(record)
        is_notice |= notices.is_meta_event(speaker, text, has_attachment=has_attachment)
    for key in ("mentions", "members"):
        if record.get(key):
            conversation.member_names.update(_list_names(record[key]))
    if is_notice:
        conversation.add_notice(text)
    else:
        conversation.add_message(speaker, _replace_references(text))


def _get_first(record: Record, keys: Iterable[str]) -> object:
    for key in keys:
        if value := record.get(key):
            return value
    return None


def _get_name(person: object) -> str:
    name = _get_first(person, _NAME_KEYS) if isinstance(person, dict) else person
    return str(name) if isinstance(name, str | int) else ""


def _list_names(people: object) -> list[str]:
    return list(map(_get_name, people)) if isinstance(people, list) else []


def _join_entities(value: object) -> str:
    """Return the text of a message, which Telegram may store as a list of strings and entities."""
    if not isinstance(value, list):
        return value if isinstance(value, str) else ""
    pieces = (
        (MENTION if entity.get("type") == "mention_name" else entity.get("text"))
        if isinstance(entity, dict)
        else entity
        for entity in value
    )
    return "".join(piece for piece in pieces if isinstance(piece, str))


def _repair_mojibake(text: str) -> str:
    """Re-decode `text` as UTF-8. Meta's exports escape each byte as if it were a character."""
    try:
        return normalize_nfc(text).encode("latin-1").decode()
    except UnicodeError:
        return text


def _replace_references(text: str) -> str:
    return _REFERENCE.sub(lambda match: match[1] or MENTION, text) if "<" in text else text


def is_table_header(line: str) -> bool:
    """Return True if `line` is the header row of a chat's CSV export."""
    names = {cell.strip('" ') for cell in re.split("[,;\t]", line.lower())}
    return any(names >= header for header in (_KAKAOTALK_HEADER, *_DISCORD_HEADERS))


def read_table(columns: Mapping[str, Sequence[str]], selection: Selection) -> Document | None:
    """Return the chat in a table, or None if `columns` are not a chat or a column is selected."""
    cells = {name.lower(): column for name, column in columns.items()}
    if selection.column is not None:
        return None
    conversation = Conversation()
    if cells.keys() >= _KAKAOTALK_HEADER:
        speakers = set(cells["user"])
        for speaker, cell in zip(cells["user"], cells["message"], strict=True):
            text = normalize_text(cell)
            if not speaker or notices.is_kakaotalk_event(text.partition("\n")[0], speakers):
                conversation.add_notice(text)
            else:
                notices.add_text_message(conversation, speaker, text)
    elif any(cells.keys() >= header for header in _DISCORD_HEADERS):
        texts = cells.get("content") or cells["contents"]
        authors = cells.get("author") or [UNKNOWN_SPEAKER] * len(texts)
        for speaker, text in zip(authors, texts, strict=True):
            if notices.DISCORD_EVENT.fullmatch(text):
                conversation.add_notice(text)
            else:
                conversation.add_message(speaker, _replace_references(text))
    else:
        return None
    return conversation.build_document(selection)
