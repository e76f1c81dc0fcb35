"""Tail probabilities: by an exponential that bounds the indicator, and for a normal law."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from verify.judge.kernel import Goal, Proof
from verify.judge.rules.conditions import is_inequality
from verify.language.calculus import derivative
from verify.language.errors import NoDerivative, Undecided, Undefined
from verify.language.rewrite import core, rebuild, unguarded
from verify.language.tree import Expr, eq, le, lt, node, num, total, walk
from verify.prove.chains import Move, following, with_lemma
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.scalars.algebra import ask_z3
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.scalars.signs import Signs


def _excesses(event: Expr) -> list[Expr]:
    """Terms of which one is not negative where the event happens."""
    if event.op == "or":
        return [e for part in event.args for e in _excesses(part)]
    if not is_inequality(event):
        return []
    level, x = event.args
    return [x.args[0] - level, -x.args[0] - level] if x.op == "abs" else [x - level]


def _rates(probability: Expr, bound: Expr, excess: Expr) -> Iterator[Expr]:
    """The best rate is the slope of -log(bound) against the level, as some parameter moves both."""
    x, law, _ = probability.args
    for e in (e for e in unguarded(bound) if e.op == "exp"):
        for name in sorted((e.free & excess.free) - law.free - {x.value}):
            with suppress(NoDerivative, Undecided, Undefined):
                rate = Algebra().simplified(derivative(e.args[0], name) / derivative(excess, name))
                if x.value not in rate.free:
                    yield rate


def _by_majorant(goal: Goal, prover: Prover, mean: Expr, rate: Expr) -> Proof | None:
    probability, bound = goal.conclusion.args
    move = "integrals.compare", {"parts": [mean, probability], "weights": [num(1), num(-1)], "level": num(0)}

    def pointwise(g: Goal) -> Proof | None:
        moves = [("logic.lemmas", {"statements": [le(0, rate)]}), ("induction.generalise", {"parts": [rate]})]
        return following(prover, g, moves, lambda wider: ask_z3(wider, prover, 50))

    def compared(g: Goal) -> Proof | None:
        return following(prover, g, [("logic.forget", {"kept": list(goal.hypotheses)}), move], pointwise)

    def bounded(g: Goal) -> Proof | None:
        return with_lemma(g, le(probability, mean), compared, lambda wider: ask_z3(wider, prover, 20))

    return following(prover, goal, [("logic.lemmas", {"statements": [le(mean, bound)]})], bounded)


@tactic(118, Cost.MODERATE)
def chernoff(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op != "le" or claim.args[0].op != "expect" or "exp" not in claim.args[1].ops:
        return None
    probability, bound = claim.args
    x, law, body = probability.args
    if body.op != "piecewise" or body.args[::2] != (num(1), num(0)) or "expect" in bound.ops:
        return None
    excesses = _excesses(body.args[1])
    for rate in list(_rates(probability, bound, excesses[0]))[:2] if excesses else ():
        mean = core(rebuild(probability, [x, law, total(node("exp", rate * e) for e in excesses)]))
        if proof := prover.within(prover.remaining * 7 // 8, partial(_by_majorant, goal, prover, mean, rate)):
            return proof
    return None


def _standardised(goal: Goal, prover: Prover, ratio: Expr) -> Proof | None:
    top, bottom = ratio.args
    signs = [c for c in (lt(0, ratio), le(0, ratio)) if Signs(goal).holds(c)][:1]

    def cancelled(g: Goal) -> Proof | None:
        for e in (e for e in walk(g.conclusion) if e.op in ("erf", "erfc") and bottom.value in e.free):
            if bottom.value not in (argument := Algebra().simplified(e.args[0])).free:
                return following(
                    prover, g, [("logic.rewrite", {"old": e.args[0], "new": argument})], cancelled
                )
        for e in (e for e in unguarded(g.conclusion) if e.op == "piecewise" and bottom.value in e.free):
            options = (
                following(prover, g, [("logic.rewrite", {"old": e, "new": v})], cancelled)
                for v in e.args[::2]
            )
            return next(filter(None, options), None)
        return prover.prove(g)

    def substituted(g: Goal) -> Proof | None:
        s = g.variable(g.variables[-1][0])
        kept = [h for h in g.hypotheses if h.free == {s.value}]
        moves: list[Move] = [
            ("logic.rewrite", {"old": top, "new": s * bottom}),
            ("logic.forget", {"kept": kept}),
        ]
        return following(prover, g, moves, cancelled)

    facts = [*signs, eq(top, ratio * bottom)]
    moves: list[Move] = [
        ("logic.lemmas", {"statements": facts}),
        ("induction.generalise", {"parts": [ratio]}),
    ]
    return following(prover, goal, moves, substituted)


@tactic(125, Cost.MODERATE)
def standard_scores(goal: Goal, prover: Prover) -> Proof | None:
    """A normal tail depends on the ratio of a level to a deviation, which becomes the variable."""
    claim = goal.conclusion
    if not is_inequality(claim) or claim.ops.isdisjoint(("erf", "erfc")) or len(claim.free) != 2:
        return None
    ratios = (
        e for e in walk(claim) if e.op == "div" and {a.op for a in e.args} == {"var"} and e.free == claim.free
    )
    if goal.hypotheses or (ratio := next(ratios, None)) is None:
        return None
    return prover.within(prover.remaining * 7 // 8, partial(_standardised, goal, prover, ratio))
