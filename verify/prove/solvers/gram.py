"""Exact Gram matrices for a sum of squares, from a numerical solution of the semidefinite program.

Rounding needs room, so the least eigenvalue is maximised. Where it cannot be positive, as when the
polynomial has zeros, the blocks are cut down to the face of the cone on which the solution lies.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import sqrt
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_mpoly

from verify.judge.rules.conditions import is_definite

MAX_ROWS = 1200
MAX_COLUMNS = 6000
ITERATIONS = 2500
ROUNDS = 4


@dataclass(frozen=True)
class Block:
    """Stands for ``weight`` times a positive definite quadratic form in the ``members``."""

    weight: fmpq_mpoly
    members: Sequence[fmpq_mpoly]

    def restricted(self, kernel: list[list[fmpq]]) -> Block:
        """The block whose forms are those that vanish on the given vectors."""
        if not kernel:
            return self
        echelon, rank = fmpq_mat(kernel).rref()
        rows = echelon.tolist()[:rank]
        pivots = [next(j for j, x in enumerate(row) if x) for row in rows]
        members = [
            sum((self.members[p] * -row[j] for p, row in zip(pivots, rows, strict=True) if row[j]), q)
            for j, q in enumerate(self.members)
            if j not in pivots
        ]
        return Block(self.weight, members)


@dataclass(frozen=True)
class Decomposition:
    blocks: list[tuple[Block, fmpq_mat]]
    multiples: list[fmpq]


def _nearby(x: float, limit: int) -> fmpq:
    return fmpq(*Fraction(x).limit_denominator(limit).as_integer_ratio())


class _Program:
    """The linear equations, one a monomial, for the blocks' upper triangles and the free multiples."""

    def __init__(self, target: fmpq_mpoly, blocks: list[Block], free: list[fmpq_mpoly]) -> None:
        self.blocks = blocks
        self.cells = [
            (k, i, j)
            for k, b in enumerate(blocks)
            for i in range(len(b.members))
            for j in range(i, len(b.members))
        ]
        products = (
            blocks[k].weight * blocks[k].members[i] * blocks[k].members[j] * (1 if i == j else 2)
            for k, i, j in self.cells
        )
        self.rows: dict[tuple[int, ...], int] = {}
        *self.columns, self.target = (
            [(self.rows.setdefault(powers, len(self.rows)), c) for powers, c in p.terms()]
            for p in (*products, *free, target)
        )

    def solve(self) -> tuple[np.ndarray, float, int] | None:
        """The unknowns, the least eigenvalue, and the work done in steps."""
        import scs
        from scipy import sparse

        m, n, c = len(self.rows), len(self.columns), len(self.cells)
        entries = [(row, j, float(x)) for j, column in enumerate(self.columns) for row, x in column]
        entries.append((m, n, 1.0))  # the least eigenvalue, the last unknown, is at most 1
        for index, (_, i, j) in enumerate(self.cells):
            entries.append((m + 1 + index, index, -1.0 if i == j else -sqrt(2)))
            entries += [(m + 1 + index, n, 1.0)] * (i == j)
        rows, columns, values = zip(*entries, strict=True)
        b, objective = np.zeros(m + 1 + c), np.zeros(n + 1)
        for row, x in self.target:
            b[row] = float(x)
        b[m], objective[n] = 1, -1
        sizes = [len(block.members) for block in self.blocks]
        data = {
            "A": sparse.csc_matrix((values, (rows, columns)), shape=(len(b), n + 1)),
            "b": b,
            "c": objective,
        }
        cone = {"z": m, "l": 1 + sizes.count(1), "s": [size for size in sizes if size > 1]}
        found = scs.solve(data, cone, verbose=False, eps_abs=1e-9, eps_rel=1e-9, max_iters=ITERATIONS)
        x, work = found["x"], found["info"]["iter"] * (200 + len(entries) + 3 * c) // 30_000
        return (x[:-1], x[-1], work) if np.isfinite(x).all() else None

    def grams(self, x: Sequence[Any]) -> list[list[list[Any]]]:
        found: list[list[list[Any]]] = [[[0] * len(b.members) for _ in b.members] for b in self.blocks]
        for (k, i, j), value in zip(self.cells, x, strict=False):
            found[k][i][j] = found[k][j][i] = value
        return found

    def exact(self, x: np.ndarray, least: float) -> Decomposition | None:
        """Round, and move to the nearest exact solution of the equations."""
        scale = 2 ** int(8 - np.log2(least))
        rounded = [fmpq(round(value * scale), scale) for value in x]
        m = len(self.rows)
        system = fmpq_mat(m, m + 1)
        sums: dict[tuple[int, int], fmpq] = defaultdict(fmpq, {(row, m): c for row, c in self.target})
        for column, value in zip(self.columns, rounded, strict=True):
            for row, c in column:
                sums[row, m] -= c * value
                for other, d in column:
                    sums[row, other] += c * d
        for cell, value in sums.items():
            system[cell] = value
        echelon, rank = system.rref()
        shift, pivot = [fmpq()] * m, 0
        for row in range(rank):
            while not echelon[row, pivot]:
                pivot += 1
            if pivot == m:
                return None
            shift[pivot] = echelon[row, m]
        values = [
            value + sum(c * shift[row] for row, c in column)
            for column, value in zip(self.columns, rounded, strict=True)
        ]
        grams = [fmpq_mat(gram) for gram in self.grams(values)]
        if not all(map(is_definite, grams)):
            return None
        return Decomposition(list(zip(self.blocks, grams, strict=True)), values[len(self.cells) :])


def _kernel(gram: np.ndarray, threshold: float) -> list[list[fmpq]]:
    """The near null space of a matrix, as far as it has a basis of simple rationals."""
    values, vectors = np.linalg.eigh(gram)
    rows = vectors[:, values < threshold].T.copy()
    for i, row in enumerate(rows):
        pivot = int(np.argmax(abs(row)))
        row /= row[pivot]
        others = np.arange(len(rows)) != i
        rows[others] -= np.outer(rows[others, pivot], row)
    guesses = [[_nearby(x, 24) for x in row] for row in rows]
    return [g for g, row in zip(guesses, rows, strict=True) if abs(np.array(g, float) - row).max() < 2e-3]


def decompose(
    target: fmpq_mpoly, blocks: list[Block], free: list[fmpq_mpoly], spend: Callable[[int], None]
) -> Decomposition | None:
    """``target``, of moderate coefficients, as a sum of the blocks plus rational multiples of ``free``."""
    for _ in range(ROUNDS):
        blocks = sorted((b for b in blocks if b.members), key=lambda b: len(b.members))
        columns = len(free) + sum(len(b.members) * (len(b.members) + 1) // 2 for b in blocks)
        if not blocks or columns > MAX_COLUMNS:
            return None
        spend(3 + columns // 15)
        program = _Program(target, blocks, free)
        solution = program.solve() if len(program.rows) <= MAX_ROWS else None
        if solution is None:
            return None
        x, least, work = solution
        spend(work)
        if least < -1e-3:
            return None
        if least > 1e-7:
            spend(len(program.rows) ** 2 // 1000)
            if found := program.exact(x, least):
                return found
        threshold = max(1e-5, 30 * abs(least))
        kernels = [_kernel(np.array(gram, float), threshold) for gram in program.grams(list(x))]
        if not any(kernels):
            return None
        blocks = [block.restricted(kernel) for block, kernel in zip(blocks, kernels, strict=True)]
    return None
