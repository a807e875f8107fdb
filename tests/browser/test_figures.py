"""Figures saved as files."""

import io
from xml.etree import ElementTree

from PIL import Image

import playground as pg
from playground.settings import Settings
from playground.settings.paths import replace_path_value
from playground.text import Reading

MARKUP = "<b>&amp;</b>"
MARKUP_SETTINGS = Settings().with_text(
    f"{MARKUP} 한국어 a\n{MARKUP} a", Reading("lines", "whitespace")
)
EXPECTED_FIGURES = {  # By page: the figure name, and phrases of its title, legend and settings.
    "tradeoffs": ("tradeoffs", ["Naturalness against Distinct-2", "Pareto frontier", "Seed: 0"]),
    "compare": ("compare", ["against diversity", "Top-p 0.9", "Samples: 200", MARKUP]),
    "step": ("step", ["Greedy", "Seed: 0", MARKUP]),
    "beam": ("beam", [MARKUP]),
    "heatmap": ("heatmap", ["한국어", MARKUP]),
}


def download_figure(visitor, name, extension):
    with visitor.page.expect_download() as download:
        visitor.app.locator(f".st-key-figure-{name} [data-save={extension}]").first.click()
    assert download.value.suggested_filename == f"{name}.{extension}"
    return download.value.path().read_bytes()


def test_figures_are_saved_with_title_legend_and_settings(visitor):
    visitor.open_page("tradeoffs", MARKUP_SETTINGS)
    for page, (name, phrases) in EXPECTED_FIGURES.items():
        if page != "tradeoffs":
            visitor.switch_page(page)
        svg = ElementTree.fromstring(download_figure(visitor, name, "svg"))
        svg_text = " ".join("".join(text.itertext()) for text in svg.iterfind(".//{*}text"))
        assert [
            phrase for phrase in (*phrases, "2-gram, Add-k 0.01") if phrase not in svg_text
        ] == [], page
        assert svg.find(".//{*}foreignObject") is None, "other programs do not draw HTML"

    image = Image.open(io.BytesIO(download_figure(visitor.wait_until_idle(), name, "png")))
    assert image.size == (2 * int(svg.get("width")), 2 * int(svg.get("height")))
    assert len(image.convert("RGB").getcolors(1 << 24)) > 100

    visitor.set_slider("k", 0.5)
    assert b"Add-k 0.5" in download_figure(visitor, name, "svg")


def test_a_chart_on_a_canvas_is_saved_as_shapes(visitor):
    visitor.open_page("heatmap", Settings.create_for_first_visit("en"))
    assert visitor.app.locator(".st-key-figure-heatmap canvas").count() == 1
    svg = ElementTree.fromstring(download_figure(visitor, "heatmap", "svg"))
    assert "garden" in [text.text for text in svg.iterfind(".//{*}text")]
    assert len(svg.findall(".//{*}path")) > 600


def test_markov_figures_are_saved_with_their_legends_at_the_current_step(visitor):
    settings = replace_path_value(Settings().with_text("a\na b"), "model.smoother", pg.Mle())
    visitor.open_page("markov", settings).get_slider("Steps k").press("ArrowLeft")
    expected = {
        "diagram": ["a box the probability of being on its token at step 2", "50.0%"],
        "distribution": ["X(2)", "</s> holds 50.0%"],
        "long-run": ["corpus"],
        "steps": ["Each column is one X(k)", "100%"],
    }
    for name, phrases in expected.items():
        svg = ElementTree.fromstring(
            download_figure(visitor.wait_until_idle(), f"markov-{name}", "svg")
        )
        svg_text = " ".join("".join(text.itertext()).strip() for text in svg.iterfind(".//{*}text"))
        assert [phrase for phrase in phrases if phrase not in svg_text] == [], name
    (gradient,) = svg.iterfind(".//{*}linearGradient")
    assert f"url(#{gradient.get('id')})" in [
        path.get("fill") for path in svg.iterfind(".//{*}path")
    ]
