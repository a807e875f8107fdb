"""The bigram model as a Markov chain: transitions, exact values and the long run."""
