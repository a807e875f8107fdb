"""Save the browser storage after a fixed visit, as the sample of the current release.

python -m tests.browser.freeze_storage
"""

import json
import tomllib

from playground_ui.lessons import LESSONS
from tests.browser.harness import ROOT, Visitor, launch_chromium, start_server
from tests.browser.test_storage import RELEASED_STORAGE_DIRECTORY, read_indexed_db


def perform_sample_visit(visitor):
    """Enter two texts, change settings on three pages, open a lesson and switch to Korean."""
    visitor.context.set_default_timeout(120_000)
    visitor.open_page().fill_textbox(
        "Your text", "가을 하늘이 높고 맑습니다.\n바람이 시원하게 붑니다."
    )
    visitor.select_option("Tokens", "Characters").fill_textbox(
        "Your text", "Zebras hum softly. Zebras dance."
    )
    visitor.select_option("Tokens", "Words").set_slider("Order (n)", 3).set_slider("k", 0.5)
    visitor.switch_page("score").fill_textbox("Sentences to score", "Zebras dance softly.")
    visitor.switch_page("step").fill_textbox("Prompt", "Zebras").set_slider("p", 0.6)
    visitor.open_page("heatmap", LESSONS["giveaway"].build_settings("en"))
    visitor.app.get_by_text("한국어", exact=True).click()
    return visitor.wait_until_idle()


if __name__ == "__main__":
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    with start_server() as address, launch_chromium() as browser:
        visitor = perform_sample_visit(Visitor(browser, address))
        session_storage = visitor.page.evaluate("({ ...sessionStorage })")
        sample = json.dumps(
            {"indexedDB": read_indexed_db(visitor), "sessionStorage": session_storage},
            ensure_ascii=False,
            indent=1,
        )
    (RELEASED_STORAGE_DIRECTORY / f"{version}.json").write_text(f"{sample}\n", "utf-8")
