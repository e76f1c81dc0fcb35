"""Rewriting beneath an expectation or a limit."""

from __future__ import annotations

from functools import partial, reduce

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.analysis.binders import OPEN
from verify.judge.rules.analysis.pointwise import multiplied_out
from verify.language.domains import interval
from verify.language.rewrite import canonical, core, fresh, replace
from verify.language.tree import Expr, eq, lt, node, var, walk
from verify.prove.chains import Move, following, then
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
            move = "integrals.inside", {"binder": mean, "old": old, "new": new}
            if replace(body, {old: new}) is not body and (proof := _rewritten(goal, move, lemmas, prover)):
                return proof
    return None


def _rewritten(goal: Goal, move: Move, lemmas: list[Expr], prover: Prover) -> Proof | None:
    try:
        same, rest = apply(move[0], goal, move[1]).subgoals
    except Refused:
        return None
    first = prover.by(same, "logic.lemmas", statements=lemmas)
    second = first and prover.prove(rest)
    return Proof(*move, (first, second)) if first and second else None


def _increasing(hypothesis: Expr) -> Expr | None:
    """If a hypothesis says that f is strictly increasing: that f keeps the signs of differences."""
    f = next((e for e in walk(hypothesis) if e.op == "fvar" and not e.args), None)
    if f is None or hypothesis.op != "forall":
        return None
    s, t = (fresh(var(name), [f.value]) for name in "st")
    at_s, at_t = node("call", f, s), node("call", f, t)
    above = node("forall", t, interval(s, closed=OPEN), lt(at_s, at_t))
    if canonical(hypothesis) is not canonical(node("forall", s, interval(), above)):
        return None
    kept = eq(node("sign", at_s - at_t), node("sign", s - t))
    return node("forall", s, interval(), node("forall", t, interval(), kept))


@tactic(25)
def signs_of_differences(goal: Goal, prover: Prover) -> Proof | None:
    """Under a mean, f(a) - f(b) has the sign of a - b if f increases."""
    if goal.conclusion.op == "and" or not {"expect", "sign", "call"} <= goal.conclusion.ops:
        return None
    for law in (e for e in map(_increasing, goal.hypotheses) if e is not None):
        for mean in (e for e in walk(goal.conclusion) if e.op == "expect" and e.free <= goal.domains.keys()):
            for e in walk(mean):
                sides = e.args[0].args if e.op == "sign" and e.args[0].op == "sub" else ()
                if sides and all(side.op == "call" and side.args[0].value in law.free for side in sides):
                    new = node("sign", sides[0].args[1] - sides[1].args[1])
                    if proof := _by_law(goal, prover, law, {"binder": mean, "old": e, "new": new}):
                        return proof
    return None


def _by_law(goal: Goal, prover: Prover, law: Expr, data: dict[str, Expr]) -> Proof | None:
    def instance(g: Goal) -> Proof | None:
        points = g.conclusion.args[1].args[0].args
        moves = [
            ("logic.lemmas", {"statements": [node("defined", p) for p in points]}),
            ("quantifiers.instances", {"uses": [(law, points)]}),
        ]
        return following(prover, g, moves, prover.prove)

    def same(g: Goal) -> Proof | None:
        return following(prover, g, [("logic.lemmas", {"statements": [law]})], instance)

    return then(prover, goal, ("integrals.inside", data), same)


@tactic(130)
def stein(goal: Goal, prover: Prover) -> Proof | None:
    """For a function variable, which no table of moments knows."""
    claim = goal.conclusion
    if claim.op != "eq" or claim.args[0].op != "expect" or "call" not in claim.args[0].ops:
        return None
    return prover.within(prover.remaining * 3 // 4, lambda: prover.by(goal, "pointwise.stein"))


def _factors(e: Expr) -> list[Expr]:
    return [f for a in e.args for f in _factors(a)] if e.op == "matmul" and len(e.shape) == 2 else [e]


@tactic(119)
def sandwiches(goal: Goal, prover: Prover) -> Proof | None:
    """Under a mean, u vᵀ A w zᵀ is an outer product weighted by a quadratic form."""
    if not {"expect", "outer", "matmul"} <= goal.conclusion.ops:
        return None
    for mean in (e for e in walk(goal.conclusion) if e.op == "expect" and e.free <= goal.domains.keys()):
        for old in (e for e in walk(mean.args[2]) if e.op == "matmul" and len(e.shape) == 2):
            left, *between, right = _factors(old)
            if left.op == right.op == "outer" and mean.args[0].value in left.free & right.free:
                (u, v), (w, z) = left.args, right.args
                middle = reduce(Expr.__matmul__, between or [node("eye", *v.shape)])
                new = node("dot", v, middle @ w) * node("outer", u, z)
                attempt = partial(prover.by, goal, "integrals.inside", binder=mean, old=old, new=new)
                return prover.within(prover.remaining * 3 // 4, attempt)
    return None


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
