"""Checked certificates in words. Nothing here decides a verdict."""
