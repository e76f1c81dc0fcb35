"""Enclosures over boxes."""
