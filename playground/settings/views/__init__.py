"""Views: the settings of each page, as opposed to those that all pages share."""

from collections.abc import Callable, Container
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any, Self

from playground.knobs import Knob
from playground.settings.fields import get_field_knobs
from playground.settings.views.beam import BeamView
from playground.settings.views.compare import CompareView
from playground.settings.views.corpus import CorpusView
from playground.settings.views.heatmap import HeatmapView
from playground.settings.views.lessons import LessonsView
from playground.settings.views.markov import MarkovView
from playground.settings.views.score import ScoreView
from playground.settings.views.sparsity import SparsityView
from playground.settings.views.step import StepView
from playground.settings.views.tradeoffs import TradeoffsView


@dataclass(frozen=True)
class Views:
    """The view of each page. The order of the fields is the order of the menu."""

    corpus: CorpusView = CorpusView()
    lessons: LessonsView = LessonsView()
    heatmap: HeatmapView = HeatmapView()
    score: ScoreView = ScoreView()
    sparsity: SparsityView = SparsityView()
    markov: MarkovView = MarkovView()
    step: StepView = StepView()
    beam: BeamView = BeamView()
    compare: CompareView = CompareView()
    tradeoffs: TradeoffsView = TradeoffsView()

    def keep_page(self, page: str) -> Self:
        """Return a copy with every view reset, except that of `page` and the current lesson."""
        return type(self)(**{name: getattr(self, name) for name in (page, "lessons")})

    def reset_corpus_fields(self) -> Self:
        """Return a copy with every `of_corpus` field reset to its default."""
        return self.map_fields(lambda field_knob, _: field_knob.default, "of_corpus")

    def remove_slots(self, removed_slots: Container[int]) -> Self:
        """Return a copy without references to the strategies in `removed_slots`."""

        def remove_references(field_knob: Knob, value: Any) -> Any:
            if not isinstance(value, tuple | list):
                return field_knob.default if value in removed_slots else value
            remaining = tuple(
                item for item in value if getattr(item, "slot", item) not in removed_slots
            )
            return value if len(remaining) == len(value) else remaining or field_knob.default

        return self.map_fields(remove_references, "of_strategy")

    def add_slot(self, slot: int) -> Self:
        """Return a copy with `slot` appended to every `takes_new` field that is not `None`."""
        return self.map_fields(
            lambda _, slots: None if slots is None else (*slots, slot), "takes_new"
        )

    def map_fields(self, transform: Callable[[Knob, Any], Any], flag_name: str = "") -> Self:
        """Return a copy with each field of each view replaced by `transform(knob, value)`.

        `flag_name`, a boolean attribute of `Knob`, selects only the fields for which it is true.
        """
        changed_views: dict[str, Any] = {}
        for page, name, field_knob in _list_fields(flag_name):
            view = changed_views.get(page) or getattr(self, page)
            if (value := transform(field_knob, getattr(view, name))) is not getattr(view, name):
                changed_views[page] = replace(view, **{name: value})
        return replace(self, **changed_views) if changed_views else self


@cache
def _list_fields(flag_name: str) -> list[tuple[str, str, Knob]]:
    return [
        (page, name, field_knob)
        for page, view in vars(Views()).items()
        for name, field_knob in get_field_knobs(view.__class__).items()
        if not flag_name or getattr(field_knob, flag_name)
    ]


PAGES = tuple(field.name for field in fields(Views))
