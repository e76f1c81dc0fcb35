"""Sparse homogeneous linear equations over the rationals."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from heapq import heapify, heappop, heappush
from typing import Any

from flint import fmpq


class Elimination:
    """Solves each equation for one unknown: of those of the least ``rank``, one that causes little fill."""

    def __init__(self, rows: Iterable[Mapping[Any, fmpq]], rank: Callable[[Any], int] = lambda _: 0) -> None:
        waiting = sorted(rows, key=len)
        uses = Counter(name for row in waiting for name in row)
        self.solved: list[tuple[Hashable, dict[Any, fmpq]]] = []
        order: dict[Hashable, int] = {}
        for given in waiting:
            row = defaultdict(fmpq, given)
            known = [order[name] for name in row if name in order]
            heapify(known)
            while known:
                pivot, others = self.solved[heappop(known)]
                if scale := row.pop(pivot, None):
                    for name, c in others.items():
                        if name in order and name not in row:
                            heappush(known, order[name])
                        row[name] += scale * c
            sizes = {name: abs(float(c)) for name, c in row.items() if c}
            if sizes:
                # A small pivot would magnify what rounding does to the others.
                floor = max(sizes.values()) / 8
                pivot = min(
                    sizes, key=lambda name: (rank(name), sizes[name] < floor, uses[name], -sizes[name])
                )
                order[pivot] = len(self.solved)
                self.solved.append(
                    (pivot, {name: -row[name] / row[pivot] for name in sizes if name != pivot})
                )

    def completed(self, values: Mapping[Any, fmpq]) -> dict[Any, fmpq]:
        """A solution that keeps the values of the unknowns that are free. One that is not given is 0."""
        found = defaultdict(fmpq, values)
        for pivot, others in reversed(self.solved):
            found[pivot] = sum((c * found[name] for name, c in others.items()), fmpq())
        return found
