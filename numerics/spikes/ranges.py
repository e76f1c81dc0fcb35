"""The ranges of the step size η that give each regime, at a fixed curvature.

Everything depends on x = ηλ. Between the critical and the maximal value, G has a pole at each
x = 1/sᵢ² and is strictly concave between poles, so each piece holds at most one inflationary interval.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np
from flint import ctx, fmpq

from numerics.rigorous.roots import ball, significant
from numerics.spikes.data import Dataset, Exact, positive
from numerics.spikes.drift import Factors, Regime
from numerics.spikes.scaling import Floats

_DIGITS = 10
_MAX_WORK = 6000  # Pieces times points, up to which every piece is examined.
_GRID = 200


@dataclass(frozen=True)
class StepRange:
    """The regime for η strictly between `low` and `high`, apart from single points.

    A deflationary window around a pole can be so narrow that its two ends print alike.
    """

    regime: Regime
    low: str
    high: str


def step_ranges(data: Dataset, *, curvature: Exact) -> tuple[list[StepRange], bool]:
    """The ranges in increasing order, and whether they are certified.

    Certified ranges miss no window, and their ends have 10 digits. For a large dataset, which has a
    window at each of its many poles, the sign changes of G come from a grid in floats, to 3 digits.
    """
    kernel = positive(curvature, "curvature")
    first, last = 2 / data.max_square, 4 / data.max_square
    near = [k for k in data.squares if data.squares[-1] < 4 * k < 2 * data.squares[-1]]
    windows = None
    if (len(near) + 1) * len(data) <= _MAX_WORK:
        poles = [Fraction(data.scale, k) for k in reversed(near)]
        windows = _certified_windows(data, [first, *poles, last])
    certified = windows is not None

    def text(x: Fraction) -> str:
        return significant(x / kernel, _DIGITS if certified or x in (first, last) else 3)

    ranges, reached = [StepRange("monotone", "0", text(first))], first
    for low, high in _scanned_windows(data) if windows is None else windows:
        if low > reached:
            ranges.append(StepRange("deflationary", text(reached), text(low)))
        ranges.append(StepRange("inflationary", text(low), text(high)))
        reached = high
    if reached < last:
        ranges.append(StepRange("deflationary", text(reached), text(last)))
    return [*ranges, StepRange("above_max", text(last), "inf")], certified


def float_law(data: Dataset) -> tuple[Floats, Floats]:
    """s²/s⋆² and p in floats."""
    return np.array([k / data.squares[-1] for k in data.squares]), np.array(
        [w / data.total for w in data.weights]
    )


def float_logs(r: Floats, sharpness: float) -> Floats:
    """log |1 − ηλs²| at ηλs⋆² = `sharpness`, kept finite at a pole."""
    return np.log(np.maximum(np.abs(1 - sharpness * r), 1e-300))


def _scanned_windows(data: Dataset) -> list[tuple[Fraction, Fraction]]:
    r, p = float_law(data)
    grid = np.linspace(2, 4, _GRID + 1)
    drift = np.array([p @ float_logs(r, sharpness) for sharpness in grid])
    ends = [2.0] if drift[0] > 0 else []
    for k in np.flatnonzero((drift[:-1] > 0) != (drift[1:] > 0)):
        ends.append(grid[k] + (grid[k + 1] - grid[k]) * drift[k] / (drift[k] - drift[k + 1]))
    if drift[-1] > 0:
        ends.append(4.0)
    rates = [Fraction(end) / data.max_square for end in ends]
    return list(zip(rates[::2], rates[1::2], strict=True))


def _certified_windows(data: Dataset, ends: list[Fraction]) -> list[tuple[Fraction, Fraction]] | None:
    """The intervals of x where G > 0, or None if a maximum of G cannot be told from zero."""
    windows = []
    for low, high in pairwise(ends):
        decided, inside = _positive_point(data, low, high)
        if not decided:
            return None
        if inside is not None:
            windows.append((_boundary(data, inside, low), _boundary(data, inside, high)))
    return windows


def _positive_point(data: Dataset, low: Fraction, high: Fraction) -> tuple[bool, Fraction | None]:
    """Climb the concave G, to find a point where it is positive or to show that there is none."""
    for end, outward in ((low, -1), (high, 1)):
        factors = Factors(data, end)
        if factors.drift_sign() > 0:
            return True, end
        if not factors.has_zero and outward * _slope(data, end) >= 0:
            return True, None  # The maximum is at this end.
    for _ in range(200):
        middle = (low + high) / 2
        drift, slope = Factors(data, middle).drift(5), _slope(data, middle)
        if drift > 0:
            return True, middle
        # The maximum lies in [low, high], and a concave function lies under its tangent.
        rise = abs(slope) * (high - low) / 2
        with ctx.workprec(64):
            if drift + ball(rise) <= 0:
                return True, None
        low, high = (middle, high) if slope > 0 else (low, middle)
    return False, None


def _slope(data: Dataset, x: Fraction) -> Fraction:
    """G′(x) = Σ p s²/(x s² − 1), exactly."""
    numerators, denominator = data.factors(x)
    terms = (fmpq(w * k, -b) for w, k, b in zip(data.weights, data.squares, numerators, strict=True))
    total = sum(terms, fmpq(0)) * fmpq(denominator, data.total * data.scale)
    return Fraction(int(total.p), int(total.q))


def _boundary(data: Dataset, inside: Fraction, outside: Fraction) -> Fraction:
    """Where G, positive at `inside`, stops being so on the way to the piece's end `outside`."""
    if Factors(data, outside).drift_sign() >= 0:
        return outside
    while abs(outside - inside) * 10 ** (_DIGITS + 1) > inside:
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if Factors(data, middle).drift_sign() > 0 else (inside, middle)
    return (inside + outside) / 2
