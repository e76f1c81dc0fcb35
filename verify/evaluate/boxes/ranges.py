"""Intervals whose ends may be open or infinite, and the ranges of scalar functions over them.

Finite ends are exact rationals. Where a function's value at an end is not a short rational, the end is
taken from an Arb ball at flint's current precision, rounded outward.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache, total_ordering
from typing import Any, NamedTuple

from flint import arb, ctx, fmpq

from verify.evaluate.point import scalars
from verify.evaluate.point.ball import enclose
from verify.language.errors import Undecided
from verify.language.functions import FUNCTIONS, Function
from verify.language.tree import Expr, infinity

# Ends beyond 2**±MAX_EXPONENT are moved outward, so that they stay short.
MAX_EXPONENT = 8192
_ZERO, _ONE = fmpq(0), fmpq(1)


@total_ordering
class Infinite:
    """An infinite end. As a factor it takes 0 to 0, which is the right limit for ends of products."""

    def __init__(self, sign: int) -> None:
        self.sign = sign

    def __lt__(self, other: Any) -> bool:
        return self.sign < 0 and other is not self

    def __neg__(self) -> Infinite:
        return -1 * self

    def __add__(self, _: Any) -> Infinite:
        return self

    def __mul__(self, other: Any) -> Any:
        return _ZERO if other == 0 else INF if (other > 0) == (self.sign > 0) else MINUS_INF

    __radd__, __rmul__ = __add__, __mul__

    def __repr__(self) -> str:
        return "oo" if self.sign > 0 else "-oo"


INF, MINUS_INF = Infinite(1), Infinite(-1)


def _below(x: arb) -> Any:
    """A short rational, or -oo, that is at most every point of a finite ball."""
    mantissa, exponent = x.lower().man_exp()
    size = exponent + mantissa.bit_length()
    if size > MAX_EXPONENT:
        return fmpq(2) ** (MAX_EXPONENT - 1) if mantissa > 0 else MINUS_INF
    if size < -MAX_EXPONENT:
        return _ZERO if mantissa > 0 else -(fmpq(2) ** -MAX_EXPONENT)
    return fmpq(mantissa) * fmpq(2) ** int(exponent)


class Interval(NamedTuple):
    """A nonempty set of reals between two ends. ``integral`` says that it holds only integers.

    An end is an ``fmpq``, ``INF`` or ``MINUS_INF``, and an infinite end is open.
    """

    low: Any
    high: Any
    low_open: bool = False
    high_open: bool = False
    integral: bool = False

    @staticmethod
    def of(x: int | Fraction | fmpq | arb) -> Interval:
        """A rational, or all of a ball."""
        if not isinstance(x, arb):
            q = x if isinstance(x, fmpq) else fmpq(x.numerator, x.denominator)
            return Interval(q, q, integral=q.q == 1)
        if not x.is_finite():
            raise Undecided("an enclosure is not finite")
        low, high = _below(x), -_below(-x)
        return Interval(
            low, high, low is MINUS_INF or (low == 0 and x > 0), high is INF or (high == 0 and x < 0)
        )

    def __repr__(self) -> str:
        low, high = (x if isinstance(x, Infinite) else arb(x).str(10, radius=False) for x in self[:2])
        return f"{'[('[self.low_open]}{low}, {high}{'])'[self.high_open]}"

    @property
    def bounded(self) -> bool:
        return self.low is not MINUS_INF and self.high is not INF

    @property
    def is_point(self) -> bool:
        return bool(self.low == self.high)

    @property
    def positive(self) -> bool:
        return bool(self.low > 0 or (self.low_open and self.low == 0))

    @property
    def negative(self) -> bool:
        return bool(self.high < 0 or (self.high_open and self.high == 0))

    def ball(self) -> arb:
        """A ball around the interval. Raises ``Undecided`` if it is unbounded."""
        if not self.bounded:
            raise Undecided("an unbounded interval")
        return arb((self.low + self.high) / 2) + arb((self.high - self.low) / 2) * arb(0, 1)

    def holds(self, x: Any) -> bool:
        above = self.low < x or (self.low == x and not self.low_open)
        return bool(above and (x < self.high or (x == self.high and not self.high_open)))

    def meet(self, other: Interval) -> Interval | None:
        """The intersection, or None if it is empty."""
        low, low_open = max((self.low, self.low_open), (other.low, other.low_open))
        high, high_closed = min((self.high, not self.high_open), (other.high, not other.high_open))
        integral = self.integral or other.integral
        if integral and low is not MINUS_INF:
            low, low_open = fmpq(low.floor() + 1 if low_open else low.ceil()), False
        if integral and high is not INF:
            high, high_closed = fmpq(high.floor() if high_closed else high.ceil() - 1), True
        if low > high or (low == high and (low_open or not high_closed)):
            return None
        return Interval(low, high, low_open, not high_closed, integral)

    def short(self) -> Interval:
        """With very long rational ends rounded outward."""
        low, high, limit = self.low, self.high, 4 * ctx.prec
        if low is not MINUS_INF and low.height_bits() > limit:
            low = _below(arb(low))
        if high is not INF and high.height_bits() > limit:
            high = -_below(arb(-high))
        if low is self.low and high is self.high:
            return self
        return Interval(
            low, high, self.low_open or low < self.low, self.high_open or high > self.high, self[4]
        )

    def __neg__(self) -> Interval:
        return Interval(-self.high, -self.low, self.high_open, self.low_open, self.integral)

    def __add__(self, other: Interval) -> Interval:  # type: ignore[override]
        return Interval(
            self.low + other.low,
            self.high + other.high,
            self.low_open or other.low_open,
            self.high_open or other.high_open,
            self.integral and other.integral,
        )

    def __sub__(self, other: Interval) -> Interval:
        return self + -other

    def __mul__(self, other: Interval) -> Interval:  # type: ignore[override]
        if self.low > 0 < other.low:
            low_open, high_open = self.low_open or other.low_open, self.high_open or other.high_open
            return Interval(
                self.low * other.low, self.high * other.high, low_open, high_open, self[4] and other[4]
            )
        # An extreme product is reached only at a corner, or along an edge where a factor is 0.
        corners = [
            (a * b, (a_open or b_open) and (a_open or a != 0) and (b_open or b != 0))
            for a, a_open in ((self.low, self.low_open), (self.high, self.high_open))
            for b, b_open in ((other.low, other.low_open), (other.high, other.high_open))
        ]
        low, low_open = min(corners)
        high, high_closed = max((x, not is_open) for x, is_open in corners)
        return Interval(low, high, low_open, not high_closed, self.integral and other.integral)

    def __truediv__(self, other: Interval) -> Interval:
        return self * _reciprocal(other)


REALS = Interval(MINUS_INF, INF, True, True)
POSITIVE = Interval(_ZERO, INF, True, True)


def hull(parts: Iterable[Interval]) -> Interval:
    listed = list(parts)
    low, low_open = min((x.low, x.low_open) for x in listed)
    high, high_closed = max((x.high, not x.high_open) for x in listed)
    return Interval(low, high, low_open, not high_closed, all(x.integral for x in listed))


def _reciprocal(x: Interval) -> Interval:
    if x.negative:
        return -_reciprocal(-x)
    if not x.positive:
        return REALS
    return Interval(_ZERO if x.high is INF else 1 / x.high, INF if x.low == 0 else 1 / x.low, x[3], x[2])


def _at(op: str, *args: fmpq, datum: Any = None) -> Interval:
    return Interval.of(scalars.apply(op, list(args), datum))


def _limit(x: Any) -> Interval:
    """What a function tends to at an open end. Only :func:`spanned` may read it."""
    return Interval(x, x)


def spanned(x: Interval, first: Interval, last: Interval, *turns: Interval) -> Interval:
    """The range of a function from its values at the ends and turning points, strictly monotone between."""
    ends = [
        Interval(y.low, y.high, is_open or y.low_open, is_open or y.high_open)
        for y, is_open in ((first, x.low_open), (last, x.high_open))
    ]
    return hull([*ends, *turns])


def _within(y: Interval, known: Interval) -> Interval:
    return y if known.low < y.low and y.high < known.high else y.meet(known) or known


def _enclosed(end: Expr) -> Interval:
    """An end of an interval in a function's record."""
    if infinity(end):
        return _limit(INF if infinity(end) > 0 else MINUS_INF)
    return Interval.of(enclose(end, precision=ctx.prec))


@lru_cache(maxsize=500)
def _ends(known: Expr, _bits: int) -> tuple[Interval, ...]:
    return tuple(map(_enclosed, known.args))


@lru_cache(maxsize=500)
def _values(known: Expr, bits: int) -> Interval:
    low_closed, high_closed = known.value
    return spanned(Interval(None, None, not low_closed, not high_closed), *_ends(known, bits))


def _monotone(
    op: str, x: Interval, limits: Sequence[Interval], edges: Sequence[Any], datum: Any = None
) -> Interval:
    """A strictly monotone function. At the ``edges`` of its domain it goes no further than its ``limits``."""
    first = limits[0] if x.low_open and x.low == edges[0] else _at(op, x.low, datum=datum)
    if x.high_open and x.high == edges[1]:
        return spanned(x, first, limits[1])
    return spanned(x, first, first if x.is_point else _at(op, x.high, datum=datum))


def _recorded(f: Function, x: Interval) -> Interval:
    """What follows from a function's record."""
    known = _values(f.values, ctx.prec)
    if f.direction:
        low, high = _ends(f.domain, ctx.prec)
        limits = _ends(f.values, ctx.prec)[:: f.direction]
        return _within(_monotone(f.name, x, limits, (low.low, high.high)), known)
    return _within(Interval.of(scalars.apply(f.name, [x.ball()])), known) if x.bounded else known


def _absolute(x: Interval) -> Interval:
    if x.low >= 0 or x.high <= 0:
        return x if x.low >= 0 else -x
    both = hull([x, -x])
    return both._replace(low=_ZERO, low_open=False)


def _rational_power(x: Interval, k: fmpq) -> Interval:
    if k <= 0:
        return _reciprocal(_rational_power(x, -k)) if k < 0 else Interval.of(1)
    x = _absolute(x) if k.q == 1 and k.p % 2 == 0 else x

    def at(end: Any) -> Interval:
        return _limit(end) if isinstance(end, Infinite) else _at("pow", end, k)

    y = spanned(x, at(x.low), at(x.high))._replace(integral=x.integral and k.q == 1)
    return _within(y, POSITIVE) if x.positive else y


def _power(x: Interval, y: Interval) -> Interval:
    if y.is_point:
        return _rational_power(x, y.low)
    parts = []
    for sign, side in ((1, x.meet(POSITIVE)), (-1, (-x).meet(POSITIVE))):
        if side is not None:
            size = apply("exp", [(y * apply("log", [side])).short()])
            parts += [size] if sign > 0 else [size, -size]
    if x.holds(_ZERO):
        parts += [Interval.of(0), Interval.of(int(y.holds(_ZERO)))]
    return hull(parts)


def _wave(op: str, x: Interval) -> Interval:
    full = Interval(-_ONE, _ONE)
    if not x.bounded or x.high - x.low > 7:
        return full
    # The turning points are where this phase is an integer: maxima at the even ones.
    shift = fmpq(int(op == "sin"), 2)
    first, last = (Interval.of(end / arb.pi() - shift) for end in x[:2])
    if not (first.bounded and last.bounded) or last.high - first.low > 3:
        return full
    turns = range(int(first.low.floor()) + 1, int(last.high.ceil()))
    extremes = [Interval.of(-1 if k % 2 else 1) for k in turns]
    return _within(spanned(x, _at(op, x.low), _at(op, x.high), *extremes), full)


def _gamma(op: str, x: Interval) -> Interval:
    """On the positive axis Γ falls to its only minimum, which lies in ``valley``, and then rises."""
    valley = Interval(fmpq(146163214496836, 10**14), fmpq(146163214496837, 10**14))
    # Integers miss the valley. Γ never falls along them, so it is enough that the ends are among them.
    x = x.meet(REALS) or x
    ends = [_limit(INF) if end is INF or end == 0 else _at(op, end) for end in x[:2]]
    turns = [Interval.of(scalars.apply(op, [valley.ball()]))] if x.meet(valley) else []
    return spanned(x, ends[0], ends[1], *turns)


def _floor(x: Interval) -> Interval:
    low = x.low if x.low is MINUS_INF else fmpq(x.low.floor())
    high = x.high if x.high is INF else fmpq(x.high.ceil() - 1 if x.high_open else x.high.floor())
    return Interval(low, high, low is MINUS_INF, high is INF, True)


def _maximum(x: Interval, y: Interval) -> Interval:
    low, low_open = max((x.low, x.low_open), (y.low, y.low_open))
    return hull([x, y])._replace(low=low, low_open=low_open)


def apply(op: str, args: list[Interval], datum: Any = None) -> Interval:
    """An enclosure of a scalar operator's values, over arguments that lie wholly in its domain."""
    if op == "pi":
        return Interval.of(arb.pi())
    x = args[0]
    match op:
        case "div":
            return x / args[1]
        case "pow":
            return _power(x, args[1])
        case "abs":
            return _absolute(x)
        case "sign":
            low = 1 if x.positive else -1 if x.low < 0 else 0
            return Interval(fmpq(low), fmpq(-1 if x.negative else int(x.high > 0)), integral=True)
        case "floor":
            return _floor(x)
        case "max":
            return _maximum(x, args[1])
        case "min":
            return -_maximum(-x, -args[1])
        case "sin" | "cos":
            return _wave(op, x)
        case "tan":
            return spanned(x, _at(op, x.low), _at(op, x.high))
        case "cosh":
            x = _absolute(x)
            y = spanned(x, _at(op, x.low), _limit(INF) if x.high is INF else _at(op, x.high))
            return _within(y, Interval(_ONE, INF, x.positive, True))
        case "polygamma" if x.positive:
            limits = _limit(INF if datum % 2 else MINUS_INF), _limit(_ZERO if datum else INF)
            return _within(_monotone(op, x, limits, (_ZERO, INF), datum), spanned(REALS, *limits))
        case "gamma" | "loggamma" if x.positive:
            return _gamma(op, x)
    if op in FUNCTIONS and (FUNCTIONS[op].direction or not x.is_point):
        return _recorded(FUNCTIONS[op], x)
    return Interval.of(scalars.apply(op, [a.low if a.is_point else a.ball() for a in args], datum))
