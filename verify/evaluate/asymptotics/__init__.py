"""Expansions near a point, with bounded remainders."""
