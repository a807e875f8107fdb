"""Stages that truncate or reweight the candidates without reading the history."""

import math
from dataclasses import dataclass

import numpy as np

from playground.arrays import Floats
from playground.decoding.candidates.ranking import ROUNDING_TOLERANCE, build_row_sort_keys
from playground.decoding.candidates.rerank import reorder_runs
from playground.decoding.candidates.runs import LOGIT_LIMIT, Candidates
from playground.decoding.stages.base import FeedbackStage, Stage, StageContext, StochasticStage
from playground.knobs import knob

_TEXTBOOK_SOURCE = ("Jurafsky and Martin, SLP3", "https://web.stanford.edu/~jurafsky/slp3/")
_LLAMA_CPP_URL = "https://github.com/ggml-org/llama.cpp/blob/master/src/llama-sampler.cpp"
_DESMOOTHING_SOURCE = ("Hewitt et al., 2022", "https://arxiv.org/abs/2210.15191")


@dataclass(frozen=True)
class Greedy(Stage):
    """Keep only the most probable token. Ties are broken by vocabulary order.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.Greedy())
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(2).tolist()
        [1.0, 0.0, 0.0, 0.0]
    """

    formula = r"w = \arg\max_w p(w)"
    source = _TEXTBOOK_SOURCE

    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Truncate each row of `candidates` to its first token."""
        return candidates.keep(1)


@dataclass(frozen=True)
class Temperature(Stage):
    """Raise each probability to the power 1/`t`, which divides the logits by `t`.

    Args:
        t: The temperature, at least 0. Values below 1 sharpen the distribution, values above 1
            flatten it, and 0 is greedy. Defaults to 0.8.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.Temperature(2))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(2).tolist()
        [0.38, 0.29, 0.21, 0.12]
    """

    t: float = knob(0.8, slider=(0, 3), step=0.05)

    formula = r"p'(w) \propto p(w)^{1/t}"
    source = _TEXTBOOK_SOURCE

    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Divide the logits by `t`, or keep only the first token if `t` is 0."""
        if self.t == 0:
            return candidates.keep(1)
        return candidates.apply_temperature(self.t)


@dataclass(frozen=True)
class DynamicTemperature(Stage):
    """Apply a temperature that rises with the normalized entropy of the distribution.

    For n candidates of entropy H, the temperature is low + (high − low) · (H / ln n)^exponent,
    where low = max(t − spread, 0) and high = t + spread.

    Args:
        t: The central temperature, at least 0. Defaults to 0.8.
        spread: The maximum distance from `t`, at least 0. Defaults to 0.5.
        exponent: The exponent of the normalized entropy, at least 0. Defaults to 1.0.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.DynamicTemperature(1, 0.5))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(2).tolist()
        [0.44, 0.3, 0.18, 0.08]
    """

    t: float = knob(0.8, slider=(0, 3), step=0.05)
    spread: float = knob(0.5, slider=(0, 2), step=0.05)
    exponent: float = knob(1.0, slider=(0, 4), step=0.1)

    formula = r"p'(w) \propto p(w)^{1/T}, \quad T = T_{\min} + (T_{\max} - T_{\min})" + (
        r"\left(\frac{H}{\ln n}\right)^{x}"
    )
    source = ("llama.cpp, src/llama-sampler.cpp", _LLAMA_CPP_URL)

    def compute_temperatures(self, candidates: Candidates) -> Floats:
        """Return the temperature for each row of `candidates`."""
        low, high = max(self.t - self.spread, 0), min(self.t + self.spread, LOGIT_LIMIT)
        normalized_entropy = candidates.entropy / np.log(np.maximum(candidates.counts, 2))
        return min(low, high) + max(high - low, 0) * normalized_entropy.clip(0, 1) ** self.exponent

    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Apply each row's temperature, keeping only the first token where it is 0."""
        t = self.compute_temperatures(candidates)
        return candidates.keep(np.where(t > 0, candidates.counts, 1)).apply_temperature(
            np.where(t, t, 1)
        )


@dataclass(frozen=True)
class TopK(Stage):
    """Keep the `k` most probable tokens. Ties are broken by vocabulary order.

    Args:
        k: The number of tokens to keep, at least 1. Defaults to 5.
        keep_ties: Whether to also keep all tokens that are as probable as the k-th. Defaults to
            False.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.TopK(3))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(2).tolist()
        [0.53, 0.32, 0.16, 0.0]
    """

    k: int = knob(5, valid=(1, math.inf), slider=(1, 50), step=1)
    keep_ties: bool = knob(False)

    formula = r"\text{keep } w_1, \dots, w_k"
    source = ("Fan et al., 2018", "https://arxiv.org/abs/1805.04833")

    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Truncate each row to `k` tokens or, with `keep_ties`, to the end of the k-th's run."""
        top_candidates = candidates.keep(self.k)
        if self.keep_ties:
            return candidates.keep(candidates.count_in_runs(top_candidates.runs.lengths))
        return top_candidates


@dataclass(frozen=True)
class TopP(Stage):
    """Nucleus sampling: keep the fewest top tokens whose total probability is at least `p`.

    Args:
        p: The probability mass to keep, from 0 (one token) to 1 (all tokens). Defaults to 0.9.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.TopP(0.9))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(2).tolist()
        [0.53, 0.32, 0.16, 0.0]
    """

    p: float = knob(0.9, valid=(0, 1))

    formula = r"\text{keep the fewest } w_1, \dots, w_m \text{ with } \sum_{i \le m} p(w_i) \ge p"
    source = ("Holtzman et al., 2020", "https://arxiv.org/abs/1904.09751")

    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Truncate each row after the token at which its cumulative probability reaches `p`."""
        if self.p == 1:
            return candidates
        count_below_p = candidates.count_within_budget(candidates.mass, self.p - ROUNDING_TOLERANCE)
        return candidates.keep(count_below_p + 1)


@dataclass(frozen=True)
class MinP(Stage):
    """Keep the tokens whose probability is at least `m` times the maximum.

    Args:
        m: The relative threshold, from 0 (all tokens) to 1. Defaults to 0.1.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.MinP(0.2))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(2).tolist()
        [0.53, 0.32, 0.16, 0.0]
    """

    m: float = knob(0.1, valid=(0, 1))

    formula = r"\text{keep } p(w) \ge m \cdot \max_v p(v)"
    source = ("Nguyen et al., 2025", "https://arxiv.org/abs/2407.01082")

    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Truncate each row at `m` times its maximum probability."""
        return candidates.keep(candidates.count_at_least(self.m * np.exp(candidates.best_log_p)))


@dataclass(frozen=True)
class Typical(Stage):
    """Locally typical sampling: keep the tokens whose surprisal is nearest the entropy.

    Tokens as near as the last one kept are kept too. The most probable token may be removed.

    Args:
        mass: The probability mass to keep, from 0 to 1 (all tokens). Defaults to 0.9.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.Typical(0.2))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(2).tolist()
        [0.0, 1.0, 0.0, 0.0]
    """

    mass: float = knob(0.9, valid=(0, 1))

    formula = r"\text{rank by } \lvert -\ln p(w) - H \rvert, \text{ keep up to the mass}"
    source = ("Meister et al., 2023", "https://arxiv.org/abs/2202.00666")

    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Keep each row's contiguous range of ranks whose surprisal is nearest its entropy."""
        if self.mass == 1:
            return candidates
        runs = candidates.runs
        excess = -candidates.log_p - runs.repeat_per_item(candidates.entropy)
        distance = np.abs(excess)
        order = build_row_sort_keys(runs.row_indices, distance).argsort(kind="stable")
        last_run, _ = runs.count_within_budget(
            candidates.mass[order], self.mass - ROUNDING_TOLERANCE
        )
        max_distance = runs.repeat_per_item(
            runs.take_items(distance[order], last_run, np.inf) + ROUNDING_TOLERANCE
        )
        head_count = candidates.count_where(excess < -max_distance)
        return candidates.slice_ranks(head_count, candidates.count_where(excess <= max_distance))


@dataclass(frozen=True)
class Epsilon(Stage):
    """Keep the tokens whose probability is at least `e`, and always the most probable ones.

    Args:
        e: The probability threshold, from 0 (all tokens) to 1. Defaults to 0.02.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.Epsilon(0.1))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(2).tolist()
        [0.53, 0.32, 0.16, 0.0]
    """

    e: float = knob(0.02, valid=(0, 1), slider=(1e-5, 0.5), step=None)

    formula = r"\text{keep } p(w) \ge \varepsilon"
    source = _DESMOOTHING_SOURCE

    def compute_threshold(self, candidates: Candidates) -> Floats | float:
        """Return the minimum probability to keep, which is `e` for every row."""
        return self.e

    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Truncate each row at `compute_threshold`, or at its maximum probability if lower."""
        threshold = np.minimum(self.compute_threshold(candidates), np.exp(candidates.best_log_p))
        return candidates.keep(candidates.count_at_least(threshold))


@dataclass(frozen=True)
class Eta(Epsilon):
    """Epsilon sampling with a threshold of min(e, √e · exp(−H)), which falls as entropy H rises.

    Args:
        e: The maximum probability threshold, from 0 (all tokens) to 1. Defaults to 0.02.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.Eta(0.2))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(2).tolist()
        [0.53, 0.32, 0.16, 0.0]
    """

    formula = r"\text{keep } p(w) \ge \min(\varepsilon, \sqrt{\varepsilon}\, e^{-H})"

    def compute_threshold(self, candidates: Candidates) -> Floats:
        """Return the minimum probability to keep in each row, given its entropy."""
        return np.minimum(self.e, math.sqrt(self.e) * np.exp(-candidates.entropy))


@dataclass(frozen=True)
class TopH(Stage):
    """Keep the most top tokens whose entropy terms sum to at most `share` of the entropy.

    Only the 100 most probable tokens are considered, after renormalising them.

    Args:
        share: The fraction of the entropy to keep, from 0 to 1. Defaults to 0.4.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.TopH(0.9))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(2).tolist()
        [0.53, 0.32, 0.16, 0.0]
    """

    share: float = knob(0.4, valid=(0, 1))

    formula = r"\text{keep the most } w_1, \dots, w_m \text{ with } " + (
        r"-\sum_{i \le m} q_i \ln q_i \le \alpha H(q)"
    )
    source = ("Baghaei Potraghloo et al., 2025", "https://arxiv.org/abs/2509.02510")

    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Truncate each row where its cumulative entropy exceeds `share` of the total."""
        head = candidates.keep(100)
        budget = self.share * head.entropy + ROUNDING_TOLERANCE
        return head.keep(head.count_within_budget(-head.mass * head.log_p, budget))


@dataclass(frozen=True)
class TopNSigma(Stage):
    """Keep the tokens whose ln p is within `n` standard deviations of the maximum.

    The population standard deviation of ln p is taken over the tokens with p > 0.

    Args:
        n: The number of standard deviations, at least 0. Defaults to 1.0.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.TopNSigma(1.5))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(2).tolist()
        [0.53, 0.32, 0.16, 0.0]
    """

    n: float = knob(1.0, slider=(0, 10), step=0.1)

    formula = r"\text{keep } \ln p(w) \ge \max_v \ln p(v) - n\sigma"
    source = ("Tang et al., 2024", "https://arxiv.org/abs/2411.07641")

    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Truncate each row at `n` standard deviations below its maximum logit."""
        runs, logits = candidates.runs, candidates.logits
        fractions = candidates.run_sizes / runs.repeat_per_item(candidates.counts)
        deviations = logits - runs.repeat_per_item(runs.sum_rows(fractions * logits))
        sigma = np.sqrt(runs.sum_rows(fractions * deviations**2))
        min_logits = runs.repeat_per_item(-self.n * sigma - ROUNDING_TOLERANCE)
        return candidates.keep(candidates.count_where(logits >= min_logits))


@dataclass(frozen=True)
class Xtc(StochasticStage):
    """Exclude top choices: at random steps, remove the most probable tokens.

    Of the tokens whose probability is at least `threshold`, only the least probable one is kept.
    Tokens below `threshold` are unaffected.

    Args:
        threshold: The probability threshold, from 0 to 1. Defaults to 0.1.
        chance: The probability that the stage is active at a step, from 0 to 1. Defaults to 0.5.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.Xtc(0.1, chance=1))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(2).tolist()
        [0.0, 0.0, 0.75, 0.25]
    """

    threshold: float = knob(0.1, valid=(0, 1), slider=(0, 0.5))
    chance: float = knob(0.5, valid=(0, 1))

    formula = r"\text{by chance, of all } p(w) \ge \text{threshold keep only the last}"
    source = ("p-e-w, 2024", "https://github.com/oobabooga/text-generation-webui/pull/6335")

    @property
    def activation_probability(self) -> float:
        """The probability that the stage is active at a step: `chance`."""
        return self.chance

    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Remove the head of each row that is active in `context.active_mask`."""
        top_count = candidates.count_at_least(self.threshold)
        return candidates.slice_ranks(
            np.where(context.active_mask, top_count - 1, 0), candidates.counts
        )


@dataclass(frozen=True)
class Mirostat(FeedbackStage):
    """Mirostat 2: keep the tokens whose surprisal is at most mu bits, and adapt mu to each draw.

    mu starts at 2 · tau. After a draw whose surprisal among the survivors is s, it decreases by
    eta · (s − tau). This must be the last stage.

    Args:
        tau: The target mean surprisal in bits, at least 0. Defaults to 3.0.
        eta: The learning rate, at least 0. Defaults to 0.1.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.Mirostat(tau=1.5))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(2).tolist()
        [0.53, 0.32, 0.16, 0.0]
    """

    tau: float = knob(3.0, slider=(0, 12), step=0.1)
    eta: float = knob(0.1)

    formula = r"\text{keep } -\log_2 p(w) \le \mu, \quad \mu \leftarrow \mu - \eta\,(s - \tau)"
    source = ("Basu et al., 2021", "https://arxiv.org/abs/2007.14966")

    @property
    def initial_state(self) -> float:
        """The initial mu, 2 · tau."""
        return 2 * self.tau

    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Truncate each row at the surprisal mu in `context.feedback_state`."""
        min_log_p = candidates.runs.repeat_per_item(
            -(context.feedback_state + ROUNDING_TOLERANCE) * math.log(2)
        )
        return candidates.keep(candidates.count_where(candidates.log_p >= min_log_p))

    def update_state(self, state: Floats, log_p: Floats) -> Floats:
        """Return the new mu after drawing tokens with the log probabilities `log_p`."""
        surprisal = -log_p / math.log(2)
        return np.nan_to_num(state - self.eta * (surprisal - self.tau))


@dataclass(frozen=True)
class AdaptiveP(FeedbackStage):
    """Favour the tokens whose probability is near a target that adapts to each draw.

    The state m is a moving average of the drawn tokens' probabilities in the stage's input. It
    starts at `target`, and the favoured probability is 2 · target − m. This must be the last stage.

    Args:
        target: The target mean probability of the drawn tokens, from 0 to 1. Defaults to 0.5.
        decay: The weight of the previous average in each update, from 0 to 1. Defaults to 0.9.

    Raises:
        PlaygroundError: An argument has the wrong type or is out of range.

    Examples:
        >>> import playground as pg
        >>> strategy = pg.Strategy(pg.AdaptiveP(0.3))
        >>> strategy.apply([0.5, 0.3, 0.15, 0.05]).round(2).tolist()
        [0.05, 0.78, 0.15, 0.02]
    """

    target: float = knob(0.5, valid=(0, 1))
    decay: float = knob(0.9, valid=(0, 1), slider=(0, 0.99))

    is_reordering = True
    is_output_observed = False
    formula = r"\ln p'(w) = -\frac{10\,d^2}{1 + d}, \quad " + (
        r"d = \frac{\lvert p(w) - (2\,\text{target} - \bar p) \rvert}{0.3}"
    )
    source = ("llama.cpp, src/llama-sampler.cpp", _LLAMA_CPP_URL)

    @property
    def initial_state(self) -> float:
        """The initial moving average, `target`."""
        return self.target

    def compute_adapted_target(self, state: Floats) -> Floats:
        """Return the probability to favour: the moving average `state` reflected about `target`."""
        return (2 * self.target - state).clip(0, 1)

    def __call__(self, candidates: Candidates, context: StageContext) -> Candidates:
        """Rerank each row by the distance of its probabilities from the adapted target."""
        target = candidates.runs.repeat_per_item(
            self.compute_adapted_target(context.feedback_state)
        )
        distance = np.abs(np.exp(candidates.log_p) - target) / 0.3
        return reorder_runs(candidates, -10 * distance**2 / (1 + distance))

    def update_state(self, state: Floats, log_p: Floats) -> Floats:
        """Return the new moving average after drawing tokens with the log probabilities `log_p`."""
        return self.decay * state + (1 - self.decay) * np.exp(log_p)
