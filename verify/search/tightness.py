"""Where an inequality comes closest to equality. What is found is a suggestion, not a bound."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random
from typing import Any

from flint import arb

from verify.evaluate.ball import Point, enclose
from verify.evaluate.interpreter import Undecided, Undefined
from verify.judge.witnesses import shown_value
from verify.language.logic import normal, parts
from verify.language.statement import Statement
from verify.language.tree import Expr
from verify.search.finders import Finders
from verify.search.trials import ADMISSIBLE


@dataclass(frozen=True)
class Tightest:
    """At ``point``, ``inequality`` reads ``left <= right``. ``ratio`` is left/right if they have one sign.

    With positive sides, the best constant C in ``left <= C*right`` is at least that ratio.
    """

    inequality: Expr
    point: Point
    left: str
    right: str
    ratio: str | None


def tightest(statement: Statement, seed: int) -> list[Tightest]:
    """One for each inequality of a core statement's conclusion that could be evaluated."""
    inequalities = [part for part in parts(normal(statement.conclusion), "and") if part.op in ("lt", "le")]
    found = (_tightest(statement.showing(part), seed) for part in inequalities[:4])
    return [item for item in found if item is not None]


def _tightest(statement: Statement, seed: int) -> Tightest | None:
    find = Finders(statement, Random(seed), (), 1, 1)
    methods = [find.simple(3000), find.structured(8000, largest=4), find.sampling(10_000, largest=4)]
    for method in (
        [*methods, find.evolution(40_000, largest=4)] if statement.variables else [find.evaluation()]
    ):
        list(method)
    closest = [point for _, point in sorted(find.closest, key=lambda pair: pair[0])[:10]]
    admissible = [point for point in closest if find.trials.result(point) in ADMISSIBLE]
    ranked: list[Any] = []
    for point in [*find.trials.points(*ADMISSIBLE)[:200], *admissible]:
        try:
            left, right = (enclose(side, point, steps=100_000) for side in statement.conclusion.args)
        except (Undecided, Undefined):
            continue
        # The gap is relative, except against 0. A point where both sides vanish is then no guide.
        against_zero = any(side.op == "num" and side.value == 0 for side in statement.conclusion.args)
        gap = arb(right - left) / (1 if against_zero else abs(arb(left)) + abs(arb(right)))
        if gap.is_finite():
            ranked.append((round(float(gap.mid()), 14), len(ranked), point, left, right))
    if not ranked:
        return None
    *_, point, left, right = min(ranked)
    ratio = shown_value(left / right) if left * right > 0 else None
    return Tightest(statement.conclusion, point, shown_value(left), shown_value(right), ratio)
