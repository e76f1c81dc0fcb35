"""The layout of the two pictures that the report draws itself: a rate's ladder, and who cites whom."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from verify.report.outline import Entry, Paper

BOX = (190, 22)
GAP = (46, 8)
CHART = (220, 90)


@dataclass(frozen=True)
class Graph:
    boxes: list[tuple[Entry, float, float]]
    arrows: list[tuple[float, float, float, float]]
    width: float
    height: float


def graph(paper: Paper) -> Graph | None:
    """A box for each statement that cites or is cited, to the right of all that it cites."""
    cites = {
        e["id"]: [id for id in e["cites"] if id in paper.entries and id != e["id"]] for e in paper.printed
    }
    columns: dict[str, int] = {}

    def column(id: str) -> int:
        if id not in columns:
            columns[id] = 0  # ends a cycle
            columns[id] = max((1 + column(other) for other in cites.get(id, ())), default=0)
        return columns[id]

    edges = [(other, id) for id, others in cites.items() for other in others]
    places: dict[str, tuple[float, float]] = {}
    top = 0
    for group in _components(edges):
        rows: dict[int, int] = {}
        for id in sorted(group, key=column):
            # Level with what it cites where there is room, so that arrows stay short.
            cited = [places[other][1] for other in cites.get(id, ()) if other in places]
            wanted = round(sum(cited) / len(cited) / (BOX[1] + GAP[1])) if cited else top
            row = max(wanted, rows.get(column(id), top - 1) + 1)
            rows[column(id)] = row
            places[id] = column(id) * (BOX[0] + GAP[0]), row * (BOX[1] + GAP[1])
        top = max(rows.values()) + 1
    if not places:
        return None
    arrows = [
        (places[a][0] + BOX[0], places[a][1] + BOX[1] / 2, places[b][0], places[b][1] + BOX[1] / 2)
        for a, b in edges
    ]
    width, height = (max(place[i] for place in places.values()) + BOX[i] for i in (0, 1))
    return Graph([(paper.entries[id], x, y) for id, (x, y) in places.items()], arrows, width, height)


def _components(edges: list[tuple[str, str]]) -> list[list[str]]:
    groups: list[list[str]] = []
    for edge in edges:
        joined = [id for group in groups if set(edge) & set(group) for id in group]
        groups = [group for group in groups if not set(edge) & set(group)] + [
            list(dict.fromkeys([*joined, *edge]))
        ]
    return sorted(groups, key=len, reverse=True)


@dataclass(frozen=True)
class Chart:
    """Marks are (x, y, y of the interval's top, y of its bottom), and the ranges label the axes."""

    marks: list[tuple[float, float, float, float]]
    rungs: tuple[float, float]
    ratios: tuple[float, float]


def chart(ladder: dict[str, Any]) -> Chart | None:
    """The size of a rate's ratio against its variable, on logarithmic axes."""
    rows = [
        (abs(x), abs(y), r)
        for x, (y, r) in zip(ladder["rungs"], ladder["ratios"], strict=True)
        if x and y and r is not None
    ]
    if len(rows) < 2:
        return None
    # At least a decade, so that a flat ratio looks flat.
    low, high = min(y for _, y, _ in rows) / 3, max(y + r for _, y, r in rows) * 3
    first, last = rows[0][0], rows[-1][0]

    def up(y: float) -> float:
        return round(CHART[1] * (1 - math.log(max(y, low) / low) / math.log(high / low)), 1)

    def along(x: float) -> float:
        return round(CHART[0] * math.log(x / first) / (math.log(last / first) or 1), 1)

    return Chart([(along(x), up(y), up(y + r), up(y - r)) for x, y, r in rows], (first, last), (low, high))
