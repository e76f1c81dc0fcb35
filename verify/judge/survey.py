"""Support from points: each is evaluated again here, to 50 digits."""

from __future__ import annotations

from flint import arb, ctx

from verify.evaluate.ball import BallArithmetic, Outcome, Point
from verify.evaluate.interpreter import TooCostly
from verify.evaluate.scalars import Scalar
from verify.judge.evidence import Evidence, Shows, Survey
from verify.judge.witnesses import at, obligation
from verify.language.statement import Statement

DIGITS = 50


class ToFiftyDigits(BallArithmetic):
    """Takes two balls as equal if they overlap and agree to ``DIGITS``. Never a basis for a proof."""

    def compare(self, op: str, a: Scalar, b: Scalar) -> bool | None:
        answer = super().compare(op, a, b)
        if answer is None and abs(arb(a - b)) < (1 + abs(arb(a))) / 10**DIGITS:
            return op != "lt"
        return answer


def holds(statement: Statement, point: Point) -> bool:
    """Whether the point is admissible and the conclusion holds there."""
    admissible = obligation(statement, Shows.EXAMPLE, point).conclusion
    try:
        with ctx.workprec(400):
            arithmetic = ToFiftyDigits()
            return all(
                arithmetic.outcome(e) is Outcome.TRUE for e in (admissible, at(statement.conclusion, point))
            )
    except TooCostly:
        return False


def examine(statement: Statement, survey: Survey) -> Evidence:
    count = sum(holds(statement, point) for point in survey.points)
    if not count:
        return Evidence(Shows.NOTHING, "search", "no admissible point could be evaluated")
    scope = f"holds to {DIGITS} digits at {count} admissible point{'s' * (count != 1)}"
    if survey.samples:
        scope += f"; no counterexample among {survey.samples} admissible samples"
    scope += f" ({survey.coverage})" if survey.coverage else ""
    return Evidence(Shows.AGREEMENT, "search", scope, details={"points": count, "samples": survey.samples})
