"""Inequalities from the signs of derivatives, and the steps that prepare for them.

Throughout, f is the larger side of the conclusion less the smaller, and x is one scalar variable.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.conditions import continuous, is_inequality, left_to_define, scalar
from verify.language.calculus import derivative
from verify.language.domains import SCALAR_DOMAINS, interval, membership
from verify.language.functions import FUNCTIONS
from verify.language.rewrite import substitute
from verify.language.tree import Expr, all_of, eq, infinity, le, lt, node, num

ZERO = num(0)


def gap(goal: Goal) -> Expr:
    """f, which is defined exactly where the conclusion is."""
    require(is_inequality(goal.conclusion), "not an inequality between scalars")
    small, large = goal.conclusion.args
    return large if small is ZERO else large - small


def is_last(goal: Goal, name: str) -> bool:
    """Whether a variable is a scalar that no domain mentions, so that it could be declared last."""
    scalar = name in goal.domains and goal.domains[name].op in SCALAR_DOMAINS
    return scalar and not any(name in domain.free for domain in goal.domains.values())


def _domain(goal: Goal, name: str) -> Expr:
    require(is_last(goal, name), "the variable is not free to move")
    return goal.domains[name]


def _over(goal: Goal, name: str, domain: Expr) -> Goal:
    """The goal with x declared last, in another domain."""
    others = tuple(pair for pair in goal.variables if pair[0] != name)
    return Goal((*others, (name, domain)), goal.hypotheses, goal.conclusion)


def _along(goal: Goal, name: str, closed: tuple[bool, bool]) -> Goal:
    """The goal for all real x between the ends of its domain, without the hypotheses about x."""
    free = Goal(goal.variables, tuple(h for h in goal.hypotheses if name not in h.free), goal.conclusion)
    return _over(free, name, interval(*goal.domains[name].args, closed=closed))


def _without(goal: Goal, name: str, claim: Expr) -> Goal:
    """A claim about the other variables, wherever the domain of x is not empty."""
    line, domain = _along(goal, name, (False, False)), goal.domains[name]
    known = domain.free and not any(map(infinity, domain.args))
    nonempty = [(le if all(domain.value) else lt)(*domain.args)] if known else []
    return Goal(line.variables[:-1], (*line.hypotheses, *nonempty), claim)


@rule("monotone.slope", "monotonicity")
def slope(goal: Goal, *, name: str, side: Literal[0, 1], as_limit: bool, steep: bool) -> Step:
    """The gap between the sides is least at one end of a variable's range, as it rises away from that end.

    ``side`` is 0 for the lower end. ``as_limit`` takes f there as a limit. ``steep`` says that it is the
    slope, and not the value at the end, that makes a strict inequality strict.
    """
    f, domain = gap(goal), _domain(goal, name)
    require(side in (0, 1), "no such end")
    end, closed = domain.args[side], list(domain.value)
    require(not closed[side] or not (as_limit or steep), "the end belongs to the domain")
    if as_limit:
        direction = "" if infinity(end) else "+-"[side]
        value = node("limit", goal.variable(name), end, f, value=(direction, False))
    else:
        require(not infinity(end), "no value at infinity")
        value, closed[side] = substitute(f, {name: end}), True
    rate = derivative(f, name)
    rising = (lt if steep else le)(0, -rate if side else rate)
    return Step(
        (
            _without(goal, name, node("le" if steep else goal.conclusion.op, 0, value)),
            *continuous(_along(goal, name, (closed[0], closed[1])), f, name),
            _along(goal, name, (False, False)).showing(rising),
        )
    )


@rule("monotone.concave", "concavity")
def concave(goal: Goal, *, name: str, curved: bool) -> Step:
    """The gap between the sides is concave, and so lies above its chord; strictly, if it is ``curved``."""
    f, domain, inside = gap(goal), _domain(goal, name), _along(goal, name, (False, False))
    require(not any(map(infinity, domain.args)), "the domain is not bounded")
    require(not (curved and any(domain.value)), "an end belongs to the domain")
    relation = "le" if curved else goal.conclusion.op
    ends = [_without(goal, name, node(relation, 0, substitute(f, {name: end}))) for end in domain.args]
    return Step(
        (
            *ends,
            *continuous(_along(goal, name, (True, True)), f, name),
            *left_to_define(inside, derivative(f, name)),
            inside.showing((lt if curved else le)(0, -derivative(f, name, 2))),
        )
    )


@rule("monotone.divide")
def divide(goal: Goal, *, name: str, point: Expr) -> Step:
    """A variable is at a point, below it or above it."""
    domain, point = _domain(goal, name), scalar(goal, point)
    require(name not in point.free, "the point moves with the variable")
    (low, high), (low_closed, high_closed), whole = domain.args, domain.value, domain.op == "integers"
    pieces = [interval(low, point, closed=(low_closed, False), integers=whole)] * (point is not low)
    pieces += [interval(point, high, closed=(False, high_closed), integers=whole)] * (point is not high)
    at = _over(goal, name, domain).fixing({name: point})
    return Step((*left_to_define(goal, point), at, *(_over(goal, name, piece) for piece in pieces)))


@rule("monotone.confine")
def confine(goal: Goal, *, name: str, domain: Expr, dropped: Sequence[Expr]) -> Step:
    """Give a variable another range that it is shown to lie in, and drop the listed hypotheses.

    This turns a hypothesis into a bound, or relaxes an integer to a real number.
    """
    _domain(goal, name)
    domain = term(goal, domain, "domain")
    require(domain.op in SCALAR_DOMAINS and name not in domain.free, "not a range for the variable")
    kept = Goal(goal.variables, tuple(h for h in goal.hypotheses if h not in dropped), goal.conclusion)
    return Step((goal.showing(all_of(membership(goal.variable(name), domain))), _over(kept, name, domain)))


@rule("monotone.factor", "simplification")
def factor(goal: Goal, *, scale: Expr, large: Expr, small: Expr = ZERO, through: str | None = None) -> Step:
    """The gap between the sides is a scale times a difference, and each of these has the sign that it needs.

    ``through`` names an increasing function, such as the logarithm, to apply to both ends of the difference.
    """
    f, (scale, large, small) = gap(goal), (scalar(goal, e) for e in (scale, large, small))
    same = goal.showing(eq(f, scale * (large - small)))
    if through is not None:
        require(through in FUNCTIONS and FUNCTIONS[through].direction > 0, "not an increasing function")
        small, large = node(through, small), node(through, large)
    signs = (goal.showing(node(goal.conclusion.op, *sides)) for sides in ((ZERO, scale), (small, large)))
    return Step((same, *signs))
