"""The notebook display of models and scores."""

import pytest

import playground as pg
from playground.ngram import ArpaModel

MODEL = pg.NgramModel(pg.Corpus.from_text("a cat sat\na cat ran\na dog sat", "lines"), 2, pg.Mle())


def test_next_tokens_breaks_ties_in_vocabulary_order():
    assert list(MODEL.next_tokens("a cat").items()) == [("ran", 0.5), ("sat", 0.5)]
    assert MODEL.next_tokens("a", count=1) == {"cat": 2 / 3}


def test_model_frame_has_one_row_per_ngram():
    table = MODEL.to_frame().reset_index()
    assert list(table) == ["order", "context", "token", "count", "probability"]
    assert table.order.tolist() == [2] * 8 + [1] * 6
    assert table.iloc[[0, 1, 8]].values.tolist() == [
        [2, "<s>", "a", 3, 1],
        [2, "a", "cat", 2, 2 / 3],
        [1, "", "</s>", 3, 1 / 4],
    ]
    assert all(MODEL.to_frame(rows).equals(MODEL.to_frame()[:rows]) for rows in (1, 8, 9, 99))
    arpa_frame = ArpaModel.from_text(MODEL.arpa()).to_frame().set_index(["context", "token"])
    assert arpa_frame.probability["a", "cat"] == pytest.approx(2 / 3)


def test_score_frame_has_one_row_per_token():
    table = MODEL.score("a cat sat").to_frame()
    assert table.loc["cat", ["context", "count", "context_count"]].tolist() == ["a", 2, 3]
    assert table.probability.tolist() == [1, 2 / 3, 1 / 2, 1]


def test_reprs_are_short_and_escape_html():
    text = " ".join(f"<img/src=x{n}>" for n in range(500))
    model = pg.NgramModel(pg.Corpus.from_text(text, "lines", "whitespace"))
    for result in (model, model.score(text), ArpaModel.from_text(model.arpa())):
        html = result._repr_html_()
        assert len(repr(result)) < 200
        assert ("<img" in html, "&lt;img" in html, html.count("<tr>") <= 21) == (False, True, True)
