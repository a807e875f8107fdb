"""The sidebar's menu of corpora: the visitor's saved texts, then the examples."""

from playground.errors import PlaygroundError
from playground.settings import Source
from playground.text import EXAMPLES
from playground_ui.locale.language import t
from playground_ui.runtime import jobs, models, pending_callbacks, saved_texts, state
from playground_ui.widgets import inputs, text_list


def render_corpus_menu() -> None:
    """Render the select box that sets the corpus."""
    source = state.get_settings().source
    options = text_list.build_text_labels() | {
        name: t(f"examples.{name}.title") for name in EXAMPLES
    }
    inputs.render_select(
        t("frame.corpus.label"),
        options,
        source.example or source.text.fingerprint,
        _select_corpus,
        key="corpus",
        help=t("frame.corpus.help"),
        placeholder=t("frame.choose"),
    )


def _select_corpus(name: str) -> None:
    """Select a saved text or an example. If the example fails to load, keep the current corpus."""
    if entry := saved_texts.get_saved_texts().entries.get(name):
        state.set_value("source", entry.source)
    elif name in EXAMPLES:
        if not pending_callbacks.is_retrying.get():  # Stop may have interrupted it.
            jobs.confirm_jobs()
        try:
            models.load_corpus(Source.from_example(name))
        except PlaygroundError as error:
            state.report_error(error)
        else:
            state.set_value("source", Source.from_example(name))
