"""Metrics of a run of samples, their intervals, and real text as a reference."""
