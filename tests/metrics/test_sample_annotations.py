from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from playground import AddK, Corpus, NgramModel, Strategy, generate
from playground.metrics.sample_annotations import (
    annotate_samples,
    count_distinct_samples,
    find_typical_sample,
)

CORPUS = [["a", "b", "c"], ["b", "a"], ["c", "b", "a", "b"]]
PAIRS = {pair for sentence in CORPUS for pair in pairwise(sentence)}
MODEL = NgramModel(Corpus.from_sentences(CORPUS), 2, AddK(0.2))
SAMPLES = generate(MODEL, Strategy(), count=300, max_new_tokens=4)

FILTER_PREDICATES = {
    "all": lambda tokens: True,
    "unseen": lambda tokens: not PAIRS.issuperset(pairwise(tokens)),
    "new": lambda tokens: PAIRS.issuperset(pairwise(tokens)) and tokens not in CORPUS,
    "copied": lambda tokens: tokens in CORPUS,
    "cut_off": lambda tokens: len(tokens) == 4,
}


@pytest.mark.parametrize("sample_filter", FILTER_PREDICATES)
def test_distinct_samples_are_counted_at_their_first_index(sample_filter):
    expected = Counter(
        SAMPLES.index(tokens) for tokens in SAMPLES if FILTER_PREDICATES[sample_filter](tokens)
    )
    assert expected
    assert list(
        zip(*count_distinct_samples(SAMPLES, MODEL.corpus, sample_filter), strict=True)
    ) == list(expected.items())


def test_annotations_mark_unseen_pairs_and_copies():
    for annotation in annotate_samples(SAMPLES, MODEL.corpus, np.arange(1, 300, 3)):
        assert annotation.tokens == SAMPLES[annotation.sample_index]
        assert annotation.unseen_pair_mask[1:] == [
            pair not in PAIRS for pair in pairwise(annotation.tokens)
        ]
        assert (annotation.ending, annotation.is_copied) == (
            SAMPLES.endings[annotation.sample_index],
            annotation.tokens in CORPUS,
        )
    assert annotate_samples(SAMPLES, MODEL.corpus, np.arange(0)) == []


def test_the_typical_sample_has_the_median_token_rarity():
    samples = SAMPLES.select_samples((SAMPLES.rows.lengths > 0).nonzero()[0])
    counts = Counter(token for sample in samples for token in sample)
    rarities = [-np.mean([np.log(counts[token]) for token in sample]) for sample in samples]
    assert rarities[find_typical_sample(samples)] == pytest.approx(
        sorted(rarities)[len(samples) // 2]
    )
    assert find_typical_sample(generate(MODEL, Strategy(), count=3, max_new_tokens=0)) == 0
