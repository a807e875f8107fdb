"""DRY's sequence breakers: strings that a matched repeat cannot extend across.

As in llama.cpp, a breaker matches any token whose text contains it, or a token that ends with its
first characters and is followed by the tokens of the remaining suffix.
"""

from functools import lru_cache

import numpy as np

from playground.arrays import sort_unique
from playground.decoding.protocol import NO_TOKEN
from playground.decoding.stages.history import History
from playground.errors import PlaygroundError

_MAX_SUFFIX_TOKEN_COUNT = 20


def apply_breakers(breakers: tuple[str, ...], history: History) -> History:
    """Return `history` with match lengths limited to the tokens after each row's last breaker.

    A token that contains a whole breaker gets the match length -1, so it is never penalized.
    """
    tokens, model = history.tokens, history.model
    if model is None or not breakers or not tokens.size:
        return history
    distinct_ids = [token for token in sort_unique(tokens.ravel()).tolist() if token != NO_TOKEN]
    decode_token = getattr(model.reading, "decode_token", str)  # Only neural tokens have labels.
    suffixes = {
        token: _find_breaker_suffixes(decode_token(model.vocabulary[token]), breakers)
        for token in distinct_ids
    }
    is_breaker = np.isin(tokens, [token for token in distinct_ids if "" in suffixes[token]])
    width = tokens.shape[1]
    # The token count of the longest breaker that starts at each position.
    breaker_lengths = is_breaker.astype(np.int64)
    for head, suffix in [
        (token, text) for token in distinct_ids for text in suffixes[token] if text
    ]:
        try:
            tail = model.ids_of(model.reading.tokens(suffix))[:_MAX_SUFFIX_TOKEN_COUNT]
        except PlaygroundError:  # A suffix that is not a valid prompt cannot occur in a sample.
            continue
        if 0 < len(tail) < width and NO_TOKEN not in tail:
            windows = np.lib.stride_tricks.sliding_window_view(tokens, 1 + len(tail), axis=1)
            start_lengths = breaker_lengths[:, : width - len(tail)]
            np.maximum(
                start_lengths,
                (windows == [head, *tail]).all(axis=2) * (1 + len(tail)),
                out=start_lengths,
            )
    last_start = np.where(breaker_lengths > 0, np.arange(width), 0).max(axis=1, keepdims=True)
    max_lengths = width - last_start - np.take_along_axis(breaker_lengths, last_start, axis=1)
    return History(
        tokens, np.where(is_breaker, -1, np.minimum(history.match_lengths, max_lengths)), model
    )


@lru_cache(1 << 14)
def _find_breaker_suffixes(token: str, breakers: tuple[str, ...]) -> tuple[str, ...]:
    """Return the strings that complete a breaker after `token`; "" if it contains a whole one."""
    return tuple(
        suffix
        for breaker in filter(None, breakers)
        for suffix in (
            [""]
            if breaker in token
            else [
                breaker[index:]
                for index in range(1, len(breaker))
                if token.endswith(breaker[:index])
            ]
        )
    )
