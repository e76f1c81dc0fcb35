"""Values for variables that range over functions and over bounded sequences."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from verify.evaluate.point.ball import Point
from verify.judge.witnesses import at
from verify.language.rewrite import core, fresh
from verify.language.shapes import same_shape
from verify.language.tree import Expr, eq, lt, node, num, truth, var


def _of_a_number(z: Expr) -> list[Expr]:
    """Common activations, then functions that lack one of their properties each."""
    return [
        z,
        node("tanh", z),
        z - 3 * z**3,
        z**2,
        num(1),
        -z,
        node("erf", z),
        node("sin", z),
        z**3,
        node("exp", z),
        node("max", z, 0),
        node("abs", z),
        num(0),
        2 * z + 1,
        1 / (1 + node("exp", -z)),
        node("log", 1 + node("exp", z)),
        node("cos", z),
        node("exp", -(z**2)),
        z**2 / 2,
        z**4,
        -(z**2),
        z + node("sin", z),
        node("sqrt", 1 + z**2),
        node("sign", z),
    ]


def wild(domain: Expr) -> list[Expr]:
    """Functions that have no mean under a normal law, or no integral over an interval that reaches 0."""
    z = var("z", *domain.shape)
    square = node("dot", z, z) if z.shape else z**2
    bodies = [node("exp", square), node("piecewise", 1 / square, lt(0, square), 0, truth(True))]
    return [core(node("lambda", z, body)) for body in bodies]


def _of_an_array(x: Expr) -> list[Expr]:
    square, first = node("dot", x, x), node("entry", x, *[0] * len(x.shape))
    return [square / 2, first, node("fro", x), -square, num(1), square**2, node("tanh", first), first**2]


def _sequences(domain: Expr) -> list[Expr]:
    """The sequence that meets its bound at every step, then others that stay below it."""
    a, t, start, first, step = domain.args
    k = fresh(var("k"), domain.free | {a.value, t.value})
    steps = [step, num(0), step * Fraction(1, 2)]
    steps += [node("piecewise", 0, eq(t, first), step, truth(True))]
    steps += [node("piecewise", step, lt(t, first + 3), 0, truth(True))]
    return [core(node("lambda", k, node("recur", a, t, start, first, k, s))) for s in steps]


def family(domain: Expr, point: Point, extra: Sequence[Expr] = ()) -> list[Expr]:
    """Lambdas to try for a variable of this domain, whose parameters are read at the point."""
    domain = at(domain, {name: point[name] for name in domain.free})
    given = [core(f) for f in extra if not f.free and same_shape(f.shape, domain.shape)]
    if domain.op == "sequences":
        return _sequences(domain) + given
    z = var("z", *domain.shape)
    return given + [core(node("lambda", z, f)) for f in (_of_an_array if z.shape else _of_a_number)(z)]
