"""The only zero of a function that has parameters."""

from __future__ import annotations

from collections.abc import Sequence

from verify.evaluate.smt.axioms import same_sign
from verify.judge.kernel import Goal, Step, require, rule
from verify.judge.rules.conditions import continuous, left_to_define, scalar
from verify.language.calculus import derivative
from verify.language.domains import interval
from verify.language.rewrite import substitute
from verify.language.tree import Expr, all_of, eq, implies, infinity, le, lt, node, num


@rule("roots.unique", "intermediate values")
def unique(goal: Goal, *, root: Expr, scale: Expr, convex: bool, points: Sequence[Expr] = ()) -> Step:
    """A function that takes both signs, and increases or is convex from a start at most 0, has one zero.

    The function is ``scale`` times that of the root. If it is convex, it lies below a chord up to a negative
    value, and increases from its next zero on. So either way it is negative before the zero and positive
    after it, which is assumed at the ``points``.
    """
    root, scale, *points = (scalar(goal, e) for e in (root, scale, *points))
    require(root.op == "root", "not a root")
    x, low, high, f = root.args
    inside, span = (interval(low, high, closed=ends) for ends in ((False, False), (True, not convex)))
    line, a = goal.introducing(x, span)

    def g(at: Expr) -> Expr:
        return substitute(f, {x.value: at}) if scale is num(1) else scale * substitute(f, {x.value: at})

    signs = (node("exists", a, inside if convex else span, c) for c in (lt(g(a), 0), lt(0, g(a))))
    needed = list(map(goal.showing, signs))
    if convex:
        require(not infinity(low), "the range has no start")
        ends, c = line.introducing(x, interval(a, high, closed=(False, False)))
        between, b = ends.introducing(x, interval(a, c, closed=(False, False)))
        needed += [between.showing(le((c - a) * g(b), (c - b) * g(a) + (b - a) * g(c)))]
        needed += [goal.showing(le(g(low), 0))]
    else:
        rising = goal.introducing(x, inside)[0].showing(lt(0, derivative(g(a), a.value)))
        needed += [*continuous(line, g(a), a.value), rising]
    found = [node("defined", root)]
    for p in points:
        found.append(implies(all_of([lt(low, p), lt(p, high)]), same_sign(g(p), p - root)))
        found += [implies(eq(p, low), le(g(p), 0))] * (not infinity(low))
    return Step((*needed, *left_to_define(goal, *points), goal.assuming(*found)))
