"""Takes a goal apart along its connectives and quantifiers."""

from __future__ import annotations

from functools import lru_cache, partial

from verify.estimate.evaluation import evaluating_rule
from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import PRECISIONS, Outcome
from verify.judge.kernel import Goal, Proof, apply
from verify.judge.rules.logic import normalised
from verify.language.calculus import expand_derivatives
from verify.language.definedness import conditions
from verify.language.rewrite import core
from verify.language.tree import Expr, walk
from verify.prove.engine import Cost, GiveUp, Prover, tactic
from verify.prove.ranges import first_integer, last_integer, peel

FEW_CASES = 40
_JUMPS = frozenset(["floor", "sign", "piecewise", "rank"])


def _or_give_up(proof: Proof | None) -> Proof:
    if proof is None:
        raise GiveUp
    return proof


@tactic(10)
def tidy(goal: Goal, prover: Prover) -> Proof | None:
    if normalised(goal) != goal:
        return _or_give_up(prover.by(goal, "logic.normalise"))
    return None


@lru_cache(maxsize=500)
def _decided(hypothesis: Expr) -> Outcome:
    """Every subgoal inherits the hypothesis, and would evaluate it again."""
    return decide(hypothesis)


def _beyond_balls(claim: Expr) -> bool:
    """Whether an equation's sides are balls that overlap. More digits help only to get past a jump."""
    if claim.op != "eq" or evaluating_rule(claim) != "integrals.enclose" or not claim.ops.isdisjoint(_JUMPS):
        return False
    return decide(claim, precisions=PRECISIONS[:1]) is Outcome.UNKNOWN


@tactic(20)
def immediate(goal: Goal, prover: Prover) -> Proof | None:
    proof = prover.by(goal, "logic.assumption")
    if proof is None and not goal.conclusion.free and not _beyond_balls(goal.conclusion):
        proof = prover.by(goal, evaluating_rule(goal.conclusion))
    for hypothesis in goal.hypotheses:
        if proof is None and not hypothesis.free:
            prover.spend(1)
            outcome = _decided(hypothesis)
            if outcome in (Outcome.FALSE, Outcome.UNDEFINED):
                proof = _absurd(goal, prover, hypothesis, outcome is Outcome.UNDEFINED)
    return proof


def _absurd(goal: Goal, prover: Prover, hypothesis: Expr, undefined: bool) -> Proof | None:
    """A hypothesis without variables fails, whatever the others say."""
    data = {"hypothesis": hypothesis, "undefined": undefined}
    (denial,) = apply("logic.conflict", goal, data).subgoals
    proof = prover.by(denial, evaluating_rule(hypothesis)) or prover.by(denial, "logic.forget", kept=[])
    return proof and Proof("logic.conflict", data, (proof,))


@tactic(30)
def decompose(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op in ("and", "forall"):
        return _or_give_up(prover.by(goal, "logic.split" if claim.op == "and" else "logic.introduce"))
    if claim.op == "defined" and claim not in conditions(claim.args[0]):
        return prover.by(goal, "logic.split")
    return None


@tactic(5)
def hinted_lemmas(goal: Goal, prover: Prover) -> Proof | None:
    """Prove the conditions among the hints, in order, each with the earlier ones assumed."""
    hints = prover.hints
    lemmas = [h for h in hints if h.kind == "truth" and h.free <= goal.domains.keys()]
    if not lemmas or prover.depth > 1:
        return None
    prover.hints = tuple(h for h in hints if h not in lemmas)
    try:
        return prover.within(
            prover.remaining * 3 // 4, partial(prover.by, goal, "logic.lemmas", statements=lemmas)
        )
    finally:
        prover.hints = hints


@tactic(50)
def narrow(goal: Goal, prover: Prover) -> Proof | None:
    """Drop what is unrelated to the conclusion. It could only help by being contradictory."""
    if goal.relevant() != goal and goal.conclusion.free:
        proof = prover.by(goal, "logic.forget")
        if proof is None and len(goal.relevant().hypotheses) == len(goal.hypotheses):
            raise GiveUp
        return proof
    return None


@tactic(100)
def derivatives(goal: Goal, prover: Prover) -> Proof | None:
    inner = goal.conclusion.args[0] if goal.conclusion.op == "defined" else goal.conclusion
    if expand_derivatives(inner) is not inner:
        return prover.by(goal, "logic.differentiate")
    for root in (e for e in walk(inner) if e.op == "root") if {"root", "diff"} <= inner.ops else ():
        old = root.args[3]
        if (new := expand_derivatives(old)) is not old:
            return prover.by(goal, "integrals.inside", binder=root, old=old, new=core(new))
    return None


@tactic(90)
def disjunction(goal: Goal, prover: Prover) -> Proof | None:
    """The last part with the others denied, as for an implication; failing that, each other part."""
    if goal.conclusion.op != "or":
        return None
    last = len(goal.conclusion.args) - 1
    proof = prover.within(prover.remaining // 2, lambda: prover.by(goal, "logic.choose", index=last))
    for index in range(last):
        if proof is None:
            proof = prover.within(
                prover.remaining // 4, partial(prover.by, goal, "logic.choose", index=index)
            )
    return proof


@tactic(610)
def alternatives(goal: Goal, prover: Prover) -> Proof | None:
    first = next((h for h in goal.hypotheses if h.op == "or"), None)
    return None if first is None else prover.by(goal, "logic.alternatives", hypothesis=first)


@tactic(620)
def conflicting(goal: Goal, prover: Prover) -> Proof | None:
    if goal.conclusion.op != "false":
        return None
    for h in reversed(goal.hypotheses):
        proof = prover.within(prover.remaining // 2, partial(prover.by, goal, "logic.conflict", hypothesis=h))
        if proof is not None:
            return proof
    return None


@tactic(630, Cost.MODERATE)
def few_values(goal: Goal, prover: Prover) -> Proof | None:
    """Go through the values of an integer variable that has only a few."""
    for name, domain in goal.variables:
        first, last = first_integer(domain), last_integer(domain)
        if first is not None and last is not None and 0 <= last - first < FEW_CASES:
            return prover.by(goal, *peel(goal, name, last - first + 1))
    return None
