"""The reference table's expected values for any small corpus, computed by the textbook oracle."""

from itertools import pairwise

import numpy as np

import playground as pg
from tests.textbook import PlainModel, run_chain

_SAMPLERS = [
    *(("Temperature", value) for value in (0.3, 1.0, 2.0)),
    *(("TopK", 2), ("TopP", 0.9), ("MinP", 0.1)),
]
_SAMPLE_COUNT, _MAX_NEW_TOKENS = 200, 11


def compute_reference_cases(text, prompt):
    """Return cases in the format of office_table.json, for an add-0.01 bigram of `text`.

    `text` has one sentence per line, each shorter than 12 words, and `prompt` is one word.
    """
    sentences = {tuple(line.split()) for line in text.splitlines()}
    model = PlainModel([line.split() for line in text.splitlines()], 2, pg.AddK(0.01))
    cases = []
    for sampler, value in _SAMPLERS:
        stages = [getattr(pg, sampler)(value)]
        rows = {token: run_chain(stages, model.given((token,)), []) for token in model.vocabulary}
        samples = _draw_samples(model.vocabulary, rows, prompt)
        case = {"sampler": sampler, "value": value, "first_sample": " ".join(samples[0])}
        case["sampled"] = _compute_sample_metrics(samples, sentences)
        case["exact"] = _compute_exact_metrics(model.vocabulary, rows, prompt, sentences)
        cases.append(case)
    return cases


def _draw_samples(vocabulary, rows, prompt):
    generator = np.random.default_rng(0)
    samples = [[prompt] for _ in range(_SAMPLE_COUNT)]
    for sample in samples:
        for _ in range(_MAX_NEW_TOKENS):
            token = vocabulary[generator.choice(len(vocabulary), p=rows[sample[-1]])]
            if token == "</s>":
                break
            sample.append(token)
    return samples


def _collect_pairs(sentences):
    return {pair for sentence in sentences for pair in pairwise(sentence)}


def _compute_sample_metrics(samples, sentences):
    pairs = _collect_pairs(sentences)
    metrics = {
        "distinct_2": len(_collect_pairs(samples)) / sum(len(sample) - 1 for sample in samples),
        "repetition": np.mean([1 - len(set(sample)) / len(sample) for sample in samples]),
        "naturalness": np.mean([pairs.issuperset(pairwise(sample)) for sample in samples]),
        "copy_rate": np.mean([tuple(sample) in sentences for sample in samples]),
    }
    return {name: round(float(value), 6) for name, value in metrics.items()}


def _compute_exact_metrics(vocabulary, rows, prompt, sentences):
    pairs, end_index = _collect_pairs(sentences), vocabulary.index("</s>")
    transitions = np.array([rows[token] for token in vocabulary])
    is_seen = np.array(
        [[(first, second) in pairs for second in vocabulary] for first in vocabulary]
    )
    natural_mass, ended_mass = np.eye(len(vocabulary))[vocabulary.index(prompt)], 0
    for _ in range(_MAX_NEW_TOKENS):
        ended_mass += natural_mass @ transitions[:, end_index]
        natural_mass = natural_mass @ (transitions * is_seen)
    copy_rate = sum(
        np.prod([rows[a][vocabulary.index(b)] for a, b in pairwise([*sentence, "</s>"])])
        for sentence in sentences
        if sentence[0] == prompt
    )
    return {"naturalness": ended_mass + natural_mass.sum(), "copy_rate": copy_rate}
