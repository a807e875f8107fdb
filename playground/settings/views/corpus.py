"""The settings of the Corpus page."""

from dataclasses import dataclass

from playground.knobs import knob
from playground.settings.fields import MAX_SAFE_INTEGER


@dataclass(frozen=True)
class CorpusView:
    """The sentence under construction, and the layout of the page."""

    written: tuple[str, ...] = knob((), limit="new_tokens", of_corpus=True)
    """The tokens that were sampled or selected after the prompt. `</s>` ends them."""
    written_after: str = knob("", of_corpus=True)
    """The prompt that `written` continues. With any other prompt, `written` is ignored."""
    at: int = knob(0, valid=(0, MAX_SAFE_INTEGER), of_corpus=True)
    """The index in `written` whose candidates are shown; `len(written)` for the next token."""
    draws: int = knob(0, valid=(0, MAX_SAFE_INTEGER), of_corpus=True)
    """The number of sampling requests so far, so that each uses different random numbers."""
    reading_first: bool = False
    """Whether the reading options are shown above the next-token chart, for a view about them."""
    word: str = knob("", of_corpus=True)
    """The word whose subword merges are shown. If empty, one is selected from the corpus."""
