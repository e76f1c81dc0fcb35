"""Tactics about sums, products and recursions."""
