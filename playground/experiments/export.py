"""Spreadsheet export: tables of samples and estimates, and CSV that escapes ambiguous text."""

import csv
import re

import numpy as np
import pandas as pd

from playground.decoding import Samples
from playground.metrics.definitions import Estimates
from playground.metrics.measure import measure
from playground.text import Corpus

_MONTH_PATTERN = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NEEDS_ESCAPE_PATTERN = re.compile(
    rf"""\s* (?: [-=+@'－＝＋＠\#]  # a formula or an error
             | (?: true | false ) \s*$
             | (?=.*\d)  # a number or a date
               (?: [\W\d] | e | [ap]m | [년월일시분] | {_MONTH_PATTERN} )*+ $
             )""",
    re.IGNORECASE | re.VERBOSE,
)


def to_csv(table: pd.DataFrame) -> bytes:
    """Encode `table` as UTF-8 CSV with a byte-order mark, which Excel needs for Korean.

    Text that a spreadsheet would evaluate or convert is prefixed with an apostrophe. So is text
    that starts with one, so removing one leading apostrophe always restores the original.
    """
    escaped_table = table.map(_escape_cell).rename(columns=_escape_cell)
    text = escaped_table.to_csv(index=False, lineterminator="\r\n", quoting=csv.QUOTE_NONNUMERIC)
    return text.encode("utf-8-sig")


def build_sample_table(samples: Samples, corpus: Corpus | None) -> pd.DataFrame:
    """Return a row per sample, numbered from 1. `corpus` adds the columns `natural`, `copied`."""
    columns = {
        "sample": np.arange(len(samples)) + 1,
        "text": samples.texts(),
        "tokens": samples.rows.lengths + len(samples.prompt),
        "ending": samples.endings,
    }
    if corpus is not None:
        metrics = measure(samples, corpus=corpus)
        columns |= {
            "natural": metrics.natural_mask.astype(int),
            "copied": metrics.copied_mask.astype(int),
        }
    return pd.DataFrame(columns)


def flatten_estimates(estimates: Estimates) -> dict[str, float]:
    """Return `NAME`, `NAME_low` and `NAME_high` for each metric; NaN if it is undefined."""
    return {
        name + suffix: number
        for name, estimate in estimates.items()
        for suffix, number in zip(
            ("", "_low", "_high"), estimate or [float("nan")] * 3, strict=True
        )
    }


def _escape_cell(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _NEEDS_ESCAPE_PATTERN.match(cell) else cell
