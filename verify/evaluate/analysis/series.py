"""Infinite series: a table of closed forms, and balls with a bounded tail."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from math import comb, factorial
from typing import Any

from flint import arb, fmpq

from verify.evaluate.analysis import tails
from verify.evaluate.analysis.quadrature import Quadrature, wanted_bits
from verify.evaluate.analysis.smooth_sums import smooth_sum
from verify.evaluate.boxes.ranges import INF, Interval, hull
from verify.evaluate.boxes.taylor import TaylorArithmetic, coefficients
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Scope
from verify.language.calculus import NoDerivative, derivative
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.rewrite import core, replace, substitute
from verify.language.tree import Expr, infinity, integer, le, lt, ne, node, num, product, total, walk
from verify.symbolic.scalars.field import Algebra, fraction
from verify.symbolic.tables.integrands import ONE, ZERO, Expander, NotTabled, Setting

MAX_DEGREE = 12
MAX_TERMS = 4096
EARLY_FACTORS = 64
# From this many terms on, a slow tail is summed by the formula of Euler and Maclaurin.
SLOW = 256
FARTHEST = 10**20


class _Shifted(NotTabled):
    """A power such as x^(k - 1), which may not be defined at k = 0."""


def closed_form(setting: Setting, e: Expr) -> Expr:
    """Sums of polynomials times r^k or r^k/k!, of r^k/k, and of even powers of 1/k."""
    x, low, high, body = e.args
    if e.op != "sum" or infinity(low) or infinity(high) != 1 or body.shape:
        raise NotTabled("not a scalar series")
    k = setting.fresh()
    setting.trusts.add("classical-sums")
    setting.need(node("is_integer", low), le(0, low))
    try:
        return setting.defined(_summed(setting, k, low, substitute(body, {x.value: k})))
    except _Shifted:
        return setting.defined(_summed(setting, k, ZERO, substitute(body, {x.value: k + low})))


def _summed(setting: Setting, k: Expr, low: Expr, body: Expr) -> Expr:
    if body.op in ("add", "sub") and not body.ops <= {"add", "sub", "mul", "num", "var"}:
        return node(body.op, *(_summed(setting, k, low, a) for a in body.args))
    constants, polynomials, ratios, below = (list[Expr]() for _ in range(4))

    def gather(e: Expr, above: bool) -> None:
        if k.value not in e.free:
            constants.append(setting.defined(e if above else 1 / e))
        elif e.op in ("mul", "div"):
            if not above and e.op == "div":
                raise NotTabled("a fraction below")
            gather(e.args[0], above)
            gather(e.args[1], above == (e.op == "mul"))
        elif e.op == "neg":
            gather(num(-1) * e.args[0], above)
        elif e.op == "exp" or (e.op == "pow" and k.value not in e.args[0].free):
            # Where these are defined, b^(c + s k) = b^c (b^s)^k for every natural k.
            c, s = Expander(setting, k).polynomial(e.args[-1], 1)
            if e.op == "pow" and (integer(c) or 0) < 0 and not setting.holds(ne(e.args[0], 0)):
                raise _Shifted
            for found, exponent in ((constants, c), (ratios, s)):
                value = core(node(e.op, *e.args[:-1], setting.simple(exponent)))
                found.append(setting.defined(value if above else 1 / value))
        elif above and e.op == "pow" and (integer(e.args[1]) or 0) < 0:
            below.append(core(e.args[0] ** -e.args[1]))
        else:
            (polynomials if above else below).append(e)

    gather(body, True)
    first, scale, r = integer(low), product(constants), setting.simple(product(ratios))
    powers = Expander(setting, k).polynomial(product(polynomials), MAX_DEGREE)
    if not below:
        setting.need(lt(-1, r), lt(r, 1))
        return scale * _geometric(setting, powers, r, low)
    if first is None or len(below) > 1 or first > 40:
        raise NotTabled("a series with no formula")
    if below[0].op == "gamma" and setting.simple(setting.defined(below[0].args[0]) - k) is ONE:
        # k^j is a sum of falling factorials, and each shifts the exponential series.
        whole = total(
            c * _stirling(j, i) * r**i for j, c in enumerate(powers) if c is not ZERO for i in range(j + 1)
        )
        head = (
            c * i**j * r**i / factorial(i)
            for j, c in enumerate(powers)
            if c is not ZERO
            for i in range(first)
        )
        return scale * core(whole * node("exp", r) - total(head))
    denominator = Expander(setting, k).polynomial(below[0], 40)
    used = [j for j, c in enumerate(denominator) if c is not ZERO]
    if len(used) != 1 or first < 1 or any(c is not ZERO for c in powers[1:]):
        raise NotTabled("a series with no formula")
    (s,) = used
    scale = setting.defined(scale * powers[0] / denominator[s])
    if s == 1:
        setting.need(le(-1, r), lt(r, 1))
        whole = -node("log", 1 - r)
    elif s and s % 2 == 0 and r in (ONE, num(-1)):
        zeta = abs(fraction(fmpq.bernoulli(s))) * 2 ** (s - 1) / factorial(s) * node("pi") ** s
        whole = zeta if r is ONE else (Fraction(2, 2**s) - 1) * zeta
    else:
        raise NotTabled("a series with no formula")
    return scale * core(whole - total(r**i / i**s for i in range(1, first)))


def _stirling(n: int, k: int) -> int:
    return sum((-1) ** (k - i) * comb(k, i) * i**n for i in range(k + 1)) // factorial(k)


def _geometric(setting: Setting, powers: list[Expr], r: Expr, low: Expr) -> Expr:
    """The sum of (low + i)^j r^i over natural i, through the sums of falling factorials of i."""
    terms = (
        c * comb(j, m) * low ** (j - m) * _stirling(m, i) * factorial(i) * r**i / (1 - r) ** (i + 1)
        for j, c in enumerate(powers)
        if c is not ZERO
        for m in range(j + 1)
        for i in range(m + 1)
    )
    return r**low * setting.simple(core(total(terms)))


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
        tail = tails.Tail(fmpq(start), balls, scope)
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
        tail = tails.Tail(fmpq(stop), balls, scope)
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
    found = Quadrature(k, balls, tail.scope).over(f, start, end, spare=balls.steps // 2) / step
    taylor = TaylorArithmetic(constants=balls.rigorous)
    for parity in range(step):
        c = coefficients(f, k.value, {**tail.scope.values, k.value: start + parity}, 3, arithmetic=taylor)
        found += (-1) ** parity * (c[0] / 2 - step * c[1] / 12 + step**3 * c[3] / 120)
    return found + error * step**4 / 720 * arb(0, 1)
