"""Comparisons that are linear in means, by conditioning once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.noise.conditioning import compared, rescaled
from verify.language.classes import CLASSES, ORACLES
from verify.language.errors import Undecided, Undefined
from verify.language.means import averaged
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, eq, integer, le, node, num, product, total, walk
from verify.prove.analysis.integrals import outermost
from verify.prove.chains import then
from verify.prove.engine import Prover, tactic
from verify.prove.noise.forms import ZERO, Forms, expanded, mentions
from verify.prove.noise.invariants import invariant
from verify.prove.optimisation.orthant import Split
from verify.prove.optimisation.steps import certificates
from verify.symbolic.noise.chains import MAX_AHEAD, Chain
from verify.symbolic.scalars.field import Algebra

Using = Sequence[tuple[Expr, Expr]]


def over_classes(goal: Goal, e: Expr) -> bool:
    return any(goal.domains[name].op in CLASSES for name in e.free & goal.domains.keys())


def vectors(goal: Goal, *expressions: Expr) -> list[Expr]:
    """The variables and the answers of oracles, with points measured from a minimiser if there is one."""
    found = (e for e in walk(*expressions) if len(e.shape) == 1 and e.op in ("var", *ORACLES))
    best = next((h.args[0] for h in goal.hypotheses if h.op in ("minimises", "solves")), None)
    return [
        e if best is None or e.op in ("grad", "image") or e.shape != best.shape else e - best
        for e in found
        if e.free <= goal.domains.keys() and e is not best
    ]


def weight_of(fields: dict[str, Any], terms: Any) -> Expr:
    """A weight in a certificate over classes, relative to that of its conclusion."""

    def written(weight: Any) -> Expr:
        return total(
            product([num(c), *(u**k for (u, _), k in zip(fields["units"], powers, strict=True) if k)])
            for c, powers in weight
        )

    return core(Algebra().simplified(core(written(terms) / written(fields["multiples"][0]))))


def _controlled(
    goal: Goal, prover: Prover, chain: Chain, claim: Expr, fields: dict[str, Any]
) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Controls, and a certificate for what they leave.

    The search pretends that each draw is orthogonal to the past and no longer than its mean square allows.
    The weights of those pretended facts are the controls.
    """
    draws = chain.drawn_in(claim)
    idle = [(node("zeros", *z.shape), ZERO) for z, _ in draws]
    bare = apply("noise.condition", goal, fields | {"controls": idle}).subgoals[0]
    pretended: dict[Expr, tuple[int, Expr | None]] = {}
    claim, variances, _ = rescaled(chain, claim)
    for i, (z, _) in enumerate(draws):
        pretended[core(le(node("dot", z, z), variances[i]))] = i, None
        for v in vectors(bare, claim):
            if v.shape == z.shape and not mentions(v, (later for later, _ in draws[i:])):
                pretended[eq(node("dot", z, v), 0)] = i, v
    powers = any(e.op == "pow" and e.args[1].free for e in walk(claim))
    origin = fields["clock"] if powers and fields["clock"].free else None
    gap = claim.args[1] - claim.args[0]
    claim = core(substitute(claim, {s.value: ZERO for s in chain.steps if not s.shape}))
    if not Algebra().is_zero(gap - claim.args[1] + claim.args[0]):
        raise Undecided("a running sum does not cancel")
    search = Goal(bare.variables, tuple(h for h in bare.hypotheses if "expect" not in h.ops), claim)
    for found in certificates(search.assuming(*pretended), origin, prover):
        controls, facts = list(idle), []
        kept = [c for c in found["conditions"] if c not in pretended]
        for law, places, which, terms in found["facts"]:
            condition = found["conditions"][places[0]] if law in ("holds", "minimum") else None
            if condition not in pretended:
                facts.append(
                    (law, places if condition is None else [kept.index(condition), *places[1:]], which, terms)
                )
                continue
            (i, across), weight = pretended[condition], weight_of(found, terms)
            u, q = controls[i]
            controls[i] = (u, weight) if across is None else (u + (weight if which else -weight) * across, q)
        yield fields | {"controls": controls}, found | {"conditions": kept, "facts": facts}


def _over_classes(
    goal: Goal, prover: Prover, chain: Chain, claim: Expr, fields: dict[str, Any]
) -> Proof | None:
    try:
        for data, rest in _controlled(goal, prover, chain, claim, fields):

            def weigh(step: Goal, rest: dict[str, Any] = rest) -> Proof | None:
                return prover.by(step, "optimisation.weigh", rest)

            if proof := then(prover, goal, ("noise.condition", data), weigh):
                return proof
    except Split as split:
        data = {"condition": split.condition}
        cases = apply("logic.cases", goal, data).subgoals
        proofs = [
            conditioned(g, prover, fields["using"]) if i < 2 else prover.prove(g) for i, g in enumerate(cases)
        ]
        return Proof("logic.cases", data, tuple(filter(None, proofs))) if all(proofs) else None
    return None


def conditioned(goal: Goal, prover: Prover, using: Using = ()) -> Proof | None:
    """From the earliest state that the conclusion mentions, or from the start of a short run."""
    try:
        chain, claim = compared(goal, using)
        clock = core(Algebra().simplified(chain.earliest(claim)))
        clock = ZERO if clock.op == "num" and clock.value <= MAX_AHEAD else clock
        claim, fields = chain.read(claim, clock), {"clock": clock, "using": list(using)}
        claim = chain.at_start(claim) if clock is ZERO else claim
        if over_classes(goal, claim) and all(len(z.shape) == 1 for z, _ in chain.drawn_in(claim)):
            return _over_classes(goal, prover, chain, claim, fields)
        if any(law.op == "drawn" for law in chain.laws.values()):
            fields["controls"] = Forms(goal, chain, prover).controls(claim.args[1] - claim.args[0])
        fields["invariant"] = invariant(goal, chain, prover)
    except (Refused, Undecided, Undefined):
        return None
    # Without a draw, the claim would have to hold of every state, which is plain or is false.
    share = prover.remaining if chain.drawn_in(claim) else 150
    return prover.within(share, partial(prover.by, goal, "noise.condition", fields))


@tactic(119)
def scalar_draws(goal: Goal, prover: Prover) -> Proof | None:
    """Take a random number out of the inner products under a mean, where the tables cannot reach it."""
    for binder in outermost(goal.conclusion) if "expect" in goal.conclusion.ops else ():
        laws, body = averaged(binder) if binder.op == "expect" else ([], binder)
        numbers = [z for z, law in laws if not z.shape and law.op in ("normal", "uniform")]
        for old in reversed(list(walk(body))) if numbers and "fvar" not in body.ops else ():
            square = old.op == "pow" and old.args[0].op == "fro" and (integer(old.args[1]) or 1) % 2 == 0
            inner = square or (old.op in ("dot", "matmul") and not old.shape)
            if inner and mentions(old, numbers) and (new := expanded(old)) is not old:
                return prover.by(goal, "integrals.inside", binder=binder, old=old, new=new)
    return None
