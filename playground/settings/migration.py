"""Migration of settings that earlier releases serialized."""

from dataclasses import replace
from typing import Any

from playground.knobs import Knob
from playground.settings.settings import Settings
from playground.settings.views.step import Branch
from playground.text.normalization import normalize_token

_LEGACY_METRICS = "distinct_2", "repetition", "naturalness", "copy_rate"
_LEGACY_DEFAULTS: dict[str, dict[str, Any]] = {
    "compare": {"metrics": _LEGACY_METRICS},
    "tradeoffs": {"metrics": _LEGACY_METRICS, "y": "naturalness", "grid_metric": "naturalness"},
}
"""The former defaults of the view fields whose default has changed, by page."""


def is_legacy_format(serialized_settings: Any) -> bool:
    """Return True if `serialized_settings` predate the `automatic` field."""
    return isinstance(serialized_settings, dict) and "automatic" not in serialized_settings


def normalize_view_tokens(settings: Settings) -> Settings:
    """Return `settings` with forced and selected tokens normalized by the corpus's tokenizer.

    Earlier releases had the tokens `don’t`, `ﬁrst` and `_very_`.
    """
    tokenizer = settings.source.reading.tokenizer

    def normalize_value(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(normalize_value, value))
        if isinstance(value, Branch) and not value.model:  # A neural model has its own tokenizer.
            return replace(value, tokens=normalize_value(value.tokens))
        if isinstance(value, str) and value != settings.prompt:
            return tokenizer.normalize_spelling(tokenizer.remove_markup(normalize_token(value)))
        return value

    def normalize_field(field_knob: Knob, value: Any) -> Any:
        return normalize_value(value) if field_knob.of_corpus and value else value

    if settings.source.kind != "text":
        return settings
    return replace(settings, views=settings.views.map_fields(normalize_field))


def reset_legacy_defaults(settings: Settings, page: str) -> Settings:
    """Return the `settings` of a legacy link to `page`, with former view defaults updated.

    Such a link serialized the defaults of the other pages' views, which the user did not select.
    """
    views: dict[str, Any] = {}
    if page == "corpus":  # In that release, the page showed only the reading options.
        views[page] = replace(settings.views.corpus, reading_first=True)
    for view_page, legacy_values in _LEGACY_DEFAULTS.items():
        view = getattr(settings.views, view_page)
        default_view = type(view)()
        if view_page != page and view == replace(default_view, **legacy_values):
            views[view_page] = default_view
    return replace(settings, views=replace(settings.views, **views))
