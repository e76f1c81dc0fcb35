"""Integrals in balls. Arb integrates where the integrand is seen to be holomorphic.

The range is cut at kinks and singularities. What is left around them is bounded by intervals, and an
infinite or singular end by its growth.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, reduce
from heapq import nlargest
from itertools import pairwise
from typing import Any

from flint import acb, arb, ctx, fmpq

from verify.evaluate.analysis import tails
from verify.evaluate.analysis.curves import Curves
from verify.evaluate.boxes.ranges import INF, MINUS_INF, Interval
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.compiled import FIELD, Program
from verify.evaluate.point.interpreter import Scope
from verify.evaluate.point.scalars import natural_power
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.functions import FUNCTIONS
from verify.language.operators import OPERATORS
from verify.language.rewrite import rebuild
from verify.language.tree import Expr, num, walk
from verify.symbolic.tables.integral_table import KINKS, gap, on_side

MAX_UNBOUNDED_SPLITS = 120
MAX_EXPONENT_BITS = 128
STALL = 4
Function = Callable[..., acb]
_STEPPED = KINKS | {"piecewise", "floor"}
# Where these tests pass on a ball, the principal branch is holomorphic, and real at real points.
_BRANCHED: dict[str, Callable[[acb], bool]] = {
    **dict.fromkeys(("pow", "log", "sqrt", "loggamma"), lambda z: z.real > 0),
    **dict.fromkeys(("asin", "acos"), lambda z: abs(z.real) < 1),
    "atan": lambda z: abs(z.imag) < 1 or abs(z.real) > 0,
}


def wanted_bits() -> int:
    """The relative accuracy aimed at. It is well below the precision, since each bit costs nodes."""
    return ctx.prec * 3 // 8


def holomorphic(body: Expr, variables: tuple[Expr, ...], balls: BallArithmetic, scope: Scope) -> Function:
    """A function of complex balls, which is finite only if the body extends holomorphically over them."""

    def operation(e: Expr) -> Function:
        fixed = e.op == "pow" and e.args[1].free.isdisjoint(x.value for x in variables)
        if fixed and isinstance(k := balls.value(e.args[1], scope), fmpq) and k.q == 1:
            if k.height_bits() > MAX_EXPONENT_BITS:
                raise TooCostly(f"the limit of {MAX_EXPONENT_BITS} bits on an exponent in an integrand")
            n = int(k)
            return lambda z, _: acb(1) if n == 0 else natural_power(z if n > 0 else 1 / z, abs(n))
        if e.op in _BRANCHED:
            f = operator.pow if e.op == "pow" else getattr(acb, FUNCTIONS[e.op].called("arb"))
            return lambda z, *rest: f(z, *rest) if _BRANCHED[e.op](z) else acb("nan")
        if e.op in FUNCTIONS and FUNCTIONS[e.op].meromorphic:
            # Arb's value is not finite on a ball that holds a pole.
            return getattr(acb, FUNCTIONS[e.op].called("arb"))
        if e.op not in FIELD:
            raise TooCostly(f"{e.op} in an integrand")
        return FIELD[e.op]

    program = Program(body, variables, operation, lambda e: acb(balls.value(e, scope)))
    cost = (1 + len(program.steps) // 6) * (1 + ctx.prec // 300)

    def at(*point: acb) -> acb:
        balls.spend(cost)
        return program(*point)

    return at


def _integrated(f: Function, span: Interval, limits: dict[str, Any]) -> acb:
    """An exception cannot pass through Arb, so it is held until Arb returns."""
    raised: list[Exception] = []

    def held(z: acb, _: bool) -> acb:
        try:
            return acb(0) if raised else f(z)
        except Exception as error:
            raised.append(error)
            return acb(0)

    value = acb.integral(held, span.low, span.high, use_heap=True, **limits)
    if raised:
        raise raised[0]
    return value


def _cut(low: Any, high: Any) -> fmpq:
    """A point between two ends, with a small denominator. Kinks and poles tend to lie at such points."""
    if low is MINUS_INF or high is INF:
        return max(2 * low, low + 2) if high is INF else -_cut(-high, INF)
    low, high, wholes = (2 * low + high) / 3, (low + 2 * high) / 3, []
    while low.ceil() > high:
        wholes.append(low.floor())
        low, high = 1 / (high - wholes[-1]), 1 / (low - wholes[-1])
    return reduce(lambda rest, whole: whole + 1 / rest, reversed(wholes), fmpq(low.ceil()))


class Quadrature(Curves):
    def integral(self, body: Expr, low: Any, high: Any, *, spare: int = 0) -> arb:
        """The integral between rational or infinite ends, in order. Once only ``spare`` steps are left,
        a wider ball is returned."""
        waiting = [(body, a, b) for a, b in pairwise([low, *[fmpq(0)] * (low < 0 < high), high])]
        smooth, size, blind, errors = arb(0), arb(0), 0, list[arb]()
        # The other pieces, each with its value if it has a bound.
        rough: dict[tuple[Expr, Any, Any], Any] = {}
        wide = any(
            isinstance(v, arb) and v.rel_accuracy_bits() < wanted_bits() for v in self.scope.values.values()
        )
        while True:
            for f, a, b in waiting:
                f = self._unkinked(f, span := Interval(a, b, True, True))
                if (value := self._smooth(f, span, size, spare)) is not None:
                    smooth, size = smooth + value, size + value.abs_lower()
                else:
                    rough[f, a, b] = min(self._bounds(f, span), key=arb.rad, default=None)
            self.balls.spend(1 + len(rough) // 8)
            worst = [piece for piece, value in rough.items() if value is None]
            if (blind := blind + len(worst)) > MAX_UNBOUNDED_SPLITS:
                raise TooCostly("an integrand that cannot be bounded")
            if not worst:
                errors.append(error := (rest := sum(rough.values(), arb(0))).rad())
                goal = sum((value.abs_lower() for value in rough.values()), size) / 2 ** wanted_bits()
                worst = [piece for piece, value in rough.items() if value.rad() * 2 * len(rough) > error]
                # A round is short, so that it does not run far into the spare steps.
                worst = nlargest(4 + len(rough) // 8, worst, key=lambda piece: rough[piece].rad())
                # Parameters that are wide balls leave a radius that no cutting removes.
                stalled = wide and len(errors) > STALL and error > errors[-STALL] * fmpq(3, 4)
                if (
                    not worst
                    or error <= goal
                    or 20 * error <= smooth.rad()
                    or stalled
                    or self.balls.steps < spare
                ):
                    return smooth + rest
            waiting = [(f, *half) for f, a, b in worst for half in pairwise((a, _cut(a, b), b))]
            for piece in worst:
                del rough[piece]

    def _unkinked(self, e: Expr, span: Interval) -> Expr:
        """The body on an open piece, with the branches that are seen to be taken throughout it."""

        def known(part: Expr) -> Any:
            with suppress(Undecided, Undefined):
                return self.over(part, span)
            return None

        @cache
        def visit(e: Expr) -> Expr:
            if self.x.value not in e.free or e.ops.isdisjoint(_STEPPED) or OPERATORS[e.op].binds or e.shape:
                return e
            e = rebuild(e, [visit(a) for a in e.args])
            if e.op == "piecewise":
                for value, test in zip(e.args[::2], e.args[1::2], strict=True):
                    if (taken := known(test)) is not False:
                        return value if taken else e
            elif e.op == "floor" and (step := known(e)) is not None and step.is_point:
                return num(int(step.low.p))
            elif e.op in KINKS and e.kind == "number" and (u := known(gap(e))) is not None:
                strict = u.positive or u.negative
                if strict or (e.op != "sign" and (u.low >= 0 or u.high <= 0)):
                    return on_side(e, num(1 if u.low >= 0 else -1))
            return e

        return visit(e)

    def _smooth(self, body: Expr, span: Interval, size: arb, spare: int) -> arb | None:
        kinked = body.ops & _STEPPED and any(e.op in _STEPPED and self.x.value in e.free for e in walk(body))
        if kinked or not span.bounded:
            return None
        f = holomorphic(body, (self.x,), self.balls, self.scope)
        if not (crude := f(acb(ball := span.ball())).real * (span.high - span.low)).is_finite():
            return None
        # One value, which is not trusted, helps to set the scale of the error.
        bits = wanted_bits() + 5
        error = size.max(ball.rad() * f(acb(ball.mid())).abs_upper()) / 2**bits
        if crude.rad() <= error:
            return crude
        # As Arb demands, f is finite only where it is holomorphic. Out of evaluations, it gives a wider ball.
        most = max(1, (self.balls.steps - spare) // (1 + body.size // 6))
        limits = {"rel_tol": arb(2) ** -bits, "abs_tol": error, "eval_limit": most}
        value = _integrated(f, span, limits)
        return value.real if value.is_finite() else None

    def _bounds(self, body: Expr, span: Interval) -> Iterator[arb]:
        """Rough values. ``Undefined`` is passed on: it holds on a whole piece, or an end diverges."""
        bounded = False
        with suppress(Undecided):
            if not span.bounded:
                far = self.far_out(span)
                yield far.integral(far.of(body)).ball()
                return
            yield (reach := self.over(body, span)).ball() * (span.high - span.low)
            bounded = True
            if reach.is_point or body.ops & _STEPPED:
                return
        for sign, end in ((1, span.low), (-1, span.high)) if span.bounded else ():
            with suppress(Undecided):
                if (end == 0 and not bounded) or self._singular(body, end):
                    # x = end ± start width / y covers the piece as y runs from the start.
                    width = span.high - span.low
                    start = max(fmpq(tails.START), 1 / width)
                    tail = tails.Tail(start, self.balls, self.scope)
                    f = tail.flat(tail.bound(body, {self.x: tails.power_of_y(-1, sign * start * width, end)}))
                    yield tail.integral(tail.times(f, tails.power_of_y(-2, start * width))).ball()

    def _singular(self, body: Expr, end: fmpq) -> bool:
        try:
            self.at(body, end)
        except (Undefined, Undecided):
            return True
        return False
