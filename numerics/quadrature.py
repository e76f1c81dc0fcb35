"""Adaptive Gauss–Legendre quadrature, in float64 or to any number of digits.

An integrand is written once, with NumPy operators. It receives float64 arrays, or object arrays of
Arb numbers, on which ``np.exp``, ``np.sqrt``, ``np.log``, ``np.sin`` and the like also work.

Every result carries the disagreement between two rules of different order. That is a convergence
check and not a certificate: a feature that is narrower than the spacing of the nodes goes unseen, so
known kinks must be passed as panel edges.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from numerics.doubled import ROUNDING, Doubled
from numerics.errors import InputError

__all__ = ["Estimate", "gaussian_mean", "gaussian_pair_mean", "quad"]

MAX_DIGITS = 60
FLOAT_DIGITS = 13
DOUBLED_DIGITS = 26
EPSILON = 2.0**-52
_CHUNK = 2**13  # nodes evaluated at a time, which keeps the working arrays in cache

Real = int | float | str | Fraction
"""A number as given. Text such as "0.9" or "1/3" is exact, and a float stands for its shortest decimal."""


def rational(value: Real, name: str) -> Fraction:
    """Read a number exactly; `name` says in an error what it is."""
    text = str(value).strip().replace("−", "-")
    try:
        if isinstance(value, Fraction):
            return value
        if "/" in text or abs(Decimal(text).adjusted()) <= 1000:
            return Fraction(text)
    except (ArithmeticError, ValueError):
        pass
    raise InputError(f"{name} is {text[:40]!r}; give a finite number such as 0.25, 1e-3 or 1/3")


def midpoint(x: arb) -> Fraction:
    """The centre of a finite ball, exactly."""
    mantissa, exponent = x.mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def floats(x: Any) -> np.ndarray:
    """Numbers of either arithmetic as float64."""
    return np.asarray(x, dtype=float)


@dataclass(frozen=True)
class Estimate:
    """A computed number and the absolute error that its convergence check indicates."""

    value: Fraction
    error: float

    def __float__(self) -> float:
        return float(self.value)

    @property
    def digits(self) -> int:
        """How many significant digits are confirmed, with a tenfold margin on the error."""
        if self.error == 0:
            return MAX_DIGITS
        ratio = abs(float(self.value)) / (10 * self.error)
        return min(MAX_DIGITS, int(math.log10(ratio))) if ratio >= 1 else 0

    def text(self, digits: int) -> str:
        """The value to `digits` significant digits, or to fewer if fewer are confirmed; "0" if none is."""
        digits = min(digits, self.digits)
        if digits == 0 or self.value == 0:
            return "0"
        rounded = Context(prec=digits).divide(self.value.numerator, self.value.denominator)
        return format(rounded, f".{digits}g")


class Arithmetic:
    """The number type, the order of the rules and the remaining work of one computation.

    With ``digits=None`` numbers are float64. Otherwise they are Arb balls, and the object must be used
    under ``ctx.workprec(self.bits)``. If `doubled`, single numbers are still balls but arrays are `Doubled`.
    `budget` counts evaluations of integrands; once it is spent, panels are no longer split and the errors
    show it.
    """

    def __init__(self, digits: int | None, *, guard_digits: int = 0, doubled: bool = False) -> None:
        self.balls, self.doubled = digits is not None, doubled
        # The relative rounding error that no radius keeps track of.
        self.epsilon = ROUNDING if doubled else 0.0 if self.balls else EPSILON
        self.digits = FLOAT_DIGITS if digits is None else digits + 2
        self.bits = math.ceil(3.33 * (self.digits + 15 + guard_digits))
        self.order = self.digits + 2
        self.budget = 12_000_000 if self.epsilon else 1_400_000
        # A standard Gaussian vector in the plane is longer than this with probability 10^-(digits+6).
        self.reach = math.ceil(math.sqrt(2 * math.log(10) * (self.digits + 6)))

    def number(self, x: Any) -> Any:
        """A rational, a float or a ball in this arithmetic."""
        if not self.balls:
            return float(x)
        return arb(fmpq(x.numerator, x.denominator)) if isinstance(x, Fraction) else arb(x)

    def array(self, values: Any) -> Any:
        """An array of any shape in this arithmetic."""
        if self.doubled:
            return Doubled.of(values)
        return np.frompyfunc(self.number, 1, 1)(np.array(values, object)) if self.balls else floats(values)

    @property
    def pi(self) -> Any:
        return arb.pi() if self.balls else math.pi

    def bell(self, x: np.ndarray) -> np.ndarray:
        """The standard Gaussian density."""
        return np.exp(x * x / -2) / (2 * self.pi) ** 0.5

    def estimate(self, value: Any, error: float) -> Estimate:
        """Wrap a result; a non-finite one means that the integrand is undefined somewhere."""
        if not (math.isfinite(float(value)) and math.isfinite(error)):
            raise InputError("the integrand is undefined or overflows inside the range of integration")
        if isinstance(value, Doubled):
            value = value.balls()
        if self.balls:
            return Estimate(midpoint(arb(value)), float(error) + float(arb(value).rad()))
        return Estimate(Fraction(float(value)), float(error))


@cache
def _rule(order: int, bits: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Gauss–Legendre nodes and weights on [-1, 1], correctly rounded for float64."""
    with ctx.workprec(bits or 80):
        pairs = [arb.legendre_p_root(order, k, weight=True) for k in range(order)]
    nodes, weights = np.array(pairs, dtype=object if bits else float).T
    return nodes, weights


def integrate(
    f: Callable[[np.ndarray, np.ndarray], Any], edges: np.ndarray, numbers: Arithmetic, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Many integrals at once, one for each row of increasing panel `edges`: their values and errors.

    ``f(x, row)`` gets flat arrays of abscissae and of the rows that they belong to. It returns values,
    or a pair of values and their errors, so that integrals nest. A panel is split until two rules
    agree on it to a fraction of the absolute `tolerance`, or to the noise in the integrand. It is halved,
    or cut at a quarter if the last two splits closed in on the same end.
    """
    bits = numbers.bits if numbers.balls else None
    split = numbers.order
    (x1, w1), (x2, w2) = _rule(split, bits), _rule(split + max(4, split // 4), bits)
    nodes = np.concatenate([x1, x2])
    count = len(edges)
    left, right = edges[:, :-1].ravel(), edges[:, 1:].ravel()
    row = np.repeat(np.arange(count), edges.shape[1] - 1)
    wide = floats(right - left) != 0  # edges that tie in float64 may be reversed, which cancels out
    left, right, row = left[wide], right[wide], row[wide]
    totals, errors = numbers.array(np.zeros(count)), np.zeros(count)
    run = np.zeros(len(row), int)  # how many splits in a row kept the right end; negative for the left
    for levels_left in reversed(range(4 * numbers.digits)):
        if not len(row):
            break
        centre, half = (left + right) / 2, (right - left) / 2
        x = centre[:, None] + half[:, None] * nodes
        numbers.budget -= x.size
        result = f(x.ravel(), np.repeat(row, len(nodes)))
        y, noise = result if isinstance(result, tuple) else (result, np.zeros(x.size))
        y, noise = y.reshape(x.shape), noise.reshape(x.shape)
        if numbers.epsilon:
            noise = noise + 4 * numbers.epsilon * np.abs(floats(y))
        fine = (y[:, split:] @ w2) * half
        gap = np.abs(floats(fine - (y[:, :split] @ w1) * half))
        noise = (noise[:, split:] @ floats(w2)) * np.abs(floats(half))
        again = gap > np.maximum(tolerance / 8, 2 * noise)
        if not levels_left:  # beside a pole the rules nearly agree, and every level adds about as much
            gap[again] += 4 * numbers.digits * np.abs(floats(fine))[again]
        if not levels_left or 2 * len(nodes) * again.sum() > numbers.budget:
            again[:] = False
        np.add.at(totals, row[~again], fine[~again])
        np.add.at(errors, row[~again], (gap + noise)[~again])
        run = run[again]
        cut = centre[again] + half[again] * np.where(np.abs(run) > 1, np.sign(run) / 2, 0)
        left, right = np.concatenate([left[again], cut]), np.concatenate([cut, right[again]])
        row, run = np.tile(row[again], 2), np.concatenate([np.minimum(run, 0) - 1, np.maximum(run, 0) + 1])
    return totals, errors


def signs(x: np.ndarray) -> np.ndarray:
    """The signs of floats, balls or mpmath numbers. A ball around 0 has the sign 0; a float nan is kept."""
    is_float = isinstance(x, np.ndarray | np.number) and x.dtype != object
    return np.sign(x) if is_float else (x > 0).astype(int) - (x < 0)


def bisect(
    f: Callable[[np.ndarray], np.ndarray], low: np.ndarray, high: np.ndarray, numbers: Arithmetic
) -> np.ndarray:
    """In each bracket of width at most 1, a point at which `f` stops having the sign that it has at `low`."""
    before = signs(f(low))
    for _ in range(int(3.33 * (numbers.digits + 3)) if len(low) else 0):
        middle = (low + high) / 2
        same = signs(f(middle)) == before
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    return low


Problem = Callable[[Arithmetic, float], tuple[Any, float]]
"""An integral as a function of the arithmetic and an absolute tolerance: its value and error."""


def _look(problem: Problem, numbers: Arithmetic, order: int) -> Estimate:
    """A rough value, from rules of low order on panels that are not split."""
    usual, numbers.order = numbers.order, order
    result = numbers.estimate(*problem(numbers, math.inf))
    numbers.order = usual
    return result


def _converged(problem: Problem, numbers: Arithmetic) -> Estimate:
    result = _look(problem, numbers, 6)  # for the magnitude
    for attempt in range(3):
        scale = max(abs(float(result)), result.error)
        latest = numbers.estimate(*problem(numbers, scale * 10.0**-numbers.digits))
        if attempt and latest.error > result.error:  # the budget ran out on the way
            break
        result = latest
        # Go round again only if the magnitude was overestimated, as near a zero of the integral.
        # With no digit left the integral may vanish, and no tolerance would then be small enough.
        if abs(float(result)) > scale / 3 or not 0 < result.digits < numbers.digits - 2:
            break
    return result


def _in_doubles(problem: Problem, digits: int, balls: Arithmetic, guard_digits: int) -> Estimate | None:
    """The integral in double-double arithmetic, or None where `balls` may do better.

    A rough value is found in both at the same nodes, so that the two differ by rounding alone.
    """
    numbers = Arithmetic(digits, guard_digits=guard_digits, doubled=True)
    budget, rough = numbers.budget, _look(problem, balls, 2)
    try:
        rounding = 10 * abs(float(_look(problem, numbers, 2).value - rough.value))
        if not rounding < abs(float(rough)) * 10.0**-numbers.digits:
            return None
        result = _converged(problem, numbers)
    except InputError:  # perhaps only an overflow
        return None
    result = Estimate(result.value, result.error + rounding)
    # Balls have a far smaller budget, so they cannot finish what used up half of this one.
    return result if result.digits >= digits or 2 * numbers.budget < budget else None


def solve(problem: Problem, digits: int | None, *, guard_digits: int = 0, doubled: bool = False) -> Estimate:
    """Compute `problem` to a relative accuracy of `digits`, or as well as float64 allows if None.

    `doubled` says that it also works on `Doubled` arrays, which are then used if they carry enough digits.
    """
    if digits is not None and not 1 <= digits <= MAX_DIGITS:
        raise InputError(f"digits is {digits}; give a whole number from 1 to {MAX_DIGITS}")
    numbers = Arithmetic(digits, guard_digits=guard_digits)
    with ctx.workprec(numbers.bits), np.errstate(all="ignore"):
        result = None
        if doubled and digits is not None and digits <= DOUBLED_DIGITS:
            result = _in_doubles(problem, digits, numbers, guard_digits)
        return result or _converged(problem, numbers)


def quad(
    f: Callable[[np.ndarray], np.ndarray], edges: Sequence[Real], *, digits: int | None = None
) -> Estimate:
    """The integral of `f` from the first to the last of `edges`, between which it must be smooth.

    >>> quad(lambda x: 4 / (1 + x * x), [0, 1], digits=20).text(20)
    '3.1415926535897932385'
    """
    points = [rational(edge, "an edge") for edge in edges]
    if len(points) < 2 or points != sorted(points):
        raise InputError("give at least two edges, in increasing order")

    def problem(numbers: Arithmetic, tolerance: float) -> tuple[Any, float]:
        value, error = integrate(lambda x, _: f(x), numbers.array([points]), numbers, tolerance)
        return value[0], error[0]

    return solve(problem, digits)


def gaussian_edges(numbers: Arithmetic, reach: int, extra: np.ndarray) -> np.ndarray:
    """Panel edges on [-reach, reach] for a Gaussian weight, with each row of `extra` merged in."""
    fixed = numbers.array([-reach, -6, -3, 0, 3, 6, reach])
    extra = np.where(np.abs(floats(extra)) < reach, extra, fixed[0])
    edges = np.concatenate([np.tile(fixed, (len(extra), 1)), extra], axis=1)
    return np.take_along_axis(edges, np.argsort(floats(edges), axis=1), axis=1)


def _tail_reach(sizes: Callable[[np.ndarray], np.ndarray], numbers: Arithmetic) -> tuple[int, float]:
    """A cut-off beyond which an integrand of magnitudes `sizes(radii)` is negligible, and the tail left."""
    for reach in range(numbers.reach, 37):
        radii = np.array([1.0, 2, 3, reach, reach + 1])
        found = sizes(radii)
        bulk, tail = found[:3].max(), (found * np.exp(radii * radii / -2))[3:].max()
        if tail <= bulk * 10.0 ** -(numbers.digits + 2):
            return reach, tail
    raise InputError("the integrand is undefined, or grows too fast for its Gaussian mean to be computed")


def gaussian_mean(
    f: Callable[[np.ndarray], np.ndarray], *, kinks: Sequence[Fraction] = (), digits: int | None = None
) -> Estimate:
    """E f(Z) for a standard Gaussian Z, where f is smooth except at `kinks`."""

    def problem(numbers: Arithmetic, tolerance: float) -> tuple[Any, float]:
        def sizes(radii: np.ndarray) -> np.ndarray:
            z = np.linspace(-radii, radii, 16) + math.pi / 1000  # off the round numbers, where kinks lie
            return np.abs(floats(f(numbers.array(z.ravel())))).reshape(z.shape).max(axis=0)

        reach, tail = _tail_reach(sizes, numbers)
        edges = gaussian_edges(numbers, reach, numbers.array([kinks]))
        value, error = integrate(lambda z, _: f(z) * numbers.bell(z), edges, numbers, tolerance)
        return value[0], error[0] + tail

    return solve(problem, digits)


def gaussian_plane(
    section: Callable[[np.ndarray], Callable[[np.ndarray, np.ndarray], Any]],
    rho: Fraction,
    kinks: Sequence[Fraction],
    numbers: Arithmetic,
    tolerance: float,
    *,
    even: bool = False,
    diagonal: bool = False,
) -> tuple[Any, float]:
    """A mean over independent standard Gaussians u and z, with v = rho u + sqrt(1 - rho²) z.

    ``section(u)`` does the work that depends on u alone and returns ``g(row, z)``, the integrand at
    ``u[row]``. It may have kinks where u or v is in `kinks`, and if `diagonal`, change sharply
    near u = v. If it is `even` under (u, z) → (−u, −z), half of the plane is enough.
    """
    cos, sin = numbers.number(rho), numbers.number(1 - rho * rho) ** 0.5
    corners = numbers.array(kinks)

    def sizes(radii: np.ndarray) -> np.ndarray:
        turn = np.linspace(0.1, 0.1 + 2 * math.pi, 24, endpoint=False)
        u, z = (numbers.array(np.outer(radii, wave(turn)).ravel()) for wave in (np.cos, np.sin))
        return np.abs(floats(section(u)(np.arange(len(u)), z))).reshape(len(radii), -1).max(axis=1)

    reach, tail = _tail_reach(sizes, numbers)

    def outer(u: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        g, shift = section(u), u * cos
        weight = np.exp(u * u / -2) / (2 * numbers.pi)

        def inner(z: np.ndarray, row: np.ndarray) -> np.ndarray:
            parts = ((z[i : i + _CHUNK], row[i : i + _CHUNK]) for i in range(0, len(z), _CHUNK))
            return np.concatenate([g(row, z) * np.exp(z * z * -0.5) * weight[row] for z, row in parts])

        levels = np.hstack([np.tile(corners, (len(u), 1)), u[:, None][:, : int(diagonal)]])
        crossings = (levels - shift[:, None]) / sin if abs(rho) < 1 else levels[:, :0]
        return integrate(inner, gaussian_edges(numbers, reach, crossings), numbers, tolerance / 3)

    # As |rho| tends to 1 the kinks in v become kinks in u, rounded off over a width sin/|rho|.
    widths = (-numbers.reach, 0, numbers.reach) if abs(rho) > Fraction(99, 100) else ()
    images = [(corners + sin * width) / cos for width in widths]
    # A ridge has the central panels split anyway, and each split discards a panel of inner integrals.
    finer = numbers.array([-2, -1, 1, 2] if diagonal else [])
    edges = gaussian_edges(numbers, reach, np.concatenate([corners, finer, *images])[None, :])
    edges, copies = (edges[:, floats(edges[0]) >= 0], 2) if even else (edges, 1)
    value, error = integrate(outer, edges, numbers, tolerance)
    return value[0] * copies, error[0] * copies + tail


def correlation(rho: Real) -> Fraction:
    """Read a correlation or cosine exactly."""
    value = rational(rho, "rho")
    if abs(value) > 1:
        raise InputError(f"rho is {rho}; a cosine lies between -1 and 1")
    return value


def gaussian_pair_mean(
    f: Callable[[np.ndarray, np.ndarray], np.ndarray],
    rho: Real,
    *,
    kinks: Sequence[Fraction] = (),
    digits: int | None = None,
) -> Estimate:
    """E f(u, v) for standard Gaussians of correlation `rho`; f is smooth unless u or v is in `kinks`."""
    cosine = correlation(rho)

    def problem(numbers: Arithmetic, tolerance: float) -> tuple[Any, float]:
        cos, sin = numbers.number(cosine), numbers.number(1 - cosine * cosine) ** 0.5

        def section(u: np.ndarray) -> Callable[..., np.ndarray]:
            shift = u * cos
            return lambda row, z: f(u[row], shift[row] + z * sin)

        return gaussian_plane(section, cosine, kinks, numbers, tolerance)

    return solve(problem, digits)
