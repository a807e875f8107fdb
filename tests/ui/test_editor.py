from dataclasses import replace

import pytest

from playground import from_engine
from playground.decoding import Beam, Dry, MinP, Mirostat, Stage, Strategy, Temperature, TopK, TopP
from playground.decoding.stages.base import FeedbackStage
from playground.settings import Entry, Settings
from playground.settings.limits import LIMITS
from tests.ui.app import (
    get_app_settings,
    get_page_markup,
    get_page_text,
    list_page_errors,
    open_page,
    rerun_app,
)

SMALL_SETTINGS = Settings(samples=10, strategies=(Entry(2, Strategy(MinP(0.2), Temperature(2))),))


def click_buttons(app, *keys):
    for key in keys:
        app.button(key=f"editor-{key}").click()
        rerun_app(app)
    return app


def open_editor(settings=SMALL_SETTINGS, *keys, page="compare", language="en"):
    return click_buttons(open_page(page, settings, language), "button", *keys)


def get_chain(app):
    return get_app_settings(app).find_entry(2).method


def build_chain_settings(*stages):
    return replace(SMALL_SETTINGS, strategies=(Entry(2, Strategy(*stages)),))


def test_closed_editor_renders_only_its_button():
    for app in (open_page("compare", SMALL_SETTINGS), open_editor(SMALL_SETTINGS, "icon-close")):
        keys = [button.key for button in app.button if str(button.key).startswith("editor")]
        assert keys == ["editor-button"]


@pytest.mark.parametrize(("class_name", "method"), [("TopP", Strategy(TopP())), ("Beam", Beam())])
def test_one_click_adds_and_selects_a_common_strategy(class_name, method):
    app = open_editor(SMALL_SETTINGS, f"add-{class_name}")
    assert get_app_settings(app).strategies[-1] == Entry(0, method)
    assert app.text_input(key="editor-name-0").value == ""


def test_stages_are_added_moved_sorted_and_removed():
    app = open_editor(SMALL_SETTINGS, "icon-edit-2")
    app.menu_button(key="editor-add-stage").click("Top-p")
    assert get_chain(rerun_app(app)) == Strategy(MinP(0.2), Temperature(2), TopP())
    assert get_chain(click_buttons(app, "icon-up-1")) == Strategy(Temperature(2), MinP(0.2), TopP())
    assert get_chain(click_buttons(app, "sort-llama.cpp")) == Strategy(
        TopP(), MinP(0.2), Temperature(2)
    )
    assert get_chain(click_buttons(app, *["icon-remove-stage-0"] * 3)) == Strategy()
    assert "With no stages" in get_page_text(app)


def test_no_stage_can_follow_mirostat():
    app = open_editor(build_chain_settings(TopP(), Mirostat()), "icon-edit-2")
    assert app.button(key="editor-icon-down-0").disabled
    assert app.button(key="editor-icon-up-1").disabled
    assert "Mirostat" not in app.menu_button(key="editor-add-stage").options


def test_strategy_name_is_escaped_and_duplicated():
    name = "<b>**x**</b>"
    app = open_editor(SMALL_SETTINGS, "icon-edit-2")
    app.text_input(key="editor-name-2").set_value(name)
    click_buttons(rerun_app(app), "icon-copy", "back")
    assert [entry.name for entry in get_app_settings(app).strategies] == [name, name]
    assert f"{name} (2)" in get_page_text(app)
    assert "<b>**" not in get_page_markup(app)


def test_removing_and_restoring_can_be_undone():
    app = open_editor(SMALL_SETTINGS, "icon-remove-2")
    assert get_app_settings(app).strategies == ()
    assert get_app_settings(click_buttons(app, "icon-undo")).strategies == SMALL_SETTINGS.strategies
    assert get_app_settings(click_buttons(app, "reset")).strategies == Settings().strategies
    assert get_app_settings(click_buttons(app, "icon-undo")).strategies == SMALL_SETTINGS.strategies
    assert app.button(key="editor-icon-undo").disabled


def test_undo_reverts_a_checkbox_change_and_each_removal():
    app = open_editor(Settings(), "icon-remove-0", "icon-remove-1", page="step")
    app.checkbox(key="editor-on-step-2").check()
    assert get_app_settings(click_buttons(rerun_app(app), *["icon-undo"] * 3)) == Settings()


def test_checkbox_hides_a_strategy_on_the_step_page():
    app = open_editor(page="step")
    app.checkbox(key="editor-on-step-2").uncheck()
    assert not get_app_settings(rerun_app(app)).find_entry(2).on_step


def test_add_buttons_are_disabled_at_the_strategy_and_stage_limits():
    entries = tuple(Entry(slot, Strategy(*[TopP()] * LIMITS.stages)) for slot in range(12))
    app = open_editor(replace(SMALL_SETTINGS, strategies=entries))
    assert app.button(key="editor-add-TopP").disabled
    click_buttons(app, "icon-edit-0")
    assert app.button(key="editor-icon-copy").disabled
    assert app.menu_button(key="editor-add-stage").disabled


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.parametrize("parity", [0, 1])
def test_every_stage_shows_its_formula_and_source(parity, language):
    classes = sorted(
        Stage.get_subclasses().values(), key=lambda cls: issubclass(cls, FeedbackStage)
    )
    stages = [stage_class() for stage_class in classes[parity::2]]
    app = open_editor(build_chain_settings(*stages), "icon-edit-2", language=language)
    for index in range(len(stages)):
        app.session_state[f"editor-2-{index}-formula"] = True
    markdown = " ".join(element.value for element in rerun_app(app).markdown).replace(
        r"\allowbreak", ""
    )
    for stage in stages:
        assert stage.formula in markdown
        assert stage.source[1] in markdown


def test_dry_breakers_are_parsed_and_shown_in_the_label():
    app = open_editor(build_chain_settings(Dry()), "icon-edit-2")
    box = next(box for box in app.text_input if "breakers" in box.key)
    box.set_value(r"\n : .")
    assert get_chain(rerun_app(app)) == Strategy(Dry(breakers=("\n", ":", ".")))
    assert r"\n : .)" in get_page_text(app)


def test_imported_flags_include_the_default_truncation_of_the_engine():
    app = open_editor(SMALL_SETTINGS, "paste")
    app.text_area(key="editor-pasted").set_value("llama-cli -m x.gguf --temp 0.7 --min-p 0.1")
    strategy = get_app_settings(click_buttons(app, "add-pasted")).strategies[-1].method
    assert strategy == Strategy(TopK(40), TopP(0.95), MinP(0.1), Temperature(0.7))


def test_unsupported_options_are_reported_before_a_partial_import():
    app = open_editor(SMALL_SETTINGS, "paste")
    app.text_area(key="editor-pasted").set_value("--temp hot")
    assert get_app_settings(click_buttons(app, "add-pasted")) == SMALL_SETTINGS
    assert "temp" in list_page_errors(app)[0]
    app.text_area(key="editor-pasted").set_value("--temp 0.7 --logit-bias 15043+1")
    assert get_app_settings(click_buttons(app, "add-pasted")) == SMALL_SETTINGS
    assert "in a way that no stage does" in get_page_text(app)
    assert (
        Temperature(0.7)
        in get_app_settings(click_buttons(app, "add-pasted")).strategies[-1].method.stages
    )


def test_export_round_trips_and_reports_engine_differences():
    def export_chain(engine):
        app.session_state["editor engine"], app.session_state["editor-export"] = engine, True
        return rerun_app(app).code[0].value

    app = open_editor(SMALL_SETTINGS, "icon-edit-2")
    assert from_engine("llama.cpp", export_chain("llama.cpp")) == get_chain(app)
    assert '"min_p": 0.2' in export_chain("vLLM")
    assert "vLLM always runs Temperature 2 before Min-p 0.2." in get_page_text(app)


def test_order_warning_lists_every_reordered_stage():
    app = open_editor(
        build_chain_settings(TopK(40), TopP(0.95), MinP(0.05), Temperature(0.8)), "icon-edit-2"
    )
    app.session_state["editor engine"], app.session_state["editor-export"] = "vLLM", True
    page_text = get_page_text(rerun_app(app))
    assert "runs Temperature 0.8 before Top-k 40, Top-p 0.95, Min-p 0.05." in page_text
    assert "runs Min-p 0.05 before Top-k 40, Top-p 0.95." in page_text


def test_a_click_that_carries_new_text_detects_its_engine():
    app = open_editor(SMALL_SETTINGS, "paste")
    app.text_area(key="editor-pasted").set_value("SamplingParams(top_p=0.5)")
    assert get_app_settings(click_buttons(app, "add-pasted")).strategies[-1].method == Strategy(
        TopP(0.5)
    )


def test_add_the_rest_does_not_accept_problems_that_were_not_displayed():
    app = open_editor(SMALL_SETTINGS, "paste")
    app.text_area(key="editor-pasted").set_value("--temp 0.7 --ignore-eos")
    assert rerun_app(app).button(key="editor-add-pasted").label == "Add the rest"
    app.text_area(key="editor-pasted").set_value("--temp 0.7 --mirostat 1")
    assert get_app_settings(click_buttons(app, "add-pasted")) == SMALL_SETTINGS
    assert "mirostat 1" in get_page_text(app)
