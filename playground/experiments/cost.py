"""Estimates of the peak memory that runs and their metrics take, in bytes."""

from collections.abc import Collection, Iterable

from playground.decoding.cost import estimate_decoding_bytes
from playground.decoding.protocol import has_prefix_states
from playground.experiments.dials import Decoder
from playground.experiments.runner import Runner
from playground.metrics.sample_pool import TOKEN_BATCH_SIZE
from playground.ngram import NgramModel
from playground.ngram.costs import estimate_counting_bytes, estimate_smoothing_bytes

_NGRAM_ORDERS = {"distinct_1": 1, "zipf_slope": 1, "distinct_2": 2, "distinct_3": 3, "self_bleu": 4}
"""For each whole-run metric, the number of n-gram orders that it sorts and stores."""

# Per token of the run, prompts included.
_BASE_BYTES_PER_TOKEN, _SORT_BYTES_PER_TOKEN, _ORDER_BYTES_PER_TOKEN = 40, 25, 12
_BATCH_BYTES_PER_TOKEN = 150


def estimate_run_bytes(
    runner: Runner, methods: Iterable[Decoder], metrics: Collection[str]
) -> float:
    """Return the peak memory to run and measure `methods`, if all samples reach the limit."""
    prompt_length = len(runner.model.reading.tokens(runner.prompt))
    decoding_bytes = (
        estimate_decoding_bytes(
            runner.model, method, prompt_length, runner.count, runner.max_new_tokens
        )
        for method in methods
    )
    return max(
        *decoding_bytes,
        _estimate_measuring_bytes(runner, prompt_length, metrics),
        _estimate_reference_bytes(runner, metrics),
    )


def _estimate_measuring_bytes(
    runner: Runner, prompt_length: int, metrics: Collection[str]
) -> float:
    token_count = runner.count * (prompt_length + runner.max_new_tokens)
    order_count = max((_NGRAM_ORDERS.get(name, 0) for name in metrics), default=0)
    nbytes: float = token_count * (
        _BASE_BYTES_PER_TOKEN
        + (_SORT_BYTES_PER_TOKEN if order_count else 0)
        + _ORDER_BYTES_PER_TOKEN * order_count
    )
    nbytes += _BATCH_BYTES_PER_TOKEN * min(token_count, TOKEN_BATCH_SIZE)
    for name, scorer in (("perplexity", runner.model), ("judge_surprise", runner.judge)):
        if name in metrics and has_prefix_states(scorer):
            nbytes = max(nbytes, scorer.estimate_logit_bytes(token_count))
    return nbytes


def _estimate_reference_bytes(runner: Runner, metrics: Collection[str]) -> float:
    """Estimate the corpus's indexes and the models built for real text and the smoothing loss."""
    model, token_count = (
        runner.model,
        0 if runner.reference_corpus is None else len(runner.reference_corpus.ids),
    )
    nbytes: float = (90 if "longest_copy" in metrics else 40) * token_count
    if isinstance(model, NgramModel):
        if "likeness" in metrics or "perplexity" in metrics:
            nbytes = max(nbytes, estimate_smoothing_bytes(len(model.table.probabilities)))
        if "perplexity" in metrics:
            nbytes = max(nbytes, estimate_counting_bytes(model.corpus, model.order))
    return nbytes
