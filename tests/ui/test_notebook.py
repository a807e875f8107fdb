"""The charts that a notebook gets, with no Streamlit session."""

import subprocess
import sys

import pytest

import playground as pg
from playground_ui import notebook

SAM_MODEL = pg.NgramModel(
    pg.Corpus.from_text("I am Sam\nSam I am\nI do not like eggs"), 2, pg.AddK(1)
)


def test_heatmap_is_valid_and_embeds_its_values():
    spec = notebook.heatmap(SAM_MODEL, "I am", values="counts", language="ko", dark=True).to_dict()
    assert [row["label"] for row in spec["datasets"]["numbers"]] == ["2", "0", "0", "2", "0", "0"]
    assert spec["title"]["text"].startswith("빈도")
    assert notebook.heatmap(SAM_MODEL).to_dict()["background"] == "#ffffff" != spec["background"]


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        ({"tokens": ["I", "zebra"]}, "zebra"),
        ({"values": "count"}, "values"),
        ({"size": 1_000}, "60"),
        ({"language": "fr"}, "'ko'"),
    ],
)
def test_error_names_the_invalid_argument(arguments, expected_text):
    with pytest.raises(ValueError, match=expected_text):
        notebook.heatmap(SAM_MODEL, **arguments)


def test_tradeoffs_chart_embeds_the_sweep_points_and_real_text():
    spec = notebook.tradeoffs(
        SAM_MODEL, [pg.Strategy(pg.TopP())], count=20, language="ko"
    ).to_dict()
    *points, real_text_row = spec["datasets"]["rows"]
    sweep_table = pg.sweep(SAM_MODEL, [pg.Strategy(pg.TopP())], count=20)
    assert [[row["x"], row["y"]] for row in points] == sweep_table[
        ["distinct_2", "naturalness"]
    ].values.tolist()
    assert real_text_row["setting"] == "실제 글"
    with pytest.raises(ValueError, match="distinct_2"):
        notebook.tradeoffs(SAM_MODEL, y="bleu")


def test_candidate_chart_is_valid_and_embeds_the_strategy_probabilities():
    # After "I", add-one gives am 3/11, do 2/11 and six other tokens 1/11 each.
    spec = notebook.candidates(SAM_MODEL, pg.Strategy(pg.TopK(2)), "I").to_dict()
    rows = spec["datasets"]["rows"]
    assert [row["token"] for row in rows[:2]] == ["am", "do"]
    assert [row["after"] for row in rows[:3]] == pytest.approx([3 / 5, 2 / 5, 0])
    assert spec["title"]["subtitle"] == "2 of 8 kept, mass 45%."
    assert (
        "빔" in notebook.candidates(SAM_MODEL, pg.Beam(2), language="ko").to_dict()["title"]["text"]
    )
    for arguments in ({"strategy": pg.TopK(2)}, {"rows": 0}, {"scale": "log"}, {"seed": -1}):
        with pytest.raises(ValueError, match=next(iter(arguments))):
            notebook.candidates(SAM_MODEL, **arguments)


def test_script_without_streamlit_server_emits_no_warning():
    script = (
        "import playground as pg; from playground_ui import notebook;"
        "notebook.heatmap(pg.NgramModel(pg.Corpus.from_text('a b'))).to_html()"
    )
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
