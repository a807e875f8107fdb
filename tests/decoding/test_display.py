import math

import pytest

import playground as pg

MODEL = pg.NgramModel(pg.Corpus.from_text("a b\na b\na <i>", "lines", "whitespace"), 2, pg.Mle())


def test_samples_have_a_short_repr_and_a_dataframe():
    samples = pg.generate(MODEL, pg.Strategy(pg.Greedy()), "a", count=1000)
    assert repr(samples) == "<1,000 samples, the first 'a b'>"
    assert repr(samples[:0]) == "<0 samples>"
    frame = samples.to_frame()
    assert (frame.index.name, len(frame)) == ("sample", 1000)
    assert frame.loc[999].to_dict() == {"text": "a b", "new_tokens": 1, "ending": "end"}
    assert samples._repr_html_().count("<td>a b</td>") == 20
    assert samples[:0].to_frame().empty


def test_a_beam_result_has_a_short_repr_and_a_dataframe():
    result = pg.beam_search(MODEL, width=2)
    assert repr(result) == "<BeamResult of 2 finished after step 3: best 'a b', score -0.1352>"
    frame = result.to_frame()
    assert frame.text.to_dict() == {1: "a b", 2: "a <i>"}
    assert frame.log_probability.tolist() == pytest.approx([math.log(2 / 3), math.log(1 / 3)])
    assert "a &lt;i&gt;" in result._repr_html_()
    assert len(repr(pg.beam_search(MODEL, "a " * 500).finished)) < 300


def test_a_step_has_a_short_repr():
    _, step, _ = pg.steps(MODEL, pg.Strategy(pg.Greedy()))
    assert repr(step) == f"<Step 'b', throw {step.throw:.3f}, candidates 2 → 1>"
