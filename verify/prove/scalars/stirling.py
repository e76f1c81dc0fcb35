"""Bounds on log Γ and its derivatives, from the law of Stirling's series."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from verify.evaluate.smt.axioms import LAWS
from verify.judge.kernel import Goal, Proof, apply
from verify.language.logic import normal
from verify.language.tree import Expr, le, node, num
from verify.prove.chains import following
from verify.prove.engine import Prover

_SERIES = sorted(((s, m) for s in (-1, 0, 1, 2, 4) for m in range(6)), key=lambda p: max(p[0], 0) + p[1])


def replacements(goal: Goal, gap: Expr, value: Expr, weight: Expr) -> Iterator[tuple[Any, list[Expr]]]:
    """Weighted sums that put a series in the place of a value, the shortest first, with the law's operands.

    If the value g has the weight c in the gap f, and c (g - S) > 0, then f > f + c (S - g), which has no g.
    """
    for operands in ([value, num(shift), num(terms)] for shift, terms in _SERIES):
        for fact in LAWS["stirling", 3](*operands):
            bound = fact.args[1]
            above = bound.args[1] is value
            rest = le(0, gap + weight * (bound.args[not above] - value))
            denial = normal(goal.conclusion, negated=True)
            terms = [(weight if above else -weight, [bound]), (num(1), [rest]), (num(1), [denial])]
            yield ("squares.weighted", {"terms": terms}), operands


def guard(operands: list[Expr]) -> Expr:
    """That the series is taken on the positive axis."""
    return LAWS["stirling", 3](*operands)[0].args[0].args[0]


def by_the_law(goal: Goal, prover: Prover, operands: list[Expr]) -> Proof | None:
    """The comparison that the law states, once its guards are shown."""

    def detached(g: Goal) -> Proof | None:
        last = g.hypotheses[-1]
        if last.op != "or":
            return prover.by(g, "logic.assumption") or prover.by(g, "logic.conflict", hypothesis=last)
        data = {"hypothesis": last}
        premises = [detached(case) for case in apply("logic.alternatives", g, data).subgoals]
        return Proof("logic.alternatives", data, tuple(filter(None, premises))) if all(premises) else None

    guards = [guard(operands), node("defined", operands[0])]
    moves = [("logic.lemmas", {"statements": guards}), ("algebra.laws", {"laws": [("stirling", operands)]})]
    return following(prover, goal, moves, detached)
