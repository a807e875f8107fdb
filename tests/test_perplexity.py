import math

import pytest

import playground as pg
from playground.ngram.chain_rule import ScoreTotals
from playground.perplexity import compute_perplexity


@pytest.mark.parametrize(
    ("surprisals", "token_count", "expected"),
    [
        ([math.log(2), math.log(8)], None, 4),
        ([math.log(2), math.log(8)], 4, 2),
        ([], None, math.nan),
        ([1, math.inf], None, math.inf),
        ([1e4], None, math.inf),
    ],
)
def test_compute_perplexity(surprisals, token_count, expected):
    assert compute_perplexity(surprisals, token_count) == pytest.approx(expected, nan_ok=True)


def test_score_includes_unknown_tokens_and_evaluation_excludes_them():
    model = pg.NgramModel(pg.Corpus.from_text("a b\nb a"), 2, pg.AddK(1), open_vocabulary=True)
    score, evaluation = model.score("a zebra b"), model.evaluate("a zebra b")
    total = ScoreTotals.from_scores(score)
    assert score.perplexity == total.perplexity == evaluation.perplexity_with_unknown
    assert total.known_perplexity == evaluation.perplexity != score.perplexity
    assert pg.measure([["a", "zebra", "b"]], model).perplexity == pytest.approx(
        evaluation.perplexity
    )
