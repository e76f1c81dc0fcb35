"""Rational functions, powers and signs."""
