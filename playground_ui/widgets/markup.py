"""HTML builders that escape user-supplied text.

Every function escapes a `str` and leaves a `Markup` unchanged, as does `Markup.format`.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Literal

import streamlit as st
from markupsafe import Markup as Markup
from markupsafe import escape

from playground.decoding.protocol import TextCodec
from playground.errors import PlaygroundError
from playground.text import END, START, UNKNOWN, Reading, format_token
from playground_ui.figure.model import Figure, create_slot
from playground_ui.figure.streamlit_host import render_figure
from playground_ui.locale import language
from playground_ui.runtime import jobs
from playground_ui.widgets import palette

ChipVariant = Literal["boundary", "prompt", "unseen", "unknown", "marked", "forced", "faded"]

CAPTION_TEMPLATE = Markup('<p class="pg-caption">{}</p>')
_MAX_TEXT_LENGTH = 160


def render_html(*parts: object) -> None:
    """Render the concatenation of `parts` in a `div`."""
    st.html(Markup("<div>{}</div>").format(join_html(parts)))


def join_html(parts: Iterable[object], separator: str = "") -> Markup:
    """Escape `parts` and join them with `separator`."""
    return escape(separator).join(map(escape, parts))


def render_caption(*parts: object) -> None:
    """Render the concatenation of `parts` as a caption paragraph."""
    st.html(CAPTION_TEMPLATE.format(join_html(parts)))


def render_notice(
    text: str, severity: Literal["info", "success", "warning", "error"] = "info"
) -> None:
    """Render `text` in a box that is coloured by `severity`."""
    st.html(create_notice(text, severity))


def create_notice(text: str, severity: str = "info") -> Markup:
    """Return the HTML of a notice, with the ARIA role that suits `severity`."""
    role = "alert" if severity == "error" else "status"
    return Markup('<div class="pg-notice {}" role="{}">{}</div>').format(severity, role, text)


def render_error(error: PlaygroundError, retry: Callable[[], object] | None = None) -> None:
    """Render the localized message of `error`, with a run button for a postponed job."""
    message = error.in_language(language.get_language())
    if not isinstance(error, jobs.JobPostponedError):
        render_notice(message, "error")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        render_notice(message)
        jobs.render_run_button(retry)


def render_heading(title: str, description: str = "") -> None:
    """Render a section heading with an optional caption."""
    render_html(create_heading(title, description))


def create_heading(title: str, description: str = "") -> Markup:
    """Return the HTML of a section heading with an optional caption."""
    return Markup('<h2 class="pg-heading">{}</h2>{}').format(
        title, description and CAPTION_TEMPLATE.format(description)
    )


def create_chip(
    token: str, *variants: ChipVariant, title: str = "", click_value: object = None
) -> Markup:
    """Return the HTML of one token. With `click_value`, it is a `render_clickable` button."""
    implied_variants = (
        ["boundary"] if token in (START, END) else ["unknown"] if token == UNKNOWN else []
    )
    classes = " ".join(["pg-chip", *implied_variants, *variants])
    tag, attributes = (
        ("span", "") if click_value is None else ("button", f' data-pick="{escape(click_value)}"')
    )
    tooltip = f' title="{escape(title)}"' if title else ""
    # An f-string, because a page has hundreds of chips and `Markup.format` is far slower.
    return Markup(
        f'<{tag} class="{classes}"{attributes}{tooltip}>{escape(format_token(token))}</{tag}>'
    )


def create_chip_row(tokens: Iterable[str], *variants: ChipVariant) -> Markup:
    """Return a wrapping row of chips. Tokens that are already `Markup` are used unchanged."""
    chips = (
        token if isinstance(token, Markup) else create_chip(token, *variants) for token in tokens
    )
    return Markup('<span class="pg-chips">{}</span>').format(join_html(chips))


def create_text_line(codec: TextCodec, tokens: Sequence[str]) -> Markup:
    """Return a caption with the end of the text that `tokens` spell; empty for word tokens."""
    if isinstance(codec, Reading) and codec.tokenizer.granularity == "word":
        return Markup()
    text = codec.join(tokens)
    suffix = "…" + text[-_MAX_TEXT_LENGTH:] if len(text) > _MAX_TEXT_LENGTH else text
    return Markup('<p class="pg-caption pg-as-text" dir="auto">{}</p>').format(suffix)


def create_strategy_label(slot: int, label: str) -> Markup:
    """Return the HTML of `label`, preceded by the coloured glyph of `slot`."""
    template = Markup('<span class="pg-shape" style="color:{}" aria-hidden="true">{}</span>')
    glyph = template.format(palette.get_slot_colour(slot), palette.get_slot_glyph(slot))
    return Markup('<span class="pg-strategy">{}{}</span>').format(glyph, label)


def create_statistics_row(values: Mapping[str, object]) -> Markup:
    """Return a row of statistics from `values`, which maps each label to its value."""
    items = (Markup("<div><dt>{}</dt><dd>{}</dd></div>").format(*item) for item in values.items())
    return Markup('<dl class="pg-figures">{}</dl>').format(join_html(items))


def create_table(
    header: Sequence[object],
    rows: Iterable[Sequence[object]],
    *,
    numeric_columns: Collection[int] = (),
    max_height: int | None = None,
) -> Markup:
    """Return an HTML table that right-aligns `numeric_columns` and scrolls past `max_height` px."""

    def format_row(tag: str, cells: Sequence[object]) -> str:
        elements = (
            f"<{tag}{' class=number' if column in numeric_columns else ''}>{escape(cell)}</{tag}>"
            for column, cell in enumerate(cells)
        )
        return f"<tr>{''.join(elements)}</tr>"

    body = "".join(format_row("td", row) for row in rows)
    scroll_attributes = f' style="max-height:{max_height:d}px" tabindex="0"' if max_height else ""
    content = f"<thead>{format_row('th', header)}</thead><tbody>{body}</tbody>"
    return Markup(f'<div class="pg-table"{scroll_attributes}><table>{content}</table></div>')


def render_clickable(content: str, on_click: Callable[[str], object] | None, *, key: str) -> None:
    """Render `content` in the slot `key`, which frames may replace.

    A click on an element with a `data-pick` attribute passes that attribute to `on_click`.
    """
    render_figure(Figure(create_slot(key), {key: escape(content)}, on_select=on_click), key)


def render_slot(name: str, frame: Mapping[str, str]) -> None:
    """Render the HTML that `frame` holds for the slot `name`."""
    render_clickable(frame[name], None, key=name)
