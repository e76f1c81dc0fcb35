"""The only zero of a function that has parameters."""

from __future__ import annotations

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.scalars.monotone import continuous
from verify.language.calculus import derivative
from verify.language.domains import interval
from verify.language.rewrite import replace, substitute
from verify.language.tree import Expr, all_of, eq, infinity, le, lt, node


def _between(goal: Goal, root: Expr, low: Expr, high: Expr, closed: bool) -> tuple[Goal, Expr, Expr]:
    """The goal with a new variable between two ends, that variable, and the root's function of it."""
    require(root.op == "root", "not a root")
    wider, y = goal.introducing(root.args[0], interval(low, high, closed=(closed, closed)))
    return wider, y, substitute(root.args[3], {root.args[0].value: y})


def _at(root: Expr, point: Expr) -> Expr:
    require(not point.shape and not infinity(point), "not a point")
    return substitute(root.args[3], {root.args[0].value: point})


@rule("roots.name")
def name(goal: Goal, root: Expr) -> Step:
    """A root that exists is a point of its interval at which its function vanishes."""
    root = term(goal, root)
    require(root.op == "root", "not a root")
    wider, y, f = _between(goal, root, root.args[1], root.args[2], False)
    *hypotheses, claim = (replace(e, {root: y}) for e in goal.formulas)
    return Step((goal.showing(node("defined", root)), Goal(wider.variables, (*hypotheses, eq(f, 0)), claim)))


@rule("roots.bracket", "intermediate values")
def bracket(goal: Goal, data: tuple[Expr, Expr, Expr]) -> Step:
    """A root that exists lies between any two points of its interval where the signs are opposite."""
    root, a, b = (term(goal, e) for e in data)
    span, y, f = _between(goal, root, a, b, True)
    ordered = all_of([le(root.args[1], a), lt(a, b), le(b, root.args[2])])
    needed = map(goal.showing, (ordered, lt(_at(root, a) * _at(root, b), 0), node("defined", root)))
    return Step((*needed, *continuous(span, f, y.value), goal.assuming(lt(a, root), lt(root, b))))


@rule("roots.convex", "convexity")
def convex(goal: Goal, data: tuple[Expr, Expr, bool]) -> Step:
    """A convex f with f ≤ 0 at the lower end, f(a) < 0 and f(b) > 0 has exactly one zero past that end.

    It is negative up to a, being below a chord, and increases from its first zero after a. With the flag,
    all this is said of -f.
    """
    require(goal.conclusion.op == "defined", "not the definedness of a root")
    root, a, b, sign = goal.conclusion.args[0], term(goal, data[0]), term(goal, data[1]), -1 if data[2] else 1
    require(root.op == "root", "not a root")
    low, high = root.args[1:3]
    line, y, f = _between(goal, root, low, high, False)
    start = _between(goal, root, low, a, True)[0]
    ends = [le(sign * _at(root, low), 0), lt(sign * _at(root, a), 0), lt(0, sign * _at(root, b))]
    return Step(
        (
            *map(goal.showing, (all_of([lt(low, a), lt(a, b), lt(b, high)]), *ends)),
            *continuous(start, f, y.value),
            line.showing(all_of([node("defined", f), node("defined", derivative(f, y.value))])),
            line.showing(le(0, sign * derivative(f, y.value, 2))),
        )
    )
