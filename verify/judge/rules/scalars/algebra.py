"""Identities, signs and real algebra."""

from __future__ import annotations

from typing import Any

from verify.evaluate.smt import smt
from verify.judge.kernel import Goal, Step, require, rule
from verify.judge.rules.logic import defined
from verify.language.logic import normal
from verify.language.tree import Expr
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.scalars.signs import Signs


def left_to_define(goal: Goal, *expressions: Expr, known: Signs | None = None) -> tuple[Goal, ...]:
    """As ``logic.defined``, less what signs settle. Each condition is defined if those before it hold."""
    subgoals = defined(goal, *expressions)
    if not subgoals:
        return ()
    known = known or Signs(goal)
    return tuple(g for g in subgoals if not known.holds(normal(g.conclusion)))


@rule("algebra.identity", "algebraic identity")
def identity(goal: Goal, _: Any) -> Step:
    """The two sides have the same normal form, and both are defined."""
    claim = goal.conclusion
    require(claim.op in ("eq", "le") and not claim.args[0].shape, "not a scalar equation")
    require(Algebra().is_zero(claim.args[0] - claim.args[1]), "the sides differ")
    return Step(left_to_define(goal, claim))


@rule("algebra.signs", "signs")
def signs(goal: Goal, _: Any) -> Step:
    """The conclusion follows from the signs of terms and factors wherever it is defined, and it is."""
    known = Signs(goal)
    require(known.holds(normal(goal.conclusion)), "the signs do not show it")
    return Step(left_to_define(goal, goal.conclusion, known=known))


@rule("algebra.z3", "real algebra")
def z3(goal: Goal, data: tuple[Any, bool, int]) -> Step:
    """No admissible point makes the conclusion false, and it is defined. The data is an ``smt.Method``."""
    solver, rich, steps = data
    # To z3 a limit of 0 is no limit.
    require(solver in ("nlsat", "smt", "integers") and steps > 0, "no such way to ask z3")
    answer = smt.counterexample(goal, smt.Method(solver, rich, steps), patience=10)
    require(answer.status == "unsat", f"z3 answers {answer.status}")
    return Step(left_to_define(goal, goal.conclusion), ("z3",), answer.rounded)
