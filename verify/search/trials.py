"""Trying exact points against a statement, in balls, with an account of the work done."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from fractions import Fraction
from typing import Any, TypeVar

from flint import arb, ctx, fmpq

from verify.evaluate.ball import BallArithmetic, Outcome, Point
from verify.evaluate.interpreter import TooCostly, Undecided, Undefined
from verify.evaluate.points import midpoint
from verify.judge.evidence import Shows
from verify.judge.kernel import Refused
from verify.judge.survey import ToFiftyDigits
from verify.judge.witnesses import at, obligation
from verify.language.rewrite import core
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of

T = TypeVar("T")
STEPS_A_POINT = 60_000


class Result(Enum):
    HOLDS = "holds"
    FAILS = "fails"
    UNDEFINED = "undefined"
    OUTSIDE = "not admissible"
    OPEN = "admissible, but balls do not decide the conclusion"
    UNSURE = "balls do not decide whether the point is admissible"


_RESULTS = {
    Outcome.TRUE: Result.HOLDS,
    Outcome.FALSE: Result.FAILS,
    Outcome.UNDEFINED: Result.UNDEFINED,
    Outcome.UNKNOWN: Result.OPEN,
}


def is_rational(point: Point) -> bool:
    return all(value.ops <= {"num", "array"} for value in point.values())


def height(point: Point) -> int:
    """About the number of bits needed to write the point down."""
    return sum(map(_bits, point.values()))


def _bits(e: Expr) -> int:
    if e.op == "num":
        return e.value.numerator.bit_length() + 2 * (e.value.denominator.bit_length() - 1) + (e.value < 0)
    return sum(map(_bits, e.args)) + (2 * len(e.args) if e.op == "array" else 8)


class Trials:
    """Remembers each point's result. ``work`` counts evaluation steps, each some ten microseconds."""

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.names = tuple(statement.domains)
        self.admissible = core(all_of(statement.facts()))
        self.work = 0
        self.results: dict[tuple[Expr, ...], Result] = {}

    def key(self, point: Point) -> tuple[Expr, ...]:
        return tuple(point[name] for name in self.names)

    def points(self, *results: Result) -> list[Point]:
        return [dict(zip(self.names, key, strict=True)) for key, r in self.results.items() if r in results]

    def run(
        self,
        task: Callable[[BallArithmetic], T],
        bits: int = 128,
        steps: int = STEPS_A_POINT,
        kind: type[BallArithmetic] = BallArithmetic,
    ) -> T:
        """Do something in ball arithmetic, and count its steps."""
        arithmetic = kind(steps=steps)
        try:
            with ctx.workprec(bits):
                return task(arithmetic)
        finally:
            # A request past the limit is refused before its work is done.
            used = steps - arithmetic.steps if arithmetic.steps >= 0 else steps // 4
            self.work += 4 + used * (1 + bits // 700)

    def value(self, e: Expr, point: Point, bits: int = 128) -> Any:
        """Raises ``Undefined`` or ``Undecided``."""
        functions = {name: point[name] for name in e.free if name in point and point[name].op == "lambda"}
        e = at(e, functions) if functions else e
        needed = {name: point[name] for name in e.free if name in point}
        return self.run(lambda arithmetic: arithmetic.value(e, arithmetic.scope(needed)), bits)

    def number(self, e: Expr, point: Point, bits: int = 128) -> Fraction | None:
        """The value of a scalar, or the centre of its ball, if there is one."""
        try:
            return e.value if e.op == "num" else midpoint(self.value(e, point, bits))
        except (Undecided, Undefined):
            return None

    def _conditions(self, point: Point) -> tuple[Expr, Expr, Point]:
        if is_rational(point):
            return self.admissible, self.statement.conclusion, point
        # Written into the formula, an irrational value can be seen to equal a bound of the same form.
        self.work += 20 + 4 * min(500, self.admissible.size + self.statement.conclusion.size)
        admissible = obligation(self.statement, Shows.EXAMPLE, point).conclusion
        return admissible, at(self.statement.conclusion, point), {}

    def _outcome(self, condition: Expr, point: Point, precisions: tuple[int, ...], steps: int) -> Outcome:
        for bits in precisions:
            try:
                outcome = self.run(lambda arithmetic: arithmetic.outcome(condition, point), bits, steps)
            except TooCostly:
                break
            if outcome is not Outcome.UNKNOWN:
                return outcome
        return Outcome.UNKNOWN

    def result(self, point: Point, *, hard: bool = False) -> Result:
        """What balls make of a point. ``hard`` allows all the precision and steps that the judge does."""
        key = self.key(point)
        self.work += 2
        if key not in self.results or (hard and self.results[key] in (Result.OPEN, Result.UNSURE)):
            self.results[key] = self._result(point, hard)
        return self.results[key]

    def _result(self, point: Point, hard: bool) -> Result:
        try:
            admissible, conclusion, values = self._conditions(point)
        except Refused:
            return Result.OUTSIDE
        slow = not conclusion.ops.isdisjoint(("integral", "expect"))
        precisions = (128,) if slow and not hard else (128, 512, 2048, 8192) if hard else (128, 512)
        steps = 3_000_000 if hard else STEPS_A_POINT
        inside = self._outcome(admissible, values, precisions, steps)
        if inside is not Outcome.TRUE:
            return Result.UNSURE if inside is Outcome.UNKNOWN else Result.OUTSIDE
        return _RESULTS[self._outcome(conclusion, values, precisions, steps)]

    def apparently(self, point: Point) -> Result:
        """The result if numbers that agree to many digits are equal. It only suggests."""
        admissible, conclusion, values = self._conditions(point)

        def task(arithmetic: BallArithmetic) -> Result:
            inside = arithmetic.outcome(admissible, values)
            if inside is not Outcome.TRUE:
                return Result.UNSURE if inside is Outcome.UNKNOWN else Result.OUTSIDE
            try:
                return _RESULTS[arithmetic.outcome(conclusion, values)]
            except TooCostly:
                return Result.OPEN

        try:
            return self.run(task, 256, kind=ToFiftyDigits)
        except TooCostly:
            return Result.UNSURE


def flattened(value: Any) -> list[fmpq | arb]:
    """The entries of an array, or a scalar alone."""
    return [value] if isinstance(value, fmpq | arb) else list(value.flat)
