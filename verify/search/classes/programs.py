"""A traced claim in floats: a semidefinite program over the Gram matrix, and factors of few columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import permutations
from math import sqrt
from types import SimpleNamespace
from typing import Any

import numpy as np

from verify.estimate.cones import solved, unpacked
from verify.search.classes.tracing import Form, Gap, Trace, Vector

LEAST_MARGIN = 2e-8
# The most rows, times the square of the number of entries, for which a factor of lower rank is sought.
_POLISHED = 600_000


class _Number:
    """The coefficients of the Gram matrix by rows, of the unknown numbers, and of 1."""

    def __init__(self, row: np.ndarray) -> None:
        self.row = row

    def __add__(self, other: _Number) -> _Number:
        return _Number(self.row + other.row)

    def __sub__(self, other: _Number) -> _Number:
        return _Number(self.row - other.row)

    def __rsub__(self, constant: float) -> _Number:
        return _Number(np.append(-self.row[:-1], constant - self.row[-1]))

    def __mul__(self, factor: float) -> _Number:
        return _Number(self.row * factor)

    __rmul__ = __mul__

    def __truediv__(self, factor: float) -> _Number:
        return _Number(self.row / factor)


class _Vector:
    def __init__(self, rows: np.ndarray, rest: int) -> None:
        self.rows, self.rest = rows, rest

    def __sub__(self, other: _Vector) -> _Vector:
        return _Vector(self.rows - other.rows, self.rest)

    def __mul__(self, factor: float) -> _Vector:
        return _Vector(self.rows * factor, self.rest)

    def __matmul__(self, other: _Vector) -> _Number:
        return _Number(np.append(self.rows.T @ other.rows, np.zeros(self.rest)))


def _independent(columns: np.ndarray, order: Sequence[int]) -> list[int]:
    """Those columns, in order, that are no combination of the ones before."""
    basis, kept = np.zeros((len(columns), 0)), []
    for j in order:
        rest = columns[:, j] - basis @ (basis.T @ columns[:, j])
        rest -= basis @ (basis.T @ rest)
        if np.linalg.norm(rest) > 1e-9 * np.linalg.norm(columns[:, j]) > 1e-20:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            kept.append(j)
    return sorted(kept)


class Program:
    """Rows that are to be positive, and rows that are to be zero, in the unknowns that matter.

    An unknown that changes nothing which the others could not, as the place of the minimiser, is set to 0.
    The last of the ``gaps`` gives the last positive row, and its two sides are ``less`` and ``more``.
    """

    def __init__(self, trace: Trace, gaps: Sequence[Gap]) -> None:
        self.trace, gaps = trace, [*trace.gaps, *gaps]
        self.equations: list[Form] = [trace.reduced(gap.more - gap.less) for gap in gaps if gap.equal]
        self._number(
            [j for j in trace.vectors if j not in trace.solved],
            [j for j in trace.scalars if j not in trace.solved],
        )
        rows = [*self._laws(), *(self.row(gap.more - gap.less) for gap in gaps if not gap.equal)]
        stacked = np.array([*rows, *map(self.row, self.equations), np.zeros(self.width)])
        n, count = len(self.vectors), len(rows)
        grams = stacked[:, : n * n].reshape(len(stacked), n, n)
        grams = (grams + grams.transpose(0, 2, 1)) / 2
        anchored = {j for name in trace.settings.anchors for _, j in trace.points.get(name, Vector()).terms}
        kept = _independent(
            grams.reshape(-1, n) if n else grams, sorted(range(n), key=lambda i: self.vectors[i] in anchored)
        )
        kept = kept or list(range(n))[:1]
        values = stacked[:, n * n : -1]
        valued = _independent(values, range(len(self.scalars))[::-1])
        stacked = np.hstack(
            [grams[:, kept][:, :, kept].reshape(len(stacked), -1), values[:, valued], stacked[:, -1:]]
        )
        self._number([self.vectors[i] for i in kept], [self.scalars[i] for i in valued])
        sizes = np.linalg.norm(stacked, axis=1)
        useful = sizes > 1e-13
        stacked[useful] /= sizes[useful, None]
        self.positive, zero = stacked[:count][useful[:count]], stacked[count:][useful[count:]]
        self.zero = zero[_independent(zero.T, range(len(zero)))]
        self.homogeneous = not stacked[:, -1].any()
        self.bound = len(kept) * (1.0 if self.homogeneous else 100.0)

    def _number(self, vectors: list[int], scalars: list[int]) -> None:
        self.vectors, self.scalars = vectors, scalars
        self.places = {j: i for unknowns in (vectors, scalars) for i, j in enumerate(unknowns)}
        self.width = len(vectors) ** 2 + len(scalars) + 1

    def row(self, form: Form) -> np.ndarray:
        n, found = len(self.vectors), np.zeros(self.width)
        for key, c in self.trace.reduced(form).terms.items():
            if len(key) == 2 and self.places.keys() >= set(key):
                found[self.places[key[0]] * n + self.places[key[1]]] += float(c) / 2
                found[self.places[key[1]] * n + self.places[key[0]]] += float(c) / 2
            elif self.places.keys() >= set(key):
                found[n * n + self.places[key[0]] if key else -1] = float(c)
        return found

    def coordinates(self, vector: Vector) -> np.ndarray:
        found = np.zeros((self.trace.width, len(self.vectors)))
        for (c, j), a in self.trace.reduced(vector).terms.items():
            if j in self.places:
                found[c, self.places[j]] = float(a)
        return found

    def _laws(self) -> Iterator[np.ndarray]:
        trace, rest = self.trace, len(self.scalars) + 1
        for member, visits in ((member, visits) for member, visits in trace.visits.items() if visits):
            record, exact = trace.record(member)
            parameters = list(map(float, exact))
            seen = [
                SimpleNamespace(
                    x=_Vector(self.coordinates(v.x), rest),
                    g=_Vector(self.coordinates(v.g), rest),
                    f=_Number(self.row(v.f)),
                )
                for v in visits
            ]
            found: dict[bytes, np.ndarray] = {}
            for p, q in [*zip(seen, seen, strict=True), *permutations(seen, 2)]:
                for gap in record.between(p, q, *parameters)[: 1 if "mu" in record.parameters else None]:
                    found[gap.row.tobytes()] = gap.row
            yield from found.values()
            for best in (best for name, best in trace.least if name == member):
                yield from ((p.f - p.g @ p.g / (2 * parameters[0])).row - self.row(best.f) for p in seen)

    @property
    def cost(self) -> int:
        """About the milliseconds of one solution."""
        cells = len(self.vectors) ** 2 // 2
        return 4 + len(self.positive) // 12 + (cells + len(self.positive)) * cells**2 // 150_000

    def solve(
        self,
        aim: np.ndarray | None = None,
        positive: np.ndarray | None = None,
        zero: np.ndarray | None = None,
    ) -> tuple[float, np.ndarray, np.ndarray] | None:
        """The greatest common margin, or else the greatest ``aim``; the Gram matrix; the numbers."""
        import clarabel
        from scipy import sparse

        n, m = len(self.vectors), len(self.scalars)
        positive, zero = self.positive if positive is None else positive, self.zero if zero is None else zero
        i, j = np.tril_indices(n)
        weights, cells = np.where(i == j, 1, sqrt(2)), len(i)

        def packed(rows: np.ndarray, margin: float) -> np.ndarray:
            return np.hstack(
                [rows[:, i * n + j] * weights, rows[:, n * n : -1], np.full((len(rows), 1), margin)]
            )

        size = self.bound if aim is None else 1e6
        limits = np.vstack([np.append(i == j, np.zeros(m + 1)), np.eye(m + 1, cells + m + 1, cells)])
        limits = np.vstack([limits, -limits[1:]])
        heights = [size, *[100 * size] * m, 1, *[100 * size] * m, 1]
        matrix = np.vstack(
            [-packed(zero, 0), -packed(positive, -(aim is None)), limits, -np.eye(cells, cells + m + 1)]
        )
        b = np.concatenate([zero[:, -1], positive[:, -1], heights, np.zeros(cells)])
        objective = np.eye(1, cells + m + 1, cells + m)[0] if aim is None else packed(aim[None], 0)[0]
        cones = [clarabel.ZeroConeT(len(zero)), clarabel.NonnegativeConeT(len(positive) + len(limits))]
        found = solved(-objective, sparse.csc_matrix(matrix), b, [*cones, clarabel.PSDTriangleConeT(n)])
        x = np.array(found.x)
        if "Infeasible" in str(found.status) or not np.isfinite(x).all():
            return None
        return float(objective @ x) + (0 if aim is None else aim[-1]), unpacked(x, n), x[cells:-1]

    def margin(self, factor: np.ndarray, numbers: np.ndarray) -> float:
        return float(
            (self.positive @ np.concatenate([(factor @ factor.T).ravel(), numbers, [1]])).min(initial=1)
        )

    def factors(
        self, gram: np.ndarray, numbers: np.ndarray, most: int, rng: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Solutions whose Gram matrix has a factor of at most so many columns, the fewest first."""
        values, basis = np.linalg.eigh(gram)
        whole = (basis * np.sqrt(values.clip(0)))[:, ::-1]
        for rank in range(1, min(most, len(gram)) + 1):
            leading = whole[:, :rank]
            exact = np.abs(self.zero @ np.concatenate([(leading @ leading.T).ravel(), numbers, [1]])).max(
                initial=0
            )
            if self.margin(leading, numbers) > LEAST_MARGIN / 2 and exact < 1e-6:
                yield leading, numbers
            elif len(self.positive) * (len(gram) * rank) ** 2 < _POLISHED:
                mixed = (
                    whole @ np.linalg.qr(rng.standard_normal((len(gram), rank)))[0]
                    for _ in range(2 * (rank <= 3))
                )
                polished = (self._polished(start, numbers) for start in (leading, *mixed))
                yield from filter(None, [next(filter(None, polished), None)])

    def _polished(self, factor: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """A local maximum of the margin over factors of this shape, if it is positive."""
        from scipy.optimize import minimize

        n, size = len(factor), factor.size
        ball = np.concatenate([-np.eye(n).ravel(), np.zeros(len(numbers)), [self.bound]]) / self.bound

        def constraint(kind: str, rows: np.ndarray, margins: np.ndarray) -> dict[str, Any]:
            grams, rest = (
                rows[:, : n * n].reshape(len(rows), n, n),
                np.column_stack([rows[:, n * n : -1], margins]),
            )

            def slopes(z: np.ndarray) -> np.ndarray:
                return (grams @ z[:size].reshape(factor.shape)).reshape(len(rows), size)

            return {
                "type": kind,
                "fun": lambda z: slopes(z) @ z[:size] + rest @ z[size:] + rows[:, -1],
                "jac": lambda z: np.hstack([2 * slopes(z), rest]),
            }

        constraints = [
            constraint("ineq", np.vstack([self.positive, ball]), np.append(-np.ones(len(self.positive)), 0))
        ]
        constraints += [constraint("eq", self.zero, np.zeros(len(self.zero)))] * bool(len(self.zero))
        start = np.concatenate([factor.ravel(), numbers, [self.margin(factor, numbers)]])
        downhill = -np.eye(1, len(start), len(start) - 1)[0]
        with np.errstate(all="ignore"):
            z = minimize(
                lambda z: -min(z[-1], 1),
                start,
                jac=lambda _: downhill,
                method="SLSQP",
                constraints=constraints,
                options={"maxiter": 60, "ftol": 1e-11},
            ).x
        found = z[:size].reshape(factor.shape), z[size:-1]
        return found if np.isfinite(z).all() and self.margin(*found) > LEAST_MARGIN else None
