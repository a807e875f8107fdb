"""The figure component in a static HTML file, with a host that has no server."""

import gzip
import json

from markupsafe import Markup

from playground.knobs import Knob
from playground_ui.figure import bundles
from playground_ui.figure.model import Control, Figure, create_slot, encode_chart
from playground_ui.locale.language import override_language
from playground_ui.runtime import assets
from playground_ui.runtime.theme import override_theme
from playground_ui.widgets import plot
from tests.browser.assertions import expect

HOST_SCRIPT = """
const page = new Page({
  loadVega: async () => window.vegaEmbed,
  requestFrames: async ({ values }) => ({ frames: values.map((x) => [x, frames[x]]), failed: [] }),
  send: () => Infinity,
  isBusy: () => false,
});
page.render(document.querySelector("main"), figure);
"""


def build_chart():
    return plot.create_base_chart().mark_text().encode(text="square:N")


def build_frame(number):
    return {
        "word": f"<p>{number} squared</p>",
        "chart": encode_chart({"rows": {"square": [number**2]}}),
    }


def test_a_slider_paints_frames_from_a_file(visitor, tmp_path):
    with override_language("en"), override_theme(False):
        figure = Figure(
            Markup().join(map(create_slot, ("number", "word", "chart"))),
            build_frame(2),
            {"chart": plot.create_chart(build_chart, alt="The square", height=50)},
            {"number": Control("Number", "", 2, Knob(2, (0, 9), (0, 9), 1), print)},
        )
        data = figure.to_dict("figure", {"number": "key"}) | {"acknowledged": 0}
    vega_path = bundles.get_bundle_directory() / bundles.prepare_vega_bundle()
    frames = json.dumps([build_frame(number) for number in range(10)])
    modules = [
        gzip.decompress(vega_path.read_bytes()).decode(),
        f"{bundles.read_runtime()}; const frames = {frames}, figure = {json.dumps(data)}; "
        f"{HOST_SCRIPT}",
    ]
    scripts = "".join(f'<script type="module">{module}</script>' for module in modules)
    path = tmp_path / "figure.html"
    style = assets.build_style_element("figure/style.css")
    path.write_text(f'<meta charset="utf-8">{style}<main></main>{scripts}', "utf-8")
    visitor.page.goto(path.as_uri())
    expect(visitor.app.locator("svg.marks")).to_have_text("4")
    visitor.get_slider("Number").press("End")
    expect(visitor.app.locator("svg.marks")).to_have_text("81")
    expect(visitor.app.get_by_text("9 squared")).to_be_visible()
