"""True facts about the function values in a goal, for a solver that knows only polynomials.

Each fact is defined and true wherever the values that it is about are defined.
"""

from __future__ import annotations

from fractions import Fraction

from flint import arb, ctx

from verify.estimate.samples import midpoint
from verify.evaluate.analysis.arithmetic import enclose
from verify.language.errors import Undecided, Undefined
from verify.language.rewrite import substitute
from verify.language.tree import (
    Expr,
    Operand,
    all_of,
    any_of,
    eq,
    implies,
    le,
    lt,
    ne,
    negation,
    node,
    rational,
)
from verify.symbolic.scalars.signs import PI_BETWEEN

MAX_ROOT = 12
INCREASING = ("exp", "log", "sinh", "tanh", "atan", "asin", "erf")
DECREASING = ("erfc", "acos")


def same_sign(a: Expr, b: Expr) -> Expr:
    return all_of([node("iff", lt(0, a), lt(0, b)), node("iff", lt(a, 0), lt(b, 0))])


def _inside(low: Operand, y: Expr, high: Operand) -> list[Expr]:
    return [lt(low, y), lt(y, high)]


def definition(y: Expr) -> list[Expr] | None:
    """Conditions that determine an algebraic function's value, or None for any other function."""
    match y.op, y.args:
        case "sqrt", (x,):
            return [le(0, y), eq(y * y, x)]
        case "pow", (x, r) if (k := rational(r)) is not None and 1 < k.denominator <= MAX_ROOT > abs(k) / 4:
            return [le(0, y), eq(y**k.denominator, x**k.numerator)]
        case "abs", (x,):
            return [le(0, y), any_of([eq(y, x), eq(y, -x)])]
        case "sign", (x,):
            return [implies(lt(0, x), eq(y, 1)), implies(lt(x, 0), eq(y, -1)), implies(eq(x, 0), eq(y, 0))]
        case "min" | "max", _:
            return [
                *(le(y, x) if y.op == "min" else le(x, y) for x in y.args),
                any_of(eq(y, x) for x in y.args),
            ]
        case "floor", (x,):
            return [le(y, x), lt(x, y + 1)]
        case "root", (x, low, high, body):
            inside = [le(low, y), le(y, high)]
            return [*inside, eq(substitute(body, {x.value: y}), 0)]
        case "piecewise", _:
            values, tests = y.args[::2], y.args[1::2]
            return [any_of([*tests[:i], negation(tests[i]), eq(y, value)]) for i, value in enumerate(values)]
    return None


def ranges(y: Expr) -> list[Expr]:
    """Where a function's value lies."""
    pi = node("pi")
    match y.op, y.args:
        case "pi", _:
            return _inside(PI_BETWEEN[0], y, PI_BETWEEN[1])
        case "exp", (x,):
            return [lt(0, y), same_sign(y - 1, x)]
        case "log", (x,):
            return [same_sign(y, x - 1)]
        case "sin" | "cos", _:
            return [le(-1, y), le(y, 1)]
        case "tanh" | "erf", (x,):
            return [*_inside(-1, y, 1), same_sign(y, x)]
        case "erfc", (x,):
            return [*_inside(0, y, 2), same_sign(1 - y, x)]
        case "sinh", (x,):
            return [same_sign(y, x)]
        case "atan", (x,):
            return [*_inside(-pi, 2 * y, pi), same_sign(y, x)]
        case "asin", (x,):
            return [le(-pi, 2 * y), le(2 * y, pi), same_sign(y, x)]
        case "acos", _:
            return [le(0, y), le(y, pi)]
        case "cosh" | "cond", _:
            return [le(1, y)]
        case "gamma", (x,):
            return [ne(y, 0), implies(lt(0, x), lt(0, y))]
        case "polygamma", (x,) if y.value:
            return [implies(lt(0, x), lt(0, y if y.value % 2 else -y))]
        case "binomial", (n, k):
            return [implies(all_of([le(0, k), le(k, n)]), le(1, y))]
        case "pow", (x, r):
            return [
                implies(lt(0, x), all_of([lt(0, y), same_sign(y - 1, (x - 1) * r)])),
                implies(all_of([eq(x, 0), lt(0, r)]), eq(y, 0)),
                implies(eq(r, 0), eq(y, 1)),
                implies(lt(x, 0), ne(y, 0)),
                implies(eq(x, -1), eq(y**2, 1)),
                implies(all_of([le(-1, x), le(x, 1), le(0, r)]), le(y**2, 1)),
            ]
        case "fro" | "opnorm" | "nuclear" | "rank", _:
            return [le(0, y)]
        case "dot", (u, v) if u is v:
            return [le(0, y)]
        case "entry", (v, _) if v.op == "svals":
            return [le(0, y)]
    return []


def tangents(y: Expr) -> list[Expr]:
    """Comparisons with the tangent at the natural centre, and the like."""
    match y.op, y.args:
        case "exp", (x,):
            return [implies(ne(x, 0), all_of([lt(1 + x, y), lt(y * (1 - x), 1)]))]
        case "log", (x,):
            return [implies(ne(x, 1), all_of(_inside(1 - 1 / x, y, x - 1)))]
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
    if y.op in INCREASING + DECREASING:
        return [same_sign(y - z if y.op in INCREASING else z - y, y.args[0] - z.args[0])]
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


def enclosure(y: Expr) -> list[Expr]:
    """Rational bounds on a constant, from ball arithmetic."""
    try:
        with ctx.workprec(128):
            ball = arb(enclose(y, precision=128, steps=2000))
            if abs(ball) < 10**30:
                low, high = ((end * 2**60).floor() for end in (ball.lower(), ball.upper()))
                # One more unit on each side covers the rounding of `floor`.
                return _inside((midpoint(low) - 2) / 2**60, y, Fraction(midpoint(high) + 2) / 2**60)
    except (Undecided, Undefined):
        pass
    return []
