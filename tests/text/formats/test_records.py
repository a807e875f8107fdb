import gzip
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground import Corpus, PlaygroundError
from playground.text.formats import detect_syntax, read_document
from tests.text.formats.files import ENGLISH_PARAGRAPHS, KOREAN_PARAGRAPHS, read_paragraphs

PROSE = [*ENGLISH_PARAGRAPHS, *KOREAN_PARAGRAPHS, 'He said "no\\never" 🍞.']
RECORDS = [{"id": index, "who": f"guest{index}", "text": text} for index, text in enumerate(PROSE)]


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "values", "table"])
def test_every_pandas_json_orientation_is_read(orient):
    assert read_paragraphs(pd.DataFrame(RECORDS).to_json(orient=orient), "a.json") == PROSE


@pytest.mark.parametrize(
    "value",
    [
        PROSE,
        {"text": "\n".join(PROSE)},
        {"about": "Some reviews.", "data": [{"items": RECORDS[:3]}, {"items": RECORDS[3:]}]},
        {"id": list(range(len(PROSE))), "text": PROSE},
        {record["who"]: record for record in RECORDS},
        [{"mapping": {f"3f{n}a-77c": {"parts": [text]} for n, text in enumerate(PROSE)}}],
        [{"messages": [{"role": "user", "content": text}]} for text in PROSE],
        [{"tokens": text.split(), "tags": [0]} for text in PROSE],
        [{"text": None}, None, {}, [], *RECORDS],
    ],
)
@pytest.mark.parametrize("name", ["a.json", "pasted"])
def test_prose_is_found_in_nested_records(value, name):
    assert read_paragraphs(json.dumps(value, indent=1), name) == PROSE


@given(
    st.sampled_from(["\n", "\r\n", "\n\n", ",\n"]),
    st.sampled_from([None, 2]),
    st.booleans(),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_json_lines_are_read_with_any_separator_indent_and_encoding(
    separator, indent, ensure_ascii, encoding
):
    lines = (json.dumps(record, indent=indent, ensure_ascii=ensure_ascii) for record in RECORDS)
    data = separator.join(lines).encode(encoding)
    assert (
        read_paragraphs(data, "a.jsonl")
        == read_paragraphs(gzip.compress(data), "a.jsonl.gz")
        == PROSE
    )


def test_a_field_is_named_by_its_path():
    text = json.dumps(
        [{"stars": 5, "user": {"name": "Wren"}, "body": {"en": ENGLISH_PARAGRAPHS[0]}}]
    )
    document = read_document(text.encode(), "a.json")
    assert (document.columns, document.column) == (("stars", "user.name", "body.en"), "body.en")
    assert (
        read_paragraphs(text, "a.json", column="user.name")
        == read_paragraphs(text, "a.json", column=1)
        == ["Wren"]
    )


def test_a_field_with_many_records_is_preferred_to_a_shorter_list():
    value = {"notes": [f"A longer note, number {n}, on it." for n in range(1_500)]}
    value["texts"] = [f"Review {n} is good." for n in range(20_000)]
    assert read_document(json.dumps(value).encode(), "a.json").column == "texts"


def test_a_lone_surrogate_becomes_the_replacement_character():
    document = read_document(rb'[{"\ud83d": "Cut off here \ud83d"}]', "a.json")
    assert (document.column, document.text) == ("\ufffd", "Cut off here \ufffd")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"text": "a b"}\n{"text": "c d",}\n', "line 2, column 1[56]"),
        ("[" * 500_000, "nested too deeply"),
        ('[{"x": 1.5}]', "holds no text"),
    ],
    ids=["invalid", "deep", "numbers"],
)
def test_unreadable_json_raises_an_error_that_names_the_cause(text, message):
    with pytest.raises(PlaygroundError, match=message):
        read_paragraphs(text, "a.json")


def test_a_treebank_is_read_with_and_without_text_comments():
    rows = ["1 Il _", "2-3 du _", "2 de _", "3 le _", "3.1 va _", "4 pain SpaceAfter=No", "5 . _"]
    tokens = "".join("{}\t{}\t_\tX\t_\t_\t0\tdep\t_\t{}\r\n".format(*row.split()) for row in rows)
    text = (
        f"# sent_id = 1\r\n# text_en = Bread.\r\n{tokens}\r\n"
        f"# text = {KOREAN_PARAGRAPHS[0]}\r\n{tokens}"
    )
    assert (
        read_paragraphs(text, "a.conllu")
        == read_paragraphs(text, "a.txt")
        == ["Il du pain.", KOREAN_PARAGRAPHS[0]]
    )


@pytest.mark.parametrize(
    ("text", "name", "syntax"),
    [
        ("% A draft\n\\documentclass{article}\nBread.", "a.txt", "LaTeX"),
        ("Bread is \\emph{good}.", "a.tex", "LaTeX"),
        ('{"cells": [], "nbformat": 4}', "a.ipynb", "Jupyter"),
        ('{"cells": [], "nbformat": 4}', "a.txt", "Jupyter"),
        ('<?xml version="1.0"?><a>Bread.</a>', "a.txt", "XML"),
        ('<corpus>\n<doc id="1">Bread.</doc>', "a.txt", "XML"),
    ],
)
def test_unsupported_markup_is_rejected_unless_everything_is_true(tmp_path, text, name, syntax):
    (path := tmp_path / name).write_text(text)
    with pytest.raises(PlaygroundError, match=f"{syntax}.*everything=True"):
        Corpus.from_file(path)
    assert list(Corpus.from_file(path, everything=True)) == list(Corpus.from_text(text))


@pytest.mark.parametrize(
    "text",
    [
        "<s> I am Sam </s>\n<s> Sam I am </s>",
        "<unk> <s> said so </s>",
        '["Hello," she said.] He left.',
        "[1] A note.\n[2] Another.",
        "{braces} are fine",
        "Type \\section{Bread} to start one.",
        "<p> starts a paragraph.",
    ],
)
def test_prose_that_resembles_markup_is_plain_text(text):
    assert detect_syntax(text) == "text"
