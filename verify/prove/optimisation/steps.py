"""Claims about a fixed number of steps, for all parameters, and the side conditions that they leave."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from operator import sub
from typing import Any

from verify.judge.kernel import Goal, Proof
from verify.language.classes import CLASSES, ORACLES
from verify.language.errors import Undecided, Undefined
from verify.language.logic import parts
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, substitute
from verify.language.shapes import same_shape
from verify.language.tree import Expr, le, node, num, walk
from verify.prove.engine import Prover, tactic
from verify.prove.instances import from_instance
from verify.prove.optimisation.identities import Identity, Search, box, degree, shifted
from verify.prove.optimisation.orthant import Orthant, Split
from verify.prove.optimisation.sheets import Sheet, cleared
from verify.prove.solvers.cones import Program, solve
from verify.symbolic.gram import laws
from verify.symbolic.gram.forms import Parameters
from verify.symbolic.gram.norms import normed
from verify.symbolic.gram.reader import PLACES, RUNS, Reader
from verify.symbolic.scalars.field import Algebra

Shares = list[tuple[tuple[Expr, str], Expr]]  # visits to a set, each with its weight

MAX_EXTRA = 3


def about_classes(goal: Goal, e: Expr) -> bool:
    """Whether an expression mentions a member of a class, and nothing random."""
    members = (name for name in e.free if goal.domains[name].op in CLASSES)
    return "fvar" in e.ops and any(members) and "expect" not in e.ops


def indices(goal: Goal, e: Expr) -> list[Expr]:
    """The indices of terms that are not constant, and for a sum the index after its last."""
    found = []
    for part in walk(e):
        if part.op in (*RUNS, "sum") and "fvar" in part.ops and not normed(part):
            last = OPERATORS[part.op].split(part.args)[1][-1]
            if last.free and last.free <= goal.domains.keys() and part.free <= goal.domains.keys():
                found.append(core(last + 1) if part.op == "sum" else last)
    return found


def origins(goal: Goal) -> list[Expr | None]:
    """The indices from which to unroll: the earliest in the conclusion, and the one before it."""
    found, algebra = indices(goal, goal.conclusion), Algebra()
    if not found:
        return [None]
    first = min(found, key=lambda e: algebra.form(e - found[0]).constant() or 0)
    return [algebra.simplified(first), algebra.simplified(first - 1)]


def certificates(goal: Goal, origin: Expr | None, prover: Prover) -> Iterator[dict[str, Any]]:
    """Fields for the rule, from ever more pairs of visits and ever higher degrees."""
    orthant, searches = Orthant(goal), []
    options = laws.alternatives(goal.conclusion)
    for extra in range(1 + (MAX_EXTRA if origin is None else 1)):
        for every_pair in (False, True):
            if not extra:
                sheet = Sheet(orthant, goal, origin)
                scale, gaps = cleared(*(laws.gaps(sheet.reader, c, assumed=False)[0] for c in options))
                more = sheet.gather(every_pair=every_pair)
                prover.spend(2 + len(sheet.known) // 4)
                searches.append(
                    (
                        Search(orthant, [Identity(sheet, {(j,): gap for j, gap in enumerate(gaps)})]),
                        scale,
                        more,
                    )
                )
            search, scale, more = searches[every_pair]
            natural = search.natural(0)
            if extra and not any(natural):
                return
            top, program = tuple(d + extra * bool(d) for d in natural), Program()
            for (j,), terms in search.targets[0].items():
                for powers in box(list(map(sub, top, degree(terms)))):
                    program.positive["y", j, powers] = shifted(terms, powers, 0, -1)
            program.wanted = set(program.positive)
            search.add_right_side(program, 0, top)
            key = (goal, origin, extra, every_pair)
            if key not in prover.exhausted and (solution := solve(program, prover.spend)):
                multiples: list[list[Any]] = [[] for _ in options]
                for name in sorted(program.wanted & solution.multiples.keys()):
                    _, j, powers = name
                    by = search.grading.restored(powers, (1, ("y", j)))
                    multiples[j] += search.weight(scale, by, solution.multiples[name])
                check_edges(orthant, multiples)
                yield search.fields(0, solution, multiples)
            prover.exhausted.add(key)
            if not more:
                break


def check_edges(orthant: Orthant, multiples: list[list[Any]]) -> None:
    """An edge of the parameters on which the conclusion's multiple vanishes is a case of its own."""
    closed = [
        [unit for unit, k in zip(orthant.units, powers, strict=True) if k and not unit.strict]
        for weight in multiples
        for _, powers in weight
    ]
    for unit in min(closed, key=len):
        if unit.edge is not None:
            raise Split(unit.edge)


def directly(goal: Goal, prover: Prover) -> Proof | None:
    """From the inequalities at the points that the conclusion itself visits."""
    for origin in origins(goal):
        try:
            for fields in certificates(goal, origin, prover):
                if proof := prover.by(goal, "optimisation.weigh", **fields):
                    return proof
        except Split as split:
            return prover.by(goal, "logic.cases", condition=split.condition)
        except (Undecided, Undefined):
            continue
    return None


@tactic(22)
def instance(goal: Goal, prover: Prover) -> Proof | None:
    """A universal hypothesis at a visited point, or at an index of a stream."""
    if "fvar" not in goal.conclusion.ops or goal.ops.isdisjoint([*CLASSES, "streams"]):
        return None
    for h in goal.hypotheses:
        if h.op == "forall" and h.args[2].op in (goal.conclusion.op, "and") and h.args[0].op == "var":
            x, _, body = h.args
            for value in dict.fromkeys(
                [*_matches(body, goal.conclusion, x), *indices(goal, goal.conclusion)]
            ):
                instance = (
                    core(substitute(body, {x.value: value})) if same_shape(x.shape, value.shape) else body
                )
                if goal.conclusion in parts(instance, "and"):
                    return from_instance(goal, prover, h, value)
    return None


def _matches(pattern: Expr, e: Expr, x: Expr) -> Iterator[Expr]:
    if pattern is x:
        yield e
    elif pattern.op == "and":
        for part in pattern.args:
            yield from _matches(part, e, x)
    elif x.value in pattern.free and pattern.op == e.op:
        for a, b in zip(*(OPERATORS[e.op].split(f.args)[1] for f in (pattern, e)), strict=False):
            yield from _matches(a, b, x)


@tactic(22)
def answered(goal: Goal, prover: Prover) -> Proof | None:
    """An oracle has an answer, or a point lies in a set."""
    claim = goal.conclusion
    asked = claim.op == "defined" and claim.args[0].op in (*ORACLES, "call")
    if not (asked or claim.op == "member") or not about_classes(goal, claim):
        return None
    conditions = [h for h in goal.hypotheses if h.op in PLACES]
    for origin in origins(goal):
        fields: dict[str, Any] = {"conditions": conditions, "origin": origin, "squares": []}
        fields |= {"points": [], "units": [], "multiples": [[(Fraction(1), [])]], "facts": []}
        with suppress(Undecided, Undefined):
            fields |= {} if asked else as_mixture(claim, _combination(goal, conditions, origin))
            attempt = partial(prover.by, goal, "optimisation.weigh", **fields)
            if proof := prover.within(prover.remaining // 2, attempt):
                return proof
    return None


def as_mixture(claim: Expr, shares: Shares) -> dict[str, Any]:
    """Each point of the set makes an obtuse angle at a projection, so their mixture is its own projection."""
    x, member = claim.args
    count = len(shares)
    return {
        "points": [*(source for source, _ in shares), (node("project", member, x), member.value)],
        "units": [(share, False) for _, share in shares],
        "multiples": [[(Fraction(1), [0] * count)]],
        "facts": [
            ("between", [i, count], 0, [(Fraction(1), [int(i == j) for j in range(count)])])
            for i in range(count)
        ],
    }


def _combination(goal: Goal, conditions: list[Expr], origin: Expr | None) -> Shares:
    """The point as a visit to the set, or as a mixture of visits that are each one unknown."""
    x, member = goal.conclusion.args
    reader = Reader(Parameters(goal, {}, origin))
    for condition in conditions:
        reader.assume(condition)
    point, weights = reader.form(x).terms, {}
    for source, visit in reader.sources.items():
        if source[1] == member.value and visit.x.terms == point:
            return [(source, num(1))]
        if (
            source[1] == member.value
            and len(visit.x.terms) == 1
            and (key := next(iter(visit.x.terms))) in point
        ):
            weights[key] = source, reader.field.expression(point[key] / visit.x.terms[key])
    return list(weights.values())


@tactic(23)
def fixed_steps(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if not about_classes(goal, claim):
        return None
    if claim.op == "eq":
        a, b = claim.args
        halves = [le(node("dot", a - b, a - b), 0)] if a.shape else [le(a, b), le(b, a)]
        return None if halves[0] in goal.hypotheses else prover.by(goal, "logic.lemmas", statements=halves)
    if claim.op not in ("lt", "le", "or", "exists"):
        return None
    share = min(300, prover.remaining // 2) if indices(goal, claim) else prover.remaining
    return prover.within(share, partial(directly, goal, prover))
