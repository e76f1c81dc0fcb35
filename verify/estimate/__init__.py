"""Floating-point estimates and sample points. They guide the search and prove nothing."""
