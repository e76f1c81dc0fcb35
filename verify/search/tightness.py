"""Where an inequality comes closest to equality. What is found is a suggestion, not a bound."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random
from typing import Any

from flint import arb, ctx

from verify.evaluate.ball import Point
from verify.judge.witnesses import shown_value
from verify.language.logic import normal, parts
from verify.language.rewrite import core, substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, any_of, infinity, node, num
from verify.search.finders import Finders
from verify.search.probe import Probe
from verify.search.trials import ADMISSIBLE

MOST = 8


@dataclass(frozen=True)
class Tightest:
    """At ``point``, ``inequality`` reads ``left <= right``. ``ratio`` is left/right if they have one sign.

    That ratio is the best constant C in ``left <= C*right`` as far as the points tried can tell.
    """

    inequality: Expr
    point: Point
    left: str
    right: str
    ratio: str | None


def tightest(statement: Statement, seed: int, probe: Probe, functions: Sequence[Expr] = ()) -> list[Tightest]:
    """One for each inequality of the conclusion that could be evaluated.

    What only a simulator knows cannot be searched, and is read at the probe's points alone.
    """
    found = []
    for goal, inner in islice(_inequalities(statement, probe), MOST):
        points = list(inner.points)
        if "measured" not in goal.ops:
            points = _searched(goal.core(), seed, functions, points)
        found.append(_closest(goal.conclusion, Probe(tuple(points), probe.read)))
    return [item for item in found if item is not None]


def _inequalities(statement: Statement, probe: Probe) -> Iterator[tuple[Statement, Probe]]:
    """Each inequality that the conclusion asserts, under its guards and quantifiers, as `<` or `<=`."""
    for part in parts(normal(core(statement.conclusion, keep=("quantity",))), "and"):
        *guards, claim = parts(part, "or")
        guarded = statement.assuming(*(normal(guard, negated=True) for guard in guards))
        inner = probe
        if guards:
            points = (point for point, (escapes,) in probe.values(any_of(guards)) if escapes is False)
            inner = Probe(tuple(points), probe.read)
        if claim.op in ("lt", "le") and not any(map(infinity, claim.args)):
            yield guarded.showing(claim), inner
        elif claim.op == "is_psd":
            (a,) = claim.args
            yield guarded.showing(node("le", 0, node("eigmin", (a + a.T) / 2))), inner
        elif claim.op == "and":
            yield from _inequalities(guarded.showing(claim), inner)
        elif claim.op == "forall":
            wider, x = guarded.introducing(*claim.args[:2])
            body = substitute(claim.args[2], {claim.args[0].value: x})
            yield from _inequalities(wider.showing(body), inner.binding(x, claim.args[1]))


def _searched(statement: Statement, seed: int, functions: Sequence[Expr], known: list[Point]) -> list[Point]:
    """Admissible points: the simplest, those that floats found closest, and the known ones."""
    if not statement.variables:
        return known
    find = Finders(statement, Random(seed), functions, 1, 1)
    for method in (
        find.simple(3000),
        find.structured(8000, largest=4),
        find.sampling(10_000, largest=4),
        find.evolution(40_000, largest=4),
    ):
        list(method)
    trials = find.trials
    closest = [point for _, point in sorted(find.closest, key=lambda pair: pair[0])[:10]]
    closest = [point for point in closest if trials.result(point) in ADMISSIBLE]
    slow = not statement.conclusion.ops.isdisjoint(("integral", "expect", "limit"))
    return [*trials.points(*ADMISSIBLE)[: 8 if slow else 200], *closest, *known[: 4 if slow else None]]


def _closest(inequality: Expr, probe: Probe) -> Tightest | None:
    # The gap is relative, except against 0. A point where both sides vanish is then no guide.
    against_zero = num(0) in inequality.args
    ranked: list[Any] = []
    with ctx.workprec(128):
        for point, (left, right) in probe.values(*inequality.args):
            gap = arb(right - left) / (1 if against_zero else abs(arb(left)) + abs(arb(right)))
            if gap.is_finite():
                ranked.append((round(float(gap.mid()), 14), len(ranked), point, left, right))
        if not ranked:
            return None
        *_, point, left, right = min(ranked)
        ratio = _shown(left / right, bars=False) if left * right > 0 else None
    return Tightest(inequality, point, _shown(left), _shown(right), ratio)


def _shown(value: Any, *, bars: bool = True) -> str:
    """A noisy reading may have no correct digit, and is shown by its centre."""
    if not isinstance(value, arb) or value.rel_accuracy_bits() > 10:
        return shown_value(value)
    return f"{float(value.mid()):.3g}" + f" ± {float(value.rad()):.1g}" * bars
