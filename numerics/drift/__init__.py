"""The alignment drift E[ρ_next − ρ] of one neuron, for |w| = |w*| = 1 and standard Gaussian inputs.

`numerics.single_index` defines the optimisers. `drift` is the calculator. `exact_drift` and
`first_order` return one number with its error, and with ``digits=None`` they work in float64, quickly.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, ctx

from numerics import single_index
from numerics.activations import Activation, monotonicity, require_resolved
from numerics.activations import activation as lookup
from numerics.drift.muon import muon_drift
from numerics.drift.sgd import sgd_drift
from numerics.errors import InputError
from numerics.quadrature import (
    MAX_DIGITS,
    Arithmetic,
    Estimate,
    Real,
    correlation,
    integrate,
    rational,
    solve,
)

__all__ = ["Drift", "drift", "exact_drift", "first_order", "kappa", "sign_first_order", "sign_pair"]

MAX_DIMENSION = 10**15
MAX_SIGN_DIMENSION = 10**6
_SIMULATED_COORDINATES = 4 * 10**7

Vector = str | Sequence[Real]
"""A direction: "spread", "axis", or its coordinates, as a sequence or as text with commas."""


@dataclass(frozen=True)
class Drift:
    """What the calculator found. Numbers are decimal text.

    A number without a standard error holds only digits that a convergence check confirmed, and its
    `_digits` field counts them. `notes` says where that is fewer than were asked for.
    """

    drift: str
    first_order: str
    drift_digits: int | None = None
    first_order_digits: int | None = None
    standard_error: str | None = None
    first_order_standard_error: str | None = None
    samples: int | None = None
    notes: tuple[str, ...] = ()


def _whole(value: Real, name: str, low: int, high: int) -> int:
    number = rational(value, name)
    if number.denominator != 1 or not low <= number <= high:
        raise InputError(f"{name} is {value}; give a whole number from {low} to {high:,}")
    return int(number)


def _cosine(rho: Real) -> Fraction:
    value = correlation(rho)
    if 0 < 1 - abs(value) < Fraction(1, 10**60):
        raise InputError("rho is within 1e-60 of 1 or -1; give exactly 1 or -1, or a value further away")
    return value


def _step_size(eta: Real) -> Fraction:
    value = rational(eta, "eta")
    if value != 0 and not Fraction(1, 10**60) <= value <= 10**6:
        raise InputError(f"eta is {eta}; give a step size from 1e-60 to 1e6, or 0")
    return value


def kappa(dimension: Real, *, digits: int | None = None) -> Estimate:
    """κ_p = E|U₁| for U uniform on the unit sphere of R^p, by quadrature and without the Gamma function.

    U₁ = sin φ, where φ has a density proportional to cos^(p−2) φ.
    """
    p = _whole(dimension, "the dimension", 2, MAX_DIMENSION)

    def problem(numbers: Arithmetic, tolerance: float) -> tuple[Any, float]:
        def integrand(phi: np.ndarray, row: np.ndarray) -> np.ndarray:
            half = np.sin(phi / 2)
            return np.exp(np.log1p(half * half * -2) * (p - 2)) * np.where(row == 0, np.sin(phi), 1)

        cut = numbers.reach / math.sqrt(max(p - 2, 1))  # cos^(p−2) φ ≤ exp(−(p − 2)φ²/2)
        edges = numbers.array([[0, cut if cut < 1.5 else numbers.pi / 2]] * 2)
        (moment, mass), errors = integrate(integrand, edges, numbers, tolerance / math.sqrt(p))
        return moment / mass, errors.sum() / float(mass) + float(moment / mass) * 10.0 ** -(
            numbers.digits + 3
        )

    return solve(problem, digits)


def _per_step(
    optimizer: str, sigma: Activation, dimension: Real, rho: Fraction, eta: Fraction, digits: int | None
) -> Estimate:
    """The drift divided by η, or its limit at η = 0."""
    optimizer = single_index.optimizer_name(optimizer)
    p = _whole(dimension, "the dimension", 2, MAX_DIMENSION)
    if optimizer == "sign":
        raise InputError("the drift of sign-SGD depends on the basis; use drift or sign_first_order")
    if rho == 1 or (rho == -1 and eta == 0):  # no residual; or ρ is stationary, at its minimum
        return Estimate(Fraction(0), 0.0)
    if optimizer != "sgd":
        return muon_drift(optimizer, sigma, p, rho, eta, digits)
    result = sgd_drift(sigma, p, rho, eta, digits)
    if digits is not None and result.digits < min(digits, 12):
        # A nearly singular integrand used up the budget, and float64 affords a far finer mesh.
        return min(result, sgd_drift(sigma, p, rho, eta, None), key=lambda estimate: estimate.error)
    return result


def exact_drift(
    optimizer: str,
    activation: str | Activation,
    *,
    dimension: Real,
    rho: Real,
    eta: Real,
    digits: int | None = None,
) -> Estimate:
    """E[ρ_next − ρ] over one step of size η of SGD or Muon. Read `.digits` for the accuracy reached."""
    step = _step_size(eta)
    if step == 0:
        _per_step(optimizer, lookup(activation), dimension, Fraction(1), step, digits)  # validates
        return Estimate(Fraction(0), 0.0)
    result = _per_step(optimizer, lookup(activation), dimension, _cosine(rho), step, digits)
    return Estimate(result.value * step, result.error * float(step))


def first_order(
    optimizer: str, activation: str | Activation, *, dimension: Real, rho: Real, digits: int | None = None
) -> Estimate:
    """The coefficient of η in the drift of SGD or Muon, by quadrature of the step's own derivative."""
    return _per_step(optimizer, lookup(activation), dimension, _cosine(rho), Fraction(0), digits)


def _coordinates(vector: Vector, name: str, p: int) -> list[int]:
    """Integer coordinates of a vector with the given direction."""
    if isinstance(vector, str):
        word = vector.strip().lower()
        if word in ("spread", "axis"):
            return [1] * p if word == "spread" else [1] + [0] * (p - 1)
        vector = word.strip("()[]").replace(",", " ").replace(";", " ").split()
    if len(vector) != p:
        raise InputError(f"{name} must be 'spread', 'axis' or {p} numbers, one for each dimension")
    entries = [rational(x, f"coordinate {i} of {name}") for i, x in enumerate(vector, 1)]
    scale = math.lcm(*(x.denominator for x in entries))
    return [int(x * scale) for x in entries]


def _frame(dimension: Real, direction: Vector, bisector: Vector | None) -> tuple[list[int], list[int]]:
    """Orthogonal integer vectors along w − w* and w + w*."""
    p = _whole(dimension, "the dimension for sign-SGD", 2, MAX_SIGN_DIMENSION)
    a = _coordinates(direction, "the direction", p)
    if not any(a):
        raise InputError("the direction is zero; give a nonzero vector")
    defaults = ([1 - 2 * (i % 2) for i in range(p)], [1] * p)
    for b in defaults if bisector is None else [_coordinates(bisector, "the bisector", p)]:
        square, overlap = sum(x * x for x in a), sum(x * y for x, y in zip(a, b, strict=True))
        b = [y * square - x * overlap for x, y in zip(a, b, strict=True)]
        if any(b):
            return a, b
    raise InputError("the bisector is zero or parallel to the direction; give an independent vector")


def sign_pair(
    *, dimension: Real, rho: Real, direction: Vector = "spread", bisector: Vector | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The unit vectors w and w* at which sign-SGD is evaluated, in float64.

    w − w* lies along `direction`: (1, …, 1) for "spread" and (1, 0, …, 0) for "axis". w + w* lies along
    the part of `bisector` orthogonal to that; by default (1, −1, 1, …), or (1, …, 1) if that is parallel.
    """
    cosine = _cosine(rho)
    a, b = (np.array(v, object) / max(map(abs, v)) for v in _frame(dimension, direction, bisector))
    return single_index.pair_at_angle(math.atan2(math.sqrt(1 - cosine**2), cosine), a, b)


def sign_first_order(
    *, dimension: Real, rho: Real, direction: Vector = "spread", bisector: Vector | None = None
) -> Estimate:
    """The coefficient of η for sign-SGD with a strictly monotone activation, at `sign_pair`.

    It is (2/π) Σ arcsin(aᵢ)(ρwᵢ − w*ᵢ), where a is the unit vector along w − w*.
    """
    cosine = _cosine(rho)
    a, b = _frame(dimension, direction, bisector)
    numbers = Arithmetic(MAX_DIGITS)
    if abs(cosine) == 1:
        return Estimate(Fraction(0), 0.0)
    with ctx.workprec(numbers.bits):
        a_square, b_length = sum(x * x for x in a), arb(sum(y * y for y in b)).sqrt()
        above, below = numbers.number(1 + cosine), numbers.number(1 - cosine)
        # ρw − w* = (1 + ρ) sin(θ/2) a − (1 − ρ) cos(θ/2) b
        on_a, on_b = above * (below / 2 / a_square).sqrt(), below * (above / 2).sqrt() / b_length
        total = arb(0)
        for (x, y), count in Counter(zip(a, b, strict=True)).items():
            total += count * arb.atan2(arb(x), arb(a_square - x * x).sqrt()) * (on_a * x - on_b * y)
        return numbers.estimate(2 * total / arb.pi(), 0.0)


def _mean_and_error(values: np.ndarray) -> tuple[str, str]:
    """A sample mean and its standard error, both rounded at the error's second digit."""
    mean, error = float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values))
    if not math.isfinite(error):
        raise InputError("the activation is undefined or overflows at a simulated input")
    if error == 0:
        return f"{mean:.12g}", "0"
    places = max(0, 1 - math.floor(math.log10(error)))
    return f"{mean:.{places}f}", f"{error:.{places}f}"


def _shortfall(name: str, result: Estimate, digits: int) -> list[str]:
    if result.digits >= digits:
        return []
    if result.digits == 0:
        bound = abs(float(result)) + 10 * result.error
        return [f"No digit of {name} is confirmed: it is zero to within about {bound:.0e}."]
    return [f"Only {result.digits} of the {digits} digits of {name} passed the convergence check."]


def _sign_drift(
    sigma: Activation, place: dict[str, Any], eta: Fraction, digits: int, samples: int | None, seed: int
) -> Drift:
    w, teacher = sign_pair(**place)
    if 0 < eta < Fraction(1, 10**10) or 0 < 1 - abs(_cosine(place["rho"])) < Fraction(1, 10**10):
        raise InputError("sign-SGD is simulated in float64, which needs eta and 1 - |rho| of at least 1e-10")
    if samples is None:
        samples = max(100, min(10**6, _SIMULATED_COORDINATES // len(w)))
    samples = _whole(samples, "the number of samples", 100, min(10**8, 10**10 // len(w)))
    rng = np.random.default_rng(_whole(seed, "the seed", 0, 2**64))
    gains = single_index.sample_gains("sign", sigma, w, teacher, float(eta), samples=samples, rng=rng)
    mean, error = _mean_and_error(gains)
    target = Arithmetic(digits)
    if monotonicity(sigma, target.reach, target.digits + 10):
        slope = sign_first_order(**place)
        notes = tuple(_shortfall("first_order", slope, digits))
        return Drift(mean, slope.text(digits), None, min(digits, slope.digits), error, None, samples, notes)
    slopes = single_index.sample_first_order("sign", sigma, w, teacher, samples=samples, rng=rng)
    slope_mean, slope_error = _mean_and_error(slopes)
    note = "The activation was not shown to be strictly monotone, so first_order is simulated too."
    return Drift(mean, slope_mean, None, None, error, slope_error, samples, (note,))


def drift(
    optimizer: str,
    activation: str | Activation,
    *,
    dimension: Real,
    rho: Real,
    eta: Real,
    digits: int = 15,
    direction: Vector | None = None,
    bisector: Vector | None = None,
    samples: int | None = None,
    seed: int = 0,
) -> Drift:
    """The drift over one step of size η, and its coefficient of η, to `digits` significant digits.

    For a formula, pass ``verify.estimate.activation.read_activation(text)`` as the activation. The last
    four options are for sign-SGD, whose finite step is simulated; `sign_pair` describes `direction`
    (by default "spread") and `bisector`.

    >>> drift("muon", "tanh", dimension=10, rho="0.9", eta="0.01", digits=10).drift
    '0.001058474712'
    """
    optimizer, sigma = single_index.optimizer_name(optimizer), lookup(activation)
    digits, cosine, step = _whole(digits, "digits", 1, MAX_DIGITS), _cosine(rho), _step_size(eta)
    require_resolved(sigma)
    if optimizer == "sign":
        direction = "spread" if direction is None else direction
        place = {"dimension": dimension, "rho": cosine, "direction": direction, "bisector": bisector}
        return _sign_drift(sigma, place, step, digits, samples, seed)
    if not (direction is None and bisector is None and samples is None):
        raise InputError(f"direction, bisector and samples apply to sign-SGD only, not to {optimizer}")
    finite = exact_drift(optimizer, sigma, dimension=dimension, rho=cosine, eta=step, digits=digits)
    slope = first_order(optimizer, sigma, dimension=dimension, rho=cosine, digits=digits)
    notes = _shortfall("drift", finite, digits) + _shortfall("first_order", slope, digits)
    if optimizer == "muon" and monotonicity(sigma, 9, 15) != 1:
        notes.append(
            "muon steps along sign(r) x/|x|, which is the normalised gradient only where the activation "
            "increases. Use muon-polar for the normalised gradient."
        )
    confirmed = min(digits, finite.digits), min(digits, slope.digits)
    return Drift(finite.text(digits), slope.text(digits), *confirmed, notes=tuple(notes))
