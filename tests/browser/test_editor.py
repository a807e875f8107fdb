from playground.decoding import MinP, Strategy, TopK, TopP
from playground.settings import Entry, Settings
from tests.browser.assertions import expect


def test_building_sorting_and_naming_a_chain_updates_the_page(visitor):
    visitor.open_page("compare", Settings(samples=20, strategies=()))
    visitor.click_button("Strategies (0)").click_button("Min-p").click_button("Add a stage")
    visitor.app.get_by_role("menuitem", name="Temperature", exact=True).click()
    visitor.wait_until_idle().set_slider("Temperature", 2).click_button("transformers")
    expect(visitor.get_slider_input("Temperature")).to_have_value("2")
    visitor.click_button("Close the editor")
    expect(visitor.app.get_by_test_id("stSidebar")).to_be_visible()
    assert "Temperature 2 → Min-p 0.1" in visitor.get_main_text()

    visitor.click_button("Strategies (1)").click_button("Edit strategy 1").fill_textbox(
        "Name", "**mine**"
    )
    visitor.click_button("Close the editor")
    assert "**mine**" in visitor.get_main_text()


def test_menus_fit_a_laptop_viewport_and_a_double_click_removes_one_item(new_visitor):
    visitor = new_visitor(width=1280, height=790)
    page, chain = visitor.page, Strategy(TopK(), TopP(), MinP())
    entries = Entry(0, Strategy(TopP())), Entry(1, chain), Entry(2), Entry(3)
    visitor.open_page("compare", Settings(samples=20, strategies=entries))

    def assert_menu_in_viewport(menu_name):
        visitor.click_button(menu_name)
        for item in page.get_by_role("menuitem").all():
            expect(item).to_be_in_viewport(ratio=1)
        page.keyboard.press("Escape")

    def double_click_button(name):
        box = page.get_by_role("button", name=name).first.bounding_box()
        page.mouse.click(box["x"] + 9, box["y"] + 9)
        page.wait_for_timeout(450)  # Time for the editor to be redrawn.
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        visitor.wait_until_idle()

    visitor.click_button("Strategies (4)")
    assert_menu_in_viewport("Other samplers")
    visitor.click_button("Edit strategy 1")
    assert_menu_in_viewport("Add a stage")
    visitor.click_button("All strategies").click_button("Edit strategy 2")
    assert_menu_in_viewport("Add a stage")
    double_click_button("Remove the Top-k stage")
    assert "Top-p 0.9 → Min-p 0.1" in visitor.get_main_text()
    visitor.click_button("All strategies")
    double_click_button("Remove strategy 1")
    expect(page.get_by_role("button", name="Strategies (3)").first).to_be_visible()


def test_the_paste_box_detects_the_engine_and_a_click_uses_the_typed_text(visitor):
    visitor.open_page("compare", Settings(samples=20, strategies=()))
    visitor.click_button("Strategies (0)").click_button("Paste engine settings")
    visitor.fill_textbox("Settings", "SamplingParams(top_p=0.5)")
    expect(visitor.app.get_by_role("radio", name="vLLM")).to_be_checked()
    visitor.app.get_by_role("radio", name="llama.cpp").click()
    assert "Top-k 40 → Top-p 0.5" in visitor.wait_until_idle().get_main_text()

    text_area = visitor.app.get_by_role("textbox", name="Settings", exact=True)
    text_area.fill("pipe('Hi', top_k=None, top_p=0.25)")
    visitor.app.get_by_role("button", name="Add this strategy").click(delay=600)
    visitor.wait_until_idle().click_button("Close the editor")
    assert "Temperature 0.7 → Top-p 0.25" in visitor.get_main_text()
