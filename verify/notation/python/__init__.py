"""Statements written in Python and SymPy."""
