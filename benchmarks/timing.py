"""How work is timed and reported."""

import gc
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

Workload = Callable[[int], object]
"""Takes the round's index, so that no round repeats the previous one's input."""


class Row(NamedTuple):
    description: str
    measurement: str
    baseline: str = ""
    ratio: str = ""
    target: str = ""
    is_target_met: bool | None = None


def measure_seconds(workload: Workload, round_index: int = 0) -> float:
    gc.collect()
    start = time.perf_counter()
    workload(round_index)
    return time.perf_counter() - start


def measure_medians(*workloads: Workload, round_count: int = 5) -> list[float]:
    """Return each workload's median seconds. They alternate, to cancel machine drift."""
    times = [
        [measure_seconds(workload, number) for workload in workloads]
        for number in range(round_count)
    ]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def format_duration(duration: float) -> str:
    return f"{duration:.2f} s" if duration >= 1 else f"{1000 * duration:.3g} ms"


def build_duration_row(description: str, duration: float, max_duration: float | None = None) -> Row:
    if max_duration is None:
        return Row(description, format_duration(duration))
    return Row(
        description,
        format_duration(duration),
        target=f"≤ {format_duration(max_duration)}",
        is_target_met=duration <= max_duration,
    )


def build_memory_row(description: str, nbytes: int, max_megabytes: int) -> Row:
    return Row(
        description,
        f"{nbytes / 1e6:,.0f} MB",
        target=f"< {max_megabytes:,} MB",
        is_target_met=nbytes < max_megabytes * 1e6,
    )


def build_speedup_row(
    description: str,
    duration: float,
    baseline_name: str,
    baseline_duration: float,
    min_speedup: float,
) -> Row:
    ratio = baseline_duration / duration
    beside = f"{baseline_name}, {format_duration(baseline_duration)}"
    return Row(
        description,
        format_duration(duration),
        beside,
        f"{ratio:.3g}× the speed",
        f"≥ {min_speedup:g}×",
        ratio >= min_speedup,
    )


def build_time_ratio_row(
    description: str,
    duration: float,
    baseline_name: str,
    baseline_duration: float,
    max_ratio: float,
) -> Row:
    ratio = duration / baseline_duration
    beside = f"{baseline_name}, {format_duration(baseline_duration)}"
    return Row(
        description,
        format_duration(duration),
        beside,
        f"{ratio:.3g}× the time",
        f"≤ {max_ratio:g}×",
        ratio <= max_ratio,
    )
