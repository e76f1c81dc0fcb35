"""Values of a statement's parts at a few admissible points. They guide the audit, and decide nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from random import Random
from typing import Any

from flint import ctx

from verify.estimate.samples import sample_member, sample_points
from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.analysis.members import enclose
from verify.evaluate.point.ball import Outcome, Point
from verify.evaluate.point.interpreter import Scope
from verify.judge.support.estimates import Estimating
from verify.judge.witnesses import at
from verify.language.domains import FUNCTION_DOMAINS
from verify.language.errors import Undecided, Undefined
from verify.language.members import MEMBERS
from verify.language.rewrite import core, substitute
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of

SAMPLED = 16
STEPS = 40_000


def estimated(e: Expr) -> Any:
    """The value of a closed expression: enclosed if it can be, and otherwise estimated."""
    if not e.ops.isdisjoint(MEMBERS):
        return enclose(core(e), precision=128, steps=STEPS)
    with ctx.workprec(128):
        return Estimating(steps=STEPS).value(core(e), Scope({}))


@dataclass(frozen=True)
class Probe:
    """``read`` gives the value of a closed expression, or raises ``Undecided`` or ``Undefined``."""

    points: tuple[Point, ...]
    read: Callable[[Expr], Any] = estimated

    @staticmethod
    def of(statement: Statement, seed: int, known: Iterable[Point] = ()) -> Probe:
        """Random admissible points, and then those that are already ``known`` to be admissible."""
        admissible = core(all_of(statement.facts()))
        sampled = (
            point
            for point in sample_points(statement.core(), Random(seed), 200)
            if decide(admissible, point, precisions=(128,), steps=STEPS) is Outcome.TRUE
        )
        points = (*islice(sampled, SAMPLED), *known)
        return Probe(tuple({frozenset(point.items()): point for point in points}.values()))

    def binding(self, variable: Expr, domain: Expr) -> Probe:
        """The probe for the body of a quantifier: each point gets a member of the domain too."""
        rng, points = Random(0), []
        for point in self.points * -(-SAMPLED // max(1, len(self.points))):
            with suppress(Undecided, Undefined, ShapeError):
                if domain.op not in FUNCTION_DOMAINS:
                    points.append({**point, variable.value: sample_member(at(domain, point), {}, rng)})
        return replace(self, points=tuple(points))

    def values(self, *parts: Expr) -> Iterator[tuple[Point, list[Any]]]:
        """Each point at which all the parts have values, with those values."""
        for point in self.points:
            try:
                found = [self.read(substitute(part, point)) for part in parts]
            except (Undecided, Undefined, ShapeError):
                continue
            yield point, found
