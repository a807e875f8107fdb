"""Plain text to a corpus: each layout and tokeniser, and how the time grows with the text."""

import textwrap
from collections.abc import Iterator
from itertools import islice

from benchmarks import corpora
from benchmarks.chromium import TimedVisitor
from benchmarks.timing import Row, build_duration_row, build_time_ratio_row, measure_medians
from playground import Corpus, Tokenizer
from tests.browser.harness import launch_chromium, start_server

_PATHOLOGICAL_INPUTS = {
    "quotation marks that never close": "“a \"b 'c (d. ",
    "full stops": ".",
    "initials": "A. ",
    "one word": "a",
    "one unwrapped line of Japanese": "猫である。",
    "short lines": "a\n",
}


def run_benchmarks() -> Iterator[Row]:
    for name, text in (
        ("Brown", corpora.read_brown()),
        ("Korean prose", corpora.build_korean_prose()),
    ):
        for tokenizer_class in Tokenizer.get_subclasses().values():
            if tokenizer_class.is_available() and tokenizer_class.is_applicable(text):
                # The slow ones get a sample. All of Brown as subwords is timed further down.
                sample = (
                    text if len(text) < tokenizer_class.characters_per_second else text[:100_000]
                )
                yield _measure_tokenization(name, sample, tokenizer_class())
    tenth = _wrap_paragraphs(corpora.read_brown()[: len(corpora.read_brown()) // 10])
    yield _measure_scaling("hard-wrapped Brown", tenth, corpora.enlarge_text(tenth, 10), "words")
    yield _measure_scaling("Brown as subwords", tenth, corpora.enlarge_text(tenth, 10), "subwords")
    for name, unit in _PATHOLOGICAL_INPUTS.items():
        text = unit * (100_000 // len(unit))
        yield _measure_scaling(f"100,000 characters of {name}", text, text * 10, "words")
    yield _measure_subword_upload()


def _wrap_paragraphs(text: str) -> str:
    sentences = iter(text.splitlines())
    paragraphs = iter(lambda: " ".join(map(str.capitalize, islice(sentences, 5))), "")
    return "\n\n".join(textwrap.fill(paragraph, 72) for paragraph in paragraphs)


def _measure_tokenization(name: str, text: str, tokenizer: Tokenizer) -> Row:
    tokens = Corpus.from_text(text, tokenizer=tokenizer).token_count
    (duration,) = measure_medians(
        lambda _: Corpus.from_text(text, tokenizer=tokenizer), round_count=3
    )
    return build_duration_row(
        f"{name}, {len(text):,} characters to {tokens:,} {tokenizer.name}", duration
    )


def _measure_scaling(name: str, small: str, large: str, tokenizer: str) -> Row:
    once, ten_times = measure_medians(
        lambda _: Corpus.from_text(small, tokenizer=tokenizer),
        lambda _: Corpus.from_text(large, tokenizer=tokenizer),
        round_count=3,
    )
    return build_time_ratio_row(f"Ten times {name}", ten_times, "once", once, 13)


def _measure_subword_upload() -> Row:
    with start_server() as address, launch_chromium() as browser:
        visitor = TimedVisitor(browser, address).open_page().select_option("Tokens", "Subwords")
        duration = visitor.measure_upload(corpora.read_brown().encode())
        assert "8,000 in all" in visitor.get_main_text()
        return build_duration_row("Brown as subwords, upload to chart", duration, 4)
