import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playground as pg
from tests import arbitrary
from tests.textbook import compute_match_length, rank_tokens


def test_beam_search_matches_recorded_transformers_outputs(outside):
    corpus = pg.Corpus.from_text(outside.read_text("alice.tokens.txt"), "lines", "whitespace")
    model = pg.NgramModel(corpus, 3, pg.ModifiedKneserNey())
    for case in outside.read_cases("alice_beam.json"):
        best = pg.beam_search(model, case["prompt"], case["width"], 15, case["length_penalty"]).best
        assert (best.tokens, best.score) == (case["tokens"], pytest.approx(case["score"], abs=1e-4))


def test_width_two_finds_a_more_probable_sentence_than_greedy():
    # "a" is the more probable first token (3/5) but has three continuations; "b c" totals 2/5.
    model = pg.NgramModel(pg.Corpus.from_text("a x\na y\na z\nb c\nb c"), 2, pg.Mle())
    assert pg.beam_search(model, width=1).best.tokens == ["a", "x"]
    best = pg.beam_search(model, width=2).best
    assert (best.tokens, best.score) == (["b", "c"], pytest.approx(math.log(2 / 5) / 3))


def test_the_prompt_is_returned_when_no_extension_is_possible():
    model = pg.NgramModel(pg.Corpus.from_text("go on"), 2, pg.Mle())
    best = pg.beam_search(model, "on go", no_repeat_ngram=1).best
    assert (best.tokens, best.ending) == (["on", "go"], "banned")
    assert pg.beam_search(model, "go", max_new_tokens=0).best.tokens == ["go"]


@pytest.mark.parametrize("penalty", [-1e308, 1e308])
def test_extreme_length_penalties_give_finite_scores(penalty):
    model = pg.NgramModel(pg.Corpus.from_text("go on"), 2)
    assert math.isfinite(pg.beam_search(model, length_penalty=penalty).best.score)


def run_reference_search(model, prompt, width, max_new_tokens, length_penalty, no_repeat_ngram):
    running, pool = [(0.0, prompt)], []
    for length in range(1, max_new_tokens + 1):
        extensions = []
        for total, words in running:
            p = model.distribution(words) * [
                token not in ("<s>", "<unk>") for token in model.vocabulary
            ]
            history = [model.vocabulary.index(w) if w in model.vocabulary else -1 for w in words]
            extensions += [
                (total + math.log(p[i] / p.sum()), [*words, model.vocabulary[i]])
                for i in rank_tokens(p)
                if not no_repeat_ngram or compute_match_length(history, i) < no_repeat_ngram - 1
            ]
        best = sorted(extensions, key=lambda e: -round(e[0], 10))[: 2 * width]
        for total, words in best[:width]:
            if words[-1] == "</s>" or length == max_new_tokens:
                pool.append(
                    (round(total / length**length_penalty, 10), [w for w in words if w != "</s>"])
                )
        pool = sorted(pool, key=lambda e: -e[0])[:width]
        running = [e for e in best if e[1][-1] != "</s>"][:width]
        if not running:
            break
        if len(pool) == width and round(running[0][0] / length**length_penalty, 10) <= pool[-1][0]:
            break
    return [words for _, words in pool]


@settings(max_examples=150)
@given(
    arbitrary.sentences,
    arbitrary.options_with_any_boundaries,
    arbitrary.prompts,
    st.tuples(st.integers(1, 5), st.integers(1, 7), st.integers(-1, 2), st.integers(0, 2)),
)
def test_beam_search_equals_the_reference_implementation(sentences, options, prompt, search):
    model = pg.NgramModel(arbitrary.build_corpus(sentences), *options)
    result = pg.beam_search(model, prompt, *search)
    actual = [hypothesis.tokens for hypothesis in result.finished if hypothesis.ending != "banned"]
    assert actual == run_reference_search(model, prompt, *search)
    for previous_step, step in zip(result.steps, result.steps[1:], strict=False):
        assert {previous_step[extension.parent].fate for extension in step} == {"kept"}
