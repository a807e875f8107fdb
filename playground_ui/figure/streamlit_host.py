"""Shows figures in a Streamlit session and applies their events; see browser/streamlit_host.js."""

import base64
import json
import secrets
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

from playground.errors import PlaygroundError
from playground_ui.figure import bundles, frames
from playground_ui.figure.model import Control, Figure
from playground_ui.runtime import assets, priority, state, theme

_CHANNELS = "foreground", "background"
_mount_component = assets.register_component("figure/loader.js")


@dataclass
class _Registry:
    """The event handlers and frame sources that one run has rendered, by name."""

    handlers: dict[str, Callable[[Any], object]] = field(default_factory=dict)
    sources: dict[str, Control] = field(default_factory=dict)
    """The controls that have frames."""


@dataclass
class _Session:
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    acknowledged_serial: int = 0
    """The serial number of the last event that was applied."""
    answered_nonce: float | None = None
    bundle_path: str = ""
    current_registry: _Registry = field(default_factory=_Registry)
    previous_registry: _Registry = field(default_factory=_Registry)
    """The registry of the last complete run, which the browser may still show."""
    cursor_handlers: dict[str, Callable[[Any], object]] = field(default_factory=dict)
    """Kept across pages, since a cursor event may arrive together with a page switch."""


def render_figure(figure: Figure, key: str) -> None:
    """Show `figure`. `key` must be unique on the page."""
    session, source_keys = _get_session(), {}
    handlers = session.current_registry.handlers
    if figure.on_select:
        handlers[key] = figure.on_select
    handlers |= {name: chart.on_click for name, chart in figure.charts.items() if chart.on_click}
    for name, control in figure.controls.items():
        (session.cursor_handlers if control.is_cursor else handlers)[name] = control.on_change
        if control.source:
            source_keys[name] = frames.compute_source_key(control)
            session.current_registry.sources[name] = control
    content = figure.to_dict(key, source_keys) | {"acknowledged": session.acknowledged_serial}
    _mount_component(key=key, data=_create_data(figure=content, needs_vega=bool(figure.charts)))


def apply_events() -> bool:
    """Apply the browser's new events in order. One that a rerun interrupts is applied again.

    Returns True if any needs a full rerun. A lazy event, already rendered by the browser, does not.
    """
    session = _get_session()
    messages = filter(None, map(_get_message, _CHANNELS))
    events = {event["serial"]: event for message in messages for event in message["events"]}
    serials = sorted(serial for serial in events if serial > session.acknowledged_serial)
    for serial in serials:
        event = events[serial]
        handlers = (
            session.previous_registry.handlers
            | session.current_registry.handlers
            | session.cursor_handlers
        )
        try:
            if handler := handlers.get(event["name"]):
                with state.mark_dragging(event["isHeld"]):
                    handler(event["value"])
        except PlaygroundError as error:
            state.report_error(error)
        except Exception:
            session.acknowledged_serial = serial  # Else every later run would fail in the same way.
            raise
        session.acknowledged_serial = serial
    return not all(events[serial]["isLazy"] for serial in serials)


def finish_run() -> None:
    """Drop the handlers of figures that the completed run no longer shows."""
    session = _get_session()
    session.previous_registry, session.current_registry = session.current_registry, _Registry()


def render_foreground_channel(preloads_vega: bool) -> None:
    """Mount the component whose messages rerun the app. Call it outside any fragment."""
    data = _create_data(channel="foreground", needs_vega=preloads_vega)
    _mount_component(key="figure-channel-foreground", data=data, on_message_change=lambda: None)


def render_background_channel() -> None:
    """Mount the component that answers requests for frames. Call it inside a fragment."""
    session, message, answer = _get_session(), _get_message("background"), None
    if message and message.get("request") and message["nonce"] != session.answered_nonce:
        with priority.mark_interactive_work(), theme.override_theme(theme.is_dark()):
            answer = _answer_request(message["request"])
    data = _create_data(
        channel="background", acknowledged=session.acknowledged_serial, answer=answer
    )
    _mount_component(key="figure-channel-background", data=data, on_message_change=lambda: None)
    session.answered_nonce = message["nonce"] if message else None


def _answer_request(request: dict[str, Any]) -> dict[str, Any]:
    session = _get_session()
    sources = session.previous_registry.sources | session.current_registry.sources
    control = sources.get(request["name"])
    content: dict[str, Any] = {"frames": [], "failed": []}
    # The language or the theme may have changed since the control was rendered.
    if control and frames.compute_source_key(control) == request["key"]:
        content = frames.answer_request(control, request)
    compressed = zlib.compress(json.dumps(content, separators=(",", ":")).encode(), 1)
    return {"serial": request["serial"], "content": base64.b64encode(compressed).decode()}


def _create_data(needs_vega: bool = False, **values: Any) -> dict[str, Any]:
    session = _get_session()
    if not session.bundle_path:
        # Declaring a component is the public way to have Streamlit serve a directory.
        component = declare_component("scripts", bundles.get_bundle_directory())
        session.bundle_path = f"component/{component.name}/"
    if needs_vega:
        values["vegaFile"] = session.bundle_path + bundles.prepare_vega_bundle()
    runtime_file = session.bundle_path + bundles.prepare_runtime_bundle()
    return {"session": session.id, "runtimeFile": runtime_file, **values}


def _get_message(channel: str) -> dict[str, Any] | None:
    message = st.session_state.get(f"figure-channel-{channel}", {}).get("message")
    return message if message and message.get("session") == _get_session().id else None


def _get_session() -> _Session:
    if "figures" not in st.session_state:
        st.session_state["figures"] = _Session()
    session: _Session = st.session_state["figures"]
    return session
