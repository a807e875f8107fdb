"""A Streamlit server on loopback, and a `Visitor` that drives it through Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from playground.settings import Settings
from playground.settings.links import Link

ROOT = Path(__file__).parents[2]
LOOPBACK_HOSTS = ("127.0.0.1", "localhost")
"""A browser treats these as different sites."""
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]

DISCONNECTION_ERRORS = "/_stcore/", "Client Error", "when disconnected from server"
"""Console errors expected while disconnected: a failed ping, or a message that is then resent."""

# True once the app has been idle and fully rendered for more than 8 consecutive frames.
IS_IDLE_SCRIPT = """() => {
  const isIdle = document.querySelector('.stApp[data-test-script-state="notRunning"]')
    && document.querySelector('.stApp[data-test-connection-state="CONNECTED"]')
    && document.querySelector('.pg-head, .pg-notice')
    && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
    && !document.querySelector('[data-busy], [data-doubted], [data-retyping], .pg-restoring')
    && !document.querySelector('[data-loading]')
    && [...document.querySelectorAll('.pg-chart')].every(
      (chart) => !chart.checkVisibility() || chart.querySelector('svg.marks, canvas'));
  window.idleFrameCount = isIdle ? (window.idleFrameCount ?? 0) + 1 : 0;
  return window.idleFrameCount > 8;
}"""

# Lets a test close the socket. `dropSession` omits the session id, to simulate an expired session.
SOCKET_CONTROL_SCRIPT = """
window.socketControl = { dropMessages: false, dropSession: false };
window.WebSocket = class extends WebSocket {
  constructor(url, protocols) {
    super(url, socketControl.dropSession ? protocols.slice(0, 2) : protocols);
    window.socketControl = { socket: this, dropMessages: false, dropSession: false };
  }
  send(message) {
    if (!socketControl.dropMessages) super.send(message);
  }
};
"""


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def launch_chromium():
    """Yield a Chromium browser that resolves only loopback hosts."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=BROWSER_FLAGS)


def find_free_port():
    with socket.socket() as probe_socket:
        probe_socket.bind(("127.0.0.1", 0))
        return probe_socket.getsockname()[1]


def wait_for_port(port, process):
    while process.poll() is None:
        with socket.socket() as probe_socket:
            if probe_socket.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise RuntimeError(f"{process.args} exited before listening on port {port}")


@contextmanager
def start_server(
    *flags, port=None, environment=None, script="streamlit_app.py", log=None, directory=ROOT
):
    """Start a new server and yield its URL. A traceback in its log fails the test.

    A test that expects a traceback passes a list as `log`, to which the log text is appended.
    """
    port = port or find_free_port()
    command = [sys.executable, "-m", "streamlit", "run", script, *flags]
    command += ["--server.address=127.0.0.1", f"--server.port={port}", "--server.headless=true"]
    variables = {**os.environ, **(environment or {})}
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(
            command, cwd=directory, env=variables, stdout=output, stderr=output
        )
        try:
            wait_for_port(port, process)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
            process.wait()
            output.seek(0)
            log_text = output.read()
            print(log_text, file=sys.stderr)
    if log is None:
        assert "Traceback" not in log_text, log_text
    else:
        log.append(log_text)


class RestartableServer(ExitStack):
    """A server that a test can kill and start again at the same address."""

    def __init__(self):
        super().__init__()
        self._port = find_free_port()
        self.address = self.enter_context(start_server(port=self._port))

    def restart_server(self, *visitors):
        """Restart the server, and wait until Streamlit has reconnected each of `visitors`."""
        for visitor in visitors:
            visitor.has_lost_connection = visitor.is_server_down = True
        self.close()
        for visitor in visitors:
            visitor.app.wait_for_function(
                "socketControl.socket.readyState === WebSocket.CLOSED", polling=50
            )
        self.enter_context(start_server(port=self._port))
        for visitor in visitors:
            visitor.app.wait_for_function(
                "socketControl.socket.readyState === WebSocket.OPEN", polling=50, timeout=90_000
            )
        for visitor in visitors:
            visitor.is_server_down = False
        return visitors[0]


class Visitor:
    """A new browser profile. `page` is Playwright's page, and `app` the frame with the app."""

    def __init__(self, browser, base_url, *, width=1440, height=800, language="en", theme="light"):
        self.base_url = base_url
        self.errors = []
        self.has_lost_connection = self.is_server_down = False
        self.context = browser.new_context(
            viewport={"width": width, "height": height}, locale=language, color_scheme=theme
        )
        self.context.set_default_timeout(30_000)
        self.context.on("request", self._handle_request)
        self.context.add_init_script(SOCKET_CONTROL_SCRIPT)
        self.open_tab()

    def open_tab(self):
        """Open a new tab in the same profile, and make it the current one."""
        self.page = self.context.new_page()
        self.page.on("console", self._handle_console_message)
        self.page.on("pageerror", lambda error: self.errors.append(f"script: {error}"))
        self.app = self.page.main_frame
        return self

    def open_page(self, name="corpus", settings=None):
        """Open the page `name`, through a link if `settings` is passed."""
        if settings is None:
            return self.open_url(f"{self.base_url}/{name}")
        assert isinstance(settings, Settings)
        return self.open_url(Link(name, settings).address(self.base_url).url)

    def open_url(self, url):
        self.page.goto("about:blank")
        self.page.goto(url)
        return self.wait_until_idle()

    def enter_frame(self):
        """Set `app` to the page's first iframe."""
        self.app = self.page.locator("iframe").first.element_handle().content_frame()
        return self.wait_until_idle()

    def reload_page(self):
        self.page.reload()
        return self.wait_until_idle()

    def reconnect_socket(self, *, is_new_session=True):
        """Close the WebSocket, and wait until Streamlit has opened a new one."""
        self.has_lost_connection = True
        self.app.evaluate(
            "drop => { socketControl.dropSession = drop; socketControl.socket.close() }",
            is_new_session,
        )
        self.app.wait_for_function("socketControl.socket.readyState === WebSocket.OPEN")
        return self

    def wait_until_idle(self):
        """Wait until the app has finished running and rendering. Fail if it shows an exception."""
        self.page.bring_to_front()  # A background tab renders one frame per second.
        self.app.evaluate("window.idleFrameCount = 0")
        self.app.wait_for_function(IS_IDLE_SCRIPT)
        failures = self.app.locator('[data-testid="stException"], [data-failure]')
        assert failures.count() == 0, "the page failed: see the server's log"
        return self

    def switch_page(self, name):
        """Switch to a page through the menu, keeping the session."""
        link = self.app.locator(f'header a[href$="/{"" if name == "corpus" else name}"]:visible')
        link.first.click()
        self.app.locator(f".st-key-page-{name}").first.wait_for()
        return self.wait_until_idle()

    def click_button(self, name):
        self.page.bring_to_front()
        self.app.get_by_role("button", name=name).first.click()
        return self.wait_until_idle()

    def select_option(self, label, option):
        """Select `option` in the combobox named `label`."""
        menu = self.app.get_by_role("combobox", name=label).first
        menu.scroll_into_view_if_needed()  # Scrolling would close it.
        self.wait_until_idle()
        menu.click()
        self.app.get_by_role("option", name=option).first.click()
        return self.wait_until_idle()

    def fill_textbox(self, label, text):
        textbox = self.app.get_by_role("textbox", name=label, exact=True).first
        textbox.fill(text)
        textbox.blur()
        return self.wait_until_idle()

    def upload_file(self, content, name="corpus.txt"):
        file = {"name": name, "mimeType": "text/plain", "buffer": content}
        self.app.locator("input[type=file]").set_input_files(file)

    def get_corpus_menu(self):
        """Return the corpus combobox in the sidebar."""
        return self.app.get_by_role("combobox", name="Corpus").first

    def list_saved_texts(self):
        """Return the labels of the visitor's saved texts in the corpus menu."""
        self.get_corpus_menu().click()
        self.app.get_by_role("option").first.wait_for()
        options = self.app.get_by_role("option").all_inner_texts()
        self.page.keyboard.press("Escape")
        return [label for label in options if label.startswith("Text: ") or ".txt" in label]

    def get_slider(self, label):
        return self.app.get_by_role("slider", name=label, exact=True).first

    def get_slider_input(self, label):
        """Return the text input that holds the exact value of the slider `label`."""
        return self.get_slider(label).locator("xpath=preceding-sibling::input")

    def set_slider(self, label, value):
        self.get_slider_input(label).fill(str(value))
        self.get_slider_input(label).blur()
        return self.wait_until_idle()

    def get_main_text(self):
        """Return the text of the main area, including that of SVG charts."""
        return self.app.get_by_test_id("stMain").inner_text()

    def close(self):
        self.context.close()
        assert not self.errors, self.errors

    def _handle_request(self, request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.hostname not in LOOPBACK_HOSTS:
            self.errors.append(f"request left the app: {request.url}")

    def _handle_console_message(self, message):
        # On a deep link, Streamlit finds its base path by trying the page's own path first.
        is_base_path_probe = (
            "/_stcore/" in message.location.get("url", "") and "404" in message.text
        )
        error_text = f"console: {message.text} at {message.location.get('url')}"
        is_expected = self.has_lost_connection and any(map(error_text.count, DISCONNECTION_ERRORS))
        # Streamlit's own script reports an unreachable server in several wordings.
        is_expected |= self.is_server_down and "/static/js/" in message.location.get("url", "")
        if message.type == "error" and not is_base_path_probe and not is_expected:
            self.errors.append(error_text)
