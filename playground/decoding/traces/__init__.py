"""Step-by-step records of one sample or beam search, with each stage's effect."""
