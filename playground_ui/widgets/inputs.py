"""Widgets that are bound to one path of the settings.

Each returns the current value. `key` is needed only if one path is rendered twice on a page.
`source` provides the frames for a slider drag. Its `path` defaults to the slider's.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypeVar

import streamlit as st

from playground.knobs import Knob, Method
from playground.ngram import AddK, BackoffModel, Smoother
from playground.settings import Settings, Text
from playground.settings.limits import LIMITS
from playground.settings.paths import get_path_knob, get_path_value, replace_path_value
from playground_ui.figure.model import Control, FrameSource
from playground_ui.locale.language import t
from playground_ui.runtime import assets, state
from playground_ui.runtime.binding import bind_widget as bind_widget
from playground_ui.runtime.binding import build_widget_arguments
from playground_ui.runtime.cache import call_cached
from playground_ui.widgets import labels, markup
from playground_ui.widgets.number_parsing import submit_number
from playground_ui.widgets.slider import create_control, render_slider

Option = TypeVar("Option")

COSTLY_PAGES = {"sparsity", "compare", "tradeoffs"}
"""Pages that rerun when a slider is released, but not while it is dragged."""
MAX_EDITABLE_CHARACTERS = 200_000
"""The longest text in a text area, whose contents the browser sends with every rerun."""

_mount_single_click = assets.register_component("widgets/single_click.js")


def render_setting_slider(
    path: str, label: str, help: str, *, key: str | None = None, **options: Any
) -> Any:
    """Render `create_slider(path, label, help, **options)` and return its value."""
    control = create_slider(path, label, help, **options)
    render_slider(control, key or path)
    return control.value


def create_slider(
    path: str,
    label: str,
    help: str,
    *,
    live: bool = True,
    span: tuple[float, float] | None = None,
    step: float | Literal["log"] | None = None,
    source: FrameSource | None = None,
    **options: Any,
) -> Control:
    """Create the `Control` of a slider for the setting at `path`.

    `span` and `step` override the range and step that the field declares. `options` are further
    fields of `Control`.
    """
    knob = get_path_knob(state.get_settings(), path)
    step_size = None if step == "log" else step or knob.step
    knob = replace(knob, slider_range=span or knob.slider_range, step=step_size)
    options |= {"is_live": live, "source": source and replace(source, path=source.path or path)}
    return create_control(
        label, state.get_value(path), knob, _create_path_writer(path), help=help, **options
    )


def render_toggle(
    path: str, label: str, help: str, *, key: str | None = None, **options: Any
) -> bool:
    """Render a toggle for the boolean setting at `path`."""
    value: bool = state.get_value(path)
    st.toggle(
        label,
        value,
        help=help,
        **bind_widget(key or path, value, _create_path_writer(path)),
        **options,
    )
    return value


def render_integer_input(
    path: str, label: str, help: str, *, key: str | None = None, **options: Any
) -> int:
    """Render a number box for the integer setting at `path`."""
    value: int = state.get_value(path)
    knob = get_path_knob(state.get_settings(), path)
    render_number_box(
        label, value, knob, _create_path_writer(path), help=help, key=key or path, **options
    )
    return value


def render_number_box(
    label: str,
    value: float,
    knob: Knob,
    on_change: Callable[[Any], object],
    *,
    key: str,
    **options: Any,
) -> None:
    """Render a box that passes `on_change` a number valid for `knob`.

    It is a text box, since `st.number_input` reads "10.000" as 10 and "0,5" as 5.
    """
    binding = bind_widget(
        key, str(value), partial(submit_number, label=label, knob=knob, on_change=on_change)
    )
    st.text_input(label, str(value), autocomplete="off", **binding, **options)


def render_setting_select(
    path: str,
    label: str,
    options: Mapping[Option, str],
    help: str,
    *,
    key: str | None = None,
    **widget_options: Any,
) -> Option:
    """Render a selector for the setting at `path`. `options` maps each value to its label."""
    value: Option = state.get_value(path)
    render_select(
        label,
        options,
        value,
        _create_path_writer(path),
        help=help,
        key=key or path,
        **widget_options,
    )
    return value


def render_select(
    label: str,
    options: Mapping[Option, str],
    value: Option,
    on_change: Callable[[Option], object],
    *,
    key: str,
    buttons: bool = False,
    **widget_options: Any,
) -> None:
    """Render a select box, or a segmented control if `buttons` is true.

    Only the select box shows labels literally, as user-supplied text requires.
    """
    values_by_label = _index_by_label(options)
    names = list(values_by_label)
    selected_name = next((name for name in names if values_by_label[name] == value), None)
    # The browser identifies an option by its label, so the key must change with the labels.
    binding = bind_widget(
        f"{key}:{hash(tuple(names))}",
        selected_name,
        lambda name: name in values_by_label and on_change(values_by_label[name]),
    )
    if buttons:
        st.segmented_control(
            label, names, default=selected_name, required=True, **binding, **widget_options
        )
    else:
        index = None if selected_name is None else names.index(selected_name)
        st.selectbox(label, names, index, **binding, **widget_options)


def render_text_input(
    path: str, label: str, help: str, *, key: str | None = None, **options: Any
) -> str:
    """Render a single-line input for the `str` setting at `path`."""
    value: str = state.get_value(path)
    st.text_input(
        label,
        value,
        help=help,
        **bind_widget(key or path, value, _create_path_writer(path)),
        **options,
    )
    return value


def render_setting_text_area(
    path: str, label: str, help: str, *, key: str | None = None, **options: Any
) -> Text:
    """Render a text area for the `Text` setting at `path`."""
    value: Text = state.get_value(path)

    def write_text(content: str) -> None:
        state.edit_settings(lambda settings: replace_path_value(settings, path, Text(content)))

    render_text_area(label, value.content, write_text, key=key or path, help=help, **options)
    return value


def render_text_area(
    label: str, content: str, on_change: Callable[[str], object], *, key: str, **options: Any
) -> None:
    """Render a text area that keeps the user's input even if `on_change` rejects it."""
    if len(content) > MAX_EDITABLE_CHARACTERS:
        options["placeholder"] = t("frame.long_text", characters=len(content))
    displayed_text = content if len(content) <= MAX_EDITABLE_CHARACTERS else ""
    has_changed = st.session_state.get(f"{key}:showing") != hash(content)
    st.session_state[f"{key}:showing"] = hash(content)
    binding = (
        bind_widget(key, displayed_text, on_change)
        if has_changed
        else build_widget_arguments(key, displayed_text, on_change)
    )
    st.text_area(label, displayed_text, **binding, **options)


def suppress_double_clicks(container_key: str) -> None:
    """Treat a double click as one click on the buttons in the container `container_key`."""
    _mount_single_click(key=f"single-clicks-{container_key}", data={"within": container_key})


def render_knobs(
    path: str,
    *,
    is_advanced: bool = False,
    is_live: bool = True,
    key: str | None = None,
    source: FrameSource | None = None,
) -> None:
    """Render a control for each knob of the `Method` at `path` that matches `is_advanced`.

    `source.path`, if set, is the path of the method.
    """
    method: Method = state.get_value(path)
    for name, knob in method.get_knobs().items():
        if knob.is_advanced == is_advanced:
            knob_source = source and replace(source, path=f"{source.path or path}.{name}")
            render_knob(
                f"{path}.{name}", is_live=is_live, key=key and f"{key}.{name}", source=knob_source
            )


def describe_knob(path: str) -> tuple[str, str]:
    """Return the catalogue's label and help for one knob of a `Method`."""
    method_path, name = path.rsplit(".", 1)
    method: Method = state.get_value(method_path)
    return labels.format_knob_name(method, name), t(
        f"methods.{type(method).__name__}.knobs.{name}.help"
    )


def render_knob(
    path: str, *, is_live: bool = True, key: str | None = None, source: FrameSource | None = None
) -> None:
    """Render the control for the knob at `path`, according to its type."""
    method_path, name = path.rsplit(".", 1)
    method: Method = state.get_value(method_path)
    (label, help), key = describe_knob(path), f"{key or path}:{type(method).__name__}"
    knob, value, write_value = (
        method.get_knobs()[name],
        state.get_value(path),
        _create_path_writer(path),
    )
    if knob.item_type is bool:
        render_toggle(path, label, help, key=key)
    elif knob.is_scalar:
        render_setting_slider(path, label, help, live=is_live, key=key, source=source)
    elif knob.item_type is str:
        formatted_value = labels.format_knob_value(value)
        binding = bind_widget(
            key, formatted_value, lambda text: write_value(labels.parse_escaped_strings(text))
        )
        st.text_input(label, formatted_value, help=f"{help} {t('frame.strings')}", **binding)
    else:
        _render_order_sliders(path, knob, source, label=label, help=help, key=key, is_live=is_live)


def _render_order_sliders(
    path: str, knob: Knob, source: FrameSource | None, *, label: str, key: str, **options: Any
) -> None:
    """Render a slider per model order. A shorter tuple is padded with its last value."""
    order, write_value = state.get_settings().model.order, _create_path_writer(path)

    def get_values() -> tuple[float, ...]:
        values: tuple[float, ...] = state.get_value(path)
        return values + values[-1:] * (order - len(values))

    def write_item(index: int, value: float) -> None:
        values = get_values()
        write_value((*values[:index], value, *values[index + 1 :]))

    with st.container(gap="xxsmall"):
        for index, value in enumerate(get_values()[:order]):
            if source:
                padded_settings = replace_path_value(source.settings, path, get_values())
                options["source"] = replace(
                    source, settings=padded_settings, path=f"{path}.{index}"
                )
            name = t("frame.of_order", label=label, order=index + 1)
            control = create_control(name, value, knob, partial(write_item, index), **options)
            render_slider(control, f"{key}:{index}")


def render_smoother_select() -> None:
    """Render the smoother menu. Reselecting a smoother restores its last parameter values."""
    current_class = type(state.get_settings().model.smoother)
    render_select(
        t("frame.smoother.label"),
        {cls: labels.format_method_name(cls) for cls in Smoother.get_subclasses().values()}
        | {AddK: t("methods.AddK.menu")},
        current_class,
        lambda smoother_class: state.set_value(
            "model.smoother", state.get_settings().get_tuned_smoother(smoother_class)
        ),
        key="model.smoother",
        help=t(f"methods.{current_class.__name__}.about"),
    )


def render_prompt_input(**options: Any) -> str:
    """Render the shared prompt input, with a caption that lists its out-of-vocabulary words."""
    label, help = t("frame.prompt.label"), t("frame.prompt.help")
    with st.container(gap="xsmall", width=options.pop("width", "stretch")):
        value = render_text_input(
            "prompt", label, help, placeholder=t("frame.prompt.empty"), **options
        )
        is_ngram = state.get_settings().model_kind == "ngram"  # A neural model has no unknowns.
        if is_ngram and (
            unknown_words := call_cached(_find_unknown_words, state.get_backoff_model(), value)
        ):
            markup.render_caption(
                t("frame.prompt.unknown"), " ", markup.create_chip_row(unknown_words, "unknown")
            )
    return value


def render_length_slider(*, is_live: bool = False) -> int:
    """Render the slider for `max_new_tokens`."""
    span = 1, min(60, LIMITS.new_tokens)
    label, help = t("frame.length.label"), t("frame.length.help")
    return int(render_setting_slider("max_new_tokens", label, help, span=span, live=is_live))


def render_sample_count_slider() -> int:
    """Render the logarithmic slider for the number of samples."""
    span = min(10, LIMITS.samples), LIMITS.samples
    label, help = t("frame.samples.label"), t("frame.samples.help")
    return int(render_setting_slider("samples", label, help, span=span, step="log", live=False))


def render_seed_input(**options: Any) -> int:
    """Render the number box for the random seed."""
    return render_integer_input("seed", t("frame.seed.label"), t("frame.seed.help"), **options)


def _find_unknown_words(model: BackoffModel, prompt: str) -> list[str]:
    vocabulary = set(model.vocabulary)
    tokens = model.reading.tokens(prompt)
    return [token for token in dict.fromkeys(tokens) if token not in vocabulary]


def _index_by_label(options: Mapping[Option, str]) -> dict[str, Option]:
    return dict(zip(labels.deduplicate_labels(options.values()), options, strict=True))


def _create_path_writer(path: str) -> Callable[[Any], None]:
    """Return a setter for `path` that does nothing once its parent is removed or changes type."""

    def get_parent_type(settings: Settings) -> type | None:
        try:
            return type(get_path_value(settings, path.rpartition(".")[0] or path))
        except (AttributeError, IndexError):
            return None

    rendered_type = get_parent_type(state.get_settings())

    def write_value(value: Any) -> None:
        if get_parent_type(state.get_settings()) is rendered_type:
            state.set_value(path, value)

    return write_value
