"""Rules about real numbers."""
