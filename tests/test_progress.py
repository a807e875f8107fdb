import pytest

from playground import progress


def test_nested_loops_divide_the_progress_range_equally():
    fractions = []
    with progress.listen_to_progress(fractions.append):
        for _ in progress.track_progress("ab"):
            for _ in progress.track_progress("cd"):
                progress.report_checkpoint(0.5)
    assert sorted(set(fractions)) == [eighths / 8 for eighths in range(8)]
    assert fractions == sorted(fractions)


def test_listener_cancels_by_raising_and_is_removed_afterwards():
    completed_items = []

    def cancel_at_half(fraction):
        if fraction >= 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.listen_to_progress(cancel_at_half):
        completed_items.extend(progress.track_progress(range(10)))
    assert completed_items == [0, 1, 2, 3, 4]
    assert list(progress.track_progress(range(10))) == list(range(10))
