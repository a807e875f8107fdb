"""A dense test model whose pseudo-random logits depend on the whole history."""

import numpy as np

from playground.decoding.dense import DenseModel
from playground.text import END, Reading


class HistoryModel(DenseModel):
    """A model over `</s>`, w1, w2 and so on. `calls` records the prefixes of each `logits` call."""

    def __init__(self, vocabulary_size=50, logit_scale=2.0, seed=0):
        self.vocabulary = (END, *(f"w{index}" for index in range(1, vocabulary_size)))
        self.reading = Reading("lines", "whitespace")
        self.end_ids = (0,)
        self.logit_scale, self.seed = logit_scale, seed
        self.calls = []

    def logits(self, prefixes):
        self.calls.append(list(prefixes))
        return [self._compute_logits(prefix) for prefix in prefixes]

    def _compute_logits(self, prefix):
        generator = np.random.default_rng(
            [self.seed, len(prefix), *(token + 1 for token in prefix)]
        )
        return self.logit_scale * generator.standard_normal(len(self.vocabulary), np.float32)
