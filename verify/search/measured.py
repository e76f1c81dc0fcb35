"""A search in which a deterministic simulator decides each point."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice
from random import Random

from verify.estimate.samples import literal, midpoint
from verify.evaluate.point.ball import Point
from verify.judge.support import trials as simulation
from verify.judge.support.measuring import Instrument
from verify.judge.witnesses import at
from verify.language.errors import Undecided, Undefined
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, node, num
from verify.search.candidates import Candidates
from verify.search.equations import Equations
from verify.search.scales import gaps
from verify.search.shrink import rounded
from verify.search.trials import Result, Trials

SIMPLE, RANDOM, STEPS = 80, 60, 160


class Probing:
    """``agreed`` counts the points at which the simulator bore the conclusion out."""

    def __init__(self, statement: Statement, instrument: Instrument, seed: int) -> None:
        self.statement, self.read = statement, simulation.reader(simulation.Trial((), instrument))
        self.trials = Trials(simulation.without_measurements(statement))
        self.candidates = Candidates(self.trials, Random(seed))
        self.equations = Equations(self.candidates)
        self.agreed = 0
        self._closest: list[tuple[Fraction, Point]] = []

    def failure(self, affordable: Callable[[], bool]) -> Point | None:
        """A point that the simulator contradicts: a simple one, a random one, or one near the closest."""
        candidates = self.candidates
        points = chain(
            islice(candidates.simple(), SIMPLE),
            islice(candidates.stream(largest=5), RANDOM),
            islice(self._nearby(), STEPS),
        )
        for point in (self.equations.solved(p, roots=False) for p in points if p is not None):
            if not affordable():
                break
            if point is None or self.trials.key(point) in self.trials.results:
                continue
            if self.trials.result(point) is Result.HOLDS and self._fails(point):
                return point
        return None

    def _fails(self, point: Point) -> bool:
        with suppress(Undecided, Undefined):
            if self.read(at(all_of(self.statement.hypotheses), point)) is not True:
                return False
            holds = self.read(conclusion := at(self.statement.conclusion, point))
            if holds is False:
                return True
            self.agreed += 1
            sides = ((g, node("abs", g.args[0]) + node("abs", g.args[1])) for g in gaps(conclusion))
            margins = [midpoint(self.read(g / size)) for g, size in sides if g.op == "sub"]
            self._closest += [(min(margins), point)] if margins else []
        return False

    def _nearby(self) -> Iterator[Point]:
        """One number of one of the closest points so far, changed at random."""
        rng, domains = self.candidates.rng, self.statement.domains
        free = ("reals", "integers", "vectors", "matrices", "symmetric", "psd", "pd")
        names = [name for name in domains if domains[name].op in free and name not in self.candidates.sizes]
        while self._closest and names:
            self._closest.sort(key=lambda pair: pair[0])
            _, point = rng.choice(self._closest[: rng.choice([1, 1, 4])])
            name = rng.choice(names)
            yield {**point, name: _changed(point[name], domains[name].op, rng)}


def _changed(value: Expr, kind: str, rng: Random) -> Expr:
    if not value.ops <= {"num", "array"}:
        return value
    entries = [x.value for x in value.args or [value]]
    place, n = rng.randrange(len(entries)), value.value[-1] if value.shape else 1
    scale = (abs(entries[place]) or max(map(abs, entries)) or 1) * Fraction(rng.choice([1, 3, 10, 30]), 40)
    moved = rounded(entries[place] + scale * Fraction(rng.randint(-20, 20), 15), 4)
    for i in {place, place % n * n + place // n} if kind in ("symmetric", "psd", "pd") else {place}:
        entries[i] = Fraction(round(moved)) if kind == "integers" else moved
    return literal(entries, value.value) if value.shape else num(entries[0])
