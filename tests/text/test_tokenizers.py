"""The contract of every tokeniser, followed by tests of the individual tokenisers."""

import pickle
import random
import re
import subprocess
import sys
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.progress import listen_to_progress
from playground.text import END, EXAMPLES, UNKNOWN, Corpus, Subwords, Tokenizer, format_token
from playground.text.tokenizers import Characters, Morphemes, morphemes, patterns

TOKENIZER_CLASSES = [
    pytest.param(
        subclass, marks=pytest.mark.skipif(not subclass.is_available(), reason="not installed")
    )
    for subclass in Tokenizer.get_subclasses().values()
]
TOWN = EXAMPLES["town_en"].text() + EXAMPLES["town_ko"].text()
PIECES = [UNKNOWN, "don’t", "the ", "한글", "ᆨ", "ㅋ", "🇰🇷", "👩\u200d👧", *"ab  .'猫\u0301\u0600"]
LINES = st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), min_size=1, max_size=5)


def normalize_lines(lines):
    return [
        line
        for raw_line in lines
        if (line := " ".join(unicodedata.normalize("NFC", raw_line).split()))
    ]


@pytest.mark.parametrize("tokenizer_class", TOKENIZER_CLASSES)
@given(lines=LINES.filter(normalize_lines))
def test_a_corpus_is_its_sentences_tokenised_one_by_one(tokenizer_class, lines):
    corpus, lines = (
        Corpus.from_text("\n".join(lines), "lines", tokenizer_class.name),
        normalize_lines(lines),
    )
    assert list(corpus) == [corpus.reading.tokenize_sentence(line) for line in lines]
    assert list(corpus) == list(corpus.reading.encode_text("\n".join(lines)).iterate_sentences())
    assert list(corpus.vocabulary) == sorted({END}.union(*corpus))
    assert corpus.character_counts.tolist() == list(map(len, lines))
    if tokenizer_class.keeps_spaces:
        assert corpus.texts() == lines


@pytest.mark.parametrize("tokenizer_class", TOKENIZER_CLASSES)
def test_a_corpus_detokenises_pickles_and_generates(tokenizer_class):
    corpus = pickle.loads(pickle.dumps(Corpus.from_text(TOWN, tokenizer=tokenizer_class())))
    assert corpus.texts() == TOWN.splitlines()
    assert corpus.select_sentences([5, 0]).character_counts.tolist() == [
        len(corpus.texts()[i]) for i in (5, 0)
    ]
    assert corpus.reading.get_arguments()["tokenizer"] == tokenizer_class.name
    assert tokenizer_class.is_applicable(TOWN)
    assert tokenizer_class.is_applicable("English") == (
        tokenizer_class.name not in ("jamo", "morphemes")
    )
    assert corpus.reading.tokens("a <unk> b").count(UNKNOWN) == 1
    model = pg.NgramModel(corpus, 6, pg.Mle())
    assert pg.beam_search(model, prompt="We", max_new_tokens=20).best.text.startswith("We ")


def test_a_subclass_needs_only_a_name_and_tokenize(monkeypatch):
    @dataclass(frozen=True)
    class Halves(Tokenizer):
        def tokenize(self, sentence):
            return re.findall(r"\S\S?", sentence)

    monkeypatch.setattr(Halves, "name", "halves")  # Temporary: menus list named classes.
    corpus = Corpus.from_text("abcd efg", tokenizer="halves")
    assert (corpus[0], corpus.texts()) == (["ab", "cd", "ef", "g"], ["abcd efg"])


def run_reference_bpe(lines):
    """Yield (merge, tokens) by Sennrich's algorithm. Ties go to the pair of earliest subwords.

    A word is a run of letters with its leading space.
    """
    words = [list(word) for line in lines for word in re.findall(" ?[^ ]+", line)]
    vocabulary = sorted({character for word in words for character in word})
    while pairs := Counter(pair for word in words for pair in pairwise(word)):
        best_pair = min(pairs, key=lambda pair: (-pairs[pair], *map(vocabulary.index, pair)))
        if pairs[best_pair] < 2:
            return
        vocabulary.append("".join(best_pair))
        token_count = sum(map(len, words))
        for word in words:
            for index in range(len(word)):
                if tuple(word[index : index + 2]) == best_pair:
                    word[index : index + 2] = [vocabulary[-1]]
        yield (
            (*best_pair, token_count - sum(map(len, words))),
            [token for word in words for token in word],
        )


@given(
    st.lists(st.text("aab가 ", min_size=1, max_size=20), min_size=1).filter(normalize_lines),
    st.data(),
)
def test_subwords_match_the_reference_bpe(lines, data):
    text, steps = "\n".join(lines), list(run_reference_bpe(normalize_lines(lines)))
    alphabet_size, merge_count = (
        len(set("".join(normalize_lines(lines)))),
        data.draw(st.integers(0, len(steps))),
    )
    corpus = Corpus.from_text(text, "lines", Subwords(alphabet_size + merge_count))
    bpe = corpus.reading.tokenizer.trained
    assert list(bpe.merges) == [merge for merge, _ in steps[:merge_count]]
    assert (bpe.size, bpe.max_size) == (alphabet_size + merge_count, alphabet_size + len(steps))
    expected = steps[merge_count - 1][1] if merge_count else list("".join(normalize_lines(lines)))
    assert [token for sentence in corpus for token in sentence] == expected


def test_subwords_match_a_hand_computed_example():
    # "lo" occurs 4 times, and so does "ow", whose letters come later. Then "lo" + "w", " " + "low".
    corpus = Corpus.from_text("low lower lowest low.", tokenizer=Subwords(12))
    tokenizer = corpus.reading.tokenizer
    assert tokenizer.trained.merges == (("l", "o", 4), ("lo", "w", 4), (" ", "low", 3))
    assert corpus[0] == ["low", " low", "e", "r", " low", "e", "s", "t", " low", "."]
    assert corpus.reading.tokens("slow lot ") == ["s", "low", " ", "l", "o", "t"]  # No lone "lo".
    assert tokenizer.trace_merges("a low") == [
        (0, ["a", " ", "l", "o", "w"]),
        (1, ["a", " ", "lo", "w"]),
        (2, ["a", " ", "low"]),
        (3, ["a", " low"]),
    ]
    assert Corpus.from_text("slow", **vars(corpus.reading))[0] == ["s", "low"]
    assert corpus.reading.get_arguments()["tokenizer"] == Subwords(12) != tokenizer


def test_subwords_are_the_same_in_another_process():
    code = f"""from playground.text import *
print(ascii(Corpus.from_text({TOWN!r}, tokenizer="subwords").reading.tokenizer.trained.merges))"""
    process = subprocess.run([sys.executable, "-"], input=code.encode(), capture_output=True)
    merges = Corpus.from_text(TOWN, tokenizer="subwords").reading.tokenizer.trained.merges
    assert process.stdout.decode().strip() == ascii(merges)


@pytest.mark.parametrize("name", ["town_en", "town_ko", "story_ko", "constitution_ko", "story_ja"])
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_at_the_fitted_size_few_held_out_subwords_are_unknown(request, name, is_shuffled):
    example = EXAMPLES.get(name)
    text = (
        example.text() if example else request.getfixturevalue("outside").read_text(f"{name}.txt")
    )
    lines = Corpus.from_text(text).texts()
    if is_shuffled:
        random.Random(0).shuffle(lines)
    split_index = len(lines) * 9 // 10
    corpus = Corpus.from_text("\n".join(lines[:split_index]), "lines", "subwords")
    held_out = pg.NgramModel(corpus).evaluate("\n".join(lines[split_index:]))
    assert held_out.unknown_tokens / held_out.tokens < 0.05
    assert len(corpus.reading.tokenizer.trained.merges) > 100


def test_learning_subwords_can_be_cancelled_at_any_point():
    class Cancelled(BaseException):
        pass

    for limit in (0.45, 0.55, 0.8, 0.9):

        def cancel_above_limit(fraction, limit=limit):
            if fraction > limit:
                raise Cancelled

        with pytest.raises(Cancelled), listen_to_progress(cancel_above_limit):
            Corpus.from_text(TOWN, tokenizer="subwords")


def test_jamo_are_the_letters_of_each_syllable():
    corpus = Corpus.from_text("한가 ㅋa", tokenizer="jamo")
    assert corpus[0] == ["\u1112", "\u1161", "\u11ab", "\u1100", "\u1161", " ", "ㅋ", "a"]
    labels = ["ㅎ-", "-ㅏ-", "-ㄴ", "ㄱ-", "-ㅏ-", "␣", "ㅋ", "a"]
    assert list(map(format_token, corpus[0])) == labels
    assert list(map(corpus.parse_token_labels, labels)) == corpus[0]
    assert corpus.reading.join([*corpus.reading.tokens("가"), "\u11ab"]) == "간"


@pytest.mark.skipif(not Morphemes.is_available(), reason="Kiwi is not installed")
def test_morphemes_keep_their_spelling_in_the_text():
    corpus = Corpus.from_text("아이들이 학교에 갔다. 추워서 don’t 3.50원", tokenizer="morphemes")
    assert list(corpus) == [
        ["아이", "들", "이", "학교", "에", "갔", "다", "."],
        ["추워", "서", "don't", "3.50", "원"],
    ]
    reading = Corpus.from_text(TOWN, tokenizer="morphemes").reading
    assert (
        reading.join(["고래", "는", "우주", "에서", "왔", "습니다"]) == "고래는 우주에서 왔습니다"
    )


def test_missing_kiwi_raises_an_error_with_install_instructions(monkeypatch):
    monkeypatch.setattr(morphemes, "find_spec", lambda name: None)
    assert not Morphemes.is_available()
    with pytest.raises(pg.PlaygroundError, match=r"pip install '\.\[korean\]'"):
        Corpus.from_text("no Korean here", tokenizer="morphemes")


def test_any_function_is_a_tokeniser():
    def split_at_non_word_characters(sentence):
        return re.split(r"\W+", sentence)

    corpus = Corpus.from_text(
        "A b-c!\n?!\nd <unk> e", tokenizer=split_at_non_word_characters, lowercase=True
    )
    assert list(corpus) == [["a", "b", "c"], ["d", UNKNOWN, "e"]]
    assert corpus.character_counts.tolist() == [6, 9]
    assert corpus.texts() == ["a b c", "d <unk> e"]
    assert pg.NgramModel(corpus, 2, pg.Mle()).score("A, B, C").probabilities.tolist() == [
        0.5,
        1,
        1,
        1,
    ]
    assert Corpus.from_text("ab c", tokenizer=list).reading.join(list("ca b")) == "ca b"


@pytest.mark.parametrize(
    ("tokenizer", "key"),
    [
        (str.lower, "text.function_result"),
        (len, "text.function_result"),
        (lambda sentence: [1], "text.function_result"),
        (lambda sentence: [END], "text.function_result"),
        (lambda sentence: [], "text.empty"),
        (Subwords, "arguments.kind"),
        ("Words", "text.choice"),
    ],
)
def test_an_invalid_tokeniser_is_rejected(tokenizer, key):
    with pytest.raises(pg.PlaygroundError) as exception_info:
        Corpus.from_text("a b", tokenizer=tokenizer)
    assert exception_info.value.key == key


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("don't, don’t!", "don't , don't !"),
        ("$3.50 for 1,000 at 3:30.", "$ 3.50 for 1,000 at 3:30 ."),
        ("'well-known' a.b", "' well - known ' a . b"),
        ("'사과'를 3개", "' 사과 ' 를 3개"),
        ("김첨지(金僉知)는", "김첨지 ( 金 僉 知 ) 는"),
        ("iPhoneのケース。", "iPhone の ケ ー ス 。"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("می\u200cروم", "می\u200cروم"),
        ("hi👩\u200d👩\u200d👧👍🏽🇰🇷🇯🇵", "hi 👩\u200d👩\u200d👧 👍🏽 🇰🇷 🇯🇵"),
        ("null NaN 01 1 __proto__", "null NaN 01 1 __proto__"),
        ("a<unk>b,<unk>", "a <unk> b , <unk>"),
        ("The oﬃce ﬂoor", "The office floor"),
        ("_very_, “_I did not care!_” a--_so_--b", "very , “ I did not care ! ” a - - so - - b"),
        ("_정말_이다", "정말이다"),
        ("snake_case _private or _a_b_ ^_^ -_-", "snake_case _private or _a_b_ ^ _ ^ - _ -"),
        ("meet@5, and/or 3.5/5 ph.d", "meet @ 5 , and / or 3.5 / 5 ph . d"),
    ],
)
def test_words_yields_the_expected_tokens(text, tokens):
    assert list(Corpus.from_text(text, "lines")) == [tokens.split()]


ADDRESSES = [
    "http://example.com",
    "https://example.com:8080/a_b/_c_/?q=don't&r[]=1,2#top",
    "https://en.example.org/wiki/Kiln_(oven)",
    "https://ko.example.org/wiki/제2호_가마",
    "www.example.de/a.html",
    "exam.pl/3xY",
    "example.co.kr",
    "jay.bird+tag@mail.example-site.org",
    "josé@example.es",
]


@pytest.mark.parametrize("address", ADDRESSES)
@pytest.mark.parametrize(
    ("prefix", "suffix"),
    [("", ""), ("(", ")."), ("“", "”,"), ("...", "?!"), ("<", ">"), ("'", "'")],
)
def test_an_address_is_one_token_and_is_generated_intact(address, prefix, suffix):
    text = f"I’d’ve used {prefix}{address}{suffix}"
    corpus = Corpus.from_text(text, "lines")
    assert corpus[0] == corpus.reading.tokens(text) == ["I'd've", "used", *prefix, address, *suffix]
    assert pg.beam_search(pg.NgramModel(corpus, 5, pg.Mle())).best.text == text


@pytest.mark.parametrize(
    "address", ["https://example.com/a1", "https://example.com/", "jay@example.com", "example.kr"]
)
def test_korean_words_adjacent_to_an_address_are_separate_tokens(address):
    corpus = Corpus.from_text(f"주소는{address}입니다.")
    assert list(corpus) == [["주소는", address, "입니다", "."]]


def test_italics_may_span_lines_and_sentences_but_not_paragraphs():
    corpus = Corpus.from_text("_Go now. We\nwait._ So _a\n\nb_", "wrapped")
    assert corpus.texts() == ["Go now.", "We wait.", "So _a", "b_"]
    assert corpus.reading.tokens("_We wait_") == ["We", "wait"]
    assert Corpus.from_text("_UNK_ ﬁn", tokenizer="whitespace")[0] == ["_UNK_", "fin"]


def test_characters_are_graphemes_with_single_spaces_between_words():
    corpus = Corpus.from_text(" 한글 \t q\u0301👍🏽<unk> \nb", tokenizer="characters")
    assert list(corpus) == [["한", "글", " ", "q\u0301", "👍🏽", UNKNOWN], ["b"]]


@given(st.text("a🇰🇷\u0301\u200d👩\u0903ᄀ"))
def test_graphemes_are_those_of_the_regex_library(text):
    assert Characters().tokenize(text) == regex.findall(r"\X", text)


@pytest.mark.parametrize("tokenizer", ["words", "characters", "subwords"])
def test_a_batch_boundary_splits_no_token(monkeypatch, tokenizer):
    text = "猫<unk>don't,3.50🇰🇷🇯🇵" * 5 + "a" * 99
    expected = list(Corpus.from_text(text, "lines", tokenizer))
    for size in range(1, 40):
        monkeypatch.setattr(patterns, "_BATCH_LENGTH", size)
        assert list(Corpus.from_text(text, "lines", tokenizer)) == expected
