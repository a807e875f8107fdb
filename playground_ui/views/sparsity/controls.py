"""The Sparsity page's controls, and its tables that change the settings when clicked."""

from dataclasses import replace
from functools import partial

from playground.errors import PlaygroundError
from playground.experiments.model_search import ModelRanking
from playground.experiments.sparsity import StudySizes, TuningResult
from playground.experiments.tuning import get_tunable_smoother_classes
from playground.ngram import Smoother
from playground.settings import Settings
from playground.settings.paths import replace_path_value
from playground_ui import t
from playground_ui.runtime import jobs, state
from playground_ui.views.sparsity import data, tables
from playground_ui.views.sparsity.data import SparsityReport
from playground_ui.widgets import formats, inputs, labels, markup
from playground_ui.widgets.buttons import render_button

HIGH_UNKNOWN_RATE = 0.25
MIN_RELIABLE_TOKEN_COUNT = 200


def render_test_source_select() -> None:
    """Render the choice between a held-out split and a custom test text, and the seed."""
    options = {name: t(f"sparsity.test_on.{name}") for name in ("split", "text")}
    label, help = t("sparsity.test_on.label"), t("sparsity.test_on.help")
    inputs.render_setting_select("views.sparsity.test_on", label, options, help, buttons=True)
    inputs.render_seed_input(width=90)


def render_test_text_input() -> None:
    """Render the text area for the custom test text."""
    inputs.render_setting_text_area(
        "views.sparsity.test_text",
        t("sparsity.text.label"),
        t("sparsity.text.help"),
        placeholder=t("sparsity.text.empty"),
    )


def render_warnings(sizes: StudySizes) -> None:
    """Warn if the test set is small or has a high rate of unknown tokens."""
    if sizes.test < MIN_RELIABLE_TOKEN_COUNT:
        markup.render_caption(t("sparsity.few"))
    if sizes.unknown_rate >= HIGH_UNKNOWN_RATE:
        markup.render_notice(
            t("sparsity.many_unknown", rate=formats.format_percent(sizes.unknown_rate)), "warning"
        )


def render_search_button() -> bool:
    """Render the button that toggles the model search, and return whether it is requested."""
    settings = state.get_settings()
    text_id = data.get_text_id(settings.source)
    is_requested = settings.views.sparsity.searched == text_id

    def toggle_search() -> None:
        state.set_value("views.sparsity.searched", "" if is_requested else text_id)
        jobs.confirm_jobs()

    render_button(
        t("sparsity.search.hide" if is_requested else "sparsity.search.label"),
        help=t("sparsity.search.help"),
        type="secondary" if is_requested else "primary",
        on_click=toggle_search,
        key="search",
    )
    return is_requested


def render_model_ranking(model_ranking: ModelRanking) -> None:
    """Render the ranked models. A click applies a row's tokenizer, order and smoother."""

    def apply_row(click_value: str) -> None:
        row = model_ranking.candidates[int(click_value)]
        state.edit_settings(
            lambda settings: _replace_model(
                row.order,
                row.smoother,
                replace_path_value(settings, "source.reading.tokenizer", row.tokenizer),
            )
        )

    markup.render_heading(t("sparsity.search.title"), t("sparsity.search.about"))
    markup.render_clickable(
        tables.build_ranking_table(model_ranking, state.get_settings()), apply_row, key="ranking"
    )
    fraction = model_ranking.text_fraction
    note = t("sparsity.search.partly", share=formats.format_percent(fraction, 0))
    markup.render_caption(t("sparsity.search.samples"), f" {note}" if fraction < 1 else "")


def render_perplexity_table(report: SparsityReport) -> None:
    """Render perplexities by smoother and order. A click on a cell applies that model."""

    def apply_cell(click_value: str) -> None:
        name, order = click_value.split()
        _apply_model(int(order), report.smoothers[name])

    markup.render_clickable(tables.build_perplexity_table(report), apply_cell, key="perplexities")
    markup.render_caption(t("sparsity.perplexity.table"))


def render_tuning_controls(report: SparsityReport, tuning_result: TuningResult) -> None:
    """Render the smoother menu, its best value, and a button to apply that unless it is worse."""
    settings, best_smoother = state.get_settings(), tuning_result.smoother
    inputs.render_select(
        t("sparsity.tuning.which"),
        {
            name: labels.format_method_name(smoother_class)
            for name, smoother_class in get_tunable_smoother_classes().items()
        },
        report.tuned_smoother_class.__name__,
        lambda name: state.set_value("views.sparsity.tuned", name),
        key="views.sparsity.tuned",
        help=t("sparsity.tuning.which_help"),
    )
    values = {
        t("sparsity.tuning.best"): labels.format_knob_value(
            next(iter(best_smoother.get_knob_values().values()))
        ),
        t("sparsity.perplexity.held_out"): formats.format_number(tuning_result.perplexities[1], 4),
        t("sparsity.tuning.own"): formats.format_number(
            report.current_perplexities[1] if report.current_perplexities else None, 4
        ),
    }
    markup.render_html(markup.create_statistics_row(values))
    is_in_use = settings.model.smoother == best_smoother
    # The tuned smoother must do at least as well as the user's on both texts.
    is_worse = [
        new > old
        for new, old in zip(
            tuning_result.perplexities, report.current_perplexities or (), strict=False
        )
    ]
    if not is_in_use and any(is_worse):
        split_name = "test" if is_worse[1] else "tuning"
        current_label, best_label = (
            labels.format_method(settings.model.smoother, settings.model.order),
            labels.format_method(best_smoother),
        )
        markup.render_notice(
            t(f"sparsity.tuning.keep.{split_name}", own=current_label, other=best_label), "success"
        )
        return
    render_button(
        t("sparsity.tuning.in_use" if is_in_use else "sparsity.tuning.take"),
        help=t("sparsity.tuning.take_help"),
        type="primary",
        disabled=is_in_use,
        on_click=_apply_best_value,
        key="take-best",
    )


def _apply_best_value() -> None:
    """Tune for the current settings, which may have changed since the button was rendered."""
    jobs.confirm_jobs()
    try:
        report = SparsityReport(state.get_settings())
        with report.create_job():
            tuning_result = report.tuning
    except PlaygroundError as error:
        state.report_error(error)
        return
    if tuning_result:
        _apply_model(report.model.order, tuning_result.smoother)


def _apply_model(order: int, smoother: Smoother) -> None:
    state.edit_settings(partial(_replace_model, order, smoother))


def _replace_model(order: int, smoother: Smoother, settings: Settings) -> Settings:
    """Set `order` and `smoother` explicitly, so that neither adapts to the corpus any more."""
    return replace_path_value(
        settings, "model", replace(settings.model, order=order, smoother=smoother)
    )
