"""Simulators, and the statistics that turn their output into readings for the judge."""

from verify.judge.readings import Approximate, Estimate, Frequency
from verify.simulate.lab import Lab
from verify.simulate.statistics import fitted_exponent, with_controls

__all__ = ["Approximate", "Estimate", "Frequency", "Lab", "fitted_exponent", "with_controls"]
