"""Exact and ball arithmetic at one point."""
