"""The usual way to decode: a dense vector, one token at a time, and metrics on Python sets."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from playground import NgramModel
from playground.arrays import Floats

Rule = Callable[[Floats], Floats]


def create_temperature_rule(t: float) -> Rule:
    return lambda p: p ** (1 / t)


def create_top_k_rule(k: int) -> Rule:
    return lambda p: _keep_indices(p, np.argsort(-p, kind="stable")[:k])


def create_top_p_rule(mass: float) -> Rule:
    def apply_top_p(p: Floats) -> Floats:
        order = np.argsort(-p, kind="stable")
        return _keep_indices(p, order[: np.searchsorted(p[order].cumsum(), mass) + 1])

    return apply_top_p


def create_min_p_rule(fraction: float) -> Rule:
    return lambda p: p * (p >= fraction * p.max())


def _keep_indices(p: Floats, kept: np.ndarray) -> Floats:
    result = np.zeros_like(p)
    result[kept] = p[kept]
    return result


class DenseBigram:
    """A bigram that precomputes its rows if it is small, and else computes them on demand."""

    def __init__(self, model: NgramModel) -> None:
        self.model = model
        small = model.state_count < 1000
        self.get_row = (
            [*map(model.compute_row, range(model.state_count))].__getitem__
            if small
            else model.compute_row
        )
        self.sentences = set(map(tuple, model.corpus))
        self.pairs = {pair for sentence in self.sentences for pair in pairwise(sentence)}

    def generate_samples(
        self, rules: list[Rule], prompt: str, length: int, seed: int
    ) -> list[list[str]]:
        model, random = self.model, np.random.default_rng(seed)
        first = model.find_state(model.ids_of(prompt.split()))
        samples = []
        for _ in range(200):
            words, state = prompt.split(), first
            for _ in range(length):
                p = self.get_row(state)
                for rule in rules:
                    p = rule(p)
                    p /= p.sum()
                token = random.choice(len(p), p=p)
                if token == model.end_id:
                    break
                words.append(model.vocabulary[token])
                state = token + 1
            samples.append(words)
        return samples

    def compute_metrics(self, samples: list[list[str]]) -> tuple[float, ...]:
        pairs = [pair for sample in samples for pair in pairwise(sample)]
        return (
            len(set(pairs)) / len(pairs),
            sum(1 - len(set(sample)) / len(sample) for sample in samples) / len(samples),
            sum(self.pairs.issuperset(pairwise(sample)) for sample in samples) / len(samples),
            sum(tuple(sample) in self.sentences for sample in samples) / len(samples),
        )
