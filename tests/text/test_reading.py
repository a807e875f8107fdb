import unicodedata
from itertools import product
from typing import get_args

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from playground.errors import PlaygroundError
from playground.text import END, START, UNKNOWN, Corpus, Reading, Split, Tokenizer

TOKENIZERS = [
    subclass.name for subclass in Tokenizer.get_subclasses().values() if subclass.is_available()
]
READINGS = st.builds(
    Reading, st.sampled_from(get_args(Split)), st.sampled_from(TOKENIZERS), st.booleans()
)
EDGE_CASE_PIECES = [
    START,
    END,
    UNKNOWN,
    "<S>",
    "Dr",
    ". ",
    "🇰",
    "a@b.com",
    "http://",
    "ﬁ",
    "[a]",
    *"aI1 \n\r\0.?'\"“”(「」猫다\u0301\u200d\ud800",
]
TEXTS = st.text() | st.lists(st.sampled_from(EDGE_CASE_PIECES), max_size=30).map("".join)


@pytest.mark.parametrize(
    "transform_text",
    [
        *(
            lambda text, line_end=line_end: text.replace("\n", line_end)
            for line_end in ("\r\n", "\r", "\x85", "\u2028", "\f", " \n\t")
        ),
        *(
            lambda text, space=space: text.replace(" ", space)
            for space in "\t\xa0\u3000\u2009\u202f"
        ),
        lambda text: text.replace(" ", "  "),
        lambda text: text.replace("\n\n", "\u2029"),
        lambda text: text.replace("\n\n", "\n \n\n\ufeff"),
        lambda text: text.replace("\n\n", "</s><s>"),
        lambda text: f"\ufeff<s> {text} </s>\x1a",
        lambda text: text.replace("a", "a\u200b\xad\0"),
        lambda text: f"\x1b[1;32m{text}\x1b[0m",
        lambda text: unicodedata.normalize("NFD", text),
    ],
)
def test_whitespace_and_unicode_variants_give_the_same_corpus(transform_text):
    text = "Dr. Kim has a café. It is\nsmall.\n\n오늘은 비가 온다"
    for options in product(get_args(Split), TOKENIZERS):
        expected = list(Corpus.from_text(text, *options))
        assert list(Corpus.from_text(transform_text(text), *options)) == expected


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_lowercasing_recognises_special_tokens_and_keeps_nfc(tokenizer):
    corpus = Corpus.from_text("<S>A</S>J\u030c <s><UNK>", tokenizer=tokenizer, lowercase=True)
    assert list(corpus) == [["a"], ["\u01f0"], [UNKNOWN]]


def test_a_lone_surrogate_becomes_the_replacement_character():
    assert list(Corpus.from_text("a \ud83d")) == [["a", "\ufffd"]]


def test_a_long_run_of_combining_marks_is_one_character():
    [[token]] = Corpus.from_text("q" + "\u0301\u0323" * 500, tokenizer="characters")
    assert token.count("\u0301") == token.count("\u0323") == 500


@pytest.mark.parametrize(
    ("reading", "prompt", "tokens"),
    [
        (Reading(), "", []),
        (Reading(), "<s>Go. Now\nplease </s>", ["Go", ".", "Now", "please"]),
        (Reading(), "the ﬁrst experi-\nment", ["the", "first", "experiment"]),
        (Reading(), ["ﬁrst"], ["first"]),
        (Reading(lowercase=True), [START, "New York", END], ["new york"]),
        (Reading(tokenizer="whitespace"), "a,\xa0b.", ["a,", "b."]),
        (Reading(tokenizer="characters"), "<s> a  b ", ["a", " ", "b", " "]),
        (Reading(tokenizer="characters"), "a </s> ", ["a"]),
        (Reading(tokenizer="characters"), " ", []),
    ],
)
def test_a_prompt_is_one_sentence(reading, prompt, tokens):
    assert reading.tokens(prompt) == tokens


@pytest.mark.parametrize("prompt", ["a</s>b", "a <s>", ["a", START, "b"]])
def test_a_boundary_inside_a_prompt_is_rejected(prompt):
    with pytest.raises(PlaygroundError, match="one sentence at a time"):
        Reading().tokens(prompt)


@settings(max_examples=400)
@given(TEXTS, READINGS)
def test_any_text_is_tokenised_like_its_individual_sentences(text, reading):
    lines = list(
        filter(
            None, (" ".join(line.split()) for line in reading.to_sentence_lines(text).split("\n"))
        )
    )
    if not lines:
        with pytest.raises(PlaygroundError):
            Corpus.from_text(text, reading.split, reading.tokenizer, reading.lowercase)
        return
    corpus = Corpus.from_text(text, reading.split, reading.tokenizer, reading.lowercase)
    expected = list(map(corpus.reading.tokens, lines))
    assert list(corpus) == expected
    assert list(corpus.vocabulary) == sorted({END}.union(*expected))
    encoded = corpus.reading.encode_text(text)
    assert list(encoded.iterate_sentences()) == expected
    assert (
        encoded.character_counts.tolist()
        == corpus.character_counts.tolist()
        == list(map(len, lines))
    )


@given(TEXTS, st.sampled_from([1, 200]), st.sampled_from(["auto", "sentences", "wrapped"]))
def test_segmentation_drops_no_characters(text, repeat_count, split):
    assume("-" not in text and "\xad" not in text)  # A hyphen at a line end may be deleted.
    expected = "".join(Reading("lines").to_sentence_lines(text * repeat_count).split())
    assume(expected)
    assert "".join(Reading(split).to_sentence_lines(text * repeat_count).split()) == expected
