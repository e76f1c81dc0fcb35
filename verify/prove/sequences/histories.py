"""Sums and recursions over an arbitrary history, by telescoping and by induction on the length of the run.

A history is a vector, the rows of a matrix or a function of the index. Its size stays as it is, and the
induction is over a new index that runs up to it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from weakref import WeakSet

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.conditions import is_comparison
from verify.judge.rules.sequences.induction import RANGED, index_form, tidied
from verify.language.domains import FUNCTION_DOMAINS, interval
from verify.language.errors import Undecided, Undefined
from verify.language.rewrite import core, fresh, rebuild, replace, substitute, transform, unguarded
from verify.language.shapes import ShapeError, same_size
from verify.language.tree import Expr, le, node, num, var, walk
from verify.prove.chains import following, then, with_lemma
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.sequences.oscillation import by_envelope
from verify.prove.sequences.potentials import Sums, at_length
from verify.prove.sequences.steps import Steps
from verify.prove.sequences.terms import (
    gap,
    is_datum,
    outside_binders,
    reach,
    running,
    slides,
    span,
    states_of,
)

MAX_SIZE = 600
MAX_POTENTIALS = 8

_busy: WeakSet[Prover] = WeakSet()


def _links_terms(e: Expr) -> bool:
    """Whether a formula has two terms of one history, a few places apart, at an index that it binds."""
    data = [a for a in walk(e) if is_datum(a) and not a.args[1].free <= e.free]
    return any(a.args[0] is b.args[0] and gap(a.args[1], b.args[1]) for a in data for b in data)


def _about_a_history(goal: Goal) -> bool:
    claim = goal.conclusion
    if claim.size > MAX_SIZE or claim.ops.isdisjoint(("entry", "call", "system")):
        return False
    if not claim.ops.isdisjoint(("expect", "integral", "limit", "diff")):
        return False
    if any(d.op in FUNCTION_DOMAINS and d.op != "functions" for d in goal.domains.values()):
        return False
    for e in walk(claim):
        moving = e.op == "sum" and not span(e)[1].free <= claim.free
        driven = e.op in RANGED and any(map(is_datum, walk(e)))
        if (e.op == "system" and not e.shape) or (driven and (moving or e.op != "sum" or e.shape)):
            return True
    return any(_links_terms(e) for e in goal.formulas if e.op == "forall" or e is claim)


def _telescoped(goal: Goal, prover: Prover, sums: Sums, potential: Expr) -> Proof | None:
    function = core(node("lambda", sums.k, potential))
    data = {"sums": sums.pairs, "vanishes": goal.conclusion.op == "eq", "function": function}
    each, ends, added, *needs = apply("averages.combination", goal, data).subgoals
    sides = [ends, *needs]
    enough = goal.showing(node(goal.conclusion.op, 0, sums.rest + added.hypotheses[-1].args[0]))
    if any(map(prover.looks_false, (each, enough, *sides))):
        return None
    steps = Steps(prover)
    if not steps.seems_true(enough):
        return None
    step = prover.within(prover.remaining // 2, partial(steps.close, each))
    whole = step and prover.within(prover.remaining * 3 // 4, partial(steps.close, added))
    if step is None or whole is None:
        return None
    others = [proof for side in sides if (proof := prover.prove(side))]
    premises = (step, *others[:1], whole, *others[1:])
    return Proof("averages.combination", data, premises) if len(others) == len(sides) else None


def _distinct(options: Iterator[Expr]) -> Iterator[Expr]:
    seen: set[Expr] = set()
    return (e for e in options if not (e in seen or seen.add(e)))  # type: ignore[func-returns-value]


def by_telescoping(goal: Goal, prover: Prover, *, peel: bool = True) -> Proof | None:
    sums = Sums.of(goal) if is_comparison(goal.conclusion) else None
    if sums is None:
        return None
    if peel and sums.fails_when_empty():
        # The bound has no value for an empty run, so the first terms are taken apart.
        moves = [("induction.unfold", {"part": e, "how": "first"}) for _, e in sums.pairs]
        return following(prover, goal, moves, partial(by_telescoping, prover=prover, peel=False))
    for potential in islice(_distinct(sums.candidates()), MAX_POTENTIALS):
        prover.spend(5)
        with suppress(Refused):
            if proof := _telescoped(goal, prover, sums, potential):
                return proof
    return None


def _invariants(claim: Expr, n: Expr) -> list[list[Expr]]:
    """For a system: the same claim of its other sequences, and of as many later terms as it looks back."""
    run = next((e for e in running(claim) if e.op == "system"), None)
    if run is None:
        return [[]]
    later = [substitute(claim, {n.value: n + i}) for i in range(1, reach(run))]
    others = [replace(claim, {run: e}) for e in states_of(run) if e is not run]
    alone = len(running(claim)) == 1
    options = [later, others, []] if alone else [[], later]
    return [e for i, e in enumerate(options) if e not in options[:i]]


def lengths(goal: Goal) -> list[tuple[str, Expr]]:
    """The integer variables at which a run in the conclusion ends, each with its least value."""
    claim = goal.conclusion
    places = [span(e)[1] for e in running(claim)] + [e.args[1] for e in outside_binders(claim) if is_datum(e)]
    found = []
    for name, domain in reversed(goal.variables):
        if domain.op == "integers" and domain.value[0] and any(name in e.free for e in places):
            found.append((name, domain.args[0]))
    return found


def by_induction(goal: Goal, prover: Prover) -> Proof | None:
    n = fresh(var("n"), {e.value for e in walk(*goal.formulas)} | set(goal.domains))
    for name, first in lengths(goal)[:1]:
        claim = at_length(goal.conclusion, name, n)
        for invariants in _invariants(claim, n):
            attempt = partial(Steps(prover).induction, goal, n, (first, var(name)), claim, invariants)
            if proof := prover.within(prover.remaining * 2 // 3, attempt):
                return proof
    return None


def _as_sum(goal: Goal) -> tuple[Expr, Expr] | None:
    """The norm of a whole history, written with the sum that a shorter run would have."""
    sums = [e for e in running(goal.conclusion) if e.op == "sum"]
    for e in outside_binders(goal.conclusion):
        norm = e.args[0] if e.op == "pow" and e.args[1] is num(2) else e
        if norm.op != "fro" or (v := norm.args[0]).op != "var" or v.shape[1:]:
            continue
        if any(same_size(span(s)[1] - span(s)[0] + 1, v.shape[0]) and v in walk(s) for s in sums):
            k = fresh(var("k"), goal.domains)
            squares = node("sum", k, 0, index_form(v.shape[0] - 1), node("entry", v, k) ** 2)
            return e, node("sqrt", squares) if e is norm else squares
    return None


def _entry_by_entry(h: Expr) -> Expr | None:
    """A bound on the greatest entry or on the sizes of all entries, as one on each entry."""

    def pushed(e: Expr) -> Expr:
        if e.op == "entry" and e.args[0].op in ("abs", "neg"):
            return node(e.args[0].op, pushed(rebuild(e, [*e.args[0].args, *e.args[1:]])))
        return e

    if h.op in ("lt", "le") and h.args[0].op == "largest":
        v, i = h.args[0].args[0], fresh(var("i"), h.free)
        places = interval(0, index_form(v.shape[0] - 1), integers=True)
        return node("forall", i, places, node(h.op, pushed(node("entry", v, i)), h.args[1]))
    return transform(h, pushed) if h.op == "forall" else None


def _by_the_mean(goal: Goal, prover: Prover) -> Proof | None:
    """The least term of a run is at most a mean, whose weights may be those of a sum in the conclusion."""
    claim = goal.conclusion
    for least in unguarded(claim):
        inner = least.args[0].args[0] if least.op == "neg" and least.args[0].op == "largest" else least
        if inner is least or inner.op != "neg" or inner.args[0].op != "tabulate":
            continue
        k, size, body = inner.args[0].args
        last = index_form(size - 1)
        below = (e for d in unguarded(claim) if d.op == "div" for e in running(d.args[1]) if e.op == "sum")
        means = [
            node("sum", k, 0, last, substitute(e.args[3], {e.args[0].value: k}) * body) / e for e in below
        ]
        mean = next(iter(means), node("sum", k, 0, last, body) / index_form(size))
        bounded = partial(with_lemma, lemma=le(least, mean), show=prover.prove, rest=Steps(prover).close)
        return with_lemma(goal, replace(claim, {least: mean}), partial(_argued, prover=prover), bounded)
    return None


def _argued(goal: Goal, prover: Prover) -> Proof | None:
    if tidied(goal) != goal:
        return then(prover, goal, ("induction.tidy", None), partial(_argued, prover=prover))
    if lemmas := [
        e for e in map(_entry_by_entry, goal.hypotheses) if e is not None and e not in goal.hypotheses
    ]:
        return then(
            prover, goal, ("logic.lemmas", {"statements": lemmas}), partial(_argued, prover=prover), -1
        )
    if found := _as_sum(goal):
        move = "logic.rewrite", {"old": found[0], "new": found[1]}
        return then(prover, goal, move, partial(_argued, prover=prover), -1)
    if "largest" in goal.conclusion.ops:
        return _by_the_mean(goal, prover)
    sliding = any(e.op == "sum" and slides(e) for e in running(goal.conclusion))
    ways = [by_induction] if sliding else [by_telescoping, by_induction]
    ways = [by_envelope, by_induction] if "system" in goal.conclusion.ops else ways
    attempts = (prover.within(prover.remaining * 3 // 4, partial(way, goal, prover)) for way in ways)
    return next(filter(None, attempts), None)


def _alone(goal: Goal, prover: Prover) -> Proof | None:
    _busy.add(prover)
    try:
        return prover.within(prover.remaining * 7 // 8, partial(_argued, goal, prover))
    except (Refused, ShapeError, Undecided, Undefined):
        return None
    finally:
        _busy.discard(prover)


@tactic(138, Cost.MODERATE)
def running_signs(goal: Goal, prover: Prover) -> Proof | None:
    """What a root, a logarithm or a quotient needs of the running terms in it."""
    claim = goal.conclusion
    if claim.op not in ("lt", "le", "ne") or num(0) not in claim.args or not running(claim):
        return None
    if prover not in _busy or not is_comparison(claim):
        return None
    return prover.within(prover.remaining // 3, partial(Steps(prover, quick=True).close, goal))


@tactic(139, Cost.MODERATE)
def over_histories(goal: Goal, prover: Prover) -> Proof | None:
    if goal.conclusion.op not in ("lt", "le", "eq") or prover in _busy or not _about_a_history(goal):
        return None
    return _alone(goal, prover)


@tactic(364, Cost.MODERATE)
def geometric_weights(goal: Goal, prover: Prover) -> Proof | None:
    """A bound on a sum of powers times a root or a logarithm, which has no closed form."""
    claim = goal.conclusion
    if claim.op not in ("lt", "le") or prover in _busy or claim.size > MAX_SIZE:
        return None
    for e in running(claim):
        powers = e.op == "sum" and any(p.op == "pow" and p.args[1] is e.args[0] for p in walk(e))
        if powers and not e.ops.isdisjoint(("sqrt", "log")):
            return prover.within(prover.remaining // 2, partial(_alone, goal, prover))
    return None
