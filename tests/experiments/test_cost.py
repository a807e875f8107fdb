import tracemalloc

import pytest

from playground import EXAMPLES, Corpus, NgramModel, Strategy, generate, measure
from playground.experiments.cost import estimate_run_bytes
from playground.experiments.runner import Runner
from playground.metrics.definitions import METRICS


@pytest.mark.parametrize("names", [("distinct_2", "likeness"), tuple(METRICS)])
def test_memory_estimate_includes_the_prompt_and_bounds_the_peak(names):
    text = EXAMPLES["town_en"].text()
    model = NgramModel(Corpus.from_text(text, tokenizer="characters"))
    prompt = " ".join(text.split())[:2_000]
    unprompted_bytes, prompted_bytes = (
        estimate_run_bytes(Runner(model, run_prompt, 500), [Strategy()], names)
        for run_prompt in ("", prompt)
    )
    metrics = measure(generate(model, Strategy(), prompt, 500), model)
    tracemalloc.start()
    for name in names:
        metrics.estimate(name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < prompted_bytes < 4 * peak
    assert prompted_bytes > 10 * unprompted_bytes
