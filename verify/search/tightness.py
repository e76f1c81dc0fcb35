"""Where an inequality comes closest to equality. What is found is a suggestion, not a bound."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from random import Random
from typing import Any

from flint import arb, ctx

from verify.evaluate.point.ball import Point
from verify.judge.evidence import Shows, Witness
from verify.judge.sides import shown_value
from verify.language.logic import normal, parts
from verify.language.rewrite import core, substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, any_of, infinity, node, num
from verify.search.finders import Finders
from verify.search.probe import Probe
from verify.search.stages import explore
from verify.search.trials import ADMISSIBLE, Trials

MOST = 8
SLACK = 0.01  # a ratio nearer to 1 than this counts as equality
ATTEMPTS = 5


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


def factor(ratio: str | None) -> float:
    """The number that a printed ratio stands for, and 1 if there is none."""
    top, _, bottom = (ratio or "1").partition("/")
    return float(top) / float(bottom or 1)


def tightest(statement: Statement, seed: int, probe: Probe, functions: Sequence[Expr] = ()) -> list[Tightest]:
    """One for each inequality of the conclusion that could be evaluated.

    What only a simulator knows cannot be searched, and is read at the probe's points alone.
    """
    found = []
    for goal, inner in islice(_inequalities(statement, probe), MOST):
        if "measured" in goal.ops or not goal.variables:
            found.append(_closest(goal.conclusion, inner))
            continue
        points = _searched(goal.core(), seed, functions, list(inner.points))
        first = _closest(goal.conclusion, Probe(tuple(points), probe.read))
        found.append(first and _sharpened(goal, first, seed, functions))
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


def _sharpened(goal: Statement, best: Tightest, seed: int, functions: Sequence[Expr]) -> Tightest:
    """Bisect on C, with counterexamples to ``left <= C*right``, starting next to 1.

    The least margin alone can mislead, since it may lie where both sides vanish.
    """
    left, right = goal.conclusion.args
    trials, unreached = Trials(goal.core()), 1.0
    for attempt in range(ATTEMPTS):
        ratio = factor(best.ratio)
        if not SLACK <= abs(ratio - unreached) < math.inf:
            break
        aim = (ratio + unreached) / 2 if attempt else 1 + math.copysign(SLACK / 2, ratio - 1)
        sharper = goal.showing(node("le", left, Fraction(aim).limit_denominator(1000) * right)).core()
        findings = explore(sharper, stage=1, seed=seed, starts=[best.point], functions=functions)
        points = [f.point for f in findings if isinstance(f, Witness) and f.shows is Shows.COUNTEREXAMPLE]
        points = [point for point in points if trials.result(point) in ADMISSIBLE]
        closer = _closest(goal.conclusion, Probe((best.point, *points))) or best
        best, unreached = closer, aim if closer.point == best.point else unreached
    return best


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
