"""The parts of the Heatmap page."""
