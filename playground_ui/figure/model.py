"""A figure as data: a layout with named slots, and the frame that fills them."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
from markupsafe import Markup

from playground.knobs import Knob
from playground.settings import Settings
from playground_ui.locale.language import t
from playground_ui.runtime import theme

Frame: TypeAlias = dict[str, str]
"""By slot name: escaped HTML for a part, or the result of `encode_chart` for a chart."""
Columns: TypeAlias = dict[str, list[Any]]
Table: TypeAlias = pd.DataFrame | pa.Table | Columns
Tables: TypeAlias = pd.DataFrame | pa.Table | Mapping[str, Table]
"""A chart's tables by name. A single one is called "rows"."""
Datum: TypeAlias = dict[str, Any]
"""The fields of a clicked mark."""

LAST_POSITION_SLOT = "last"
"""A timeline's frame holds its last position here, once that is known."""


@dataclass(frozen=True)
class Chart:
    """A Vega-Lite chart and its interactions. Its data comes from the frame."""

    specification: str
    """Vega-Lite JSON that reads named tables and holds no data."""
    data_table: tuple[str, list[tuple[str, str]] | None]
    """The table that "Show data" lists, and its (field, title) pairs or None for all columns."""
    alt_text: str
    height: int
    max_width: int | None = None
    click_fields: tuple[str, ...] = ()
    """A click on a mark that has all of these fields passes them to `on_click`."""
    on_click: Callable[[Datum], object] | None = None
    seek_field: str | None = None
    """A click on a mark that has this field moves the page's cursor to its value."""


@dataclass(frozen=True)
class FrameSource:
    """The frames of one control: `build_frame(settings)` with each of its values at `path`.

    Visitors share frames, so `build_frame` may depend only on its argument, the language and the
    theme, and `settings` should hold nothing that it ignores.
    """

    build_frame: Callable[[Settings], Frame]
    settings: Settings
    path: str = ""
    cursor_path: str | None = None
    """The path of the page's cursor in the settings, if these frames depend on it."""


@dataclass(frozen=True)
class Control:
    """A slider if the layout has a slot of its name. It may also be the page's one cursor."""

    label: str
    help: str
    value: float
    knob: Knob
    on_change: Callable[[Any], object]
    """Receives a number or the string that was typed."""
    source: FrameSource | None = None
    is_live: bool = False
    """Whether each move of a drag is sent if there are no frames."""
    prefetch_count: int | None = None
    """The number of frames prefetched on each side. Setting it makes the control a cursor."""

    @property
    def is_cursor(self) -> bool:
        """Whether the control is the page's position in a timeline."""
        return self.prefetch_count is not None


@dataclass(frozen=True)
class Figure:
    """An HTML layout, and the content, charts and controls of its slots."""

    layout: Markup
    frame: Frame = field(default_factory=dict)
    charts: Mapping[str, Chart] = field(default_factory=dict)
    controls: Mapping[str, Control] = field(default_factory=dict)
    """The controls by name. Names of charts and controls must be unique on the page."""
    on_select: Callable[[str], object] | None = None
    """Receives a clicked element's `data-pick`, prefixed by any ancestor's `data-scope` and ":"."""

    def to_dict(self, name: str, source_keys: Mapping[str, str]) -> dict[str, Any]:
        """Return the JSON values for `Page.render`, given each control's source key by name."""
        return {
            "name": name,
            "layout": str(self.layout),
            "frame": self.frame,
            "charts": {slot: _serialize_chart(chart) for slot, chart in self.charts.items()},
            "controls": {
                slot: _serialize_control(control) | {"source": source_keys.get(slot)}
                for slot, control in self.controls.items()
            },
        }


def create_slot(name: str) -> Markup:
    """Return the element of a layout that the part, chart or slider `name` fills."""
    return Markup('<div data-slot="{}"></div>').format(name)


def encode_chart(tables: Tables, **size: int) -> str:
    """Return a chart's entry in a frame. `size` may set its `width` and `height` in pixels."""
    columns = {
        name: [*to_columns(table).items()] for name, table in to_named_tables(tables).items()
    }
    content = {"tables": columns, **size}
    try:
        return json.dumps(content, separators=(",", ":"), allow_nan=False)
    except ValueError:  # JSON has no NaN or infinity. Vega skips null as it would those.
        for _, values in (column for table in columns.values() for column in table):
            values[:] = (None if _is_nonfinite(value) else value for value in values)
        return json.dumps(content, separators=(",", ":"))


def to_named_tables(tables: Tables) -> Mapping[str, Table]:
    """Return `tables` by name. A single table is named "rows"."""
    return tables if isinstance(tables, Mapping) else {"rows": tables}


def to_columns(table: Table) -> Columns:
    """Return `table` as a list of Python values for each column."""
    if isinstance(table, pd.DataFrame):
        return {str(name): column.tolist() for name, column in table.items()}
    return table.to_pydict() if isinstance(table, pa.Table) else table


def _is_nonfinite(value: object) -> bool:
    return isinstance(value, float) and not math.isfinite(value)


def _serialize_chart(chart: Chart) -> dict[str, Any]:
    return {
        "specification": chart.specification,
        "listing": chart.data_table,
        "alt": chart.alt_text,
        "height": chart.height,
        "maxWidth": chart.max_width,
        "clickFields": chart.click_fields if chart.on_click else (),
        "seekField": chart.seek_field,
        "dataLabel": t("figures.show_data"),
        "isDark": theme.is_dark(),
    }


def _serialize_control(control: Control) -> dict[str, Any]:
    return {
        "label": control.label,
        "exactLabel": t("frame.exact_value", label=control.label),
        "help": control.help,
        "value": control.value,
        "low": control.knob.slider_range[0],
        "high": control.knob.slider_range[1],
        "step": control.knob.step,
        "isInteger": control.knob.item_type is int,
        "isLive": control.is_live,
        "isCursor": control.is_cursor,
        "prefetchCount": control.prefetch_count,
    }
