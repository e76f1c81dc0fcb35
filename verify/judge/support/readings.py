"""What a simulator reports, and the interval that the judge makes of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq

from numerics.errors import InputError

DIGITS = 50
# Each statistical interval misses with this probability, and a claim may use MAX_ESTIMATES of them. That
# leaves a factor of five below the promised 1e-6 for the error of the normal approximation.
MISS_PROBABILITY = 1e-10
MAX_ESTIMATES = 2000


@dataclass(frozen=True)
class Approximate:
    """A deterministic value, or an array of them, with a bound on its absolute error."""

    value: Any
    error: float


@dataclass(frozen=True)
class Estimate:
    """A mean, or an array of means, of ``samples`` independent draws, with its standard error."""

    mean: Any
    standard_error: Any
    samples: int

    @staticmethod
    def of(draws: Sequence[Any] | np.ndarray) -> Estimate:
        """The mean of independent draws along the first axis. They need light tails."""
        values = np.asarray(draws, dtype=float)
        if len(values) < 2:
            raise InputError("an estimate needs at least two draws")
        return Estimate(values.mean(axis=0), values.std(axis=0, ddof=1) / math.sqrt(len(values)), len(values))


@dataclass(frozen=True)
class Frequency:
    """A probability, seen as ``hits`` in ``trials`` independent trials. Its interval is exact."""

    hits: int
    trials: int

    @staticmethod
    def of(events: Sequence[bool] | np.ndarray) -> Frequency:
        return Frequency(int(np.count_nonzero(events)), len(events))


@dataclass(frozen=True)
class Quantile:
    """A quantile of any law, which lies between two order statistics of its draws."""

    low: float
    high: float

    @staticmethod
    def of(draws: Sequence[float] | np.ndarray, level: float = 0.5) -> Quantile:
        """From independent draws. The count below the quantile is binomial, so tails do not matter."""
        from scipy.special import bdtr

        values = np.sort(np.asarray(draws, dtype=float))
        if values.ndim != 1 or not np.isfinite(values).all() or not 0 < level < 1:
            raise InputError("a quantile needs a list of finite draws and a level strictly between 0 and 1")
        counts = np.arange(len(values))
        below, above = (
            int(np.count_nonzero(bdtr(counts, len(values), chance) <= MISS_PROBABILITY / 2))
            for chance in (level, 1 - level)
        )
        if not below or not above:
            needed = math.ceil(math.log(MISS_PROBABILITY / 2) / math.log(max(level, 1 - level)))
            raise InputError(f"the quantile at level {level} needs {needed} draws, not {len(values)}")
        return Quantile(float(values[below - 1]), float(values[-above]))


def is_random(reading: Any) -> bool:
    return isinstance(reading, Estimate | Frequency | Quantile)


def enclosure(reading: Any) -> np.ndarray:
    """An object array of balls, with no axes for a scalar.

    Integers and fractions are exact, and mpmath's numbers are good to ``DIGITS`` of the largest entry.
    """
    if isinstance(reading, Frequency):
        return np.array(_clopper_pearson(reading), dtype=object)
    if isinstance(reading, Quantile):
        rounding = arb(0, 1e-12 * max(abs(reading.low), abs(reading.high)))
        return np.array(arb(reading.low).union(arb(reading.high)) + rounding, dtype=object)
    if isinstance(reading, Estimate):
        from scipy.special import stdtrit

        quantile = -float(stdtrit(reading.samples - 1, MISS_PROBABILITY / 2))
        mean = np.asarray(reading.mean, dtype=float)
        # Draws that all agree have no spread, but their mean is still rounded.
        return _balls(_cells(mean), quantile * np.asarray(reading.standard_error) + 1e-12 * abs(mean))
    if isinstance(reading, Approximate):
        return _balls(_cells(reading.value), reading.error)
    cells = _cells(reading)
    if any(isinstance(x, float) for x in cells.flat):
        raise InputError("a simulator returned a bare float; give its accuracy with Approximate or Estimate")
    if all(isinstance(x, int | Fraction) for x in cells.flat):
        return _each(lambda x: fmpq(x.numerator, x.denominator), cells)
    centres = _each(_centre, cells)
    scale = sum((abs(x) for x in centres.flat), arb(0)) / centres.size
    # The floor lets a value that should cancel to 0 agree with an exact 0.
    radius = (scale + arb(10) ** -10) / 10**DIGITS
    return _each(lambda x: x + radius * arb(0, 1), centres)


def _cells(value: Any) -> np.ndarray:
    return np.array(value.tolist() if hasattr(value, "tolist") else value, dtype=object)


def _each(function: Any, *arrays: Any) -> np.ndarray:
    return np.array(np.frompyfunc(function, len(arrays), 1)(*arrays), dtype=object)


def _centre(x: Any) -> arb:
    return arb(fmpq(x.numerator, x.denominator)) if isinstance(x, Fraction) else arb(x)


def _balls(centres: np.ndarray, radii: Any) -> np.ndarray:
    return _each(lambda x, r: _centre(x) + arb(0, float(r)), centres, np.asarray(radii, dtype=object))


def _clopper_pearson(seen: Frequency) -> arb:
    from scipy.special import betaincinv

    hits, misses, tail = seen.hits, seen.trials - seen.hits, MISS_PROBABILITY / 2
    low = float(betaincinv(hits, misses + 1, tail)) if hits else 0.0
    high = 1 - float(betaincinv(misses, hits + 1, tail)) if misses else 1.0
    return arb(low).union(arb(high))
