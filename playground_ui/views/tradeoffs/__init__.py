"""The Trade-offs page: parameter sweeps as curves, a grid and a matched comparison."""
