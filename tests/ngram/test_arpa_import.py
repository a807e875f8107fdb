"""Reading ARPA files as other tools write them."""

import gzip
import random
import shutil
import subprocess
import unicodedata
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.ngram import ArpaModel, compute_contributions
from playground.ngram.arpa import parser
from playground.text import EXAMPLES
from tests import arbitrary
from tests.ngram.arpa_scorer import ArpaScorer

# "cat sat" is absent although "the cat sat" is there, as after pruning.
ARPA_TEXT = """\\data\\
ngram 1=6
ngram 2=3
ngram 3=2

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.5
-0.7\t</s>
-0.5\tthe\t-0.3
-0.8\tcat\t-0.2
-0.9\tsat

\\2-grams:
-0.1\t<s> the\t-0.05
-0.25\tthe cat\t0.1
-0.15\tsat </s>

\\3-grams:
-0.02\t<s> the cat
-0.4\tthe cat sat

\\end\\
"""
EXPECTED_LOG10_SCORES = {
    "the cat sat": [-0.1, -0.02, -0.4, -0.15],
    "cat sat the": [-0.5 - 0.8, -0.2 - 0.9, -0.5, -0.3 - 0.7],
    "the cat dog": [-0.1, -0.02, 0.1 - 0.2 - 2, -0.7],
}


def compute_log10_scores(model, text):
    with np.errstate(divide="ignore"):
        return np.log10(model.score(text).probabilities).tolist()


@pytest.mark.parametrize(
    "encode_file",
    [
        str.encode,
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\t", " ").encode(),
        lambda text: text.replace("\t", "  \t ").replace("\n", " \n ").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n\n", "\n").rstrip().encode(),
        lambda text: f"Made by a tool.\nThe \\data\\ mark follows.\n\n{text}\nThe end".encode(),
        lambda text: text.replace("ngram 1=6", "ngram  1=     6").replace("unk", "UNK").encode(),
        lambda text: text.replace("3=2\n", "3=2\nngram 4=0\n").encode(),
        lambda text: (
            text.replace("3=2", "3=2\nngram 4=0").replace("\\end", "\\4-grams:\n\\end").encode()
        ),
        lambda text: text.replace("-99", "0").replace("-0.25", "-2.5E-01").encode(),
        lambda text: text.replace("2=3", "2=4").replace("-0.15", "-1\t</s> <s>\n-0.15").encode(),
    ],
)
def test_encoding_and_layout_variants_give_the_same_scores(encode_file, tmp_path):
    (tmp_path / "model").write_bytes(encode_file(ARPA_TEXT))
    with patch.object(parser, "_BYTES_PER_CHUNK", 20):
        model = pg.read_arpa(tmp_path / "model")
    assert model.vocabulary == ("</s>", "<unk>", "cat", "sat", "the")
    for text, expected in EXPECTED_LOG10_SCORES.items():
        assert compute_log10_scores(model, text) == pytest.approx(expected)


def test_imported_model_scores_explains_and_generates():
    model = ArpaModel.from_text(ARPA_TEXT)
    assert repr(model) == "<ArpaModel of order 3, 10 n-grams, V = 5>"
    assert model.score("cat sat").matched_orders.tolist() == [1, 1, 2]
    assert model.score("the cat sat").is_seen.tolist() == [True, True, True, False]
    assert model.evaluate("the cat sat\nthe cat dog").unknown_tokens == 1
    terms = pg.explain(model, ["the", "cat"], "the")
    assert [term.arithmetic for term in terms] == [
        "1.25893 × 0.199526",
        "0.630957 × 0.316228",
        "0.316228",
    ]
    assert sum(compute_contributions(terms)) == pytest.approx(10**-0.6)
    assert pg.beam_search(model, "the").best.tokens == ["the", "cat", "sat"]
    assert pg.generate(model, pg.Strategy(pg.Greedy()), count=1).texts() == ["the cat sat"]


def test_file_without_special_tokens_scores_and_generates():
    lines = ["\\data\\", "ngram 1=2", "ngram 2=1", "\\1-grams:", "-0.3 a -1", "-0.3 b"]
    model = ArpaModel.from_text("\n".join([*lines, "\\2-grams:", "-0.1 a b", "\\end\\"]))
    assert compute_log10_scores(model, "a a b new b") == pytest.approx(
        [-0.3, -1.3, -0.1, -np.inf, -0.3]
    )
    assert np.isfinite(model.evaluate("a new").bits_per_character)
    assert set(map(len, pg.generate(model, pg.Strategy(), max_new_tokens=3))) == {3}


@pytest.mark.parametrize(
    "word", ["고양이", "\\2-grams:", "a\x01b", "-1.5", "don’t", "seven77", "eight888", "nul\x00"]
)
def test_unusual_words_are_parsed_as_words(word):
    model = ArpaModel.from_text(ARPA_TEXT.replace("cat", unicodedata.normalize("NFD", word)))
    assert model.next_tokens("the", 1) == {word: pytest.approx(10**-0.02)}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "data", "not an ARPA file"),
        ("ngram 2=3", "ngram 2=three", "line 3 .* header"),
        ("ngram 2=3", "ngram 4=3", "line 3 .* header"),
        ("ngram 1=6", "ngram 1=0", "line 2 .* header"),
        ("ngram 2=3", "ngram 2=4", "line 14 .* has 3 n-grams"),
        ("ngram 3=2\n", "", r"line 18 .* \\end\\ should"),
        ("\\3-grams:", "\\4-grams:", r"line 19 .* \\3-grams: should"),
        ("\\end\\", "", r"line 21 .* no \\end\\"),
        ("-0.25\tthe cat\t0.1", "-0.25\tthe", "line 16 .* a 2-gram"),
        ("-0.25\tthe cat", "-0.25\tthe cat sat", "line 16 .* a 2-gram"),
        ("-0.25", "-0,25", "line 16 .* log probability"),
        ("-0.25", "0.25", "line 16 .* log probability"),
        ("-0.25", "nan", "line 16 .* log probability"),
        ("cat\t0.1", "cat\tsat", "line 16 .* back-off weight"),
        ("cat\t0.1", "cat\tinf", "line 16 .* back-off weight"),
        ("the cat sat", "the dog sat", "line 21 .* among the 1-grams"),
        ("sat </s>", "the cat", "line 17 .* second time"),
        ("\t<unk>", "\tcat", "line 11 .* second time"),
        ("sat", "s\udce9t", "UTF-8 at line 12"),
    ],
)
def test_parse_error_names_the_line(old, new, message):
    with pytest.raises(pg.PlaygroundError, match=message):
        ArpaModel.from_text(ARPA_TEXT.replace(old, new))


def test_truncated_gzip_and_missing_file_raise_errors(tmp_path):
    with pytest.raises(pg.PlaygroundError, match="damaged or cut off"):
        ArpaModel.from_bytes(gzip.compress(ARPA_TEXT.encode())[:-20])
    with pytest.raises(pg.PlaygroundError, match="No such file"):
        pg.read_arpa(tmp_path / "none")


@given(st.integers(0, len(ARPA_TEXT)), st.integers(0, 30), st.text("\\\n \t-019.=a<s>", max_size=3))
def test_any_corruption_gives_a_model_or_a_playground_error(offset, deleted_length, inserted_text):
    try:
        model = ArpaModel.from_text(
            ARPA_TEXT[:offset] + inserted_text + ARPA_TEXT[offset + deleted_length :]
        )
    except pg.PlaygroundError:
        return
    assert np.isfinite(model.distribution("the cat")).all()


@given(arbitrary.sentences, arbitrary.options_with_any_boundaries, arbitrary.prompts)
def test_written_files_round_trip(sentences, options, words):
    model = pg.NgramModel(arbitrary.build_corpus(sentences), *options)
    if model.is_normalized:
        restored = ArpaModel.from_bytes(b"".join(model.iterate_arpa_chunks(is_compressed=True)))
        assert restored.vocabulary == model.vocabulary
        for text in (words, [*sentences[0], *words]):
            assert compute_log10_scores(restored, text) == pytest.approx(
                compute_log10_scores(model, text), abs=1e-6
            )


def assert_matches_reference_scorer(path, texts):
    model, scorer = pg.read_arpa(path), ArpaScorer(path)
    for text in texts:
        assert compute_log10_scores(model, text) == pytest.approx(
            scorer.score_sentence(text), abs=1e-4
        )


@pytest.fixture(scope="module")
def town_sentences():
    """Return training lines and test sentences, some of which are shuffled."""
    corpus, shuffle = EXAMPLES["town_en"].corpus(), random.Random(0).sample
    test_sentences = [*corpus[::4], *(shuffle(words, len(words)) for words in corpus[:20])]
    return list(map(" ".join, corpus[:280])), list(map(" ".join, test_sentences))


def test_a_file_that_lacks_suffixes_scores_as_in_kenlm(town_sentences, tmp_path):
    corpus, rng = (
        pg.Corpus.from_text("\n".join(town_sentences[0]), "lines", "whitespace"),
        random.Random(0),
    )
    sections = pg.NgramModel(corpus, 4, pg.Katz(), True).arpa().split("\n\n")[1:-1]
    pruned_sections, contexts = [], set()
    for order, section in reversed(list(enumerate(sections, 1))):
        lines = {line.split("\t")[1]: line for line in section.splitlines()[1:]}
        ngrams = [ngram for ngram in lines if order == 1 or ngram in contexts or rng.random() < 0.8]
        contexts = {ngram.rpartition(" ")[0] for ngram in ngrams}
        pruned_sections.insert(0, [f"\n\\{order}-grams:", *map(lines.get, ngrams)])
    header = [f"ngram {order}={len(lines) - 1}" for order, lines in enumerate(pruned_sections, 1)]
    body = [line for lines in pruned_sections for line in lines]
    (tmp_path / "model").write_text("\n".join(["\\data\\", *header, *body, "\n\\end\\\n"]))
    assert_matches_reference_scorer(tmp_path / "model", town_sentences[1])


@pytest.mark.parametrize("pruning", ["0", "0 1", "0 0 1 2", "1 1 2"])
def test_files_of_lmplz_score_as_in_kenlm(town_sentences, tmp_path, pruning):
    """Without lmplz, use its stored output for the first 40 lines of the same text."""
    if shutil.which("lmplz"):
        command = ["lmplz", "-o4", "-S50M", "--discount_fallback", "--arpa", tmp_path / "model"]
        command += ["-T", tmp_path, "--prune", *pruning.split()]
        subprocess.run(command, input="\n".join([*town_sentences[0], ""]), text=True, check=True)
    else:
        path = Path(__file__).parent / "lmplz_models" / f"prune-{pruning.replace(' ', '-')}.arpa.gz"
        (tmp_path / "model").write_bytes(gzip.decompress(path.read_bytes()))
    assert_matches_reference_scorer(tmp_path / "model", town_sentences[1])
