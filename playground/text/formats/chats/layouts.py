"""The line patterns of text exports. A timestamp is matched by its shape, in any language."""

import re
from dataclasses import dataclass

from playground.text.formats.chats import notices
from playground.text.formats.chats.messages import MAX_NAME_LENGTH

_WORD = r"[^\s\d:,.\[\]()–—-]{1,14}+\.?"
_FULL_DATE = (
    r"(?:\d{1,4}+[^\d\s:,] ?\d\d?+[^\d\s:,] ?\d{1,4}+[.일日]?"  # 9/3/25, 2025년 3월 9일
    rf"|\d\d?+\.?[ -](?:de )?{_WORD},?[ -](?:de )?\d{{2,4}}+(?![:.]\d)"  # 9 March 2025
    rf"|{_WORD} \d\d?+, \d{{4}})"  # March 9, 2025
)
# Without a year, only a known month name distinguishes "1 Jun 3:16" from "1 John 3:16".
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}+\.?"
_DATE = rf"(?:{_FULL_DATE}|\d\d?+[./-]\d\d?+\.?|\d\d?+\.? {_MONTH}|{_MONTH} \d\d?+)"
_CLOCK = r"\d\d?+(?:[:.]| ?h ?)\d\d(?:[:.]\d\d)?+(?!\d)"
_AM_PM = r"(?: ?(?i:[ap]\.? ?m\b\.?))?"
_DAY_PERIOD = rf"(?: ?{_WORD}){{0,3}}+"  # "p. m.", "Uhr", "de la tarde"
_TIME = rf"(?:[^\s\d\[\]]{{1,5}}+ ?)?{_CLOCK}{_AM_PM}"  # 下午1:55, 1:55 PM
_TIMESTAMP = (
    rf"(?:(?:{_WORD}, )?{_DATE}[^\d\n\[\]:]{{1,16}}+{_CLOCK}{_AM_PM}"  # 9/3/25 à 18:10
    rf"|{_TIME},? {_DATE})"
)
_BRACKETED_TIMESTAMP = rf"\[{_TIMESTAMP}{_DAY_PERIOD}\]"
_WHATSAPP_PREFIX = rf"(?:{_BRACKETED_TIMESTAMP}|{_TIMESTAMP}(?:{_DAY_PERIOD} [-–—]|:)) "
_NAME = rf"([^\t\n]{{1,{MAX_NAME_LENGTH}}}?)"
_LABEL = rf"{_NAME} ?(?:: |:$|：)"
_NAME_LINE = r"([^\s:][^\t\n:]{0,39}?)"

DATE_LINE = rf"(?:{_WORD},? )?{_FULL_DATE}(?: ?\(?{_WORD}\)?)?(?:,? (?:at )?{_TIME})?"
"""Matches the line that starts a day in the exports of KakaoTalk and LINE."""
HEADING = (
    rf"(?:.*+(?<![.!?])\n)?[^\d\n:：]{{1,30}}+[:：] ?{_TIMESTAMP} *+(?=\n *\n)"
    r"|\[LINE\] ?.*|.* 님과 카카오톡 대화$"
)
"""The title of an export of KakaoTalk or LINE, and its line "Saved on: …" in any language."""
BANNER = r"={62}\n(?:.*\n){1,40}?={62}$"
"""Matches the header and the footer of a DiscordChatExporter text export."""


@dataclass(frozen=True, eq=False)
class Layout:
    """The line-start patterns of a message and of a notice in one family of chat apps."""

    message: str
    """The pattern of a message header. Its only group is the speaker."""
    notice: str = "(?!)"
    is_distinctive: bool = False
    """True if other text rarely matches `message`, so that speakers need not recur."""
    has_date_lines: bool = False
    has_name_lines: bool = False
    """True if the message is on the lines below its speaker."""
    event: re.Pattern[str] | None = None
    """Matches a whole message that the app wrote under a speaker's name."""
    annotation: re.Pattern[str] | None = None
    """Matches what the app added to a message."""


WHATSAPP = Layout(_WHATSAPP_PREFIX + _LABEL, rf"{_WHATSAPP_PREFIX}.*", is_distinctive=True)
KAKAOTALK_MOBILE = Layout(
    rf"(?:{_TIMESTAMP}|{_TIME}(?=.{{1,99}} : )), {_LABEL}",
    rf"{_TIMESTAMP}[,:] .*",
    is_distinctive=True,
    has_date_lines=True,
)
KAKAOTALK_DESKTOP = Layout(
    rf"\[{_NAME}\] \[(?![^\]\n]{{0,8}}:\d\d:){_TIME}\] ?",
    rf"-{{3,}}+ ?{DATE_LINE} ?-{{3,}}+$",
    is_distinctive=True,
    has_date_lines=True,
)
LINE_MOBILE = Layout(
    rf"{_TIME}\t{_NAME}\t", rf"{_TIME}\t.*", has_date_lines=True, event=notices.LINE_EVENT
)
LINE_DESKTOP = Layout(r"\d\d:\d\d ([^\s]+) ", has_date_lines=True, event=notices.LINE_EVENT)
"""Only a space ends the name, so the group is its first word."""
DISCORD_EXPORT = Layout(
    rf"{_BRACKETED_TIMESTAMP} {_NAME_LINE}(?: \(pinned\))?$",
    has_name_lines=True,
    event=notices.DISCORD_EVENT,
    annotation=notices.DISCORD_ANNOTATION,
)
LAYOUTS = (
    WHATSAPP,
    KAKAOTALK_MOBILE,
    KAKAOTALK_DESKTOP,
    LINE_MOBILE,
    DISCORD_EXPORT,
    # Copied from Telegram: "Ann, [09.03.2025 18:10]".
    Layout(
        rf"{_NAME_LINE}, {_BRACKETED_TIMESTAMP}:?$",
        is_distinctive=True,
        has_name_lines=True,
        annotation=notices.TELEGRAM_ANNOTATION,
    ),
    # Copied from Discord or Slack: "Ann — Today at 6:10 PM", "Ann  [6:10 PM]".
    Layout(
        rf"{_NAME_LINE}(?: — |  )\[?(?:{_TIMESTAMP}|(?:{_WORD} ){{0,2}}{_TIME})\]?$",
        has_name_lines=True,
    ),
    # IRC, and the chat of a stream or a meeting: "[18:10] <ann> …", "[18:10] Ann: …".
    Layout(
        rf"\[?(?:{_TIMESTAMP}|{_TIME})\]? <[ @+]?([^\s<>]{{1,40}})> ", rf"\[?{_TIME}\]? [*=-].*"
    ),
    Layout(rf"\[{_TIME}\] {_LABEL}"),
    # Zoom. In a class's chat, each student may write only once.
    Layout(rf"{_CLOCK}\s+From +{_NAME} +[Tt]o +Everyone ?:\s", is_distinctive=True),
    Layout(rf"{_CLOCK}\s+From +{_NAME}(?: +[Tt]o +[^\n:]{{1,80}}?)? ?:\s"),
    LINE_DESKTOP,
)
