"""Infinite series in closed form, and Stirling's series."""

from __future__ import annotations

from fractions import Fraction
from math import comb, factorial

from flint import fmpq, fmpz

from verify.language.calculus import derivative
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, infinity, integer, le, lt, ne, node, num, product, total, var
from verify.symbolic.scalars.field import fraction
from verify.symbolic.tables.integrands import ONE, ZERO, Expander, NotTabled, Setting

MAX_DEGREE = 12


class _Shifted(NotTabled):
    """A power such as x^(k - 1), which may not be defined at k = 0."""


def series(setting: Setting, e: Expr) -> Expr:
    """Sums of polynomials times r^k or r^k/k!, of r^k/k, and of even powers of 1/k."""
    x, low, high, body = e.args
    if infinity(low) or infinity(high) != 1 or body.shape:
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
            c * _splits(j, i) * r**i for j, c in enumerate(powers) if c is not ZERO for i in range(j + 1)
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


def _splits(n: int, k: int) -> int:
    return int(fmpz.stirling_s2(n, k))


def _geometric(setting: Setting, powers: list[Expr], r: Expr, low: Expr) -> Expr:
    """The sum of (low + i)^j r^i over natural i, through the sums of falling factorials of i."""
    terms = (
        c * comb(j, m) * low ** (j - m) * _splits(m, i) * factorial(i) * r**i / (1 - r) ** (i + 1)
        for j, c in enumerate(powers)
        if c is not ZERO
        for m in range(j + 1)
        for i in range(m + 1)
    )
    return r**low * setting.simple(core(total(terms)))


def stirling(u: Expr, order: int, shift: int, terms: int) -> Expr:
    """A derivative of log Γ at u, by Γ(z + 1) = z Γ(z) and that many Bernoulli terms at u + shift."""
    z = var("z")
    w = z + shift if shift else z
    weights = [(k, fraction(fmpq.bernoulli(2 * k)) / (2 * k * (2 * k - 1))) for k in range(1, terms + 1)]
    main = (w - num(1) / 2) * node("log", w) - w + node("log", 2 * node("pi")) / 2
    tail = [num(c) / w ** (2 * k - 1) for k, c in weights]
    steps = [-node("log", z + i) for i in range(shift)] + [node("log", z + i) for i in range(shift, 0)]
    return substitute(derivative(total([main, *tail, *steps]), "z", order), {"z": u})
