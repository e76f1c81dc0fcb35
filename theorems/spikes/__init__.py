"""Gess and Heydecker, Large Spikes in Stochastic Gradient Descent: A Large-Deviations View."""
