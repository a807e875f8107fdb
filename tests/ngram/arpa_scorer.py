"""An ARPA reader and back-off scorer that shares no code with the package.

If kenlm is installed, as it must be in CI, every score is also compared with kenlm's.
"""

import os
import re
from importlib.util import find_spec

import pytest

_USES_KENLM = bool(os.environ.get("CI") or find_spec("kenlm"))


class ArpaScorer:
    """The model in the ARPA file at `path`. Asserts that the file is well formed."""

    def __init__(self, path):
        text = re.sub(r"\A(#.*\n|\n)*", "", path.read_text("utf-8"))
        assert text.startswith("\\data\\\n")
        assert text.endswith("\n\\end\\\n")
        header, *sections = re.split(r"\n\\\d+-grams:\n", text.removesuffix("\\end\\\n"))
        self._order, self._log_probabilities, self._backoffs = len(sections), {}, {}
        for order, section in enumerate(sections, 1):
            rows = [line.split("\t") for line in section.split("\n") if line]
            assert f"ngram {order}={len(rows)}" in header.split("\n")
            for log_probability, tokens, *backoff in rows:
                ngram = tuple(tokens.split(" "))
                assert len(ngram) == order
                assert ngram not in self._log_probabilities
                assert order == 1 or ngram[:-1] in self._log_probabilities
                assert float(log_probability) <= 0
                self._log_probabilities[ngram] = float(log_probability)
                self._backoffs[ngram] = float(backoff[0]) if backoff else 0
        assert {("<s>",), ("</s>",), ("<unk>",)} <= self._log_probabilities.keys()
        self._kenlm = __import__("kenlm").Model(str(path)) if _USES_KENLM else None

    def score_sentence(self, text, has_end_token=True):
        """Return the log10 probability of each token of `text`, and of `</s>` if requested."""
        tokens = ["<s>", *text.split(), "</s>"] if has_end_token else ["<s>", *text.split()]
        tokens = [token if (token,) in self._log_probabilities else "<unk>" for token in tokens]
        scores = [
            self._score_ngram(tuple(tokens[: index + 1][-self._order :]))
            for index in range(1, len(tokens))
        ]
        if self._kenlm is not None:
            expected = [score for score, _, _ in self._kenlm.full_scores(text, eos=has_end_token)]
            assert scores == pytest.approx(expected, abs=1e-4)
        return scores

    def _score_ngram(self, ngram):
        if ngram in self._log_probabilities:
            return self._log_probabilities[ngram]
        return self._backoffs.get(ngram[:-1], 0) + self._score_ngram(ngram[1:])
