"""Arithmetic and optimiser dynamics. This package knows nothing of claims."""
