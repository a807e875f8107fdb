import pickle
import unicodedata
import weakref
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.errors import PlaygroundError
from playground.text import END, START, Corpus, Reading

SAM = "I am Sam\nSam I am\nI do not"
SENTENCES = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=4), min_size=1)


def test_a_corpus_is_ids_into_a_sorted_vocabulary():
    corpus = Corpus.from_text(SAM)
    assert corpus.vocabulary == (END, "I", "Sam", "am", "do", "not")
    assert corpus.ids.tolist() == [1, 3, 2, 0, 2, 1, 3, 0, 1, 4, 5, 0]
    assert corpus.ids.dtype == np.int32
    assert corpus.bounds.tolist() == [0, 4, 8, 12]
    assert corpus.frequencies.tolist() == [3, 3, 2, 2, 1, 1]
    assert (len(corpus), corpus.token_count, corpus.end_id) == (3, 9, 0)
    assert corpus.get_token_ids(["am", "ham", START, END]).tolist() == [3, -1, -1, 0]
    assert corpus.nbytes > corpus.ids.nbytes + corpus.bounds.nbytes


def test_a_corpus_is_indexed_like_a_list():
    corpus = Corpus.from_text(SAM)
    assert corpus[-1] == ["I", "do", "not"]
    assert corpus[np.int64(1)] == ["Sam", "I", "am"]
    assert corpus[1:9] == list(corpus)[1:]
    with pytest.raises(IndexError):
        corpus[3]


def test_a_corpus_is_immutable_hashable_and_picklable():
    corpus = Corpus.from_text(SAM)
    assert not any(
        array.flags.writeable for array in (corpus.ids, corpus.bounds, corpus.frequencies)
    )
    with pytest.raises(AttributeError):
        corpus.reading = Reading()
    assert Corpus.from_text(SAM) not in weakref.WeakSet([corpus])
    assert list(pickle.loads(pickle.dumps(corpus))) == list(corpus)


def test_derived_values_are_cached_counted_in_nbytes_and_not_pickled():
    def build_zeros(corpus, size):
        return np.zeros(size * len(corpus), np.uint8)

    corpus = Corpus.from_text(SAM)
    initial_nbytes = corpus.nbytes
    assert corpus.get_or_build(build_zeros, 10) is corpus.get_or_build(build_zeros, 10)
    assert len(corpus.get_or_build(build_zeros, 1)) == 3
    assert corpus.nbytes == initial_nbytes + 33
    assert pickle.loads(pickle.dumps(corpus)).nbytes == initial_nbytes


@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
def test_the_vocabulary_is_in_code_point_order(tokenizer):
    corpus = Corpus.from_text("😀 ｚ 가 ab a Z ! é", "lines", tokenizer)
    assert corpus.vocabulary == ("!", END, "Z", "a", "ab", "é", "가", "ｚ", "😀")


def test_pretokenized_sentences_are_only_normalised():
    sentences = [[START, "New York", unicodedata.normalize("NFD", "한글"), END], [], ("A.",)]
    corpus = Corpus.from_sentences(sentences, Reading(lowercase=True))
    assert list(corpus) == [["new york", "한글"], ["a."]]


@given(SENTENCES, st.data())
def test_select_sentences_equals_a_corpus_of_the_selected_sentences(sentences, data):
    indices = data.draw(st.lists(st.integers(-1, len(sentences) - 1), min_size=1))
    expected = Corpus.from_sentences([sentences[index] for index in indices])
    for convert_indices in (list, tuple, np.array):
        subset = Corpus.from_sentences(sentences).select_sentences(convert_indices(indices))
        assert (subset.vocabulary, list(subset)) == (expected.vocabulary, list(expected))


@given(SENTENCES, st.lists(st.sampled_from([*"abz", START, END]), max_size=3))
def test_find_sentences_agrees_with_a_substring_search(sentences, ngram):
    padded_lines = [" ".join([START, *sentence, END]) for sentence in sentences]
    expected = [i for i, line in enumerate(padded_lines) if f" {' '.join(ngram)} " in f" {line} "]
    actual = Corpus.from_sentences(sentences).find_sentences(ngram).tolist()
    assert actual == (expected if ngram else list(range(len(sentences))))


@pytest.mark.parametrize(
    ("build_corpus", "key"),
    [
        (lambda: Corpus.from_text(""), "text.empty"),
        (lambda: Corpus.from_text("\ufeff \n<s></s>", tokenizer="characters"), "text.empty"),
        (lambda: Reading().encode_text(" "), "text.empty"),
        (lambda: Corpus.from_bytes(b""), "text.empty"),
        (lambda: Corpus.from_sentences([[]]), "text.empty"),
        (lambda: Corpus.from_text("a").select_sentences([]), "text.empty"),
        (lambda: Corpus.from_text(b"a"), "arguments.kind"),
        (lambda: Corpus.from_bytes("a"), "arguments.kind"),
        (lambda: Corpus.from_text("a", split="words"), "text.choice"),
        (lambda: Corpus.from_text("a", tokenizer=["words"]), "text.choice"),
        (lambda: Corpus.from_text("a", lowercase="yes"), "arguments.flag"),
        (lambda: Corpus.from_sentences(["a b"]), "text.not_tokens"),
        (lambda: Corpus.from_sentences([["a", 1]]), "text.not_a_token"),
        (lambda: Corpus.from_sentences([["a", ""]]), "text.not_a_token"),
        (lambda: Corpus.from_sentences([["a", END, "b"]]), "text.boundary_inside"),
    ],
)
def test_invalid_input_is_rejected(build_corpus, key):
    with pytest.raises(PlaygroundError) as exception_info:
        build_corpus()
    assert exception_info.value.key == key


def test_brown_has_its_known_counts(outside):
    text = outside.read_text("brown.tokens.txt.gz")
    corpus = Corpus.from_text(text, "lines", "whitespace")
    assert (len(corpus), corpus.token_count, len(corpus.vocabulary)) == (57_340, 1_161_192, 49_816)
    assert (
        len({pair for sentence in corpus for pair in pairwise([START, *sentence, END])}) == 434_952
    )
    frequencies = dict(zip(corpus.vocabulary, corpus.frequencies.tolist(), strict=True))
    assert frequencies == Counter(text.split()) | Counter({END: 57_340})


def test_names_have_their_known_length(outside):
    assert (
        len(Corpus.from_text(outside.read_text("names.txt"), "lines", "characters").ids) == 228_146
    )


def test_a_corpus_has_a_short_repr_a_data_frame_and_html():
    corpus = Corpus.from_text("I am <b>Sam</b>.\n" + "Sam I am.\n" * 99)
    assert repr(corpus) == "<Corpus of 100 sentences and 407 tokens>"
    frame = corpus.to_frame()
    assert (frame.index.name, len(frame)) == ("sentence", 100)
    assert frame.loc[1].to_dict() == {
        "text": "Sam I am.",
        "length": 4,
        "tokens": ["Sam", "I", "am", "."],
    }
    html = corpus._repr_html_()
    assert "I am &lt;b&gt;Sam&lt;/b&gt;." in html
    assert html.count("Sam I am.") == 19
    assert len(corpus.to_frame(0)) == 0
