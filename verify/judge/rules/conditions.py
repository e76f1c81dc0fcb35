"""Tests of form and side conditions that rules of every subject share."""

from __future__ import annotations

from flint import fmpq_mat

from verify.judge.kernel import Goal, Refused, require, term
from verify.judge.rules.logic import defined
from verify.language.calculus import continuity
from verify.language.logic import normal
from verify.language.tree import Expr, infinity
from verify.symbolic.scalars.rewriting import Instances, Rewriting
from verify.symbolic.scalars.signs import RELATIONS, Signs


def is_comparison(e: Expr) -> bool:
    """Whether a condition compares two finite scalars."""
    return e.op in RELATIONS and not e.args[0].shape and not any(map(infinity, e.args))


def is_inequality(claim: Expr) -> bool:
    return claim.op in ("lt", "le") and is_comparison(claim)


def is_definite(gram: fmpq_mat) -> bool:
    """Whether a matrix is symmetric and positive definite. Elimination without fractions gives its minors."""
    if gram != gram.transpose():
        return False
    order, _, _, upper = gram.numer_denom()[0].fflu()
    return bool(order.is_one()) and all(upper[i, i] > 0 for i in range(gram.nrows()))


def left_to_define(goal: Goal, *expressions: Expr, known: Signs | None = None) -> tuple[Goal, ...]:
    """As ``logic.defined``, less what signs settle. Each condition is defined if those before it hold."""
    subgoals = defined(goal, *expressions)
    if not subgoals:
        return ()
    known = known or Signs(goal)
    return tuple(g for g in subgoals if not known.holds(normal(g.conclusion)))


def scalar(goal: Goal, e: Expr) -> Expr:
    """As ``kernel.term``, for a single number."""
    require(not e.shape, "expected a scalar")
    return term(goal, e)


def rewriting(goal: Goal, identities: Instances, *about: Expr) -> Rewriting:
    """The field of a certificate's identities. Its ``conditions`` and that ``about`` is defined are left."""
    listed = [(name, [scalar(goal, e) for e in scalars]) for name, scalars in identities]
    return Rewriting(goal, *about, instances=listed)


def continuous(line: Goal, f: Expr, name: str) -> tuple[Goal, ...]:
    """Subgoals by which f is defined and continuous in a variable over its domain."""
    if (needed := continuity(f, name)) is None:
        raise Refused("the function may jump")
    return (*left_to_define(line, f), *map(line.showing, needed))
