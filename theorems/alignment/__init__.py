"""Separation in Feature Alignment Between Muon and SGD (working draft)."""
