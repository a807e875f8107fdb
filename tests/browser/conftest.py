import os
from pathlib import Path

import pytest

from playground_ui.figure.bundles import prepare_vega_bundle
from tests.browser.harness import Visitor, find_chromium, launch_chromium, start_server


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark every test in this directory as slow, except those in test_journey.py."""
    for item in items:
        if item.path.parent == Path(__file__).parent and item.path.name != "test_journey.py":
            item.add_marker("slow")


@pytest.fixture(scope="session")
def browser():
    if find_chromium() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    prepare_vega_bundle()  # Otherwise the build would count towards the first test's timeout.
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture(scope="session")
def server(browser):
    """Yield the URL of the server that most tests share."""
    with start_server() as address:
        yield address


@pytest.fixture
def new_visitor(browser, server):
    """Yield a `Visitor` factory. A console error or an external request fails the test."""
    visitors = []

    def create_visitor(base_url=server, **options):
        visitors.append(Visitor(browser, base_url, **options))
        return visitors[-1]

    yield create_visitor
    for visitor in visitors:
        visitor.close()


@pytest.fixture
def visitor(new_visitor):
    return new_visitor()
