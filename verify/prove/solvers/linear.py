"""Multiples of polynomials by monomials that add up to zero, by a linear program whose answer is made exact.

A monomial may have negative exponents, so no multiplier has to be guessed: any solution can be shifted to
one that has a chosen polynomial as it stands.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import add
from typing import TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat

Powers: TypeAlias = tuple[int, ...]
Terms: TypeAlias = dict[Powers, fmpq]
Column: TypeAlias = tuple[int, Powers]  # the index of a row, and the monomial that multiplies it

# How much less a sum is worth if it is positive only where some unknown is not zero.
_WEAK = 200


def _cheapest(
    costs: list[float], cells: list[tuple[int, int, fmpq]], wanted: list[float]
) -> list[float] | None:
    """A vertex x >= 0 of A x = wanted with the least cost. The cells of A come column by column."""
    from highspy import Highs, HighsModelStatus

    solver, count = Highs(), len(costs)
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("threads", 1)
    solver.setOptionValue("solver", "simplex")
    # A solution takes a few hundred iterations at most, and far beyond that HiGHS can stall for seconds.
    solver.setOptionValue("simplex_iteration_limit", 1500)
    down, across, values = zip(*cells, strict=True)
    starts, entries = np.searchsorted(across, range(count)), list(map(float, values))
    solver.addRows(len(wanted), wanted, wanted, 0, [], [], [])
    solver.addCols(count, costs, [0] * count, [np.inf] * count, len(cells), starts, list(down), entries)
    solver.run()
    return solver.getSolution().col_value if solver.getModelStatus() == HighsModelStatus.kOptimal else None


@dataclass(frozen=True)
class Row:
    """A polynomial that is positive ("lt"), not negative ("le") or zero ("eq")."""

    terms: Terms
    relation: str


@dataclass(frozen=True)
class Cone:
    """Rows in some unknowns. For each, ``signed`` says that it is not negative, and ``strict`` not zero."""

    rows: Sequence[Row]
    signed: Sequence[bool]
    strict: Sequence[bool]
    _multiples: dict[Column, list[tuple[Powers, bool]]] = field(default_factory=dict)

    def columns(
        self, seeds: Sequence[int], reach: int, most: int, spend: Callable[[int], None]
    ) -> list[Column]:
        """The seeds, the multiples of degree up to ``reach`` that could cancel their terms, and so on."""
        found = dict.fromkeys((index, (0,) * len(self.signed)) for index in seeds)
        waiting, seen = list(found), set[tuple[Powers, bool]]()
        cells = [(index, m, c > 0) for index, row in enumerate(self.rows) for m, c in row.terms.items()]
        owners, monomials, rising = (np.array(part) for part in zip(*cells, strict=True))
        single = np.array([len(row.terms) == 1 for row in self.rows])[owners]
        equation = np.array([row.relation == "eq" for row in self.rows])[owners]
        # For each direction, the terms that could cancel one of it.
        rivals = {up: np.flatnonzero(rising != up) for up in (False, True)}
        tables = {up: (owners[k], monomials[k], single[k], equation[k]) for up, k in rivals.items()}
        unsigned = 1 - np.array(self.signed, int)
        for column in waiting:
            if len(found) > most:
                break
            for monomial, up in (term for term in self._terms(column) if term not in seen):
                seen.add((monomial, up))
                rows, others, alone, free = tables[up]
                by = np.array(monomial, int) - others
                fits = (alone | (abs(by).sum(axis=1) <= reach)) & (free | (by % 2 @ unsigned == 0))
                new = zip(rows[fits].tolist(), map(tuple, by[fits].tolist()), strict=True)
                waiting += (column for column in new if column not in found)
                found.update(dict.fromkeys(waiting[len(found) :]))
        spend(len(seen) * len(cells) // 20_000)
        spend(3 + sum(len(self.rows[index].terms) for index, _ in waiting) // 100)
        return self._cancellable(waiting)

    def _terms(self, column: Column) -> list[tuple[Powers, bool]]:
        """The monomials of a multiple, and whether each has a positive coefficient."""
        if column not in self._multiples:
            terms = self.rows[column[0]].terms.items()
            self._multiples[column] = [(tuple(map(add, m, column[1])), c.p > 0) for m, c in terms]
        return self._multiples[column]

    def _cancellable(self, columns: list[Column]) -> list[Column]:
        """Without the columns that have a term which nothing else can cancel."""
        codes: dict[Powers, int] = {}
        signs = {k: {2 * codes.setdefault(m, len(codes)) + up for m, up in self._terms(k)} for k in columns}
        while True:
            met = {code ^ 1 for code in set().union(*signs.values())}
            kept = {k: terms for k, terms in signs.items() if terms <= met}
            if len(kept) == len(signs):
                return list(kept)
            signs = kept

    def _weak(self, powers: Powers, test: Callable[[int], bool]) -> bool:
        return any(test(k) and not sure for k, sure in zip(powers, self.strict, strict=True))

    def combination(self, columns: list[Column]) -> dict[Column, fmpq] | None:
        """Positive weights under which some of the columns, one of a positive row, add up to zero."""
        worth = [
            0 if self.rows[index].relation != "lt" else 1 if self._weak(by, bool) else _WEAK
            for index, by in columns
        ]
        if not any(worth):
            return None
        place: dict[Powers, int] = {}
        cells: list[tuple[int, int, fmpq]] = []
        for j, column in enumerate(columns):
            terms = zip(self._terms(column), self.rows[column[0]].terms.values(), strict=True)
            cells += [(0, j, fmpq(worth[j]))] * (worth[j] > 0)
            cells += ((place.setdefault(m, len(place) + 1), j, c) for (m, _), c in terms)
        costs = [_WEAK if self._weak(by, lambda k: k < 0) else 1 + sum(map(abs, by)) / 8 for _, by in columns]
        vertex = _cheapest(costs, cells, [_WEAK] + [0.0] * len(place))
        if vertex is None:
            return None
        # The columns of a vertex are independent, so they determine its exact weights.
        used = {j: k for k, j in enumerate(j for j, x in enumerate(vertex) if x > 1e-11)}
        lines = {i: k for k, i in enumerate(sorted({0, *(i for i, j, _ in cells if j in used)}))}
        system = fmpq_mat(len(lines), len(used) + 1)
        system[0, len(used)] = 1
        for i, j, c in cells:
            if j in used:
                system[lines[i], used[j]] = c
        solved, rank = system.rref()
        if rank != len(used) or any(solved[k, k] != 1 or solved[k, rank] < 0 for k in range(rank)):
            return None
        return {columns[j]: solved[k, rank] for j, k in used.items() if solved[k, rank]}
