"""Weighted means of any number of terms, against one another and against greatest entries."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TypeAlias

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.language.calculus import derivative
from verify.language.domains import interval
from verify.language.errors import NoDerivative
from verify.language.rewrite import core, fresh, replace, substitute
from verify.language.tree import Expr, infinity, num, var, walk
from verify.prove.arrays.citing import Finish, by_law, citing
from verify.prove.engine import Cost, GiveUp, Prover, tactic
from verify.prove.scalars.algebra import ask_z3, identity
from verify.symbolic.scalars.signs import RELATIONS

Pairs: TypeAlias = list[tuple[Expr, Expr]]

MAX_EXTREMES = 5
MAX_COMBINATIONS = 12
_NOT_FOR_Z3 = ("forall", "exists", "defined", "root")


def _ground(goal: Goal, op: str, *formulas: Expr) -> list[Expr]:
    """The greatest entries, or the sums over entries, whose length is a variable."""
    found = (e for e in walk(*formulas) if e.op == op and not e.shape and e.free <= goal.domains.keys())
    if op == "largest":
        return [e for e in found if e.args[0].shape[0].free and e.ops.isdisjoint(["svals", "eigvals"])]
    return [e for e in found if e.args[2].free and "entry" in e.ops and "sum" not in e.args[3].ops]


def _stated(goal: Goal) -> list[Expr]:
    return [core(fact) for fact in goal.facts()]


def _linear(goal: Goal, e: Expr) -> tuple[Pairs, Expr] | None:
    """An expression as multiples of sums, and a rest."""
    names: dict[Expr, Expr] = {}
    for whole in _ground(goal, "sum", e):
        names[whole] = fresh(var("σ"), {*goal.domains, *(x.value for x in names.values())})
    flat, zeros = replace(e, names), {x.value: num(0) for x in names.values()}
    try:
        pairs = [(core(derivative(flat, x.value)), whole) for whole, x in names.items()]
    except NoDerivative:
        return None
    if not pairs or any(c.free & zeros.keys() for c, _ in pairs):
        return None
    return pairs, core(substitute(flat, zeros))


def _units(goal: Goal) -> Iterator[Pairs]:
    """Ways to write 1 as a sum, such as that of the entries of a probability vector."""
    for fact in _stated(goal):
        if (
            fact.op == "eq"
            and not fact.args[0].shape
            and (found := _linear(goal, fact.args[0] - fact.args[1]))
        ):
            pairs, rest = found
            if rest.op == "num" and rest.value:
                yield [(core(-c / rest), whole) for c, whole in pairs]


def _combinations(goal: Goal, prover: Prover) -> Iterator[tuple[Pairs, bool]]:
    """Combinations that may be nonnegative, or zero, term by term, and would bear on the conclusion."""
    claim, units = goal.conclusion, list(_units(goal))
    sums = _ground(goal, "sum", claim)
    hints = (core(h) for h in prover.hints if h.kind == "number")
    gaps = [(h, False) for h in hints if not set(sums).isdisjoint(_ground(goal, "sum", h))]
    if claim.op in RELATIONS and not claim.args[0].shape and not any(map(infinity, claim.args)):
        gaps.append((claim.args[1] - claim.args[0], claim.op == "eq"))
    gaps += [
        (s - other, True) for s in sums for other in _ground(goal, "sum", *goal.hypotheses) if other is not s
    ]
    gaps += [(s, False) for s in sums]
    tops = [top for top in _ground(goal, "largest", *goal.formulas) if top.args[0].op != "var"]
    for s in sums:
        for top in (top for top in tops if "tabulate" in top.ops):
            gaps.append((top + s if top.args[0].op == "neg" else top - s, False))
    for gap, vanishes in gaps:
        if found := _linear(goal, gap):
            pairs, rest = found
            for unit in [[]] if rest is num(0) else units:
                yield [*pairs, *((core(rest * c), whole) for c, whole in unit)], vanishes


def _close(prover: Prover, goal: Goal) -> Proof | None:
    return ask_z3(goal, prover, min(50 if prover.cost is Cost.CHEAP else 200, prover.remaining // 2 + 1))


def _by_extremes(prover: Prover, finish: Finish, goal: Goal, *, named: bool) -> Proof | None:
    """Bound entries by the greatest entries in the goal, and perhaps name the indices of those."""
    vectors = [top.args[0] for top in _ground(goal, "largest", goal.conclusion, *_stated(goal))]

    def bounded(wider: Goal) -> Proof | None:
        laws = [
            ("entry-bound", (v, wider.variable(name)))
            for v in vectors
            for name, domain in wider.variables
            if domain is interval(0, core(v.shape[0] - 1), integers=True)
        ]
        return citing(wider, prover, laws, finish)

    return citing(goal, prover, [("greatest-entry", (v,)) for v in vectors if named], bounded)


def _identity(prover: Prover, goal: Goal) -> Proof | None:
    """The normal form splits a power of a product only if no factor can vanish, so a law does that."""
    powers = (e for e in walk(goal.conclusion) if e.op == "pow" and e.args[0].op == "mul" and e.args[1].free)
    power = next((e for e in powers if e.free <= goal.domains.keys()), None)
    proof = identity(goal, prover)
    if proof is not None or power is None:
        return proof
    (a, b), r = power.args[0].args, power.args[1]
    data = {"old": power, "new": a**r * b**r}
    equal, rest = apply("logic.rewrite", goal, data).subgoals
    second = _identity(prover, rest)
    first = second and by_law(equal, prover, "power-of-product", a, b, r)
    return Proof("logic.rewrite", data, (first, second)) if first and second else None


def _combine(prover: Prover, waiting: list[tuple[Pairs, bool]], goal: Goal) -> Proof | None:
    """Add each combination whose general term z3 can bound, until it sees the conclusion."""
    for place, (sums, vanishes) in enumerate(waiting):
        data = {"sums": sums, "vanishes": vanishes}
        try:
            each, ends, last = apply("averages.combination", goal, data).subgoals
        except Refused:
            continue
        first = _identity(prover, each)
        if first is None and not vanishes and not prover.looks_false(each):
            first = _by_extremes(prover, partial(_close, prover), each, named=False)
        if first and (middle := prover.prove(ends)):
            rest = _close(prover, last) or _combine(prover, waiting[place + 1 :], last)
            return rest and Proof("averages.combination", data, (first, middle, rest))
    return None


def _exhibit(prover: Prover, goal: Goal) -> Proof | None:
    """Try each index of the goal as the witness, and leave the claim about it to z3."""
    for name, domain in goal.variables:
        if domain is goal.conclusion.args[1]:
            body, inside = apply("logic.exhibit", goal, {"value": goal.variable(name)}).subgoals
            prover.spend(15)
            first = ask_z3(body, prover, 50)
            if first and (second := prover.prove(inside)):
                return Proof("logic.exhibit", {"value": goal.variable(name)}, (first, second))
    return None


@tactic(194)
def extreme_index(goal: Goal, prover: Prover) -> Proof | None:
    """An index with some property is sought among those of the greatest entries."""
    claim = goal.conclusion
    if claim.op != "exists" or claim.args[1].op != "integers" or "entry" not in claim.ops:
        return None
    if not 0 < len(_ground(goal, "largest", claim, *_stated(goal))) <= MAX_EXTREMES:
        return None
    if proof := _by_extremes(prover, partial(_exhibit, prover), goal, named=True):
        return proof
    raise GiveUp


@tactic(195)
def averages(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.ops.isdisjoint(["entry", "largest"]) or not claim.ops.isdisjoint(_NOT_FOR_Z3):
        return None
    if not 0 < len(_ground(goal, "largest", claim, *_stated(goal))) <= MAX_EXTREMES:
        return None
    close = partial(_close, prover)

    def attempts() -> Proof | None:
        if not _ground(goal, "sum", claim):
            bounded = _by_extremes(prover, close, goal, named=False)
            return bounded or _by_extremes(prover, close, goal, named=True)
        # Identities are the cheapest to try.
        waiting = sorted(_combinations(goal, prover), key=lambda data: not data[1])[:MAX_COMBINATIONS]
        return _by_extremes(prover, partial(_combine, prover, waiting), goal, named=True)

    return prover.within(prover.remaining * 2 // 3, attempts)
