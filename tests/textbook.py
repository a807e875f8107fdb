"""Naive reference implementations of the textbook definitions, on dicts and dense vectors."""

import math
from collections import Counter, defaultdict

import numpy as np

TOLERANCE = 1e-12


class PlainModel:
    def __init__(
        self, sentences, order, smoother, open_vocabulary=False, boundaries="standard", min_count=1
    ):
        token_counts = Counter(token for sentence in sentences for token in sentence)
        sentences = [[t if token_counts[t] >= min_count else "<unk>" for t in s] for s in sentences]
        self.start_tokens, end_tokens = ((), ()) if boundaries == "none" else (("<s>",), ("</s>",))
        self.order, self.smoother_name, self.knobs = (
            order,
            type(smoother).__name__,
            smoother.get_knob_values(),
        )
        ngrams = Counter()
        for sentence in sentences:
            padded_tokens = (*self.start_tokens, *sentence, *end_tokens)
            for end in range(1 if boundaries == "standard" else 0, len(padded_tokens)):
                ngrams.update(
                    padded_tokens[i : end + 1] for i in range(max(end - order + 1, 0), end + 1)
                )
        tokens = {ngram[-1] for ngram in ngrams}
        self.vocabulary = sorted(tokens | ({"<unk>"} if open_vocabulary else set()))
        if "KneserNey" in self.smoother_name:
            predecessors = Counter(ngram[1:] for ngram in ngrams)
            for ngram in ngrams:
                if len(ngram) < order and ngram[0] != "<s>":
                    ngrams[ngram] = predecessors[ngram]
        self.ngrams, self.successor_counts = ngrams, defaultdict(dict)
        for ngram, count in ngrams.items():
            self.successor_counts[ngram[:-1]][ngram[-1]] = count

    def compute_scores(self, prefix):
        context = (*self.start_tokens, *(t if t in self.vocabulary else "<unk>" for t in prefix))
        return self.given(context[max(len(context) - self.order + 1, 0) :])

    def get_counts(self, context):
        return np.array([self.successor_counts[context].get(token, 0) for token in self.vocabulary])

    def given(self, context):
        if self.smoother_name == "Interpolation":
            return self.interpolate_orders(context)
        size = len(self.vocabulary)
        uniform, c = np.full(size, 1 / size), self.get_counts(context)
        total, distinct = c.sum(), (c > 0).sum()
        if self.smoother_name == "AddK":
            return (c + self.knobs["k"]) / (total + self.knobs["k"] * size) if total else uniform
        lower = self.given(context[1:]) if context else uniform
        if self.smoother_name == "StupidBackoff":
            backoff = self.knobs["alpha"] * lower if context else 0
            return np.where(c > 0, c / max(total, 1), backoff)
        if not total:
            return lower
        match self.smoother_name:
            case "Mle":
                return c / total
            case "JelinekMercer":
                return self.knobs["weight"] * c / total + (1 - self.knobs["weight"]) * lower
            case "WittenBell":
                return (c + distinct * lower) / (total + distinct)
            case "AbsoluteDiscounting" | "KneserNey":
                d = self.knobs["discount"]
                return (np.maximum(c - d, 0) + d * distinct * lower) / total
            case "ModifiedKneserNey":
                discounts = np.array([0, *self.compute_kneser_ney_discounts(len(context) + 1)])
                d = discounts[np.minimum(c, 3)]
                return (c - d + d.sum() * lower) / total
            case "Katz" if distinct == size:
                return c / total
            case "Katz":
                d = self.compute_katz_discounts(len(context) + 1)
                discounted_counts = np.array([d.get(count, 1) * count for count in c])
                p = discounted_counts / (
                    total if discounted_counts.sum() < total - TOLERANCE else total + 1
                )
                return np.where(c > 0, p, (1 - p.sum()) * lower / lower[c == 0].sum())
        raise AssertionError(f"no reference implementation of {self.smoother_name}")

    def interpolate_orders(self, context):
        weights = self.knobs["weights"]
        rows = [self.get_counts(context[max(len(context) - n, 0) :]) for n in range(self.order)]
        components = [
            (weights[min(n, len(weights) - 1)], c / c.sum()) for n, c in enumerate(rows) if c.any()
        ]
        total_weight = sum(weight for weight, _ in components)
        return (
            sum(weight * p for weight, p in components) / total_weight
            if total_weight
            else components[-1][1]
        )

    def compute_katz_discounts(self, order):
        n = Counter(count for ngram, count in self.ngrams.items() if len(ngram) == order)
        for k in range(self.knobs["threshold"], 1, -1):
            if all(n[r] for r in range(1, k + 1)) and (a := (k + 1) * n[k + 1] / n[1]) < 1:
                d = {r: ((r + 1) * n[r + 1] / (r * n[r]) - a) / (1 - a) for r in range(1, k + 1)}
                if all(TOLERANCE < discount <= 1 + TOLERANCE for discount in d.values()):
                    return d
        return {}

    def compute_kneser_ney_discounts(self, order):
        n = Counter(count for ngram, count in self.ngrams.items() if len(ngram) == order)
        if n[1] and n[2] and n[3]:
            y = n[1] / (n[1] + 2 * n[2])
            discounts = [j - (j + 1) * y * n[j + 1] / n[j] for j in (1, 2, 3)]
            if all(TOLERANCE < d <= j for j, d in enumerate(discounts, 1)):
                return discounts
        return [0.5, 1, 1.5]


def rank_tokens(p):
    """Return the ids of tokens with p > 0, most probable first, with ties in vocabulary order."""
    order = sorted(np.flatnonzero(p), key=lambda i: -p[i])
    run_index, run_by_token = 0, {}
    for previous, token in zip([None, *order], order, strict=False):
        run_index += previous is not None and p[token] < p[previous] * (1 - TOLERANCE)
        run_by_token[token] = run_index
    return sorted(order, key=lambda i: (run_by_token[i], i))


def compute_entropy(p):
    return -sum(x * math.log(x) for x in p if x)


def compute_match_length(history, token):
    """Return the length of the longest suffix of `history` that earlier preceded `token`, or -1."""
    lengths = [
        length
        for index, history_token in enumerate(history)
        for length in range(index + 1)
        if history_token == token
        and history[index - length : index] == history[len(history) - length :]
        and -1 not in history[index - length : index]
    ]
    return max(lengths, default=-1)


def reweight_probabilities(stage, p, history, state):
    """Return the unnormalized `p` after a reweighting stage, or None for a truncation stage."""
    tokens, history = range(len(p)), history[-getattr(stage, "window", 0) :]
    counts = np.array([history.count(token) for token in tokens])
    match type(stage).__name__:
        case "Temperature" if stage.t:
            return (p / p.max()) ** (1 / stage.t)
        case "DynamicTemperature":
            normalized_entropy = compute_entropy(p) / math.log(max(np.count_nonzero(p), 2))
            low, high = max(stage.t - stage.spread, 0), stage.t + stage.spread
            return (p / p.max()) ** (1 / (low + (high - low) * normalized_entropy**stage.exponent))
        case "AdaptiveP":
            d = np.abs(p - min(max(2 * stage.target - state, 0), 1)) / 0.3
            return np.exp(5 - 10 * d * d / (1 + d)) * (p > 0)
        case "RepetitionPenalty":
            return np.where(counts > 0, p**stage.r, p)
        case "FrequencyPenalty":
            return p * np.exp(-stage.f * counts)
        case "PresencePenalty":
            return p * np.exp(-stage.a * (counts > 0))
        case "NoRepeatNgram":
            return p * [compute_match_length(history, token) < stage.n - 1 for token in tokens]
        case "Dry":
            excess_lengths = np.array(
                [compute_match_length(history, token) - stage.allowed for token in tokens]
            )
            return p * np.exp(
                -stage.multiplier * stage.base**excess_lengths * (excess_lengths >= 0)
            )
    return None


def list_surviving_tokens(stage, p, mu):
    order, h = rank_tokens(p), compute_entropy(p)
    q = p[order]

    def at_least(threshold):
        return [token for token in order if p[token] >= threshold - TOLERANCE]

    match type(stage).__name__:
        case "Greedy" | "Temperature":
            return order[:1]
        case "TopK":
            last = q[: stage.k][-1]
            ties = [token for token in order if p[token] >= last * (1 - TOLERANCE)]
            return ties if stage.keep_ties else order[: stage.k]
        case "TopP":
            return order if stage.p == 1 else order[: (q.cumsum() < stage.p - TOLERANCE).sum() + 1]
        case "MinP":
            return at_least(stage.m * q[0])
        case "Typical":
            distance = np.abs(-np.log(q) - h)
            nearest_indices = np.argsort(distance)
            last = nearest_indices[
                : (q[nearest_indices].cumsum() < stage.mass - TOLERANCE).sum() + 1
            ][-1]
            is_kept = distance <= distance[last] + TOLERANCE
            return order if stage.mass == 1 else list(np.array(order)[is_kept])
        case "Epsilon":
            return at_least(min(stage.e, q[0]))
        case "Eta":
            return at_least(min(stage.e, math.sqrt(stage.e) * math.exp(-h), q[0]))
        case "TopH":
            q = q[:100] / q[:100].sum()
            is_within_budget = (-q * np.log(q)).cumsum() <= stage.share * compute_entropy(
                q
            ) + TOLERANCE
            return order[: max(is_within_budget.sum(), 1)]
        case "TopNSigma":
            logs = np.log(q)
            return order[: (logs >= logs[0] - stage.n * logs.std() - TOLERANCE).sum()]
        case "Xtc":
            return order[max(len(at_least(stage.threshold)) - 1, 0) :]
        case "Mirostat":
            return order[: max((-np.log2(q) <= mu + TOLERANCE).sum(), 1)]
    raise AssertionError(f"no reference implementation of {stage}")


def run_chain(stages, p, history, active=(), state=None):
    """Return the distribution after `stages`. `active` has a flag for each XTC stage."""
    p, active = np.array(p, float), list(active)
    for stage in stages:
        if not p.any() or (type(stage).__name__ == "Xtc" and not active.pop(0)):
            continue
        p = p / p.sum()
        weights = reweight_probabilities(stage, p, list(history), state)
        if weights is None:
            weights = p * np.isin(np.arange(len(p)), list_surviving_tokens(stage, p, state))
        p = weights
    return p / (p.sum() or 1)


def get_initial_state(stages):
    """Return the initial state of the final feedback stage, or None if there is none."""
    match type(stages[-1]).__name__ if stages else None:
        case "Mirostat":
            return 2 * stages[-1].tau
        case "AdaptiveP":
            return stages[-1].target
    return None


def compute_next_state(stage, state, input_probability, output_probability):
    """Return the state after a draw, given the token's probability before and after `stage`."""
    if type(stage).__name__ == "Mirostat":
        return state - stage.eta * (-math.log2(output_probability) - stage.tau)
    return stage.decay * state + (1 - stage.decay) * input_probability
