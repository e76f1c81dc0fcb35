"""Identities between rational functions."""

from __future__ import annotations

from typing import Any

from verify.evaluate.algebra import Algebra
from verify.judge.kernel import Goal, Step, require, rule
from verify.judge.rules.logic import defined


@rule("algebraic identity")
def identity(goal: Goal, _: Any) -> Step:
    """The two sides have the same normal form, and both are defined."""
    claim = goal.conclusion
    require(claim.op in ("eq", "le") and not claim.args[0].shape, "not a scalar equation")
    require(Algebra().is_zero(claim.args[0] - claim.args[1]), "the sides differ")
    return Step(defined(goal, claim))
