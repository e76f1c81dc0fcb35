"""The order of the search, and the allowance of each method."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from random import Random

from verify.evaluate.ball import Point
from verify.judge.evidence import Shows, Survey, Witness
from verify.language.rewrite import core
from verify.language.statement import Statement
from verify.language.tree import Expr
from verify.search.candidates import Candidates
from verify.search.equations import Equations
from verify.search.shrink import shrink
from verify.search.trials import Result, Trials, height

_ADMISSIBLE = (Result.HOLDS, Result.FAILS, Result.UNDEFINED, Result.OPEN)


class Search:
    def __init__(self, statement: Statement, rng: Random, functions: Sequence[Expr]) -> None:
        self.statement, self.rng = statement, rng
        self.trials = Trials(statement)
        self.candidates = Candidates(self.trials, rng, functions)
        self.equations = Equations(self.candidates)
        self.shown: set[Shows] = set()

    def attempt(self, points: Iterable[Point | None], allowance: int, method: str) -> Iterator[Witness]:
        limit = self.trials.work + allowance
        for point in points:
            self.trials.work += 10
            if point is not None:
                yield from self.report(point, self.trials.result(point), method)
            if self.trials.work > limit:
                return

    def report(self, point: Point, result: Result, method: str) -> Iterator[Witness]:
        if result in _ADMISSIBLE and Shows.EXAMPLE not in self.shown:
            self.shown.add(Shows.EXAMPLE)
            yield Witness(Shows.EXAMPLE, point, found_by=method)
        shows = {Result.FAILS: Shows.COUNTEREXAMPLE, Result.UNDEFINED: Shows.UNDEFINED}.get(result)
        if shows is not None and shows not in self.shown:
            self.shown.add(shows)
            yield Witness(shows, shrink(self.equations, point, result), found_by=method)

    def repaired(self, points: Iterable[Point | None], edges: float = 0) -> Iterator[Point | None]:
        for point in points:
            if point is not None and self.equations.spectra and self.rng.random() < edges:
                point = self.equations.planted(point)
            extra = [self.rng.choice(self.equations.edges)] if self.equations.edges else []
            extra = extra if self.rng.random() < edges else []
            yield point and self.equations.solved(point, extra) if extra or self.equations.required else point


def explore(
    statement: Statement,
    *,
    stage: int,
    seed: int,
    thorough: bool = False,
    starts: Sequence[Point] = (),
    functions: Sequence[Expr] = (),
) -> Iterator[Witness | Survey]:
    """Witnesses and surveys of a core statement. Stages 0, 1 and 2 search ever harder."""
    search = Search(statement, Random(f"{seed} {stage}"), functions)
    trials, candidates = search.trials, search.candidates
    if not statement.variables:
        yield from search.report({}, trials.result({}, hard=True), "evaluation")
    else:
        for start in starts:
            given = {name: core(value) for name, value in start.items() if name in trials.names}
            yield from search.attempt(islice(candidates.simple(given), 20), 5000, "a suggested point")
        yield from search.attempt(search.repaired(candidates.simple()), 6000, "simple points")
        points = candidates.stream(wild=0.4, largest=3 + 2 * stage)
        effort = (8000, 60_000, 200_000)[stage] * (4 if thorough else 1)
        yield from search.attempt(search.repaired(points, 0.3), effort, "structured sampling")
    unsure = sorted(trials.points(Result.OPEN, Result.UNSURE), key=height)[:8]
    looks = [(point, trials.apparently(point)) for point in unsure]
    if Shows.EXAMPLE not in search.shown:
        likely = [point for point, look in looks if look is not Result.OUTSIDE]
        yield from (Witness(Shows.EXAMPLE, point, None) for point in likely[:2])
    likely = [p for wanted in (Result.FAILS, Result.OPEN) for p, look in looks if look is wanted]
    yield from (Witness(Shows.COUNTEREXAMPLE, point, None) for point in likely[:3])
    if not statement.variables and likely:
        yield Witness(Shows.UNDEFINED, {}, None)
    if stage and Shows.COUNTEREXAMPLE not in search.shown:
        held = trials.points(Result.HOLDS)
        yield Survey((*held[:: 1 + len(held) // 12], *unsure[:4]), len(held))
