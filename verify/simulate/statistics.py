"""Variance reduction and scaling laws."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from numerics.errors import InputError
from verify.judge.support import intervals
from verify.judge.support.readings import Estimate, Exponent


def with_controls(draws: np.ndarray, controls: np.ndarray) -> Estimate:
    """The mean of ``draws``, less the part explained by ``controls``, whose columns have mean exactly 0.

    Each half of the sample is corrected with coefficients fitted on the other, so there is no bias.
    """
    columns = np.asarray(controls, dtype=float).reshape(len(draws), -1)
    halves = np.array_split(np.arange(len(draws)), 2)
    corrected = []
    for used, fitted in (halves, halves[::-1]):
        centred = columns[fitted] - columns[fitted].mean(axis=0)
        coefficients = np.linalg.lstsq(centred, draws[fitted], rcond=None)[0]
        corrected.append(draws[used] - columns[used] @ coefficients)
    found = Estimate.of(np.concatenate(corrected))
    if np.any(found.standard_error <= intervals.ROUNDING * np.abs(draws).max(axis=0) / math.sqrt(len(draws))):
        return replace(found, interval=None, flaw="has controls that leave nothing but rounding errors")
    return found


def fitted_exponent(sizes: Sequence[float], values: Sequence[float]) -> Estimate:
    """The exponent of a power law through positive values, with an error from the fit's residuals.

    Residuals take in an oscillating prefactor as well as sampling noise. They do not take in a prefactor
    that drifts, so this suits ladders of many decades; state a short ladder's law as a rate instead.
    """
    if (
        len(set(sizes)) < 4
        or len(values) != len(sizes)
        or not all(0 < v < math.inf for v in (*sizes, *values))
    ):
        raise InputError("a power law needs one positive value at each of four positive sizes or more")
    x, y = np.log(np.asarray(sizes, dtype=float)), np.log(np.asarray(values, dtype=float))
    (slope, _), covariance = np.polyfit(x, y, 1, cov=True)
    # An Estimate of k samples has k - 1 degrees of freedom, and a line through n points has n - 2.
    mean, error, samples = float(slope), float(np.sqrt(covariance[0, 0])), len(sizes) - 1
    radius = error * intervals.student(samples) + intervals.ROUNDING * (1 + np.abs(y).max()) / np.ptp(x)
    assumes = "a fitted exponent's residuals are independent, normal and of one size"
    return Exponent(mean, error, samples, interval=(mean - radius, mean + radius), assumes=assumes, flaw="")
