"""Next-token distributions, stored as ranked runs of tokens of equal probability."""
