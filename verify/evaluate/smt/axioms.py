"""Laws of the function values in a goal, for methods that know only polynomials.

Each fact is defined and true wherever the values that it is about are defined.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from math import factorial

from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.language.domains import bounds, interval
from verify.language.functions import FUNCTIONS
from verify.language.rewrite import core, substitute
from verify.language.tree import (
    Expr,
    all_of,
    any_of,
    eq,
    implies,
    integer,
    le,
    lt,
    ne,
    negation,
    node,
    rational,
    total,
)
from verify.symbolic.scalars.signs import crossings, ends
from verify.symbolic.tables.series import stirling

MAX_ROOT = 12
MAX_TERMS = 20


def same_sign(*terms: Expr) -> Expr:
    cases = ([lt(0, x) for x in terms], [lt(x, 0) for x in terms], [eq(x, 0) for x in terms])
    return any_of(map(all_of, cases))


def definition(y: Expr) -> list[Expr]:
    """Conditions that determine an algebraic function's value, and none for any other function."""
    match y.op, y.args:
        case "sqrt", (x,):
            return [le(0, y), eq(y * y, x)]
        case "pow", (x, r) if (k := rational(r)) is not None and 1 < k.denominator <= MAX_ROOT > abs(k) / 4:
            return [le(0, y), eq(y**k.denominator, x**k.numerator)]
        case "abs", (x,):
            return [le(0, y), any_of([eq(y, x), eq(y, -x)])]
        case "sign", (x,):
            return [
                any_of(all_of([test, eq(y, k)]) for test, k in ((lt(0, x), 1), (lt(x, 0), -1), (eq(x, 0), 0)))
            ]
        case "min" | "max", _:
            return [*ends(y), any_of(eq(y, x) for x in y.args)]
        case "floor", _:
            return ends(y)
        case "root", (x, low, high, body):
            return [lt(low, y), lt(y, high), eq(substitute(body, {x.value: y}), 0)]
        case "piecewise", _:
            values, tests = y.args[::2], y.args[1::2]
            return [
                any_of(all_of([*map(negation, tests[:i]), tests[i], eq(y, v)]) for i, v in enumerate(values))
            ]
    return []


def ranges(y: Expr) -> list[Expr]:
    """Where a function's value lies."""
    match y.op, y.args:
        case "gamma", (x,):
            return [ne(y, 0), implies(lt(0, x), lt(0, y))]
        case "polygamma", (x,) if y.value:
            return [implies(lt(0, x), lt(0, y if y.value % 2 else -y))]
        case "binomial", (n, k):
            natural = all_of([le(0, n), node("is_integer", n), node("is_integer", k)])
            return [implies(all_of([le(0, k), le(k, n)]), le(1, y)), implies(natural, le(y, 2**n))]
        case "pow", (x, r):
            return [
                implies(lt(0, x), all_of([lt(0, y), same_sign(y - 1, (x - 1) * r)])),
                implies(all_of([eq(x, 0), lt(0, r)]), eq(y, 0)),
                implies(eq(r, 0), eq(y, 1)),
                implies(lt(x, 0), ne(y, 0)),
                implies(eq(x, -1), eq(y**2, 1)),
                implies(all_of([le(-1, x), le(x, 1), le(0, r)]), le(y**2, 1)),
            ]
    return [*ends(y), *(same_sign(y - level, beyond) for level, beyond in crossings(y))]


def tangents(y: Expr) -> list[Expr]:
    """Comparisons with the tangent at the natural centre, and the like."""
    match y.op, y.args:
        case "exp", (x,):
            return [implies(ne(x, 0), all_of([lt(1 + x, y), lt(y * (1 - x), 1)]))]
        case "log", (x,):
            return [implies(ne(x, 1), all_of([lt(1 - 1 / x, y), lt(y, x - 1)]))]
        case "sin", (x,):
            return [same_sign(x - y, x), same_sign(x + y, x)]
        case "cos", (x,):
            return [le(1 - x**2 / 2, y)]
        case "tanh" | "atan", (x,):
            return [same_sign(x - y, x)]
        case "sinh" | "asin", (x,):
            return [same_sign(y - x, x)]
        case "cosh", (x,):
            return [le(1 + x**2 / 2, y)]
        case "pow", (x, r):
            # Bernoulli's inequality: x**r is convex in x, or concave if 0 <= r <= 1.
            gap = y - 1 - r * (x - 1)
            return [
                implies(all_of([le(0, x), any_of([le(r, 0), le(1, r)])]), le(0, gap)),
                implies(all_of([le(0, x), le(0, r), le(r, 1)]), le(gap, 0)),
                implies(lt(0, x), same_sign(y - x, (x - 1) * (r - 1))),
            ]
    return []


def taylor(y: Expr, length: Expr) -> list[Expr]:
    """Comparisons with Taylor polynomials at the natural centre, which are longer as the length grows."""
    n = integer(length) or 0
    if not 0 < n <= MAX_TERMS:
        return []
    match y.op, y.args:
        case "sin" | "cos" | "atan", (x,):
            # Each remainder lies between 0 and the first term left out.
            powers = [2 * j + (y.op != "cos") for j in range(n + 1)]
            sizes = [Fraction(1, k if y.op == "atan" else factorial(k)) for k in powers]
            *head, last = ((-1) ** j * c * x**k for j, (c, k) in enumerate(zip(sizes, powers, strict=True)))
            between = (
                le(total(head), y),
                le(y, total(head) + last),
                le(y, total(head)),
                le(total(head) + last, y),
            )
            return [any_of([all_of(between[:2]), all_of(between[2:])])]
        case "exp", (x,):
            up, down = (total(Fraction(1, factorial(k)) * u**k for k in range(2 * n)) for u in (x, -x))
            return [le(up, y), le(y * down, 1)]
        case "log", (x,):
            up, down = (total(-((1 - u) ** k) / k for k in range(1, 2 * n)) for u in (x, 1 / x))
            return [le(y, up), le(-y, down)]
    return []


def stirling_bound(y: Expr, shift: Expr, length: Expr) -> list[Expr]:
    """On the positive axis, (-1)ᵐ times the remainder after m terms of Stirling's series is strictly
    completely monotone. So the n-th derivative of log Γ, less its series, has the sign of (-1)ᵐ⁺ⁿ.
    """
    s, m, n = integer(shift), integer(length), y.value + 1 if y.op == "polygamma" else 0
    inner = y.args[0] if y.op == "log" else y
    known = inner.op == "gamma" if y.op == "log" else y.op in ("loggamma", "polygamma")
    if not known or s is None or m is None or m < 0 or max(abs(s), m, n) > MAX_TERMS:
        return []
    series = stirling(u := inner.args[0], n, s, m)
    return [implies(lt(0, u + min(s, 0)), lt(y, series) if (m + n) % 2 else lt(series, y))]


def relations(y: Expr, z: Expr) -> list[Expr]:
    """What two function values have to do with each other."""
    if {y.op, z.op} in ({"sin", "cos"}, {"sinh", "cosh"}) and y.args == z.args:
        odd, even = (y, z) if y.op.startswith("sin") else (z, y)
        return [eq(even**2 + (1 if odd.op == "sin" else -1) * odd**2, 1)]
    if {y.op, z.op} == {"exp", "log"}:
        up, down = (y, z) if y.op == "exp" else (z, y)
        return [same_sign(up - down.args[0], up.args[0] - down)]
    if y.op != z.op or y.value != z.value:
        return []
    if y.op in ("tanh", "atan"):
        gap = y.args[0] - z.args[0]
        return [same_sign(y - z, gap), same_sign(gap - (y - z), gap)]
    if y.op in FUNCTIONS and (direction := FUNCTIONS[y.op].direction):
        return [same_sign(y - z if direction > 0 else z - y, y.args[0] - z.args[0])]
    if y.op == "pow":
        (a, r), (b, s) = y.args, z.args
        if a is b:
            return [implies(lt(0, a), same_sign(y - z, (a - 1) * (r - s)))]
        return [implies(all_of([lt(0, a), lt(0, b)]), same_sign(y - z, (a - b) * r))] if r is s else []
    if y.op in ("sin", "cos"):
        return [le((y - z) ** 2, (y.args[0] - z.args[0]) ** 2)]
    if y.op == "floor":
        return [any_of([le(y + 1, z), eq(y, z), le(z + 1, y)])]
    if y.op in ("call", "entry") and y.args[0] is z.args[0] and not y.args[1].shape:
        return [implies(all_of(map(eq, y.args[1:], z.args[1:])), eq(y, z))]
    return []


def only_zero(y: Expr, z: Expr, value: Expr) -> list[Expr]:
    """A root is the only point of its range where its function, which has this value at z, is zero."""
    if y.op != "root" or core(substitute(y.args[3], {y.args[0].value: z})) is not value:
        return []
    return [
        implies(all_of([*bounds(z, interval(*y.args[1:3], closed=(False, False))), eq(value, 0)]), eq(y, z))
    ]


def enclosure(y: Expr, low: Expr, high: Expr) -> list[Expr]:
    """Bounds on a constant, if ball arithmetic confirms them."""
    both = all_of([lt(low, y), lt(y, high)])
    return (
        [*both.args] if not both.free and decide(both, precisions=(128,), steps=2100) is Outcome.TRUE else []
    )


# Each law by its name, with the number of scalars that it is about. It may have nothing to say of them.
LAWS: dict[tuple[str, int], Callable[..., list[Expr]]] = {
    ("trichotomy", 1): lambda x: [same_sign(x)],
    ("definition", 1): definition,
    ("range", 1): ranges,
    ("tangents", 1): tangents,
    ("taylor", 2): taylor,
    ("stirling", 3): stirling_bound,
    ("enclosure", 3): enclosure,
    ("only zero", 3): only_zero,
    ("relation", 2): relations,
}
