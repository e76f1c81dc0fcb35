"""Rules about integrals, means, limits and existence."""
