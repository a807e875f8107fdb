"""The system's Firefox, driven through WebDriver BiDi. Playwright drives only its own build."""

import itertools
import json
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from websockets.sync.client import connect

from tests.browser.harness import (
    IS_IDLE_SCRIPT,
    SOCKET_CONTROL_SCRIPT,
    find_free_port,
    wait_for_port,
)

PREFERENCES = 'user_pref("network.dns.disabled", true); user_pref("network.proxy.type", 0);'
ENTER, TAB, ARROW_RIGHT = "\ue007", "\ue004", "\ue014"


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


@contextmanager
def launch_firefox():
    """Yield a `Tab` in a new Firefox profile that has DNS disabled."""
    port = find_free_port()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        Path(profile, "user.js").write_text(PREFERENCES)
        command = [find_firefox(), "--headless", "--profile", profile]
        process = subprocess.Popen([*command, f"--remote-debugging-port={port}"])
        try:
            wait_for_port(port, process)
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None, open_timeout=60) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
            process.wait()


class Tab:
    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count()
        self._call_method("session.new", capabilities={})
        self._context = self._call_method("browsingContext.create", type="tab")["context"]
        self._call_in_context(
            "browsingContext.setViewport", viewport={"width": 1440, "height": 800}
        )
        self._call_method(
            "script.addPreloadScript", functionDeclaration=f"() => {{{SOCKET_CONTROL_SCRIPT}}}"
        )

    def open_url(self, url):
        self._call_in_context("browsingContext.navigate", url=url, wait="complete")
        return self.wait_until_idle()

    def reload_page(self):
        self._call_in_context("browsingContext.reload", wait="complete")
        return self.wait_until_idle()

    def evaluate_expression(self, expression):
        """Return the value of the JavaScript `expression`, which must be a primitive."""
        target = {"context": self._context}
        reply = self._call_method(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", reply
        return reply["result"].get("value")

    def wait_until(self, expression):
        deadline = time.monotonic() + 60
        while not self.evaluate_expression(f"Boolean({expression})"):
            assert time.monotonic() < deadline, f"timed out waiting for: {expression}"
            time.sleep(0.03)
        return self

    def wait_until_idle(self):
        self.evaluate_expression("window.idleFrameCount = 0")
        return self.wait_until(f"({IS_IDLE_SCRIPT})()")

    def wait_for_text(self, selector, text):
        """Wait until the first element that matches `selector` has `text`."""
        return self.wait_until(
            f"{_build_query_expression(selector)}?.textContent.includes({json.dumps(text)})"
        )

    def click_element(self, selector):
        element = _build_query_expression(selector)
        self.wait_until(element).evaluate_expression(f"{element}.click()")
        return self.wait_until_idle()

    def type_text(self, selector, keys):
        """Select all the text of the input that matches `selector`, and type `keys`."""
        element = _build_query_expression(selector)
        self.wait_until(element).evaluate_expression(f"{element}.focus()")
        self.evaluate_expression(f"{element}.select()")
        return self.press_keys(keys)

    def press_keys(self, keys):
        key_actions = [
            {"type": event_type, "value": key}
            for key in keys
            for event_type in ("keyDown", "keyUp")
        ]
        self._call_in_context(
            "input.performActions", actions=[{"type": "key", "id": "keys", "actions": key_actions}]
        )
        return self

    def _call_in_context(self, method, **parameters):
        return self._call_method(method, context=self._context, **parameters)

    def _call_method(self, method, **parameters):
        self._socket.send(
            json.dumps({"id": next(self._ids), "method": method, "params": parameters})
        )
        reply = json.loads(self._socket.recv(timeout=120))
        assert reply["type"] == "success", reply
        return reply["result"]


def _build_query_expression(selector):
    return f"document.querySelector({json.dumps(selector)})"
