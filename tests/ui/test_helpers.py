import math

import pytest

from playground.ngram import Interpolation
from playground_ui import launcher
from playground_ui.locale.language import override_language
from playground_ui.widgets import formats, labels, markup
from playground_ui.widgets.number_parsing import parse_number


@pytest.mark.parametrize(
    ("formatted", "expected"),
    [
        (formats.format_number(2.01 / 6.39), "0.315"),
        (formats.format_number(0.99996), "1.00"),
        (formats.format_number(1234.5678), "1,235"),
        (formats.format_number(-9.02726e-06), "−9.03 × 10⁻⁶"),
        (
            formats.format_exponents("(1 + 2.5e-05) / (3 + 1e+06)"),
            "(1 + 2.5 × 10⁻⁵) / (3 + 1 × 10⁶)",
        ),
        (formats.format_number(math.inf), "∞"),
        (formats.format_number(math.nan), "–"),
        (formats.format_fixed(-0.0001), "0.000"),
        (formats.format_percent(1e-9), "<0.1%"),
        (formats.format_percent(0.99999), ">99.9%"),
        (formats.format_percent(1), "100.0%"),
        (formats.format_count(49_816**6), "1.53 × 10²⁸"),
        (formats.format_from_log(math.log(2.5) - 4000 * math.log(10)), "2.50 × 10⁻⁴⁰⁰⁰"),
        (formats.format_from_log(math.log(9.9999) - 4000 * math.log(10)), "1.00 × 10⁻³⁹⁹⁹"),
        (formats.format_from_log(-math.inf), "0"),
    ],
)
def test_number_formatting(formatted, expected):
    assert formatted == expected


@pytest.mark.parametrize(
    ("text", "is_integer", "expected"),
    [("0,5", False, 0.5), ("1e-6", False, 1e-6), ("−２", False, -2), ("10,000", True, 10_000),
     ("2,5", True, "2,5"), ("1,000", False, "1,000"),
     ("0,125", False, 0.125), ("many", False, "many"),
     ("10.000", True, 10_000), ("1.000.000", True, 10**6), ("10 000", True, 10_000),
     ("10\u202f000", True, 10_000), ("10'000", True, 10_000), ("1,000.000", True, "1,000.000"),
     ("10.0", True, 10), ("1e3", True, 1000), ("1.000", False, 1), (" 7 ", True, 7),
     ("9007199254740993", True, 2**53 + 1), ("9" * 5000, True, math.inf)],
)  # fmt: skip
def test_number_is_parsed_unless_ambiguous(text, is_integer, expected):
    assert parse_number(text, is_integer) == expected


def test_markup_builders_escape_every_text_argument():
    unsafe_text = '"><img src=x>'
    fragments = [
        markup.create_chip(unsafe_text, title=unsafe_text, click_value=unsafe_text),
        markup.create_chip_row([unsafe_text]),
        markup.create_table([unsafe_text], [[unsafe_text]]),
        markup.create_statistics_row({unsafe_text: unsafe_text}),
        markup.join_html([unsafe_text, unsafe_text], unsafe_text),
    ]
    assert all("<img" not in html and "&#34;&gt;&lt;img" in html for html in fragments)


def test_duplicate_labels_get_a_numeric_suffix():
    assert labels.deduplicate_labels(["a", "a (2)", "a", "a"]) == ["a", "a (2)", "a (3)", "a (4)"]


def test_launcher_binds_to_loopback_and_forwards_flags(monkeypatch):
    calls, environment = [], {}
    monkeypatch.setattr("os.environ", environment)
    monkeypatch.setattr("sys.argv", ["ngram-playground", "--server.port=8600"])
    monkeypatch.setattr(launcher.cli, "main", lambda arguments, **_: calls.append(arguments))
    launcher.main()
    [(command, script, flag)] = calls
    assert (command, flag) == ("run", "--server.port=8600")
    assert script.endswith("streamlit_app.py")
    assert environment["STREAMLIT_SERVER_ADDRESS"] == "127.0.0.1"


@pytest.mark.parametrize(
    ("order", "weights"), [(2, "0.1 : 0.3"), (3, "0.1 : 0.3 : 0.6"), (4, "0.1 : 0.3 : 0.6 : 0.6")]
)
def test_an_interpolation_label_lists_one_weight_per_order(order, weights):
    with override_language("en"):
        assert labels.format_method(Interpolation(), order) == f"Interpolation {weights}"
