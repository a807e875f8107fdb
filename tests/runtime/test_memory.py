import threading

import numpy as np
import pytest

from playground import progress
from playground_ui.runtime import memory
from playground_ui.runtime.memory import (
    InsufficientMemoryError,
    MemoryBudget,
    get_process_memory_limit,
)

MB = 10**6


class FixedUsageBudget(MemoryBudget):
    """A budget whose process uses 200 MB in addition to its cache."""

    def measure_used_bytes(self):
        return 200 * MB + self.cache.nbytes


@pytest.fixture
def budget(monkeypatch):
    monkeypatch.setattr(memory, "_return_free_memory", lambda: None)
    budget = FixedUsageBudget(1_000 * MB, cache_bytes=10**12)
    for key in "ab":
        budget.cache.add_entry(key, np.broadcast_to(np.uint8(0), 100 * MB), compute_seconds=1)
    return budget


@pytest.mark.parametrize(
    ("cgroup_text", "files"),
    [
        ("0::/pod/app", {"pod/app/memory.max": "max", "pod/memory.max": "7000"}),
        ("0::/", {"memory.max": "7000\n"}),
        ("3:cpu:/a\n2:memory:/not/mounted", {"memory/memory.limit_in_bytes": "7000"}),
    ],
)
def test_the_memory_limit_is_the_lowest_cgroup_limit(tmp_path, cgroup_text, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": cgroup_text}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert get_process_memory_limit(tmp_path) == 7000


def test_a_reservation_evicts_only_as_much_as_it_needs(budget):
    assert budget.cache.capacity_bytes == 250 * MB
    with budget.reserve_bytes(600 * MB):
        assert budget.cache.nbytes == 200 * MB
    with budget.reserve_bytes(650 * MB):
        assert budget.cache.nbytes == 100 * MB


def test_an_oversized_reservation_fails_immediately_without_eviction(budget):
    with pytest.raises(InsufficientMemoryError) as error_info, budget.reserve_bytes(801 * MB):
        pass
    assert (error_info.value.free_bytes, budget.cache.nbytes) == (800 * MB, 200 * MB)
    with (
        budget.reserve_bytes(100 * MB),
        pytest.raises(InsufficientMemoryError),
        budget.reserve_bytes(801 * MB),
    ):
        pass


def test_a_reservation_waits_until_memory_is_released(budget):
    order, queued_event = [], threading.Event()

    def run_second_job():
        with (
            progress.listen_to_progress(lambda _: queued_event.set()),
            budget.reserve_bytes(400 * MB),
        ):
            order.append("second")

    thread = threading.Thread(target=run_second_job)
    with budget.reserve_bytes(400 * MB):
        thread.start()
        assert queued_event.wait(10)
        with budget.reserve_bytes(100 * MB):
            order.append("small")
    thread.join()
    assert order == ["small", "second"]


def test_a_nested_reservation_with_zero_timeout_fails_without_waiting(budget):
    with (
        budget.reserve_bytes(400 * MB),
        pytest.raises(InsufficientMemoryError),
        budget.reserve_bytes(400 * MB, timeout=0),
    ):
        pass
    with budget.reserve_bytes(600 * MB):
        assert budget.cache.nbytes == 200 * MB
