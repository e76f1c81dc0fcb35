"""A glance at a goal: its value at a few sample points, which are shared by all goals in those variables."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from random import Random
from typing import TypeAlias

from flint import ctx

from verify.estimate.samples import sample_points
from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.point.ball import Point
from verify.evaluate.point.interpreter import Scope
from verify.language.errors import Undecided, Undefined
from verify.language.rewrite import core
from verify.language.statement import Statement
from verify.language.tree import Expr, truth

Variables: TypeAlias = tuple[tuple[str, Expr], ...]

POINTS = 5
BITS = 128
STEPS = 2000


@lru_cache(maxsize=500)
def _points(variables: Variables) -> list[Point]:
    return list(sample_points(Statement(variables, (), truth(True)), Random(0), POINTS, spread=2))


class _Sample:
    """A point of the domains, with all that has been computed at it."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._seen: dict[Expr, bool | None] = {}

    def holds(self, condition: Expr) -> bool | None:
        """False also if the condition is undefined, and None if that is too hard to tell."""
        if condition not in self._seen:
            try:
                self._seen[condition] = AnalyticArithmetic(steps=STEPS).value(condition, self._scope)
            except Undefined:
                self._seen[condition] = False
            except Undecided:
                self._seen[condition] = None
        return self._seen[condition]


class Samples:
    """What was computed for one goal is free for the next, so each search for a proof has its own."""

    def __init__(self) -> None:
        self._samples: dict[Variables, list[_Sample]] = {}

    def _inside(self, variables: Variables) -> list[_Sample]:
        if variables not in self._samples:
            found, memberships = [], Statement(variables, (), truth(True)).facts()
            for point in _points(variables):
                with suppress(Undecided, Undefined):
                    found.append(_Sample(AnalyticArithmetic(steps=STEPS).scope(point)))
            self._samples[variables] = [s for s in found if all(s.holds(core(c)) for c in memberships)]
        return self._samples[variables]

    def refute(self, goal: Statement) -> bool:
        """Whether the hypotheses of a core goal hold at a sample, and its conclusion does not."""
        with ctx.workprec(BITS):
            return any(
                sample.holds(goal.conclusion) is False and all(map(sample.holds, goal.hypotheses))
                for sample in self._inside(goal.variables)
            )
