"""Roots in ball arithmetic."""
