"""From a solution of a program to exact points: round the unknowns, and work out the run from them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from math import prod
from typing import cast

import numpy as np
from flint import fmpq, fmpq_mat

from verify.estimate.members import Row, joined, quadratic, sizes, table
from verify.estimate.samples import literal
from verify.evaluate.point import spectral
from verify.evaluate.point.ball import Point
from verify.judge.witnesses import at
from verify.language.tree import Expr, integer, node, num
from verify.search.classes.programs import Program
from verify.search.classes.tracing import Form, Trace, Vector, Visit
from verify.symbolic.scalars.field import fraction

_GRIDS = (1, 2, 4, 10, 20, 100, 1000, 10**4, 10**5, 10**6, 10**8, 10**10)
# Where a step is irrational, a row is rounded to the first and answers within the second.
_PLACES, _RADIUS = 10**12, Fraction(1, 10**9)


class Rounded:
    """Rational values of a program's unknowns, on a grid but for what the equations demand."""

    def __init__(self, program: Program, factor: np.ndarray, numbers: np.ndarray, grid: int) -> None:
        self.program, self.trace, self.rank = program, program.trace, factor.shape[1]
        self.values: dict[int, list[fmpq]] = defaultdict(lambda: [fmpq(0)] * self.rank)
        for j, row in zip([*program.vectors, *program.scalars], [*factor, *numbers[:, None]], strict=True):
            self.values[j] = [fmpq(round(x * grid), grid) for x in row]
        groups = defaultdict(list)
        for equation in program.equations:
            keys = [key for key in equation.terms if key and program.places.keys() >= set(key)]
            linear = [key[0] for key in keys if len(key) == 1]
            if keys:
                groups[bool(linear), max(linear or [key[1] for key in keys])].append(equation)
        for (_, pivot), equations in sorted(groups.items()):
            if not any((pivot, pivot) in equation.terms for equation in equations):
                self._correct(pivot, equations)

    def _correct(self, pivot: int, equations: list[Form]) -> None:
        """The least change of one unknown that meets equations which are linear in it."""
        old, misses = self.values[pivot], list(map(self.number, equations))
        slopes = []
        for i in range(len(old)):
            self.values[pivot] = [x + (k == i) for k, x in enumerate(old)]
            slopes.append(
                [self.number(equation) - miss for equation, miss in zip(equations, misses, strict=True)]
            )
        change = fmpq_mat([misses]) * cast(fmpq_mat, spectral.pinv(fmpq_mat(slopes)))
        self.values[pivot] = [x - dx for x, dx in zip(old, change.entries(), strict=True)]

    def number(self, form: Form) -> fmpq:
        def term(key: tuple[int, ...]) -> fmpq:
            if len(key) == 2:
                return sum((a * b for a, b in zip(*map(self.values.__getitem__, key), strict=True)), fmpq(0))
            return self.values[key[0]][0] if key else fmpq(1)

        return sum((c * term(key) for key, c in self.trace.reduced(form).terms.items()), fmpq(0))

    def vector(self, vector: Vector, length: int) -> tuple[Fraction, ...]:
        found = [fmpq(0)] * length
        for (c, j), a in self.trace.reduced(vector).terms.items():
            for column, x in enumerate(self.values[j]):
                found[column * self.trace.width + c] += a * x
        return tuple(map(fraction, found))

    def holds(self) -> bool:
        factor = np.array([list(map(float, self.values[j])) for j in self.program.vectors]).reshape(
            -1, self.rank
        )
        numbers = np.array([float(self.values[j][0]) for j in self.program.scalars])
        return self.program.margin(factor, numbers) > 1e-12 and not any(
            map(self.number, self.program.equations)
        )

    def point(self) -> dict[str, Expr]:
        trace, point = self.trace, dict(self.trace.numbers)
        for domain in trace.settings.open.values():
            short = -(-self.rank * trace.width // max(1, prod(sizes(at(domain, point))[1:])))
            for name in (size.value for size in domain.shape[:1] if size.value in trace.settings.elastic):
                point[name] = num(max(integer(point[name]) or 1, short))
            if prod(sizes(at(domain, point))) < self.rank * trace.width:
                point[domain.shape[-1].value] = num(self.rank * trace.width)
        for name, domain in trace.settings.open.items():
            point[name] = self._value(name, at(domain, point))
        return {name: point[name] for name in trace.settings.statement.domains}

    def _value(self, name: str, domain: Expr) -> Expr:
        trace, shape = self.trace, sizes(domain)
        if name in trace.points:
            return literal(self.vector(trace.points[name], prod(shape)), shape)
        if domain.op == "streams":
            terms = trace.errors.get(name, {})
            listed = (
                self.vector(terms.get(k, Vector()), prod(shape)) for k in range(max(terms, default=0) + 1)
            )
            return node("finite_stream", *(literal(term, shape) for term in listed))
        if name in trace.offsets and trace.turn:
            cos, sin = (fraction(c * trace.record(name)[1][0]) for c in trace.turn)
            turned = {(0, 0): cos, (1, 1): cos, (1, 0): sin, (0, 1): -sin}
            planes = range(shape[0] - shape[0] % 2)
            H = [
                [turned[i % 2, j % 2] if i // 2 == j // 2 and i in planes else 0 for j in range(shape[0])]
                for i in range(shape[0])
            ]
            return quadratic(domain, H, self.vector(trace.offsets[name], prod(shape)))
        visits = trace.visits[name] or [Visit(Vector(), Vector(), Form(), True)]
        return table(domain, list(dict.fromkeys(self._row(visit, prod(shape)) for visit in visits)))

    def _row(self, visit: Visit, length: int) -> Row:
        row = Row(self.vector(visit.x, length), self.vector(visit.g, length), fraction(self.number(visit.f)))
        if not self.trace.inexact:
            return row
        x, g, (f,) = (
            tuple(Fraction(round(c * _PLACES), _PLACES) for c in v) for v in (row.x, row.g, [row.f])
        )
        return Row(x, g, f, Fraction(0) if visit.stated and (x, g) == row[:2] else _RADIUS)


def room(trace: Trace) -> int:
    """The most columns that a factor may have."""
    fixed = [
        prod(sizes(at(domain, trace.numbers)))
        for domain in trace.settings.open.values()
        if not any(size.value in trace.settings.elastic for size in domain.shape)
    ]
    return min(fixed, default=64) // trace.width


def points(program: Program, factor: np.ndarray, numbers: np.ndarray) -> Iterator[Point]:
    """Exact points near a solution, the shortest first. On the line, a formula goes before its table."""
    # A triangular factor puts the first vector on the first axis, and the second in the first plane.
    upper = np.linalg.qr(factor.T).R
    factor = (upper * np.where(np.diag(upper) < 0, -1, 1)[:, None]).T
    if program.homogeneous and (size := np.abs(factor[0]).max()) > 1e-2:
        factor, numbers = factor / size, numbers / size**2
    found = 0
    for grid in _GRIDS:
        rounded = Rounded(program, factor, numbers, grid)
        if rounded.holds():
            point = rounded.point()
            formulas = {name: joined(value) for name, value in point.items() if value.op == "interpolant"}
            if written := {name: value for name, value in formulas.items() if value is not None}:
                yield point | written
            yield point
            if (found := found + 1) == 2:
                return
