"""Runs of a method over function classes, as forms that are linear in inner products and values."""
