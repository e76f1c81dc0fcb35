"""Points at which a condition holds, from the semidefinite program of a claim at fixed numbers."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product
from typing import Any

import numpy as np
from flint import fmpq

from verify.evaluate.point.ball import Point
from verify.language.classes import CLASSES
from verify.language.errors import Undecided, Undefined
from verify.language.tree import Expr
from verify.search.classes.programs import LEAST_MARGIN, Program
from verify.search.classes.settings import Settings
from verify.search.classes.tables import points, room
from verify.search.classes.tracing import MAX_CASES, Trace

MAX_VECTORS = 36
_GUESSES = 4
_TURNS = [(fmpq(a, c), fmpq(b, c)) for a, b, c in ((0, 1, 1), (3, 4, 5), (7, 24, 25), (12, 5, 13))]


class Programs:
    """``work`` counts about the milliseconds that were spent."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.work = settings, 0
        self.rng = np.random.default_rng(settings.rng.getrandbits(64))

    def of(self, numbers: Point, wanted: Expr, allowed: int, **narrowing: Any) -> Iterator[Program]:
        """One for each way in which the hypotheses and the condition can hold, if it costs no more."""
        if any(d.op not in (*CLASSES, "streams", "vectors", "matrices") for d in self.settings.open.values()):
            return
        try:
            trace = Trace(self.settings, numbers, **narrowing)
            cases = trace.read(wanted)
        except (Undecided, Undefined):
            self.work += 2
            return
        self.work += 1 + len(trace.vectors) // 2
        if len(trace.vectors) - len(trace.solved) <= MAX_VECTORS:
            for assumed, shown in islice(product(*cases), MAX_CASES):
                program = Program(trace, assumed + shown)
                if program.vectors and program.cost <= allowed:
                    yield program

    def _solved(
        self, program: Program, case: int, wanted: Expr, narrowing: dict[str, Any]
    ) -> tuple[Program, Any]:
        """While there is no margin, the guesses for the norms in a sum follow the solution."""
        for left in reversed(range(_GUESSES)):
            self.work += program.cost
            solution, trace = program.solve(), program.trace
            if not (left and solution and solution[0] < LEAST_MARGIN and trace.bounded):
                break
            squares = (np.trace((a := program.coordinates(v)) @ solution[1] @ a.T) for v in trace.bounded)
            lengths = [fmpq(1 + round(10**4 * abs(square) ** 0.5), 10**4) for square in squares]
            again = self.of(trace.numbers, wanted, 2 * program.cost, **narrowing, lengths=lengths)
            program = next(islice(again, case, None), program)
        return program, solution

    def meeting(self, numbers: Point, wanted: Expr, allowed: int, **narrowing: Any) -> Iterator[Point]:
        """Points that seem admissible and meet the condition, those of the lowest dimension first."""
        for case, first in enumerate(self.of(numbers, wanted, allowed, **narrowing)):
            program, solution = self._solved(first, case, wanted, narrowing)
            if solution is None or solution[0] < LEAST_MARGIN:
                continue
            trace = program.trace
            _, gram, values = solution
            if trace.moves and not trace.searches:
                searches = [_coefficients(program, gram, *move) for move in trace.moves]
                for digits in (1, 2, 4):
                    fixed = [[fmpq(round(c * 10**digits), 10**digits) for c in search] for search in searches]
                    yield from self.meeting(numbers, wanted, allowed, **narrowing, searches=fixed)
                continue
            # Visits on a line, and two visits anywhere, always belong to a Lipschitz monotone map.
            doubtful = any(
                len(visits) > 2 and not CLASSES[self.settings.open[name].op].exact
                for name, visits in trace.visits.items()
            )
            for factor, others in program.factors(gram, values, 1 if doubtful else room(trace), self.rng):
                self.work += 3 * program.cost
                yield from points(program, factor, others)
            for turn in _TURNS if doubtful else ():
                yield from self.meeting(numbers, wanted, allowed, **narrowing, turn=turn)


def _coefficients(program: Program, gram: np.ndarray, move: Any, directions: list[Any]) -> np.ndarray:
    """Those of the combination of the directions that lies nearest to a move."""
    span = np.array([program.coordinates(v)[0] for v in directions])
    return np.linalg.lstsq(span @ gram @ span.T, span @ gram @ program.coordinates(move)[0], rcond=1e-7)[0]
