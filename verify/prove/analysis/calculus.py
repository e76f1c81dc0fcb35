"""Infima at stationary points, and Taylor's theorem for functions that the hypotheses describe."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import permutations
from typing import Any

from verify.judge.kernel import Goal, Proof
from verify.judge.rules.conditions import is_comparison
from verify.language.calculus import derivative
from verify.language.errors import NoDerivative, Undecided
from verify.language.rewrite import core, fresh, substitute, unguarded
from verify.language.tree import Expr, node, var, walk
from verify.prove.analysis.integrals import parts_of
from verify.prove.analysis.primitives import end_value
from verify.prove.chains import following, then
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.sequences.invariants import fixed_points
from verify.prove.sequences.steps import Steps


def _least_values(goal: Goal, part: Expr) -> Iterator[dict[str, Any]]:
    x = fresh(part.args[0], goal.domains)
    body = substitute(part.args[3], {part.args[0].value: x})
    with suppress(NoDerivative):
        for point in fixed_points(x, x + derivative(body, x.value)):
            yield {"value": core(substitute(body, {x.value: point})), "point": point}
    for upper, side in ((True, "-"), (False, "+")):
        with suppress(Undecided):
            if (value := end_value(goal, body, x, part.args[1 + upper], side, plain=False)) is not None:
                yield {"value": value, "upper": upper}


@tactic(117)
def infima(goal: Goal, prover: Prover) -> Proof | None:
    if "inf" not in goal.conclusion.ops:
        return None
    for part in parts_of(goal, lambda e: e.op == "inf")[:1]:
        prover.spend(20)
        for data in _least_values(goal, part):
            attempt = partial(prover.by, goal, "calculus.infimum", data, part=part)
            if proof := prover.within(prover.remaining * 2 // 3, attempt):
                return proof
    return None


@tactic(448, Cost.MODERATE)
def mean_values(goal: Goal, prover: Prover) -> Proof | None:
    """Two values of a function are related through a derivative of which something is assumed everywhere."""
    claim = goal.conclusion
    if "call" not in claim.ops or not is_comparison(claim):
        return None
    for h in (h for h in goal.hypotheses if h.op == "forall" and h.args[1].op == "reals"):
        for slope in (e for e in walk(h) if e.op == "diff" and e.args[1] is h.args[0] and "call" in e.ops):
            for data in _expansions(goal, slope):
                attempt = partial(
                    then, prover, goal, ("calculus.taylor", data), partial(_at_the_mean, prover, h), -1
                )
                if proof := prover.within(prover.remaining // 2, attempt):
                    return proof
    return None


def _expansions(goal: Goal, slope: Expr) -> Iterator[dict[str, Any]]:
    """The function or a lower derivative at two points. The claim has more derivatives at the centre."""
    x, _, f = slope.args
    places: dict[tuple[int, Expr], None] = {}
    for e in unguarded(goal.conclusion):
        inner = e.args[2] if e.op == "diff" else e
        if inner.op == f.op == "call" and inner.args[0] is f.args[0]:
            places[e.value or 0, e.args[1]] = None
    z = fresh(var("z"), goal.domains)
    points = [p for order, p in places if not order]
    for a, b in list(permutations(points, 2))[:6]:
        if all((k, a) in places for k in range(1, slope.value)):
            function = node("lambda", z, substitute(f, {x.value: z}))
            yield {"function": function, "centre": a, "point": b, "order": slope.value}


def _at_the_mean(prover: Prover, universal: Expr, goal: Goal) -> Proof | None:
    def general(g: Goal) -> Proof | None:
        parts = [e for f in g.formulas for e in unguarded(f) if e.op in ("call", "diff")]
        move = "induction.generalise", {"parts": list(dict.fromkeys(parts))}
        return then(prover, g, move, Steps(prover).finish)

    uses = [(universal, [goal.variable(goal.variables[-1][0])])]
    return following(
        prover, goal, [("quantifiers.instances", {"uses": uses}), ("logic.normalise", None)], general
    )
