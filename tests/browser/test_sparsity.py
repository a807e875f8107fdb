from playground.settings import Settings
from tests.browser.assertions import expect


def test_tuning_the_table_and_the_ranking_each_update_the_model(visitor):
    visitor.open_page("sparsity", Settings().select_example("town_en"))
    app = visitor.app
    smoother_menu = app.get_by_role("combobox", name="Smoother to tune")
    visitor.select_option("Smoother to tune", "Jelinek-Mercer")
    visitor.click_button("Use the best value")
    expect(app.get_by_role("button", name="The best value is in use")).to_be_disabled()

    visitor.select_option("Smoother to tune", "Add-k")
    app.get_by_title("Use Katz back-off 5 at order 3").click()
    expect(app.get_by_role("heading", name="Tune the smoother at order 3")).to_be_visible()
    expect(smoother_menu).to_have_value("Katz back-off")
    app.locator(".pg-cell.best").click()
    expect(app.locator(".pg-cell.best")).to_have_attribute("aria-pressed", "true")

    visitor.click_button("Find the best model")
    row = app.get_by_role("row").filter(has_text="Characters").first
    row.get_by_role("button", name="Use").click()
    expect(row.get_by_role("button")).to_have_text("In use")
    expect(app.get_by_role("heading", name="Tune the smoother at order 6")).to_be_visible()
