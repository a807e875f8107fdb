import csv
import io
import re
import runpy
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground import Beam, Corpus, KneserNey, NgramModel, Stage, Strategy, Temperature, TopP
from playground.experiments import comparison
from playground.experiments.comparison import evaluate_strategy
from playground.experiments.export import to_csv
from playground.experiments.runner import Runner
from playground.experiments.snippets import CORPUS_FILE, build_comparison_program
from playground.metrics.definitions import METRICS
from playground.text import EXAMPLES

SPECIAL_CHARACTER_TEXT = (
    "=1+1 \"\"\" ''' \\ {x}\r\n@SUM(A1) 한국어 =1+1 a,b\r\n=1+1 \\ 한국어 __proto__"
)


def parse_csv(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def test_csv_has_a_byte_order_mark_and_unquoted_numbers():
    data = to_csv(pd.DataFrame({"전략": ['가, "나"\n다', "b"], "slope": [-1.5, None]}))
    assert data.startswith(b"\xef\xbb\xbf")
    assert b",-1.5\r\n" in data
    assert parse_csv(data) == [["전략", "slope"], ['가, "나"\n다', "-1.5"], ["b", ""]]


@pytest.mark.parametrize(
    "text",
    [
        *("=1+1", "+a", "-a", "@SUM(A1)", "\t=a", "\r=a", " =a", "＝a", "#N/A", "'tis"),
        *("01", "3.50", "1/2", "1e5", "$5", "(1)", "TRUE", "March 1", "3월 1일", "5 pm"),
    ],
)
def test_text_that_a_spreadsheet_would_convert_is_escaped(text):
    assert parse_csv(to_csv(pd.DataFrame({text: [text]}))) == [[f"'{text}"]] * 2


@pytest.mark.parametrize(
    "text", ["Top-k 2", "a = b", "3 cats", "오늘 3시에", "march", "true love", "."]
)
def test_other_text_is_not_escaped(text):
    assert parse_csv(to_csv(pd.DataFrame({"text": [text]})))[1] == [text]


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")))
def test_dropping_one_apostrophe_restores_any_text(text):
    [cell] = parse_csv(to_csv(pd.DataFrame({"text": [text]})))[1]
    assert cell.removeprefix("'") == text
    assert not cell.lstrip().startswith(tuple("=+-@"))


def evaluate_strategies(runner, methods, exact_label):
    results = {name: evaluate_strategy(runner, method, METRICS) for name, method in methods.items()}
    exact_values = runner.compute_exact_metrics(methods[exact_label])
    return results | {exact_label: replace(results[exact_label], exact_values=exact_values)}


def assert_reproduces(code, results, directory, capsys):
    (directory / "compare.py").write_text(code, encoding="utf-8")
    runpy.run_path("compare.py")
    assert set(re.findall(r"^from (\S+) import", code, re.MULTILINE)) <= {"pathlib", "playground"}
    output = capsys.readouterr().out
    for name, result in results.items():
        lines = [f"    {metric} {estimate}" for metric, estimate in result.estimates.items()]
        assert "\n".join([f"{name} | {result.example_text}", *lines]) in output
        assert all(f"={value!r}" in output for value in result.exact_values.values())


def test_the_program_reproduces_every_stage_on_an_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runner = Runner(NgramModel(EXAMPLES["tiny_ko"].corpus()), "우리", 20, 7, 3)
    stage_classes = Stage.get_subclasses()
    methods = {name: Strategy(stage_class()) for name, stage_class in stage_classes.items()}
    methods["Beam"] = Beam()
    results = evaluate_strategies(runner, methods, "TopP")
    code = build_comparison_program([runner], "tiny_ko", methods, METRICS, ["TopP"])
    assert_reproduces(code, results, tmp_path, capsys)


def test_the_program_escapes_special_characters(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / CORPUS_FILE).write_bytes(SPECIAL_CHARACTER_TEXT.encode())
    corpus = Corpus.from_text(SPECIAL_CHARACTER_TEXT, "lines", "whitespace", lowercase=True)
    model = NgramModel(corpus, 2, KneserNey(0.5), open_vocabulary=True, min_count=2)
    runner = Runner(model, "''' \" \\", 30, 5, 1)
    methods = {"'\"\n1/0 # \\": Strategy(Temperature(1.5), TopP(0.95)), "{name}\u2028": Strategy()}
    results = evaluate_strategies(runner, methods, "{name}\u2028")
    code = build_comparison_program([runner], None, methods, METRICS, ["{name}\u2028"])
    assert_reproduces(code, results, tmp_path, capsys)


def test_comparison_tables_have_the_expected_columns_and_rows():
    # After a come b and c equally often, and each ends its sentence.
    model = NgramModel(Corpus.from_text("a b\na c"))
    methods = {"first": Strategy(TopP(0)), "both": Strategy(TopP(0.9))}
    results = evaluate_strategies(Runner(model, "a", 2, 5, 0), methods, "both")
    header, first_row, both_row = parse_csv(
        to_csv(comparison.build_metric_table(results, ["mean_length"]))
    )
    columns = [f"mean_length{suffix}" for suffix in ("", "_low", "_high", "_exact")]
    assert header == ["strategy", "samples", *columns, "example"]
    assert first_row == ["first", "2", "2.0", "2.0", "2.0", "", "a b"]
    assert float(both_row[5]) == pytest.approx(2)

    header, *rows = parse_csv(to_csv(comparison.build_combined_sample_table(results, model.corpus)))
    assert header == ["strategy", "sample", "text", "tokens", "ending", "natural", "copied"]
    assert rows[1] == ["first", "2", "a b", "2", "end", "1", "1"]
    assert [row[2] for row in rows[2:]] == results["both"].samples.texts()
