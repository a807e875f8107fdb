"""Colours and shapes. A strategy's slot determines its colour and shape on every page.

The hues come from the colour-blind-safe palettes of Okabe and Ito and of Paul Tol, darkened or
lightened for contrast with each background. Colours that Streamlit also uses are read from its
config.toml.
"""

import tomllib
from typing import Literal

from markupsafe import Markup

from playground_ui.runtime import assets, theme

_SLOT_STYLES = (  # (light theme colour, dark theme colour, Vega shape, glyph)
    ("#4a5568", "#c3cad6", "circle", "●"),
    ("#0072b2", "#4a9be0", "square", "■"),
    ("#3d9fd6", "#a3dcf7", "triangle-up", "▲"),
    ("#882255", "#d9608f", "diamond", "◆"),
    ("#c98500", "#f0b030", "cross", "✚"),
    ("#009470", "#2fc59b", "triangle-down", "▼"),
    ("#d04f00", "#f57c3d", "M0-1.2.3-.4 1.1-.4.5.2.7 1 0 .5-.7 1-.5.2-1.1-.4-.3-.4Z", "★"),
    ("#5b3fb5", "#a994f5", "triangle-right", "►"),
    ("#c66a9f", "#f2b0d5", "triangle-left", "◄"),
    ("#85851f", "#d6d65c", "M-.5-.9.5-.9 1 0 .5.9-.5.9-1 0Z", "⬢"),
    ("#0f5f2a", "#8fd18a", "M0-1.2.3-.3 1.2 0 .3.3 0 1.2-.3.3-1.2 0-.3-.3Z", "✦"),
    ("#7a4a21", "#c9a07a", "M-1-.5H1V.5H-1Z", "▬"),
)

_THEMES = tomllib.loads((assets.APP_DIRECTORY / ".streamlit/config.toml").read_text("utf-8"))
_LIGHT, _DARK = _THEMES["theme"]["light"], _THEMES["theme"]["dark"]

ColourRole = Literal["ink", "muted", "faint", "paper", "accent", "warning", "error", "network"]
_ROLE_COLOURS: dict[str, tuple[str, str]] = {
    "ink": (_LIGHT["textColor"], _DARK["textColor"]),
    "muted": ("#5b6678", "#9da8b9"),
    "faint": ("#cfd6e0", "#3d4757"),
    "paper": (_LIGHT["backgroundColor"], _DARK["backgroundColor"]),
    "accent": (_LIGHT["primaryColor"], "#6f9cf0"),
    "warning": (_SLOT_STYLES[4][0], "#f2b25c"),
    "error": ("#b3261e", "#ff8f87"),
    "network": _SLOT_STYLES[5][:2],
}
_CSS_COLOURS = _ROLE_COLOURS | {
    # Text needs more contrast than chart marks.
    "warning": ("#9a5200", _ROLE_COLOURS["warning"][1]),
    "success": ("#14694a", "#5fd0a0"),
    "panel": ("#f1f4f8", "#222a36"),
    "line": (_LIGHT["borderColor"], _DARK["borderColor"]),
    "button": (_LIGHT["primaryColor"], _LIGHT["primaryColor"]),
    "drawer": (_LIGHT["sidebar"]["backgroundColor"], _DARK["sidebar"]["backgroundColor"]),
}
THEME_STYLE = Markup("<style>:root {{ {} }}</style>").format(
    "".join(f"--pg-{name}: light-dark({', '.join(pair)});" for name, pair in _CSS_COLOURS.items())
)
"""Declares each colour to the stylesheets as the custom property `--pg-NAME`."""


def get_slot_colour(slot: int) -> str:
    """Return the colour of `slot` in the current theme."""
    return _SLOT_STYLES[slot][1 if theme.is_dark() else 0]


def get_slot_shape(slot: int) -> str:
    """Return the Vega shape name or SVG path of `slot`."""
    return _SLOT_STYLES[slot][2]


def get_slot_glyph(slot: int) -> str:
    """Return the Unicode character that matches the shape of `slot`."""
    return _SLOT_STYLES[slot][3]


def get_role_colour(role: ColourRole) -> str:
    """Return the current theme's colour for `role`, for chart marks other than strategies."""
    return _ROLE_COLOURS[role][1 if theme.is_dark() else 0]


def get_sequential_ramp() -> list[str]:
    """Return a sequential colour scale that starts near the background colour."""
    if theme.is_dark():
        return ["#171d27", "#1f3a68", "#2f6cbf", "#6db3ec", "#e2f3ff"]
    return ["#f6f9fd", "#bcd6f2", "#6aa2de", get_role_colour("accent"), "#132a63"]


def interpolate_ramp(fraction: float) -> str:
    """Return the colour at `fraction`, clamped to [0, 1], of `get_sequential_ramp()`."""
    colours = get_sequential_ramp()
    position = min(max(fraction, 0), 1) * (len(colours) - 1)
    index = min(int(position), len(colours) - 2)
    pairs = zip(*(bytes.fromhex(colour[1:]) for colour in colours[index : index + 2]), strict=True)
    return "#" + bytes(round(low + (position - index) * (high - low)) for low, high in pairs).hex()
