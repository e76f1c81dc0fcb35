"""The identities of the elementary functions, the error function and the gamma function.

Each takes scalars, and gives a left side, a right side and any conditions. Wherever the scalars and the left
side are defined and the conditions hold, the right side is defined and equals the left.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from math import factorial
from typing import TypeAlias

from verify.language.errors import Undecided
from verify.language.functions import FUNCTIONS, Function
from verify.language.tree import Expr, all_of, any_of, eq, integer, le, lt, ne, node, num, product, total

Identity: TypeAlias = tuple[Expr, ...]

PI, HALF = node("pi"), num(Fraction(1, 2))
exp, log, sqrt, gamma, binomial = (partial(node, op) for op in ("exp", "log", "sqrt", "gamma", "binomial"))
sin, cos, asin, atan = (partial(node, op) for op in ("sin", "cos", "asin", "atan"))
floor, size, whole = (partial(node, op) for op in ("floor", "abs", "is_integer"))


def _count(k: Expr) -> int:
    if (found := integer(k)) is None or not 0 <= found <= 2000:
        raise Undecided("expected a small natural number")
    return found


def _pairs(listed: tuple[Expr, ...]) -> list[tuple[Expr, Expr]]:
    """Scalars, each followed by its multiplicity."""
    if len(listed) % 2 or any(not integer(k) for k in listed[1::2]):
        raise Undecided("expected a nonzero integer after each scalar")
    return list(zip(listed[::2], listed[1::2], strict=True))


def _sum(terms: tuple[Expr, ...]) -> Expr:
    return total(k * t for t, k in _pairs(terms))


def _product(factors: tuple[Expr, ...]) -> Expr:
    return product(f**k for f, k in _pairs(factors))


def _sizes(factors: tuple[Expr, ...]) -> list[tuple[Expr, Expr]]:
    """The absolute values of the factors, without those that are plainly 1."""
    return [(size(f) if f.op != "num" else num(abs(f.value)), k) for f, k in _pairs(factors) if f != num(-1)]


def _real_power(r: Expr, *factors: Expr) -> Identity:
    """A base is not negative if its exponent is no integer. Where a factor vanishes, so does the base."""
    x = _product(factors)
    return x**r, product(f ** (k * r) for f, k in _sizes(factors)), any_of([node("not", whole(r)), le(0, x)])


def _exponents(x: Expr, *terms: Expr) -> Identity:
    """A power of 0 is undefined if its exponent is negative, and splits only into terms that are not."""
    real = any_of([le(0, x), all_of(map(whole, terms[::2]))])
    zero = any_of([lt(_sum(terms), 0), ne(x, 0), all_of(le(0, t) for t in terms)])
    return x ** _sum(terms), product((x**t) ** k for t, k in _pairs(terms)), real, zero


def _absolute(sign: Expr, *factors: Expr) -> Identity:
    x = sign * product(factors)
    return product(map(size, factors)), x, eq(sign * sign, 1), le(0, x)


def _polygamma(order: Expr, x: Expr, k: Expr) -> Identity:
    n = _count(order)
    jumps = total((-1) ** n * factorial(n) / (x + i) ** (n + 1) for i in range(_count(k)))
    return node("polygamma", x, value=n), node("polygamma", x + k, value=n) - jumps


def _parity(f: Function, x: Expr) -> Identity:
    return node(f.name, x), num(0) if x is num(0) and f.parity < 0 else f.parity * node(f.name, -x)


IDENTITIES: dict[str, Callable[..., Identity]] = {
    # Functions in terms of others
    "min": lambda x, y: (node("min", x, y), (x + y - size(x - y)) / 2),
    "max": lambda x, y: (node("max", x, y), (x + y + size(x - y)) / 2),
    "sign": lambda x: (node("sign", x), node("piecewise", 0, eq(x, 0), size(x) / x, node("true"))),
    "tan": lambda x: (node("tan", x), sin(x) / cos(x)),
    "sinh": lambda x: (node("sinh", x), (exp(x) - 1 / exp(x)) / 2),
    "cosh": lambda x: (node("cosh", x), (exp(x) + 1 / exp(x)) / 2),
    "tanh": lambda x: (node("tanh", x), (exp(2 * x) - 1) / (exp(2 * x) + 1)),
    "acos": lambda x: (node("acos", x), PI / 2 - asin(x)),
    "erfc": lambda x: (node("erfc", x), 1 - node("erf", x)),
    "loggamma": lambda x: (node("loggamma", x), log(gamma(x))),
    **{f"parity of {f.name}": partial(_parity, f) for f in FUNCTIONS.values() if f.parity},
    # Absolute values and floors
    "abs": _absolute,
    "abs of a product": lambda *xs: (size(_product(xs)), product(f**k for f, k in _sizes(xs))),
    "floor": lambda x, n: (floor(x), n, whole(n), le(0, x - n), lt(x - n, 1)),
    "floor of a sum": lambda x, n: (floor(x), n + floor(x - n), whole(n)),
    # Exponentials and logarithms
    "exp of a sum": lambda *xs: (exp(_sum(xs)), product(exp(t) ** k for t, k in _pairs(xs))),
    "exp of a log": lambda r, x: (exp(r * log(x)), x**r),
    "log of a product": lambda *xs: (log(_product(xs)), total(k * log(f) for f, k in _sizes(xs))),
    "log of an exp": lambda x: (log(exp(x)), x),
    "log of a power": lambda x, r: (log(x**r), r * log(x), le(0, x), any_of([ne(r, 0), lt(0, x)])),
    # Powers
    "power of a product": _real_power,
    "whole power": lambda n, *xs: (_product(xs) ** n, product(f ** (k * n) for f, k in _pairs(xs)), whole(n)),
    "power of a power": lambda x, s, r: ((x**s) ** r, x ** (s * r), any_of([le(0, x), whole(r)])),
    "power of an exp": lambda x, r: (exp(x) ** r, exp(x * r)),
    "power as an exp": lambda x, r: (x**r, exp(r * log(x)), lt(0, x)),
    "sum of exponents": _exponents,
    "power of 0": lambda r: (0**r, num(0), lt(0, r)),
    "power of -1": lambda m, n: ((-1) ** m, (-1) ** n, whole((m - n) / 2)),
    "square of a sign": lambda n: ((-1) ** n * (-1) ** n, num(1)),
    "root": lambda x, k: (product([x ** (1 / k)] * _count(k)), x, lt(0, k)),
    # Angles
    "sin of a sum": lambda x, y: (sin(x + y), sin(x) * cos(y) + cos(x) * sin(y)),
    "cos of a sum": lambda x, y: (cos(x + y), cos(x) * cos(y) - sin(x) * sin(y)),
    "square of a cos": lambda x: (cos(x) * cos(x), 1 - sin(x) ** 2),
    "cos of an acute angle": lambda x: (cos(x), sqrt(1 - sin(x) ** 2), le(0, cos(x))),
    "sin of half turns": lambda n: (sin(n * PI), num(0), whole(n)),
    "cos of half turns": lambda n: (cos(n * PI), (-1) ** n, whole(n)),
    "sin of pi/2": lambda: (sin(PI / 2), num(1)),
    "sin of pi/4": lambda: (sin(PI / 4), sqrt(2) / 2),
    "sin of pi/6": lambda: (sin(PI / 6), HALF),
    "sin of pi/10": lambda: (sin(PI / 10), (sqrt(5) - 1) / 4),
    "sin of an asin": lambda x: (sin(asin(x)), x),
    "cos of an asin": lambda x: (cos(asin(x)), sqrt(1 - x * x)),
    "sin of an atan": lambda x: (sin(atan(x)), x / sqrt(1 + x * x)),
    "cos of an atan": lambda x: (cos(atan(x)), 1 / sqrt(1 + x * x)),
    "asin of a sin": lambda x: (asin(sin(x)), x, le(0, x), le(x, PI / 2)),
    "atan of a tan": lambda x: (atan(node("tan", x)), x, le(0, x), lt(x, PI / 2)),
    "atan of a reciprocal": lambda x: (atan(x), node("sign", x) * PI / 2 - atan(1 / x), ne(x, 0)),
    # The gamma function. Going up from a point that is no pole meets neither a pole nor zero.
    "gamma of 1": lambda: (gamma(1), num(1)),
    "gamma of 1/2": lambda: (gamma(HALF), sqrt(PI)),
    "gamma from above": lambda x, k: (gamma(x), gamma(x + k) / product(x + i for i in range(_count(k)))),
    "gamma from below": lambda x, k: (
        gamma(x + k), gamma(x) * product(x + i for i in range(_count(k))), lt(0, x),
    ),
    "polygamma from above": _polygamma,
    # Legendre's formula. A pole of either half would be one of the whole.
    "duplication": lambda x: (gamma(x), gamma(x / 2) * gamma((x + 1) / 2) * 2 ** (x - 1) / sqrt(PI)),
    # Binomial coefficients. At an integer k, that is the falling factorial over k!.
    "falling factorial": lambda n, k: (binomial(n, k), product((n - i) / (i + 1) for i in range(_count(k)))),
    "first factor": lambda n, k: (binomial(n, k), binomial(n - 1, k - 1) * n / k, whole(k), lt(0, k)),
    "last factor": lambda n, k: (binomial(n, k), binomial(n, k - 1) * (n - k + 1) / k, whole(k), lt(0, k)),
    "no factor": lambda n, k: (binomial(n, k), num(0), whole(k), lt(k, 0)),
    "complement": lambda n, k: (binomial(n, k), binomial(n, n - k), whole(n), le(0, n)),
    "binomial": lambda n, k: (
        binomial(n, k), gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1)),
        *(lt(0, z + 1) for z in (n, k, n - k)),
    ),
}  # fmt: skip
