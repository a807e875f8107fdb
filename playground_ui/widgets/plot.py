"""Altair charts whose specification is built once and rendered with new data on every rerun.

A chart builder references named tables and holds no data. `render_chart` renders its chart on a
page, and `build_standalone_chart` embeds the tables for use outside Streamlit.
"""

import json
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, Self, TypeAlias

import altair as alt

from playground_ui.figure.model import (
    Chart,
    Figure,
    Tables,
    create_slot,
    encode_chart,
    to_columns,
    to_named_tables,
)
from playground_ui.figure.streamlit_host import render_figure
from playground_ui.runtime.cache import call_cached_for_display
from playground_ui.widgets import palette

Layers: TypeAlias = alt.LayerChart | alt.FacetChart
"""The declared return type of `alt.layer`."""
_Spec: TypeAlias = dict[str, Any]

_DataTableSpec: TypeAlias = tuple[str, list[tuple[str, str]] | None]

_AUTOSIZE_FIT = {"type": "fit", "contains": "padding"}


class _Chart(alt.Chart):
    """A chart with a faster `encode`: Altair hashes its whole schema for each untyped channel."""

    def encode(self, *typed_channels: Any, **channels: Any) -> Self:
        """Convert string and value `channels` to their channel classes, then encode them."""
        for name, encoding in channels.items():
            class_name = name[0].upper() + name[1:]
            if isinstance(encoding, str):
                channels[name] = getattr(alt, class_name)(encoding)
            elif isinstance(encoding, dict) and list(encoding) == ["value"]:
                channels[name] = getattr(alt, f"{class_name}Value")(**encoding)
        return super().encode(*typed_channels, **channels)


def create_base_chart(table_name: str = "rows") -> alt.Chart:
    """Create a chart that reads the table `table_name`. Fields need a type, as in "p:Q"."""
    return _Chart(alt.NamedData(table_name))


def create_chart(
    build: Callable[..., Any], *arguments: Hashable, alt: str, height: int, **options: Any
) -> Chart:
    """Return the chart `build(*arguments)`, which is cached per language and theme.

    `alt` is the alternative text, and `options` are further fields of `Chart`. Without a
    `listing` option, "Show data" lists the fields of the longest tooltip.
    """
    specification, listing = call_cached_for_display(_compile_for_page, build, *arguments)
    return Chart(specification, options.pop("listing", listing), alt, height, **options)


def render_chart(
    build: Callable[..., Any], *arguments: Hashable, data: Tables | str, key: str, **options: Any
) -> None:
    """Render `create_chart` in the slot `key`. `data` is its tables, raw or already encoded."""
    frame = {key: data if isinstance(data, str) else encode_chart(data)}
    chart = create_chart(build, *arguments, **options)
    render_figure(Figure(create_slot(key), frame, {key: chart}), key)


def build_standalone_chart(chart: Any, data: Tables, *, width: int, height: int) -> alt.LayerChart:
    """Return `chart` with the tables of `data` embedded, for display or saving in a notebook."""
    datasets = {}
    for name, table in to_named_tables(data).items():
        columns = to_columns(table)
        rows = zip(*columns.values(), strict=True)
        datasets[name] = [dict(zip(columns, row, strict=True)) for row in rows]
    overrides = {"datasets": datasets, "width": width, "height": height}
    spec = {"autosize": _AUTOSIZE_FIT} | _build_specification(chart) | overrides
    return alt.LayerChart.from_dict(
        spec | {"background": palette.get_role_colour("paper")}, validate=False
    )


def build_conditional_expression(condition: str, if_true: object, if_false: object) -> Any:
    """Return the Vega expression `condition ? if_true : if_false` for two constants."""
    return alt.expr(f"{condition} ? {if_true!r} : {if_false!r}")


def build_tooltips(**titles: str) -> list[alt.Tooltip]:
    """Return a tooltip line per text field in `titles`. They are also the "Show data" columns."""
    return [alt.Tooltip(f"{field}:N", title=title) for field, title in titles.items()]


def escape_category(text: str) -> str:
    """Make user-supplied `text` safe as a value in the domain of a scale.

    Vega uses such values as object keys, which cannot be `__proto__`. An invisible word joiner
    changes that key.
    """
    return f"{text}\u2060" if text == "__proto__" else text


def encode_strategy_colour(
    labels: Mapping[int, str], field: str = "strategy", **options: Any
) -> alt.Color:
    """Return a colour encoding of `field`, whose values are `labels`, keyed by slot."""
    return alt.Color(
        f"{field}:N",
        scale=_build_slot_scale(labels, palette.get_slot_colour),
        title=None,
        **options,
    )


def encode_strategy_shape(
    labels: Mapping[int, str], field: str = "strategy", **options: Any
) -> alt.Shape:
    """Return a shape encoding of `field`, whose values are `labels`, keyed by slot."""
    return alt.Shape(
        f"{field}:N", scale=_build_slot_scale(labels, palette.get_slot_shape), title=None, **options
    )


def _build_slot_scale(labels: Mapping[int, str], get_style: Callable[[int], str]) -> alt.Scale:
    return alt.Scale(
        domain=list(map(escape_category, labels.values())), range=list(map(get_style, labels))
    )


def _build_specification(chart: Any) -> _Spec:
    """Convert `chart` to a layered Vega-Lite specification with the shared defaults."""
    layered = chart if isinstance(chart, alt.LayerChart) else alt.layer(chart)
    spec: _Spec = layered.to_dict(validate=False)
    config = spec.setdefault("config", {})
    for size in ("continuousWidth", "continuousHeight"):
        config.get("view", {}).pop(size, None)
    for mark in ("text", "rule"):
        config.setdefault(mark, {}).setdefault("color", palette.get_role_colour("ink"))
    # Never hide the labels of a band axis: they are all that identifies its rows.
    config.setdefault("axisYBand", {}).setdefault("labelOverlap", False)
    return spec


def _compile_for_page(
    build: Callable[..., Any], *arguments: Hashable
) -> tuple[str, _DataTableSpec]:
    spec: _Spec = {"autosize": _AUTOSIZE_FIT, "background": "transparent"}
    spec |= _build_specification(build(*arguments))
    for section, defaults in _create_page_config().items():
        spec["config"][section] = defaults | spec["config"].get(section, {})
    return json.dumps(spec, separators=(",", ":")), _find_longest_tooltip(spec)


def _create_page_config() -> dict[str, dict[str, Any]]:
    muted = palette.get_role_colour("muted")
    text_style = {
        "labelColor": muted,
        "labelFontSize": 12,
        "titleColor": muted,
        "titleFontSize": 13,
        "titleFontWeight": 400,
    }
    line_style = {
        "gridColor": palette.get_role_colour("faint"),
        "gridOpacity": 0.55,
        "ticks": False,
        "domain": False,
    }
    spacing = {"labelPadding": 8, "titlePadding": 10, "labelSeparation": 4, "labelLimit": 100}
    return {
        "axis": text_style | line_style | spacing | {"labelFlush": True, "labelOverlap": True},
        "axisX": {"grid": False},
        "legend": text_style,
        "title": {
            "color": palette.get_role_colour("ink"),
            "subtitleColor": muted,
            "anchor": "start",
        },
        "view": {"stroke": None},
    }


def _iterate_layers(spec: _Spec, name: str = "") -> Iterator[tuple[_Spec, str]]:
    """Yield `spec` and its nested layers, each with the name of the table that it reads."""
    name = spec.get("data", {}).get("name", name)
    yield spec, name
    for layer in spec.get("layer", ()):
        yield from _iterate_layers(layer, name)


def _find_longest_tooltip(spec: _Spec) -> _DataTableSpec:
    """Return the table name and the (field, title) pairs of the longest tooltip in `spec`."""
    table_name, longest = "rows", list[dict[str, str]]()
    for layer, name in _iterate_layers(spec):
        lines = layer.get("encoding", {}).get("tooltip") or []
        lines = lines if isinstance(lines, list) else [lines]
        if len(lines) > len(longest):
            table_name, longest = name, lines
    return table_name, [(line["field"], line.get("title") or line["field"]) for line in longest]
