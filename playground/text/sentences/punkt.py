"""Classification of a full stop after an abbreviation, an initial or a number.

It uses nupunkt's implementation of Punkt (Kiss and Strunk, 2006) with custom word lists. Those of
nupunkt's model were trained on legal text, and classify "bed" and "합니다" as abbreviations.
"""

import re
from functools import cache, lru_cache

from nupunkt import PunktSentenceTokenizer
from nupunkt.core.constants import ORTHO_BEG_LC, ORTHO_MID_LC
from nupunkt.models import load_default_model

_ABBREVIATIONS = """
    mr mrs ms messrs mme mlle dr drs prof rev hon fr sr sra jr st ste mt esq
    gen lt col capt cpl sgt maj adm cmdr gov sen rep pres supt
    inc corp co ltd pvt bros dept govt univ assn ave blvd rd hwy apt bldg
    etc al ca approx est esp incl misc ibid ed eds ph.d m.sc b.sc
    ft lb lbs oz hr hrs yr yrs mo sq tbsp tsp pt qt
    jan feb apr jun jul aug sep sept oct nov dec mon tue tues thu thur thurs fri
    calif fla usw bzw vgl nr
"""
_NUMBER_ABBREVIATIONS = (
    "p pp no nos art fig figs vol vols ch chap sec para eq ex op ref tel mar min max"
)
_SENTENCE_STARTERS = """
    a after all also although an and as at because before but by do each every for he her here his
    how however i if in it its many meanwhile most my no nobody not now on one our please she since
    so some that the their then there these they this those thus to we what when where which while
    who why with yes yet you your
"""
_NON_FINAL_ABBREVIATIONS = {"e.g", "i.e", "p.s", "v", "vs", "viz", "cf"}
_ALL_ABBREVIATIONS = {
    *_ABBREVIATIONS.split(),
    *_NUMBER_ABBREVIATIONS.split(),
    *_NON_FINAL_ABBREVIATIONS,
}
_DOTTED_INITIALS = re.compile(r"(?:[^\W\d]\.)+[^\W\d]")


def is_regular_word(word: str) -> bool:
    """Return True if `word` is not an abbreviation, an initial or a number."""
    return (
        len(word) > 1
        and word.isalpha()
        and not word.isupper()
        and word.lower() not in _ALL_ABBREVIATIONS
    )


def is_sentence_boundary(word: str, next_word: str) -> bool:
    """Return True if a full stop between `word` and `next_word` ends a sentence."""
    if word.lower() in _NON_FINAL_ABBREVIATIONS:
        return False
    # Punkt would classify any single letter as an initial, even a Korean word.
    may_be_initial = word.isupper() or (word.islower() and not next_word.istitle())
    if len(word) == 1 and word.isalpha() and not may_be_initial:
        return True
    return word in ("", "I", "i") or is_regular_word(word) or _is_punkt_boundary(word, next_word)


@lru_cache(maxsize=1 << 14)
def _is_punkt_boundary(word: str, next_word: str) -> bool:
    if _DOTTED_INITIALS.fullmatch(word):
        word = "u.s"  # Every run of initials behaves as this one does.
    return _load_punkt().text_contains_sentbreak(f"{word}. {next_word or '-'}")


@cache
def _load_punkt() -> PunktSentenceTokenizer:
    punkt = load_default_model()  # A new instance: `nupunkt.load` returns a shared one.
    parameters = punkt.parameters
    parameters.abbrev_types = {*_ABBREVIATIONS.split(), "u.s"}
    parameters.collocations = {(word, "##number##") for word in _NUMBER_ABBREVIATIONS.split()}
    parameters.sent_starters = set(_SENTENCE_STARTERS.split())
    for word in parameters.sent_starters - {"a"}:  # Some writers begin them in lower case too.
        parameters.add_ortho_context(word, ORTHO_BEG_LC | (0 if word == "i" else ORTHO_MID_LC))
    return punkt
