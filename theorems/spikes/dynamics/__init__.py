"""Simulators and plots. They run the real update rules, and never see the formulas under test."""
