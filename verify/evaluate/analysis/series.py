"""Balls around infinite series and products, with a bounded tail."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import Any

from flint import arb, fmpq

from verify.evaluate.analysis.curves import Curves
from verify.evaluate.analysis.quadrature import Quadrature, wanted_bits
from verify.evaluate.analysis.quotients import QuotientTail
from verify.evaluate.analysis.smooth_sums import smooth_sum
from verify.evaluate.boxes.ranges import INF, Interval, hull
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Scope
from verify.language.calculus import derivative
from verify.language.errors import NoDerivative, TooCostly, Undecided, Undefined
from verify.language.rewrite import replace, substitute
from verify.language.tree import Expr, infinity, node, num, walk
from verify.symbolic.scalars.field import Algebra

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
    curves, onward = Quadrature(k, balls, scope), _series if e.op == "sum" else _product
    if not infinity(low):
        return onward(curves, body, balls.integer(low, scope))
    mirrored = substitute(body, {k.value: -k})
    if not infinity(high):
        return onward(curves, mirrored, -balls.integer(high, scope))
    try:
        left, right = onward(curves, mirrored, 1), onward(curves, body, 0)
    except Undefined:
        raise TooCostly("a range over all integers whose halves do not converge") from None
    return left + right if e.op == "sum" else left * right


def _product(curves: Quadrature, body: Expr, first: int) -> Any:
    """The early factors may have any sign. The rest is the exponential of a series."""
    start, logarithm = max(first, 0) + EARLY_FACTORS, node("log", body)
    head = curves.balls.value(node("product", curves.x, first, start - 1, body), curves.scope)
    with suppress(Undefined):
        return head * _series(curves, logarithm, start, scale=1).exp()
    tail = curves.beyond(fmpq(start), whole=True)
    bound = tail.flat(tail.of(logarithm))
    try:
        tail.integral(bound)
    except Undefined:
        # The logarithms have one sign, and their sum is infinite.
        if bound.factor.negative or head == 0:
            return fmpq(0)
        if head > 0 or head < 0:
            raise
    raise TooCostly("a product that may vanish or change sign")


def _by_parity(curves: Curves, body: Expr) -> list[Expr]:
    """The body at the even and at the odd k, without powers of negative constants."""
    k, changes = curves.x, [dict[Expr, Expr](), dict[Expr, Expr]()]
    for e in walk(body):
        if e.op == "pow" and k.value in e.args[1].free and e.args[0].free <= curves.scope.values.keys():
            with suppress(Undecided, Undefined):
                base, exponent = e.args
                start = substitute(exponent, {k.value: num(0)})
                c, s = (Algebra().form(part).constant() for part in (start, (exponent - start) / k))
                if c is not None and s is not None and c % 1 == s % 1 == 0 and curves.at(base, fmpq(0)) < 0:
                    size = 1 + 0 * exponent if base is num(-1) else (-base) ** exponent
                    for parity in (0, 1):
                        changes[parity][e] = -size if (c + s * parity) % 2 else size
    return list(dict.fromkeys(replace(body, change) for change in changes))


def long_sum(curves: Curves, body: Expr, first: int, last: int) -> arb:
    """A finite sum in blocks. One with alternating signs is taken over the even and the odd k apart."""
    k, bodies = curves.x, _by_parity(curves, body)
    if len(bodies) == 1:
        return smooth_sum(curves, bodies[0], first, last)
    halves = (substitute(f, {k.value: 2 * k + r}) for r, f in enumerate(bodies))
    return sum(
        (smooth_sum(curves, f, (first - r + 1) // 2, (last - r) // 2) for r, f in enumerate(halves)), arb(0)
    )


def _series(curves: Quadrature, body: Expr, first: int, *, scale: int = 0) -> arb:
    """The error that is aimed at is small beside the sizes of the terms, or beside ``scale``."""
    bodies, balls, spare = _by_parity(curves, body), curves.balls, curves.balls.steps // 2
    head, size, done, stop = arb(0), arb(scale), first, max(first, 0) // 2 * 2 + 8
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
                parts, stop = [smooth_sum(curves, body, done, far - 1)], far
            except Undecided:
                smooth = False
                continue
        elif stop - first > MAX_TERMS:
            break
        else:
            parts = [arb(curves.at(body, fmpq(i))) for i in range(done, stop)]
        head, size = sum(parts, head), sum(map(arb.abs_lower, parts), size)
        tail = curves.beyond(fmpq(stop), whole=True)
        # While blocks can go on, an integral is worth its cost only beside a small remainder.
        worth = size / 2 ** (wanted_bits() * 2 // 3) if smooth and stop < FARTHEST else arb("inf")
        for method in (_compared, partial(_euler_maclaurin, curves, worth))[: 1 + (stop - first >= SLOW)]:
            with suppress(Undecided, NoDerivative):
                rest = method(tail, bodies)
                if rest.rad() <= size / 2 ** wanted_bits() or rest.rad() < head.rad():
                    return head + rest
                best = head + rest if best is None or rest.rad() < best.rad() else best
        done, stop = stop, stop + 2 * ((stop - first) // (2 if stop - first < SLOW else 1) + 1)
    if best is None:
        raise TooCostly("the tail of a series")
    return best


def _compared(tail: QuotientTail, bodies: list[Expr]) -> arb:
    bounds = list(map(tail.of, bodies))
    if len(bounds) == 1:
        return tail.series(bounds[0]).ball()
    if any(reach.low > 0 or reach.high < 0 for reach in map(tail.range, bounds)):
        raise Undefined("the terms of a series do not tend to 0")
    try:
        halves = [hull([Interval.of(0), tail.series(f)]) for f in bounds]
    except Undefined:
        raise Undecided("a series that may converge conditionally") from None
    return (halves[0] + halves[1]).ball()


def _euler_maclaurin(curves: Quadrature, worth: arb, tail: QuotientTail, bodies: list[Expr]) -> arb:
    """With step h, Σ f(N + j h) is ∫f/h + f/2 - h f'/12 + h³ f‴/720 at N, within h³/720 times ∫|f⁗|.

    That needs f and its derivatives to vanish at infinity, which follows if f does and ∫|f⁗| is finite.
    In an alternating series the two integrals cancel except over one step.
    """
    f, start, step = bodies[0], tail.start, len(bodies)
    if f.size > 40 or (step == 2 and not Algebra().is_zero(bodies[0] + bodies[1])):
        raise Undecided("the tail of a series")
    # The algebra forgets where a body is undefined, so each needs its bound.
    bound, *_ = (tail.flat(tail.of(body)) for body in bodies)
    if not bound.factor.bounded or [c.high for c in bound.scale] >= [0] * 5 or not tail.range(bound).bounded:
        raise Undecided("terms that may not tend to 0")
    try:
        error = tail.integral(tail.of(node("abs", derivative(f, curves.x.value, 4)))).ball().abs_upper()
    except Undefined:
        raise Undecided("the remainder of a series") from None
    if error > 720 * worth:
        raise Undecided("a large remainder")
    found = curves.integral(f, start, INF if step == 1 else start + 1, spare=curves.balls.steps // 2) / step
    for parity in range(step):
        if (c := curves.series(f, start + parity, 3)) is None:
            raise Undecided("a term that may not be smooth")
        found += (-1) ** parity * (c[0] / 2 - step * c[1] / 12 + step**3 * c[3] / 120)
    return found + error * step**4 / 720 * arb(0, 1)
