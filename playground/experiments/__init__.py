"""Runs, sweeps, matched comparisons, sparsity, tuning and exports."""
