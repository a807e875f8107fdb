"""Download of the model as an ARPA file: directly if it is small, else compressed in a job."""

import io
from functools import partial

import streamlit as st

from playground.ngram import NgramModel
from playground.ngram.arpa.writer import estimate_arpa_size
from playground.ngram.costs import estimate_arpa_writing_bytes, estimate_ngram_count
from playground.settings.limits import LIMITS, MEGABYTE
from playground_ui.locale.language import t
from playground_ui.runtime import jobs, models, state
from playground_ui.runtime.cache import call_cached
from playground_ui.shell import page
from playground_ui.widgets import labels

_MAX_UNCOMPRESSED_NGRAMS = 1_000_000
"""This many n-grams take about half a second to write, and about 35 MB."""
_ICON = ":material/download:"


def render_download_button() -> None:
    """Render the ARPA download button, which is disabled for an unnormalized smoother."""
    source, settings = state.get_settings().source, state.get_settings().model
    is_exportable = settings.smoother.is_normalized
    smoother = labels.format_method(settings.smoother, settings.order)
    if not is_exportable:
        help = t("arguments.no_arpa")
    elif settings.order == 1:
        help = t("corpus.arpa.unigram_help", smoother=smoother)
    else:
        help = t("corpus.arpa.help", order=settings.order, smoother=smoother)
    label, name = t("corpus.arpa.label"), f"{settings.order}-gram.arpa"
    render_download = partial(st.download_button, on_click="ignore", icon=_ICON)
    if (
        not is_exportable
        or estimate_ngram_count(state.get_corpus(), settings.order) <= _MAX_UNCOMPRESSED_NGRAMS
    ):
        render_download(
            label,
            lambda: _serialize_arpa(
                models.train_ngram_model(source, settings), is_compressed=False
            ),
            name,
            "text/plain",
            help=help,
            disabled=not is_exportable,
        )
        return
    popover = st.popover(label, icon=_ICON, help=help, key="arpa", on_change="rerun")
    if popover.open:
        with popover, page.catch_playground_errors():
            content = _build_compressed_arpa(state.get_ngram_model())
            label = t("corpus.arpa.compressed", name=name, megabytes=len(content) / MEGABYTE)
            render_download(label, content, f"{name}.gz", "application/gzip")


def _build_compressed_arpa(model: NgramModel) -> bytes:
    LIMITS.check_limit("download_bytes", int(estimate_arpa_size(model.table, is_compressed=True)))
    nbytes = estimate_arpa_writing_bytes(model, is_compressed=True)
    with jobs.declare_job(t("corpus.arpa.writing"), nbytes, t("jobs.lower_order")):
        return call_cached(_serialize_arpa, model, is_compressed=True)


def _serialize_arpa(model: NgramModel, is_compressed: bool) -> bytes:
    file = io.BytesIO()
    file.writelines(model.iterate_arpa_chunks(is_compressed=is_compressed))
    return file.getvalue()
