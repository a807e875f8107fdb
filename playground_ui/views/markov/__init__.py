"""The Markov chain page."""
