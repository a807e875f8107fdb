import pytest

from tests.browser import assertions


def test_a_temporary_duplicate_passes_and_a_lasting_one_fails(visitor, monkeypatch):
    visitor.page.set_content("<p>old</p><p>new</p>")
    paragraph = visitor.page.locator("p")
    with monkeypatch.context() as patch:
        patch.setattr(assertions, "TIMEOUT_SECONDS", 0.2)
        with pytest.raises(AssertionError, match="strict mode violation"):
            assertions.expect(paragraph).to_have_text("new")
    paragraph.first.evaluate("element => { setTimeout(() => element.remove(), 300) }")
    assertions.expect(paragraph).to_have_text("new")
