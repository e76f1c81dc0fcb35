"""Claim files and formulas as text."""
