"""Display labels for tokens that are invisible or look like another token."""

import unicodedata

import regex

SPACE_LABEL = "␣"

_WHITESPACE_LABELS = str.maketrans({" ": SPACE_LABEL, "\n": "↵", "\t": "⇥"})
_INVISIBLE = regex.compile(r"[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]+|[␣↵⇥]")
_CONTROL = regex.compile(r"\p{Cc}")
_COMBINING_MARK = regex.compile(r"\p{M}")

_JAMO_LABEL_TEMPLATES = {
    range(0x1100, 0x1113): "{}-",
    range(0x1161, 0x1176): "-{}-",
    range(0x11A8, 0x11C3): "-{}",
}
JAMO_LABELS = {
    chr(code): template.format(
        unicodedata.lookup(f"HANGUL LETTER {unicodedata.name(chr(code)).split()[-1]}")
    )
    for codes, template in _JAMO_LABEL_TEMPLATES.items()
    for code in codes
}
"""The label of each jamo, with dashes for the rest of its syllable: ㄱ-, -ㅏ- and -ㄱ."""


def format_token(token: str) -> str:
    """Return the label of `token`: ␣, ↵ and ⇥ for white space, and code points if invisible.

    A token that is itself ␣, ↵ or ⇥ is shown as a code point, to distinguish it from white space.
    """
    if token.isascii() and token.isalnum():
        return token
    if token in JAMO_LABELS:
        return JAMO_LABELS[token]
    if _INVISIBLE.fullmatch(token):
        return "".join(
            _WHITESPACE_LABELS.get(ord(character)) or _format_code_point(character)
            for character in token
        )
    label = _CONTROL.sub(
        lambda match: _format_code_point(match[0]), token.translate(_WHITESPACE_LABELS)
    )
    return ("◌" if _COMBINING_MARK.match(token) else "") + label


def _format_code_point(character: str) -> str:
    return f"⟨U+{ord(character):04X}⟩"
