"""Case splits on absolute values, signs, extrema, piecewise definitions and residues."""

from __future__ import annotations

from functools import partial
from math import lcm

from verify.judge.kernel import Goal, Proof
from verify.judge.rules.scalars.branches import BRANCHING, MAX_MODULUS, branches
from verify.language.errors import TooCostly, Undefined
from verify.language.rewrite import unguarded
from verify.language.tree import Expr, num, walk
from verify.prove.engine import Cost, Prover, tactic
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.scalars.signs import Signs

MAX_BRANCHING = 6


def _branching(goal: Goal) -> list[Expr]:
    """The scalars given by cases that the conclusion always evaluates, the outermost first."""
    claim = goal.conclusion
    if claim.ops.isdisjoint(BRANCHING) or claim.op not in ("lt", "le", "eq", "ne"):
        return []
    return [e for e in unguarded(claim) if e.op in BRANCHING and not e.shape]


@tactic(150)
def settled(goal: Goal, prover: Prover) -> Proof | None:
    """Remove a case distinction of which only one case can occur."""
    parts = _branching(goal)[: 4 * MAX_BRANCHING]
    known = Signs(goal) if parts else None
    for part in parts:
        prover.spend(1)
        if known is not None and len(branches(part, known)) == 1:
            attempt = partial(prover.by, goal, "branches.split", part=part, guarded=True)
            return prover.within(prover.remaining * 3 // 4, attempt)
    return None


@tactic(640)
def split(goal: Goal, prover: Prover) -> Proof | None:
    """First without the conditions of the cases, as for |u| <= c, where they would only get in the way."""
    parts = _branching(goal)
    for guarded in (False, True) if 0 < len(parts) <= MAX_BRANCHING else ():
        attempt = partial(prover.by, goal, "branches.split", part=parts[0], guarded=guarded)
        if proof := prover.within(prover.remaining * 2 // 3, attempt):
            return proof
    return None


def _period(goal: Goal, name: str) -> int:
    """A modulus for the variable that would remove a floor, a test of integrality or a power of -1."""
    algebra, found = Algebra(), 1
    for e in walk(*goal.formulas):
        if name in e.free and e.op in ("floor", "is_integer"):
            form = algebra.form(e.args[0])
            found = lcm(found, *(int(c.q) for c in form.top.coeffs() if form.bottom.is_one()))
        elif name in e.free and e.op == "pow" and e.args[0] is num(-1):
            found = lcm(found, 2)
    return found


@tactic(660, Cost.MODERATE)
def residues(goal: Goal, prover: Prover) -> Proof | None:
    if goal.conclusion.op not in ("lt", "le", "eq", "ne", "is_integer", "not", "false"):
        return None
    for name, domain in goal.variables:
        # After a split the variable has a hypothesis that m q + r is an integer.
        done = any(
            h.op == "is_integer" and h.free == {name} and h.args[0].op == "add" for h in goal.hypotheses
        )
        try:
            modulus = _period(goal, name) if domain.op == "integers" and not done else 1
        except (TooCostly, Undefined):
            return None
        if 1 < modulus <= MAX_MODULUS:
            attempt = partial(prover.by, goal, "branches.residues", name=name, modulus=modulus)
            return prover.within(prover.remaining // 2, attempt)
    return None
