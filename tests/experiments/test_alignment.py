import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.experiments.alignment import align_words
from playground.text import Tokenizer

TEXT = "I am Sam.\nSam, I don't like eggs.\n닭이 아침을 먹었다"
WORDS = ["I", "am", "Sam,", "don’t", "eggs.", "닭이", "먹었다", "İş", "😀!", "ㅋㅋ"]
TOKENIZERS = [
    tokenizer_class.name
    for tokenizer_class in Tokenizer.get_subclasses().values()
    if tokenizer_class.name != "morphemes"
]


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@given(words=st.lists(st.sampled_from(WORDS), min_size=2, max_size=5), lowercase=st.booleans())
def test_tokens_are_grouped_by_word_and_surprisals_sum_to_the_total(
    neural_model, tokenizer, words, lowercase
):
    corpus = pg.Corpus.from_text(TEXT, "lines", tokenizer, lowercase)
    ngram, sentence = pg.NgramModel(corpus, 3), " ".join(words)
    aligned = align_words(ngram, neural_model, sentence)
    assert [word.text.strip() for word in aligned] == words
    for word in aligned:
        assert neural_model.reading.join(word.network_tokens) == word.text
        expected_tokens = corpus.reading.tokenize_sentence(word.text.strip())
        assert "".join(word.ngram_tokens).strip() == "".join(expected_tokens).strip()
    assert sum(w.ngram for w in aligned) == pytest.approx(ngram.score(sentence).bits[:-1].sum())
    total_bits = neural_model.score(sentence).log_probability / -math.log(2)
    assert sum(word.network for word in aligned) == pytest.approx(total_bits)


@pytest.mark.parametrize(
    ("order", "starts"), [(1, [0, 1, 2, 3]), (2, [0, 0, 1, 2]), (3, [0, 0, 0, 2])]
)
def test_network_in_window_uses_only_the_ngram_context(neural_model, order, starts):
    aligned = align_words(
        pg.NgramModel(pg.Corpus.from_text(TEXT), order), neural_model, "I am Sam, eggs"
    )
    assert [word.window_start for word in aligned] == starts  # The comma is a token of the context.
    assert aligned[0].network_in_window == pytest.approx(aligned[0].network, rel=1e-4)
    context = " Sam," if order > 1 else ""
    total_bits, context_bits = (
        neural_model.score(text).bits.sum() for text in (context + " eggs", context)
    )
    assert aligned[3].network_in_window == pytest.approx(total_bits - context_bits, rel=1e-4)


def test_text_without_spaces_is_split_at_shared_token_boundaries(neural_model):
    ngram = pg.NgramModel(pg.Corpus.from_text("你好吗"), boundaries="none")
    assert [word.text for word in align_words(ngram, neural_model, "你好吗")] == ["你", "好", "吗"]
