"""A beam search paired with a greedy search for comparison. Steps are numbered from 1."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from playground import progress
from playground.decoding import Beam, BeamResult, Extension, Hypothesis
from playground.decoding.protocol import LanguageModel
from playground.decoding.traces.beam_paths import estimate_result_bytes, list_extensions
from playground.decoding.traces.trace import SampleSpec, fit_spec


@dataclass(frozen=True, eq=False)
class BeamTree:
    """A beam search and its greedy baseline. An index is a 0-based rank in a step's extensions."""

    spec: SampleSpec
    """The prompt and prefix after which both searches start."""
    search: BeamResult
    greedy: BeamResult
    """A search of width 1 with the same `length_penalty` and `no_repeat_ngram`."""

    @cached_property
    def nbytes(self) -> int:
        """The approximate memory use of both searches, in bytes."""
        return estimate_result_bytes(self.search) + estimate_result_bytes(self.greedy)

    @property
    def last_step(self) -> int:
        """The number of steps in the beam search."""
        return len(self.search.steps)

    def get_extensions(self, step: int) -> list[Extension]:
        """Return the extensions of `step` in rank order. Step 0 has none."""
        return self.search.steps[step - 1] if step else []

    def get_pool(self, step: int) -> list[Hypothesis]:
        """Return the pool of finished hypotheses after `step`, best first."""
        return self.search.pools[step - 1] if step else []

    def find_greedy_path(self) -> list[int]:
        """Return the greedy path's index at each step, until it leaves the beam's extensions."""
        path: list[int] = []
        greedy_extensions = list_extensions(self.greedy, self.greedy.best)
        for extensions, greedy_extension in zip(self.search.steps, greedy_extensions, strict=False):
            edges = [(extension.parent, extension.token) for extension in extensions]
            edge = path[-1] if path else -1, greedy_extension.token
            if edge not in edges:
                break
            path.append(edges.index(edge))
        return path

    def find_divergence_step(self) -> int | None:
        """Return the first step at which the best and greedy paths differ, or None if equal."""
        best_path = self.search.best.path
        pairs = zip(best_path, self.find_greedy_path(), strict=False)
        common_length = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        return (
            None
            if common_length == len(best_path) == len(self.greedy.best.path)
            else common_length + 1
        )


def build_beam_tree(model: LanguageModel, beam: Beam, spec: SampleSpec) -> BeamTree:
    """Run both searches after the longest part of `spec.prefix` that does not end the sample."""
    prefix = fit_spec(model, spec).prefix[: spec.max_new_tokens - 1]
    has_end_token = prefix and model.ids_of(prefix[-1:])[0] in model.end_ids
    spec = replace(spec, prefix=prefix[:-1] if has_end_token else prefix)
    arguments = spec.prompt, spec.max_new_tokens - len(spec.prefix), spec.prefix
    beam_fraction = beam.width / (beam.width + 1)
    with progress.scope_progress(0, beam_fraction):
        search = beam.run_search(model, *arguments)
    with progress.scope_progress(beam_fraction, 1):
        return BeamTree(spec, search, beam.replace_knobs(width=1).run_search(model, *arguments))
