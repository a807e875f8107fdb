"""Estimates of the peak memory of generation and beam search."""

import numpy as np

from playground.decoding.beam import Beam
from playground.decoding.protocol import (
    LanguageModel,
    compute_next_candidates,
    has_finite_states,
    has_prefix_states,
)
from playground.decoding.stages.base import Penalty
from playground.decoding.strategy import Strategy

_MAX_WORKSPACE_BYTES = 250e6
"""The combined size of a full candidate cache and a full `CdfTable`."""


def estimate_decoding_bytes(
    model: LanguageModel,
    method: Strategy | Beam,
    prompt_token_count: int,
    sample_count: int,
    max_new_tokens: int,
) -> float:
    """Return the peak bytes of `sample_count` samples, or one beam search, at the length limit."""
    if isinstance(method, Beam):
        sample_count, penalty_count = method.width, 1 if method.no_repeat_ngram else 0
    else:
        penalty_count = sum(isinstance(stage, Penalty) for stage in method.stages)
    row_count = token_count = sample_count * max_new_tokens
    if isinstance(method, Strategy) and method.is_history_independent and has_finite_states(model):
        row_count = min(token_count, model.state_count)
    history_token_count = penalty_count * token_count * (prompt_token_count + max_new_tokens / 2)
    nbytes = 24 * token_count + 64 * sample_count + min(100 * history_token_count, 60e6)
    if has_prefix_states(model):
        return nbytes + model.estimate_logit_bytes(prompt_token_count + token_count)
    run_count = row_count * len(compute_next_candidates(model, np.empty(0, np.int64)).run_sizes)
    return nbytes + min(40 * run_count, _MAX_WORKSPACE_BYTES)
