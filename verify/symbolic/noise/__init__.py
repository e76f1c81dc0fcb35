"""Random sequences as Markov chains."""
