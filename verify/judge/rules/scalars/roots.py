"""The only zero of a function that has parameters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from verify.evaluate.smt.axioms import same_sign
from verify.judge.kernel import Goal, Step, require, rule
from verify.judge.rules.conditions import continuous, left_to_define, scalar
from verify.judge.rules.scalars.convexity import convex_if
from verify.language.calculus import derivative
from verify.language.domains import interval
from verify.language.rewrite import replace, substitute
from verify.language.tree import Expr, all_of, eq, implies, infinity, le, lt, node, num

ONE = num(1)


def _named(goal: Goal, root: Expr) -> tuple[Goal, Expr, Expr]:
    """The goal with a zero y of the root's function f in place of the root, then y and f(y)."""
    require(root.op == "root", "not a root")
    x, low, high, body = root.args
    wider, y = goal.introducing(x, interval(low, high, closed=(False, False)))
    *hypotheses, claim = (replace(e, {root: y}) for e in goal.formulas)
    f = substitute(body, {x.value: y})
    return Goal(wider.variables, (*hypotheses, eq(f, 0)), claim), y, f


@rule("roots.name", "intermediate values")
def name(goal: Goal, *, root: Expr, between: tuple[Expr, Expr] | None = None) -> Step:
    """Name a root that exists, which lies between any two points of its range with opposite signs."""
    root = scalar(goal, root)
    named, y, f = _named(goal, root)
    needed = [goal.showing(node("defined", root))]
    if between is not None:
        a, b = (scalar(goal, point) for point in between)
        opposite = lt(substitute(f, {y.value: a}) * substitute(f, {y.value: b}), 0)
        needed += map(goal.showing, (all_of([le(root.args[1], a), lt(a, b), le(b, root.args[2])]), opposite))
        needed += continuous(goal.introducing(y, interval(a, b))[0], f, y.value)
        named = named.assuming(lt(a, y), lt(y, b))
    return Step((*needed, named))


@rule("roots.unique", "intermediate values")
def unique(
    goal: Goal,
    *,
    root: Expr,
    by: Literal["slope", "curvature", "form"],
    scale: Expr = ONE,
    points: Sequence[Expr] = (),
) -> Step:
    """A function that takes both signs, and increases or is convex from a start at most 0, has one zero.

    The function is ``scale`` times that of the root. If it is convex, by its curvature or by its form, it
    lies below a chord up to a negative value, and increases from its next zero on. So either way it is
    negative before the zero and positive after it. The zero is named, and compared with the ``points``.
    """
    root, scale, *points = (scalar(goal, e) for e in (root, scale, *points))
    named, y, f = _named(goal, root)
    (low, high), g, x = root.args[1:3], f if scale is ONE else scale * f, y.value
    inside, span = named.domains[x], interval(low, high, closed=(True, by == "slope"))
    within, line = (goal.introducing(y, domain)[0] for domain in (inside, span))
    needed = [
        goal.showing(node("exists", y, span if by == "slope" else inside, c)) for c in (lt(g, 0), lt(0, g))
    ]
    if by == "form":
        needed += [*map(goal.showing, convex_if(g, x)), *left_to_define(line, g)]
    elif by == "slope":
        needed += [*continuous(line, g, x), within.showing(lt(0, derivative(g, x)))]
    else:
        bent = within.showing(le(0, derivative(g, x, 2)))
        needed += [*continuous(line, g, x), *left_to_define(within, derivative(g, x)), bent]
    if by != "slope":
        require(not infinity(low), "the range has no start")
        needed.append(goal.showing(le(substitute(g, {x: low}), 0)))
    for point in points:
        value = substitute(g, {x: point})
        named = named.assuming(
            implies(all_of([lt(low, point), lt(point, high)]), same_sign(value, point - y))
        )
        named = named.assuming(implies(eq(point, low), le(value, 0)))
    return Step((*needed, *left_to_define(goal, *points), named))
