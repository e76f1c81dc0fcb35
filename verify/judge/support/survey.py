"""Support from points: each is evaluated again here, to 50 digits where balls reach it."""

from __future__ import annotations

from flint import ctx

from verify.evaluate.point.ball import Outcome, Point
from verify.judge.evidence import Evidence, Shows, Survey
from verify.judge.support.estimates import DIGITS, Estimating
from verify.judge.witnesses import at, obligation
from verify.language.errors import TooCostly
from verify.language.statement import Statement

STEPS = 250_000
ENOUGH_STEPS = 60_000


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


def examine(statement: Statement, survey: Survey) -> Evidence:
    """Points count in order until the steps run out. One at which the conclusion seems to fail spoils all."""
    count, undecided, digits, steps = 0, 0, DIGITS, STEPS
    liberties: dict[str, None] = {}
    for point in survey.points:
        if steps <= 0 or (count >= 3 and STEPS - steps > ENOUGH_STEPS):
            break
        arithmetic = Estimating(steps=steps)
        outcome = appearance(statement, point, arithmetic)
        steps = arithmetic.steps if arithmetic.steps > -200 else steps * 3 // 4
        if outcome in (Outcome.FALSE, Outcome.UNDEFINED):
            where = " at an admissible point" * bool(point)
            scope = f"the conclusion seems to be {outcome.value}{where}, but that was not established"
            return Evidence(Shows.DOUBT, "search", scope, details={"seems": outcome.value})
        if outcome is Outcome.TRUE:
            count, digits = count + 1, min(digits, arithmetic.digits)
            liberties |= arithmetic.liberties
        else:
            undecided += 1
    if not count:
        return Evidence(Shows.NOTHING, "search", "no admissible point could be evaluated")
    scope = "holds numerically" if liberties and digits == DIGITS else f"holds to {digits} digits"
    scope += f" at {count} admissible point{'s' * (count != 1)}" if statement.variables else ""
    scope += f", with {' and '.join(liberties)}" if liberties else ""
    scope += f"; undecided at {undecided} more" if undecided else ""
    if survey.samples:
        scope += f"; no counterexample among {survey.samples} admissible samples"
    scope += f" ({survey.coverage})" if survey.coverage else ""
    return Evidence(Shows.AGREEMENT, "search", scope, details={"points": count, "samples": survey.samples})
