"""Powers of a contraction factor, against rational bounds."""

from __future__ import annotations

from functools import partial

from verify.judge.kernel import Goal, Proof, apply
from verify.judge.rules.conditions import is_inequality
from verify.language.rewrite import unguarded
from verify.language.tree import Expr, eq, le, lt
from verify.prove.chains import Move, following, with_lemma
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.scalars.algebra import ask_z3


def _bernoulli(prover: Prover, goal: Goal) -> Proof | None:
    """For a positive base b, the reciprocal of bᵐ lies above its tangent at 1."""
    power, tangent = goal.conclusion.args[0].args
    base, m = power.args
    data = {"condition": lt(0, base)}
    positive, zero, *sides = apply("logic.cases", goal, data).subgoals
    lemmas = [le(tangent, base**-m), eq(power * base**-m, 1)]
    algebra = partial(ask_z3, prover=prover, steps=50)
    proofs = [following(prover, positive, [("logic.lemmas", {"statements": lemmas})], algebra), algebra(zero)]
    proofs += map(prover.prove, sides)
    return Proof("logic.cases", data, tuple(filter(None, proofs))) if all(proofs) else None


def _bounded(goal: Goal, prover: Prover, power: Expr, facts: list[Expr]) -> Proof | None:
    base, m = power.args

    def alone(g: Goal) -> Proof | None:
        moves: list[Move] = [("induction.generalise", {"parts": [base]}), ("logic.forget", None)]
        return following(prover, g, [("logic.forget", {"kept": facts}), *moves], partial(_bernoulli, prover))

    def algebra(g: Goal) -> Proof | None:
        return following(
            prover, g, [("induction.generalise", {"parts": [power]})], lambda w: ask_z3(w, prover, 100)
        )

    rest = partial(with_lemma, lemma=le(power * (1 + m * (1 - base)), 1), show=alone, rest=algebra)
    return following(prover, goal, [("logic.lemmas", {"statements": [*facts, le(0, power)]})], rest)


@tactic(423, Cost.MODERATE)
def decaying_powers(goal: Goal, prover: Prover) -> Proof | None:
    """(1 - u)ᵐ is at most 1/(1 + m u)."""
    claim = goal.conclusion
    if not is_inequality(claim) or claim.size > 200 or not claim.ops.isdisjoint(("exp", "log", "sum")):
        return None
    powers = [e for e in unguarded(claim) if e.op == "pow" and e.args[1].free]
    if len(powers) != 1 or powers[0].args[0].op != "sub":
        return None
    base, m = powers[0].args
    facts = [le(0, base), le(base, 1), le(0, m)]
    if any(prover.looks_false(goal.showing(fact)) for fact in facts):
        return None
    return prover.within(prover.remaining * 2 // 3, partial(_bounded, goal, prover, powers[0], facts))
