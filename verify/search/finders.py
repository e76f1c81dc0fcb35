"""The methods of the search. Each proposes points, and yields those that balls confirm, simplified."""

from __future__ import annotations

import gc
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from fractions import Fraction
from itertools import chain, cycle, islice, product, takewhile
from random import Random

import numpy as np

from verify.estimate.batch import OF_SPECTRA, Gauge
from verify.evaluate.point.ball import Point
from verify.judge.evidence import Shows, Witness
from verify.judge.support.recall import Memory
from verify.judge.witnesses import at
from verify.language.domains import FUNCTION_DOMAINS, SCALAR_DOMAINS
from verify.language.errors import NoDerivative, Undecided, Undefined
from verify.language.logic import normal, parts
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, num
from verify.search.candidates import Candidates
from verify.search.climbing import MAX_DIMENSION, climbed, lengths, stretched
from verify.search.drift import drifting
from verify.search.equations import Equations
from verify.search.evolution import Population, evolved, sampled
from verify.search.functions import wild
from verify.search.integers import Lattice
from verify.search.quantifiers import evaluated
from verify.search.scales import constants, gaps, ladder, polished, recognised, stationary
from verify.search.shrink import shrink
from verify.search.space import MISSING, NOISE, OUTSIDE, Space
from verify.search.trials import ADMISSIBLE, UNDECIDED, Result, Trials, height

_ROLES = {Result.FAILS: Shows.COUNTEREXAMPLE, Result.UNDEFINED: Shows.UNDEFINED}
_GAUGES: tuple[Gauge, ...] = ("sides", "terms", "absolute")
_UNBOUNDED_COST = frozenset(
    ["sum", "product", "recur", "system", "inf", "integral", "expect", "forall", "exists", "call", "mpow"]
)
# Floats only estimate these, too roughly for a slope.
_INEXACT = frozenset(["integral", "expect", "limit", "root", "inf", "oo"])
# A method that meets something beyond its arithmetic just ends.
_BEYOND = (NoDerivative, OverflowError, Undecided, Undefined, ShapeError, np.linalg.LinAlgError)


class Finders:
    """``effort`` multiplies every allowance.

    ``given`` and ``suspects`` are undecided points: those suggested, and those that floats proposed.
    ``doubt`` is a point that is out of reach, with the reason to expect a failure there. ``samples`` counts
    the admissible points that floats decided by their greatest size, and ``reached`` has the greatest value
    of each integer among those that were scanned or stretched.
    """

    def __init__(
        self,
        statement: Statement,
        rng: Random,
        functions: Sequence[Expr],
        stage: int,
        effort: float,
        memory: Memory | None = None,
    ) -> None:
        self.statement, self.rng, self.effort = statement, rng, effort
        self.trials = Trials(statement, stage, memory)
        self.candidates = Candidates(self.trials, rng, functions)
        self.equations = Equations(self.candidates)
        self.shown: set[Shows] = set()
        self.given: list[Point] = []
        self.suspects: list[Point] = []
        self.closest: list[tuple[float, Point]] = []
        self.doubt: tuple[Point, str] | None = None
        self.samples: Counter[int] = Counter()
        self.reached: dict[str, int] = {}
        self._misled = 0
        self._sampled: dict[tuple[Expr, ...], Population] = {}

    def size(self, point: Point) -> int:
        """The greatest size at a point, or 0 if the statement has none."""
        return int(
            max(
                (x.value for n, x in point.items() if n in self.candidates.sizes and x.op == "num"), default=0
            )
        )

    def _reach(self, values: dict[str, int]) -> None:
        self.reached |= {name: max(x, self.reached.get(name, x)) for name, x in values.items()}

    def _report(self, point: Point, method: str, *, hard: bool = False) -> Iterator[Witness]:
        result = self.trials.result(point, hard=hard)
        if result in ADMISSIBLE and Shows.EXAMPLE not in self.shown:
            self.shown.add(Shows.EXAMPLE)
            yield evaluated(self.statement, Shows.EXAMPLE, point, method)
        if result in _ROLES and _ROLES[result] not in self.shown:
            self.shown.add(_ROLES[result])
            yield evaluated(self.statement, _ROLES[result], shrink(self.equations, point, result), method)

    def _attempt(
        self, points: Iterable[Point | None], allowance: float, method: str, *, hard: bool = False
    ) -> Iterator[Witness]:
        limit = self.trials.work + allowance * self.effort
        with suppress(*_BEYOND):
            for point in points:
                self.trials.work += 4
                if point is not None:
                    yield from self._report(point, method, hard=hard)
                if self.trials.work > limit:
                    return

    def _repaired(self, points: Iterable[Point | None], edges: float = 0) -> Iterator[Point | None]:
        """The points moved onto the equality hypotheses, and a share of them onto an edge too."""
        equations, rng = self.equations, self.rng
        for point in points:
            if point is not None and equations.spectra and rng.random() < 2 * edges:
                point = equations.planted(point)
            extra = rng.sample(equations.edges, min(len(equations.edges), rng.choice([1, 1, 2])))
            extra = extra if rng.random() < edges else []
            # Irrational points are slow to check, and are a last resort until the equalities need them.
            roots = bool(equations.required) or rng.random() < 0.2
            yield None if point is None else equations.solved(point, extra, roots=roots)

    def evaluation(self) -> Iterator[Witness]:
        yield from self._report({}, "evaluation", hard=True)

    def suggested(self, given: Point) -> Iterator[Witness]:
        candidates = self.candidates
        if given.keys() == self.statement.domains.keys():
            yield from self._attempt([given], 0, "a suggested point", hard=True)
        else:
            points = list(chain(islice(candidates.simple(given), 12), islice(candidates.stream(given), 12)))
            yield from self._attempt(chain(points, self._repaired(points)), 4000, "a suggested point")
        agreeing = self.trials.points(*UNDECIDED)
        self.given += [p for p in agreeing if all(p[name] is given[name] for name in given)][:1]

    def simple(self, allowance: int) -> Iterator[Witness]:
        # Floats are least reliable on integrals, and one point can cost as much as the usual allowance.
        slow = not self.statement.conclusion.ops.isdisjoint(("integral", "expect"))
        points = islice(self._repaired(self.candidates.simple()), 40 if slow else None)
        yield from self._attempt(points, allowance * (6 if slow else 1), "simple points")
        reals = [name for name, domain in self.statement.variables if domain.op == "reals"]
        written = (
            point
            for constant in constants(self.trials)
            for name in reals
            for point in islice(self.candidates.simple({name: constant}), 1)
        )
        yield from self._attempt(written, allowance / 4, "simple points")

    def structured(self, allowance: int, *, largest: int) -> Iterator[Witness]:
        points = self._repaired(self.candidates.stream(wild=0.35, largest=largest), 0.25)
        few = len(self.statement.variables) == 1 and not self.candidates.sizes
        yield from self._attempt(points, allowance / (1 + few), "structured sampling")

    def large(self, allowance: int) -> Iterator[Witness]:
        """Simple arrays of ever larger sizes, for a constant that should have depended on the size."""
        candidates = self.candidates

        def points() -> Iterator[Point | None]:
            for rounds in ((0, 1), (1, 7)):
                for given in candidates.large_sizes():
                    yield from (candidates.alike(given, place) for place in range(*rounds))

        if candidates.sizes:
            yield from self._attempt(points(), allowance, "large sizes")

    def example(self, allowance: int) -> Iterator[Witness]:
        """Further work on finding any admissible point, if there is none yet."""
        points = self._repaired(self.candidates.stream(wild=0.1, largest=3), 0.1)
        # A point that only lacks a proof of its admissibility may be the best that there is.
        allowance //= 8 if self.trials.points(*UNDECIDED) else 1
        methods = [self.evolution(allowance // 2, largest=3), self._attempt(points, allowance, "sampling")]
        if allowance > 20_000:
            methods.insert(0, self.models(200))
        for method in methods:
            while Shows.EXAMPLE not in self.shown and (witness := next(method, None)):
                yield witness

    def _bases(self, count: int) -> list[Point]:
        """Some admissible points: the simplest without a zero, and others at random."""
        points = sorted(self.trials.points(*ADMISSIBLE), key=lambda p: (num(0) in p.values(), height(p)))[:40]
        return points[:1] + self.rng.sample(points[1:], min(count - 1, len(points[1:])))

    def scales(self, allowance: int, decades: Sequence[int]) -> Iterator[Witness]:
        bases = self._bases(2 if len(self.statement.variables) > 1 else 1)
        # Widely spaced rungs come first, in case the allowance does not cover them all.
        rungs = self._repaired(
            ladder(self.candidates, bases, [*decades[2::3], *decades[::3], *decades[1::3]])
        )
        yield from self._attempt(rungs, allowance, "a ladder of scales")

    def magnified(self, names: Set[str]) -> Iterator[Witness]:
        """Some values multiplied by one factor, which keeps the linear conditions on them."""
        points = (
            {name: at(x * Fraction(10) ** k, {}) if name in names else x for name, x in base.items()}
            for base in self._bases(12)
            for k in (3, 12, -6)
        )
        yield from self._attempt(points, 3000, "a ladder of scales")

    def _settings(self, largest: int, most: int) -> list[Point]:
        """Values for the sizes and the functions, which floats cannot vary. The smallest come first."""
        domains, candidates = self.statement.domains, self.candidates
        names = set(candidates.sizes) | {name for name, d in domains.items() if d.op in FUNCTION_DOMAINS}
        for name in reversed(domains):
            names |= domains[name].free if name in names else set()
        if len(names) == len(domains):
            return []
        drawn = chain(islice(candidates.simple(), 3), islice(candidates.stream(largest=largest), 6 * most))
        found = {tuple((n, p[n]) for n in domains if n in names): None for p in drawn if p} if names else [()]
        return sorted(
            map(dict, list(found)[:most]), key=lambda p: sum(x.value for x in p.values() if x.op == "num")
        )

    def _confirmed(self, space: Space, population: Population, method: str) -> Iterator[Witness]:
        """Check the best of a population exactly, with one point of each doubtful kind."""
        self.samples[self.size(space.given)] += population.admissible
        genes, scores = population.genes, population.scores
        failing = np.flatnonzero(scores < 0)
        # The plainest failures are the cheapest to check, and the deepest are the surest.
        plainest = failing[np.argsort(np.abs(genes[failing]).max(1), kind="stable")]
        for row in dict.fromkeys([*plainest[:2], *failing[:1]]):
            points = [
                p for p in self._repaired([*space.nearby(genes[row])] * (1 + bool(space.equations))) if p
            ]
            yield from self._attempt(points, 5000, method, hard=not self.suspects and row in plainest[:1])
            self.suspects += [p for p in points if self.trials.results.get(self.trials.key(p)) in UNDECIDED][
                :1
            ]
        doubtful = [*np.flatnonzero(scores == NOISE)[:2], *np.flatnonzero(scores == MISSING)[:2]]
        yield from self._attempt(self._repaired(space.exact(genes[row], 3) for row in doubtful), 1500, method)
        if scores[0] < OUTSIDE and Shows.EXAMPLE not in self.shown:
            yield from self._attempt(self._repaired(space.nearby(genes[0])), 3000, method)
        for row in np.flatnonzero(scores < 1)[: 3 if len(scores) < 20 else 1]:
            if space.dimension <= 6 and (point := space.exact(genes[row], 12)) is not None:
                self.closest.append((float(scores[row]), point))

    def sampling(self, allowance: int, *, largest: int) -> Iterator[Witness]:
        settings = self._settings(largest, 2 + allowance // 2500)
        limit = self.trials.work + 1.5 * allowance * self.effort
        for given in takewhile(lambda _: self.trials.work < limit, settings):
            with suppress(*_BEYOND):
                space = Space(self.candidates, given)
                population = sampled(space, int(allowance * self.effort / len(settings)))
                self._sampled[tuple(given.values())] = population
                yield from self._confirmed(space, population, "sampling in floats")

    def _identity(self) -> bool:
        """The margin of an identity is only rounding, so there is no use in following it."""
        return all(claim.op == "eq" for claim in parts(normal(self.statement.conclusion), "and"))

    def evolution(self, allowance: int, *, largest: int) -> Iterator[Witness]:
        if self._identity() and Shows.EXAMPLE in self.shown:
            return
        if self.samples.total() and [domain.op for domain in self.statement.domains.values()] == ["integers"]:
            return  # the scan and the ladder have covered it
        settings = self._settings(largest, 4)
        square = any(domain.op in ("symmetric", "psd", "pd") for domain in self.statement.domains.values())
        limit, share = (
            self.trials.work + allowance * self.effort,
            max(allowance // 10, min(allowance, 10_000)),
        )
        for run, given in enumerate(islice(cycle(settings), int(allowance * self.effort) // 8000 + 1)):
            turn = run // len(settings)
            if self.trials.work > limit:
                return
            with suppress(*_BEYOND):
                gauge = _GAUGES[turn % 3]
                space = Space(self.candidates, given, gauge, spectral=square and (turn + run) % 2 == 1)
                # Many scalars need more generations. Matrices have more settings to get through.
                steps = (
                    share * 3 if len(settings) == 1 and space.dimension > 8 and allowance > 50_000 else share
                )
                seeds = None if space.spectral else self._sampled.get(tuple(given.values()))
                yield from self._confirmed(space, evolved(space, steps, seeds), "differential evolution")

    def sparse(self, count: int) -> Iterator[Witness]:
        if any(len(domain.shape) == 2 for domain in self.statement.domains.values()):
            for given in self._settings(3, 4):
                with suppress(*_BEYOND):
                    space = Space(self.candidates, given)
                    genes = space.sparse(int(count * self.effort))
                    scores = space.scores(genes)
                    # A singular point has no value in floats, which the other methods look into.
                    scores = np.where(scores < OUTSIDE, np.minimum(scores, 1), scores)
                    population = Population.ranked(genes, scores, int((scores < 1).sum()))
                    yield from self._confirmed(space, population, "sparse arrays")

    def climbing(self, allowance: int, sizes: Sequence[int], *, starts: int) -> Iterator[Witness]:
        """Long arrays and runs, at each of these lengths in turn."""
        statement = self.statement
        arrays = any(d.shape and d.op not in FUNCTION_DOMAINS for d in statement.domains.values())
        inexact = not statement.conclusion.ops.isdisjoint(_INEXACT)
        if not (arrays or lengths(statement)) or inexact or self._identity():
            return
        limit = self.trials.work + allowance * self.effort
        spaces: dict[tuple[tuple[str, Expr], ...], Space] = {}
        for base, size in product(self._settings(2, 1) or [{}], sizes):
            for given in stretched(self.candidates, base, size):
                with suppress(*_BEYOND):
                    space = Space(self.candidates, given)
                    space.longest = max(space.longest, size + 64)
                    square = max((min(shape) for shape in space.shapes.values() if shape[1:]), default=0)
                    rotations = any(domain.op == "orthogonal" for domain in space.domains.values())
                    long = space.dimension >= 8 or lengths(statement)
                    if long and 0 < space.dimension <= MAX_DIMENSION and square <= (12 if rotations else 32):
                        spaces.setdefault(tuple(given.items()), space)
        for turn, space in enumerate(spaces.values()):
            if (share := (limit - self.trials.work) / (len(spaces) - turn)) > 0:
                with suppress(*_BEYOND):
                    yield from self._climbed(space, climbed(space, share, starts=starts))

    def _climbed(self, space: Space, population: Population) -> Iterator[Witness]:
        self.samples[self.size(space.given)] += population.admissible
        if population.admissible:
            counts = lengths(self.statement) - self.candidates.sizes
            self._reach({name: int(space.given[name].value) for name in counts})
        if population.scores[0] >= 0 or self._misled >= 2:
            return
        # Balls widen at every step of a run. Floats can err steadily in a spectral function, or underflow.
        bits = 128 + 2 * max((int(space.given[name].value) for name in lengths(self.statement)), default=0)
        spectral = not self.statement.ops.isdisjoint(OF_SPECTRA)
        for point in filter(None, self._repaired(space.exact(population.genes[0], d) for d in (3, 9))):
            result = self.trials.at_length(point, bits, 100_000 if spectral else 500_000)
            if result is Result.OPEN:
                if not spectral and population.scores[0] > -0.99:
                    self.doubt = point, "floats find the conclusion false, where balls cannot evaluate it"
                break
            yield from self._report(point, "structured arrays and gradients")
        self._misled += 1

    def drift(self) -> Iterator[Witness]:
        for base in self._bases(1) if self.doubt is None else ():
            if (point := drifting(self.trials, base)) is not None:
                yield from self._attempt([point], 0, "the trend of the margin", hard=True)
                if self.trials.results.get(self.trials.key(point)) is Result.OPEN:
                    self.doubt = (
                        point,
                        "the margin shrinks steadily, and would be used up too far out to evaluate",
                    )

    def wild(self) -> Iterator[Witness]:
        """A claim about every function has to say that the means and integrals in it exist."""
        names = [name for name, domain in self.statement.variables if domain.op == "functions"]
        for name in names if not self.statement.conclusion.ops.isdisjoint(("integral", "expect")) else ():
            for start in filter(None, islice(self.candidates.simple(), 1)):
                functions = wild(at(self.statement.domains[name], start))
                points: list[Point] = [{**start, name: f} for f in functions]
                yield from self._attempt(points, 10_000, "functions that grow fast")

    def polishing(self, allowance: int) -> Iterator[Witness]:
        """Refine the points of least margin far beyond floats, and name the minimum if it is a tie."""

        def points() -> Iterator[Point | None]:
            for _, start in sorted(self.closest, key=lambda pair: pair[0])[:6]:
                for gap in gaps(self.statement.conclusion)[:3]:
                    yield (point := polished(self.trials, gap, start))
                    least = None if point is None else self.trials.number(gap, point, 512)
                    if point is not None and least is not None and abs(least) < 1e-60:
                        long = {name: x for name, x in point.items() if x is not start[name]}
                        named = {name: recognised(self.trials, x.value) for name, x in long.items()}
                        if list(named.values()) == [None]:
                            named = {name: stationary(gap, point, name) for name in named}
                        yield {**point, **{name: x for name, x in named.items() if x is not None}}

        yield from self._attempt(self._repaired(points()), allowance, "polishing")

    def _lattices(self, count: int) -> Iterator[Lattice]:
        domains, sizes = self.statement.domains, self.candidates.sizes
        whole = {name for name, domain in domains.items() if domain.op == "integers" and name not in sizes}
        fixed = [name for name in domains if name not in whole]
        bases = self._bases(count) if fixed else [{}]
        for base in bases if whole else ():
            yield Lattice(self.trials, {name: base[name] for name in fixed})

    def _sifted(self, points: Iterator[tuple[Point, bool]], method: str) -> Iterator[Witness]:
        """One clear failure is checked whatever it costs, and the other suspects if that is cheap."""
        tried = False
        with suppress(*_BEYOND):
            for point, clear in points:
                yield from self._report(point, method, hard=clear and not tried)
                if clear and self.trials.result(point) in UNDECIDED:
                    self.suspects += [point] * (not tried)
                    tried = True

    def scan(self, allowance: int) -> Iterator[Witness]:
        mixed = any(domain.op != "integers" for domain in self.statement.domains.values())
        for lattice in self._lattices(2):
            points = lattice.scan(int(allowance * self.effort) // (6 if mixed else 1))
            yield from self._sifted(points, "a scan of the integers")
            self.samples[self.size(lattice.given)] += lattice.scanned
            self._reach(lattice.reached)

    def meeting(self) -> Iterator[Witness]:
        for lattice in self._lattices(1):
            yield from self._sifted(lattice.meetings(), "meeting in the middle")

    def subdivision(self, allowance: int) -> Iterator[Witness]:
        from verify.search.boxes import subdivide

        if gaps(self.statement.conclusion) and not self.equations.required:
            yield from self._attempt(subdivide(self.trials), allowance, "interval subdivision")

    def models(self, steps: int) -> Iterator[Witness]:
        if any(domain.op not in SCALAR_DOMAINS for domain in self.statement.domains.values()):
            return
        from verify.estimate.questions import models

        steps = int(steps * self.effort)
        if Shows.EXAMPLE not in self.shown:
            yield from self._attempt(models(self.statement, "admissible", steps=steps), 5000, "z3")
        yield from self._attempt(models(self.statement, "false", steps=steps, count=3), 5000, "z3")
        if Shows.UNDEFINED not in self.shown:
            yield from self._attempt(models(self.statement, "undefined", steps=steps // 4), 5000, "z3")

    def shrinking(self, examples: int) -> Iterator[Witness]:
        # Hypothesis cannot be stopped midway, so it runs only where every point is cheap to decide.
        held = self.trials.points(Result.HOLDS)
        if (
            held
            and sum(x.size for x in held[0].values()) < 40
            and self.statement.ops.isdisjoint(_UNBOUNDED_COST)
        ):
            if "hypothesis" not in sys.modules:
                # On its first run it searches all that is not frozen, twice, which by now can take seconds.
                gc.collect(1)
                gc.freeze()
            from verify.search.strategies import failure

            found = failure(self.equations, int(examples * self.effort))
            yield from self._attempt([found], 0, "Hypothesis")
