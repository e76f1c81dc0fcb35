"""Checks witnesses and certificates. No code outside this package issues a verdict."""
