"""Enclosures of integrals, series and roots."""
