"""Focus and scroll management for pages with keyboard navigation."""

from playground_ui.runtime import assets

_mount_viewport = assets.register_component("widgets/viewport.js")


def manage_viewport(view_key: str = "", reveal_selector: str = "") -> None:
    """Mount the script that returns keyboard focus to the page after a click on a control.

    When `view_key` changes, the page scrolls to the top. When `reveal_selector` changes, its
    element is scrolled into view.
    """
    _mount_viewport(key="viewport", data={"view": view_key, "reveal": reveal_selector})
