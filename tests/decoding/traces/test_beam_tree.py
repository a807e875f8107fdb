import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.decoding.traces.beam_paths import backtrack_extensions, get_best_tokens
from playground.decoding.traces.beam_tree import build_beam_tree
from playground.decoding.traces.trace import SampleSpec
from playground.text import END, EXAMPLES
from tests import arbitrary

beams = st.builds(pg.Beam, st.integers(1, 6), arbitrary.sample_from(0, 1, 2), st.integers(0, 2))


@st.composite
def generate_search_arguments(draw):
    corpus = arbitrary.build_corpus(draw(arbitrary.sentences))
    model = pg.NgramModel(corpus, *draw(arbitrary.options_with_any_boundaries))
    return model, draw(beams), " ".join(draw(arbitrary.prompts)), draw(st.integers(1, 7))


def build_tree(model, beam, prompt, length, prefix=()):
    spec = SampleSpec(tuple(model.reading.tokens(prompt)), length, prefix=prefix)
    return build_beam_tree(model, beam, spec)


def build_bigram_tree(text, beam, length=11):
    model = pg.NgramModel(pg.Corpus.from_text(text), 2, pg.Mle())
    return build_tree(model, beam, "", length)


@given(generate_search_arguments())
def test_the_greedy_baseline_equals_greedy_generation(search):
    model, beam, prompt, length = search
    bans = [pg.NoRepeatNgram(beam.no_repeat_ngram)] if beam.no_repeat_ngram else []
    samples = pg.generate(model, pg.Strategy(*bans, pg.Greedy()), prompt, 1, length)
    tree = build_tree(*search)
    greedy_tokens = list(get_best_tokens(tree.greedy))
    expected = [*samples[0], END] if samples.endings[0] == "end" else samples[0]
    assert [*tree.spec.prompt, *greedy_tokens] == expected
    path_tokens = [
        tree.get_extensions(step)[index].token
        for step, index in enumerate(tree.find_greedy_path(), 1)
    ]
    assert path_tokens == greedy_tokens[: len(path_tokens)]


@given(generate_search_arguments())
def test_the_pool_holds_the_best_finished_hypotheses_at_each_step(search):
    tree, scores = build_tree(*search), []
    for step in range(tree.last_step + 1):
        scores += [
            extension.score
            for extension in tree.get_extensions(step)
            if extension.fate == "finished"
        ]
        best_scores = sorted(scores, reverse=True)[: search[1].width]
        assert [hypothesis.score for hypothesis in tree.get_pool(step)] == pytest.approx(
            best_scores
        )


def test_beam_diverges_from_greedy_when_a_rarer_token_scores_higher_overall():
    # "a" has 3/5 but three continuations, so 1/5 per sentence; "b c" has 2/5.
    tree = build_bigram_tree("a x\na y\na z\nb c\nb c", pg.Beam(2))
    assert (tree.search.best.tokens, tree.greedy.best.tokens) == (["b", "c"], ["a", "x"])
    assert tree.search.best.path == (1, 0, 0)
    assert tree.find_greedy_path() == [0, 1, 1]
    assert tree.find_divergence_step() == 1
    extensions = backtrack_extensions(tree.search, 3, 1, max_length=2)
    assert [extension.token for extension in extensions] == ["x", END]


@pytest.mark.parametrize(
    ("prefix", "length", "expected_text"),
    [
        (("a",), 11, "a x"),
        (("a", "z", END), 11, "a z"),
        (("a", "z"), 2, "a x"),
        (("?",), 11, "b c"),
    ],
)
def test_a_search_starts_after_the_longest_extendable_prefix(prefix, length, expected_text):
    model = pg.NgramModel(pg.Corpus.from_text("a x\na y\na z\nb c\nb c"), 2, pg.Mle())
    assert build_tree(model, pg.Beam(2), "", length, prefix).search.best.text == expected_text


def test_width_one_never_diverges_from_greedy():
    assert build_bigram_tree("a x\na y\na z\nb c\nb c", pg.Beam(1)).find_divergence_step() is None


@pytest.mark.parametrize("name", ["loop_en", "loop_ko"])
def test_greedy_loops_and_beam_scores_higher_on_the_looping_example(name):
    example = EXAMPLES[name]
    model = pg.NgramModel(example.corpus(), 2, pg.AddK(0.01))
    greedy_samples = pg.generate(model, pg.Strategy(pg.Greedy()), example.prompt, 1, 200)
    assert greedy_samples.endings == ["length"]
    assert len(set(greedy_samples[0])) <= 5

    tree = build_tree(model, pg.Beam(3), example.prompt, 11)
    best = tree.search.best
    assert best.ending == "end"
    assert best.tokens in [list(sentence) for sentence in example.corpus()]
    assert best.score > tree.greedy.best.score
    assert best.log_probability > tree.greedy.best.log_probability
