import re
from pathlib import Path

import playground_ui
from playground_ui.runtime.theme import override_theme
from playground_ui.widgets import palette

STYLESHEETS = "".join(
    path.read_text("utf-8") for path in Path(playground_ui.__file__).parent.rglob("*.css")
)


def test_stylesheets_do_not_repeat_theme_colours():
    theme_colours = set(re.findall(r"#\w{6}", palette.THEME_STYLE))
    assert theme_colours.isdisjoint(re.findall(r"#\w{6}", STYLESHEETS))


def test_every_custom_property_in_use_is_declared():
    used_names = set(re.findall(r"var\(--pg-([\w-]+)\)", STYLESHEETS))
    declared_names = set(re.findall(r"--pg-([\w-]+):", palette.THEME_STYLE + STYLESHEETS))
    translated_string_names = {"name", "sidebar", "upload", "upload-refused"}
    assert used_names - declared_names == translated_string_names


def test_charts_and_stylesheets_share_colours():
    with override_theme(is_dark=False):
        light = palette.get_role_colour("paper")
    with override_theme(is_dark=True):
        dark = palette.get_role_colour("paper")
    assert f"--pg-paper: light-dark({light}, {dark});" in palette.THEME_STYLE
