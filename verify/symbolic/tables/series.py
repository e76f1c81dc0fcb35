"""Classical sums and products, values of the gamma function's kin, and Stirling's series."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import factorial
from typing import TypeAlias

from flint import fmpq, fmpz

from verify.language.calculus import derivative
from verify.language.rewrite import core, substitute
from verify.language.tree import (
    Expr,
    eq,
    infinity,
    integer,
    le,
    lt,
    node,
    num,
    product,
    rational,
    total,
    truth,
    var,
)
from verify.symbolic.scalars.field import Algebra, fraction
from verify.symbolic.tables.integrands import ZERO, Expander, NotTabled, Setting

MAX_ORDER = 40
MAX_DENOMINATOR = 12
# The term at k = 0, 1, ..., the value, and what is needed besides that the terms and the value are defined.
Formula: TypeAlias = tuple[Expr, Expr, list[Expr]]


def _order(j: Expr, least: int = 0) -> int:
    found = integer(j)
    if found is None or not least <= found <= MAX_ORDER:
        raise NotTabled("no such order")
    return found


def _falling(x: Expr, j: Expr) -> Expr:
    return product(x - i for i in range(_order(j)))


def _tail(a: Expr, j: int) -> Expr:
    """The sum of 1/(k + a)ʲ. For j = 1 it is less a divergent part that does not depend on a."""
    a = core(a)
    x = rational(a)
    if j % 2 or x is None or not 0 < x < 100 or x.denominator > 2:
        return Fraction((-1) ** j, factorial(j - 1)) * node("polygamma", a, value=j - 1)
    first = x % 1 or Fraction(1)
    zeta = abs(fraction(fmpq.bernoulli(j))) * 2 ** (j - 1) / factorial(j) * (1 if first == 1 else 2**j - 1)
    return zeta * node("pi") ** j - sum(1 / (first + i) ** j for i in range(int(x - first)))


def series(name: str, parameters: Sequence[Expr], k: Expr) -> Formula:
    match name, parameters:
        case "geometric", (r, j):
            return _falling(k, j) * r**k, _falling(j, j) * r**j / (1 - r) ** (j + 1), [lt(-1, r), lt(r, 1)]
        case "exponential", (r, j):
            return _falling(k, j) * r**k / node("gamma", k + 1), r**j * node("exp", r), []
        case "logarithm", (r,):
            return r ** (k + 1) / (k + 1), -node("log", 1 - r), [le(-1, r)]
        case "cosh" | "cos", (r,):
            return r**k / node("gamma", 2 * k + 1), node(name, node("sqrt", r if name == "cosh" else -r)), []
        case "sinh" | "sin", (r,):
            root = node("sqrt", r if name == "sinh" else -r)
            value = node("piecewise", 1, eq(r, 0), node(name, root) / root, truth(True))
            return r**k / node("gamma", 2 * k + 2), value, []
        case "binomial", (r, a):
            return node("binomial", a, k) * r**k, (1 + r) ** a, [lt(-1, r), lt(r, 1)]
        case "negative binomial", (r, a):
            return node("binomial", k + a, k) * r**k, (1 - r) ** (-a - 1), [lt(-1, r), lt(r, 1)]
        case "central binomial", (r,):
            return node("binomial", 2 * k, k) * r**k, 1 / node("sqrt", 1 - 4 * r), [lt(-1, 4 * r)]
        case "digamma", (a,):
            return 1 / (k + a) - 1 / (k + 1), _tail(a, 1) - _tail(num(1), 1), []
        case "zeta", (a, j):
            return 1 / (k + a) ** j, _tail(a, _order(j, 2)), []
        case "alternating", (a, j):
            even, odd = (_tail(start / 2, _order(j, 1)) for start in (a, a + 1))
            return (-1) ** k / (k + a) ** j, (even - odd) / 2**j, []
        case "integral", (r, q, *weights):
            # 1/(q k + p) is the integral of t^(q k + p - 1) over (0, 1). Abel's theorem covers r = -1.
            used = [(p, c) for p, c in enumerate(weights, 1) if c is not ZERO]
            f = Algebra().simplified(total(c * k ** (p - 1) for p, c in used) / (1 - r * k ** _order(q, 1)))
            term = r**k * total(c / (q * k + p) for p, c in used)
            return term, node("integral", k, 0, 1, f), [le(-1, r), lt(r, 1)]
    raise NotTabled("no such series")


def finite_sum(name: str, parameters: Sequence[Expr], k: Expr, n: Expr) -> Formula:
    """Up to k = n, an integer from -1 on."""
    match name, parameters:
        case "harmonic", (a, j):
            return 1 / (k + a) ** j, _tail(a, _order(j, 1)) - _tail(a + n + 1, _order(j, 1)), []
        case "binomial", (x, y, j):
            # It is xʲ times the j-th derivative of (x + y)ⁿ in x.
            term = _falling(k, j) * node("binomial", n, k) * x**k * y ** (n - k)
            power = node("piecewise", (x + y) ** (n - j), le(j, n), 0, truth(True))
            return term, _falling(n, j) * x**j * power, [le(0, n)]
    raise NotTabled("no such sum")


def any_product(name: str, parameters: Sequence[Expr], k: Expr, n: Expr | None) -> Formula:
    """Up to k = n, or without end."""
    match name, parameters:
        case "constant", (r,) if n is not None:
            return r, r ** (n + 1), []
        case "rising", (a,) if n is not None:
            return k + a, node("gamma", n + 2) * node("binomial", a + n, n + 1), []
        case "euler", (a,) if n is None:
            return (k + a) / (k + 1) * ((k + 2) / (k + 1)) ** (1 - a), 1 / node("gamma", a), []
    raise NotTabled("no such product")


def by_ratio(setting: Setting, k: Expr, e: Expr, *, above: bool = True) -> tuple[list[Expr], list[Expr]]:
    """The factors of r and of f in rᵏ f(k), which is a term if ``above`` and otherwise its reciprocal."""
    if e.op == "mul" or (e.op == "div" and above):
        left = by_ratio(setting, k, e.args[0], above=above)
        right = by_ratio(setting, k, e.args[1], above=above and e.op == "mul")
        return left[0] + right[0], left[1] + right[1]
    if e.op == "neg":
        return by_ratio(setting, k, -1 * e.args[0], above=above)
    if k.value not in e.free or not (e.op == "exp" or (e.op == "pow" and k.value not in e.args[0].free)):
        return [], [e if above else 1 / e]
    # Where these are defined, b^(c + s k) = b^c (b^s)^k for every natural k.
    powers = (node(e.op, *e.args[:-1], c) for c in Expander(setting, k).polynomial(e.args[-1], 1))
    scale, r = (setting.defined(core(power if above else 1 / power)) for power in powers)
    return [r], [scale]


def power_series(setting: Setting, e: Expr) -> Expr:
    """The sum of a polynomial times rᵏ or rᵏ/k!."""
    (x, low, high, body), k = e.args, setting.fresh()
    if e.op != "sum" or e.shape or infinity(high) != 1:
        raise NotTabled("not a scalar series")
    setting.trusts.add("classical-sums")
    body, below = substitute(body, {x.value: k}), 1 / node("gamma", k + 1)
    ratios, rest = by_ratio(setting, k, body)
    name = "exponential" if below in rest else "geometric"
    if below in rest:
        rest.remove(below)
    terms = [-substitute(body, {k.value: num(i)}) for i in range(_order(low))]
    for n, c in enumerate(Expander(setting, k).polynomial(product(rest), MAX_ORDER)):
        for j in range(n + 1) if c is not ZERO else ():
            # A power is a sum of falling factorials.
            _, value, needs = series(name, [product(ratios), num(j)], k)
            setting.need(*needs)
            terms.append(c * int(fmpz.stirling_s2(n, j)) * value)
    return total(terms)


def gamma_form(setting: Setting, e: Expr) -> Expr:
    """A binomial, a gamma or a polygamma in other terms, where the setting's needs hold."""
    setting.trusts.add("gamma-function")
    return setting.defined(core(_special_value(setting.defined(e))))


def _special_value(e: Expr) -> Expr:
    """By the definition, by ζ at an even integer, by Gauss's digamma theorem, or else by reflection."""
    z, x, pi = e.args[0], rational(e.args[0]), node("pi")
    if e.op == "binomial":
        return node("gamma", z + 1) / (node("gamma", e.args[1] + 1) * node("gamma", z - e.args[1] + 1))
    if e.op == "gamma":
        return pi / (node("sin", pi * z) * node("gamma", 1 - z))
    if e.value:
        j = _order(num(e.value + 1))
        return (-1) ** j * factorial(j - 1) * _tail(z, j)
    if x is None or not 1 < x.denominator <= MAX_DENOMINATOR or not 0 < x < 100:
        return node("polygamma", 1 - z, value=0) - pi * node("cos", pi * z) / node("sin", pi * z)
    part, q = x % 1, x.denominator
    waves = (
        2 * node("cos", 2 * n * part * pi) * node("log", node("sin", Fraction(n, q) * pi))
        for n in range(1, (q + 1) // 2)
    )
    start = node("polygamma", 1, value=0) - node("log", 2 * q) + sum(1 / (part + i) for i in range(int(x)))
    return total([start, -pi / 2 * node("cos", part * pi) / node("sin", part * pi), *waves])


def stirling(u: Expr, order: int, shift: int, terms: int) -> Expr:
    """A derivative of log Γ at u, by Γ(z + 1) = z Γ(z) and that many Bernoulli terms at u + shift."""
    z = var("z")
    w = z + shift if shift else z
    weights = [(k, fraction(fmpq.bernoulli(2 * k)) / (2 * k * (2 * k - 1))) for k in range(1, terms + 1)]
    main = (w - num(1) / 2) * node("log", w) - w + node("log", 2 * node("pi")) / 2
    tail = [num(c) / w ** (2 * k - 1) for k, c in weights]
    steps = [-node("log", z + i) for i in range(shift)] + [node("log", z + i) for i in range(shift, 0)]
    return substitute(derivative(total([main, *tail, *steps]), "z", order), {"z": u})
