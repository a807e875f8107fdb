"""The Sparsity page."""
