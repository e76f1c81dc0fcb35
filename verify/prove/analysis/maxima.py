"""Means of finite sums, and of greatest entries, which a sum of exponentials bounds."""

from __future__ import annotations

from functools import partial

from verify.judge.kernel import Goal, Proof
from verify.language.rewrite import core, fresh, rebuild
from verify.language.tree import infinity, le, lt, node, num, var, walk
from verify.prove.analysis.integrals import parts_of
from verify.prove.arrays.citing import citing
from verify.prove.chains import Move, following, then, with_lemma
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.ranges import first_integer, peel
from verify.prove.scalars.algebra import ask_z3


@tactic(123, Cost.MODERATE)
def sums_under_means(goal: Goal, prover: Prover) -> Proof | None:
    if not {"expect", "sum"} <= goal.conclusion.ops:
        return None
    for part in parts_of(goal, lambda e: e.op == "expect" and e.args[2].op == "sum" and not e.shape)[:1]:
        if not any(map(infinity, part.args[2].args[1:3])) and part in walk(goal.conclusion):
            return prover.within(
                prover.remaining * 3 // 4, partial(prover.by, goal, "integrals.linear", part=part)
            )
    return None


def _by_exponentials(goal: Goal, prover: Prover) -> Proof | None:
    """With m the bound, max v ≤ m + (Σ exp(λ(vᵢ - m)) - 1)/λ, and that sum has mean 1 at λ m = 2 log n."""
    top, bound = goal.conclusion.args
    x, law, largest = top.args
    v, i = largest.args[0], fresh(var("i"), {e.value for e in walk(top)} | set(goal.domains))
    both, size = v.op == "abs", v.shape[0]
    entry = node("entry", v.args[0] if both else v, i)
    rate = 2 * node("log", 2 * size if both else size) / bound
    term = node("exp", rate * (entry - bound))
    term = term + node("exp", rate * (-entry - bound)) if both else term
    mean = core(rebuild(top, [x, law, node("sum", i, 0, size - 1, term)]))
    algebra = partial(ask_z3, prover=prover, steps=60)

    def at_the_top(g: Goal) -> Proof | None:
        whole = next(e for e in walk(g.conclusion) if e.op == "sum")
        greatest = next(e for e in walk(g.conclusion) if e.op == "largest")

        def named(wider: Goal) -> Proof | None:
            move = "averages.combination", {"sums": [(num(1), whole)], "vanishes": False}
            general = partial(
                then, prover, move=("induction.generalise", {"parts": [rate, bound]}), rest=algebra
            )
            return then(prover, wider, move, general, -1)

        return citing(g, prover, [("greatest-entry", greatest.args)], named)

    data = {"parts": [mean, top], "weights": [num(1), core(-rate)], "level": core(1 - rate * bound)}
    lemma = core(le(rate * top + 1 - rate * bound, mean))
    compared = partial(then, prover, move=("integrals.compare", data), rest=at_the_top)

    def finish(g: Goal) -> Proof | None:
        return then(prover, g, ("induction.generalise", {"parts": [mean, top, rate, bound]}), algebra)

    moves: list[Move] = [("logic.lemmas", {"statements": [core(lt(0, rate))]})]
    bounded = partial(with_lemma, lemma=le(mean, 1), show=prover.prove, rest=finish)
    return following(prover, goal, moves, partial(with_lemma, lemma=lemma, show=compared, rest=bounded))


@tactic(118, Cost.MODERATE)
def greatest_entries(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op != "le" or claim.args[0].op != "expect" or claim.args[0].args[2].op != "largest":
        return None
    vector = claim.args[0].args[2].args[0]
    if "log" not in claim.args[1].ops or "expect" in claim.args[1].ops:
        return None
    size = vector.shape[0]
    if vector.op != "abs" and size.op == "var" and first_integer(goal.domains[size.value]) == 1:
        return prover.by(goal, *peel(goal, size.value, 1))
    return prover.within(prover.remaining * 7 // 8, partial(_by_exponentials, goal, prover))
