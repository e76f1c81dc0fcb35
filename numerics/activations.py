"""Activation functions with their derivatives, in float64, Arb and mpmath."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import mpmath
import numpy as np
from flint import arb, ctx

from numerics.doubled import Doubled, Table
from numerics.errors import InputError
from numerics.quadrature import gaussian_mean

__all__ = ["NAMES", "Activation", "activation", "polynomial"]


@dataclass(frozen=True)
class Activation:
    """A continuous function σ on the real line, smooth except at `kinks`.

    The ball functions must enclose σ and σ′ over the whole ball. `increasing` states that σ′ > 0
    almost everywhere; if it is left False, the drift calculator finds out for itself.
    `value` and `slope` accept floats, Arb balls, mpmath numbers and arrays of any of them.
    """

    name: str
    float_value: Callable[[np.ndarray], np.ndarray]
    float_slope: Callable[[np.ndarray], np.ndarray]
    ball_value: Callable[[arb], arb]
    ball_slope: Callable[[arb], arb]
    kinks: tuple[Fraction, ...] = ()
    increasing: bool = False

    def value(self, z: Any) -> Any:
        """σ(z), in the arithmetic of z."""
        return self._tables[0](z) if isinstance(z, Doubled) else _apply(self.float_value, self.ball_value, z)

    def slope(self, z: Any) -> Any:
        """σ′(z), in the arithmetic of z."""
        return self._tables[1](z) if isinstance(z, Doubled) else _apply(self.float_slope, self.ball_slope, z)

    @cached_property
    def _tables(self) -> tuple[Table, Table]:
        return Table(self.ball_value, self.kinks), Table(self.ball_slope, self.kinks)


def _apply(on_floats: Callable[[np.ndarray], np.ndarray], on_ball: Callable[[arb], arb], z: Any) -> Any:
    def on_scalar(x: Any) -> Any:
        if isinstance(x, arb):
            return on_ball(x)
        with ctx.workprec(2 * mpmath.mp.prec + 64):
            y = on_ball(arb(mpmath.mpf(x)))
            return mpmath.mpf(y.mid()) if y.is_finite() else mpmath.nan

    if isinstance(z, arb | mpmath.mpf):
        return on_scalar(z)
    z = np.asarray(z)
    return np.frompyfunc(on_scalar, 1, 1)(z) if z.dtype == object else on_floats(z.astype(float, copy=False))


def polynomial(*coefficients: int | Fraction) -> Activation:
    """The activation c₀ + c₁z + c₂z² + …; ``polynomial(0, 1, 0, -3)`` is z − 3z³."""
    values = [Fraction(c) for c in coefficients]
    slopes = [n * c for n, c in enumerate(values)][1:]

    def horner(terms: list[Fraction]) -> Callable[[Any], Any]:
        def evaluate(z: Any) -> Any:
            total = z * 0
            for c in reversed(terms):
                total = total * z + (arb(c.numerator) / c.denominator if isinstance(z, arb) else float(c))
            return total

        return evaluate

    name = " + ".join(f"{c}*z^{n}" for n, c in enumerate(values) if c) or "0"
    return Activation(name, horner(values), horner(slopes), horner(values), horner(slopes))


def _special(name: str, z: np.ndarray) -> np.ndarray:
    import scipy.special

    return getattr(scipy.special, name)(z)


def _logistic(z: arb) -> arb:
    return 1 / (1 + (-z).exp())


def _normal_cdf(z: arb) -> arb:
    return (-z / arb(2).sqrt()).erfc() / 2


def _step(z: arb) -> arb:
    """1 for z > 0 and 0 for z ≤ 0."""
    return arb(1) if z > 0 else arb(0) if z <= 0 else arb(0.5, 0.5)


_NAMED = (
    Activation("identity", lambda z: z, np.ones_like, lambda z: z, lambda _: arb(1), increasing=True),
    Activation(
        "tanh",
        np.tanh,
        lambda z: 4 * np.exp(-2 * np.abs(z)) / (1 + np.exp(-2 * np.abs(z))) ** 2,
        arb.tanh,
        lambda z: z.sech() ** 2,
        increasing=True,
    ),
    Activation(
        "erf",
        lambda z: _special("erf", z),
        lambda z: 2 * np.exp(-z * z) / math.sqrt(math.pi),
        arb.erf,
        lambda z: 2 * (-z * z).exp() / arb.const_sqrt_pi(),
        increasing=True,
    ),
    Activation(
        "atan", np.arctan, lambda z: 1 / (1 + z * z), arb.atan, lambda z: 1 / (1 + z * z), increasing=True
    ),
    Activation(
        "sigmoid",
        lambda z: _special("expit", z),
        lambda z: _special("expit", z) * _special("expit", -z),
        _logistic,
        lambda z: _logistic(z) * _logistic(-z),
        increasing=True,
    ),
    Activation(
        "softplus",
        lambda z: np.logaddexp(0, z),
        lambda z: _special("expit", z),
        lambda z: z.exp().log1p(),
        _logistic,
        increasing=True,
    ),
    Activation("sin", np.sin, np.cos, arb.sin, arb.cos),
    Activation(
        "relu", lambda z: np.maximum(z, 0), lambda z: (z > 0) * 1.0, lambda z: z.max(0), _step, (Fraction(0),)
    ),
    Activation(
        "gelu",
        lambda z: z * _special("ndtr", z),
        lambda z: _special("ndtr", z) + z * np.exp(-z * z / 2) / math.sqrt(2 * math.pi),
        lambda z: z * _normal_cdf(z),
        lambda z: _normal_cdf(z) + z * (-z * z / 2).exp() / (2 * arb.pi()).sqrt(),
    ),
    Activation(
        "silu",
        lambda z: z * _special("expit", z),
        lambda z: _special("expit", z) * (1 + z * _special("expit", -z)),
        lambda z: z * _logistic(z),
        lambda z: _logistic(z) * (1 + z * _logistic(-z)),
    ),
)
_ALIASES = {"linear": "identity", "id": "identity", "arctan": "atan", "logistic": "sigmoid", "swish": "silu"}

NAMES = tuple(sigma.name for sigma in _NAMED)


def activation(sigma: str | Activation) -> Activation:
    """The activation with this name, in any letter case. An `Activation` is returned as it is."""
    if isinstance(sigma, Activation):
        return sigma
    name = sigma.strip().lower()
    name = _ALIASES.get(name, name)
    if name not in NAMES:
        raise InputError(f"unknown activation {sigma[:60]!r}; the names are {', '.join(NAMES)}")
    return _NAMED[NAMES.index(name)]


def require_resolved(sigma: Activation) -> None:
    """Refuse an activation whose derivative, as quadrature sees it, does not add up to the function.

    Stein's identity E σ′(Z) = E Zσ(Z) fails at a jump or a pole, and when σ′ has a spike too narrow for
    the nodes. It is applied to σ(z)·e^(z/2), so that no symmetry of σ can hide the fault.
    """
    problem = f"the activation {sigma.name} must be defined and continuous on the whole real line"
    try:
        size = gaussian_mean(lambda z: np.hypot(sigma.value(z), 1e-150), kinks=sigma.kinks)
        defect = gaussian_mean(
            lambda z: (sigma.slope(z) + (0.5 - z) * sigma.value(z)) * np.exp(z / 2) + float(size),
            kinks=sigma.kinks,
        )
    except InputError as error:
        raise InputError(f"{problem}, and grow more slowly than exp(z^2/4)") from error
    if abs(float(defect) - float(size)) + defect.error > 1e-9 * float(size):
        raise InputError(f"{problem}; it has a jump, a pole or a change too sharp to integrate")


def monotonicity(sigma: Activation, reach: int, digits: int) -> int:
    """+1 or −1 if ball arithmetic shows that σ′ has that sign on [−reach, reach], and 0 otherwise.

    Intervals shorter than 10^−digits are excused, which admits isolated kinks and zeros of σ′.
    """
    if sigma.increasing:
        return 1
    signs: set[int] = set()
    pending = [(Fraction(0), Fraction(2 ** reach.bit_length()))]
    # The precision lets 1 − tanh² and its like keep a sign far out in the tails.
    with ctx.workprec(8 * digits + 1024):
        for _ in range(40_000):
            if not pending:
                return signs.pop() if signs else 0
            centre, radius = pending.pop()
            if abs(centre) - radius >= reach or radius * 10**digits < 1:
                continue
            point = arb(centre.numerator) / centre.denominator
            slope = sigma.ball_slope(point + arb(0, float(radius)))
            if slope > 0 or slope < 0:
                signs.add(1 if slope > 0 else -1)
            else:
                pending += [(centre - radius / 2, radius / 2), (centre + radius / 2, radius / 2)]
            if len(signs) > 1 or slope.is_zero():
                break
    return 0
