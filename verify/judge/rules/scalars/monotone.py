"""Inequalities from the signs of derivatives, and the step that prepares for them.

Throughout, f is the larger side of the conclusion less the smaller, and x is one scalar variable.
"""

from __future__ import annotations

from typing import Literal

from verify.judge.kernel import Goal, Step, require, rule
from verify.judge.rules.conditions import continuous, is_inequality, left_to_define, scalar
from verify.language.calculus import derivative
from verify.language.domains import SCALAR_DOMAINS, interval
from verify.language.functions import FUNCTIONS
from verify.language.rewrite import substitute
from verify.language.tree import Expr, eq, infinity, le, lt, node, num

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


def _along(goal: Goal, name: str, closed: tuple[bool, bool]) -> Goal:
    """The goal for all real x between the ends of its domain, declared last and with no hypothesis on it."""
    others = (pair for pair in goal.variables if pair[0] != name)
    variables = (*others, (name, interval(*goal.domains[name].args, closed=closed)))
    return Goal(variables, tuple(h for h in goal.hypotheses if name not in h.free), goal.conclusion)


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
