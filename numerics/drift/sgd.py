"""The mean change in alignment over one SGD step, as a two-dimensional integral.

Split the input into u along w, z along the rest of the teacher, and a remainder whose squared length Q
is χ² with k = p − 2 degrees of freedom. `single_index.update_direction` gives ηΔw = tx, where t
does not depend on the remainder. The next cosine is

    (ρ(1 − tu) − tz sin θ) / sqrt((1 − tu)² + t²(z² + Q)).

The mean over Q is a function of one variable, which is tabulated, so the cost does not grow with p.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from flint import arb, arb_poly, ctx, fmpz_poly

from numerics import single_index
from numerics.activations import Activation
from numerics.doubled import Doubled, polynomials
from numerics.quadrature import Arithmetic, Estimate, floats, gaussian_plane, integrate, solve


def chi_density(offset: np.ndarray, k: int, numbers: Arithmetic) -> np.ndarray:
    """The density of a χ variable with k degrees of freedom at sqrt(k) + offset."""
    with ctx.workprec(numbers.bits + 2 * k.bit_length()):
        half = arb(k) / 2
        at_root = numbers.number(((half - 0.5) * half.log() - half - half.lgamma()).exp() * arb(2).sqrt())
    root = numbers.number(k) ** 0.5
    return np.exp(np.log1p(offset / root) * (k - 1) - offset * (offset / 2 + root)) * at_root


@lru_cache(maxsize=16)
def _cosines(size: int, digits: int | None, guard: int, doubled: bool) -> np.ndarray:
    """Row n holds the Chebyshev polynomial T_n at Chebyshev's points."""
    numbers = Arithmetic(digits, guard_digits=guard, doubled=doubled)
    return np.cos(numbers.array(np.outer(np.arange(size), np.arange(size) + 0.5)) * numbers.pi / size)


@lru_cache(maxsize=1024)
def _table_panel(
    k: int, low: int, high: int, digits: int | None, guard: int, doubled: bool
) -> tuple[Any, float]:
    """J(s) on low ≤ s ≤ high as a polynomial on [−1, 1], or its coefficients if `doubled`, and its error.

    J is defined by E (1 + yδ)^(−1/2) = 1 + y²J, with δ = Q/k − 1 and y = 1/(1 + e^(−s)). Since E δ = 0,
    it is the mean of δ²(q + 2)/(2q(q + 1)²) with q² = 1 + yδ, in which nothing cancels.
    """
    numbers = Arithmetic(digits, guard_digits=guard, doubled=doubled)
    root, size = numbers.number(k) ** 0.5, 3 * numbers.digits // 2 + 4
    cosines = _cosines(size, digits, guard, doubled)
    odds = np.exp(cosines[1] * ((high - low) / 2) + (high + low) / 2)

    def integrand(offset: np.ndarray, row: np.ndarray) -> np.ndarray:
        e = offset / root
        delta = e * (e + 2)
        q = np.sqrt((odds[row] * (e + 1) * (e + 1) + 1) / (odds + 1)[row])
        return delta * delta * (q + 2) / (q * (q + 1) * (q + 1) * 2) * chi_density(offset, k, numbers)

    start = -root if k < numbers.reach**2 else -numbers.reach
    edges = numbers.array([[start, *([-4] if k > 25 else []), 0, 4, numbers.reach]] * size)
    values, errors = integrate(integrand, edges, numbers, 10.0**-numbers.digits / 10)
    series = cosines @ values * 2 / size
    series[0] = series[0] / 2
    error = errors.max() + np.abs(floats(series[-2:])).sum()
    if not numbers.balls:
        return np.polynomial.Chebyshev(series), error
    balls = series.balls() if doubled else series
    terms = (arb_poly(fmpz_poly.chebyshev_t(n).coeffs()) * c.mid() for n, c in enumerate(balls))
    total = sum(terms, arb_poly())
    return Doubled.of([total[n] for n in range(size)]) if doubled else np.frompyfunc(total, 1, 1), error


def _spread_term(s: Any, k: int, digits: int | None, guard: int) -> tuple[Any, float]:
    """J(s) from the table, and the largest error of yJ in the panels that were read."""
    where = floats(s)
    # J is analytic in the strip |Im s| < π and flattens like e^s on the left, where panels can widen.
    widening = -(2 ** np.ceil(np.log2(np.maximum(-where, 1))))
    lows = np.where(where < -2, widening, 2 * np.floor(where / 2))
    lows = np.where(np.isfinite(lows), lows, 0)
    distinct = np.unique(lows)
    which, highs = np.searchsorted(distinct, lows), np.where(distinct < -2, distinct / 2, distinct + 2)
    x = (s - ((highs + distinct) / 2)[which]) * (2 / (highs - distinct))[which]
    doubled = isinstance(s, Doubled)
    ends = zip(map(int, distinct), map(int, highs), strict=True)
    panels, errors = zip(*(_table_panel(k, *pair, digits, guard, doubled) for pair in ends), strict=True)
    error = float((errors * np.exp(np.minimum(highs, 0))).max())
    if doubled:
        return polynomials(
            Doubled.of(np.stack(list(panels), axis=1)), which, x, np.array(errors) / 2
        ), 2 * error
    for n, panel in enumerate(panels):
        x[which == n] = panel(x[which == n])
    return x, error


def _direction(sigma: Activation, pair: np.ndarray, u: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The components of Δw at the inputs (u, z, 1), for the rows w and w* of `pair`."""
    x = np.stack([u, z, np.ones(u.shape)]).T
    return single_index.update_direction("sgd", sigma, pair[0], pair[1], x).T


def sgd_drift(
    sigma: Activation, dimension: int, rho: Fraction, eta: Fraction, digits: int | None
) -> Estimate:
    """The drift divided by η, for ρ < 1; at η = 0, its limit."""
    k = dimension - 2
    # σ(u) − σ(v) loses the digits of θ, and the table those of p and of its conversion to powers.
    lost = math.ceil(-math.log10(1 - rho) / 2 + 1)
    guard = 10 * math.ceil((lost + len(str(k)) + (digits or 0) / 2) / 10)

    even = _is_odd(sigma)
    # The step vanishes at u = v, so where steps are long the gain has a narrow ridge there.
    sharp = _mean_share(sigma, k + 1, rho, eta) > 0.02

    def problem(numbers: Arithmetic, tolerance: float) -> tuple[Any, float]:
        cos, sin, step = numbers.number(rho), numbers.number(1 - rho * rho) ** 0.5, numbers.number(eta)
        pair = numbers.array([[1, 0, 0], [cos, sin, 0]])
        table_error = 0.0
        tiny = numbers.number(Fraction(1, 10**200))

        def section(u: np.ndarray) -> Callable[..., np.ndarray]:
            def gain(row: np.ndarray, z: np.ndarray) -> np.ndarray:
                nonlocal table_error
                a, b, c = _direction(sigma, pair, u[row], z)
                if eta == 0:
                    return b * -sin
                along, across, t = 1 - a * step, b * step, c * step
                aside, rest, turn = across * across, t * t * k, across * sin
                plane = along * along + aside
                square = plane + rest
                length = np.sqrt(square)
                # along − length, without cancellation when the step is short.
                short = floats(along) > 0
                loss = np.where(short, (aside + rest) / -(along + length), along - length)
                change = loss * cos - turn
                if k and tolerance < math.inf:
                    y, odds = rest / square, rest / plane
                    # Where t vanishes so does y, and any finite value of J will do.
                    odds = np.where(floats(odds) > 1e-200, odds, tiny)
                    spread, error = _spread_term(np.log(odds), k, digits, guard)
                    table_error = max(table_error, error)
                    change = change + (along * cos - turn) * y * y * spread
                return change / (length * step)

            return gain

        value, error = gaussian_plane(
            section, rho, sigma.kinks, numbers, tolerance, even=even, diagonal=sharp
        )
        if table_error:
            error += table_error * _mean_share(sigma, k, rho, eta) / float(eta)
        return value, error + abs(float(value)) * numbers.epsilon / math.sqrt(1 - rho)

    return solve(problem, digits, guard_digits=guard, doubled=True)


def _is_odd(sigma: Activation) -> bool:
    """Whether σ is smooth away from 0 and odd to 120 digits on a fine grid. The gain is then even."""
    if any(sigma.kinks):
        return False
    with ctx.workprec(400):
        return all(
            (sigma.value(z) + sigma.value(-z)).contains(0) for z in (arb(i) / 23 for i in range(1, 400))
        )


def _mean_share(sigma: Activation, k: int, rho: Fraction, eta: Fraction) -> float:
    """Roughly the mean of y, the share of the new squared length that lies outside the plane."""
    numbers = Arithmetic(5, guard_digits=math.ceil(-math.log10(1 - rho)))
    nodes, weights = np.polynomial.hermite_e.hermegauss(16)
    with ctx.workprec(numbers.bits):
        pair = numbers.array([[1, 0, 0], [rho, numbers.number(1 - rho * rho).sqrt(), 0]])
        u, z = numbers.array(np.meshgrid(nodes, nodes)).reshape(2, -1)
        t = floats(_direction(sigma, pair, u, z)[2]).reshape(len(nodes), -1) * float(eta)
    return float(weights @ np.minimum(1, t * t * k) @ weights) / weights.sum() ** 2
