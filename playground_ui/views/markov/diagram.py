"""The state diagram as SVG: a row of states, with forward transitions above and backward below.

Only the states' probabilities and colours depend on the step, so a frame contains only the states.
"""

import math
from typing import NamedTuple

from markupsafe import escape

from playground.markov.chain import ChainTrajectory
from playground.text import END, START
from playground_ui import t
from playground_ui.views.markov.charts import format_state_label
from playground_ui.widgets import formats, markup, palette
from playground_ui.widgets.markup import Markup

STATES_SLOT = "markov-states"
MAX_LABEL_LENGTH = 14
_BOX_HEIGHT, _BOX_GAP, _LEVEL_HEIGHT, _MARGIN = 42, 12, 17, 10
"""Lengths in pixels."""
_TEXT_CONTRAST_THRESHOLD = 0.6
"""The shade above which a state's text uses the background colour."""

_DIAGRAM_TEMPLATE = Markup(
    '<div class="pg-scroller"><svg class="markov-diagram" role="group" aria-label="{alt}" '
    'viewBox="0 {top} {width} {height}" text-anchor="middle" '
    'style="min-width:{min_width}px;max-width:{max_width}px">{moves}<g data-slot="{slot}"></g>'
    "</svg></div>"
)
_TRANSITION_TEMPLATE = Markup(
    '<g class="move"><title>{title}</title><path d="{path}" fill="none" stroke="{colour}" '
    'stroke-width="{thickness:.2f}" opacity="0.55"/><path d="{arrow}" fill="{colour}"/></g>'
)
_TRANSITION_LABEL_TEMPLATE = Markup(
    '<text x="{:.0f}" y="{:.0f}" font-size="12" fill="{}" stroke="{}" stroke-width="5" '
    'paint-order="stroke" aria-hidden="true">{}</text>'
)
_STATE_TEMPLATE = (  # `Markup.format` would take most of a frame's time.
    '<g class="state" fill="{ink}" transform="translate({x:.0f})"><title>{name}</title>'
    '<rect x="{left:.0f}" width="{width:.0f}" height="{height}" rx="8" fill="{fill}" '
    'stroke="{stroke}"/><text y="18" font-size="14" font-weight="600">{label}</text>'
    '<text y="34" font-size="13">{share}</text></g>'
)


class Box(NamedTuple):
    """A state's label and horizontal extent, in pixels."""

    label: str
    x: float
    """The x coordinate of the box's centre."""
    width: float


def create_diagram(walk: ChainTrajectory) -> Markup:
    """Return the SVG of the transitions, with the slot that `create_states` fills."""
    boxes, muted_colour = lay_out_states(walk), palette.get_role_colour("muted")
    transitions = list(walk.edges.itertuples(index=False))
    levels = assign_levels(
        [(boxes[source].x, boxes[target].x) for source, target, _ in transitions]
    )
    arcs, labels = [], []
    for (source, target, p), level in zip(transitions, levels, strict=True):
        # A forward arc starts right of a box's centre and ends left of one; backward, the reverse.
        side = 1 if level > 0 else -1
        start, end = boxes[source].x + 10 * side, boxes[target].x - 10 * side
        y = 0 if level > 0 else _BOX_HEIGHT
        apex = y - level * _LEVEL_HEIGHT - 8 * side
        bend = math.copysign(min(abs(end - start) / 2, abs(y - apex)), end - start)
        path = (
            f"M{start:.0f} {y}Q{start:.0f} {apex} {start + bend:.0f} {apex}"
            f"H{end - bend:.0f}Q{end:.0f} {apex} {end:.0f} {y - 6 * side}"
        )
        arrow, number = f"M{end:.0f} {y}l-4.5 {-8 * side}h9z", formats.format_number(p, 2)
        title = f"{format_state_label(walk, source)} → {format_state_label(walk, target)}: {number}"
        style = {"colour": muted_colour, "thickness": 0.8 + 2.4 * p}
        arcs.append(_TRANSITION_TEMPLATE.format(title=title, path=path, arrow=arrow, **style))
        position = (start + end) / 2, apex + 4
        labels.append(
            _TRANSITION_LABEL_TEMPLATE.format(
                *position, muted_colour, palette.get_role_colour("paper"), number
            )
        )
    top = -max([0, *levels]) * _LEVEL_HEIGHT - 2 * _MARGIN
    bottom = _BOX_HEIGHT - min([0, *levels]) * _LEVEL_HEIGHT + 2 * _MARGIN
    width = math.ceil(max(box.x + box.width / 2 for box in boxes.values()) + 1)
    return _DIAGRAM_TEMPLATE.format(
        alt=t("markov.diagram.alt"),
        top=top,
        width=width,
        height=bottom - top,
        min_width=round(0.8 * width),
        max_width=round(1.2 * width),
        moves=markup.join_html([*arcs, *labels]),
        slot=STATES_SLOT,
    )


def create_states(walk: ChainTrajectory, step: int) -> Markup:
    """Return each state's box with its probability at `step`."""
    probabilities, states = walk.states[step].to_dict(), []
    for token, box in lay_out_states(walk).items():
        shade = math.sqrt(max(probabilities[token], 0))
        state = _STATE_TEMPLATE.format(
            name=escape(format_state_label(walk, token)),
            label=escape(box.label),
            share=escape(formats.format_adaptive_percent(probabilities[token])),
            left=-box.width / 2,
            height=_BOX_HEIGHT,
            fill=palette.interpolate_ramp(shade),
            ink=palette.get_role_colour("paper" if shade > _TEXT_CONTRAST_THRESHOLD else "ink"),
            stroke=palette.get_role_colour("ink" if token in (START, END) else "faint"),
            x=box.x,
            width=box.width,
        )
        states.append(state)
    return Markup("".join(states))


def lay_out_states(walk: ChainTrajectory) -> dict[str, Box]:
    """Return a box for each token, in the order in which the chain reaches them, `</s>` last."""
    boxes, left = {}, 1.0
    for token in sorted(walk.states.index, key=lambda token: token == END):
        name = format_state_label(walk, token)
        text = name if len(name) <= MAX_LABEL_LENGTH else name[: MAX_LABEL_LENGTH - 1] + "…"
        width = 14 + 14 * max(formats.estimate_text_width(text), 2.9)
        boxes[token] = Box(text, left + width / 2, width)
        left += width + _BOX_GAP
    return boxes


def assign_levels(spans: list[tuple[float, float]]) -> list[int]:
    """Return a level for each (start, end) span, negative if the span runs backwards.

    Overlapping spans get different levels, and the shorter span's level is nearer to 0.
    """
    levels: dict[int, int] = {}
    for index in sorted(
        range(len(spans)), key=lambda index: abs(spans[index][1] - spans[index][0])
    ):
        start, end = spans[index]
        side, (low, high) = 1 if start <= end else -1, sorted((start, end))
        overlapping_levels = (
            side * level
            for other_index, level in levels.items()
            if (min(spans[other_index]) < high and low < max(spans[other_index]))
            or low <= spans[other_index][0] == spans[other_index][1] <= high
        )
        levels[index] = side * (max([0, *overlapping_levels]) + 1)
    return [levels[index] for index in range(len(spans))]
