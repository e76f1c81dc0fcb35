"""What a witness with members of classes leaves to the provers: hypotheses about every point."""

from __future__ import annotations

from verify.judge.kernel import Goal, Proof
from verify.language.members import MEMBERS
from verify.prove.engine import GiveUp, Prover, tactic


@tactic(1)
def given_members(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.ops.isdisjoint(MEMBERS):
        return None
    prover.spend(5)
    proof = prover.by(goal, "members.evaluate")
    if proof is None and claim.op == "and":
        proof = prover.by(goal, "logic.split")
    elif proof is None:
        proof = prover.by(goal, "members.evaluate", formulas=True)
    if proof is None:
        raise GiveUp
    return proof
