"""Unicode normalisation to NFC text whose only white space is the space and the line feed."""

import re
import unicodedata

import regex

_LINE_ENDS = "\r\v\f\x1c\x1d\x1e\x85\u2028"
_SPACES = "\t\x1f\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
# The soft hyphen, zero-width space, word joiner, byte-order mark and marks of writing direction.
# The zero-width joiner and non-joiner stay: emoji and Persian words are spelt with them.
_INVISIBLE_CHARACTERS = (
    "\xad\u200b\u2060\ufeff\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
)
_CONTROLS = "".join(chr(code) for code in (*range(0x20), *range(0x7F, 0xA0)) if code != 0x0A)

_LIGATURES = {
    chr(code): unicodedata.normalize("NFKC", chr(code))
    for code in (*range(0xFB00, 0xFB07), *range(0xFB13, 0xFB18))
}
_LIGATURE = re.compile(f"[{''.join(_LIGATURES)}]")

_REPLACEMENTS = (
    dict.fromkeys(_CONTROLS + _INVISIBLE_CHARACTERS, "")
    | dict.fromkeys(_SPACES, " ")
    | dict.fromkeys(_LINE_ENDS, "\n")
    | {"\u2029": "\n\n"}
    | _LIGATURES
)
_TRANSLATION_TABLE = {
    ord(character): replacement or None for character, replacement in _REPLACEMENTS.items()
}
_REPLACED_CHARACTER = re.compile(f"[{''.join(_REPLACEMENTS)}]")
_ANSI_COLOR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_SURROGATE = re.compile("[\ud800-\udfff]")
_COMBINING_MARK_RUN = regex.compile(r"[\P{ccc=0}\u0f73\u0f75\u0f81]{30}(?=\p{M})(?!\u034f)")


def normalize_text(text: str) -> str:
    """Return `text` in NFC with plain white space, and no ligature, control or zero-width mark."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\x1b" in text:
        text = _ANSI_COLOR_CODE.sub("", text)
    # `translate` is fast only on ASCII. Otherwise one scan finds each character to replace.
    if text.isascii():
        return text.translate(_TRANSLATION_TABLE)
    text = text.replace("\xad\n", "-\n")  # A soft hyphen shows at a line end.
    start = 0
    while match := _REPLACED_CHARACTER.search(text, start):
        text, start = text.replace(match[0], _REPLACEMENTS[match[0]]), match.start()
    return normalize_nfc(text)


def normalize_token(token: str) -> str:
    """Return `token` in NFC with its ligatures expanded. Its white space is kept."""
    return (
        token
        if token.isascii()
        else normalize_nfc(_LIGATURE.sub(lambda match: _LIGATURES[match[0]], token))
    )


def replace_surrogates(text: str) -> str:
    """Replace each lone surrogate, which a browser can send but UTF-8 cannot encode, by U+FFFD."""
    return _SURROGATE.sub("\ufffd", text)


def normalize_nfc(text: str) -> str:
    """Return `text` in NFC, in linear time, with U+FFFD for each lone surrogate.

    Reordering a run of combining marks takes quadratic time, so a combining grapheme joiner is
    inserted after every 30, as in Unicode's stream-safe format.
    """
    if text.isascii():
        return text
    text = replace_surrogates(text)
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _COMBINING_MARK_RUN.sub("\\g<0>\u034f", text))
