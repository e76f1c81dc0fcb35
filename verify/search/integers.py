"""Going through integer points in order, in floats, and meeting in the middle for an equation."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

import numpy as np

from verify.estimate.batch import TIE, Batch
from verify.evaluate.point.ball import Point
from verify.evaluate.point.interpreter import Scope
from verify.judge.witnesses import at
from verify.language.domains import bounds
from verify.language.errors import TooCostly
from verify.language.logic import normal, parts
from verify.language.tree import Expr, all_of, infinity, num, total, var
from verify.search.space import FLOATS_A_STEP
from verify.search.trials import Trials

MAX_POINTS = 4_000_000


def _terms(e: Expr) -> list[Expr]:
    if e.op == "add":
        return _terms(e.args[0]) + _terms(e.args[1])
    return _terms(e.args[0]) + [-t for t in _terms(e.args[1])] if e.op == "sub" else [e]


class Lattice:
    """The points of a statement whose variables, apart from the given ones, are all integers."""

    def __init__(self, trials: Trials, given: Point) -> None:
        statement = trials.statement
        self.trials, self.given = trials, given
        self.domains = {name: at(d, given) for name, d in statement.variables if name not in given}
        inside = [c for name, domain in self.domains.items() for c in bounds(var(name), domain)]
        self.admissible = all_of([*inside, *(at(h, given) for h in statement.hypotheses)])
        self.conclusion = at(statement.conclusion, given)
        self.scanned = 0
        self.reached: dict[str, int] = {}

    def _value(self, e: Expr, columns: dict[str, np.ndarray], *, noisy: bool = False) -> np.ndarray:
        batch = Batch("terms", np.random.default_rng(0) if noisy else None)
        try:
            count = max(map(len, columns.values()), default=1)
            return np.broadcast_to(batch.evaluate(e, Scope(columns)), count)
        finally:
            self.trials.work += 2 + batch.work // FLOATS_A_STEP

    def _ends(self, name: str, columns: dict[str, np.ndarray], reach: int) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the least and greatest value of a variable, cut off ``reach`` from its bound."""
        domain = self.domains[name]
        low, high = (self._value(num(0) if infinity(end) else end, columns) for end in domain.args)
        low, high = np.ceil(low), np.floor(high)
        below, above = map(infinity, domain.args)
        if below:
            return high - reach // (2 if above else 1), high + (reach // 2 if above else 0)
        return low, low + reach if above else np.minimum(high, low + reach)

    def _box(self, reach: int) -> dict[str, np.ndarray]:
        columns: dict[str, np.ndarray] = {}
        for name in self.domains:
            low, high = self._ends(name, columns, reach)
            counts = np.nan_to_num(high - low + 1).clip(0).astype(int)
            if not 0 < counts.sum() <= MAX_POINTS:
                raise TooCostly("the limit on the number of integer points")
            rows = np.repeat(np.arange(len(counts)), counts)
            columns = {other: column[rows] for other, column in columns.items()}
            columns[name] = low[rows] + np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
            self.trials.work += len(rows) * (3 + len(columns)) // 1500
        return columns

    def _suspects(self, columns: dict[str, np.ndarray]) -> Iterator[tuple[Point, bool]]:
        """The first clear failures, then the first that may be rounding, and the first without a value.

        Each comes with whether it is clear.
        """
        admissible, margin = self._value(self.admissible, columns) > 0, self._value(self.conclusion, columns)
        if (held := admissible & (margin > 0)).sum() > self.scanned:
            self.scanned, self.reached = int(held.sum()), {n: int(c[held].max()) for n, c in columns.items()}
        failing = np.flatnonzero(admissible & (margin < 0))
        clear = failing
        if len(failing):
            some = failing[np.unique(np.geomspace(1, len(failing), 300).astype(int)) - 1]
            again = self._value(self.conclusion, {name: c[some] for name, c in columns.items()}, noisy=True)
            clear = some[(np.abs(again - margin[some]) < -0.02 * margin[some]) & (again < -1e3 * TIE)]
        missing = np.flatnonzero(admissible & np.isnan(margin))
        for row in (*clear[:3], *clear[40:41], *failing[:6], *missing[:1], *np.flatnonzero(admissible)[:1]):
            point = {name: num(int(column[row])) for name, column in columns.items()}
            yield {**self.given, **point}, row in clear

    def scan(self, allowance: int) -> Iterator[tuple[Point, bool]]:
        """Suspects from ever larger boxes at the lower corner of the domains."""
        limit, points, size = self.trials.work + allowance, 512, 0
        while True:
            before = self.trials.work
            columns = self._box(int(points ** (1 / len(self.domains))))
            if size == (size := max(map(len, columns.values()))):
                return
            suspects = list(self._suspects(columns))
            growth = min(
                12, (limit - self.trials.work) / (self.trials.work - before), MAX_POINTS / size / 1.3
            )
            yield from suspects
            if growth < 2:
                return
            points = int(points * growth)

    def meetings(self) -> Iterator[tuple[Point, bool]]:
        """Suspects among the solutions of an equation that the hypotheses ask for or the conclusion denies.

        If its terms fall into two groups without a variable in common, each group is tabulated alone.
        """
        wanted = parts(normal(self.admissible), "and") + parts(normal(self.conclusion, negated=True), "and")
        for equation in wanted:
            if equation.op != "eq" or equation.args[0].shape or equation.free != self.domains.keys():
                continue
            terms = _terms(equation.args[0] - equation.args[1])
            groups: list[frozenset[str]] = []
            for term in terms:
                joined = term.free.union(*(g for g in groups if g & term.free))
                groups = [g for g in groups if not g & joined] + [joined] * bool(joined)
            left: frozenset[str] = frozenset()
            for group in sorted(groups, key=lambda g: (-len(g), min(g))):
                left |= group if 2 * len(left | group) <= len(self.domains) else frozenset()
            if left:
                sides = [total(t for t in terms if bool(t.free & left) == own) for own in (True, False)]
                for cells in (20_000, MAX_POINTS):
                    yield from self._meet(sides[0], sides[1], int(cells ** (1 / len(sides[1].free))))

    def _meet(self, left: Expr, right: Expr, reach: int) -> Iterator[tuple[Point, bool]]:
        extremes: dict[str, np.ndarray] = {}
        for name in self.domains:
            low, high = self._ends(name, extremes, reach)
            extremes[name] = np.array([low.min(), min(high.max(), low.min() + reach - 1)])
        if not np.isfinite(list(extremes.values())).all():
            return
        axes = {name: np.arange(low, high + 1) for name, (low, high) in extremes.items()}
        tables = []
        for side in (left, right):
            names, batch = sorted(side.free), Batch()
            grid = np.meshgrid(*(axes[name] for name in names), indexing="ij")
            columns = {name: cells.ravel() for name, cells in zip(names, grid, strict=True)}
            tables.append((columns, batch.evaluate(side, columns)))
            self.trials.work += batch.work // FLOATS_A_STEP + prod(grid[0].shape) // 200
        (small, keys), (large, wanted) = tables
        order = np.argsort(keys, kind="stable")
        slack = 1e-15 * np.abs(wanted)
        first = np.searchsorted(keys[order], -wanted - slack)
        rows = (
            np.flatnonzero(keys[order][np.minimum(first, len(keys) - 1)] <= slack - wanted)
            if len(keys)
            else first
        )
        counts = np.minimum(np.searchsorted(keys[order], (slack - wanted)[rows], "right") - first[rows], 6)
        matches = [(order[first[rows[counts > k]] + k], rows[counts > k]) for k in range(6)]
        own, other = map(np.concatenate, zip(*matches, strict=True))
        if len(own):
            yield from self._suspects(
                {n: c[own] for n, c in small.items()} | {n: c[other] for n, c in large.items()}
            )
