"""Support from points: each is evaluated again here, to 50 digits where balls reach it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import islice

from flint import ctx

from verify.evaluate.point.ball import Outcome, Point
from verify.judge.evidence import Evidence, Shows, Survey
from verify.judge.support.estimates import DIGITS, Estimating
from verify.judge.support.recall import Memory, Seeming
from verify.judge.witnesses import at, obligation
from verify.language.errors import TooCostly
from verify.language.logic import normal, parts
from verify.language.rewrite import core, transform
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, le, lt, num, walk

STEPS = 250_000
ENOUGH_STEPS = 60_000
FURTHER_TRIES = 3
NUDGES = (Fraction(1, 7), Fraction(-1, 7), Fraction(1, 7000), Fraction(-1, 7000))


def appearance(statement: Statement, point: Point, arithmetic: Estimating) -> Outcome:
    """What the conclusion seems to be at a point. It is ``UNKNOWN`` unless the point seems admissible."""
    admissible = obligation(statement, Shows.EXAMPLE, point).conclusion
    try:
        with ctx.workprec(400):
            if arithmetic.outcome(admissible) is not Outcome.TRUE:
                return Outcome.UNKNOWN
            arithmetic.tied = False
            outcome = arithmetic.outcome(at(statement.conclusion, point))
    except TooCostly:
        return Outcome.UNKNOWN
    return Outcome.UNKNOWN if arithmetic.tied and outcome is not Outcome.TRUE else outcome


def edges(statement: Statement, point: Point) -> frozenset[Expr]:
    """The inequalities that the point only just meets, and its variables that are 0 or a real 1.

    There the two sides of a false claim often agree. A point with none is interior.
    """
    return _edges(statement, tuple(point.items()))


@lru_cache(maxsize=500)
def _edges(statement: Statement, values: tuple[tuple[str, Expr], ...]) -> frozenset[Expr]:
    point = dict(values)
    found = {
        statement.variable(name)
        for name, value in point.items()
        if _is_zero(value) or (value is num(1) and statement.domains[name].op == "reals")
    }
    for fact in (part for f in statement.facts() for part in parts(normal(core(f)), "and")):
        with suppress(TooCostly, ShapeError), ctx.workprec(128):
            arithmetic = Estimating(steps=2000, estimate=False)
            if fact.op == "le" and arithmetic.outcome(at(lt(*fact.args), point)) is Outcome.FALSE:
                found.add(fact)
    return frozenset(found)


def _looks(
    statement: Statement, points: Sequence[Point], memory: Memory
) -> Iterator[tuple[Point, Outcome, Estimating]]:
    """The points in order until the steps run out, and then those further inside than any that held."""
    steps, waiting = STEPS, list(points)
    held: list[Point] = []
    while waiting and steps > 0 and (len(held) < 3 or STEPS - steps <= ENOUGH_STEPS):
        point, arithmetic = waiting.pop(0), Seeming(memory, steps=steps)
        outcome = appearance(statement, point, arithmetic)
        steps = arithmetic.steps if arithmetic.steps > -200 else steps * 3 // 4
        held += [point] * (outcome is Outcome.TRUE)
        yield point, outcome, arithmetic
    for _ in range(FURTHER_TRIES):
        if inner := _further_inside(statement, held, waiting, memory):
            point, arithmetic = waiting.pop(waiting.index(inner[0])), Seeming(memory, steps=STEPS)
            outcome = appearance(statement, point, arithmetic)
            held += [point] * (outcome is Outcome.TRUE)
            yield point, outcome, arithmetic
    # The judge's own points lie close to an edge, so they do not make up for one that was left open.
    tried = list(points)
    for _ in range(0 if _further_inside(statement, held, points, memory) else 2 * FURTHER_TRIES):
        untried = [p for p in _nudged(statement, held) if p not in tried]
        inner = _further_inside(statement, held, untried, memory)
        if not inner:
            return
        tried.append(point := inner[0])
        arithmetic = Seeming(memory, steps=ENOUGH_STEPS)
        outcome = appearance(statement, point, arithmetic)
        held += [point] * (outcome is Outcome.TRUE)
        yield point, outcome, arithmetic


def _nudged(statement: Statement, held: Sequence[Point]) -> list[Point]:
    """Points beside one that lies on edges, if all do. The search may have found no others."""
    if not held or not all(edges(statement, point) for point in held):
        return []
    point = min(held, key=lambda p: len(edges(statement, p)))
    sizes = frozenset().union(*(n.free for domain in statement.domains.values() for n in domain.shape))
    names = [x for x, value in point.items() if value.ops <= {"num", "array"} and x not in sizes]

    def moved(name: str, step: Fraction) -> Expr:
        step = Fraction(1 if step > 0 else -1) if statement.domains[name].op == "integers" else step
        return transform(point[name], lambda e: num(e.value + step) if e.op == "num" else e)

    groups = [names, *([name] for name in names[:6] if names[1:])] if names else []
    return [{**point, **{x: moved(x, step) for x in group}} for group in groups for step in NUDGES]


def _trivial(statement: Statement, held: Sequence[Point]) -> list[str]:
    """The variables that are 0 wherever the conclusion held, and that no equation sets to a value."""
    facts = {part for fact in statement.facts() for part in parts(normal(core(fact)), "and")}
    equations = (f for f in facts if f.op == "eq" or (f.op == "le" and le(*f.args[::-1]) in facts))
    fixed = {side for fact in equations for side in fact.args}
    names = (name for name, domain in statement.variables if domain.op != "integers")
    return [x for x in names if statement.variable(x) not in fixed and all(_is_zero(p[x]) for p in held)]


def _is_zero(value: Expr) -> bool:
    return value.ops <= {"num", "array"} and {e.value for e in walk(value) if e.op == "num"} == {0}


def _further_inside(
    statement: Statement, held: Sequence[Point], others: Sequence[Point], memory: Memory
) -> list[Point]:
    """Admissible points that leave an edge of some held point, if every held point is outdone by one."""
    if not all(edges(statement, point) for point in held):
        return []
    rivals = sorted(((p, edges(statement, p)) for p in others if held), key=lambda rival: len(rival[1]))
    found: list[Point] = []
    for reached in sorted((edges(statement, point) for point in held if rivals), key=len):
        inner = list(
            islice((p for p, on in rivals if on < reached and _may_be_admissible(statement, p, memory)), 1)
        )
        if not inner:
            return []
        found = found or inner
    return found


def _may_be_admissible(statement: Statement, point: Point, memory: Memory) -> bool:
    admissible = obligation(statement, Shows.EXAMPLE, point).conclusion
    if admissible not in memory:
        outcome = Outcome.UNKNOWN
        with suppress(TooCostly), ctx.workprec(400):
            outcome = Seeming(memory, steps=ENOUGH_STEPS).outcome(admissible)
        memory[admissible] = outcome, 0
    return memory[admissible][0] not in (Outcome.FALSE, Outcome.UNDEFINED)


def examine(statement: Statement, survey: Survey) -> Evidence:
    """One point at which the conclusion seems to fail spoils all, and points on edges alone show nothing."""
    if survey.doubt:
        return Evidence(Shows.DOUBT, "search", survey.doubt, details={"suspect": survey.points[0]})
    held: list[Point] = []
    undecided, digits = 0, DIGITS
    liberties: dict[str, None] = {}
    memory: Memory = {}
    for point, outcome, arithmetic in _looks(statement, survey.points, memory):
        if outcome in (Outcome.FALSE, Outcome.UNDEFINED):
            where = " at an admissible point" * bool(point)
            scope = f"the conclusion seems to be {outcome.value}{where}, but that was not established"
            return Evidence(Shows.DOUBT, "search", scope, details={"seems": outcome.value, "suspect": point})
        if outcome is Outcome.TRUE:
            held.append(point)
            digits = min(digits, arithmetic.digits)
            liberties |= arithmetic.liberties
        else:
            undecided += 1
    if not held:
        return Evidence(Shows.NOTHING, "search", "no admissible point could be evaluated")
    others = [point for point in (*survey.points, *_nudged(statement, held)) if point not in held]
    if _further_inside(statement, held, others, memory) or _trivial(statement, held):
        scope = (
            "the conclusion could be evaluated only at the ends of its domain, or where a variable is 0 or 1"
        )
        return Evidence(Shows.NOTHING, "search", scope)
    count = len(held)
    scope = "holds numerically" if liberties and digits == DIGITS else f"holds to {digits} digits"
    scope += f" at {count} admissible point{'s' * (count != 1)}" if statement.variables else ""
    scope += f", with {' and '.join(liberties)}" if liberties else ""
    scope += f"; undecided at {undecided} more" if undecided else ""
    if survey.samples:
        scope += f"; no counterexample among {survey.samples} admissible samples"
    scope += f" ({survey.coverage})" if survey.coverage else ""
    return Evidence(Shows.AGREEMENT, "search", scope, details={"points": count, "samples": survey.samples})
