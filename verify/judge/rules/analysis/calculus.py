"""Gradients, infima, and Taylor's theorem for a function that has no formula."""

from __future__ import annotations

from math import factorial

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.analysis.binders import OPEN
from verify.judge.rules.conditions import scalar
from verify.judge.rules.logic import defined, replacing
from verify.language.domains import everywhere, interval
from verify.language.rewrite import fresh, substitute
from verify.language.tree import Expr, all_of, eq, infinity, le, lt, node, total, var

MAX_ORDER = 12


@rule("calculus.gradient", "directional derivatives")
def gradient(goal: Goal, *, part: Expr, value: Expr) -> Step:
    """A gradient is the array whose inner product with each direction is the derivative along it."""
    part, value = term(goal, part), term(goal, value)
    require(part.op == "gradient", "not a gradient")
    w, point, body = part.args
    wider, h = goal.introducing(var("h"), everywhere(*point.shape))
    s = fresh(var("s"), wider.domains)
    slope = node("diff", s, 0, substitute(body, {w.value: point + s * h}), value=1)
    along = wider.showing(eq(slope, node("dot", value, h)))
    return Step((along, *defined(goal, point), replacing(goal, part, value)))


@rule("calculus.infimum", "a lower bound that is reached")
def infimum(goal: Goal, *, part: Expr, value: Expr, point: Expr | None = None, upper: bool = False) -> Step:
    """An infimum is a lower bound that the function takes at a point, or else tends to at an end."""
    part, value = term(goal, part), scalar(goal, value)
    require(part.op == "inf", "not an infimum")
    x, low, high, body = part.args
    wider, y = goal.introducing(x, interval(low, high, closed=OPEN))
    if point is None:
        end, side = (high, "-") if upper else (low, "+")
        reached = [
            lt(low, high),
            eq(node("limit", x, end, body, value=(side * (not infinity(end)), False)), value),
        ]
    else:
        point = scalar(goal, point)
        reached = [lt(low, point), lt(point, high), eq(substitute(body, {x.value: point}), value)]
    below = wider.showing(le(value, substitute(body, {x.value: y})))
    return Step((goal.showing(all_of(reached)), below, replacing(goal, part, value)))


@rule("calculus.taylor", "Taylor's theorem")
def taylor(goal: Goal, *, function: Expr, centre: Expr, point: Expr, order: int) -> Step:
    """Where a derivative exists between two points, Taylor's formula holds with it at some point between."""
    function, a, b = term(goal, function, "function"), scalar(goal, centre), scalar(goal, point)
    require(function.op == "lambda" and not function.shape, "not a function of one number")
    require(1 <= order <= MAX_ORDER, "no such order")
    z, f = function.args
    between = interval(node("min", a, b), node("max", a, b))
    wider, y = goal.introducing(z, between)

    def summand(k: int, at: Expr) -> Expr:
        return node("diff", z, at, f, value=k) * (b - a) ** k / factorial(k)

    change = total([*(summand(k, a) for k in range(1, order)), summand(order, y)])
    formula = eq(substitute(f, {z.value: b}), substitute(f, {z.value: a}) + change)
    exists = wider.showing(node("defined", node("diff", z, y, f, value=order)))
    return Step((exists, *defined(goal, a, b), wider.assuming(formula)))
