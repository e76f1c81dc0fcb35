"""Exact points of a cone in a subspace, from Clarabel's floating-point ones.

Rounding needs room, so the least multiplier and eigenvalue is maximised. Where that is 0, as for every tight
bound, the cone is cut down to the face on which the solution lies, and the program is solved again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import log2, sqrt
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat

from verify.estimate.cones import solved, unpacked
from verify.judge.rules.conditions import is_definite
from verify.prove.solvers.elimination import Elimination

Sparse: TypeAlias = dict[Any, fmpq]
ROUNDS = 7
MAX_CELLS = 2500
MAX_POLISHED = 300
_ROOM = 2e-7


@dataclass
class Block:
    """A positive definite form in ``members``, which combine some letters. ``row`` places their products."""

    name: Any
    members: list[Sparse]
    row: Callable[[Any, Any], Any]

    def column(self, i: int, j: int) -> Sparse:
        found: Sparse = defaultdict(fmpq)
        for a, x in self.members[i].items():
            for b, y in self.members[j].items():
                found[self.row(a, b)] += x * y * (1 if i == j else 2)
        return {row: c for row, c in found.items() if c}

    def restricted(self, kernel: Mapping[int, Sparse]) -> Block:
        """Without the directions of a kernel, given in echelon form by the position of each leading 1."""
        members = []
        for j, member in enumerate(self.members):
            if j not in kernel:
                combined = defaultdict(fmpq, member)
                for pivot, vector in kernel.items():
                    for letter, c in self.members[pivot].items() if j in vector else ():
                        combined[letter] -= vector[j] * c
                members.append({letter: c for letter, c in combined.items() if c})
        return Block(self.name, members, self.row)


@dataclass
class Program:
    """Columns that are to add up to zero, with some multiple of a ``wanted`` one among them."""

    free: dict[Any, Sparse] = field(default_factory=dict)
    positive: dict[Any, Sparse] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    wanted: set[Any] = field(default_factory=set)


@dataclass(frozen=True)
class Solution:
    multiples: dict[Any, fmpq]
    grams: list[tuple[Block, fmpq_mat]]


class _Face:
    """The unknowns that are left: positive ones, the cells of each block, and free ones."""

    def __init__(self, program: Program) -> None:
        cells = {
            (k, i, j): block.column(i, j)
            for k, block in enumerate(program.blocks)
            for j in range(len(block.members))
            for i in range(j + 1)
        }
        columns: dict[Any, Sparse] = {("+", name): column for name, column in program.positive.items()}
        columns |= cells | {("±", name): column for name, column in program.free.items()}
        self.columns = _without_forced_zeros(columns)
        self.rows: dict[Any, dict[int, fmpq]] = defaultdict(dict)
        for place, column in enumerate(self.columns.values()):
            for row, c in column.items():
                self.rows[row][place] = c
        self.places = {name: place for place, name in enumerate(self.columns)}
        self.positive = [name[1] for name in self.columns if name[0] == "+"]
        self.blocks: list[Block] = []
        self.cells: list[list[list[int]]] = []
        for k, block in enumerate(program.blocks):
            if kept := [i for i in range(len(block.members)) if (k, i, i) in self.columns]:
                self.blocks.append(Block(block.name, [block.members[i] for i in kept], block.row))
                self.cells.append([[self.places[k, min(i, j), max(i, j)] for j in kept] for i in kept])

    def solve(self) -> tuple[np.ndarray, float, np.ndarray, list[np.ndarray]] | None:
        """The unknowns, the room, and the duals of the positive ones and of the blocks."""
        import clarabel
        from scipy import sparse

        n, m, count = len(self.columns), len(self.rows), len(self.positive)
        entries = []
        for row, terms in enumerate(self.rows.values()):
            values = list(map(float, terms.values()))
            scale = max(map(abs, values))
            entries += [(row, place, x / scale) for place, x in zip(terms, values, strict=True)]
        signed = [*range(count), *(cells[i][i] for cells in self.cells for i in range(len(cells)))]
        entries += [(m, place, 1 / len(signed)) for place in signed]
        triangle = [(c[i][j], i == j) for c in self.cells for j in range(len(c)) for i in range(j + 1)]
        for row, (place, diagonal) in enumerate([*((p, True) for p in range(count)), *triangle], m + 1):
            entries += [(row, place, -1.0), (row, n, 1.0)] if diagonal else [(row, place, -sqrt(2))]
        rows, places, data = zip(*entries, strict=True)
        b, objective = np.zeros(m + 1 + count + len(triangle)), np.zeros(n + 1)
        b[m], objective[n] = 1, -1
        cones = [clarabel.ZeroConeT(m + 1), clarabel.NonnegativeConeT(count)]
        cones += [clarabel.PSDTriangleConeT(len(cells)) for cells in self.cells]
        matrix = sparse.csc_matrix((data, (rows, places)), shape=(len(b), n + 1))
        found = solved(objective, matrix, b, cones)
        x, z = np.array(found.x), np.array(found.z)[m + 1 :]
        if "Infeasible" in str(found.status) or not np.isfinite(x).all() or found.r_prim > 1e-5:
            return None
        self.equations, self.multipliers = matrix[:m, :n], np.array(found.z)[:m]
        duals, at = [], count
        for cells in self.cells:
            duals.append(unpacked(z[at:], len(cells)))
            at += len(cells) * (len(cells) + 1) // 2
        return x[:-1], x[-1], z[:count], duals

    def polished(self, x: np.ndarray, dropped: np.ndarray) -> np.ndarray:
        """The last solution after Newton's steps on complementarity, which give its kernels more digits."""
        m, n = self.equations.shape
        matrix, y = self.equations.toarray(), self.multipliers.copy()
        kept = np.flatnonzero(np.concatenate([~dropped, np.ones(n - len(dropped), bool)]))
        scalars = np.setdiff1d(kept, [place for cells in self.cells for row in cells for place in row])
        x = np.where(np.isin(np.arange(n), kept), x, 0.0)
        for _ in range(4):
            rows = [
                np.hstack([matrix, np.zeros((m, m))]),
                np.hstack([np.zeros((len(scalars), n)), matrix.T[scalars]]),
            ]
            errors = [matrix @ x, matrix.T[scalars] @ y]
            for places in map(np.array, self.cells):
                size = len(places)
                by_y = matrix.T[places] / (2 - np.eye(size))[:, :, None]
                gram, dual, by_x = x[places], by_y @ y, np.eye(n)[places]
                slopes = [np.einsum("ik,kjn->ijn", dual, by_x), np.einsum("ikm,kj->ijm", by_y, gram)]
                rows.append(np.concatenate(slopes, axis=2).reshape(size**2, n + m))
                errors.append((dual @ gram).ravel())
            moved = np.concatenate([kept, n + np.arange(m)])
            # Neither point may shrink towards zero.
            steady = [np.concatenate([x, 0 * y]), np.concatenate([0 * x, y])]
            system = np.vstack([*rows, *steady])[:, moved]
            step = np.linalg.lstsq(system, np.concatenate([*errors, [0, 0]]), rcond=1e-7)[0]
            x[kept] -= step[: len(kept)]
            y -= step[len(kept) :]
        return x

    def kernels(self, x: np.ndarray, nullities: list[int]) -> list[dict[int, Sparse]]:
        spaces = (
            np.linalg.eigh(x[np.array(cells)])[1][:, :k].T
            for cells, k in zip(self.cells, nullities, strict=True)
        )
        # Where there can be no more digits, a bold guess is the only one.
        risk = 0.01 if len(x) <= MAX_POLISHED else 0.3
        return [rational_kernel(space, (1e-11, 1e-9, 1e-7, 1e-5, 5e-5, 3e-4, 3e-3), risk) for space in spaces]

    def exact(self, x: np.ndarray, room: float) -> Solution | None:
        """Round some unknowns, as coarsely as will do, and solve for the others."""
        equations = Elimination(self.rows.values())
        for bits in (6, 14, 26):
            scale = 2 ** int(bits - log2(room))
            values = equations.completed({i: fmpq(round(value * scale), scale) for i, value in enumerate(x)})
            grams = [[[values[place] for place in row] for row in cells] for cells in self.cells]
            if all(values[i] > 0 for i in range(len(self.positive))) and all(
                np.linalg.eigvalsh(np.array(gram, float))[0] > 0 and is_definite(fmpq_mat(gram))
                for gram in grams
            ):
                multiples = {name[1]: values[i] for name, i in self.places.items() if len(name) == 2}
                return Solution(multiples, list(zip(self.blocks, map(fmpq_mat, grams), strict=True)))
        return None


def _without_forced_zeros(columns: dict[Any, Sparse]) -> dict[Any, Sparse]:
    """A row whose terms all have one sign makes each of them zero, and a zero diagonal cell its row."""
    rows: dict[Any, Sparse] = defaultdict(dict)
    crossing = defaultdict(list)
    for name, column in columns.items():
        for row, c in column.items():
            rows[row][name] = c
        for i in name[1:] if len(name) == 3 else ():
            crossing[name[0], i, i].append(name)

    def is_signed(name: Any) -> bool:
        return bool(name[0] == "+" or (len(name) == 3 and name[1] == name[2]))

    waiting = list(rows.values())
    while waiting:
        terms = waiting.pop()
        alone = len(terms) == 1 and next(iter(terms))[0] == "±"
        if alone or (all(map(is_signed, terms)) and len({c > 0 for c in terms.values()}) == 1):
            for name in [other for zero in terms for other in (zero, *crossing[zero])]:
                for row in columns.pop(name, ()):
                    del rows[row][name]
                    waiting.append(rows[row])
    return columns


def _simplest(x: float, tolerance: float) -> Fraction:
    """The first convergent of a number's continued fraction that lies this near."""
    p, q, before, rest = 1, 0, (0, 1), x
    while not q or abs(x - p / q) > tolerance:
        whole = int(rest // 1)
        p, q, before = whole * p + before[0], whole * q + before[1], (p, q)
        rest = 1 / (rest - whole) if rest != whole else 0
    return Fraction(p, q)


def rational_kernel(
    vectors: np.ndarray, tolerances: Sequence[float], risk: float = 0.01
) -> dict[int, Sparse]:
    """The rows of the echelon form of a span, as far as they are plainly made of simple fractions."""
    rows, pivots = vectors.copy(), []
    for i, row in enumerate(rows):
        # Of entries that are about as large, the last, so that the choice does not hang on rounding.
        pivots.append(int(np.flatnonzero(abs(row) > 0.9 * abs(row).max())[-1]))
        row /= row[pivots[-1]]
        others = np.arange(len(rows)) != i
        rows[others] -= np.outer(rows[others, pivots[-1]], row)
    found: dict[int, Sparse] = {}
    for pivot, row in zip(pivots, rows, strict=True):
        guesses = [[_simplest(x, tolerance) for x in row] for tolerance in tolerances]
        # Any number lies near some fraction, but seldom so near one so simple.
        chances = [
            max(x.denominator for x in guess) ** 2 * (abs(np.array(guess, float) - row).max() + 1e-14)
            for guess in guesses
        ]
        if min(chances) < risk:
            best = guesses[chances.index(min(chances))]
            found[pivot] = {j: fmpq(x.numerator, x.denominator) for j, x in enumerate(best) if x}
    return found


def _vanishing(primal: np.ndarray, dual: np.ndarray) -> np.ndarray:
    return (primal < 1e-8) | ((primal < 1e-3) & (primal < dual))


def solve(program: Program, spend: Callable[[int], None]) -> Solution | None:
    for reductions in range(ROUNDS):
        spend(1 + sum(len(block.members) ** 2 for block in program.blocks) // 150)
        face = _Face(program)
        cells = [len(c) * (len(c) + 1) // 2 for c in face.cells]
        if program.wanted.isdisjoint(face.positive) or sum(cells) > MAX_CELLS:
            return None
        spend(3 + len(face.columns) // 15 + sum(size**2 for size in cells) // 500)
        if (found := face.solve()) is None or found[1] < (-2e-6 if reductions else -2e-5):
            return None
        x, room, slacks, duals = found
        if room > _ROOM and (solution := face.exact(x, room)):
            return solution
        dropped = _vanishing(x[: len(slacks)], slacks)
        nullities = []
        for places, dual in zip(face.cells, duals, strict=True):
            values, vectors = np.linalg.eigh(x[np.array(places)])
            nullities.append(int(_vanishing(values, np.einsum("ij,ik,kj->j", vectors, dual, vectors)).sum()))
        kernels = face.kernels(x, nullities)
        if list(map(len, kernels)) != nullities and len(x) <= MAX_POLISHED:
            spend(2 + len(x) ** 2 // 600)
            finer = face.kernels(face.polished(x, dropped), nullities)
            kernels = [max(pair, key=len) for pair in zip(finer, kernels, strict=True)]
        blocks = [block.restricted(kernel) for block, kernel in zip(face.blocks, kernels, strict=True)]
        if not dropped.any() and [len(b.members) for b in blocks] == [len(c) for c in face.cells]:
            return face.exact(x, room) if 1e-10 < room <= _ROOM else None
        kept = {
            name: program.positive[name]
            for name, gone in zip(face.positive, dropped, strict=True)
            if not gone
        }
        program = Program(program.free, kept, blocks, program.wanted)
    return None
