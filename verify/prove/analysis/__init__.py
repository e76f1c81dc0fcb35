"""Tactics about integrals, means, limits and existence."""
