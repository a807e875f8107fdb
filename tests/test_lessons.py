"""Each lesson's claim, verified numerically in both languages."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pytest

import playground as pg
from playground.catalogue import format_message
from playground.decoding.traces.decision import build_decision
from playground.decoding.traces.trace import SampleSpec, build_trace
from playground.experiments.matching import match_sweep
from playground.experiments.ranking import Goal
from playground.experiments.sweeps import Sweep, SweepRunner
from playground.markov import chain
from playground.markov.tabulation import build_model_transitions
from playground.metrics.real_text import real_text
from playground.settings.paths import replace_path_value
from playground.text import EXAMPLES
from playground_ui.lessons import LESSONS
from playground_ui.locale.language import override_language
from playground_ui.runtime import state
from playground_ui.views.compare import data as compare

pytestmark = pytest.mark.parametrize("language", ["en", "ko"])


class LessonScenario:
    def __init__(self, name, language):
        self.settings = LESSONS[name].build_settings(language)
        self.methods = [entry.method for entry in self.settings.strategies]
        self.corpus = EXAMPLES[self.settings.source.example].corpus()
        self.prompt = self.settings.prompt

    def build_model(self, **changes):
        return pg.NgramModel(self.corpus, **vars(replace(self.settings.model, **changes)))

    def generate_samples(self, method, **changes):
        model, settings = self.build_model(**changes), self.settings
        return pg.samples_of(model, method, self.prompt, settings.samples, settings.max_new_tokens)

    def find_unseen_tokens(self):
        return self.build_model(smoother=pg.Mle()).distribution(self.prompt) == 0

    def build_last_row(self, strategy):
        model, spec = self.build_model(), SampleSpec(tuple(self.corpus.reading.tokens(self.prompt)))
        trace, row_count = build_trace(model, strategy, spec), self.settings.views.step.rows
        return build_decision(model, trace, 0, row_count).rows[-1]

    def match_strategies(self, model, is_neural=False):
        """Return each strategy's goal estimate at the level of the Trade-offs page."""
        settings, view = self.settings, self.settings.views.tradeoffs
        count = settings.neural_samples if is_neural else settings.samples
        points = view.neural_points if is_neural else view.points
        runner = SweepRunner(model, self.prompt, count, settings.max_new_tokens, settings.seed)
        spans = {entry.slot: entry.span for entry in view.swept}
        sweeps = (
            Sweep(entry.method, spans[entry.slot], points)
            if spans
            else Sweep.from_method(entry.method)
            for entry in settings.strategies
        )
        results = [match_sweep(runner, sweep, view.x, view.level, Goal(view.y)) for sweep in sweeps]
        assert {result.status for result in results} == {"reached"}
        return [result.goal_estimate for result in results]

    def count_survivors(self, strategy, context=None):
        return (strategy.apply(self.build_model().distribution(context or self.prompt)) > 0).sum()


def test_counting_lesson_probability_is_the_relative_frequency(language):
    lesson = LessonScenario("counting", language)
    view = lesson.settings.views.heatmap
    pairs = [pair for sentence in lesson.corpus for pair in pairwise(sentence)]
    row = [second for first, second in pairs if (first,) == view.context]
    assert (len(row), row.count(view.token)) == (13, 6)
    assert lesson.build_model().next_tokens(view.context)[view.token] == pytest.approx(
        0.46, abs=0.005
    )
    assert {*view.context, view.token} <= {*view.picked} <= {*lesson.corpus.vocabulary}


def test_tokens_lesson_smaller_tokens_give_a_smaller_vocabulary(language):
    text = EXAMPLES[LessonScenario("tokens", language).settings.source.example].text()
    words, subwords, characters = (
        pg.Corpus.from_text(text, tokenizer=name) for name in ("words", "subwords", "characters")
    )
    assert len(characters.vocabulary) < len(words.vocabulary)
    assert characters.token_count > 3 * words.token_count
    counts = Counter(token for sentence in words for token in sentence if token.isalpha())
    is_single_token = [f" {word}" in subwords.vocabulary for word, _ in counts.most_common()]
    assert (sum(is_single_token[:10]) >= 7, sum(is_single_token[-20:]) <= 5) == (True, True)


def test_chain_lesson_seen_and_new_sentences_have_nonzero_probability(language):
    lesson = LessonScenario("chain", language)
    sentences = lesson.settings.views.score.text.content.splitlines()
    assert [sentence.split() in map(list, lesson.corpus) for sentence in sentences] == [True, False]
    for score in map(lesson.build_model().score, sentences):
        assert (len(score.probabilities), 0 < score.probabilities.prod() < 0.03) == (7, True)


def test_markov_lesson_most_mass_ends_within_ten_steps(language):
    model = LessonScenario("markov", language).build_model()
    assert model.distribution("").max() == pytest.approx(0.93, abs=0.005)
    assert (
        chain.compute_trajectory(model, build_model_transitions(model), "<s>").ended_mass[10] > 0.8
    )


def test_impossible_lesson_smoothing_removes_the_zero_probability(language):
    lesson = LessonScenario("impossible", language)
    sentences = lesson.settings.views.score.text.content.splitlines()
    seen, unseen = map(lesson.build_model().score, sentences)
    assert sum(a != b for a, b in zip(seen.tokens, unseen.tokens, strict=True)) == 1
    assert (seen.probabilities > 0).all()
    assert ((unseen.probabilities == 0).sum(), unseen.unknown.any()) == (1, False)
    first, second = map(lesson.build_model(smoother=pg.AddK()).score, sentences)
    assert (second.probabilities > 0).all()
    assert seen.log_probability - 1 < first.log_probability < seen.log_probability


def test_giveaway_lesson_laplace_assigns_half_the_mass_to_unseen_tokens(language):
    lesson = LessonScenario("giveaway", language)
    assert (
        lesson.build_model().distribution(lesson.prompt)[lesson.find_unseen_tokens()].sum() < 0.02
    )
    laplace = lesson.build_model(smoother=pg.AddK(1)).distribution(lesson.prompt)
    assert laplace[lesson.find_unseen_tokens()].sum() == pytest.approx(0.5, abs=0.07)
    assert len(laplace) < 30


def test_copying_lesson_a_higher_order_copies_more(language):
    lesson = LessonScenario("copying", language)
    bigram_samples, fivegram_samples = (
        lesson.generate_samples(*lesson.methods, order=order) for order in (2, 5)
    )
    assert pg.measure(bigram_samples, lesson.build_model()).copy_rate <= 0.05
    assert pg.measure(fivegram_samples, lesson.build_model()).copy_rate > 0.8

    with override_language(language), state.override_settings(lesson.settings):
        plan = compare.build_plan()
    baseline = real_text(lesson.build_model(), "", 200, 20, [plan.quality_metric]).estimates[
        plan.quality_metric
    ]
    assert (
        pg.measure(bigram_samples, lesson.build_model()).get_value(plan.quality_metric)
        < baseline.low
    )


def test_looping_lesson_a_penalty_or_beam_ends_the_greedy_loop(language):
    lesson = LessonScenario("looping", language)
    greedy, penalised, beam = lesson.methods
    assert list(lesson.generate_samples(penalised)) == list(lesson.generate_samples(greedy))
    assert pg.generate(lesson.build_model(), greedy, lesson.prompt, 1, 200).endings == ["length"]
    adjusted_strategy = pg.Strategy(penalised.stages[0].replace_knobs(f=1), *penalised.stages[1:])
    assert (
        lesson.generate_samples(adjusted_strategy).endings[0]
        == lesson.generate_samples(beam).endings[0]
        == "end"
    )


def test_tail_lesson_temperature_moves_mass_to_unseen_tokens(language):
    lesson = LessonScenario("tail", language)
    low, neutral, high = (
        lesson.build_last_row(pg.Strategy(pg.Temperature(t))) for t in (0.5, 1, 2)
    )
    unseen_count = lesson.find_unseen_tokens().sum()
    assert low.counts[-1] == neutral.counts[-1] == high.counts[-1] == unseen_count > 300
    assert low.masses[-1] < 0.001 < neutral.masses[-1] < 0.05 < 0.5 < high.masses[-1]


def test_cuts_lesson_top_k_is_fixed_while_min_p_adapts(language):
    lesson = LessonScenario("cuts", language)
    top_k, _, min_p = lesson.methods
    assert [lesson.count_survivors(method) for method in lesson.methods] == [2, 4, 5]
    *_, last_step = steps = list(pg.steps(lesson.build_model(), top_k, lesson.prompt))
    assert {lesson.count_survivors(top_k, step.context_tokens) for step in steps} == {2}
    assert (lesson.count_survivors(min_p, last_step.context_tokens), last_step.token) == (1, "</s>")
    assert (
        lesson.build_model(smoother=pg.Mle()).distribution(last_step.context_tokens) > 0
    ).sum() == 1


def test_order_lesson_stage_order_changes_the_survivors(language):
    lesson = LessonScenario("order", language)
    assert [lesson.count_survivors(method) for method in lesson.methods] == [5, 3]
    truncation, temperature = lesson.methods[1].stages
    assert {
        lesson.count_survivors(pg.Strategy(truncation, temperature.replace_knobs(t=t)))
        for t in (0.5, 1, 3)
    } == {3}


def test_brevity_lesson_a_length_penalty_gives_a_longer_sentence(language):
    lesson = LessonScenario("brevity", language)
    (beam,) = lesson.methods
    short, long = (
        method.run_search(lesson.build_model(), lesson.prompt).best
        for method in (beam, beam.replace_knobs(length_penalty=1))
    )
    assert short.tokens == [lesson.prompt, "."]
    assert (len(long.tokens) > 4, long.ending) == (True, "end")
    assert long.log_probability < short.log_probability


def test_choosing_lesson_min_p_wins_the_matched_comparison(language):
    lesson = LessonScenario("choosing", language)
    for metric in ("perplexity", "naturalness"):  # Links from 1.0.0 use naturalness.
        lesson.settings = replace_path_value(lesson.settings, "views.tradeoffs.y", metric)
        _, top_p, min_p = lesson.match_strategies(lesson.build_model())
        assert Goal(metric).find_best_indices([top_p, min_p]) == [1]


LIBRARIAN_PROMPT = "The librarian puts the books on the"


@pytest.fixture(scope="module")
def smollm2():
    pytest.importorskip("transformers")
    return pg.NeuralModel()


def test_memory_lesson_the_bigram_ignores_earlier_context(language):
    lesson = LessonScenario("memory", language)
    model, (top_p,) = lesson.build_model(), lesson.methods
    assert LIBRARIAN_PROMPT in format_message("lessons.memory.task", language)
    assert {*lesson.prompt.split(), *LIBRARIAN_PROMPT.split()} <= {*model.vocabulary}
    assert (model.distribution(lesson.prompt) == model.distribution(LIBRARIAN_PROMPT)).all()
    assert 24 <= lesson.count_survivors(top_p) < 100


@pytest.mark.slow
def test_memory_lesson_the_neural_model_uses_earlier_context(language, smollm2):
    lesson = LessonScenario("memory", language)
    distribution = smollm2.distribution(lesson.prompt)
    assert (smollm2.vocabulary[distribution.argmax()], distribution.max() > 0.8) == (" oven", True)
    assert (lesson.methods[0].apply(distribution) > 0).sum() == 1
    top_ids = (-smollm2.distribution(LIBRARIAN_PROMPT)).argsort()[:2]
    assert [smollm2.vocabulary[token] for token in top_ids] == [" table", " shelf"]


def test_rematch_lesson_min_p_wins_on_the_ngram_model(language):
    lesson = LessonScenario("rematch", language)
    top_p, min_p = lesson.match_strategies(lesson.build_model())
    assert Goal("perplexity").find_best_indices([top_p, min_p]) == [1]
    assert min_p.value / top_p.value == pytest.approx(2 / 3, abs=0.06)


@pytest.mark.slow
def test_rematch_lesson_strategies_tie_on_the_neural_model(language, smollm2):
    lesson = LessonScenario("rematch", language)
    assert lesson.settings == LessonScenario("rematch", "en").settings
    if language == "en":  # The settings are equal, so one language is enough.
        assert sorted(
            Goal("perplexity").find_best_indices(lesson.match_strategies(smollm2, is_neural=True))
        ) == [0, 1]
