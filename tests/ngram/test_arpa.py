import gzip
import math
from unittest.mock import patch

import numpy as np
import pytest

import playground as pg
from playground.ngram.arpa import writer
from playground.text import EXAMPLES
from tests.ngram.arpa_scorer import ArpaScorer

TEXT = "the cat sat on the mat\nthe dog sat on a log\na cat saw the dog\nthe cat sat\n고양이 sat"
NORMALIZED_SMOOTHERS = [cls() for cls in pg.Smoother.get_subclasses().values() if cls.is_normalized]


@pytest.fixture
def build_scorer(tmp_path):
    def write_and_load(model):
        model.write_arpa(tmp_path / "model.arpa")
        return ArpaScorer(tmp_path / "model.arpa")

    return write_and_load


def assert_same_scores(scorer, model, text, escaped_text=None):
    expected = np.array(
        scorer.score_sentence(escaped_text or text, has_end_token=model.end_id >= 0)
    )
    actual = model.score(text).probabilities
    assert expected[actual > 0] == pytest.approx(np.log10(actual[actual > 0]), abs=1e-4)
    assert (expected[actual == 0] < -95).all()  # -99, and any back-off weights.


@pytest.mark.parametrize("smoother", NORMALIZED_SMOOTHERS, ids=repr)
@pytest.mark.parametrize("order", range(2, 7))
@pytest.mark.parametrize(
    ("is_open", "boundaries", "min_count"),
    [
        (False, "standard", 1),
        (True, "standard", 1),
        (False, "standard", 2),
        (False, "counted", 1),
        (True, "none", 1),
    ],
)
def test_reference_scorer_matches_the_model(
    build_scorer, smoother, order, is_open, boundaries, min_count
):
    model = pg.NgramModel(
        pg.Corpus.from_text(TEXT, "lines"), order, smoother, is_open, boundaries, min_count
    )
    scorer = build_scorer(model)
    for text in ("the cat sat on the mat", "a dog saw the cat sat on a 고양이", "the zebra sat"):
        assert_same_scores(scorer, model, text)


def test_orders_with_no_ngrams_load(build_scorer):
    model = pg.NgramModel(pg.Corpus.from_text("one"), 6, pg.WittenBell())
    assert_same_scores(build_scorer(model), model, "one one")


def test_spaces_and_literal_space_symbols_are_escaped(build_scorer):
    model = pg.NgramModel(pg.Corpus.from_text("a b␣a b", "lines", "characters"), 3, pg.KneserNey())
    assert_same_scores(build_scorer(model), model, "b a␣", escaped_text="b ␣ a <U+2423>")


def test_other_readers_skip_the_merges_in_the_comment_lines(build_scorer):
    corpus = pg.Corpus.from_text(EXAMPLES["town_ko"].text(), tokenizer="subwords")
    model = pg.NgramModel(corpus, 3, pg.KneserNey())
    escaped_text = " ".join(token.replace(" ", "␣") for token in corpus[0])
    assert_same_scores(build_scorer(model), model, corpus[0], escaped_text)


def test_file_content_matches_a_manual_calculation():
    lines = pg.NgramModel(pg.Corpus.from_text("go"), 2, pg.Mle()).arpa().split("\n")
    log_half = round(math.log10(0.5), 8)
    assert lines == [
        *["# ngram-playground ARPA model", '# tokenizer: "words"', "# tokenizer_options: {}"],
        *['# split: "auto"', "# lowercase: false", '# special_tokens: ["</s>"]'],
        *["# unknown_rate: 0.75", "# escaped: false"],
        *["\\data\\", "ngram 1=4", "ngram 2=2", "", "\\1-grams:", "-99\t<unk>"],
        *[f"{log_half}\t</s>\t0", f"{log_half}\tgo\t-99", "-99\t<s>\t-99", ""],
        *["\\2-grams:", "0\tgo </s>", "0\t<s> go", "", "\\end\\", ""],
    ]


@pytest.mark.parametrize("boundaries", ["standard", "none"])
def test_large_file_is_streamed_and_its_size_is_estimated(tmp_path, boundaries):
    model = pg.NgramModel(EXAMPLES["town_en"].corpus(), 6, boundaries=boundaries)
    with patch.object(writer, "_LINES_PER_CHUNK", 100):
        assert max(map(len, model.iterate_arpa_chunks())) < 10_000
        model.write_arpa(tmp_path / "model.arpa.gz")
    compressed, uncompressed = (tmp_path / "model.arpa.gz").read_bytes(), model.arpa().encode()
    assert gzip.decompress(compressed) == uncompressed
    assert writer.estimate_arpa_size(model.table) == pytest.approx(len(uncompressed), rel=0.05)
    assert writer.estimate_arpa_size(model.table, is_compressed=True) == pytest.approx(
        len(compressed), rel=0.2
    )


def test_rejected_write_does_not_modify_an_existing_file(tmp_path):
    (tmp_path / "kept").write_text("kept")
    with pytest.raises(pg.PlaygroundError, match="stupid backoff"):
        pg.NgramModel(pg.Corpus.from_text(TEXT), 2, pg.StupidBackoff()).write_arpa(
            tmp_path / "kept"
        )
    assert (tmp_path / "kept").read_text() == "kept"
