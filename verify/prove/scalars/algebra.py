"""Goals that hold by expansion, by signs, or by real algebra."""

from __future__ import annotations

from contextlib import suppress
from typing import get_args

from verify.estimate.questions import counterexample
from verify.evaluate.smt.axioms import definition
from verify.evaluate.smt.smt import Solver
from verify.judge.kernel import Goal, Proof
from verify.judge.rules.conditions import is_comparison
from verify.language.errors import TooCostly, Undefined
from verify.language.tree import Expr, walk
from verify.prove.engine import Cost, Prover, tactic
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.scalars.signs import RELATIONS

FIELD = frozenset(["num", "var", "add", "sub", "mul", "div", "neg"])
MAX_SIZE = 4000


def _scalar(claim: Expr) -> bool:
    """Whether a conclusion has a part that is about scalars."""
    if claim.op in ("and", "or", "not"):
        return any(map(_scalar, claim.args))
    return (claim.op in RELATIONS and not claim.args[0].shape) or claim.op in ("is_integer", "false")


@tactic(60)
def signs(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if not _scalar(claim) or claim.op == "false" or claim.size > MAX_SIZE:
        return None
    prover.spend(1 + claim.size // 8)
    return prover.by(goal, "algebra.signs")


@tactic(300)
def identity(goal: Goal, prover: Prover) -> Proof | None:
    if goal.conclusion.op not in ("eq", "le") or not is_comparison(goal.conclusion):
        return None
    prover.spend(min(goal.conclusion.size // 30, 100))
    with suppress(TooCostly, Undefined):
        if Algebra().is_zero(goal.conclusion.args[0] - goal.conclusion.args[1]):
            return prover.by(goal, "identities.equal")
    return None


def _abstracted(goal: Goal) -> list[Expr]:
    """The scalar function values that z3 can only treat as unknowns."""
    return [
        e for e in walk(*goal.formulas, *goal.domains.values())
        if e.kind == "number" and not e.shape and e.op not in FIELD and e.op != "oo"
        and (e.op == "floor" or not definition(e))
        and not (e.op == "pow" and e.args[1].op == "num" and e.args[1].value.denominator == 1)
    ]  # fmt: skip


def ask_z3(goal: Goal, prover: Prover, steps: int) -> Proof | None:
    """Ask in the ways that could help, from the plainest, each with this many steps."""
    if sum(e.size for e in goal.formulas) > MAX_SIZE or ("z3", goal) in prover.exhausted:
        return None
    unknowns = _abstracted(goal)
    whole = not goal.ops.isdisjoint(["integers", "floor", "is_integer"])
    for rich in (False, True) if unknowns else (False,):
        status = "unknown"
        for solver in get_args(Solver):
            if (solver == "smt" and status == "sat") or (solver == "integers" and not whole):
                continue
            if solver == "integers" and unknowns and not rich:
                continue
            if prover.remaining < steps:
                return None
            # Only nlsat is complete, so only nlsat gains much from a long run.
            allowed = steps if solver == "nlsat" else min(steps, 400)
            answer = counterexample(goal, solver, allowed, rich=rich)
            prover.spend(5 + min(answer.steps, allowed))
            status = answer.status
            if status == "unsat":
                return prover.by(goal, "algebra.z3", solver=solver, steps=allowed, laws=answer.laws)
            if status == "sat" and answer.roundable:
                break
    if status == "sat":
        prover.exhausted.add(("z3", goal))
    return None


def _for_z3(claim: Expr) -> bool:
    return _scalar(claim) or claim.op == "exists" or (claim.op == "not" and claim.args[0].op == "defined")


@tactic(400)
def real_algebra(goal: Goal, prover: Prover) -> Proof | None:
    return ask_z3(goal, prover, 50) if _for_z3(goal.conclusion) else None


@tactic(590, Cost.MODERATE)
def more_real_algebra(goal: Goal, prover: Prover) -> Proof | None:
    return ask_z3(goal, prover, 400) if _for_z3(goal.conclusion) else None


@tactic(900, Cost.HEAVY)
def most_real_algebra(goal: Goal, prover: Prover) -> Proof | None:
    return ask_z3(goal, prover, 1500) if _for_z3(goal.conclusion) else None
