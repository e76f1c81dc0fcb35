"""Tactics for random sequences."""
