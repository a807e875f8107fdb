import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.markov import chain, long_run
from playground.markov.tabulation import build_model_transitions, build_strategy_transitions
from tests import arbitrary
from tests.markov.test_exact import compute_sampling_distribution, history_independent_strategies

bigram_models = st.builds(
    lambda sentences, *options: pg.NgramModel(arbitrary.build_corpus(sentences), 2, *options),
    arbitrary.sentences,
    arbitrary.smoothers,
    st.booleans(),
    st.just("standard"),
    arbitrary.sample_from(1, 1, 2),
)
PURE_SAMPLING = pg.Strategy()


def build_model(text, smoother=pg.Mle()):  # noqa: B008
    return pg.NgramModel(pg.Corpus.from_text(text, "lines", "whitespace"), 2, smoother)


def solve_chain(model, strategy=PURE_SAMPLING, start="<s>"):
    return chain.compute_asymptotics(model, build_strategy_transitions(model, strategy)[0], start)


def get_occupancy(asymptotics):
    return dict(zip(asymptotics.long_run_table.token, asymptotics.long_run_table.p, strict=True))


def compute_column(model, strategy, token):
    return compute_sampling_distribution(model, strategy, model.distribution([token]))


def build_dense_matrix(model, strategy, end_column):
    """Return the matrix P[i, j] = P(i | j)."""
    tokens = model.vocabulary
    return np.array(
        [end_column if t == "</s>" else compute_column(model, strategy, t) for t in tokens]
    ).T


def compute_time_average(matrix, initial_mass):
    """Project `initial_mass` on eigenvalue 1: it is x + (I − P) y with (I − P) x = 0."""
    laplacian = np.eye(len(matrix)) - matrix
    u, values, vt = np.linalg.svd(laplacian)
    left, right = u[:, values < 1e-12].T, vt[values < 1e-12].T
    return right @ np.linalg.solve(left @ right, left @ initial_mass)


SOLVERS = ["dense", "gmres", "path compression"]


def force_solver(solver, patch):
    """Patch `long_run` so that a small chain is solved by `solver`."""
    if solver == "gmres":
        patch.setattr(long_run, "MAX_DENSE_STATE_COUNT", 0)
    if solver == "path compression":
        patch.setattr(
            chain,
            "compute_occupancy",
            lambda *args: long_run.Occupancy(long_run._solve_with_path_compression(*args), 1e-7),
        )


@pytest.fixture(params=SOLVERS)
def forced_solver(request, monkeypatch):
    force_solver(request.param, monkeypatch)


@given(bigram_models, history_independent_strategies, arbitrary.sample_from("<s>", "a", "new"))
def test_the_steps_are_powers_of_the_matrix(model, strategy, start):
    trajectory = chain.compute_trajectory(
        model, build_strategy_transitions(model, strategy)[0], start
    )
    matrix = build_dense_matrix(model, strategy, np.eye(len(model.vocabulary))[model.end_id])
    for k in (1, 2, 7, chain.MAX_STEP_COUNT):
        x = np.linalg.matrix_power(matrix, k - 1) @ compute_column(model, strategy, start)
        actual = dict.fromkeys(model.vocabulary, 0) | {"</s>": trajectory.ended_mass[k]}
        actual |= (
            trajectory.top_tokens[trajectory.top_tokens.step == k].set_index("token").p.to_dict()
        )
        assert list(actual.values()) == pytest.approx(x, abs=1e-11)


@pytest.mark.parametrize("solver", SOLVERS)
@given(bigram_models, history_independent_strategies, arbitrary.sample_from("<s>", "a", "new"))
def test_the_long_run_agrees_with_linear_algebra(solver, model, strategy, start):
    with pytest.MonkeyPatch.context() as patch:
        force_solver(solver, patch)
        asymptotics = solve_chain(model, strategy, start)
    initial_mass, size = compute_column(model, strategy, start), len(model.vocabulary)
    expected = compute_time_average(
        build_dense_matrix(model, strategy, compute_column(model, strategy, "<s>")), initial_mass
    )
    actual = [get_occupancy(asymptotics).get(token, 0) for token in model.vocabulary]
    assert actual == pytest.approx(expected, abs=1e-6)
    end_probability = compute_time_average(
        build_dense_matrix(model, strategy, np.eye(size)[model.end_id]), initial_mass
    )[model.end_id]
    assert asymptotics.end_probability == pytest.approx(end_probability, abs=1e-6)
    length = math.inf
    if end_probability > 1 - 1e-7:
        laplacian = np.eye(size) - build_dense_matrix(model, strategy, np.zeros(size))
        powers = [
            np.linalg.matrix_power(np.eye(size) - laplacian, k) @ initial_mass for k in range(size)
        ]
        reachable_mask = np.sum(powers, axis=0) > 0
        length = (
            np.linalg.solve(
                laplacian[reachable_mask][:, reachable_mask], initial_mass[reachable_mask]
            ).sum()
            - 1
        )
    assert asymptotics.expected_length == pytest.approx(length, rel=1e-6, abs=1e-9)


@pytest.mark.usefixtures("forced_solver")
class TestDegenerateChains:
    def test_a_periodic_chain_has_its_time_average(self):
        asymptotics = solve_chain(build_model("a b c"))
        assert asymptotics.expected_length == pytest.approx(3)
        assert get_occupancy(asymptotics) == pytest.approx(
            dict.fromkeys(["a", "b", "c", "</s>"], 0.25)
        )

    def test_a_greedy_loop_never_ends(self):
        asymptotics = solve_chain(build_model("x a b a b a b"), pg.Strategy(pg.Greedy()))
        assert (asymptotics.expected_length, asymptotics.end_probability) == (math.inf, 0)
        assert get_occupancy(asymptotics) == pytest.approx({"a": 0.5, "b": 0.5})

    def test_cycles_are_weighted_by_their_absorption_probability(self):
        model = build_model("a a a a\nb c d b c d b c d\nz")
        asymptotics = solve_chain(model, pg.Strategy(pg.TopK(1, keep_ties=True)))
        assert asymptotics.end_probability == pytest.approx(1 / 3)
        assert get_occupancy(asymptotics) == pytest.approx(
            {"a": 1 / 2, "b": 1 / 6, "c": 1 / 6, "d": 1 / 6}
        )

    def test_a_slowly_mixing_chain_is_solved(self):
        # At t = 0.05, a is left with odds of 1 to 2^20, and b with odds of 1 to 2^20.
        asymptotics = solve_chain(build_model("a a a b b b"), pg.Strategy(pg.Temperature(0.05)))
        assert asymptotics.expected_length == pytest.approx(2 * (2**20 + 1), rel=1e-6)
        assert get_occupancy(asymptotics)["b"] == pytest.approx(0.5, rel=1e-5)


def test_an_exit_probability_below_machine_precision_is_resolved():
    asymptotics = solve_chain(build_model("a a a b b b b"), pg.Strategy(pg.Temperature(0.01)))
    assert asymptotics.expected_length == pytest.approx(2.0**100 + 3.0**100, rel=1e-8)
    assert get_occupancy(asymptotics)["a"] == pytest.approx((2 / 3) ** 100, rel=1e-8)


def test_a_long_deterministic_path_is_solved():
    asymptotics = solve_chain(build_model(" ".join(map(str, range(5_000)))), start="999")
    assert asymptotics.expected_length == pytest.approx(4_000)
    assert list(asymptotics.long_run_table.p) == pytest.approx([1 / 5_001] * chain.TOP_TOKEN_COUNT)


def test_an_unsolvable_large_chain_returns_none():
    tokens = [*range(3_000), *range(3_000, 0, -1)]  # A random walk along a line.
    asymptotics = solve_chain(build_model(" ".join(map(str, tokens))), start="1500")
    assert (asymptotics.expected_length, asymptotics.long_run_table) == (None, None)


def test_unsmoothed_occupancy_equals_the_corpus_frequencies(read_corpus_text):
    model = build_model(read_corpus_text("alice.tokens.txt"))
    asymptotics = chain.compute_asymptotics(model, build_model_transitions(model), "<s>")
    assert asymptotics.expected_length == pytest.approx(
        model.corpus.token_count / len(model.corpus)
    )
    np.testing.assert_allclose(
        asymptotics.long_run_table.p, asymptotics.long_run_table.frequency, rtol=1e-8
    )


def test_the_start_token_is_the_last_token_of_the_text():
    model = pg.NgramModel(pg.Corpus.from_text("Ab c", tokenizer="characters", lowercase=True))
    starts = [chain.get_start_token(model, text) for text in ("", "<s>", "</s>", "cA", " ", "?")]
    assert starts == ["<s>", "<s>", "</s>", "a", " ", "?"]
    model_with_space = pg.NgramModel(pg.Corpus.from_text("a b", tokenizer="characters"))
    assert chain.get_start_token(model_with_space, "␣") == " "


@pytest.mark.parametrize("solver", SOLVERS[1:])
def test_two_recurrent_classes_in_brown_keep_their_probabilities(outside, monkeypatch, solver):
    model = build_model(outside.read_text("brown.tokens.txt.gz"), pg.AddK(0.01))
    force_solver(solver, monkeypatch)
    asymptotics = solve_chain(model, pg.Strategy(pg.TopP(0.2)), "the")
    # The expected values come from power iteration.
    assert get_occupancy(asymptotics) == pytest.approx({";": 0.851, "!": 0.149}, abs=1e-3)


def test_a_chain_that_starts_at_the_end_stays_there():
    model = build_model("a b", pg.AddK(1))
    assert chain.get_start_token(model, "a </s>") == "</s>"
    trajectory = chain.compute_trajectory(model, build_model_transitions(model), "</s>")
    assert trajectory.top_tokens.empty
    assert trajectory.ended_mass.tolist() == [1] * (chain.MAX_STEP_COUNT + 1)
    assert trajectory.edges.values.tolist() == [["</s>", "</s>", 1]]
    assert solve_chain(model, start="</s>").expected_length == 0


@given(bigram_models, history_independent_strategies, arbitrary.sample_from("<s>", "a", "new"))
def test_diagram_edges_and_state_masses_match_the_dense_matrix(model, strategy, start):
    trajectory = chain.compute_trajectory(
        model, build_strategy_transitions(model, strategy)[0], start
    )
    matrix = build_dense_matrix(model, strategy, np.eye(len(model.vocabulary))[model.end_id])
    third_step = matrix @ matrix @ compute_column(model, strategy, start)
    third_step = dict(zip(model.vocabulary, third_step, strict=True))
    assert (
        trajectory.states.index[0],
        trajectory.states[0].tolist()[0],
        trajectory.states[0].sum(),
    ) == (start, 1, 1)
    assert trajectory.states[3].tolist() == pytest.approx(
        [third_step.get(s, 0) for s in trajectory.states.index]
    )
    assert set(trajectory.states.index) == {start, *trajectory.edges.target}
    assert not trajectory.edges.duplicated(["source", "target"]).any()
    for source, target, p in trajectory.edges[trajectory.edges.source != "</s>"].values:
        assert (
            0
            < p
            == pytest.approx(compute_column(model, strategy, source)[model.ids_of([target])[0]])
        )


def test_a_large_diagram_keeps_the_states_of_highest_inflow_and_the_end():
    model = build_model("\n".join(["the " + " ".join("abcdefghijklmnop")] * 9 + ["the z"]))
    trajectory = chain.compute_trajectory(model, build_model_transitions(model), "<s>")
    assert list(trajectory.states.index) == [
        "<s>",
        "the",
        *"abcdefghijk",
    ]  # No selected state leads to </s>.
    model = build_model("\n".join(["the " + " ".join("abcdefghijklmnop")] * 9 + ["the"]))
    trajectory = chain.compute_trajectory(model, build_model_transitions(model), "<s>")
    assert list(trajectory.states.index) == ["<s>", "the", *"abcdefghijk", "</s>"]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("boundaries", ["counted", "none"])
def test_other_boundaries_match_a_hand_calculation(boundaries, solver, monkeypatch):
    force_solver(solver, monkeypatch)
    model = build_model("a b\nb b", pg.AddK(1)).replace_arguments(boundaries=boundaries)
    if boundaries == "none":  # Over a and b. The first token is a unigram.
        initial_mass, matrix = [2 / 6, 4 / 6], np.array([[1, 2], [1, 2]]).T / 3
    else:  # Over </s>, <s>, a and b. What follows a drawn <s> is what starts a sentence.
        initial_mass = np.array([1, 1, 2, 2]) / 6
        matrix = np.array(
            [[1, 0, 0, 0], initial_mass, np.array([1, 1, 1, 2]) / 5, np.array([3, 1, 1, 2]) / 7]
        ).T
    trajectory = chain.compute_trajectory(model, build_model_transitions(model), "<s>")
    third_step = dict(zip(model.vocabulary, matrix @ matrix @ initial_mass, strict=True))
    assert trajectory.ended_mass[3] == pytest.approx(third_step.pop("</s>", 0))
    assert trajectory.top_tokens[trajectory.top_tokens.step == 3].set_index(
        "token"
    ).p.to_dict() == pytest.approx(third_step)
    if boundaries == "counted":
        matrix[:, 0] = initial_mass
    expected = dict(zip(model.vocabulary, compute_time_average(matrix, initial_mass), strict=True))
    asymptotics = chain.compute_asymptotics(model, build_model_transitions(model), "<s>")
    assert get_occupancy(asymptotics) == pytest.approx(expected)
    assert asymptotics.end_probability == (boundaries == "counted")
