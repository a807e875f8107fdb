from tests.browser.assertions import expect

LATEX = "\\documentclass{article}\nBread is \\emph{good}."


def test_pasted_latex_is_rejected_and_can_be_kept_verbatim(visitor):
    textbox = visitor.open_page().app.get_by_role("textbox", name="Your text")
    textbox.fill(LATEX)
    textbox.blur()
    expect(visitor.app.get_by_text("is LaTeX")).to_be_visible()
    visitor.app.get_by_text("Keep everything, as plain text", exact=True).click()
    expect(visitor.app.get_by_text("What you pasted was kept as it is.")).to_be_visible()
    expect(textbox).to_have_value(LATEX)


def test_html_upload_extracts_the_article_or_optionally_all_text(visitor):
    visitor.open_page().upload_file(b"<nav>Home</nav><p>Good bread.</p>", "page.html")
    textbox = visitor.app.get_by_role("textbox", name="Your text")
    expect(textbox).to_have_value("Good bread.")
    visitor.app.get_by_text("Keep the whole page").click()
    expect(textbox).to_have_value("Home\n\nGood bread.")
