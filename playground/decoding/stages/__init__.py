"""The stages of a strategy: samplers, which truncate or reweight, and penalties."""
