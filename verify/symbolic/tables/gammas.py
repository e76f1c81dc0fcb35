"""Sums and products of rational terms, the binomial series, and values of the gamma function's kin."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from math import factorial, lcm

from flint import fmpq

from verify.language.domains import interval
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, eq, infinity, le, lt, node, num, product, rational, total, truth
from verify.symbolic.scalars.field import Ratio, coefficients, factors, fraction, generators
from verify.symbolic.tables.integrands import ONE, Expander, NotTabled, Setting

MAX_DENOMINATOR = 12
MAX_MULTIPLICITY = 12


def gamma_form(setting: Setting, e: Expr) -> Expr:
    """The value of a sum, a product, a binomial, a gamma or a polygamma, where the setting's needs hold."""
    setting.trusts.add("gamma-function")
    if e.shape or e.op not in ("sum", "product", "binomial", "gamma", "polygamma"):
        raise NotTabled("not a scalar of these kinds")
    if e.op == "binomial":
        n, k = setting.defined(e).args
        return setting.defined(node("gamma", n + 1) / (node("gamma", k + 1) * node("gamma", n - k + 1)))
    if e.op in ("gamma", "polygamma"):
        return setting.defined(core(_special_value(setting.defined(e))))
    x, low, high, body = e.args
    if infinity(low) or infinity(high) < 0:
        raise NotTabled("no first term")
    k, count = setting.fresh(), None if infinity(high) else high - low + 1
    setting.need(
        node("is_integer", low), *([] if count is None else [node("is_integer", high), le(0, count)])
    )
    body = core(substitute(body, {x.value: k if low is num(0) else k + low}))
    indices = interval(0, None if count is None else high - low, integers=True)
    setting.need(node("forall", k, indices, node("defined", body)))
    value = (_sum if e.op == "sum" else _product)(
        setting, k, None if count is None else setting.simple(count), body
    )
    return setting.defined(core(value))


def _special_value(e: Expr) -> Expr:
    """By ζ at an even integer, by Gauss's digamma theorem, or else by reflection."""
    (z,), x, pi = e.args, rational(e.args[0]), node("pi")
    if e.op == "gamma":
        return pi / (node("sin", pi * z) * node("gamma", 1 - z))
    if e.value % 2 and e.value < MAX_MULTIPLICITY and x is not None and 0 < x < 100 and x.denominator <= 2:
        s, first = e.value + 1, x % 1 or Fraction(1)
        whole = abs(fraction(fmpq.bernoulli(s))) * 2 ** (s - 1) / s * (1 if first == 1 else 2**s - 1)
        return whole * pi**s - sum(factorial(s - 1) / (first + i) ** s for i in range(int(x - first)))
    if e.value:
        raise NotTabled("a derivative of the digamma function")
    if x is None or not 1 < x.denominator <= MAX_DENOMINATOR or not 0 < x < 100:
        return node("polygamma", 1 - z, value=0) - pi * node("cos", pi * z) / node("sin", pi * z)
    part, q = x % 1, x.denominator
    waves = (
        2 * node("cos", 2 * n * part * pi) * node("log", node("sin", Fraction(n, q) * pi))
        for n in range(1, (q + 1) // 2)
    )
    start = node("polygamma", 1, value=0) - node("log", 2 * q) + sum(1 / (part + i) for i in range(int(x)))
    return total([start, -pi / 2 * node("cos", part * pi) / node("sin", part * pi), *waves])


def _linear_factors(setting: Setting, k: Expr, ratio: Ratio) -> tuple[Ratio, list[tuple[Ratio, int]]]:
    """A ratio as s times the product of (k + a)^m: s, and each a with its m."""
    algebra, found = setting.algebra, list[tuple[Ratio, int]]()
    (index,) = generators(setting.form(k).top)
    for p, side in ((ratio.top, 1), (ratio.bottom, -1)):
        for f, m in factors(p)[1]:
            moving = [i for i in generators(f) if k.value in algebra.atoms[i].free]
            if moving:
                rest, *slopes = coefficients(f, index)
                if (
                    moving != [index]
                    or len(slopes) > 1
                    or not slopes[0].is_constant()
                    or m > MAX_MULTIPLICITY
                ):
                    raise NotTabled("a factor that is not linear")
                found.append((Ratio.of(rest, slopes[0]), side * m))
                ratio = ratio / (setting.form(k) + found[-1][0]) ** (side * m)
    return ratio, found


def _product(setting: Setting, k: Expr, count: Expr | None, body: Expr) -> Expr:
    scale, found = _linear_factors(setting, k, setting.form(body))
    shifts = [(setting.written(a), m) for a, m in found]
    if count is not None:
        rising = (
            (node("gamma", count + 1) * node("binomial", setting.simple(a + count - 1), count), m)
            for a, m in shifts
        )
        return product(
            [setting.written(scale) ** count] * (scale.constant() != 1)
            + [f if m == 1 else f**m for f, m in rising]
        )
    if (
        scale.constant() != 1
        or sum(m for _, m in shifts) != 0
        or len(setting.form(total(a * m for a, m in shifts)).top)
    ):
        raise NotTabled("a product that does not converge")
    return product(node("gamma", a) ** -m for a, m in shifts)


def _partial_fractions(setting: Setting, k: Expr, ratio: Ratio) -> list[tuple[Expr, Expr, int]]:
    """A proper fraction as a sum of c/(k + a)^j: each c, a and j."""
    (index,), found = generators(setting.form(k).top), []
    for a, m in _linear_factors(setting, k, Ratio.whole(ratio.bottom))[1]:
        for j in range(m, 0, -1):
            pole = (setting.form(k) + a) ** j
            at = [(-a).top if i == index else x for i, x in enumerate(setting.algebra.ring.gens())]
            c = Ratio.of((ratio * pole).top.compose(*at), (ratio * pole).bottom.compose(*at))
            ratio = ratio - c / pole
            found += [(setting.written(c), setting.written(a), j)] * bool(len(c.top))
    if len(ratio.top) or any(k.value in c.free for c, _, _ in found):
        raise NotTabled("not a proper fraction")
    return found


def _factors(e: Expr, above: bool = True) -> Iterator[tuple[Expr, bool]]:
    if e.op in ("mul", "div"):
        yield from _factors(e.args[0], above)
        yield from _factors(e.args[1], above == (e.op == "mul"))
    else:
        yield e, above


def _sum(setting: Setting, k: Expr, count: Expr | None, body: Expr) -> Expr:
    """The terms are a scale times r^k times a fraction, a binomial or the reciprocal of a factorial."""
    scales, ratios, others = (list[Expr]() for _ in range(3))
    for e, above in _factors(body):
        if k.value in e.free and (e.op == "exp" or (e.op == "pow" and k.value not in e.args[0].free)):
            # Where these are defined, b^(c + s k) = b^c (b^s)^k for every natural k.
            for found, exponent in zip(
                (scales, ratios), Expander(setting, k).polynomial(e.args[-1], 1), strict=True
            ):
                value = core(node(e.op, *e.args[:-1], setting.simple(exponent)))
                found.append(setting.defined(value if above else 1 / value))
        else:
            others.append(e if above else 1 / e)
    scale, r, rest = product(scales), setting.simple(product(ratios)), setting.form(product(others))
    if count is not None and r is not ONE:
        raise NotTabled("a finite sum with a power")
    for i in generators(rest.top * rest.bottom) if count is None else ():
        if (atom := setting.algebra.atoms[i]).op in ("binomial", "gamma") and k.value in atom.free:
            weight = setting.written(rest * setting.form(atom) ** (1 if atom.op == "gamma" else -1))
            if k.value not in weight.free:
                return scale * weight * (_waves if atom.op == "gamma" else _binomials)(setting, k, atom, r)
    fractions = _partial_fractions(setting, k, rest)

    def tail(start: Expr, step: int = 1) -> Expr:
        """The sum over start, start + step, ..., less a divergent part that does not depend on the start."""
        return total(
            c
            * Fraction((-1) ** j, factorial(j - 1) * step**j)
            * node("polygamma", setting.simple((a + start) / step), value=j - 1)
            for c, a, j in fractions
        )

    if count is not None:
        return scale * (tail(num(0)) - tail(count))
    if r is num(-1):
        return scale * (tail(num(0), 2) - tail(ONE, 2))
    if r is ONE and not len(setting.form(total(c for c, _, j in fractions if j == 1)).top):
        return scale * tail(num(0))
    shifts = [x for _, a, j in fractions if (x := rational(a)) is not None and x > 0 and j == 1]
    q = lcm(*(x.denominator for x in shifts))
    if len(shifts) < len(fractions) or q > MAX_DENOMINATOR:
        raise NotTabled("a series with no formula")
    # Each 1/(k + a) is the integral of q t^(q (k + a) - 1) over (0, 1). Abel's theorem covers r = -1.
    setting.need(le(-1, r), lt(r, 1), *(node("defined", c) for c, _, _ in fractions))
    top = total(c * q * k ** int(q * x - 1) for (c, _, _), x in zip(fractions, shifts, strict=True))
    return scale * node("integral", k, 0, 1, setting.simple(top / (1 - r * k**q)))


def _waves(setting: Setting, k: Expr, gamma: Expr, r: Expr) -> Expr:
    """The sum of r^k/(2k)! or of r^k/(2k + 1)!."""
    shift, falling = rational(setting.simple(gamma.args[0] - 2 * k)), setting.holds(le(r, 0))
    if shift not in (1, 2):
        raise NotTabled("a series with no formula")
    root, (even, odd) = node("sqrt", -r if falling else r), ("cos", "sin") if falling else ("cosh", "sinh")
    return (
        node(even, root)
        if shift == 1
        else node("piecewise", 1, eq(r, 0), node(odd, root) / root, truth(True))
    )


def _binomials(setting: Setting, k: Expr, binomial: Expr, r: Expr) -> Expr:
    """The sum of r^k times a binomial of (a, k), (k + a, k), (k + a, a) or (2k, k)."""
    upper, lower = binomial.args
    excess = setting.simple(upper - k)
    if excess is k and lower is k:
        r, excess = 4 * r, num(Fraction(-1, 2))
    setting.need(lt(-1, r), lt(r, 1))
    if lower is k and k.value not in upper.free:
        return (1 + r) ** upper
    if k.value in excess.free or lower not in (k, excess):
        raise NotTabled("a series with no formula")
    if lower is not k:
        setting.need(lt(-1, excess))
    return (1 - r) ** (-excess - 1)
