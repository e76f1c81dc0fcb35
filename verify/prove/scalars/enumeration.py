"""Integer arithmetic over finite ranges, point by point."""

from __future__ import annotations

from verify.judge.kernel import Goal, Proof
from verify.judge.rules.scalars.enumeration import OPERATIONS
from verify.prove.engine import Cost, Prover, tactic

WORK_PER_STEP = 200_000


def _enumerated(goal: Goal, prover: Prover, steps: int) -> Proof | None:
    finite = goal.variables and all(domain.op == "integers" for _, domain in goal.variables)
    if not finite or not goal.ops <= OPERATIONS:
        return None
    prover.spend(steps)
    return prover.by(goal, "enumeration.every_point", work=steps * WORK_PER_STEP)


@tactic(350)
def few_points(goal: Goal, prover: Prover) -> Proof | None:
    return _enumerated(goal, prover, 30)


@tactic(351, Cost.HEAVY)
def many_points(goal: Goal, prover: Prover) -> Proof | None:
    return _enumerated(goal, prover, prover.remaining // 2)
