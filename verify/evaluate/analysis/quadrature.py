"""Integrals in balls, by Gauss-Legendre rules with a proved error, on pieces that hold no kink.

If f is holomorphic and at most M in modulus inside the ellipse with foci ±1 whose half-axes add up to r,
the rule with n nodes errs by at most 64 M / (15 (r² - 1) r^(2n - 2)) (Trefethen, SIAM Review 50, 2008).
A piece where that fails is bounded by intervals, and an infinite or singular end by its growth.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from heapq import heapify, heappop, heappush
from itertools import pairwise
from typing import Any

from flint import acb, arb, ctx, fmpq

from verify.evaluate.analysis import tails
from verify.evaluate.boxes.intervals import IntervalArithmetic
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

ORDERS = (2, 4, 6, 9, 12, 16, 22, 30, 40, 54, 72)
MAX_UNBOUNDED_SPLITS = 120
MAX_EXPONENT_BITS = 128
STALL = 8
Function = Callable[..., acb]
_STEPPED = KINKS | {"piecewise", "floor"}
# Where these tests pass on a ball, the principal branch is holomorphic, and real at real points.
_BRANCHED: dict[str, tuple[Function, Callable[[acb], bool]]] = {
    "log": (acb.log, lambda z: z.real > 0),
    "sqrt": (acb.sqrt, lambda z: z.real > 0),
    "loggamma": (acb.lgamma, lambda z: z.real > 0),
    "atan": (acb.atan, lambda z: abs(z.imag) < 1 or abs(z.real) > 0),
    "asin": (acb.asin, lambda z: abs(z.real) < 1),
    "acos": (acb.acos, lambda z: abs(z.real) < 1),
}


def wanted_bits() -> int:
    """The relative accuracy aimed at. It is well below the precision, since each bit costs nodes."""
    return ctx.prec * 3 // 8


@lru_cache(maxsize=200)
def legendre(order: int, _bits: int) -> list[tuple[arb, arb]]:
    return [arb.legendre_p_root(order, k, weight=True) for k in range(order)]


def _operation(e: Expr, exponent: Any) -> Callable[..., acb]:
    def branched(function: Callable[..., acb], allowed: Callable[[acb], bool]) -> Callable[..., acb]:
        return lambda z, *rest: function(z, *rest) if allowed(z) else acb("nan")

    if e.op == "pow" and isinstance(exponent, fmpq) and exponent.q == 1:
        k = int(exponent.p)
        if k.bit_length() > MAX_EXPONENT_BITS:
            raise TooCostly(f"the limit of {MAX_EXPONENT_BITS} bits on an exponent in an integrand")
        return lambda z, _: acb(1) if k == 0 else natural_power(z if k > 0 else 1 / z, abs(k))
    if e.op == "pow":
        return branched(operator.pow, lambda z: z.real > 0)
    if e.op in _BRANCHED:
        return branched(*_BRANCHED[e.op])
    if e.op in FIELD:
        return FIELD[e.op]
    if e.op in FUNCTIONS and FUNCTIONS[e.op].meromorphic:
        # Arb's value is not finite on a ball that holds a pole.
        return getattr(acb, FUNCTIONS[e.op].called("arb"))
    raise TooCostly(f"{e.op} in an integrand")


def holomorphic(body: Expr, variables: tuple[Expr, ...], balls: BallArithmetic, scope: Scope) -> Function:
    """A function that raises ``Undecided`` unless the body extends holomorphically over a complex ball."""

    def operation(e: Expr) -> Function:
        fixed = e.op == "pow" and e.args[1].free.isdisjoint(x.value for x in variables)
        return _operation(e, balls.value(e.args[1], scope) if fixed else None)

    program = Program(body, variables, operation, lambda e: acb(balls.value(e, scope)))
    cost = (1 + len(program.steps) // 6) * (1 + ctx.prec // 300)

    def at(*point: acb) -> acb:
        balls.spend(cost)
        return program(*point)

    return at


def gauss_errors(
    f: Function, centre: arb, half: arb, radii: Sequence[int], orders: Sequence[int]
) -> list[tuple[int, arb]]:
    """For each order a bound on the error, or nothing if ``f`` may not be holomorphic near the piece."""
    ellipses = []
    for r in radii:
        axes = (half * (r + sign * arb(1) / r) / 2 * arb(0, 1) for sign in (1, -1))
        try:
            ellipses.append((r, 64 * half * f(centre + acb(*axes)).abs_upper() / (15 * (r * r - 1))))
        except TooCostly:
            raise
        except Undecided:
            break
    return [(n, min((m / r ** (2 * n - 2)).upper() for r, m in ellipses)) for n in orders] if ellipses else []


def simplest(low: fmpq, high: fmpq) -> fmpq:
    """The rational with the least denominator in a closed interval. Kinks and poles tend to lie there."""
    if low <= 0 <= high or high < 0:
        return fmpq(0) if high >= 0 else -simplest(-high, -low)
    wholes = []
    while low.ceil() > high:
        wholes.append(low.floor())
        low, high = 1 / (high - wholes[-1]), 1 / (low - wholes[-1])
    found = fmpq(low.ceil())
    for whole in reversed(wholes):
        found = whole + 1 / found
    return found


@dataclass(order=True)
class Piece:
    """``error`` is the part of the value's radius that cutting the piece can remove. None is no bound."""

    rank: tuple[float, int]
    low: Any = field(compare=False)
    high: Any = field(compare=False)
    body: Expr = field(compare=False)
    value: arb | None = field(compare=False)
    error: arb = field(compare=False)


class Quadrature:
    """Integrates over ``x``. The scope holds a rational or a ball for each other variable."""

    def __init__(self, x: Expr, balls: BallArithmetic, scope: Scope) -> None:
        self.x, self.balls, self.scope = x, balls, scope
        self.size, self._count = arb(0), 0
        self._functions: dict[Expr, Function] = {}
        self._box = Scope(
            {
                name: Interval.of(v) if isinstance(v, fmpq | arb) else balls.entrywise(Interval.of, v)
                for name, v in scope.values.items()
            }
        )

    def over(self, body: Expr, low: Any, high: Any, *, spare: int = 0) -> arb:
        """The integral between rational or infinite ends, in order. Once only ``spare`` steps are left,
        a wider ball is returned."""
        ends = [low, *([fmpq(0)] if low < 0 < high else []), high]
        pieces = [self._piece(body, a, b) for a, b in pairwise(ends)]
        heapify(pieces)
        blind, errors = 0, list[arb]()
        wide = any(
            isinstance(v, arb) and v.rel_accuracy_bits() < wanted_bits() for v in self.scope.values.values()
        )
        while True:
            if pieces[0].value is not None:
                self.balls.spend(1 + len(pieces) // 8)
                total = sum((p.value for p in pieces if p.value is not None), arb(0))
                error = sum((p.error for p in pieces), arb(0))
                self.size = sum((p.value.abs_lower() for p in pieces if p.value is not None), arb(0))
                # Parameters that are wide balls leave a radius that no cutting removes.
                enough = error <= self.size / 2 ** wanted_bits() or 20 * error <= total.rad()
                errors.append(error)
                stalled = wide and len(errors) > STALL and error > errors[-STALL] * fmpq(3, 4)
                if enough or stalled or self.balls.steps < spare:
                    return total
            elif (blind := blind + 1) > MAX_UNBOUNDED_SPLITS:
                raise TooCostly("an integrand that cannot be bounded")
            for _ in range(1 + len(pieces) // 16 * (pieces[0].value is not None)):
                worst = heappop(pieces)
                for a, b in self._halves(worst.low, worst.high):
                    heappush(pieces, self._piece(worst.body, a, b))

    @staticmethod
    def _halves(low: Any, high: Any) -> Iterator[tuple[Any, Any]]:
        if high is INF:
            cut = max(2 * low, low + 2, fmpq(0))
        elif low is MINUS_INF:
            cut = min(2 * high, high - 2, fmpq(0))
        else:
            cut = simplest((2 * low + high) / 3, (low + 2 * high) / 3)
        return pairwise((low, cut, high))

    def _piece(self, body: Expr, low: Any, high: Any) -> Piece:
        span = Interval(low, high, True, True)
        if not body.ops.isdisjoint(_STEPPED):
            body = self._unkinked(body, span)
        found = self._gauss(body, span) if span.bounded else None
        if found is None:
            bounds = list(self._bounds(body, span))
            found = min(((b, b.rad()) for b in bounds), key=lambda pair: pair[1], default=None)
        self._count += 1
        if found is None:
            return Piece((-float("inf"), self._count), low, high, body, None, arb(0))
        rank = float("inf") if found[1] == 0 else -float(found[1].log().mid())
        # A piece with no bound has to come first, however large another's error is.
        rank = rank if rank > -1e300 else -1e300
        return Piece((rank, self._count), low, high, body, *found)

    def _in_intervals(self, span: Interval, task: Callable[[IntervalArithmetic, Scope], Any]) -> Any:
        intervals = IntervalArithmetic(steps=self.balls.steps // 2, constants=self.balls.rigorous)
        before = intervals.steps
        try:
            return task(intervals, self._box.bind((self.x, span)))
        finally:
            self.balls.spend(2 * (before - intervals.steps))

    def _unkinked(self, body: Expr, span: Interval) -> Expr:
        """The body on an open piece, with the branches that are seen to be taken throughout it."""

        def task(intervals: IntervalArithmetic, scope: Scope) -> Expr:
            done: dict[Expr, Expr] = {}

            def known(e: Expr) -> Any:
                with suppress(Undecided, Undefined):
                    return intervals.value(e, scope)
                return None

            def visit(e: Expr) -> Expr:
                if e not in done:
                    plain = self.x.value not in e.free or e.ops.isdisjoint(_STEPPED) or OPERATORS[e.op].binds
                    done[e] = e if plain or e.shape else resolved(rebuild(e, [visit(a) for a in e.args]))
                return done[e]

            def resolved(e: Expr) -> Expr:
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

            return visit(body)

        return self._in_intervals(span, task)

    def _gauss(self, body: Expr, span: Interval) -> tuple[arb, arb] | None:
        if any(e.op in _STEPPED and self.x.value in e.free for e in walk(body) if body.ops & _STEPPED):
            return None
        if body not in self._functions:
            self._functions[body] = holomorphic(body, (self.x,), self.balls, self.scope)
        f = self._functions[body]
        centre, half = arb((span.low + span.high) / 2), arb((span.high - span.low) / 2)
        if not (options := gauss_errors(f, centre, half, (2, 4, 12, 100), ORDERS)):
            return None
        try:
            size = self.size.max(half * f(acb(centre)).abs_upper())
            goal = size / 2 ** (wanted_bits() + 7)
            # If no order is enough, the piece will be cut again and a rough value serves.
            order, error = next((option for option in options if option[1] <= goal), options[1])
            nodes = legendre(order, ctx.prec)
            value = half * sum((w * f(acb(centre + half * t)).real for t, w in nodes), arb(0))
        except TooCostly:
            raise
        except Undecided:
            return None
        if not error <= size:
            rough = 2 * half * f(acb(centre + half * arb(0, 1))).real
            if rough.rad() < error:
                return rough, rough.rad()
        return value + error * arb(0, 1), error

    def _bounds(self, body: Expr, span: Interval) -> Iterator[arb]:
        """Rough values. ``Undefined`` is passed on: it holds on a whole piece, or an end diverges."""
        bounded = False
        if span.bounded:
            with suppress(Undecided):
                reach = self._in_intervals(span, lambda intervals, scope: intervals.value(body, scope))
                yield reach.ball() * (span.high - span.low)
                bounded = True
                if reach.is_point or body.ops & _STEPPED:
                    return
        for sign, end, other in ((1, span.low, span.high), (-1, span.high, span.low)):
            with suppress(Undecided):
                if not span.bounded and (end is INF or end is MINUS_INF) and -sign * other >= tails.START:
                    tail = tails.Tail(-sign * other, self.balls, self.scope)
                    yield tail.integral(tail.bound(body, {self.x: tails.power_of_y(1, -sign)})).ball()
                elif span.bounded and ((end == 0 and not bounded) or self._singular(body, end)):
                    # x = end ± start width / y covers the piece as y runs from the start.
                    width = span.high - span.low
                    start = max(fmpq(tails.START), 1 / width)
                    tail = tails.Tail(start, self.balls, self.scope)
                    f = tail.flat(tail.bound(body, {self.x: tails.power_of_y(-1, sign * start * width, end)}))
                    yield tail.integral(tail.times(f, tails.power_of_y(-2, start * width))).ball()
        self.balls.spend(1)

    def _singular(self, body: Expr, end: fmpq) -> bool:
        try:
            self.balls.value(body, self.scope.bind((self.x, end)))
        except (Undefined, Undecided):
            return True
        return False
