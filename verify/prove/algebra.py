"""Equations that hold by expansion."""

from __future__ import annotations

from verify.judge.kernel import Goal, Proof
from verify.prove.engine import Prover, tactic


@tactic(300)
def identity(goal: Goal, prover: Prover) -> Proof | None:
    return prover.by(goal, "algebra.identity") if goal.conclusion.op in ("eq", "le") else None
