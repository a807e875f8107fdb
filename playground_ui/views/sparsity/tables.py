"""The HTML tables and statistics rows of the Sparsity page."""

from playground.experiments.model_search import ModelRanking
from playground.experiments.sparsity import StudySizes
from playground.settings import Settings
from playground_ui import t
from playground_ui.views.sparsity import charts
from playground_ui.views.sparsity.data import SparsityReport
from playground_ui.widgets import formats, labels, markup
from playground_ui.widgets.markup import Markup

_CELL_TEMPLATE = Markup(
    '<button class="pg-cell {}" data-pick="{} {}" aria-pressed="{}" title="{}">'
    "<span>{}</span> <small>{}</small></button>"
)
_USE_BUTTON_TEMPLATE = Markup(
    '<button class="pg-cell pg-use" data-pick="{}" aria-pressed="{}">{}</button>'
)
_NO_WRAP_TEMPLATE = Markup('<span class="pg-unbroken">{}</span>')


def build_size_statistics(sizes: StudySizes) -> Markup:
    """Return a statistics row of the split sizes, vocabulary size and unknown-token rate."""
    counts = {name: getattr(sizes, name) for name in ("training", "test", "tuning", "vocabulary")}
    values = {
        t(f"sparsity.figures.{name}"): formats.format_count(count)
        for name, count in counts.items()
        if count is not None
    }
    return markup.create_statistics_row(
        values | {t("sparsity.figures.unknown"): formats.format_percent(sizes.unknown_rate)}
    )


def build_ranking_table(model_ranking: ModelRanking, settings: Settings) -> Markup:
    """Return the table of ranked models. Each row has a button whose click value is its index."""
    model, rows = settings.model, []
    for index, row in enumerate(model_ranking.candidates):
        is_in_use = row[:3] == (settings.source.reading.tokenizer, model.order, model.smoother)
        label = t("sparsity.search.in_use" if is_in_use else "sparsity.search.use")
        bits = Markup("{}" if index else "<b>{}</b>").format(
            formats.format_fixed(row.bits_per_character)
        )
        rows.append(
            [
                _USE_BUTTON_TEMPLATE.format(index, str(is_in_use).lower(), label),
                bits,
                _NO_WRAP_TEMPLATE.format(labels.format_method_name(row.tokenizer)),
                row.order,
                _NO_WRAP_TEMPLATE.format(labels.format_method(row.smoother, row.order)),
                formats.format_percent(row.unknown_rate),
                Markup('<span class="pg-ranked-sample" title="{0}">{0}</span>').format(row.sample),
            ]
        )
    names = "bits", "tokenizer", "order", "smoother", "unknown", "sample"
    return markup.create_table(
        ["", *(t(f"sparsity.search.columns.{name}") for name in names)],
        rows,
        numeric_columns=(1, 3, 5),
    )


def build_legend(report: SparsityReport) -> Markup:
    """Return the legend of the smoothers that have a perplexity."""
    names = report.perplexities.dropna().smoother.unique()
    entries = (
        markup.create_strategy_label(charts.SMOOTHER_SLOTS[name], charts.format_smoother_name(name))
        for name in names
    )
    return Markup('<div class="pg-legend">{}</div>').format(markup.join_html(entries))


def build_perplexity_table(report: SparsityReport) -> Markup:
    """Return the table of perplexities. Each cell is a button with the value "smoother order"."""
    table, model, rows = report.perplexities, report.model, []
    min_perplexity = table.held_out.min()
    for name, smoother in report.smoothers.items():
        label, values = labels.format_method(smoother), table[table.smoother == name]
        cells = [
            _CELL_TEMPLATE.format(
                "best" if held_out == min_perplexity else "",
                name,
                order,
                str((order, smoother) == (model.order, model.smoother)).lower(),
                t(
                    "sparsity.perplexity.use",
                    smoother=labels.format_method(smoother, order),
                    order=order,
                ),
                formats.format_number(held_out),
                formats.format_number(training),
            )
            for order, held_out, training in zip(
                values.order, values.held_out, values.training, strict=True
            )
        ]
        rows.append([markup.create_strategy_label(charts.SMOOTHER_SLOTS[name], label), *cells])
    header = [t("frame.smoother.label"), *(f"n = {order}" for order in table.order.unique())]
    return markup.create_table(header, rows, numeric_columns=range(1, len(header)))


def build_chart_data_table(report: SparsityReport) -> Markup:
    """Return the data of the three small charts as one table."""
    names = ["order", "unseen.title", "size.seen", "size.possible"]
    header = [t(f"sparsity.{name}") for name in names]
    coverage = report.coverage
    columns = [
        coverage.order,
        coverage.unseen.map(formats.format_percent),
        coverage.seen.map(formats.format_count),
        coverage.possible.map(int).map(formats.format_count),
    ]
    for name, rows in report.copying.groupby("smoother", sort=False):
        smoother = charts.format_smoother_name(str(name))
        header += [
            f"{t(f'metrics.{metric}.name')} ({smoother})"
            for metric in ("copy_rate", "longest_copy")
        ]
        columns += [
            rows.copy_rate.map(formats.format_percent),
            rows.longest_copy.map(formats.format_number),
        ]
    return markup.create_table(
        header, zip(*columns, strict=True), numeric_columns=range(len(header))
    )
