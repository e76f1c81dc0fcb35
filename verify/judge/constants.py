"""The statements whose truth brackets the best constant of a bound."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge.kernel import require
from verify.language.logic import normal
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, le, lt, num


def _is_factor(e: Expr) -> bool:
    return not e.free and not e.shape and decide(lt(0, e)) is Outcome.TRUE


def _without_factors(e: Expr) -> Expr:
    if _is_factor(e):
        return num(1)
    if e.op == "div" and _is_factor(e.args[1]):
        return _without_factors(e.args[0])
    if e.op == "mul" and any(map(_is_factor, e.args)):
        return _without_factors(e.args[_is_factor(e.args[0])])
    return e


def bound_at(statement: Statement, numbers: Mapping[str, Fraction]) -> Statement:
    """A bound at fixed numbers, with the positive constant factors of its larger side left out."""
    require(numbers.keys() <= statement.domains.keys(), "a number is fixed that is no variable")
    fixed = statement.core().fixing({name: num(value) for name, value in numbers.items()})
    claim = normal(fixed.conclusion)
    require(claim.op in ("lt", "le") and not any(map(infinity, claim.args)), "the conclusion is no bound")
    kept = tuple(h for h in fixed.hypotheses if h.free or decide(h) is not Outcome.TRUE)
    return Statement(fixed.variables, kept, le(claim.args[0], _without_factors(claim.args[1])))


def with_constant(bound: Statement, constant: Expr) -> Statement:
    left, right = bound.conclusion.args
    return bound.showing(le(left, constant if right is num(1) else constant * right))
