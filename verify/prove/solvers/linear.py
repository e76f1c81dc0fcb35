"""Multiples of polynomials by monomials that add up to zero, by a linear program whose answer is made exact.

A monomial may have negative exponents, so no multiplier has to be guessed: any solution can be shifted to
one that has a chosen polynomial as it stands.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat

Powers: TypeAlias = tuple[int, ...]
Terms: TypeAlias = dict[Powers, fmpq]
Column: TypeAlias = tuple[int, Powers]  # the index of a row, and the monomial that multiplies it

# How much less a sum is worth if it is positive only where some unknown is not zero.
_WEAK = 200
_FEW_COLUMNS = 8
_PAIRS_AT_ONCE = 100_000
# A monomial is known by the sum of its exponents times these, modulo 2⁶⁴. A clash could only lose a proof.
_CODES = np.frombuffer(Random(0).randbytes(8 * 256), "<i8")


def _cheapest(
    costs: np.ndarray, down: np.ndarray, across: np.ndarray, entries: np.ndarray
) -> np.ndarray | None:
    """A vertex x >= 0 of A x = (_WEAK, 0, ..., 0) with the least cost. The entries come column by column."""
    from highspy import Highs, HighsModelStatus

    solver, count, wanted = Highs(), len(costs), np.zeros(down.max() + 1)
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("threads", 1)
    solver.setOptionValue("solver", "simplex")
    # A solution takes a few hundred iterations at most, and far beyond that HiGHS can stall for seconds.
    solver.setOptionValue("simplex_iteration_limit", 1500)
    starts, wanted[0] = np.searchsorted(across, np.arange(count)), _WEAK
    solver.addRows(len(wanted), wanted, wanted, 0, [], [], [])
    solver.addCols(count, costs, np.zeros(count), np.full(count, np.inf), len(down), starts, down, entries)
    solver.run()
    solved = solver.getModelStatus() == HighsModelStatus.kOptimal
    return np.array(solver.getSolution().col_value) if solved else None


def _unseen(keys: np.ndarray, seen: set[int]) -> np.ndarray:
    """The places at which keys occur for the first time. They have then been seen."""
    places = np.sort(np.unique(keys, return_index=True)[1]) if len(keys) > 200 else np.arange(len(keys))
    found = []
    for place, key in zip(places.tolist(), keys[places].tolist(), strict=True):
        if key not in seen:
            seen.add(key)
            found.append(place)
    return np.array(found, int)


def _numbered(keys: np.ndarray) -> np.ndarray:
    """For each key, the number of other keys that occur before it does."""
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys.tolist()], int)


@dataclass(frozen=True)
class Row:
    """A polynomial that is positive ("lt"), not negative ("le") or zero ("eq")."""

    terms: Terms
    relation: str


class Cone:
    """Rows in some unknowns. For each, ``signed`` says that it is not negative, and ``strict`` not zero.

    A set of columns is an array with a line for each: the exponents of its monomial, and then its row.
    """

    def __init__(self, rows: Sequence[Row], signed: Sequence[bool], strict: Sequence[bool]) -> None:
        self._unsigned, self._lax = ~np.array(signed, bool), ~np.array(strict, bool)
        self._relations = np.array([row.relation for row in rows])
        self._lengths = np.array([len(row.terms) for row in rows])
        self._starts = self._lengths.cumsum() - self._lengths
        # The terms of all rows, one after another.
        self._owners = np.repeat(np.arange(len(rows)), self._lengths)
        self._exact = [c for row in rows for c in row.terms.values()]
        self._rising = np.array([c.p > 0 for c in self._exact], bool)
        monomials = [m for row in rows for m in row.terms]
        self._monomials = np.array(monomials, int).reshape(len(monomials), len(signed))
        self._codes = _CODES[: len(signed)]

    def _terms(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each term of some columns: its column, the term of a row that it comes from, its monomial."""
        lengths = self._lengths[columns[:, -1]]
        across = np.repeat(np.arange(len(columns)), lengths)
        cells = np.arange(len(across)) + (self._starts[columns[:, -1]] - lengths.cumsum() + lengths)[across]
        return across, cells, self._monomials[cells] + columns[across, :-1]

    def columns(
        self, seeds: Sequence[int], reach: int, most: int, spend: Callable[[int], None]
    ) -> np.ndarray:
        """The seeds, the multiples of degree up to ``reach`` that could cancel their terms, and so on."""
        found = np.zeros((len(seeds), len(self._codes) + 1), int)
        found[:, -1], codes = seeds, _CODES[: found.shape[1]]
        known, seen, done = set((found @ codes).tolist()), set[int](), 0
        alone = self._lengths[self._owners] == 1
        # A term of a longer row cancels one at most ``reach`` away, and a lone term any.
        rivals = np.flatnonzero(alone | (reach > 0))
        others, owners = self._monomials[rivals], self._owners[rivals]
        narrow, limits = others.T.astype(np.int16), np.where(alone[rivals], 30_000, reach).astype(np.int16)
        free, parities = self._relations[owners] == "eq", others % 2 @ (self._codes * self._unsigned)
        offsets = owners * codes[-1] - others @ self._codes
        while done < len(found) <= most:
            sizes = self._lengths[found[done:, -1]].cumsum()
            count = max(1, int(np.searchsorted(sizes * len(rivals), _PAIRS_AT_ONCE)))
            across, cells, monomials = self._terms(found[done : done + count])
            new = _unseen(2 * (monomials @ self._codes) + self._rising[cells], seen)
            across, cells, monomials, done = across[new], cells[new], monomials[new], done + count
            fits = self._rising[cells, None] != self._rising[rivals]
            fits &= free | ((monomials % 2 @ (self._codes * self._unsigned))[:, None] == parities)
            if reach:
                distances = np.zeros(fits.shape, np.int16)
                for these, those in zip(monomials.T.astype(np.int16), narrow, strict=True):
                    distances += abs(these[:, None] - those)
                fits &= distances <= limits
            i, j = np.nonzero(fits)
            new = _unseen((monomials @ self._codes)[i] + offsets[j], known)
            if len(found) + len(new) > most:
                # The column that passes the limit is the last to be followed.
                new = new[across[i[new]] <= across[i[new[most - len(found)]]]]
            i, j = i[new], j[new]
            found = np.vstack([found, np.column_stack([monomials[i] - others[j], owners[j]])])
        spend(len(seen) * len(self._exact) // 20_000)
        spend(3 + int(self._lengths[found[:, -1]].sum()) // 100)
        return self._cancellable(found)

    def _cancellable(self, columns: np.ndarray) -> np.ndarray:
        """Without the columns that have a term which nothing else can cancel."""
        across, cells, monomials = self._terms(columns)
        codes = 2 * _numbered(monomials @ self._codes) + self._rising[cells]
        kept, met = np.ones(len(columns), bool), np.zeros(2 * len(codes), bool)
        while True:
            met[:], met[codes ^ 1] = False, True
            if not len(lonely := across[~met[codes]]):
                return columns[kept]
            kept[lonely] = False
            across, codes = across[kept[across]], codes[kept[across]]

    def combination(self, columns: np.ndarray) -> dict[Column, fmpq] | None:
        """Positive weights under which some of the columns, one of a positive row, add up to zero."""
        by, positive = columns[:, :-1], self._relations[columns[:, -1]] == "lt"
        if not positive.any():
            return None
        worth = positive * np.where(by[:, self._lax].any(axis=1), 1, _WEAK)
        if len(columns) <= _FEW_COLUMNS and (weights := self._weights(columns, worth)):
            return weights
        across, cells, monomials = self._terms(columns)
        values = np.array([float(c) for c in self._exact])
        # The first line adds up the worth, and each of the others a monomial.
        down = np.concatenate([np.zeros(positive.sum(), int), 1 + _numbered(monomials @ self._codes)])
        across = np.concatenate([np.flatnonzero(positive), across])
        entries, order = np.concatenate([worth[positive], values[cells]]), np.argsort(across, kind="stable")
        costs = np.where((by[:, self._lax] < 0).any(axis=1), _WEAK, 1 + abs(by).sum(axis=1) / 8)
        vertex = _cheapest(costs, down[order], across[order], entries[order])
        # The columns of a vertex are independent, so they determine its exact weights.
        return None if vertex is None else self._weights(columns[vertex > 1e-11], worth[vertex > 1e-11])

    def _weights(self, columns: np.ndarray, worth: np.ndarray) -> dict[Column, fmpq] | None:
        """The weights under which the columns add up to zero, if there is one choice and none is negative."""
        across, cells, monomials = self._terms(columns)
        down, count = 1 + _numbered(monomials @ self._codes), len(columns)
        system = fmpq_mat(int(down.max(initial=0)) + 1, count + 1)
        for j, x in enumerate([*worth.tolist(), 1]):
            system[0, j] = x
        for i, j, cell in zip(down.tolist(), across.tolist(), cells.tolist(), strict=True):
            system[i, j] = self._exact[cell]
        solved, rank = system.rref()
        if rank != count or any(solved[k, k] != 1 or solved[k, rank] < 0 for k in range(rank)):
            return None
        listed = enumerate(columns.tolist())
        return {(row, tuple(by)): solved[k, rank] for k, (*by, row) in listed if solved[k, rank]}
