"""The order of the search, and the allowance of each method.

Allowances are in steps of about ten microseconds. They are counted and never timed, so a seed gives the
same search on a fast machine as on a slow one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from random import Random

from verify.evaluate.point.ball import Point
from verify.judge.evidence import Shows, Survey, Witness
from verify.judge.support.recall import Memory
from verify.judge.witnesses import at
from verify.language.rewrite import core
from verify.language.statement import Statement
from verify.language.tree import Expr
from verify.search import noise
from verify.search.classes import stages as classes
from verify.search.classes.settings import has_classes
from verify.search.finders import Finders
from verify.search.leads import leftovers
from verify.search.quantifiers import closed, opened
from verify.search.scales import DECADES
from verify.search.templates import with_coefficients
from verify.search.trials import Result, height

THOROUGH_FACTOR = 3
BRIEF_FACTOR = 0.3


def explore(
    statement: Statement,
    *,
    stage: int,
    seed: int,
    thorough: bool = False,
    brief: bool = False,
    restart: int = 0,
    starts: Sequence[Point] = (),
    functions: Sequence[Expr] = (),
    memory: Memory | None = None,
) -> Iterator[Witness | Survey]:
    """Witnesses and surveys of a core statement. Stages 0, 1 and 2 search ever harder.

    ``starts`` are points to try first, and may leave variables out. ``functions`` are lambdas to try for
    variables that range over functions. A witness without a proof is one that evaluation cannot decide.
    A ``brief`` search runs the same methods on smaller allowances. Each ``restart`` has its own seed.
    Stages that share a ``memory`` do not work out again what an earlier one has.
    """
    rng = Random(f"{seed} {stage}" + f" {restart}" * (restart > 0))
    effort = THOROUGH_FACTOR if thorough and stage else 1.0
    effort *= BRIEF_FACTOR if brief else 1
    starts = [{name: core(x) for name, x in start.items() if name in statement.domains} for start in starts]
    if noise.has_noise(statement):
        yield from noise.explore(statement, stage, rng, effort, starts, functions)
        return
    if has_classes(statement):
        yield from classes.explore(statement, stage, rng, effort)
        return
    wider = list(islice(opened(statement), 3))
    finders = Finders(statement, rng, functions, stage, effort / (1 + 3 * len(wider)), memory)
    yield from _methods(finders, stage, starts, brief)
    for inner in wider if Shows.COUNTEREXAMPLE not in finders.shown else ():
        within = Finders(inner, rng, functions, stage, effort / len(wider), finders.trials.memory)
        for witness in _methods(within, stage, starts, brief):
            if witness.shows is Shows.COUNTEREXAMPLE:
                finders.shown.add(witness.shows)
                yield closed(statement, witness.point, witness.found_by)
        if within.doubt is not None:
            finders.doubt = {name: within.doubt[0][name] for name in statement.domains}, within.doubt[1]
    if Shows.COUNTEREXAMPLE not in finders.shown:
        yield from leftovers(finders, stage, brief=brief)
        if stage == 2:
            yield from _over_coefficients(statement, rng, effort)


def _over_coefficients(statement: Statement, rng: Random, effort: float) -> Iterator[Witness]:
    """For each form of the functions, a point that fails if the provers can show it to be admissible."""
    for inner, lambdas in with_coefficients(statement):
        find = Finders(inner, rng, (), 1, effort)
        plan = chain(
            find.simple(1500),
            find.structured(3000, largest=3),
            find.magnified(inner.domains.keys() - statement.domains.keys()),
            find.sampling(3000, largest=3),
            find.scales(3000, DECADES),
        )
        failures = (witness.point for witness in plan if witness.shows is Shows.COUNTEREXAMPLE)
        first = list(islice(failures, 1))
        for point in first or sorted(find.trials.points(Result.SUSPECT), key=height)[:6]:
            if first or find.trials.apparently(point) is Result.FAILS:
                values = {x: at(lambdas[x], point) if x in lambdas else point[x] for x in statement.domains}
                yield Witness(Shows.COUNTEREXAMPLE, values, None, "functions with unknown coefficients")
                break


def _methods(find: Finders, stage: int, starts: Sequence[Point], brief: bool) -> Iterator[Witness]:
    if not find.statement.variables:
        plan = [find.evaluation()]
    elif stage == 0:
        plan = [
            *map(find.suggested, starts),
            find.simple(4000),
            find.scan(2000),
            find.sampling(3000, largest=3),
            find.structured(4000, largest=3),
            find.scales(2000, (3, 8, 30)),
            find.example(20_000),
        ]
    elif stage == 1:
        plan = [
            *map(find.suggested, starts),
            find.simple(3000),
            find.scan(15_000),
            find.sampling(15_000, largest=5),
            find.structured(20_000, largest=5),
            find.scales(12_000, DECADES),
            find.evolution(40_000, largest=4),
            find.polishing(8000),
            find.example(40_000),
            find.sparse(300),
            find.wild(),
            find.climbing(0 if brief else 8000, (12, 48, 150), starts=0),
        ]
    else:
        plan = [
            *map(find.suggested, starts),
            find.simple(15_000),
            find.meeting(),
            find.large(40_000),
            find.climbing(150_000, (10, 32, 100, 320, 1000), starts=3),
            find.sparse(3000),
            find.scan(60_000),
            find.sampling(30_000, largest=8),
            find.subdivision(50_000),
            find.structured(50_000, largest=8),
            find.scales(25_000, DECADES),
            find.evolution(200_000, largest=6),
            find.polishing(25_000),
            find.models(400),
            find.shrinking(60),
            find.drift(),
        ]
    for method in plan:
        for witness in method:
            yield witness
            if witness.shows is Shows.COUNTEREXAMPLE:
                return
