"""Induction on an integer variable, with invariants and a starting point found by sampling."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import TypeAlias
from weakref import WeakKeyDictionary

from verify.evaluate.point.ball import Point
from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.conditions import is_comparison
from verify.judge.rules.sequences.induction import RANGED
from verify.language.domains import bounds
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, all_of, integer, num, var, walk
from verify.prove.chains import following, then
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.ranges import first_integer, peel
from verify.prove.sequences.indexed import (
    as_unknowns,
    bounds_on,
    indexed,
    is_sequence,
    preparation,
)
from verify.prove.sequences.invariants import extremal, fails, settings, shifted, simple_bounds, with_tails

# Where a step is tried, counted from the first index. Those before the last failure become separate cases.
OFFSETS = (5000, 150, 60, 25, 12, 6, 4, 3, 2, 1, 0)
FEW_CASES = 25
MAX_NESTING = 2
MAX_UNKNOWNS = 6
NUDGE = Fraction(1, 10**40)

# Invariants, and the claim to show by induction, which is the conclusion or is stronger.
Plan: TypeAlias = tuple[tuple[Expr, ...], Expr]

_running: WeakKeyDictionary[Prover, tuple[str, ...]] = WeakKeyDictionary()


def _first(goal: Goal, name: str) -> Expr | None:
    """The best lower bound on the variable."""
    n, found = var(name), []
    for h in (*bounds(n, goal.domains[name]), *goal.hypotheses):
        if h.op in ("lt", "le") and h.args[1] is n and name not in h.args[0].free:
            found.append(core(h.args[0] + 1) if h.op == "lt" else h.args[0])
    literal = [k for e in found if (k := integer(e)) is not None]
    return next((e for e in found[::-1] if e.free), num(max(literal)) if literal else None)


def _extreme_points(step: Goal, unknowns: list[str], point: Point) -> Iterator[Point]:
    """The unknowns at, between and far beyond their bounds."""
    if not unknowns:
        yield point
        return
    name = unknowns[0]
    ends = [core(substitute(e, point)) for _, e in bounds_on(step, name) if e.free <= point.keys()]
    ends = list(dict.fromkeys(ends))[:4]
    values = [end + side * NUDGE for end in ends for side in (-1, 1)]
    if any(h.op == "eq" for h, _ in bounds_on(step, name)):
        values = ends
    values += [(ends[0] + ends[-1]) / 2] if ends[1:] else [num(k) for k in (0, -1, 1, -1000, 1000)]
    for value in values:
        chosen = {**point, name: core(value)}
        if not any(name in h.free and fails(h, chosen, None) for h in step.hypotheses):
            yield from _extreme_points(step, unknowns[1:], chosen)


def _cases_needed(
    goal: Goal, name: str, first: Expr, invariants: list[Expr], prover: Prover, *, guessed: bool
) -> int | None:
    """How many early values must be left out for the step to look true, if any number will do."""
    try:
        data = {"name": name, "first": first, "invariants": invariants}
        _, step = preparation(apply("induction.induct", goal, data).subgoals[0], prover)
    except Refused:
        return None
    unknowns = [other for other in step.domains if other not in goal.domains]
    if len(unknowns) > MAX_UNKNOWNS:
        return None
    actual = extremal(goal, all_of([*invariants, goal.conclusion]))
    points, needed = settings(goal, {name}, 2), None
    for offset in OFFSETS:
        for setting in points:
            point = {**setting, name: core(substitute(first + offset, setting))}
            if point[name].free:
                return 0
            if any(fails(h, point, None) for h in step.hypotheses):
                continue
            extremes = islice(_extreme_points(step, unknowns, point), 12)
            if any(fails(step.conclusion, p, prover, 1000) for p in extremes):
                return needed
            if guessed and offset < OFFSETS[0] and fails(actual, point, prover, 8000):
                return needed
        needed = offset if offset < OFFSETS[0] else None
    return 0


def _strengthenings(goal: Goal, name: str, first: Expr, given: list[Expr], prover: Prover) -> Iterator[Plan]:
    claim = goal.conclusion
    if given:
        yield tuple(given), claim
    yield (), claim
    simple = [e for e in simple_bounds(goal, name, first, prover) if e is not claim]
    signs = [e for e in simple if num(0) in e.args]
    for chosen in (signs, *([*signs, e] for e in simple if e not in signs), simple):
        yield (*given, *chosen), claim
    if indexed(claim):
        yield from ((tuple(signs * ("product" in claim.ops)), e) for e in with_tails(goal, name, prover))
        yield from ((tuple(simple), e) for e in shifted(goal, name))


def _by_induction(goal: Goal, name: str, prover: Prover) -> Proof | None:
    # A lemma about the same terms does not pass from n + 1 to n, so it is shown again as an invariant.
    given = [h for h in goal.hypotheses if name in h.free and indexed(h)]
    kept = [h for h in goal.hypotheses if h not in given]
    bare = replace(goal, hypotheses=tuple(kept))
    first = _first(bare, name)
    if first is None:
        return None
    start = first_integer(goal.domains[name])

    def attempt(plan: Plan, cases: int) -> Proof | None:
        invariants, claim = plan

        def induct(g: Goal) -> Proof | None:
            data = {
                "name": name,
                "first": core(first + cases) if cases else first,
                "invariants": list(invariants),
            }
            return then(prover, g, ("induction.induct", data), partial(as_unknowns, prover))

        def strengthened(g: Goal) -> Proof | None:
            if claim is goal.conclusion:
                return induct(g)
            lemma = all_of([*(e for e in invariants if num(0) in e.args), claim])
            shown, used = apply("logic.lemmas", g, {"statements": [lemma]}).subgoals
            last = as_unknowns(prover, used)
            proof = last and induct(shown)
            return Proof("logic.lemmas", {"statements": [lemma]}, (proof, last)) if proof and last else None

        def peeled(g: Goal) -> Proof | None:
            count = (integer(first) or 0) + cases - (start or 0)
            return then(prover, g, peel(g, name, count), strengthened, -1) if cases else strengthened(g)

        moves = [("logic.forget", {"kept": kept})] * bool(given)
        return prover.within(prover.remaining * 3 // 4, partial(following, prover, goal, moves, peeled))

    tried: dict[Plan, int | None] = {}
    for plan in _strengthenings(bare, name, first, given, prover):
        if plan in tried:
            continue
        guessed = plan != ((), goal.conclusion)
        cases = _cases_needed(bare.showing(plan[1]), name, first, list(plan[0]), prover, guessed=guessed)
        tried[plan] = cases = None if cases and (start is None or first.free) else cases
        if cases is not None and cases <= FEW_CASES and (proof := attempt(plan, cases)):
            return proof
    postponed = [(plan, cases) for plan, cases in tried.items() if cases and cases > FEW_CASES]
    return next(filter(None, (attempt(*pair) for pair in sorted(postponed, key=lambda p: p[1]))), None)


def _induction(goal: Goal, places: list[Expr], prover: Prover, *, again: bool = False) -> Proof | None:
    claim, running = goal.conclusion, _running.get(prover, ())
    if len(running) >= MAX_NESTING or claim.size > 400:
        return None
    if not (is_comparison(claim) or claim.op in ("defined", "is_integer", "eq", "or")):
        return None
    sizes = frozenset().union(*(d.free for d in goal.domains.values() if d.shape))
    names = [n for n, d in reversed(goal.variables) if d.op == "integers" and n not in sizes]
    for name in [n for n in names if any(n in e.free for e in places) and (again or n not in running)][:2]:
        _running[prover] = (*running, name)
        try:
            proof = prover.within(prover.remaining * 3 // 4, partial(_by_induction, goal, name, prover))
        finally:
            _running[prover] = running
        if proof is not None:
            return proof
    return None


def _moves_alone(e: Expr) -> bool:
    """Whether the terms stay the same as the range grows."""
    return e.args[-2].free.isdisjoint(e.args[-1].free - {v.value for v in e.args[: 1 + (e.op == "recur")]})


@tactic(370)
def over_ranges(goal: Goal, prover: Prover) -> Proof | None:
    parts = indexed(goal.conclusion)
    places = [e.args[-2] for e in parts if e.op in RANGED and _moves_alone(e)]
    places += (e.args[1] for e in parts if is_sequence(goal, e))
    return _induction(goal, places, prover) if places else None


@tactic(371)
def over_rates(goal: Goal, prover: Prover) -> Proof | None:
    """The expansion of a map that is iterated any number of times."""
    claim = goal.conclusion
    if claim.op != "bigO" or any(h.op == "bigO" for h in goal.hypotheses):
        return None
    counts = [e.args[4] for e in indexed(claim.args[2]) if e.op == "recur"]
    for name in [e.value for e in counts if e.op == "var" and e is not claim.args[0]][:1]:
        if (first := _first(goal, name)) is not None:
            attempt = partial(prover.by, goal, "induction.induct", name=name, first=first)
            return prover.within(prover.remaining * 3 // 4, attempt)
    return None


@tactic(375)
def over_recurrences(goal: Goal, prover: Prover) -> Proof | None:
    """A function of which the hypotheses say something at every index."""
    if not any(h.op == "forall" and h.args[1].op == "integers" and "call" in h.ops for h in goal.hypotheses):
        return None
    return _induction(goal, [e.args[1] for e in indexed(goal.conclusion) if e.op == "call"], prover)


@tactic(570, Cost.MODERATE)
def over_exponents(goal: Goal, prover: Prover) -> Proof | None:
    if "integers" not in goal.ops or indexed(goal.conclusion) or not is_comparison(goal.conclusion):
        return None
    places = [e.args[-1] for e in walk(goal.conclusion) if e.op in ("pow", "gamma", "binomial")]
    return prover.within(prover.remaining // 2, partial(_induction, goal, places, prover, again=True))
