"""Tactics about methods over classes of functions, operators and sets."""
