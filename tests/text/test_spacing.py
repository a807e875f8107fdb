import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground import Mle, NgramModel, Strategy, beam_search, generate
from playground.text import END, START, Corpus, Reading, format_token


@pytest.mark.parametrize(
    "text",
    [
        "Dr. Kim paid $3.50 (about 5%), didn't he?",
        'She said, "Go home!" and "now".',
        "“Well,” he said, ‘a well-known and/or new one…’",
        "'Yes,' she said.",
        "the dogs' bowl",
        'and so we left."',
        'He said "and never closed it',
        "¿Qué tal?",
        "김첨지(金僉知)는 웃었다.",
        "'사과'를 3개, 大韓 사람이 샀다.",
        "吾輩は「猫」である。",
        "iPhoneは3台、二十円！",
        "他说：“好……好。”",
        "the word 猫 means <unk>.",
    ],
)
def test_words_round_trip_with_the_default_spacing(text):
    assert Reading().join(Reading().tokens(text)) == text


def test_other_tokens_join_with_a_space_or_nothing():
    assert Reading(tokenizer="whitespace").join([START, "a", ".", END]) == "a ."
    assert Reading(tokenizer="characters").join(["가", " ", "a", "b"]) == "가 ab"
    assert Reading().join([]) == ""


@given(st.lists(st.lists(st.integers(0, 8), max_size=6)))
def test_join_all_agrees_with_join(rows):
    vocabulary = ("dogs", '"', "'", "(", ".", END, "猫", "는", "3")
    ids = np.array([token_id for row in rows for token_id in row], np.int32)
    bounds = np.cumsum([0, *map(len, rows)])
    expected = [Reading().join(vocabulary[token_id] for token_id in row) for row in rows]
    assert Reading().join_all(vocabulary, ids, bounds) == expected


@pytest.mark.parametrize("name", ["story_ko", "constitution_ko", "story_ja", "story_zh"])
def test_joined_prose_is_tokenised_to_the_same_tokens(read_corpus_text, name):
    corpus = Corpus.from_text(read_corpus_text(f"{name}.txt"))
    lines = corpus.reading.join_all(corpus.vocabulary, corpus.ids, corpus.bounds)
    assert [corpus.reading.tokens(line) for line in lines] == list(corpus)


@pytest.mark.parametrize(
    ("token", "label"),
    [
        (" ", "␣"),
        ("␣", "⟨U+2423⟩"),
        ("  ", "␣␣"),
        ("\n\n\t ", "↵↵⇥␣"),
        (".\r\n", ".⟨U+000D⟩↵"),
        ("↵", "⟨U+21B5⟩"),
        ("New York", "New␣York"),
        ("\u200d", "⟨U+200D⟩"),
        ("\u3164", "⟨U+3164⟩"),
        ("\u0301", "◌\u0301"),
        ("👩\u200d👧", "👩\u200d👧"),
    ],
)
def test_every_token_has_a_visible_label(token, label):
    assert format_token(token) == label


@pytest.mark.parametrize(
    ("corpus_text", "text"),
    [
        ("The U.S. fell to -5.", "It rose to -7 in the U.S., he said."),
        ("The U.S. won. Mr. Kim, Dr. Lee and U.S. ships left.", "Mr. Lee left the U.S."),
        ("It is well-known - or so - they say.", "Sam is well-known - they say."),
        ("the cat sat , and left .", "the dog sat , and left ."),
        ("a , b , c , d , e , f , g , h , i , j , k .", "x , y ."),
        ("« Oui ! » dit-il.", "« Oui ! » dit-elle."),
        ("I don’t know, it’s late.", "I won’t go to Sam’s."),
        ("I don't know, it's late.", "I won't go to Sam's."),
        ("'Tis the dogs' bowl, 'tis so.", "'Tis the dogs' bed."),
        ('She said, "Go," and he said, "No."', 'He said, "No," and she said, "Go."'),
        ("Take 5 % of #1 at 3 °C.", "Take 5 % at 3 °C."),
    ],
)
def test_words_are_joined_with_the_spacing_of_their_corpus(corpus_text, text):
    corpus = Corpus.from_text(corpus_text, "lines")
    assert corpus.texts() == [corpus_text]
    assert corpus.reading.join(corpus.reading.tokens(text)) == text


def test_generated_text_has_the_spacing_of_its_corpus():
    text = "The U.S. index fell to -5, “didn’t it?”"
    model = NgramModel(Corpus.from_text(text), 4, Mle())
    assert beam_search(model, max_new_tokens=30).best.text == text
    assert generate(model, Strategy(), count=1, max_new_tokens=30).texts() == [text]


@pytest.mark.parametrize("name", ["story_ko", "constitution_ko", "story_ja", "story_zh"])
def test_every_sentence_of_real_prose_round_trips(read_corpus_text, name):
    text = read_corpus_text(f"{name}.txt")
    assert Corpus.from_text(text).texts() == Corpus.from_text(text, tokenizer="whitespace").texts()
