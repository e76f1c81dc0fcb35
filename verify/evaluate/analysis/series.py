"""Balls around infinite series and products, with a bounded tail."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from flint import arb, fmpq

from verify.evaluate.analysis import tails
from verify.evaluate.analysis.quadrature import Quadrature, wanted_bits
from verify.evaluate.analysis.quotients import SeriesTail
from verify.evaluate.analysis.smooth_sums import smooth_sum
from verify.evaluate.boxes.ranges import INF, Interval, hull
from verify.evaluate.boxes.taylor import TaylorArithmetic, coefficients
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Scope
from verify.language.calculus import derivative
from verify.language.errors import NoDerivative, TooCostly, Undecided, Undefined
from verify.language.rewrite import replace, substitute
from verify.language.tree import Expr, infinity, integer, node, num, walk
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.tables.integrands import ONE, Expander, Setting

MAX_TERMS = 4096
EARLY_FACTORS = 64
# From this many terms on, a slow tail is summed by the formula of Euler and Maclaurin.
SLOW = 256
FARTHEST = 10**20


def enclose(balls: BallArithmetic, e: Expr, scope: Scope) -> Any:
    """A scalar series, or a product of eventually positive factors. Raises ``Undefined`` if it diverges."""
    k, low, high, body = e.args
    if infinity(low) > 0 or infinity(high) < 0:
        raise TooCostly("an infinite end on the wrong side")
    if e.op == "product":
        try:
            return arb(enclose(balls, node("sum", k, low, high, node("log", body)), scope)).exp()
        except Undefined:
            if infinity(low):
                raise TooCostly("a product that may vanish or change sign") from None
        return _past_a_head(balls, e, scope)
    if infinity(low):
        mirrored = substitute(body, {k.value: -k})
        if not infinity(high):
            return _series(balls, k, -balls.integer(high, scope), mirrored, scope)
        try:
            return _series(balls, k, 1, mirrored, scope) + _series(balls, k, 0, body, scope)
        except Undefined:
            raise TooCostly("a series over all integers whose halves do not converge") from None
    return _series(balls, k, balls.integer(low, scope), body, scope)


def _past_a_head(balls: BallArithmetic, e: Expr, scope: Scope) -> Any:
    """A product with no sum of logarithms: that sum diverges, or an early factor is not positive."""
    k, low, high, body = e.args
    start, logarithm = max(balls.integer(low, scope), 0) + EARLY_FACTORS, node("log", body)
    head = balls.value(node("product", k, low, start - 1, body), scope)
    try:
        return head * arb(enclose(balls, node("sum", k, start, high, logarithm), scope)).exp()
    except Undefined:
        tail = SeriesTail(k, fmpq(start), balls, scope)
    bound = tail.flat(tail.bound(logarithm, {k: tails.power_of_y(1)}))
    try:
        tail.integral(bound)
    except Undefined:
        # The logarithms have one sign, and their sum is infinite.
        if bound.factor.negative or head == 0:
            return fmpq(0)
        if head > 0 or head < 0:
            raise
    raise TooCostly("a product that may vanish or change sign")


def _by_parity(balls: BallArithmetic, k: Expr, body: Expr, scope: Scope) -> list[Expr]:
    """The body at the even and at the odd k, without powers of negative constants."""
    changes: list[dict[Expr, Expr]] = [{}, {}]
    for e in walk(body):
        if e.op == "pow" and k.value in e.args[1].free and e.args[0].free <= scope.values.keys():
            with suppress(Undecided, Undefined):
                if balls.value(e.args[0], scope) < 0:
                    c, s = map(integer, Expander(Setting(lambda _: False, e), k).polynomial(e.args[1], 1))
                    for parity in (0, 1) if c is not None and s is not None else ():
                        size = ONE + 0 * e.args[1] if e.args[0] is num(-1) else (-e.args[0]) ** e.args[1]
                        changes[parity][e] = -size if (c + s * parity) % 2 else size  # type: ignore[operator]
    return list(dict.fromkeys(replace(body, change) for change in changes))


def long_sum(balls: BallArithmetic, k: Expr, first: int, last: int, body: Expr, scope: Scope) -> arb:
    """A finite sum in blocks. One with alternating signs is taken over the even and the odd k apart."""
    bodies = _by_parity(balls, k, body, scope)
    if len(bodies) == 1:
        return smooth_sum(balls, k, first, last, bodies[0], scope)
    halves = (
        smooth_sum(
            balls, k, (first - r + 1) // 2, (last - r) // 2, substitute(f, {k.value: 2 * k + r}), scope
        )
        for r, f in enumerate(bodies)
    )
    return sum(halves, arb(0))


def _series(balls: BallArithmetic, k: Expr, first: int, body: Expr, scope: Scope) -> arb:
    bodies, spare = _by_parity(balls, k, body, scope), balls.steps // 2
    head, size, done, stop = arb(0), arb(0), first, max(first, 0) // 2 * 2 + 8
    best: arb | None = None
    smooth = len(bodies) == 1
    while True:
        # Terms that fall slowly, or only after millions of them, are summed in blocks up to a far tail.
        blocks = smooth and first + SLOW <= done < FARTHEST
        if best is not None and balls.steps <= spare + (0 if blocks else 2 * (stop - done) * body.size):
            break
        if blocks:
            far = done << (wanted_bits() // 5)
            try:
                part, stop = smooth_sum(balls, k, done, far - 1, body, scope), far
            except Undecided:
                smooth = False
                continue
            head, size = head + part, size + part.abs_lower()
        elif stop - first > MAX_TERMS:
            break
        else:
            for i in range(done, stop):
                term = arb(balls.value(body, scope.bind((k, fmpq(i)))))
                head, size = head + term, size + term.abs_lower()
        tail = SeriesTail(k, fmpq(stop), balls, scope)
        for method in (_compared, _euler_maclaurin) if stop - first >= SLOW else (_compared,):
            try:
                rest = method(tail, k, bodies)
            except (Undecided, NoDerivative):
                continue
            if rest.rad() <= size / 2 ** wanted_bits() or rest.rad() < head.rad():
                return head + rest
            best = head + rest if best is None or rest.rad() < best.rad() else best
        done, stop = stop, stop + 2 * ((stop - first) // (2 if stop - first < SLOW else 1) + 1)
    if best is None:
        raise TooCostly("the tail of a series")
    return best


def _compared(tail: tails.Tail, k: Expr, bodies: list[Expr]) -> arb:
    bounds = [tail.bound(body, {k: tails.power_of_y(1)}) for body in bodies]
    if len(bounds) == 1:
        return tail.series(bounds[0]).ball()
    if any(reach.low > 0 or reach.high < 0 for reach in map(tail.range, bounds)):
        raise Undefined("the terms of a series do not tend to 0")
    try:
        halves = [hull([Interval.of(0), tail.series(f)]) for f in bounds]
    except Undefined:
        raise Undecided("a series that may converge conditionally") from None
    return (halves[0] + halves[1]).ball()


def _euler_maclaurin(tail: tails.Tail, k: Expr, bodies: list[Expr]) -> arb:
    """With step h, Σ f(N + j h) is ∫f/h + f/2 - h f'/12 + h³ f‴/720 at N, within h³/720 times ∫|f⁗|.

    That needs f and its derivatives to vanish at infinity, which follows if f does and ∫|f⁗| is finite.
    In an alternating series the two integrals cancel except over one step.
    """
    f, balls, start, step = bodies[0], tail.constants, tail.start, len(bodies)
    if f.size > 40 or (step == 2 and not Algebra().is_zero(bodies[0] + bodies[1])):
        raise Undecided("the tail of a series")
    given = {k: tails.power_of_y(1)}
    bound = tail.flat(tail.bound(f, given))
    if not bound.factor.bounded or [c.high for c in bound.scale] >= [0] * 5 or not tail.range(bound).bounded:
        raise Undecided("terms that may not tend to 0")
    try:
        error = tail.integral(tail.bound(node("abs", derivative(f, k.value, 4)), given)).ball().abs_upper()
    except Undefined:
        raise Undecided("the remainder of a series") from None
    end = INF if step == 1 else start + 1
    found = Quadrature(k, balls, tail.scope).integral(f, start, end, spare=balls.steps // 2) / step
    taylor = TaylorArithmetic(constants=balls.rigorous)
    for parity in range(step):
        c = coefficients(f, k.value, {**tail.scope.values, k.value: start + parity}, 3, arithmetic=taylor)
        found += (-1) ** parity * (c[0] / 2 - step * c[1] / 12 + step**3 * c[3] / 120)
    return found + error * step**4 / 720 * arb(0, 1)
