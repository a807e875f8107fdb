"""Split pasted text into code blocks and statements, and undo typographic substitutions."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator

_STRING = r"""
    "{3}.*?"{3} | '{3}.*?'{3} | "(?:[^"\\]|\\.)*+"
    | (?: (?<![^\W_]) | (?<=\b[frb]) | (?='\{) ) '[^']*+'  # Not an apostrophe.
"""
_STRING_OR_NON_ASCII = re.compile(
    rf"""(?P<string> \\["'] | {_STRING} )
    | (?P<flag_prefix> (?<![^\s`*(]) (?:-?[–—−]|[–—−]{{2}}|[–—−]-) (?=[A-Za-z]{{2}}) )
    | [^\x00-\x7f가-힣]""",
    re.VERBOSE | re.DOTALL,
)
_ASCII_PUNCTUATION = str.maketrans("“”„«»‘’‚‐–—−\u2028。、", '"""""\'\'\'----\n.,')
_FENCE = re.compile(r"^[ \t]*+(?:`{3,}+|~{3,}+)[ \t]?[\w+]*+[ \t]*+$", re.MULTILINE)
_PROMPT = re.compile(r"^[ \t]*+(?:>>>|\.\.\.|[>$])(?: |$)", re.MULTILINE)
_TOKEN = re.compile(
    rf"""(?P<space> (?: \\ | (?<!\S)[\^`] ) [ \t]*+ \n | [\\^] (?=[ \t]++-)
                 | ` | && | [,;](?=--) | \*\*(?!\w++[,)]) )
    | \\. | {_STRING}
    | (?P<comment> (?<![^\s,;]) (?: \#(?!\#++[A-Za-z _-]*+$) | // ) [^\n]*+  # Not a heading.
                 | (?<!\S) /\* .*? (?:\*/|\Z)
                 | ^[ \t]*+ (?: ; | :: | (?i:rem)[ ] ) [^\n]*+ | <!-- .*? (?:-->|\Z) )
    | (?P<opening> [(\[{{] ) | (?P<closing> [)\]}}] ) | (?P<newline> \n )
    | (?P<apostrophe> (?<=\w)' ) | \w++ | .""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_TOKEN_REPLACEMENTS = {"space": " ", "comment": " ", "apostrophe": "’"}
"""The apostrophe is replaced so that shlex does not read it as an opening quote."""


def split_blocks(text: str) -> list[str]:
    """Split `text` at Markdown code fences, and normalize the punctuation of each block."""
    text = re.sub(r"\r\n?", "\n", text)
    text = re.sub(r"[^\S\n]{200,}", " ", text)  # configparser is quadratic in a run of spaces.
    blocks = _FENCE.split(_PROMPT.sub("", text.lstrip("\ufeff")))
    return [
        textwrap.dedent(_STRING_OR_NON_ASCII.sub(_normalize_punctuation, block)).strip("\n")
        for block in blocks
    ]


def split_statements(block: str) -> Iterator[str]:
    """Yield the logical lines of `block`, without comments or Markdown emphasis.

    A statement continues past a newline inside quotes or brackets, and after the continuation
    character of bash (backslash), PowerShell (backtick) or cmd (caret).
    """
    tokens: list[str] = []
    bracket_depth = 0
    for token in _TOKEN.finditer(block):
        if token.lastgroup == "opening":
            bracket_depth += 1
        elif token.lastgroup == "closing":
            bracket_depth = max(bracket_depth - 1, 0)
        if token.lastgroup == "newline" and bracket_depth == 0:
            yield "".join(tokens).strip()
            tokens = []
        else:
            tokens.append(_TOKEN_REPLACEMENTS.get(token.lastgroup or "", token[0]))
    yield "".join(tokens).strip()


def _normalize_punctuation(match: re.Match[str]) -> str:
    """Return the ASCII form of a matched character. String literals are preserved."""
    if match["string"]:
        return match[0]
    if match["flag_prefix"]:
        return "--"
    if unicodedata.category(match[0]) == "Cf":  # Zero-width spaces, soft hyphens and the like.
        return ""
    return unicodedata.normalize("NFKC", match[0]).translate(_ASCII_PUNCTUATION)
