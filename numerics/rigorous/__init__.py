"""Spectral functions and roots in ball arithmetic."""
