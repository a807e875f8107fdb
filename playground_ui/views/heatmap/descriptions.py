"""Text that describes the heatmap's cells."""

from playground_ui import t
from playground_ui.views.heatmap.data import HeatmapData
from playground_ui.widgets import formats


def translate_cell_text(data: HeatmapData, key: str, **values: object) -> str:
    """Translate `key`, worded for seen n-grams, or for listed ones if the model has no counts."""
    return t(f"heatmap.{'counted' if data.has_counts else 'listed'}.{key}", **values)


def describe_selected_cell(data: HeatmapData) -> str:
    """Describe how the selected cell's value is derived."""
    count, total = int(data.window.counts[data.selected_index]), data.selected_row.total
    if not data.has_counts:
        return t("heatmap.verdict.listed" if count else "heatmap.verdict.backed_off")
    probability = data.smoothed_values.cells[data.selected_index]
    if data.quantity == "reconstituted" and total:
        return t(
            "heatmap.verdict.reconstituted",
            count=count,
            total=total,
            p=formats.format_number(probability, 4),
            result=formats.format_number(probability * total, 4),
        )
    if count:
        unsmoothed = formats.format_number(count / total, 4)
        return t("heatmap.verdict.seen", count=count, total=total, unsmoothed=unsmoothed)
    unseen_text = t(
        "heatmap.verdict.unseen" if total else "heatmap.verdict.no_context", total=total
    )
    return f"{unseen_text} {t('heatmap.verdict.filled' if probability else 'heatmap.verdict.zero')}"
