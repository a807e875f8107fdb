"""The surprisal of a run under the model that generated it, or under a separate judge model."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from playground import progress
from playground.arrays import Bools, Floats, Ints, Ragged, split_by_cost
from playground.decoding import Samples
from playground.decoding.protocol import LanguageModel
from playground.metrics.sample_pool import TOKEN_BATCH_SIZE
from playground.metrics.statistics import Perplexity, Ratio, Statistic


def measure_perplexity(
    samples: Samples | Sequence[list[str]], model: LanguageModel
) -> Statistic | None:
    """Return the perplexity of the generated tokens, or `None` if it is undefined.

    The prompt and unknown tokens are excluded. An end token counts only if it was sampled.
    """
    if not getattr(model, "is_normalized", True):
        return None
    rows, ids, end_mask, prompt_length = _encode_samples(model, samples)
    if model.end_ids:
        ids = np.insert(ids, rows.ends[end_mask], model.end_ids[0])
        rows = Ragged.from_lengths(rows.lengths + end_mask)

    scored_mask = rows.build_ranges(np.zeros(len(rows), np.int64)) >= prompt_length
    scored_mask &= (ids >= 0) & ~np.isin(ids, model.excluded_ids)
    if not scored_mask.any():
        return None
    surprisals = rows.sum_rows(np.where(scored_mask, _compute_surprisals(ids, rows, model), 0))
    return Perplexity(surprisals, rows.sum_rows(scored_mask.astype(np.int32)))


def measure_bits_per_character(texts: Sequence[str], judge: LanguageModel) -> Statistic | None:
    """Return the judge's −log₂ p of `texts` per character, without an end token."""
    if not any(texts):
        return None
    text_indices = {text: index for index, text in enumerate(dict.fromkeys(texts))}
    rows, ids = _encode_token_lists(list(map(judge.reading.tokens, text_indices)), judge)
    bits = rows.sum_rows(_compute_surprisals(ids, rows, judge)) / math.log(2)
    return Ratio(bits[[text_indices[text] for text in texts]], np.array(list(map(len, texts))))


def _encode_samples(
    model: LanguageModel, samples: Samples | Sequence[list[str]]
) -> tuple[Ragged, Ints, Bools, int]:
    """Return rows, ids for `model`, a mask of samples with an end token, and the prompt length."""
    if not isinstance(samples, Samples):
        return *_encode_token_lists(samples, model), np.ones(len(samples), bool), 0
    end_mask, prompt = ~(samples.is_truncated | samples.is_banned), samples.prompt
    if samples.vocabulary is model.vocabulary:
        return *samples.prepend_prompt(model.ids_of(prompt)), end_mask, len(prompt)
    if type(samples.reading) is type(model.reading):
        return *_encode_token_lists(list(samples), model), end_mask, len(prompt)
    # The end of a sentence is not a neural model's end of text.
    tokenize, prompt_text = model.reading.tokens, samples.reading.join(prompt)
    encoded_texts = _encode_token_lists(list(map(tokenize, samples.texts())), model)
    return *encoded_texts, np.zeros(len(samples), bool), len(tokenize(prompt_text))


def _encode_token_lists(samples: Sequence[list[str]], model: LanguageModel) -> tuple[Ragged, Ints]:
    rows = Ragged.from_lengths(np.array(list(map(len, samples)), np.int64))
    return rows, model.ids_of(list(chain.from_iterable(samples)))


def _compute_surprisals(ids: Ints, rows: Ragged, model: LanguageModel) -> Floats:
    """Return −ln p of each token."""
    surprisals = np.empty(len(ids))
    for batch in progress.track_progress(split_by_cost(rows.lengths, TOKEN_BATCH_SIZE)):
        token_slice = slice(rows.starts[batch][0], rows.ends[batch][-1])
        surprisals[token_slice] = -model.log_probabilities(
            ids[token_slice], Ragged.from_lengths(rows.lengths[batch])
        )
    return surprisals
