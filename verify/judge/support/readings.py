"""What a simulator reports, and the interval that the judge makes of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq

from numerics.errors import InputError
from verify.judge.support import intervals

DIGITS = 50
NO_RARE_VALUES = "a mean's law has no rare values far beyond those drawn"


@dataclass(frozen=True)
class Approximate:
    """A deterministic value, or an array of them, with a bound on its absolute error."""

    value: Any
    error: float


@dataclass(frozen=True)
class Estimate:
    """A mean, or an array of means, of ``samples`` independent draws, with its standard error.

    Build it with :meth:`of`, which finds the ends of its ``interval`` and what that ``assumes``. Without
    an interval it counts for nothing, and ``flaw`` says why.
    """

    mean: Any
    standard_error: Any
    samples: int
    interval: tuple[Any, Any] | None = field(default=None, kw_only=True)
    assumes: str = field(default="", kw_only=True)
    flaw: str = field(default="has no draws to test; build it with Estimate.of", kw_only=True)

    @staticmethod
    def of(draws: Sequence[Any] | np.ndarray, *, bounds: tuple[Any, Any] | None = None) -> Estimate:
        """The mean of independent draws along the first axis.

        ``bounds`` are the least and the greatest value that a draw can ever take, and make the interval
        exact. Truth values have the bounds 0 and 1. Other draws must pass a test of their spread and tails.

        >>> Estimate.of([0.0] * 1000).flaw
        'has draws that all agree; declare their bounds'
        >>> round(float(Estimate.of([0.0] * 1000, bounds=(0, 1)).interval[1]), 3)
        0.057
        """
        given = np.asarray(draws)
        if given.ndim == 0 or len(given) < 2:
            raise InputError("an estimate needs at least two draws")
        values, count = given.astype(float), len(given)
        if not np.isfinite(values).all():
            unknown = np.full(values.shape[1:], math.nan)[()]
            return Estimate(unknown, unknown, count, flaw="has draws that are not finite")
        # In units of the largest draw, no power of a deviation overflows or vanishes.
        size = np.abs(values).max(axis=0)
        scaled = values / np.where(size > 0, size, 1)
        centre = scaled.mean(axis=0)
        deviations = np.abs(scaled - centre)
        spread = np.sqrt((deviations**2).sum(axis=0) / (count - 1))
        mean, error = centre * size, spread * size / math.sqrt(count)

        def within(radius: Any, low: Any = -math.inf, high: Any = math.inf, assumes: str = "") -> Estimate:
            interval = np.maximum(mean - radius, low), np.minimum(mean + radius, high)
            return Estimate(mean, error, count, interval=interval, assumes=assumes, flaw="")

        if bounds is not None or given.dtype == bool:
            low, high = _bounds((0, 1) if bounds is None else bounds, values)
            return within(intervals.bernstein(error, count, high - low), low, high)
        if np.any(spread <= intervals.ROUNDING):
            return Estimate(mean, error, count, flaw="has draws that all agree; declare their bounds")
        ratio, index = intervals.tails(deviations)
        if not np.all(ratio <= intervals.MAX_LYAPUNOV_RATIO):
            flaw = "has too few draws for their skew; draw more, or declare their bounds"
        elif not np.all(index <= intervals.MAX_TAIL_INDEX):
            flaw = "has draws with a heavy tail; draw more, declare their bounds, or read a quantile"
        else:
            return within(error * intervals.widened(count, ratio, index), assumes=NO_RARE_VALUES)
        return Estimate(mean, error, count, flaw=flaw)


def _bounds(bounds: Any, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    try:
        low, high = (np.broadcast_to(np.asarray(end, dtype=float), values.shape[1:]) for end in bounds)
    except (TypeError, ValueError):
        raise InputError(f"bounds are a pair (low, high) of a draw's shape, not {bounds}") from None
    if not np.all(np.isfinite(low) & np.isfinite(high) & (low <= high)):
        raise InputError(f"bounds are finite and run from low to high, unlike {bounds}")
    slack = intervals.ROUNDING * np.maximum(abs(low), abs(high))
    if (outside := values[(values < low - slack) | (values > high + slack)]).size:
        raise InputError(f"the draw {outside[0]:.15g} is outside the declared bounds {bounds}")
    return low, high


@dataclass(frozen=True)
class Exponent(Estimate):
    """A fitted exponent. It has no units, so beside 0 its error is measured against 1."""


@dataclass(frozen=True)
class Frequency:
    """A probability, or an array of them, seen as ``hits`` in ``trials`` independent trials.

    Its interval is exact.
    """

    hits: Any
    trials: int

    def __post_init__(self) -> None:
        counts = np.append(np.asarray(self.hits, dtype=float), self.trials)
        if not (
            1 <= self.trials < 2**53 and np.all((counts >= 0) & (counts <= self.trials) & (counts % 1 == 0))
        ):
            raise InputError(f"a frequency cannot have {self.hits} hits in {self.trials} trials")

    @staticmethod
    def of(events: Sequence[Any] | np.ndarray) -> Frequency:
        """From independent trials along the first axis. Further axes are those of the quantity."""
        values = np.asarray(events)
        if values.ndim == 0 or not np.all((values == 0) | (values == 1)):
            raise InputError("a frequency needs a list of truth values; for a mean, use Estimate.of")
        hits = np.count_nonzero(values, axis=0)
        return Frequency(hits if values.ndim > 1 else int(hits), len(values))


@dataclass(frozen=True)
class Quantile:
    """A quantile of any law, between two order statistics of draws whose quartiles are ``spread`` apart."""

    low: float
    high: float
    spread: float = field(default=0.0, kw_only=True)

    @staticmethod
    def of(draws: Sequence[float] | np.ndarray, level: float = 0.5) -> Quantile:
        """From independent draws. The count below the quantile is binomial, so tails do not matter."""
        values = np.asarray(draws, dtype=float)
        if values.ndim != 1 or not np.isfinite(values).all() or not 0 < level < 1:
            raise InputError("a quantile needs a list of finite draws and a level strictly between 0 and 1")
        values, count = np.sort(values), len(values)
        below, above = (intervals.spare_draws(count, chance) for chance in (level, 1 - level))
        if not below or not above:
            needed = math.ceil(math.log(intervals.MISS_PROBABILITY / 2) / math.log(max(level, 1 - level)))
            raise InputError(f"the quantile at level {level} needs {needed} draws, not {count}")
        spread = float(values[3 * count // 4] - values[count // 4])
        return Quantile(float(values[below - 1]), float(values[-above]), spread=spread)


def is_random(reading: Any) -> bool:
    return isinstance(reading, Estimate | Frequency | Quantile)


def flaw(reading: Any) -> str:
    """Why a reading counts for nothing, if it does."""
    if reading is None:
        return "was declined by its simulator"
    return reading.flaw if isinstance(reading, Estimate) and reading.interval is None else ""


def blur(reading: Any, balls: np.ndarray) -> float:
    """The width of a reading's enclosure over the spread of one draw, the only scale that it has beside 0."""
    width = 2 * max(float(arb(x).rad()) for x in balls.flat)
    if isinstance(reading, Exponent):
        spread = 1.0
    elif isinstance(reading, Estimate):
        spread = float(np.max(reading.standard_error)) * math.sqrt(reading.samples)
    elif isinstance(reading, Frequency):
        share = np.asarray(reading.hits) / reading.trials
        spread = math.sqrt(np.max(share * (1 - share)))
    elif isinstance(reading, Quantile):
        spread = reading.spread
    elif isinstance(reading, Approximate):
        spread = 0.0
    else:
        return 10.0**-DIGITS
    return width / spread if spread else math.inf if width else 0.0


def enclosure(reading: Any) -> np.ndarray:
    """An object array of balls, with no axes for a scalar. An estimate with a flaw could be anything.

    Integers and fractions are exact, and mpmath's numbers are good to ``DIGITS`` of the largest entry.
    """
    if isinstance(reading, Frequency):
        return _each(lambda hits: intervals.clopper_pearson(int(hits), int(reading.trials)), reading.hits)
    if isinstance(reading, Quantile):
        return _each(_between, reading.low, reading.high)
    if isinstance(reading, Estimate):
        if reading.interval is None:
            return _each(lambda _: arb(0, math.inf), reading.mean)
        return _each(_between, *reading.interval)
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


def _between(low: float, high: float) -> arb:
    return arb(float(low)).union(arb(float(high))) + arb(0, intervals.ROUNDING * max(abs(low), abs(high)))
