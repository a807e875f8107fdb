"""The Beam page: its controls, search tree and tables."""
