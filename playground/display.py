"""Display of results in a notebook. pandas is imported only when a table is requested."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from playground.arrays import Floats, find_top_indices
from playground.knobs import validate_int

if TYPE_CHECKING:
    import pandas as pd

PREVIEW_ROW_COUNT = 20


class Tabular(ABC):
    """A result with a one-line `repr`, which Jupyter shows above the first rows of its table."""

    @abstractmethod
    def _build_columns(self, rows: int | None) -> dict[str, Any]:
        """Return the table's columns by name, the index first. Only `rows` rows are required."""

    def to_frame(self, rows: int | None = None) -> "pd.DataFrame":
        """Return the result as a pandas DataFrame.

        Args:
            rows: The maximum number of rows, at least 0. Defaults to `None`, for all rows.

        Returns:
            A new DataFrame, whose index and columns depend on the class of the result.

        Raises:
            PlaygroundError: If `rows` is neither `None` nor an integer of at least 0.

        Examples:
            >>> import playground as pg
            >>> model = pg.NgramModel(pg.Corpus.from_text("I am Sam."))
            >>> len(pg.generate(model, pg.Strategy()).to_frame(3))
            3
        """
        import pandas as pd

        columns = self._build_columns(rows if rows is None else validate_int("rows", rows))
        return pd.DataFrame(columns).set_index(next(iter(columns))).iloc[:rows]

    def _repr_html_(self) -> str:
        frame = self.to_frame(PREVIEW_ROW_COUNT + 1)
        table = frame[:PREVIEW_ROW_COUNT].to_html(
            escape=True, float_format="{:.4g}".format, na_rep=""
        )
        ellipsis = "<p>…</p>" if len(frame) > PREVIEW_ROW_COUNT else ""
        # These classes stop MathJax in Jupyter from typesetting text between two dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><code>{escape(repr(self))}</code></p>{table}{ellipsis}</div>"
        )


def get_top_probabilities(
    vocabulary: Sequence[str], probabilities: Floats, count: int
) -> dict[str, float]:
    """Return the `count` highest nonzero probabilities by token, with ties in vocabulary order."""
    top_ids = find_top_indices(probabilities, validate_int("count", count, 1))
    return {
        vocabulary[token_id]: float(probabilities[token_id])
        for token_id in top_ids
        if probabilities[token_id]
    }
