import shutil

import pytest

from tests.browser.assertions import expect
from tests.browser.harness import ROOT, start_server


def test_a_traceback_goes_to_the_log_and_never_to_the_page(new_visitor, tmp_path):
    shutil.copytree(ROOT / "pages", tmp_path / "pages")
    script, log = shutil.copy(ROOT / "tests/browser/failing_app.py", tmp_path), []
    flags = "--client.showErrorDetails=full", "--logger.enableRich=false"
    with start_server(*flags, script=script, log=log) as address:
        visitor = new_visitor(address)
        for location in ("a callback", "a fragment", "the page"):
            visitor.open_page("lessons").app.get_by_role(
                "button", name=f"Fail in {location}"
            ).click()
            expect(visitor.app.get_by_role("alert")).to_contain_text("Something went wrong")
            expect(visitor.app.get_by_role("button", name="Share")).to_be_visible()
            assert "private detail" not in visitor.page.content()
        with pytest.raises(AssertionError, match="the page failed"):
            visitor.wait_until_idle()
        visitor.page.goto("about:blank")
    assert log[0].count("RuntimeError: a private detail") == 3
