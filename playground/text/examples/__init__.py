"""The example corpora, by name.

Shared links store these names, so the text of a name must never change.
"""

from dataclasses import dataclass
from importlib.resources import files

from playground.catalogue import Language
from playground.text.corpus import Corpus
from playground.text.examples import cache, downloads
from playground.text.reading import Reading


@dataclass(frozen=True)
class Example:
    """An example corpus. `EXAMPLES` maps each name to one.

    Its `title`, `about` and `terms` are in the catalogue, under `examples.NAME`.

    Attributes:
        name: The key in `EXAMPLES`.
        language: The language of the text, "en" or "ko".
        prompt: A sentence prefix that has several continuations.
        reading: The default segmentation and tokenisation options of the text.
        source: The URL of the original corpus, or None for a bundled text.

    Examples:
        >>> import playground as pg
        >>> pg.EXAMPLES["tiny_en"].prompt
        'the'
    """

    name: str
    language: Language
    prompt: str
    reading: Reading = Reading("sentences")
    source: str | None = None

    def is_ready(self) -> bool:
        """Return True if the text is bundled or cached, so that `text` needs no download."""
        return True

    def text(self) -> str:
        """Load the text. An NLTK corpus is downloaded on first use.

        Returns:
            The text, before normalisation.

        Raises:
            PlaygroundError: If a download fails or times out.

        Examples:
            >>> import playground as pg
            >>> pg.EXAMPLES["tiny_en"].text().split()[0]
            'the'
        """
        return (files(__name__) / f"{self.name}.txt").read_text(encoding="utf-8")

    def corpus(self) -> Corpus:
        """Build a corpus from `text()` with the options in `reading`.

        Returns:
            The corpus.

        Raises:
            PlaygroundError: If a download fails or times out.

        Examples:
            >>> import playground as pg
            >>> pg.EXAMPLES["tiny_en"].corpus()[0][0]
            'the'
        """
        return Corpus.from_text(self.text(), **vars(self.reading))


@dataclass(frozen=True, kw_only=True)
class DownloadedExample(Example):
    """An NLTK corpus, which is downloaded on first use and then cached on disk."""

    origin: downloads.NltkFiles

    def is_ready(self) -> bool:
        """Return True if the text is in the disk cache."""
        return cache.is_cached(self.name)

    def text(self) -> str:
        """Load the text from the cache, a local NLTK directory or the network, in that order."""
        return downloads.load_corpus_text(self.name, self.origin)


_POS_TAG = r"/[^/\s]*(?!\S)"
_TITLE_LINE = r"\A\[.*\]\s*"

_ALL_EXAMPLES = (
    Example("garden_en", "en", "the", Reading()),
    Example("garden_ko", "ko", "우리", Reading()),
    Example("tiny_en", "en", "the"),
    Example("tiny_ko", "ko", "우리"),
    Example("town_en", "en", "The"),
    Example("town_ko", "ko", "오늘은"),
    Example("loop_en", "en", "i"),
    Example("loop_ko", "ko", "나는"),
    DownloadedExample(
        "brown",
        "en",
        "the",
        Reading("lines", "whitespace", lowercase=True),
        source="https://www.nltk.org/nltk_data/",
        origin=downloads.NltkFiles(
            "brown",
            r"c[a-z]\d\d",
            "ascii",
            "b60f9e4a51d2c1786dacb64275f204851b0c09a442cec91f11b16ce40bdd863c",
            removal_pattern=_POS_TAG,
        ),
    ),
    DownloadedExample(
        "alice",
        "en",
        "Alice",
        Reading("wrapped"),
        source="https://www.gutenberg.org/ebooks/11",
        origin=downloads.NltkFiles(
            "gutenberg",
            r"carroll-alice\.txt",
            "latin-1",
            "888036be43ed4bc95f1b9ca4780a0f902d84f24447aa256a494ad0acedd8ee06",
            removal_pattern=_TITLE_LINE,
        ),
    ),
    DownloadedExample(
        "hamlet",
        "en",
        "Ham.",
        Reading("lines"),
        source="https://www.gutenberg.org/ebooks/2265",
        origin=downloads.NltkFiles(
            "gutenberg",
            r"shakespeare-hamlet\.txt",
            "latin-1",
            "93c9b10073daea62009709e40ae18d2a6569bd1c458f3b2e0b8f0d013d688466",
            removal_pattern=_TITLE_LINE,
        ),
    ),
    DownloadedExample(
        "names",
        "en",
        "m",
        Reading("lines", "characters", lowercase=True),
        source="https://www.nltk.org/nltk_data/",
        origin=downloads.NltkFiles(
            "names",
            r"(fe)?male\.txt",
            "ascii",
            "69e659e990ace11e2ec4bf969356b5a24676f9a7c84ee53ae812cd08c7ff2fa8",
        ),
    ),
    DownloadedExample(
        "udhr_ko",
        "ko",
        "모든",
        source="https://www.un.org/en/about-us/universal-declaration-of-human-rights",
        origin=downloads.NltkFiles(
            "udhr2",
            r"kor\.txt",
            "utf-8",
            "62394523122783cdb84700abf78f4aad0fcab2e4a8e13ad7e399ff3f5f5f50f7",
        ),
    ),
)

EXAMPLES: dict[str, Example] = {example.name: example for example in _ALL_EXAMPLES}
"""The example corpora, by name. `EXAMPLES[name].corpus()` loads one."""
