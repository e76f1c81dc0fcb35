"""Closed forms of integrals and means, with the conditions that they need."""
