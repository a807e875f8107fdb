from collections import Counter

import numpy as np
import pytest

from playground import (
    EXAMPLES,
    AddK,
    Corpus,
    Greedy,
    KneserNey,
    MinP,
    Mle,
    NgramModel,
    Strategy,
    Temperature,
    generate,
    measure,
    real_text,
    run,
)
from playground.experiments.diagnosis import measure_smoothing_loss
from playground.experiments.runner import Runner
from playground.metrics.likeness import get_phrase_length

EXTERNAL_CORPORA = {
    "brown.tokens.txt.gz": ("lines", "whitespace"),
    "alice.tokens.txt": ("lines", "whitespace"),
    "story_ko.txt": ("sentences", "words"),
    "constitution_ko.txt": ("sentences", "words"),
}


@pytest.fixture(scope="module", params=["town_en", "town_ko", *EXTERNAL_CORPORA])
def corpus(request):
    if request.param in EXAMPLES:
        return EXAMPLES[request.param].corpus()
    text = request.getfixturevalue("outside").read_text(request.param)
    return Corpus.from_text(text, *EXTERNAL_CORPORA[request.param])


def list_ngrams(tokens, n):
    return [tuple(tokens[start : start + n]) for start in range(len(tokens) - n + 1)]


def test_held_out_sentences_score_higher_than_degenerate_text(corpus):
    rng = np.random.default_rng(5)
    held_out, training_indices = np.split(
        rng.permutation(len(corpus)), [min(len(corpus) // 5, 200)]
    )
    real_sentences, training = (
        [corpus[index] for index in held_out],
        corpus.select_sentences(training_indices),
    )
    count = len(real_sentences)
    degenerate_runs = {
        "shuffled": [rng.permutation(sentence).tolist() for sentence in real_sentences],
        "dots": [["…"] * 3] * count,
        "a full stop": [["."]] * count,
        "mixed punctuation": rng.choice(list(".,?!"), (count, 12)).tolist(),
    }
    scores = {
        name: measure(samples, corpus=training).estimate("likeness")
        for name, samples in degenerate_runs.items()
    }
    for order, smoother in [(2, AddK(0.01)), (3, KneserNey(0.3))]:
        model = NgramModel(training, order, smoother)
        for stage in (Temperature(2), Greedy()):
            metrics = run(model, Strategy(stage), count=count, max_new_tokens=20)[1]
            scores[order, stage] = metrics.estimate("likeness")
    target = measure(real_sentences, corpus=training).estimate("likeness")
    assert target.value > 0.7
    assert {
        name: estimate for name, estimate in scores.items() if estimate.high >= target.low
    } == {}
    assert max(estimate.value for estimate in scores.values()) < 0.3
    # Measured as the model's samples, their phrases must occur twice, yet they still score higher.
    assert measure(real_sentences, model).likeness > 1.5 * max(
        estimate.value for estimate in scores.values()
    )


def test_likeness_of_real_text_is_near_one(corpus):
    baseline = real_text(NgramModel(corpus), max_new_tokens=20, metrics=["likeness"])
    assert baseline.estimates["likeness"].value > 0.85


@pytest.mark.parametrize("tokenizer", ["words", "characters"])
def test_phrase_length_and_familiarity_match_their_definitions(tokenizer):
    corpus = Corpus.from_text(EXAMPLES["town_en"].text(), tokenizer=tokenizer)
    counts = {
        n: Counter(span for sentence in corpus for span in list_ngrams(sentence, n))
        for n in range(2, 7)
    }
    recurring_fractions = {
        n: sum(c for c in counter.values() if c > 1) / counter.total()
        for n, counter in counts.items()
    }
    n = next((n for n, fraction in recurring_fractions.items() if fraction <= 0.5), 6)
    assert get_phrase_length(corpus) == n

    model = NgramModel(corpus, 4, KneserNey())
    samples = generate(model, Strategy(), "The", 50, 25)
    phrases = [span for sample in samples for span in list_ngrams(sample[len(samples.prompt) :], n)]
    fraction_seen_twice = np.mean([counts[n][span] > 1 for span in phrases])
    assert measure(samples, model).familiarity == pytest.approx(fraction_seen_twice)
    continuations = [sample[len(samples.prompt) :] for sample in samples]
    fraction_seen = np.mean([span in counts[n] for span in phrases])
    assert measure(continuations, corpus=corpus).familiarity == pytest.approx(fraction_seen)


def test_likeness_matches_a_hand_calculation():
    # Real sentences have 2 pairs, of which "a b" recurs: familiarity 1/2 and length 3.
    model = NgramModel(Corpus.from_sentences(["a", "b", f"w{n}"] for n in range(60)))
    samples = [["a", "b", "x"], ["p", "q", "r"]]
    # Familiarity 1/4 against 1/2. Four different pairs of four, against three of four.
    assert measure(samples, model).likeness == pytest.approx((1 / 4) / (1 / 2) * (3 / 4) / 1)
    assert measure([["a", "b", "w1"], ["a", "b", "w2"]], model).likeness == 1


def test_likeness_is_undefined_without_phrases_or_enough_sentences():
    town_model = NgramModel(EXAMPLES["town_en"].corpus())
    assert run(town_model, Strategy(), max_new_tokens=1)[1].likeness is None
    assert run(NgramModel(EXAMPLES["tiny_en"].corpus()), Strategy())[1].likeness is None
    single_word_model = NgramModel(Corpus.from_sentences([f"w{n}"] for n in range(99)))
    assert run(single_word_model, Strategy())[1].likeness is None


def test_likeness_is_nearly_independent_of_the_sample_count():
    model = NgramModel(EXAMPLES["town_ko"].corpus())
    small, large = (
        run(model, Strategy(MinP(0.1)), count=n)[1].estimate("likeness") for n in (400, 8000)
    )
    assert small.low < large.value < small.high


@pytest.mark.parametrize(
    ("order", "smoother", "is_reported"),
    [(2, AddK(1), True), (2, KneserNey(0.2), False), (2, Mle(), False), (1, AddK(1), False)],
)
def test_smoothing_loss_is_reported_only_if_mle_scores_higher(order, smoother, is_reported):
    loss = measure_smoothing_loss(Runner(NgramModel(EXAMPLES["town_en"].corpus(), order, smoother)))
    assert (loss is not None) == is_reported
    assert loss is None or loss.smoothed < 0.1 < 0.4 < loss.unsmoothed
