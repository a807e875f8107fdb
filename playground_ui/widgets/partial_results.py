"""A page area that shows partial results while a slow job runs."""

import time
from collections.abc import Callable
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

Results = TypeVar("Results")

_RENDER_INTERVAL_SECONDS = 1.0


class PartialResults:
    """An area that renders partial results at most once a second, and then the final ones.

    A faster job renders no partial results, so the previous results stay until it replaces them.

    Partial and final results use separate placeholders. Streamlit merges the unsent updates of one
    placeholder, and if their layouts differ they arrive out of order and crash the page.
    """

    def __init__(self) -> None:
        self._partial_placeholder, self._final_container = st.empty(), st.container()
        self._final_placeholder: DeltaGenerator | None = None
        self._next_render_time, self._render_count = time.monotonic() + _RENDER_INTERVAL_SECONDS, 0

    def render_if_due(
        self, render_results: Callable[[Results, str], object], results: Results
    ) -> None:
        """Call `render_results(results, key)` with a unique key, if the interval has elapsed."""
        if time.monotonic() < self._next_render_time:
            return
        self._final_placeholder, self._render_count = (
            self._final_placeholder or self._final_container.empty(),
            self._render_count + 1,
        )
        with self._partial_placeholder.container(gap="xsmall"):
            render_results(results, f"partial {self._render_count}")
        self._next_render_time = time.monotonic() + _RENDER_INTERVAL_SECONDS

    def create_final_container(self) -> DeltaGenerator:
        """Clear the partial results and return the container for the final ones."""
        if self._final_placeholder:
            self._partial_placeholder.empty()
        return (self._final_placeholder or self._final_container).container(gap="xsmall")
