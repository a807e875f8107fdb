"""Reruns the app on a browser event: a reconnection, a theme change or an oversized paste.

Streamlit gives a browser that reconnects late a new session, and starts no run in it. Only a
component outside every fragment can start one, since the old fragments no longer exist.
"""

import re
import secrets
import tomllib
from functools import cache

import streamlit as st

from playground.catalogue import Language
from playground.settings.limits import LIMITS, MEGABYTE
from playground_ui.locale import language
from playground_ui.locale.language import t
from playground_ui.runtime import assets, embedding, messages, theme

_mount_component = assets.register_component(
    "runtime/connection.js",
    *(f"runtime/{name}.js" for name in ("address", "downloads", "translation")),
)

_OTHER_WIDGETS_BYTES = MEGABYTE


def watch_connection() -> None:
    """Mount the component that reports these events. Call it outside any fragment."""
    data = {
        "run": secrets.token_hex(4),
        "embedded": embedding.is_embedded(),
        "phrases": _build_translation_patterns(language.get_language()),
        "frame_uploads": st.get_option("server.xsrfCookieSameSite").lower() != "strict",
        "language": language.get_language(),
        "dark": theme.is_dark(),
        "most_bytes": _get_max_paste_bytes(),
    }
    _mount_component(
        key="connection",
        data=data,
        on_wake_change=messages.requeue_messages,
        on_refused_change=_report_oversized_paste,
    )


@cache
def _build_translation_patterns(language_code: Language) -> list[tuple[str, str]]:
    """Return a (JavaScript pattern, replacement) pair for each of Streamlit's built-in phrases."""
    if language_code == "en":
        return []
    pairs = []
    for phrase in tomllib.loads(assets.read_asset("locale/streamlit.toml")).values():
        pattern = "(.*)".join(map(re.escape, phrase["en"].split("*")))
        first, *rest = phrase[language_code].split("*")
        pairs.append((pattern, first + "".join(f"${n}{part}" for n, part in enumerate(rest, 1))))
    return pairs


def _get_max_paste_bytes() -> int:
    """Return the paste limit. A larger request drops the connection and is resent on reconnect."""
    return int(st.get_option("server.maxWidgetStateSize")) * MEGABYTE - _OTHER_WIDGETS_BYTES


def _report_oversized_paste() -> None:
    limit = min(LIMITS.text_bytes, _get_max_paste_bytes())
    messages.add_message(t("session.paste_too_long", megabytes=limit / MEGABYTE), "error")
