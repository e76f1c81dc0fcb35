"""Rewriting beneath an expectation or a limit."""

from __future__ import annotations

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.analysis.pointwise import multiplied_out
from verify.language.rewrite import core, replace
from verify.language.tree import Expr, walk
from verify.prove.engine import Prover, tactic

_RATES = ("limit", "bigO", "littleo", "asymptotic")
MAX_SIZE = 400


@tactic(110)
def hinted_integrand(goal: Goal, prover: Prover) -> Proof | None:
    """Hints that mention a random variable are lemmas about each of its values. The last one rewrites."""
    if not prover.hints or "expect" not in goal.conclusion.ops:
        return None
    names = goal.domains.keys()
    for mean in (e for e in walk(goal.conclusion) if e.op == "expect" and e.free <= names):
        x, _, body = mean.args
        lemmas = [core(h) for h in prover.hints if h.kind == "truth" and h.free - names == {x.value}]
        if lemmas and lemmas[-1].op == "eq":
            old, new = lemmas[-1].args
            changed = replace(body, {old: new})
            if changed is not body and (proof := _rewritten(goal, (mean, changed), lemmas, prover)):
                return proof
    return None


def _rewritten(goal: Goal, data: tuple[Expr, Expr], lemmas: list[Expr], prover: Prover) -> Proof | None:
    try:
        same, rest = apply("pointwise.integrand", goal, data).subgoals
    except Refused:
        return None
    first = prover.by(same, "logic.lemmas", statements=lemmas)
    second = first and prover.prove(rest)
    return Proof("pointwise.integrand", data, (first, second)) if first and second else None


@tactic(130)
def stein(goal: Goal, prover: Prover) -> Proof | None:
    """For a function variable, which no table of moments knows."""
    claim = goal.conclusion
    if claim.op != "eq" or claim.args[0].op != "expect" or "call" not in claim.args[0].ops:
        return None
    return prover.within(prover.remaining * 3 // 4, lambda: prover.by(goal, "pointwise.stein"))


@tactic(118)
def inner_products(goal: Goal, prover: Prover) -> Proof | None:
    """Take the variable of a limit out of inner products and norms, so that what is left is scalar."""
    claim = goal.conclusion
    if claim.ops.isdisjoint(_RATES) or claim.ops.isdisjoint(("dot", "fro")) or claim.size > MAX_SIZE:
        return None
    moving = any(
        e.op in ("dot", "fro") and rate.args[0].value in e.free
        for rate in walk(claim)
        if rate.op in _RATES
        for e in walk(rate)
    )
    if not moving or multiplied_out(claim) is claim:
        return None
    return prover.within(prover.remaining * 3 // 4, lambda: prover.by(goal, "pointwise.bilinear"))
