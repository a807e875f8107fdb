"""An invalid argument raises a `PlaygroundError` that names its parameter."""

import pytest

import playground as pg

CORPUS = pg.Corpus.from_text("a b\na c")
MODEL = pg.NgramModel(CORPUS)


def list_steps(**arguments):
    return list(pg.steps(MODEL, pg.Strategy(), **arguments))


@pytest.mark.parametrize(
    ("parameter", "call"),
    [
        ("first", lambda: list_steps(first=-1)),
        ("forced", lambda: list_steps(forced=[1])),
        ("feedback_state", lambda: list_steps(feedback_state="x")),
        ("certain", lambda: pg.measure([["a"]], MODEL, certain="x")),
        ("seed", lambda: pg.samples_of(MODEL, pg.Beam(), seed=-1)),
        ("held_out", lambda: pg.fit_interpolation(CORPUS, 2, held_out=3)),
    ],
)
def test_the_error_names_the_parameter(parameter, call):
    with pytest.raises(pg.PlaygroundError, match=f"^{parameter} must"):
        call()
