"""Helpers that run the app without a browser, through Streamlit's AppTest."""

import base64
import html
import json
import random
import re
import zlib
from pathlib import Path

from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

from playground.settings import Settings

ROOT = Path(__file__).parents[2]


def open_page(name, settings=None, language="en"):
    app = AppTest.from_file(ROOT / "streamlit_app.py", default_timeout=60)
    # Otherwise each test scans every installed package's metadata for components.
    app._bidi_component_manager = BidiComponentManager()
    app.session_state["settings"] = settings or Settings()
    app.session_state["language"] = language
    return rerun_app(app.switch_page(f"pages/{name}.py"))


def rerun_app(app):
    app.run()
    assert not app.exception, "see the captured log"
    assert not any("data-failure" in element.value for element in app.html), "see the captured log"
    return app


def click_button(app, key):
    app.button(key=key).click()
    return rerun_app(app)


def find_widget(widgets, key):
    """Return the bound widget with `key`, whatever its generation suffix."""
    return next(widget for widget in widgets if widget.key and widget.key.split("~")[0] == key)


def get_app_settings(app):
    return app.session_state["settings"]


def list_component_data(app):
    return [json.loads(component.proto.json) for component in app.get("bidi_component")]


def list_figures(app):
    return [data["figure"] for data in list_component_data(app) if "figure" in data]


def get_frame(app):
    """Return the content of every slot on the page, by name."""
    return {name: html for figure in list_figures(app) for name, html in figure["frame"].items()}


def get_control(app, name):
    return next(
        figure["controls"][name] for figure in list_figures(app) if name in figure["controls"]
    )


def list_charts(app):
    """Return each chart's definition, with its `tables` as lists of rows."""
    return [
        chart | {"tables": decode_tables(figure["frame"][name])}
        for figure in list_figures(app)
        for name, chart in figure["charts"].items()
    ]


def decode_tables(content):
    return {
        name: [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        for name, pairs in json.loads(content)["tables"].items()
        for columns in [dict(pairs)]
    }


def get_chart_rows(app, index=0, name="rows"):
    return list_charts(app)[index]["tables"][name]


def send_event(app, name, value, is_held=False):
    """Send the browser's event for a slider value, a click on a mark or a `data-pick`."""
    serial = app.session_state["figures"].acknowledged_serial + 1
    event = {"name": name, "value": value, "isHeld": is_held, "isLazy": False, "serial": serial}
    return send_message(app, "foreground", events=[event])


def send_message(app, channel, **fields):
    message = {"session": app.session_state["figures"].id, "events": [], "nonce": random.random()}
    app.session_state[f"figure-channel-{channel}"] = {"message": message | fields}
    return rerun_app(app)


def request_frames(app, name, values, cursor=None, is_speculative=False):
    """Return a control's frames by value, and the values that failed."""
    request = {"name": name, "key": get_control(app, name)["source"], "cursor": cursor, "serial": 1}
    request |= {"values": values, "isSpeculative": is_speculative}
    send_message(app, "background", request=request)
    (answer,) = (data["answer"] for data in list_component_data(app) if "answer" in data)
    content = json.loads(zlib.decompress(base64.b64decode(answer["content"])))
    return dict(content["frames"]), content["failed"]


def move_cursor(app, name, action):
    """Simulate a transport button. `action` is "first", "back", "next" or "last"."""
    cursor = get_control(app, name)
    position = min(cursor["value"], cursor["high"])
    targets = {"first": 0, "back": position - 1, "next": position + 1, "last": cursor["high"]}
    return send_event(app, name, targets[action])


def get_page_markup(app):
    """Return the page's HTML, including that of its figures."""
    parts = [element.value for element in app.main.html]
    return "\n".join([*parts, *map(_fill_layout, list_figures(app))])


def _fill_layout(figure):
    def get_content(match):
        return "" if match[2] in figure["charts"] else figure["frame"].get(match[2], "")

    layout = re.sub(r'data-description="[^"]*"', "", figure["layout"])
    return re.sub(r'<(\w+) data-slot="([^"]*)"></\1>', get_content, layout)


def get_page_text(app):
    """Return the text of `get_page_markup`, with each tag replaced by a space."""
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", get_page_markup(app))).split())


def list_page_errors(app):
    messages = re.findall(
        '<div class="pg-notice error"[^>]*>(.*?)</div>', get_page_markup(app), re.DOTALL
    )
    return [html.unescape(message) for message in messages]
