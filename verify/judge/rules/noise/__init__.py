"""Rules about random sequences."""
