"""Tactics about real numbers."""
