"""Simulators, and the statistics that turn their output into readings for the judge."""

from verify.judge.support.readings import Approximate, Estimate, Frequency, Quantile
from verify.simulate.lab import Lab
from verify.simulate.scaling import draw_scaling, exponent_interval
from verify.simulate.statistics import fitted_exponent, with_controls

__all__ = [
    "Approximate",
    "Estimate",
    "Frequency",
    "Lab",
    "Quantile",
    "draw_scaling",
    "exponent_interval",
    "fitted_exponent",
    "with_controls",
]
