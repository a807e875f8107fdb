"""Hypothesis strategies for corpora, smoothers and chains. Few distinct values give many ties."""

from hypothesis import strategies as st

import playground as pg
from playground.decoding.stages.base import FeedbackStage

WORDS = ["a", "b", "c", "d", "!", "z", "가", "나", "<unk>"]


def sample_from(*values):
    return st.sampled_from(values)


sentences = st.lists(st.lists(sample_from(*WORDS), min_size=1, max_size=7), min_size=1, max_size=12)
prompts = st.lists(sample_from(*WORDS, "new"), max_size=6)
fractions = sample_from(0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)


def build_knob_values(knob):
    """Return a strategy for the default of `knob` and the round values in its valid range."""
    low, high = knob.valid_range
    round_values = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1, 2, 5)
    values = sample_from(*(x for x in round_values if low <= x <= high and knob.item_type(x) == x))
    if knob.is_tuple:
        values = st.lists(values, min_size=1, max_size=4).filter(any)
    return st.just(knob.default) | values


def build_smoothers(smoother_class):
    instances = st.builds(
        smoother_class,
        **{name: build_knob_values(knob) for name, knob in smoother_class.get_knobs().items()},
    )
    return instances.filter(lambda smoother: smoother.unseen_context_weight > 0)


def build_model_options(smoothers, boundaries):
    """Return a strategy for the positional arguments of `NgramModel` after the corpus."""
    return st.tuples(
        st.integers(1, 6), smoothers, st.booleans(), boundaries, sample_from(1, 1, 2, 3)
    )


smoothers = st.one_of(*map(build_smoothers, pg.Smoother.get_subclasses().values()))
boundaries = sample_from("standard", "counted", "none")
model_options = build_model_options(smoothers, st.just("standard"))
options_with_any_boundaries = build_model_options(smoothers, boundaries)

LN_2 = 0.6931471805599453
STAGE_VALUES = {
    "Temperature.t": (0, 0.5, 1, 2),
    "TopK.k": range(1, 13),
    "TopNSigma.n": (0, 0.5, 1, 2),
    "Xtc.threshold": (0, 0.1, 0.25),
    "RepetitionPenalty.r": (0.5, 1, 1.3, 2),
    "NoRepeatNgram.n": (1, 2, 3),
    "Mirostat.tau": (0, 1, 2),
    "Mirostat.eta": (0, 0.1, 1),
    "AdaptiveP.target": (0.07, 0.47, 0.93),
    "DynamicTemperature.t": (0.7, 1, 2),
    "DynamicTemperature.spread": (0, 0.5),
    "e": (0, 0.02, 0.125, 0.5, 1),
    "f": (-LN_2, 0, 0.3, LN_2),
    "a": (-LN_2, 0.3, LN_2),
    "multiplier": (0, LN_2, 0.8),
    "base": (1, 1.1),
    "allowed": (0, 1, 2),
    "window": (0, 0, 1, 4),
}
"""Values by knob that produce ties and never underflow. Other knobs use their slider's range."""


def build_stages(stage_class):
    def build_values(name, knob):
        if listed_values := STAGE_VALUES.get(
            f"{stage_class.__name__}.{name}", STAGE_VALUES.get(name)
        ):
            return sample_from(*listed_values)
        if knob.item_type is bool:
            return st.booleans()
        if not knob.is_scalar:
            return st.just(knob.default)
        return (
            fractions
            if knob.valid_range == (0, 1)
            else sample_from(knob.default, *knob.slider_range)
        )

    return st.builds(
        stage_class,
        **{name: build_values(name, knob) for name, knob in stage_class.get_knobs().items()},
    )


STAGE_CLASSES = pg.Stage.get_subclasses().values()
stages = st.one_of(
    *(build_stages(cls) for cls in STAGE_CLASSES if not issubclass(cls, FeedbackStage))
)
feedback_stage_lists = st.lists(
    st.one_of(*(build_stages(cls) for cls in STAGE_CLASSES if issubclass(cls, FeedbackStage))),
    max_size=1,
)
strategies = st.builds(
    lambda first, last: pg.Strategy(*first, *last),
    st.lists(stages, max_size=4),
    feedback_stage_lists,
)


def build_corpus(token_lists):
    return pg.Corpus.from_text("\n".join(map(" ".join, token_lists)), "lines", "whitespace")
