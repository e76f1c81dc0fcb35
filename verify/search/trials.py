"""Trying exact points against a statement, in balls, with an account of the work done."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from enum import Enum
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, TypeVar

from flint import arb, ctx, fmpq

from verify.estimate.samples import midpoint
from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.point.ball import PRECISIONS, Outcome, Point
from verify.judge.evidence import Shows
from verify.judge.kernel import Refused
from verify.judge.support.recall import Memory, Recalling, Seeming
from verify.judge.witnesses import at, obligation
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.logic import parts
from verify.language.rewrite import core
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of

T = TypeVar("T")
# The steps for one point at each stage: as a rule, and where floats say that the point is worth it.
USUAL_STEPS = (4000, 15_000, 40_000)
MOST_STEPS = (250_000, 1_000_000, 3_000_000)

_BY_THE_STEPS_LEFT = frozenset(["integral", "expect", "oo", "root", "inf"])


class Result(Enum):
    HOLDS = "holds"
    FAILS = "fails"
    UNDEFINED = "undefined"
    OUTSIDE = "not admissible"
    OPEN = "admissible, but balls do not decide the conclusion"
    UNSURE = "balls do not decide whether the point is admissible"
    SUSPECT = "as UNSURE, and the conclusion fails"


ADMISSIBLE = (Result.HOLDS, Result.FAILS, Result.UNDEFINED, Result.OPEN)
UNDECIDED = (Result.OPEN, Result.UNSURE, Result.SUSPECT)
_RESULTS = {
    Outcome.TRUE: Result.HOLDS,
    Outcome.FALSE: Result.FAILS,
    Outcome.UNDEFINED: Result.UNDEFINED,
    Outcome.UNKNOWN: Result.OPEN,
}


def is_rational(point: Point) -> bool:
    return all(value.ops <= {"num", "array"} for value in point.values())


def is_irrational(point: Point) -> bool:
    return not is_rational({name: x for name, x in point.items() if x.op != "lambda"})


def height(point: Point) -> int:
    """About the number of bits needed to write the point down."""
    return sum(map(_bits, point.values()))


@lru_cache(maxsize=4096)
def _bits(e: Expr) -> int:
    if e.op == "num":
        top, bottom = e.value.as_integer_ratio()
        return int(top.bit_length() + 2 * (bottom.bit_length() - 1) + (top < 0))
    return sum(map(_bits, e.args)) + (2 * len(e.args) if e.op == "array" else 8)


class Trials:
    """Remembers each point's result. ``work`` counts evaluation steps, each some ten microseconds.

    The stages of a search may share a ``memory``. What is taken from it counts as work all the same.
    """

    def __init__(self, statement: Statement, stage: int = 1, memory: Memory | None = None) -> None:
        self.memory = {} if memory is None else memory
        self.statement, self.usual, self.most = statement, USUAL_STEPS[stage], MOST_STEPS[stage]
        self.names = tuple(statement.domains)
        self.admissible = core(all_of(statement.facts()))
        self.work = 0
        self.results: dict[tuple[Expr, ...], Result] = {}
        self._closed: dict[Expr, Outcome] = {}

    def key(self, point: Point) -> tuple[Expr, ...]:
        return tuple(point[name] for name in self.names)

    def points(self, *results: Result) -> list[Point]:
        return [dict(zip(self.names, key, strict=True)) for key, r in self.results.items() if r in results]

    def recalled(self, key: Hashable, task: Callable[[], T]) -> T:
        """The result of a task that is run once for each key, or again if it raised an exception."""
        if key in self.memory:
            self.work += self.memory[key][1]
        else:
            before = self.work
            self.memory[key] = task(), self.work - before
        found: T = self.memory[key][0]
        return found

    def run(
        self,
        task: Callable[[AnalyticArithmetic], T],
        bits: int = 128,
        steps: int | None = None,
        kind: Callable[..., AnalyticArithmetic] | None = None,
    ) -> T:
        """Do something in ball arithmetic, and count its steps."""
        steps = steps or self.usual
        arithmetic = kind(steps=steps) if kind else Recalling(self.memory, steps=steps)
        try:
            with ctx.workprec(bits):
                return task(arithmetic)
        finally:
            # A request past the limit is refused before its work is done.
            used = steps - arithmetic.steps if arithmetic.steps > -200 else min(steps // 20, 500)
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

    def _conditions(self, point: Point) -> tuple[list[Expr], Expr, Point]:
        if is_rational(point):
            return [self.admissible], self.statement.conclusion, point
        # Written into the formula, an irrational value can be seen to equal a bound of the same form.
        self.work += 20 + 4 * min(500, self.admissible.size + self.statement.conclusion.size)
        admissible = obligation(self.statement, Shows.EXAMPLE, point).conclusion
        return parts(admissible, "and"), at(self.statement.conclusion, point), {}

    def _outcome(self, condition: Expr, point: Point, precisions: tuple[int, ...], steps: int) -> Outcome:
        # A finite formula is evaluated in the same way however many steps are left over.
        key = condition, *point.items(), condition.ops.isdisjoint(_BY_THE_STEPS_LEFT) or steps
        for bits in precisions:
            task = partial(self.run, lambda arithmetic: arithmetic.outcome(condition, point), bits, steps)
            try:
                outcome = self.recalled(("outcome", bits, key), task)
            except TooCostly:
                break
            if outcome is not Outcome.UNKNOWN:
                return outcome
        return Outcome.UNKNOWN

    def _seeming(self, condition: Expr, point: Point, estimate: bool) -> tuple[Outcome, bool]:
        """What a condition seems to be, and whether a tie between two sides played a part."""

        def task(arithmetic: Any) -> tuple[Outcome, bool]:
            return arithmetic.outcome(condition, point), arithmetic.tied

        try:
            return self.run(
                task, 256, 60_000 if estimate else None, partial(Seeming, self.memory, estimate=estimate)
            )
        except TooCostly:
            return Outcome.UNKNOWN, False

    def _inside(self, condition: Expr, point: Point, precisions: tuple[int, ...], steps: int) -> Outcome:
        """A condition of admissibility. One that only seems false, at sample points, counts as false."""
        if condition in self._closed:
            return self._closed[condition]
        outcome = self._outcome(condition, point, precisions, steps)
        if outcome is Outcome.UNKNOWN and "forall" in condition.ops and "integral" not in condition.ops:
            seems, tied = self._seeming(condition, point, True)
            outcome = outcome if seems is Outcome.TRUE or tied else seems
        if not condition.free:
            self._closed[condition] = outcome
        return outcome

    def result(self, point: Point, *, hard: bool = False) -> Result:
        """What balls make of a point. ``hard`` allows more steps, and all of the judge's precision."""
        key = self.key(point)
        self.work += 2
        if key not in self.results or (hard and self.results[key] is Result.OPEN):
            self.results[key] = self._result(point, hard)
        return self.results[key]

    def at_length(self, point: Point, bits: int, steps: int) -> Result:
        """The result for a point that needs many steps, at one precision."""
        self.results[self.key(point)] = found = self._result(point, True, ((bits,), steps))
        return found

    def _result(self, point: Point, hard: bool, limits: tuple[tuple[int, ...], int] | None = None) -> Result:
        try:
            admissible, conclusion, values = self._conditions(point)
        except Refused:
            return Result.OUTSIDE
        slow = not conclusion.ops.isdisjoint(("integral", "expect"))
        precisions: tuple[int, ...] = (128,) if slow and not hard else PRECISIONS if hard else (128, 512)
        if not hard and not slow and (length := height(point)) > 60:
            # Near an end, the terms that cancel can be powers of the distance to it.
            precisions += (2048,) if length < 600 else (8192,)
        steps, sure = self.most if hard else self.usual * (4 if slow else 1), True
        precisions, steps = limits or (precisions, steps)
        for condition in admissible:
            inside = self._inside(condition, values, precisions[:2], steps)
            if inside in (Outcome.FALSE, Outcome.UNDEFINED):
                return Result.OUTSIDE
            sure = sure and inside is Outcome.TRUE
        result = _RESULTS[self._outcome(conclusion, values, precisions, steps)]
        if sure:
            return result
        return Result.SUSPECT if result in (Result.FAILS, Result.UNDEFINED) else Result.UNSURE

    def apparently(self, point: Point, *, estimate: bool = False) -> Result:
        """The result if numbers that agree to many digits are equal, and with ``estimate`` if integrals,
        limits and quantifiers are what they seem. It only suggests.
        """
        admissible, conclusion, values = self._conditions(point)
        # A point that was solved for may lie on the edge of a strict hypothesis, which balls cannot show.
        unsure = is_irrational(point) and self.results.get(self.key(point)) in (Result.UNSURE, Result.SUSPECT)
        if unsure and any(self._seeming(c, values, False) == (Outcome.FALSE, True) for c in admissible):
            return Result.OUTSIDE
        outcome, tied = self._seeming(conclusion, values, estimate)
        # Far from 1, two sides that differ can agree in every digit that is kept, as tanh(1000) and 1 do.
        saturated = tied and any(x.op == "num" and _bits(x) > 8 for x in point.values())
        return Result.HOLDS if saturated else _RESULTS[outcome]


def flattened(value: Any) -> list[Any]:
    """The entries of an array, or a scalar alone."""
    return [value] if isinstance(value, fmpq | arb) else list(value.flat)
