"""Claims about vectors and matrices of every size."""

from __future__ import annotations

from functools import partial

from verify.judge.kernel import Goal, Proof
from verify.judge.rules.arrays.matrices import reduced
from verify.language.errors import Undecided, Undefined
from verify.language.shapes import ShapeError
from verify.language.tree import walk
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.solvers.selection import through_scalars
from verify.symbolic.scalars.signs import RELATIONS

WORK_PER_STEP = 150
MAX_SIZE = 60_000


def symbolic_arrays(goal: Goal) -> bool:
    """Whether the goal has an array that is not given by its entries."""
    return any(
        e.shape and e.kind == "number" and (e.op == "var" or any(size.free for size in e.shape))
        for e in walk(*goal.formulas)
    )


def by_traces(goal: Goal, prover: Prover, level: int, steps: int) -> Proof | None:
    claim = goal.conclusion
    if claim.op not in (*RELATIONS, "is_psd", "false") or claim.size > MAX_SIZE or not symbolic_arrays(goal):
        return None
    try:
        scalar, _, work = reduced(goal, level)
    except (ShapeError, Undecided, Undefined):
        prover.spend(40)
        return None
    prover.spend(2 + work // WORK_PER_STEP)
    return None if scalar is None else through_scalars(goal, prover, "matrices.traces", level, steps)


@tactic(200)
def rewriting(goal: Goal, prover: Prover) -> Proof | None:
    return by_traces(goal, prover, 0, 120)


@tactic(208)
def array_alternatives(goal: Goal, prover: Prover) -> Proof | None:
    """An equation between arrays is of no use inside a disjunction."""
    for h in goal.hypotheses:
        if h.op == "or" and any(e.op == "eq" and e.args[0].shape for e in walk(h)) and symbolic_arrays(goal):
            return prover.within(
                prover.remaining * 3 // 4, partial(prover.by, goal, "logic.alternatives", hypothesis=h)
            )
    return None


@tactic(210)
def trace_inequalities(goal: Goal, prover: Prover) -> Proof | None:
    return by_traces(goal, prover, 1, 250)


@tactic(220)
def semidefinite(goal: Goal, prover: Prover) -> Proof | None:
    if goal.conclusion.op != "is_psd" or not symbolic_arrays(goal):
        return None
    return prover.within(prover.remaining // 2, partial(prover.by, goal, "matrices.quadratic_form"))


@tactic(270, Cost.MODERATE)
def more_trace_inequalities(goal: Goal, prover: Prover) -> Proof | None:
    return by_traces(goal, prover, 2, 900)
