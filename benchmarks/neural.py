"""Sampling from neural models, beside transformers' own `generate`, in single precision."""

import resource
from collections.abc import Iterator

import playground as pg
from benchmarks.timing import (
    Row,
    build_duration_row,
    build_memory_row,
    build_speedup_row,
    measure_medians,
)
from playground.neural import is_available, list_models

PROMPT = "The city council"


def run_benchmarks() -> Iterator[Row]:
    if not is_available():
        yield Row("Neural models", "not run: the extra `neural` is missing")
        return
    for number, (label, source) in enumerate(list_models().items()):
        model = pg.NeuralModel(source, "cpu")
        if not number:
            pg.generate(model, pg.Strategy(), count=200, max_new_tokens=25)
            peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            yield build_memory_row(f"{label}: the process's peak after 200 × 25 tokens", peak, 2000)
        yield _compare_with_transformers(label, model)
        yield _measure_single_step(label, model)


def _compare_with_transformers(label: str, model: pg.NeuralModel) -> Row:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    strategy = pg.Strategy(pg.Temperature(0.8), pg.TopP(0.9))
    network = AutoModelForCausalLM.from_pretrained(model.name, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(model.name)
    ours, theirs = measure_medians(
        lambda n: pg.generate(model, strategy, PROMPT, 200, 20, seed=n).texts(),
        lambda n: tokenizer.batch_decode(
            network.generate(
                **tokenizer(PROMPT, return_tensors="pt"),
                # min_p=0 would make transformers run a logits processor that removes nothing.
                **pg.to_engine("transformers", strategy) | {"min_p": None},
                num_return_sequences=200,
                max_new_tokens=20,
                pad_token_id=tokenizer.eos_token_id,
            )
        ),
        round_count=1,
    )
    work = f"{label}, temperature 0.8 and top-p 0.9, 200 × 20 tokens"
    return build_speedup_row(work, ours, "transformers.generate", theirs, 2.5)


def _measure_single_step(label: str, model: pg.NeuralModel) -> Row:
    prompt = tuple(model.ids_of(model.reading.tokens(PROMPT)).tolist())
    (time,) = measure_medians(
        lambda n: model.logits([prompt + (token,) * (n + 1) for token in range(500, 506)]),
        round_count=9,
    )
    return build_duration_row(f"{label}: one more token for six prefixes", time, 0.15)
