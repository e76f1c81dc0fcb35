"""Exact rewriting, with no evaluation."""
