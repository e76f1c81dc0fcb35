"""Support from points: each is evaluated again here, to 50 digits where balls reach it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from flint import ctx

from verify.evaluate.point.ball import Outcome, Point
from verify.judge.evidence import Evidence, Shows, Survey
from verify.judge.support.estimates import DIGITS, Estimating
from verify.judge.witnesses import at, obligation
from verify.language.errors import TooCostly
from verify.language.logic import normal, parts
from verify.language.rewrite import core
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, lt, num, walk

STEPS = 250_000
ENOUGH_STEPS = 60_000
FURTHER_TRIES = 3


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
    found = {
        statement.variable(name)
        for name, value in point.items()
        if value.ops <= {"num", "array"}
        and (
            {e.value for e in walk(value) if e.op == "num"} == {0}
            or (value is num(1) and statement.domains[name].op == "reals")
        )
    }
    for fact in (part for f in statement.facts() for part in parts(normal(core(f)), "and")):
        with suppress(TooCostly, ShapeError), ctx.workprec(128):
            arithmetic = Estimating(steps=2000, estimate=False)
            if fact.op == "le" and arithmetic.outcome(at(lt(*fact.args), point)) is Outcome.FALSE:
                found.add(fact)
    return frozenset(found)


def _looks(statement: Statement, points: Sequence[Point]) -> Iterator[tuple[Point, Outcome, Estimating]]:
    """The points in order until the steps run out, and then those further inside than any that held."""
    steps, waiting = STEPS, list(points)
    held: list[Point] = []
    while waiting and steps > 0 and (len(held) < 3 or STEPS - steps <= ENOUGH_STEPS):
        point, arithmetic = waiting.pop(0), Estimating(steps=steps)
        outcome = appearance(statement, point, arithmetic)
        steps = arithmetic.steps if arithmetic.steps > -200 else steps * 3 // 4
        held += [point] * (outcome is Outcome.TRUE)
        yield point, outcome, arithmetic
    for _ in range(FURTHER_TRIES):
        if inner := _further_inside(statement, held, waiting):
            point, arithmetic = waiting.pop(waiting.index(inner[0])), Estimating(steps=STEPS)
            outcome = appearance(statement, point, arithmetic)
            held += [point] * (outcome is Outcome.TRUE)
            yield point, outcome, arithmetic


def _further_inside(statement: Statement, held: Sequence[Point], others: Sequence[Point]) -> list[Point]:
    """Admissible points that leave an edge of some held point, if every held point is outdone by one."""
    rivals = [(point, edges(statement, point)) for point in others if held]
    found: list[Point] = []
    for reached in sorted((edges(statement, point) for point in held if rivals), key=len):
        inner = [p for p, on in rivals if on < reached and _admissible(statement, p)]
        if not inner:
            return []
        found = found or inner
    return found


def _admissible(statement: Statement, point: Point) -> bool:
    """Whether the point may be admissible."""
    with suppress(TooCostly), ctx.workprec(400):
        outcome = Estimating(steps=ENOUGH_STEPS).outcome(
            obligation(statement, Shows.EXAMPLE, point).conclusion
        )
        return outcome not in (Outcome.FALSE, Outcome.UNDEFINED)
    return True


def examine(statement: Statement, survey: Survey) -> Evidence:
    """One point at which the conclusion seems to fail spoils all, and points on edges alone show nothing."""
    held: list[Point] = []
    undecided, digits = 0, DIGITS
    liberties: dict[str, None] = {}
    for point, outcome, arithmetic in _looks(statement, survey.points):
        if outcome in (Outcome.FALSE, Outcome.UNDEFINED):
            where = " at an admissible point" * bool(point)
            scope = f"the conclusion seems to be {outcome.value}{where}, but that was not established"
            return Evidence(Shows.DOUBT, "search", scope, details={"seems": outcome.value})
        if outcome is Outcome.TRUE:
            held.append(point)
            digits = min(digits, arithmetic.digits)
            liberties |= arithmetic.liberties
        else:
            undecided += 1
    if not held:
        return Evidence(Shows.NOTHING, "search", "no admissible point could be evaluated")
    if _further_inside(statement, held, [point for point in survey.points if point not in held]):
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
