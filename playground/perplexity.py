"""The perplexity formula, shared by all models, metrics and experiments."""

import math

import numpy as np
from numpy.typing import ArrayLike


def compute_perplexity(surprisals: ArrayLike, token_count: int | None = None) -> float:
    """Return exp(sum of `surprisals` / `token_count`): NaN for 0 tokens, infinity on overflow.

    `surprisals` are −ln p, in nats. `token_count` defaults to their number; pass it when each
    entry is a sum over several tokens. The caller selects whether unknown tokens are included.
    """
    values = np.asarray(surprisals)
    token_count = values.size if token_count is None else token_count
    try:
        return math.exp(values.sum() / token_count) if token_count else math.nan
    except OverflowError:
        return math.inf
