"""Finds the formulas of the table of which a sum or a product is made."""

from __future__ import annotations

from fractions import Fraction
from math import comb, factorial, lcm

from verify.judge.rules.analysis.integrals import Citation
from verify.language.definedness import conditions
from verify.language.logic import normal
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, infinity, integer, le, num, product, rational, total
from verify.symbolic.scalars.field import Ratio, coefficients, factors, generators
from verify.symbolic.tables.integrands import ONE, ZERO, Expander, NotTabled, Setting
from verify.symbolic.tables.series import MAX_DENOMINATOR, MAX_ORDER, by_ratio

MAX_DEGREE = 12


def citations(setting: Setting, part: Expr) -> list[Citation]:
    """Raises ``NotTabled``."""
    x, low, high, body = part.args
    if part.shape or infinity(low) or infinity(high) < 0:
        raise NotTabled("not a scalar with a first term")
    k = setting.fresh()
    body = core(substitute(body, {x.value: k if low is ZERO else k + low}))
    if part.op == "product":
        return _product(setting, k, body, finite=not infinity(high))
    if infinity(high):
        return _series(setting, k, body)
    return [("harmonic", [a, num(j)], c, 0) for c, a, j in _partial_fractions(setting, k, setting.form(body))]


def elementary(setting: Setting, part: Expr) -> list[Citation]:
    """The same, if the value has no polygamma, no root and no integral."""
    cited = citations(setting, part)
    for name, given, _, _ in cited:
        even = name in ("zeta", "alternating") and integer(given[0]) is not None and given[1].value % 2 == 0
        if not even and name not in ("geometric", "exponential", "logarithm"):
            raise NotTabled("not an elementary series")
    return cited


def falling_weights(values: list[Expr]) -> list[Expr]:
    """From a polynomial's values at 0, 1, ..., its coefficients of 1, k, k(k - 1) and so on."""
    differences = (
        total((-1) ** (j - i) * comb(j, i) * values[i] for i in range(j + 1)) for j in range(len(values))
    )
    return [difference / factorial(j) for j, difference in enumerate(differences)]


def _linear_factors(setting: Setting, k: Expr, ratio: Ratio) -> tuple[Ratio, list[tuple[Ratio, int]]]:
    """A ratio as s times the product of (k + a)^m: s, and each a with its m."""
    algebra, found = setting.algebra, list[tuple[Ratio, int]]()
    (index,) = generators(setting.form(k).top)
    for p, side in ((ratio.top, 1), (ratio.bottom, -1)):
        for f, m in factors(p)[1]:
            moving = [i for i in generators(f) if k.value in algebra.atoms[i].free]
            if moving:
                rest, *slopes = coefficients(f, index)
                if moving != [index] or len(slopes) > 1 or not slopes[0].is_constant() or m > MAX_ORDER:
                    raise NotTabled("a factor that is not linear")
                found.append((Ratio.of(rest, slopes[0]), side * m))
                ratio = ratio / (setting.form(k) + found[-1][0]) ** (side * m)
    return ratio, found


def _product(setting: Setting, k: Expr, body: Expr, *, finite: bool) -> list[Citation]:
    scale, found = _linear_factors(setting, k, setting.form(body))
    shifts = [(setting.written(a), m) for a, m in found]
    cited: list[Citation] = [("rising" if finite else "euler", [a], num(m), 0) for a, m in shifts]
    if finite:
        return cited if scale.constant() == 1 else [("constant", [setting.written(scale)], ONE, 0), *cited]
    balanced = sum(m for _, m in shifts) == 0 and setting.algebra.is_zero(total(a * m for a, m in shifts))
    if scale.constant() != 1 or not balanced:
        raise NotTabled("a product that does not converge")
    return cited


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


def _series(setting: Setting, k: Expr, body: Expr) -> list[Citation]:
    try:
        return _one_ratio(setting, k, body)
    except NotTabled:
        if body.op not in ("add", "sub"):
            raise
    a, b = body.args
    return _series(setting, k, a) + _series(setting, k, b if body.op == "add" else -b)


def _one_ratio(setting: Setting, k: Expr, body: Expr) -> list[Citation]:
    """The terms are a scale times r^k times a fraction, a binomial or the reciprocal of a factorial."""
    ratios, others = by_ratio(setting, k, body)
    plain = (e for e in others if not (e.op in ("exp", "pow") and e.args[-1] is ZERO))
    r, rest = setting.simple(product(ratios)), setting.form(product(plain))
    atoms = (setting.algebra.atoms[i] for i in generators(rest.top * rest.bottom))
    atom = next((e for e in atoms if e.op in ("binomial", "gamma") and k.value in e.free), None)
    if atom is not None and atom.op == "gamma":
        return _factorials(setting, k, atom.args[0], setting.written(rest * setting.form(atom)), r)
    if atom is not None:
        return [_binomials(setting, k, atom, setting.written(rest / setting.form(atom)), r)]
    if k.value not in setting.algebra.polynomial(rest.bottom).free:
        return [("geometric", [r, j], c, 0) for j, c in _falling(setting, k, setting.written(rest))]
    fractions = _partial_fractions(setting, k, rest)
    if r is ONE and not setting.algebra.is_zero(total(c for c, _, j in fractions if j == 1)):
        raise NotTabled("a series that diverges")
    cited = [_fraction(setting, *fraction, r) for fraction in fractions]
    return list(filter(None, cited)) if all(cited) else [_integral(setting, fractions, r)]


def _falling(setting: Setting, k: Expr, e: Expr) -> list[tuple[Expr, Expr]]:
    """A polynomial as a sum of c k(k - 1)…(k - j + 1): each j with its c."""
    powers = Expander(setting, k).polynomial(e, MAX_DEGREE)
    degree = max((j for j, c in enumerate(powers) if c is not ZERO), default=0)
    weights = falling_weights([substitute(e, {k.value: num(i)}) for i in range(degree + 1)])
    return [(num(j), c) for j, c in enumerate(map(setting.simple, weights)) if c is not ZERO]


def _factorials(setting: Setting, k: Expr, argument: Expr, weight: Expr, r: Expr) -> list[Citation]:
    """The sum of r^k times a weight over Γ(k + c), or over Γ(2k + c)."""
    shift, step = map(integer, Expander(setting, k).polynomial(argument, 1))
    if shift is None or shift < 1 or step not in (1, 2) or (step == 2 and k.value in weight.free):
        raise NotTabled("a series with no formula")
    skipped = (shift - 1) // step
    weight = setting.simple(substitute(weight, {k.value: k - skipped}) / r**skipped)
    if step == 1:
        return [("exponential", [r, j], c, skipped) for j, c in _falling(setting, k, weight)]
    return [(("sin", "cos")[shift % 2] + "h" * (not setting.holds(le(r, 0))), [r], weight, skipped)]


def _binomials(setting: Setting, k: Expr, binomial: Expr, weight: Expr, r: Expr) -> Citation:
    """The sum of r^k times a binomial of (a, k), (k + a, k), (k + a, a) or (2k, k)."""
    upper, lower = binomial.args
    excess = setting.simple(upper - k)
    if k.value not in weight.free:
        if excess is k and lower is k:
            return "central binomial", [r], weight, 0
        if lower is k and k.value not in upper.free:
            return "binomial", [r, upper], weight, 0
        if k.value not in excess.free and lower in (k, excess):
            return "negative binomial", [r, excess], weight, 0
    raise NotTabled("a series with no formula")


def _fraction(setting: Setting, c: Expr, a: Expr, j: int, r: Expr) -> Citation | None:
    """The sum of c r^k/(k + a)^j. With r = 1, the simple poles cancel each other's divergence."""
    x = rational(a) or Fraction(0)
    if r is ONE:
        return ("digamma", [a], c, 0) if j == 1 else ("zeta", [a, num(j)], c, 0)
    if j == 1 and x.denominator == 1 and 0 < x <= MAX_ORDER:
        weight = setting.simple(c / r**a)
        if all(setting.holds(normal(need)) for need in conditions(weight) if need not in conditions(c)):
            return "logarithm", [r], weight, int(x) - 1
    return ("alternating", [a, num(j)], c, 0) if r is num(-1) else None


def _integral(setting: Setting, fractions: list[tuple[Expr, Expr, int]], r: Expr) -> Citation:
    """Simple poles at negative rationals, under one integral, where their factors may cancel."""
    poles = {x: c for c, a, j in fractions if j == 1 and 0 < (x := rational(a) or Fraction(0)) <= MAX_ORDER}
    q = lcm(*(x.denominator for x in poles))
    if len(poles) < len(fractions) or q > MAX_DENOMINATOR:
        raise NotTabled("a series with no formula")
    weights = (poles.get(Fraction(p, q), ZERO) for p in range(1, int(q * max(poles)) + 1))
    return "integral", [r, num(q), *(setting.simple(q * c) for c in weights)], ONE, 0
