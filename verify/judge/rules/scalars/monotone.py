"""Inequalities from the signs of derivatives, and the steps that prepare for them.

Throughout, f is the larger side of the conclusion less the smaller, and x is one scalar variable.
"""

from __future__ import annotations

from typing import Any

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.scalars.algebra import left_to_define
from verify.language.calculus import CONTINUOUS, derivative
from verify.language.domains import SCALAR_DOMAINS, interval, membership
from verify.language.rewrite import substitute
from verify.language.tree import Expr, all_of, infinity, le, lt, node, num, walk
from verify.symbolic.scalars.normal_form import NormalForm


def is_inequality(claim: Expr) -> bool:
    return claim.op in ("lt", "le") and not any(side.shape or infinity(side) for side in claim.args)


def gap(goal: Goal) -> Expr:
    """f, which is defined exactly where the conclusion is."""
    require(is_inequality(goal.conclusion), "not an inequality between scalars")
    small, large = goal.conclusion.args
    return large if small is num(0) else large - small


def is_last(goal: Goal, name: str) -> bool:
    """Whether a variable is a scalar that no domain mentions, so that it could be declared last."""
    scalar = name in goal.domains and goal.domains[name].op in SCALAR_DOMAINS
    return scalar and not any(name in domain.free for domain in goal.domains.values())


def _over(goal: Goal, name: str, domain: Expr) -> Goal:
    """The goal with another domain for x."""
    require(is_last(goal, name) and name not in domain.free, "the variable is not free to move")
    others = tuple(pair for pair in goal.variables if pair[0] != name)
    return Goal((*others, (name, domain)), goal.hypotheses, goal.conclusion)


def _along(goal: Goal, name: str, closed: tuple[bool, bool]) -> Goal:
    """The goal for all real x between the ends of its domain, without the hypotheses about x."""
    require(is_last(goal, name), "the variable is not free to move")
    free = Goal(goal.variables, tuple(h for h in goal.hypotheses if name not in h.free), goal.conclusion)
    return _over(free, name, interval(*goal.domains[name].args, closed=closed))


def _without(goal: Goal, name: str, claim: Expr) -> Goal:
    """A claim about the other variables, wherever the domain of x is not empty."""
    line, domain = _along(goal, name, (False, False)), goal.domains[name]
    known = domain.free and not any(map(infinity, domain.args))
    nonempty = [(le if all(domain.value) else lt)(*domain.args)] if known else []
    return Goal(line.variables[:-1], (*line.hypotheses, *nonempty), claim)


def continuous(line: Goal, f: Expr, name: str) -> tuple[Goal, ...]:
    """Subgoals by which f is defined and continuous in x over its domain."""
    moving = [e for e in walk(f) if name in e.free]
    require(all(e.op in CONTINUOUS and not e.shape for e in moving), "the function may jump")
    bases = [e.args[0] for e in moving if e.op == "pow" and name in e.args[1].free]
    return (*left_to_define(line, f), *(line.showing(lt(0, base)) for base in bases))


@rule("monotone.slope", "monotonicity")
def slope(goal: Goal, data: tuple[str, int, bool, bool]) -> Step:
    """By the mean value theorem, f is least at one end if it rises away from that end.

    The data are x; the end, 0 for the lower; whether f is taken there as a limit; and whether it is the
    slope, and not the value at the end, that makes a strict inequality strict.
    """
    name, side, as_limit, steep = data
    f = gap(goal)
    require(is_last(goal, name) and side in (0, 1), "no such end")
    end, closed = goal.domains[name].args[side], list(goal.domains[name].value)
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
def concave(goal: Goal, data: tuple[str, bool]) -> Step:
    """A concave function lies above its chord. With the flag, strictly so between the ends."""
    name, curved = data
    f, inside, domain = gap(goal), _along(goal, name, (False, False)), goal.domains[name]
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


def _at(goal: Goal, name: str, point: Expr) -> Goal:
    return _over(goal, name, goal.domains[name]).fixing({name: point})


@rule("monotone.divide")
def divide(goal: Goal, data: tuple[str, Expr]) -> Step:
    """x is at a point, below it or above it."""
    name, point = data[0], term(goal, data[1])
    require(is_last(goal, name) and name not in point.free and not point.shape, "no such point")
    domain = goal.domains[name]
    (low, high), (low_closed, high_closed), whole = domain.args, domain.value, domain.op == "integers"
    below = interval(low, point, closed=(low_closed, False), integers=whole)
    above = interval(point, high, closed=(False, high_closed), integers=whole)
    pieces = (_over(goal, name, piece) for piece in (below, above))
    return Step((*left_to_define(goal, point), _at(goal, name, point), *pieces))


@rule("monotone.interior")
def interior(goal: Goal, name: str) -> Step:
    """x is at an end of its domain, or strictly between them."""
    require(is_last(goal, name), "the variable is not free to move")
    domain = goal.domains[name]
    ends = [_at(goal, name, end) for end, closed in zip(domain.args, domain.value, strict=True) if closed]
    return Step((*ends, _over(goal, name, node(domain.op, *domain.args, value=(False, False)))))


@rule("monotone.confine")
def confine(goal: Goal, data: tuple[str, Expr, list[int]]) -> Step:
    """Give x another domain that it is shown to lie in, and drop the listed hypotheses.

    This turns a hypothesis into a bound, or relaxes an integer to a real number.
    """
    name, domain, dropped = data[0], term(goal, data[1], "domain"), data[2]
    require(domain.op in SCALAR_DOMAINS, "not a scalar domain")
    kept = tuple(h for i, h in enumerate(goal.hypotheses) if i not in dropped)
    moved = _over(Goal(goal.variables, kept, goal.conclusion), name, domain)
    return Step((goal.showing(all_of(membership(goal.variable(name), domain))), moved))


def _scalars(goal: Goal, data: Any) -> list[Expr]:
    found = [term(goal, e) for e in data]
    require(len(found) == 2 and not any(e.shape for e in found), "expected two scalars")
    return found


def _same(goal: Goal, difference: Expr) -> None:
    require(NormalForm(goal, difference).is_zero(difference), "the expressions differ")


@rule("monotone.factor", "simplification")
def factor(goal: Goal, data: tuple[Expr, Expr]) -> Step:
    """f is a product of two factors, and each satisfies the inequality."""
    f, (first, second) = gap(goal), _scalars(goal, data)
    _same(goal, f - first * second)
    signs = (goal.showing(node(goal.conclusion.op, 0, e)) for e in (first, second))
    return Step((*left_to_define(goal, f), *signs))


@rule("monotone.logarithms", "simplification")
def logarithms(goal: Goal, data: tuple[Expr, Expr]) -> Step:
    """f is the second of two positive numbers less the first, and their logarithms are in that order."""
    f, (small, large) = gap(goal), _scalars(goal, data)
    _same(goal, f - (large - small))
    ordered = node(goal.conclusion.op, node("log", small), node("log", large))
    return Step((*left_to_define(goal, f), *map(goal.showing, (lt(0, small), lt(0, large), ordered))))
