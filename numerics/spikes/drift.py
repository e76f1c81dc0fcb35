"""The log-drift G of (1.7), the Cramér exponent ϑ of (1.8) and the regimes, all certified.

With bᵢ = |1 − ηλsᵢ²|, G = Σ pᵢ log bᵢ, and ϑ is the positive root of Σ pᵢ bᵢ^t = 1, where 0^t = 0.
"""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from operator import mul
from typing import Literal, NamedTuple, TypeAlias

from flint import arb, arb_poly, ctx

from numerics.errors import InputError
from numerics.rigorous.roots import Undecided, certified_root, has_digits
from numerics.spikes.data import Dataset, Exact, exact, positive

Regime: TypeAlias = Literal[
    "monotone", "critical_curvature", "deflationary", "zero_drift", "inflationary", "above_max"
]

MAX_DIGITS = 10_000
_MAX_BITS = 1 << 19


class Curvatures(NamedTuple):
    """2/(ηs⋆²) and 4/(ηs⋆²) of (1.6), and 2/(η E s²) of (1.21)."""

    critical: Fraction
    maximal: Fraction
    full_batch_critical: Fraction


def critical_curvatures(data: Dataset, *, eta: Exact) -> Curvatures:
    """The curvatures at which the behaviour changes, exactly."""
    two = 2 / positive(eta, "eta")
    return Curvatures(two / data.max_square, 2 * two / data.max_square, two / data.mean_square)


def log_drift(data: Dataset, *, eta: Exact, curvature: Exact, digits: int = 30) -> arb:
    """A ball around G with `digits` significant digits: exactly 0 if G is, and −∞ if a factor is 0.

    >>> log_drift(Dataset.of([1, 2], [1, 2]), eta=1, curvature="0.75")
    0
    """
    check_digits(digits)
    return Factors.at(data, eta, curvature).drift(digits)


def cramer_exponent(data: Dataset, *, eta: Exact, curvature: Exact, digits: int = 30) -> arb | None:
    """A ball around ϑ with `digits` significant digits.

    It is +∞ if no factor exceeds 1. Otherwise, if G ≥ 0, there is no positive root and the result is
    None; the supremum (1.8) is then 0.

    >>> cramer_exponent(Dataset.of([1, 2]), eta=1, curvature="0.75").str(10, radius=False)
    '0.6942419136'
    """
    check_digits(digits)
    return Factors.at(data, eta, curvature).exponent(digits)


def regime(data: Dataset, *, eta: Exact, curvature: Exact) -> Regime:
    """Where λ lies against (1.6) and, inside that range, the sign of G. Decided exactly."""
    return Factors.at(data, eta, curvature).regime()


def check_digits(digits: int) -> None:
    """Refuse a number of digits outside the supported range."""
    if not 1 <= digits <= MAX_DIGITS:
        raise InputError(f"digits is {digits}; give a number from 1 to {MAX_DIGITS}")


def _precisions(digits: int) -> Iterator[int]:
    bits = math.ceil(digits * math.log2(10)) + 60
    while bits <= _MAX_BITS:
        yield bits
        bits *= 2


class Factors:
    """The law of b at one value of ηλ. Its logarithms, the main cost, are shared by G and ϑ."""

    def __init__(self, data: Dataset, rate: Fraction) -> None:
        signed, self.denominator = data.factors(rate)
        self.numerators = [abs(k) for k in signed if k]
        self.weights = [w for w, k in zip(data.weights, signed, strict=True) if k]
        self.total = data.total
        self.has_zero = len(self.numerators) < len(signed)
        self.sharpness = rate * data.max_square
        self._bits = 0
        self._logs: list[arb] = []

    @classmethod
    def at(cls, data: Dataset, eta: Exact, curvature: Exact) -> "Factors":
        """The law for a step size and a curvature as a user gives them."""
        kernel = exact(curvature, "curvature")
        if kernel < 0:
            raise InputError(f"curvature is {curvature}; it cannot be negative")
        return cls(data, positive(eta, "eta") * kernel)

    def logs(self) -> list[arb]:
        """log bᵢ for the factors that are not zero, to at least the working precision."""
        if self._bits < ctx.prec:
            denominator = arb(self.denominator)
            self._logs = [(k / denominator).log() for k in self.numerators]
            self._bits = ctx.prec
        return self._logs

    def drift(self, digits: int) -> arb:
        """G to `digits` significant digits."""
        if self.has_zero:
            return arb.neg_inf()
        for attempt, bits in enumerate(_precisions(digits)):
            with ctx.workprec(bits):
                value = sum(map(mul, self.logs(), self.weights), arb(0)) / self.total
                if has_digits(value, digits):
                    return value
            # No ball can show that G = 0. Once that is ruled out, more precision must succeed.
            if attempt == 1 and _product_is_one(
                [(self.denominator, -self.total), *zip(self.numerators, self.weights, strict=True)]
            ):
                return arb(0)
        raise InputError(f"the log-drift is too close to zero to resolve in {_MAX_BITS} bits")

    def drift_sign(self) -> int:
        """The sign of G."""
        value = self.drift(1)  # With a significant digit, the ball is zero or excludes zero.
        return 0 if value.is_zero() else 1 if value > 0 else -1

    def regime(self) -> Regime:
        """The regime, from ηλs⋆² and the sign of G."""
        if self.sharpness >= 4:
            return "above_max"
        if self.sharpness <= 2:
            return "monotone" if self.sharpness < 2 else "critical_curvature"
        names: tuple[Regime, ...] = ("deflationary", "zero_drift", "inflationary")
        return names[self.drift_sign() + 1]

    def exponent(self, digits: int) -> arb | None:
        """ϑ to `digits` significant digits."""
        if self.sharpness <= 2:
            return arb.pos_inf()
        for bits in _precisions(digits):
            with ctx.workprec(bits):
                self.logs()  # Taken now, at full precision, so that the sign of G reuses them.
                if self.drift_sign() >= 0:
                    return None
                try:
                    return self._root(digits)
                except Undecided:
                    continue
        raise InputError(f"the Cramér exponent cannot be resolved in {_MAX_BITS} bits")

    def _root(self, digits: int) -> arb:
        # Σ p b^t − 1 is convex, negative just right of 0 (as G < 0) and unbounded (as some b > 1). So it
        # has one positive root, and any sign change at positive t encloses it.
        import numpy as np

        logs = self.logs()
        # The largest input has the largest factor, and its term alone exceeds 1 at this t.
        ceiling = 2 * (arb(self.total) / self.weights[-1]).log() / logs[-1]
        if not (ceiling.is_finite() and ceiling > 0):
            raise Undecided("the largest factor cannot be told from 1")
        floats = np.array([float(x) for x in logs])
        masses = np.array([w / self.total for w in self.weights])
        lost = (self.total - sum(self.weights)) / self.total
        below, above = -700.0, min(float(ceiling.log()), 700.0)
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range(62):
                middle = (below + above) / 2
                negative = (masses * np.expm1(math.exp(middle) * floats)).sum() < lost
                below, above = (middle, above) if negative else (below, middle)
        seed = arb(math.exp(above))

        excess = _Excess(logs, self.weights, self.total)
        spread = arb(2) ** -42
        for _ in range(24):
            low, high = (seed / (1 + spread)).mid(), ceiling.min(seed * (1 + spread)).mid()
            if excess(low) < 0 and excess(high) > 0:
                return certified_root(excess, low, high, digits=digits)
            spread = spread * 1024 if spread < 1 else spread * spread
            if excess(low).contains(0) and spread > 1:
                break  # So near t = 0, only more precision can show a sign.
        raise Undecided("no sign change is visible")


class _Excess:
    """t ↦ Σ p b^t − 1. One pass over the data gives a Taylor model that serves all nearby t."""

    _REACH_BITS = 30

    def __init__(self, logs: list[arb], weights: list[int], total: int) -> None:
        self.logs, self.weights, self.total = logs, weights, total
        self.largest = max(map(arb.abs_upper, logs))  # Upper bounds are exact, so max is sound.
        self.terms = ctx.prec // self._REACH_BITS + 1
        self.centre = arb.nan()
        self.coefficients: list[arb] = []

    def __call__(self, t: arb) -> arb:
        if not abs(t - self.centre) * self.largest < 2.0**-self._REACH_BITS:
            self._expand(t.mid())
        offset = t - self.centre
        reach = (offset.abs_upper() * self.largest).abs_upper()
        # For |x| ≤ reach, the series of e^x cut after K terms is off by at most reach^K e^reach.
        error = self.coefficients[0] * reach**self.terms * reach.exp()
        return arb_poly(self.coefficients)(offset) + error * arb(0, 1) - 1

    def _expand(self, centre: arb) -> None:
        self.centre, self.coefficients = centre, []
        terms = [(centre * log).exp() * weight for log, weight in zip(self.logs, self.weights, strict=True)]
        for order in range(self.terms):
            if order:
                terms = list(map(mul, terms, self.logs))
            self.coefficients.append(sum(terms, arb(0)) / (self.total * math.factorial(order)))


def _product_is_one(powers: Iterable[tuple[int, int]]) -> bool:
    """Whether Π kᵉ = 1 for positive integers k, without forming the powers or factoring.

    Bases that share a divisor are split until all are coprime; each split lowers the product of the
    bases, so this ends. Powers of coprime bases above 1 cannot cancel.
    """
    pending = list(powers)
    coprime: dict[int, int] = {}
    while pending:
        base, exponent = pending.pop()
        if base == 1 or exponent == 0:
            continue
        other = next((k for k in coprime if math.gcd(k, base) > 1), None)
        if other is None:
            coprime[base] = exponent
            continue
        shared, power = math.gcd(other, base), coprime.pop(other)
        pending += [(shared, exponent + power), (base // shared, exponent), (other // shared, power)]
    return not coprime
