"""Import and export of strategies as llama.cpp, vLLM and transformers settings."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from playground.decoding import Stage, Strategy, engines
from playground.decoding.engines import Translation
from playground.decoding.orders import ENGINES
from playground.errors import PlaygroundError
from playground_ui.locale.language import t
from playground_ui.runtime import messages
from playground_ui.widgets import inputs, labels, markup
from playground_ui.widgets.editor import session

_PLACEHOLDERS = {
    "llama.cpp": "--temp 0.7 --min-p 0.1",
    "vLLM": "temperature=0.7, top_p=0.9",
    "transformers": '{"do_sample": true, "temperature": 0.7}',
}
_ENGINE_KEY = "editor engine"
_OVERRIDDEN_DETECTION_KEY = "editor overridden detection"
_TEXT_KEY = "editor-pasted"


def render_import() -> None:
    """Render the paste box, the button that adds its strategy, and a preview of that strategy."""
    markup.render_caption(t("editor.paste.lead"))
    detected_engines = _detect_engines()
    engine = _resolve_import_engine(detected_engines)
    _render_engine_selector(engine, _override_detection)
    text = st.text_area(
        t("editor.paste.label"),
        key=_TEXT_KEY,
        placeholder=_PLACEHOLDERS[engine],
        help=t("editor.paste.help"),
        height=140,
    )
    # Pressing the button blurs the text area, which reruns the page. The click is lost if that
    # moves or replaces the button, so it has a constant key and precedes the preview.
    button_container = st.container()
    problems: tuple[PlaygroundError, ...] = ()
    if text.strip():
        if len(detected_engines) == 1:
            markup.render_caption(t("editor.paste.detected", engine=detected_engines[0]))
        try:
            translation = engines.read(engine, text)
        except PlaygroundError as error:
            markup.render_error(error)
        else:
            markup.render_html(
                markup.Markup("<h3>{}</h3>").format(labels.format_stage_chain(translation.strategy))
            )
            _render_differences(translation)
            problems = translation.problems
    else:
        st.session_state.pop(_OVERRIDDEN_DETECTION_KEY, None)
    button_container.button(
        t("editor.paste.add_rest" if problems else "editor.paste.add"),
        key="editor-add-pasted",
        on_click=partial(_add_strategy, set(map(str, problems))),
        type="primary",
    )


def render_export(strategy: Strategy) -> None:
    """Render the settings that make an engine run `strategy`, and what it cannot express."""
    expander = st.expander(t("editor.export.title"), key="editor-export", on_change="rerun")
    if not expander.open:
        return
    with expander:
        _render_engine_selector(_get_selected_engine(), _select_engine)
        translation = engines.write(_get_selected_engine(), strategy)
        _render_differences(translation)
        markup.render_caption(
            t("editor.export.partly" if translation.problems else "editor.export.whole")
        )
        st.code(translation.text, language=None, wrap_lines=True)


def _get_selected_engine() -> str:
    return st.session_state.get(_ENGINE_KEY, "llama.cpp")


def _select_engine(engine: str) -> None:
    st.session_state[_ENGINE_KEY] = engine


def _detect_engines() -> tuple[str, ...]:
    try:
        return engines.detect_engines(st.session_state.get(_TEXT_KEY, ""))
    except PlaygroundError:  # The preview displays the error.
        return tuple(ENGINES)


def _override_detection(engine: str) -> None:
    """Select `engine` until the detection result changes or the text is cleared."""
    _select_engine(engine)
    st.session_state[_OVERRIDDEN_DETECTION_KEY] = _detect_engines()


def _resolve_import_engine(detected_engines: tuple[str, ...]) -> str:
    """Return the selected engine, unless the text indicates another and was not overridden."""
    is_overridden = st.session_state.get(_OVERRIDDEN_DETECTION_KEY) == detected_engines
    if is_overridden or _get_selected_engine() in detected_engines:
        return _get_selected_engine()
    return detected_engines[0]


def _render_engine_selector(engine: str, on_change: Callable[[str], None]) -> None:
    inputs.render_select(
        t("editor.engine"),
        {name: name for name in ENGINES},
        engine,
        on_change,
        key="editor-engine",
        buttons=True,
        label_visibility="collapsed",
    )


def _render_differences(translation: Translation) -> None:
    if translation.problems:
        markup.render_notice(" ".join(map(_format_message, translation.problems)), "warning")
    for note in translation.notes:
        markup.render_notice(_format_message(note))


def _format_message(difference: PlaygroundError) -> str:
    """Return the localized message, with the editor's labels for stages."""
    values = dict(difference.values)
    for name, value in difference.values.items():
        if isinstance(value, Stage):
            values[name] = labels.format_method(value)
        elif isinstance(value, tuple):
            values[name] = ", ".join(map(labels.format_method, value))
    return t(difference.key, **values)


def _add_strategy(displayed_problems: set[str]) -> None:
    """Add the strategy for the current text, which may have arrived with the click.

    If it has an error or a problem outside `displayed_problems`, the rerun displays that instead.
    """
    engine = _resolve_import_engine(_detect_engines())
    try:
        translation = engines.read(engine, st.session_state.get(_TEXT_KEY, ""))
    except PlaygroundError:
        return
    if not displayed_problems.issuperset(map(str, translation.problems)):
        return
    session.add_strategy(lambda settings: settings.add_strategy(translation.strategy))
    for problem in translation.problems:
        messages.add_message(_format_message(problem), "warning")
    for note in translation.notes:
        messages.add_message(_format_message(note))
