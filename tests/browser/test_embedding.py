"""The app inside an iframe, either complete or as one embedded figure."""

from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from playground.settings import PAGES, Settings
from playground.settings.links import Link
from playground_ui.runtime.embedding import build_iframe_html
from tests.browser.assertions import expect
from tests.browser.test_links import SHORT_TEXT, expect_token, generate_random_text, read_share_link
from tests.browser.test_storage import read_indexed_db

ICON_HTML = '<link rel="icon" href="data:,">'


def build_app_iframe(url):
    return f'<iframe src="{url}" width="1400" height="780"></iframe>'


@contextmanager
def serve_external_site(directory, html):
    (directory / "index.html").write_text(ICON_HTML + html)
    handler = partial(SimpleHTTPRequestHandler, directory=directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://localhost:{site.server_port}/"
        site.shutdown()


def open_same_origin_frame(visitor, html):
    visitor.page.goto(f"{visitor.base_url}/_stcore/health")
    visitor.page.evaluate("html => { document.body.innerHTML = html }", html)
    return visitor.enter_frame()


@pytest.mark.parametrize(
    "text", [SHORT_TEXT, generate_random_text(5_000)], ids=["query", "fragment"]
)
def test_links_and_uploads_work_in_another_sites_frame(visitor, tmp_path, text):
    url = Link("corpus", Settings().with_text(text)).address(visitor.base_url).url
    with serve_external_site(tmp_path, build_app_iframe(url)) as site:
        visitor.page.goto(site)
        expect_token(visitor.enter_frame(), "zebras").to_be_visible()
        assert read_share_link(visitor) == url
        visitor.page.keyboard.press("Escape")
        visitor.wait_until_idle().upload_file(b"otters swim", "river.txt")
        expect(visitor.get_corpus_menu()).to_have_value("river.txt")


def test_share_link_has_the_app_url_in_a_same_origin_frame(visitor):
    url = Link("heatmap", Settings()).address(visitor.base_url).url
    assert read_share_link(open_same_origin_frame(visitor, build_app_iframe(url))) == url


def test_embed_html_shows_one_figure_and_does_not_modify_storage(visitor):
    visitor.open_page("heatmap", Settings().with_text("otters swim far")).click_button("Share")
    visitor.app.get_by_text("Embed in a web page").click()
    html = visitor.app.get_by_role("textbox", name="HTML to embed").input_value()
    initial_storage = read_indexed_db(visitor.open_page("corpus", Settings().with_text(SHORT_TEXT)))

    figure = open_same_origin_frame(visitor, html).app
    expect(figure.locator(".pg-chart").first).to_contain_text("otters")
    expect(figure.get_by_role("button", name="Share")).to_have_count(0)
    expect(
        visitor.set_slider("k", 3).reconnect_socket().wait_until_idle().get_slider_input("k")
    ).to_have_value("3")
    assert read_indexed_db(visitor) == initial_storage
    app_url = figure.get_by_role("link", name="n-gram playground").evaluate("link => link.href")
    assert app_url.startswith(f"{visitor.base_url}/heatmap?s=1.")


def test_every_pages_figure_fits_the_frame(visitor):
    overflows = {}
    for page in sorted({*PAGES} - {"lessons"}):
        url = Link(page, Settings.create_for_first_visit("en")).address(visitor.base_url).url
        app = open_same_origin_frame(visitor, build_iframe_html(url, page)).app
        figure = app.locator('[class*="st-key-figure-"]:visible, .st-key-page-' + page).last
        overflows[page] = figure.evaluate("e => e.getBoundingClientRect().bottom - innerHeight")
    assert {page: pixels for page, pixels in overflows.items() if pixels > 0} == {}


def test_click_in_an_embedded_sweep_does_not_navigate(visitor):
    url = Link("tradeoffs", Settings()).address(visitor.base_url).url
    app = open_same_origin_frame(visitor, build_iframe_html(url, "Sweep")).app
    app.locator('path[aria-label*="Temperature 1.5"]').last.click(force=True)
    expect(app.get_by_role("combobox", name="Selected point")).to_have_value("Temperature 1.5")
    visitor.wait_until_idle().app.locator(".pg-sample").first.click(force=True)
    expect(visitor.wait_until_idle().app.locator(".st-key-page-tradeoffs")).to_be_visible()
    address = app.get_by_role("link", name="n-gram playground").evaluate("link => link.href")
    assert Link.from_code(address.partition("?s=")[2]).page == "tradeoffs"
