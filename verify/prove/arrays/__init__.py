"""Tactics about vectors and matrices."""
