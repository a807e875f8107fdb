"""The settings that all pages share: corpus, model, prompt and strategies."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import attrgetter
from typing import Any, Literal, Self

from playground.catalogue import Language
from playground.decoding import Beam, Greedy, MinP, Strategy, Temperature, TopK, TopP
from playground.errors import PlaygroundError
from playground.knobs import knob
from playground.ngram import MAX_MODEL_ORDER, AddK, Boundaries, Smoother
from playground.settings.automatic import AUTOMATIC_PATHS, Automatic
from playground.settings.fields import MAX_SAFE_INTEGER
from playground.settings.limits import DEFAULT_BEAM, LIMITS
from playground.settings.texts import Text
from playground.settings.views import Views
from playground.text import EXAMPLES, Reading
from playground.text.tokenizers import Whitespace

SLOT_COUNT = 12
"""The number of distinct colour and shape pairs that identify strategies."""
MAX_STRATEGY_COUNT = min(SLOT_COUNT, LIMITS.strategies)
_FIRST_VISIT_SEED = 27
"""A seed with which the default strategies sample different words after the first prompt."""


@dataclass(frozen=True)
class Source:
    """The source of the corpus: an example's name or, with `example=None`, the user's text."""

    example: str | None
    text: Text
    reading: Reading
    kind: Literal["text", "arpa"] = "text"
    """Whether `text` is a corpus to count or a trained model in the ARPA format."""

    def __post_init__(self) -> None:
        if self.example is not None and self.example not in EXAMPLES:
            raise PlaygroundError("links.newer")
        if self.example is not None and self.kind != "text":
            raise PlaygroundError("links.value", name="kind", value=self.kind)

    @classmethod
    def from_example(cls, name: str) -> Self:
        """Return the source for the example `name`, with that example's reading options."""
        return cls(name, Text(), EXAMPLES[name].reading)

    @classmethod
    def from_text(cls, text: str, reading: Reading | None = None) -> Self:
        """Return the source for the user's `text`. `reading` defaults to `Reading()`."""
        return cls(None, Text(text), reading or Reading())

    @classmethod
    def from_arpa(cls, text: str) -> Self:
        """Return the source for a model whose ARPA file contains `text`."""
        return cls(None, Text(text), Reading("lines", Whitespace()), "arpa")


@dataclass(frozen=True)
class ModelSettings:
    """The arguments of `NgramModel`."""

    order: int = knob(min(2, LIMITS.order), valid=(1, MAX_MODEL_ORDER), limit="order")
    smoother: Smoother = AddK(0.01)
    open_vocabulary: bool = False
    min_count: int = knob(1, valid=(1, MAX_SAFE_INTEGER))
    boundaries: Boundaries = "standard"


@dataclass(frozen=True)
class Entry:
    """A strategy in the user's list."""

    slot: int = knob(0, valid=(0, SLOT_COUNT - 1))
    """The entry's identifier, which is also the index of its colour and shape."""
    method: Strategy | Beam = Strategy()
    name: str = ""
    """The user's name for the strategy. If empty, its stages are the label."""
    on_step: bool = True
    """Whether the Step page shows the strategy."""


DEFAULT_STRATEGIES = (
    Entry(0, Strategy(Greedy())),
    Entry(1, Strategy(Temperature(0.3))),
    Entry(2, Strategy(Temperature(1.0)), on_step=False),
    Entry(3, Strategy(Temperature(2.0)), on_step=False),
    Entry(4, Strategy(TopK(2))),
    Entry(5, Strategy(TopP(0.9))),
    Entry(6, Strategy(MinP(0.1))),
    Entry(7, DEFAULT_BEAM),
)


@dataclass(frozen=True)
class Experiment:
    """A corpus, a model, strategies and the page views. The cost is checked when it is run."""

    source: Source = Source.from_example("tiny_en")
    model: ModelSettings = ModelSettings()
    prompt: str = EXAMPLES["tiny_en"].prompt
    max_new_tokens: int = knob(
        min(11, LIMITS.new_tokens), valid=(1, MAX_SAFE_INTEGER), limit="new_tokens"
    )
    seed: int = knob(0, valid=(0, MAX_SAFE_INTEGER))
    samples: int = knob(min(200, LIMITS.samples), valid=(1, MAX_SAFE_INTEGER), limit="samples")
    strategies: tuple[Entry, ...] = knob(
        DEFAULT_STRATEGIES[:MAX_STRATEGY_COUNT], limit="strategies"
    )
    views: Views = Views()
    tuned_smoothers: tuple[Smoother, ...] = knob((), longest=50)
    """The last used instance of each smoother class, unless its parameters are the defaults."""
    automatic: Automatic = Automatic()
    """A setting stops being automatic as soon as it differs from its value here."""
    model_kind: Literal["ngram", "neural"] = "ngram"
    """The type of model that the pages use."""
    neural_samples: int = knob(
        min(20, LIMITS.samples), valid=(1, MAX_SAFE_INTEGER), limit="samples"
    )
    """Used instead of `samples` when a neural model generates or scores the samples."""
    neural_model: str = ""
    """A name in the operator's list of neural models. If empty, the first one is used."""

    def __post_init__(self) -> None:
        slots = [entry.slot for entry in self.strategies]
        if len(set(slots)) < len(slots):
            raise PlaygroundError("links.value", name="slot", value=slots)
        object.__setattr__(self, "views", self.views.remove_slots({*range(SLOT_COUNT)} - {*slots}))
        sparsity = self.views.sparsity.sync_with_smoother(type(self.model.smoother).__name__)
        if sparsity != self.views.sparsity:
            object.__setattr__(self, "views", replace(self.views, sparsity=sparsity))
        latest_by_class = {
            type(smoother): smoother for smoother in (*self.tuned_smoothers, self.model.smoother)
        }
        tuned = (smoother for cls, smoother in latest_by_class.items() if smoother != cls())
        object.__setattr__(self, "tuned_smoothers", tuple(sorted(tuned, key=repr)))
        overridden_names = (
            name
            for name, value in self._list_automatic_values()
            if value != getattr(self.automatic, name)
        )
        object.__setattr__(self, "automatic", self.automatic.clear_fields(*overridden_names))

    @classmethod
    def create_for_first_visit(cls, language: Language) -> Self:
        """Return a small example in `language`, with every automatic setting enabled."""
        settings = cls(seed=_FIRST_VISIT_SEED).select_example(f"garden_{language}")
        return replace(settings, automatic=Automatic(**dict(settings._list_automatic_values())))

    def reset_to_automatic(self) -> Self:
        """Return a copy with every automatic setting enabled and due to be recomputed."""
        return replace(self, automatic=Automatic(**dict(self._list_automatic_values()), due=True))

    def apply_suggestions(self, suggestions: Automatic) -> Self:
        """Return a copy in which the settings that are still automatic equal `suggestions`."""
        values = {name: getattr(suggestions, name) for name in self.automatic.list_active_names()}
        model_values = {
            name: value for name, value in values.items() if AUTOMATIC_PATHS[name] != name
        }
        return replace(
            self,
            model=replace(self.model, **model_values),
            automatic=Automatic(**values),
            tuned_smoothers=tuple({*self.tuned_smoothers} - {self.automatic.smoother}),
            **{name: value for name, value in values.items() if name not in model_values},
        )

    def select_model(self, neural_model_name: str | None) -> Self:
        """Return a copy that uses the named neural model or, for `None`, the n-gram model.

        An automatic prompt becomes due, so that it is recomputed for that model.
        """
        is_due = self.automatic.due or self.automatic.prompt is not None
        return replace(
            self,
            model_kind="ngram" if neural_model_name is None else "neural",
            neural_model=neural_model_name or self.neural_model,
            automatic=replace(self.automatic, due=is_due),
        )

    def _list_automatic_values(self) -> list[tuple[str, Any]]:
        return [(name, attrgetter(path)(self)) for name, path in AUTOMATIC_PATHS.items()]

    def get_tuned_smoother(self, smoother_class: type[Smoother]) -> Smoother:
        """Return the last used instance of `smoother_class`, or one with default parameters."""
        return next(
            (smoother for smoother in self.tuned_smoothers if type(smoother) is smoother_class),
            smoother_class(),
        )

    def select_example(self, name: str) -> Self:
        """Return a copy whose corpus is the example `name`."""
        return self.replace_source(Source.from_example(name))

    def with_text(self, text: str, reading: Reading | None = None) -> Self:
        """Return a copy whose corpus is `text`.

        An example's prompt is cleared, and a prompt that the user typed is kept.

        Args:
            text: The corpus, at most `LIMITS.text_bytes` as UTF-8 (20 MB by default).
            reading: How to split and tokenize `text`. Defaults to `Reading()`.

        Returns:
            The new settings. If the corpus changed, the view fields that depend on it are reset.

        Raises:
            PlaygroundError: If `text` exceeds the limit.

        Examples:
            >>> from playground.settings import Settings
            >>> Settings().with_text("I am Sam.").source.text.content
            'I am Sam.'
        """
        return self.replace_source(Source.from_text(text, reading))

    def replace_source(self, source: Source) -> Self:
        """Return a copy whose corpus is `source`.

        A new example sets its prompt. The user's text keeps the prompt, unless that is the
        previous example's.
        """
        prompt, previous_example = self.prompt, self.source.example
        if source.example and source.example != previous_example:
            prompt = EXAMPLES[source.example].prompt
        elif (
            not source.example and previous_example and prompt == EXAMPLES[previous_example].prompt
        ):
            prompt = ""
        automatic, views = self.automatic, self.views
        if source != self.source:
            views = views.reset_corpus_fields()
            if automatic.list_active_names():
                is_user_prompt = automatic.prompt is None and prompt == self.prompt
                automatic = replace(automatic, prompt=None if is_user_prompt else prompt, due=True)
        return replace(self, source=source, prompt=prompt, views=views, automatic=automatic)

    def remove_text(self, fingerprint: str, fallback: Source) -> Self:
        """Return a copy without the text `fingerprint`. As the corpus, `fallback` replaces it."""
        text = Text.from_fingerprint(fingerprint)
        views = self.views.map_fields(
            lambda field_knob, value: field_knob.default if value == text else value
        )
        experiment = replace(self, views=views)
        return experiment.replace_source(fallback) if self.source.text == text else experiment

    def find_entry(self, slot: int | None) -> Entry | None:
        """Return the entry in `slot`, or `None` if there is none."""
        return next((entry for entry in self.strategies if entry.slot == slot), None)

    def get_entry_path(self, entry: Entry) -> str:
        """Return the dotted path of `entry`, such as `strategies.2`."""
        return f"strategies.{self.strategies.index(entry)}"

    def add_strategy(self, method: Strategy | Beam, name: str = "", on_step: bool = True) -> Self:
        """Return a copy with `method` appended to the strategies, in the first free slot."""
        if (count := len(self.strategies) + 1) > MAX_STRATEGY_COUNT:
            raise PlaygroundError("limits.strategies", amount=count, limit=MAX_STRATEGY_COUNT)
        slot = next(slot for slot in range(SLOT_COUNT) if self.find_entry(slot) is None)
        entries = *self.strategies, Entry(slot, method, name, on_step)
        return replace(self, strategies=entries, views=self.views.add_slot(slot))

    def remove_strategy(self, slot: int) -> Self:
        """Return a copy without the entry in `slot`."""
        entries = tuple(entry for entry in self.strategies if entry.slot != slot)
        return replace(self, strategies=entries)

    def replace_strategies(self, entries: tuple[Entry, ...]) -> Self:
        """Return a copy with `entries`. To the views, a slot whose method changed is a new one."""
        previous_pairs = {(entry.slot, entry.method) for entry in self.strategies}
        new_slots = [
            entry.slot for entry in entries if (entry.slot, entry.method) not in previous_pairs
        ]
        views = self.views.remove_slots(new_slots)
        return replace(self, strategies=entries, views=reduce(Views.add_slot, new_slots, views))
