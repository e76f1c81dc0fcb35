"""Bounds on a function for all y beyond some point, as a multiple of a simple scale.

The scales are exp(Σ c_i b_i(y)) for the b_i: y², y log y, y, log y and log log y. The multiple and each
c_i are only known to lie in an interval, and may vary with y. A bound shows that the function is defined.
"""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from flint import arb, fmpq

from verify.evaluate.boxes import ranges
from verify.evaluate.boxes.ranges import INF, MINUS_INF, Interval, hull
from verify.evaluate.boxes.taylor import coefficients
from verify.evaluate.point import scalars
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Scope
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.functions import FUNCTIONS, SMOOTH
from verify.language.rewrite import substitute
from verify.language.tree import Expr, node, num, total, var

Scale = tuple[Interval, ...]
# From here on every b_i is positive, and so is b_i'/b_j' increasing for i < j.
START = 4
MAX_TERMS = 100

_0, _1 = Interval.of(0), Interval.of(1)
_UNIT = Interval(fmpq(0), fmpq(1), True)
_KNOWN = FUNCTIONS.keys() | {"add", "sub", "neg", "mul", "div", "pow", "min", "max"}


class Diverges(Undefined):
    """The function is defined on a tail, and its integral there is infinite."""


def _scale(*rates: int) -> Scale:
    return tuple(map(Interval.of, rates))


FLAT = _scale(0, 0, 0, 0, 0)
# The b_i as scales, except the last.
_BASIS = (_scale(0, 0, 0, 2, 0), _scale(0, 0, 0, 1, 1), _scale(0, 0, 0, 1, 0), _scale(0, 0, 0, 0, 1))


def _vanishes(x: Interval) -> bool:
    return x.is_point and x.low == 0


def _combined(a: Scale, b: Scale, sign: int = 1) -> Scale:
    return tuple(
        x if _vanishes(y) else (x + y if sign > 0 else x - y).short() for x, y in zip(a, b, strict=True)
    )


class Bound(NamedTuple):
    """The offset plus a multiple of a scale. The offset keeps 1 + 1/y from losing its second term."""

    factor: Interval
    scale: Scale = FLAT
    offset: fmpq = fmpq(0)


class Tail:
    """Bounds beyond ``start``. ``constants`` evaluates what does not depend on the variable."""

    def __init__(self, start: fmpq, constants: BallArithmetic, scope: Scope) -> None:
        self.constants, self.scope, self.start = constants, scope, start
        y = arb(start)
        log = y.log()
        self._values = (y * y, y * log, y, log, log.log())
        self._slopes = (2 * y, log + 1, arb(1), 1 / y, 1 / (y * log))

    # Scales

    def _log_at_start(self, rates: list[Any]) -> arb:
        return sum((c * b for c, b in zip(rates, self._values, strict=True) if c != 0), arb(0))

    def _fall(self, rates: list[Any], lead: int) -> arb:
        """A d such that the sum of c_i b_i' stays below -d b_lead', if each earlier c_i is 0."""
        later = sum(
            (max(c, 0) * b for c, b in zip(rates[lead + 1 :], self._slopes[lead + 1 :], strict=True)), arb(0)
        )
        return -(rates[lead] + later / self._slopes[lead])

    def _greatest(self, rates: list[Any]) -> Any:
        """A bound above a scale with these rates, which may be INF."""
        lead = next((i for i, c in enumerate(rates) if c != 0), None)
        if lead is None:
            return fmpq(1)
        if any(c is INF for c in rates) or rates[lead] > 0 or not self._fall(rates, lead) >= 0:
            return INF
        return Interval.of(self._log_at_start(rates).exp()).high

    def spread(self, scale: Scale) -> Interval:
        if all(map(_vanishes, scale)):
            return _1
        high, inverse = self._greatest([c.high for c in scale]), self._greatest([-c.low for c in scale])
        return Interval(fmpq(0) if inverse is INF else 1 / inverse, high, inverse is INF, high is INF)

    def range(self, f: Bound) -> Interval:
        return (f.factor * self.spread(f.scale) + Interval.of(f.offset)).short()

    def _area(self, rates: list[Any]) -> Interval | None:
        """The integral of one scale beyond the start, or None if it was not seen to converge."""
        if any(c is INF or c is MINUS_INF for c in rates):
            return None
        head = self._log_at_start(rates).exp()
        if any(c != 0 for c in rates[:3]):
            lead = next(i for i, c in enumerate(rates) if c != 0)
            fall = self._fall(rates, lead) * self._slopes[lead]
            return Interval.of(head / fall) * _UNIT if fall > 0 else None
        p, q, y, log = rates[3], rates[4], self._values[2], self._values[3]
        if p == -1 and q < -1:
            return Interval.of(head * y * log / (-q - 1))
        # The local power of y lies between p and p + q / log(start).
        slow, fast = -1 - p - max(q, 0) / log, -1 - p - min(q, 0) / log
        return hull([Interval.of(head * y / slow), Interval.of(head * y / fast)]) if slow > 0 else None

    def integral(self, f: Bound) -> Interval:
        """The integral beyond the start. Raises ``Diverges``."""
        f = self.flat(f)
        if _vanishes(f.factor):
            return _0
        lows, highs = [c.low for c in f.scale], [c.high for c in f.scale]
        finite = all(c is not MINUS_INF for c in lows)
        if finite and (f.factor.low > 0 or f.factor.high < 0) and lows >= [0, 0, 0, -1, -1]:
            raise Diverges("an integral or a series diverges")
        upper = self._area(highs)
        if upper is None or not f.factor.bounded:
            raise Undecided("a tail")
        lower = upper if lows == highs else self._area(lows) or _0
        return f.factor * hull([lower, upper])

    def series(self, f: Bound) -> Interval:
        """The sum over the integers from the start, which is one, by comparison with the integral."""
        f = self.flat(f)
        area, highs = self.integral(f), [c.high for c in f.scale]
        first = self._greatest(highs)
        if _vanishes(f.factor):
            return _0
        if first is INF:
            raise Undecided("a tail")
        if f.factor.is_point and all(c.is_point for c in f.scale):
            return area + f.factor * Interval(fmpq(0), first)
        upper, lower = self._area(highs), self._area([c.low for c in f.scale])
        falling = lower is not None and self._greatest([c.low for c in f.scale]) is not INF
        return f.factor * Interval(lower.low if lower and falling else fmpq(0), (upper or _0).high + first)

    # Arithmetic

    def _plus(self, f: Bound, g: Bound) -> Bound:
        offset = f.offset + g.offset
        if _vanishes(f.factor) or _vanishes(g.factor):
            return (g if _vanishes(f.factor) else f)._replace(offset=offset)
        if f.scale == g.scale and all(c.is_point for c in f.scale):
            return Bound((f.factor + g.factor).short(), f.scale, offset)
        if [c.high for c in f.scale] < [c.high for c in g.scale]:
            f, g = g, f
        ratio = self.spread(_combined(g.scale, f.scale, -1))
        if ratio.bounded:
            return Bound((f.factor + g.factor * ratio).short(), f.scale, offset)
        # Whichever scale is the larger at a point lies in the hull.
        factor = hull([f.factor + g.factor * _UNIT, f.factor * _UNIT + g.factor])
        return Bound(factor, tuple(hull(pair) for pair in zip(f.scale, g.scale, strict=True)), offset)

    def flat(self, f: Bound) -> Bound:
        return f if f.offset == 0 else self._plus(f._replace(offset=fmpq(0)), Bound(Interval.of(f.offset)))

    def _settled(self, f: Bound) -> Bound:
        """An offset is kept only beside a term that tends to 0."""
        return f if _vanishes(f.factor) or [c.high for c in f.scale] < [0] * 5 else self.flat(f)

    def times(self, f: Bound, g: Bound) -> Bound:
        found = Bound((f.factor * g.factor).short(), _combined(f.scale, g.scale), f.offset * g.offset)
        for a, b in ((f, g), (g, f)):
            if a.offset != 0:
                found = self._plus(found, Bound(Interval.of(a.offset) * b.factor, b.scale))
        return found

    def _near(self, e: Expr, f: Bound) -> Bound | None:
        """Taylor's theorem for a function ``e`` of u, near an offset where its value is rational."""
        if [c.high for c in f.scale] >= [0] * 5 or not (reach := self.range(f)).bounded:
            return None
        self.constants.spend(10)
        try:
            value, slope = coefficients(e, "u", {"u": f.offset}, 1)
            bend = coefficients(e, "u", {"u": hull([reach, Interval.of(f.offset)]).ball()}, 2)[2]
        except (Undecided, Undefined):
            return None
        exact = scalars.tidy(value)
        if not isinstance(exact, fmpq):
            return None
        second = Bound((Interval.of(bend) * f.factor * f.factor).short(), _combined(f.scale, f.scale))
        return self._plus(Bound((Interval.of(slope) * f.factor).short(), f.scale, exact), second)

    def _exp(self, f: Bound) -> Bound:
        if (reach := self.range(f)).bounded:
            return Bound(ranges.apply("exp", [reach]))
        f, index, chosen = self.flat(f), 0, ranges.REALS
        for i in reversed(range(len(_BASIS))):
            rate = self.range(Bound(f.factor, _combined(f.scale, _BASIS[i], -1)))
            if rate.bounded and rate.high >= 0 and chosen.high < 0:
                break
            index, chosen = i, rate
            if rate.bounded:
                break
        return Bound(_1, tuple(chosen if i == index else _0 for i in range(5)))

    def _log(self, f: Bound) -> Bound:
        f = self.flat(f)
        if not f.factor.positive:
            raise Undecided("a logarithm")
        found = Bound(ranges.apply("log", [f.factor]))
        for rate, basis in zip(f.scale, _BASIS, strict=False):
            found = self._plus(found, Bound(rate, basis))
        # log log y lies between 0 and log y.
        return self._plus(found, Bound(f.scale[4] * _UNIT, _BASIS[3]))

    def _power(self, f: Bound, k: Interval) -> Bound:
        f, natural = self.flat(f), k.is_point and k.integral
        allowed = f.factor.positive or (natural and (k.low >= 0 or f.factor.negative))
        if not (allowed or (f.factor.low >= 0 and k.positive)):
            raise Undecided("a power")
        return Bound(ranges.apply("pow", [f.factor, k]).short(), tuple((c * k).short() for c in f.scale))

    def _gamma(self, f: Bound) -> Bound:
        """log Γ(u) = (u - 1/2) log u - u + log √(2π) + a remainder between 0 and 1/(12u)."""
        reach = self.range(f)
        if not reach.low >= 1:
            raise Undecided("the gamma function")
        rest = Interval.of((2 * arb.pi()).log() / 2) + Interval(fmpq(0), 1 / (12 * reach.low))
        main = self.times(self._plus(f, Bound(_0, offset=fmpq(-1, 2))), self._log(f))
        return self._plus(self._plus(main, self._negated(self.flat(f))), Bound(rest))

    @staticmethod
    def _negated(f: Bound) -> Bound:
        return Bound(-f.factor, f.scale, -f.offset)

    def bound(self, e: Expr, given: Mapping[Expr, Bound]) -> Bound:
        """``given`` holds the bound of the variable. Raises ``Undecided``."""
        known, self._moving = dict(given), {x.value for x in given}

        def visit(part: Expr) -> Bound:
            if part not in known:
                self.constants.spend(6)
                if part.shape or part.kind != "number":
                    raise TooCostly("the tail of an array")
                if part.free.isdisjoint(self._moving):
                    known[part] = constant(self.constants.value(part, self.scope))
                else:
                    known[part] = self._settled(self._apply(part, visit))
            return known[part]

        try:
            return visit(e)
        except Undefined as error:
            raise Undecided("a branch that may not be taken") from error

    def _holds(self, test: Expr, visit: Any) -> bool | None:
        if test.op in ("true", "false"):
            return test.op == "true"
        if test.op in ("not", "and", "or"):
            answers = [self._holds(a, visit) for a in test.args]
            if test.op == "not":
                return None if answers[0] is None else not answers[0]
            decisive = test.op == "or"
            return decisive if decisive in answers else None if None in answers else not decisive
        if test.op not in ("lt", "le", "eq", "ne"):
            raise TooCostly(test.op)
        gap = self.range(visit(test.args[1] - test.args[0]))
        if gap.positive or gap.negative:
            return test.op == "ne" or (test.op != "eq" and gap.positive)
        return None

    def _either(self, options: list[Bound]) -> Bound:
        if len(options) == 1:
            return options[0]
        found = Bound(_0)
        for f in map(self.flat, options):
            found = self._plus(found, Bound(hull([_0, f.factor]), f.scale))
        return found

    def _apply(self, e: Expr, visit: Any) -> Bound:
        args = e.args
        if e.op == "piecewise":
            options = []
            for value, test in zip(args[::2], args[1::2], strict=True):
                taken = self._holds(test, visit)
                options += [] if taken is False else [visit(value)]
                if taken:
                    return self._either(options)
            raise Undecided("a branch")
        if e.op == "sum" and e.args[1].free | e.args[2].free <= self.scope.values.keys() - self._moving:
            k, run = args[0].value, self.constants.indices(args[1], args[2], self.scope)
            if run is not None and run.stop - run.start <= MAX_TERMS:
                return visit(total(substitute(args[3], {k: num(i)}) for i in run))
        if e.op not in _KNOWN:
            raise TooCostly(f"the tail of {e.op}")
        f, *rest = map(visit, args)
        if e.op in SMOOTH and e.op != "sqrt" and (near := self._near(node(e.op, var("u")), f)):
            return near
        match e.op:
            case "add" | "sub":
                return self._plus(f, rest[0] if e.op == "add" else self._negated(rest[0]))
            case "neg":
                return self._negated(f)
            case "mul":
                return self.times(f, rest[0])
            case "div":
                return self.times(f, visit(args[1] ** -1))
            case "sqrt":
                return visit(args[0] ** Fraction(1, 2))
            case "pow":
                k = rest[0]
                if not all(map(_vanishes, k.scale)) or not self.range(k).bounded:
                    return visit(node("exp", args[1] * node("log", args[0])))
                if _vanishes(k.factor) and f.offset != 0:
                    power = var("u") ** Fraction(int(k.offset.p), int(k.offset.q))
                    if near := self._near(power, f):
                        return near
                return self._power(f, self.range(k))
            case "exp":
                return self._exp_of(args[0], visit)
            case "log":
                return self._log(f)
            case "abs":
                f = self.flat(f)
                return Bound(ranges.apply("abs", [f.factor]), f.scale)
            case "min" | "max":
                less = self._holds(node("lt", *args), visit)
                return self._either([f, *rest]) if less is None else f if less == (e.op == "min") else rest[0]
            case "floor":
                return self._plus(f, Bound(-Interval(fmpq(0), fmpq(1))))
            case "sinh" | "cosh":
                up, down = node("exp", args[0]), node("exp", -args[0])
                return visit((up + down if e.op == "cosh" else up - down) / 2)
            case "gamma" | "loggamma":
                return self._gamma(f) if e.op == "loggamma" else visit(node("exp", node("loggamma", args[0])))
        return self._saturating(e, self.range(f), visit)

    def _exp_of(self, u: Expr, visit: Any) -> Bound:
        """Term by term, which keeps the rate of exp(-y²/2 + y) exact."""
        if u.op in ("add", "sub"):
            return self.times(
                self._exp_of(u.args[0], visit),
                self._exp_of(u.args[1] if u.op == "add" else -u.args[1], visit),
            )
        return self._exp(visit(u))

    def _saturating(self, e: Expr, reach: Interval, visit: Any) -> Bound:
        (u,), side = e.args, 1 if reach.low >= 1 else -1 if reach.high <= -1 else 0
        if side and not reach.bounded and e.op in ("tanh", "erf", "erfc", "atan"):
            if e.op == "atan":
                return visit(side * node("pi") / 2 - node("atan", 1 / u))
            # For u ≥ 1, 1 - tanh u is exp(-2u) times 1.7 to 2, and erfc u is exp(-u²)/u times 0.37 to 0.57.
            size = node("exp", -2 * side * u) if e.op == "tanh" else node("exp", -(u**2)) / (side * u)
            low, high = (170, 200) if e.op == "tanh" else (37, 57)
            short = self.times(Bound(Interval(fmpq(low, 100), fmpq(high, 100))), visit(size))
            short = self.flat(short if side < 0 else self._negated(short))._replace(offset=fmpq(side))
            return self._plus(Bound(_0, offset=fmpq(1)), self._negated(short)) if e.op == "erfc" else short
        if FUNCTIONS[e.op].needs(u):
            return constant(self.constants.value(node(e.op, var("u")), Scope({"u": reach.ball()})))
        value = ranges.apply(e.op, [reach])
        return constant(value.low) if value.is_point else Bound(value)


def constant(x: fmpq | arb) -> Bound:
    return Bound(_0, offset=x) if isinstance(x, fmpq) else Bound(Interval.of(x))


def power_of_y(power: int, factor: fmpq | int = 1, offset: fmpq | int = 0) -> Bound:
    return Bound(Interval.of(fmpq(factor)), _scale(0, 0, 0, power, 0), fmpq(offset))
