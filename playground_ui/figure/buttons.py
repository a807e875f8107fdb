"""The buttons inside a figure: those that move the cursor, and those that save it as a file."""

import json
from collections.abc import Mapping, Sequence

from markupsafe import Markup

from playground_ui.locale.language import t

_ICON_PATHS = {
    "first": "M4 3v10M12 3 7 8l5 5",
    "back": "M10 3 5 8l5 5",
    "next": "m6 3 5 5-5 5",
    "last": "M12 3v10M4 3l5 5-5 5",
    "play": "M5 3v10l8-5z",
    "pause": "M5.5 3v10m5-10v10",
    "dice": "M2 2h12v12H2zM5 5h.01M11 5h.01M8 8h.01M5 11h.01M11 11h.01",
    "star": "m8 1.7 1.9 4.1 4.4.5-3.3 3 .9 4.4L8 11.5l-3.9 2.2L5 9.3l-3.3-3 4.4-.5z",
    "download": "M8 2v8M4.5 6.5 8 10l3.5-3.5M2.5 13.5h11",
}
_BUTTON_TEMPLATE = Markup(
    '<button class="pg-button {classes}" title="{help}" aria-label="{label}"{attributes}>{before}'
    '<svg viewBox="0 0 16 16" aria-hidden="true"><path d="{path}"/></svg>{after}</button>'
)


def create_button(
    icon: str, label: str, help: str, *, shortcut: str = "", classes: str = "", **actions: object
) -> Markup:
    """Return an icon button, or with the class `pg-primary` one that also shows its `label`.

    `actions` has one of `transport` ("first", "back", "next", "last", "play" or a position), `pick`
    and `save`. `shortcut` is a key's name, as `KeyboardEvent.key` gives it, a letter in upper case.
    """
    attributes = {f"data-{name}": value for name, value in actions.items()}
    attributes |= {"aria-keyshortcuts": shortcut} if shortcut else {}
    return _BUTTON_TEMPLATE.format(
        classes=classes,
        help=help,
        label=label,
        attributes=Markup().join(Markup(' {}="{}"').format(*pair) for pair in attributes.items()),
        path=_ICON_PATHS[icon],
        before=label if "pg-primary" in classes else "",
        after=label if "save" in actions else "",
    )


def create_save_toolbar(
    name: str, title: str, settings: Sequence[str], colours: Mapping[str, str]
) -> Markup:
    """Return the buttons that save NAME.svg and NAME.png, under `title` and above `settings`."""
    buttons = (
        create_button("download", extension.upper(), t(f"figures.{extension}"), save=extension)
        for extension in ("svg", "png")
    )
    description = {"name": name, "title": title, "settings": settings, "colours": colours}
    toolbar = Markup('<div class="pg-save" data-description="{}">{}</div>')
    return toolbar.format(json.dumps(description), Markup().join(buttons))
