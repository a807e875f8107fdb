"""Linear-time matching of URLs and email addresses."""

import re

_ALNUM = "[A-Za-z0-9_À-ÖØ-öø-ɏ]"
# The lookbehinds keep a failed attempt from being repeated inside the same dotted name.
_DOTTED_NAME = rf"(?<!{_ALNUM})(?<!{_ALNUM}[.+%'-]){_ALNUM}++(?:[.+%'-]{_ALNUM}++)*+"
_DOMAIN_LABEL = rf"{_ALNUM}++(?:-++{_ALNUM}++)*+"
_COMMON_DOMAINS = ("com", "org", "net", "edu", "gov", "kr", "uk")
_AFTER_COMMON_DOMAIN = "|".join(rf"(?<=\.{domain})" for domain in _COMMON_DOMAINS)
_PARTICLE = r"(?:[은는이가을를의와과]|(?:에서?|으?로)[는도]?|입니다)(?![\w/])"
_URL_TAIL = rf"""(?:
    [.,;:!?'*]*+                              # Punctuation counts only if more of the URL follows.
    (?: {_ALNUM}++ | [/\#=&%+~@$|-]
      | (?<=[/=\#_+:-]) (?!{_PARTICLE}) [\w\u0300-\u0dff]++   # Other scripts start a segment.
      | \( [!-'*-;=?-~]*+ \) | (?<=_) \( [\w,.%-]*+ \) | \[ \w*+ \] (?==) )
)++"""
_ADDRESS = re.compile(
    rf"""( (?i: https?:// | ftps?:// | (?<!{_ALNUM}) www\. (?={_ALNUM}) ) {_URL_TAIL}
         | {_DOTTED_NAME}
           (?: @ {_DOMAIN_LABEL} (?: \. {_DOMAIN_LABEL} )++
             | (?: (?<=\.[a-z]{{2}}) | {_AFTER_COMMON_DOMAIN} ) (?=/) {_URL_TAIL}   # youtu.be/a
             | {_AFTER_COMMON_DOMAIN} ) )""",
    re.VERBOSE,
)
_ADDRESS_PREFILTER = re.compile(
    rf"@|://|\.(?:(?<=(?i:www)\.)|[a-z]{{2}}/|{'|'.join(_COMMON_DOMAINS)})"
)
"""Matches a part of every address, and is much faster to search for than `_ADDRESS`."""


def split_at_addresses(text: str) -> list[str]:
    """Return the pieces of `text` in order, with the addresses at the odd indices."""
    return _ADDRESS.split(text) if _ADDRESS_PREFILTER.search(text) else [text]


def is_address(token: str) -> bool:
    """Return True if all of `token` is a URL or an email address."""
    return bool(_ADDRESS.fullmatch(token))
