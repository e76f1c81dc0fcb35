"""Results that the proofs in several files use."""
