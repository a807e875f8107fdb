"""Language-independent number formatting, and text width estimation."""

import math
import re
from unicodedata import combining, east_asian_width

MISSING_VALUE = "–"
_SUPERSCRIPT_TABLE = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def format_count(value: int) -> str:
    """Format an integer as "1,161,192", or in scientific notation from 10¹² upwards."""
    return f"{value:,}" if abs(value) < 10**12 else format_from_log(math.log(value))


def format_number(value: float | None, digits: int = 3) -> str:
    """Format `value` with `digits` significant digits: 0.315, 42.0, 1,235, 9.03 × 10⁻⁶."""
    if value is None or math.isnan(value):
        return MISSING_VALUE
    if value < 0:
        return "−" + format_number(-value, digits)
    if value in (0, math.inf):
        return "∞" if value else "0"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if -4 <= int(exponent) < 9:
        return f"{value:,.{max(digits - 1 - int(exponent), 0)}f}"
    return _format_scientific(mantissa, int(exponent))


def format_fixed(value: float | None, decimals: int = 3) -> str:
    """Format `value` with exactly `decimals` decimal digits, as for a table column."""
    if value is None or not math.isfinite(value):
        return format_number(value)
    return f"{value:z,.{decimals}f}".replace("-", "−")


def format_percent(fraction: float | None, decimals: int = 1) -> str:
    """Format `fraction` as a percentage, never rounding it to exactly 0% or 100%."""
    if fraction is None or math.isnan(fraction):
        return MISSING_VALUE
    resolution = 10.0**-decimals
    if 0 < 100 * fraction < resolution:
        return f"<{resolution:.{decimals}f}%"
    if 100 - resolution < 100 * fraction < 100 - 1e-9:
        return f">{100 - resolution:.{decimals}f}%"
    return f"{format_fixed(100 * fraction, decimals)}%"


def format_adaptive_percent(fraction: float) -> str:
    """Format `fraction` as a percentage, with two significant digits below 1%: 12.5%, 0.034%."""
    if fraction >= 0.01:
        return format_percent(fraction)
    return "<0.001%" if 0 < fraction < 1e-5 else f"{format_number(100 * fraction, 2)}%"


def format_from_log(log_value: float, digits: int = 3) -> str:
    """Format exp(`log_value`), even if that would overflow or underflow a float."""
    if not math.isfinite(log_value) or abs(log_value) < 700:
        return format_number(math.exp(log_value), digits)
    exponent, fraction = divmod(log_value / math.log(10), 1)
    mantissa, carry = f"{10**fraction:.{digits - 1}e}".split("e")
    return _format_scientific(mantissa, int(exponent) + int(carry))


def format_exponents(text: str) -> str:
    """Rewrite each E-notation number in `text`, such as 2e-05, as 2 × 10⁻⁵."""
    return re.sub(
        r"(\d)e([-+]\d+)", lambda match: _format_scientific(match[1], int(match[2])), text
    )


def estimate_text_width(text: str) -> float:
    """Return a slight overestimate of the width of `text` in the page's font, in ems."""
    return sum(map(_estimate_character_width, text))


def _estimate_character_width(character: str) -> float:
    if combining(character):
        return 0
    if character in "★✓…mwMW@%" or east_asian_width(character) in "WF":
        return 1
    return 0.3 if character in " .,:;'!ijl" else 0.66 if character.isupper() else 0.56


def count_full_width_characters(text: str) -> int:
    """Return the number of East Asian wide and full-width characters in `text`."""
    return sum(east_asian_width(character) in "WF" for character in text)


def _format_scientific(mantissa: str, exponent: int) -> str:
    return f"{mantissa} × 10{str(exponent).translate(_SUPERSCRIPT_TABLE)}"
