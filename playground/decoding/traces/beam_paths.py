"""Paths through the record of a beam search. Steps are numbered from 1."""

from playground.decoding import BeamResult, Extension, Hypothesis


def backtrack_extensions(
    result: BeamResult, step: int, index: int, max_length: int | None = None
) -> list[Extension]:
    """Return the last `max_length` (or all) extensions on the path to `index` at `step`.

    They are in step order, and include the extension at `index`.
    """
    path = []
    for extensions in result.steps[max(step - (max_length or step), 0) : step][::-1]:
        path.append(extensions[index])
        index = path[-1].parent
    return path[::-1]


def list_extensions(result: BeamResult, hypothesis: Hypothesis) -> list[Extension]:
    """Return the extensions that form `hypothesis`, its end token included."""
    return [step[index] for step, index in zip(result.steps, hypothesis.path, strict=False)]


def get_best_tokens(result: BeamResult) -> tuple[str, ...]:
    """Return the new tokens of the best hypothesis, its end token included."""
    return tuple(extension.token for extension in list_extensions(result, result.best))


def estimate_result_bytes(result: BeamResult) -> int:
    """Estimate the memory use of `result`, where each finished hypothesis has a token list."""
    extensions = [extension for step in result.steps for extension in step]
    finished_count = sum(extension.fate == "finished" for extension in extensions)
    return 200 * len(extensions) + 16 * finished_count * (
        len(result.best.tokens) + len(result.steps)
    )
