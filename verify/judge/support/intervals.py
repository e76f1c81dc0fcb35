"""Confidence intervals for a probability, a quantile and a mean, and the test of a mean's draws."""

from __future__ import annotations

import math
from bisect import bisect_right
from typing import Any

import numpy as np
from flint import arb

# Each interval misses with this probability, and a claim may use MAX_ESTIMATES of them. That leaves a
# factor of five below the promised 1e-6, for the intervals that are not exact.
MISS_PROBABILITY = 1e-10
MAX_ESTIMATES = 2000
ROUNDING = 1e-12  # of a mean of floats, relative to their size

# Beyond these, skewed samples that happen to lack their largest values begin to pass.
MAX_LYAPUNOV_RATIO = 0.2
MAX_TAIL_INDEX = 0.7
_ENOUGH = 60  # of the largest deviations, to tell a tail by
_TAIL = MISS_PROBABILITY / 2


def clopper_pearson(hits: int, trials: int) -> arb:
    """The probabilities under which neither so many hits nor so few are too unlikely."""
    from scipy.optimize import brentq
    from scipy.special import betainc, betaincc

    misses = trials - hits
    if hits > misses:  # floats are dense beside 0, not beside 1
        return 1 - clopper_pearson(misses, trials)

    def end(tail: Any, a: int, b: int, outwards: float) -> float:
        # SciPy's inverses of these tails are wrong at some shapes, so the equation is solved here.
        root = brentq(lambda x: tail(float(a), float(b), math.exp(x)) - _TAIL, -200, 0, xtol=1e-13)
        return min(math.exp(root + outwards), 1.0)

    low = end(betainc, hits, misses + 1, -1e-11) if hits else 0.0
    return arb(low).union(arb(end(betaincc, hits + 1, misses, 1e-11)))


def spare_draws(count: int, level: float) -> int:
    """How many of the least of ``count`` draws are all but certain to be at or below the quantile."""
    from scipy.special import betaincc

    # The chance that the draw of a rank lies above the quantile rises with the rank.
    return bisect_right(range(1, count + 1), _TAIL, key=lambda rank: betaincc(rank, count - rank + 1, level))


def student(samples: int) -> float:
    """The radius of Student's interval, in standard errors."""
    from scipy.special import stdtrit

    return -float(stdtrit(samples - 1, _TAIL))


def bernstein(standard_error: Any, samples: int, span: Any) -> Any:
    """The radius about the mean of draws from any law on an interval of length ``span``.

    This is the empirical Bernstein inequality (Maurer and Pontil, 2009, Theorem 4), once for each side.
    """
    level = math.log(2 / _TAIL)
    return math.sqrt(2 * level) * standard_error + 7 * level * span / (3 * (samples - 1))


def tails(deviations: np.ndarray) -> tuple[Any, Any]:
    """Lyapunov's ratio and Hill's index, from the sizes of the deviations along the first axis.

    The ratio Σ|d|³/(Σd²)^(3/2) governs the error of the normal approximation, and is about k^(−1/2) if k
    draws carry the spread. The index is 1/α for a tail that falls like x^(−α).
    """
    count = len(deviations)
    squares = deviations**2
    top = max(1, min(count // 5, int(3 * math.sqrt(count))))
    index = _hill(deviations, top)
    if top > _ENOUGH:
        # Values that are rare but alike, such as the hits of a coin, end in a plateau and not in a tail.
        # This second chance has a stricter test.
        index = np.fmin(index, 3 * _hill(deviations, _ENOUGH))
    else:
        # A short sample hides a heavy tail more easily.
        index = index * math.sqrt(_ENOUGH / top)
    return (squares * deviations).sum(axis=0) / squares.sum(axis=0) ** 1.5, index


def _hill(deviations: np.ndarray, top: int) -> Any:
    largest = np.partition(deviations, -top - 1, axis=0)[-top - 1 :]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(largest[1:] / largest[0]).mean(axis=0)


def widened(samples: int, ratio: Any, index: Any) -> Any:
    """Student's radius t, widened for draws that have passed the test of their ``tails``.

    A sample that lacks its large values is too narrow as well as off centre. If the variance moves with
    the mean as fast as the third moment allows, the radius r solves r² = t²(1 + r · ratio), which for a
    coin is Wilson's interval. A heavy tail hides part of that moment, so the ratio is then taken larger,
    by four times the mean relative excess of a Pareto tail with that index.
    """
    t = student(samples)
    shift = t**2 * ratio * np.maximum(1, 4 * index / (1 - index)) / 2
    return shift + np.hypot(shift, t)
