"""The order of the search on a claim about classes. Work is counted in about milliseconds, never timed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, product
from random import Random

from verify.evaluate.analysis.members import decide
from verify.evaluate.point.ball import Outcome, Point
from verify.judge.evidence import Shows, Witness
from verify.judge.kernel import Proof, Refused, apply
from verify.judge.witnesses import at, obligation
from verify.language.errors import Undecided, Undefined
from verify.language.logic import normal
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, num, truth, walk
from verify.search.classes.explicit import Sample, plainest
from verify.search.classes.settings import Settings, is_noise_bound
from verify.search.classes.worst import Programs
from verify.search.quantifiers import closed, opened

LATE = (*range(1, 13), 14, 17, 20, 25, 30, 36, 43, 50, 60, 75, 90, 110, 135, 165, 200)
# For each stage: the work that its programs may take, and their numbers of steps with so many settings each.
_PROGRAMS = [
    (60, [(1, 2), (2, 1), (3, 1), (0, 1)]),
    (500, [(1, 8), (2, 5), (3, 4), (5, 3), (4, 2), (8, 1)]),
    (2500, [(1, 24), (2, 12), (3, 8), (6, 4), (8, 3), (12, 2), (20, 1)]),
]
# The spread of the changes in each generation of simple members, and the digits that are kept.
_GENERATIONS = [(0.5, 2), (0.3, 2), (0.1, 2), (0.1, 3), (0.03, 3), (0.01, 3), (0.003, 4), (0, 4)]
_TRIES = 8


def verified(statement: Statement, shows: Shows, point: Point, found_by: str) -> Witness | None:
    """The witness, if evaluation bears it out."""
    with suppress(Refused):
        apply("members.evaluate", obligation(statement, shows, point))
        return Witness(shows, point, Proof("members.evaluate"), found_by)
    return None


class Search:
    def __init__(self, statement: Statement, rng: Random, effort: float = 1) -> None:
        self.statement, self.effort = statement, effort
        self.settings = Settings(statement, rng)
        self.programs, self.left = Programs(self.settings), 0
        # Evaluation cannot decide what is assumed, or denied, of every point, so then a prover has to.
        assumed = (h for h in self.settings.hypotheses if not is_noise_bound(h))
        ranges = [e.args[1] for e in walk(*assumed) if e.op in ("forall", "exists")]
        ranges += [e.args[1] for e in walk(normal(statement.conclusion)) if e.op == "exists"]
        ranges += [domain for domain in self.settings.open.values() if domain.op == "functions"]
        self.leads = any(domain.op != "integers" or "oo" in domain.ops for domain in ranges)

    def examples(self) -> Iterator[Witness]:
        yield from self._first(Shows.EXAMPLE, self._admissible(), "the plainest member")

    def _admissible(self) -> Iterator[Point]:
        for numbers in self.settings.several(1, 2):
            with suppress(Undecided, Undefined):
                yield from (plainest(self.settings, numbers, curved) for curved in (True, False))
        yield from islice(self.sampled(truth(True), 60, (), 20), 3)
        for numbers in self.settings.several(1, 3):
            yield from islice(self.programs.meeting(numbers, truth(True), 200), 3)

    def _first(self, shows: Shows, points: Iterable[Point], found_by: str) -> Iterator[Witness]:
        for point in islice(points, 3 if self.leads else _TRIES + 4):
            if (witness := verified(self.statement, shows, point, found_by)) is not None:
                yield witness
                return
            if self.leads:
                yield Witness(shows, point, None, found_by)

    def sampled(
        self, wanted: Expr, count: int, steps: Sequence[int], allowed: int, *, size: int = 1, **family: bool
    ) -> Iterator[Point]:
        """From simple members. One run serves for every number of steps, unless a range depends on that."""
        settings, last = self.settings, set(self.settings.counts[-1:])
        tied = len(settings.counts) > 1 or any(e.free & last for e in settings.statement.domains.values())
        self.left = int(allowed * self.effort)
        for first in ([*steps[:6], *steps[7::3]] if tied else steps[:1] if last else ()) or [1]:
            numbers = settings.several(first, 2 + min(count // 20, 22) // (1 + 3 * tied), size=size)
            numbers = [point for point in numbers if all(point[n] is numbers[0][n] for n in settings.counts)]
            if numbers and self.left > 0:
                each = steps if last and not tied else ()
                later = [k for k in each if settings.admits({**numbers[0], **_counts(last, k)})]
                yield from self._bred(wanted, numbers, count, later, **family)

    def _bred(
        self, wanted: Expr, numbers: Sequence[Point], count: int, steps: Sequence[int], **family: bool
    ) -> Iterator[Point]:
        """Draws, and then with the work that is left ever smaller changes of the nearest."""
        try:
            sample = Sample(self.settings, numbers, count, **family)
        except (Undecided, Undefined, ShapeError, OverflowError):
            return
        for spread, digits in _GENERATIONS:
            yield from sample.meeting(wanted, steps, self.left)
            self.left -= sample.work
            steps = sample.nearest[1]
            if self.left <= 0 or not sample.breed(spread, digits):
                return

    def _plainer(self, witness: Witness, wanted: Expr) -> Witness:
        """A long formula on the line gives way to one of three pieces, if that fails at the same numbers."""
        members = [value for value in witness.point.values() if value.op in ("quadratics", "interpolant")]
        on_line = all(size is num(1) for value in members for size in value.shape)
        if on_line and any(len(value.args) > 12 for value in members) and witness.proof is not None:
            numbers = {name: x for name, x in witness.point.items() if name not in self.settings.open}
            for middle in (True, False):
                self.left = 100
                points = self._bred(wanted, [numbers], 600, (), bent=True, middle=middle)
                for other in self._first(witness.shows, points, witness.found_by):
                    return other
        return witness

    def trivial(self) -> Iterator[Witness]:
        """Failures of the plainest members, with a number at an end of its range, or at 0, 1 or -1."""
        wanted = {Outcome.FALSE: Shows.COUNTEREXAMPLE, Outcome.UNDEFINED: Shows.UNDEFINED}
        for numbers, apart in product(self.settings.edges(), (True, False)):
            with suppress(Undecided, Undefined):
                point = plainest(self.settings, numbers, True, apart=apart)
                outcome = decide(at(self.statement.conclusion, point), precisions=(128,), steps=5000)
                if outcome in wanted:
                    for witness in self._first(wanted[outcome], [point], "the plainest member"):
                        yield witness
                        wanted = {
                            key: shows
                            for key, shows in wanted.items()
                            if key is not outcome or not witness.proof
                        }

    def solved(self, wanted: Expr, stage: int) -> Iterator[Point]:
        allowed, plan = _PROGRAMS[stage]
        limit, seen = self.programs.work + allowed * self.effort, set()
        sizes = (1, 2, 4) if self.settings.sizes - self.settings.elastic else (1,)
        for steps, count in plan:
            for numbers in chain.from_iterable(
                self.settings.several(steps, count, size=size) for size in sizes
            ):
                left = int(limit - self.programs.work)
                if left > 0 and tuple(numbers.values()) not in seen:
                    seen.add(tuple(numbers.values()))
                    yield from islice(self.programs.meeting(numbers, wanted, left + allowed), _TRIES)

    def counterexamples(self, stage: int) -> Iterator[Witness]:
        wanted, effort = normal(self.statement.conclusion, negated=True), min(self.effort, 1)
        count, allowed = int((1000 if stage < 2 else 3000) * effort), 150 * stage**2
        on_line = (
            [self.sampled(wanted, count, LATE, allowed, bent=True, middle=middle) for middle in (True, False)]
            if stage
            else [self.sampled(wanted, 240, LATE[:6], 30), self.sampled(wanted, 600, LATE[:6], 30, bent=True)]
        )
        wider = [
            self.sampled(wanted, 300, LATE, 60 * stage, size=stage + 1),
            self.sampled(wanted, 100, LATE[:4], 20 * stage, size=6 if stage == 1 else 16),
        ]
        methods = [(points, "simple members") for points in on_line + wider * bool(stage)]
        methods.insert(len(on_line), (self.solved(wanted, stage), "a semidefinite program"))
        for points, found_by in methods:
            for witness in self._first(Shows.COUNTEREXAMPLE, points, found_by):
                yield self._plainer(witness, wanted)
                if witness.proof is not None:
                    return


def _counts(names: Iterable[str], steps: int) -> dict[str, Expr]:
    return dict.fromkeys(names, num(steps))


def explore(statement: Statement, stage: int, rng: Random, effort: float) -> Iterator[Witness]:
    """An example, then counterexamples until one is sure. A witness without a proof is for the provers."""
    search = Search(statement, rng, effort)
    if stage == 0:
        yield from search.examples()
    yield from search.counterexamples(stage)
    if stage == 0:
        yield from search.trivial()
    for inner in islice(opened(statement), 2):
        for witness in Search(inner, rng, effort).counterexamples(stage):
            yield closed(statement, witness.point, witness.found_by)


def generic_points(statement: Statement, seed: int) -> list[Point]:
    """Points that seem admissible, at which the conclusion holds with room and so is not trivial."""
    search, wanted = Search(statement, Random(seed)), normal(statement.conclusion)
    found: list[Point] = []
    for steps in (1, 2, 3):
        for numbers in search.settings.several(steps, 2):
            found += islice(search.programs.meeting(numbers, wanted, 100), 1)
    for bent in (False, True):
        found += search.sampled(wanted, 40, (1, 3), 30, bent=bent)
    return found


def settings_to_run(statement: Statement, seed: int, *, thorough: bool = False) -> list[Point]:
    """Numbers for runs on concrete members, in several dimensions."""
    settings, count = Settings(statement, Random(seed)), 6 if thorough else 2
    plan = [(1, 1), (1, 3), (2, 2), (2, 1), (3, 2), (4, 3), (5, 1), (8, 2), (20, 2)]
    plan = [(steps, size) for steps, size in plan if steps <= 8 or "streams" not in statement.ops]
    drawn = (settings.several(steps, count, size=size) for steps, size in plan)
    return [point for points in drawn for point in (points * count)[:count]]
