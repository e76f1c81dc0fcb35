"""Roots of convex sums with any number of terms."""

from __future__ import annotations

from functools import partial

from verify.judge.kernel import Goal, Proof
from verify.language.rewrite import canonical, substitute
from verify.language.tree import Expr, node, num, walk
from verify.prove.chains import Move
from verify.prove.engine import Prover, tactic


def _long_sums(e: Expr, name: str) -> list[Expr]:
    return [part for part in walk(e) if part.op == "sum" and part.args[2].free and name in part.free]


def _points(goal: Goal, root: Expr) -> list[Expr]:
    """The numbers and variables at which the goal evaluates one of the root's sums."""
    name, present = root.args[0].value, {canonical(e) for e in walk(*goal.formulas) if e.op == "sum"}
    leaves = (e for e in walk(goal.conclusion) if e.op in ("num", "var") and not e.shape)
    return [
        point
        for point in leaves
        if point.free <= goal.domains.keys()
        and any(canonical(substitute(s, {name: point})) in present for s in _long_sums(root.args[3], name))
    ]


@tactic(25)
def convex_sum(goal: Goal, prover: Prover) -> Proof | None:
    if "root" not in goal.conclusion.ops or "sum" not in goal.conclusion.ops:
        return None
    roots = (e for e in walk(goal.conclusion) if e.op == "root" and e.free <= goal.domains.keys())
    root = next((e for e in roots if _long_sums(e.args[3], e.args[0].value)), None)
    if root is None:
        return None
    if prover.by(goal.showing(node("defined", root)), "logic.assumption"):
        # The hypotheses say that it exists, and its equation may be all that is needed.
        if goal.conclusion.op == "and":
            return None
        if proof := prover.within(100, partial(prover.by, goal, "roots.name", root=root)):
            return proof
    return prover.by(goal, "roots.unique", root=root, by="form", points=_points(goal, root))


@tactic(370)
def sign_of_a_sum(goal: Goal, prover: Prover) -> Proof | None:
    """That a sum takes a sign somewhere: by one of its terms, or by its first slope, or case by case."""
    claim = goal.conclusion
    if claim.op != "exists" or not _long_sums(claim.args[2], claim.args[0].value):
        return None
    steps: list[Move] = [("convexity.somewhere", {"by": by}) for by in ("one term", "descent")]
    cases = [("logic.alternatives", {"hypothesis": h}) for h in goal.hypotheses if h.op == "or"][:1]
    for rule, data in [*cases, *steps] if claim.args[2].args[-1:] == (num(0),) else [*steps, *cases]:
        if proof := prover.within(prover.remaining * 3 // 4, partial(prover.by, goal, rule, data)):
            return proof
    return None
