"""A picture of a counterexample in one or two dimensions: each member, and where it is consulted."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from flint import ctx

from verify.estimate.members import curvatures, joined, sizes
from verify.evaluate.analysis.members import MemberArithmetic, enclose
from verify.evaluate.point.ball import Point
from verify.evaluate.point.interpreter import Scope
from verify.judge.witnesses import at
from verify.language.classes import CLASSES
from verify.language.errors import Undecided, Undefined
from verify.language.statement import Statement
from verify.language.tree import Expr
from verify.symbolic.members import breaks, pieces

MAX_PANELS = 3
CAPTION = (
    "The counterexample. The points at which the claim consults each member are joined in order, from the "
    "square. A star is optimal."
)


def _floats(e: Expr) -> np.ndarray:
    return np.asarray(np.vectorize(float)(enclose(e, precision=64)))


def drawable(point: Point) -> list[str]:
    members = {name: value for name, value in point.items() if value.op in ("quadratics", "interpolant")}
    return [name for name, value in members.items() if sizes(value) in ((1,), (2,), (1, 1))][:MAX_PANELS]


class _Recording(MemberArithmetic):
    def __init__(self) -> None:
        super().__init__()
        self.asked: dict[Expr, dict[tuple[float, ...], None]] = {}

    def value(self, e: Expr, scope: Scope) -> Any:
        found = super().value(e, scope)
        if e.kind == "number" and e.args and e.args[0].op in ("quadratics", "interpolant"):
            x = self.value(e.args[-1], scope) if e.op in ("call", "grad", "image") else found
            self.asked.setdefault(e.args[0], {})[tuple(map(float, x.flat))] = None
        return found


def _asked(statement: Statement, point: Point, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The points of the run, and those that a hypothesis calls optimal."""
    recording, size = _Recording(), sizes(point[name])[0]
    with suppress(Undecided, Undefined), ctx.workprec(128):
        recording.value(at(statement.conclusion, point), Scope({}))
    placed = (h for h in statement.hypotheses if h.op in ("minimises", "solves") and name in h.free)
    best = [tuple(_floats(at(h.args[0], point)).flat) for h in placed]
    run = list(recording.asked.get(point[name], ()))
    run = run[:1] + [x for x in run[1:] if x not in best]
    return np.reshape(run, (-1, size)), np.reshape(best, (-1, size))


def _rows(table: Expr) -> Iterator[np.ndarray]:
    """The points, subgradients and values."""
    return (np.array([_floats(e).ravel() for e in table.args[i::4]]) for i in (1, 2, 3))


def _heights(member: Expr, x: np.ndarray) -> np.ndarray:
    """A function's values at the rows of ``x``, or those of a map on the line."""
    domain = member.args[0]
    if member.op == "quadratics":
        valued = CLASSES[domain.op].members == "function"
        data = [(H, b.ravel(), c) for H, b, c in (map(_floats, piece) for piece in pieces(member))]
        each = [((x @ H.T / 2 + b) * x).sum(1) + c if valued else (x @ H.T + b)[:, 0] for H, b, c in data]
        chosen = np.searchsorted([float(_floats(end)) for end in breaks(member)], x[:, 0])
        return np.array(each)[chosen, np.arange(len(x))]
    low, high = curvatures(domain.op, [float(_floats(p)) for p in domain.args[1:]])
    points, slopes, values = _rows(member)
    values, slopes = values[:, 0] - low * (points**2).sum(1) / 2, slopes - low * points
    least = low * (x**2).sum(1) / 2
    if not CLASSES[domain.op].smooth or high == low:
        return least + (values + x @ slopes.T - (slopes * points).sum(1)).max(1)
    # Less its least curvature, it is the convex hull of the upper quadratics, which is found by conjugates.
    reach = (high - low) * np.ptp(x, axis=0).max() / 2
    axes = [np.linspace(a - reach, b + reach, 70) for a, b in zip(slopes.min(0), slopes.max(0), strict=True)]
    y = np.vstack([np.stack(np.meshgrid(*axes), -1).reshape(-1, x.shape[1]), slopes])
    conjugate = (y @ points.T - values + ((y[:, None] - slopes) ** 2).sum(2) / (2 * (high - low))).max(1)
    return least + (x @ y.T - conjugate).max(1)


def _span(values: np.ndarray, count: int) -> np.ndarray:
    pad = np.ptp(values) / 4 or 1
    return np.linspace(values.min() - pad, values.max() + pad, count)


def _on_line(axes: Any, member: Expr, run: np.ndarray, best: np.ndarray) -> None:
    if CLASSES[member.args[0].op].members == "set":
        ends = next(_rows(member)) if member.op == "interpolant" else _span(np.append(run, 0), 2)
        axes.axhspan(ends.min(), ends.max(), color="0.9")
        axes.plot(run[:, 0], "o-", markersize=3)
        axes.set(xlabel="visit", ylabel="x")
        return
    member = member if member.op == "quadratics" or (line := joined(member)) is None else line
    if member.op == "interpolant" and CLASSES[member.args[0].op].members == "operator":
        axes.plot(*np.array(sorted(np.hstack(list(_rows(member))[:2]).tolist())).T, "o-", color="0.3")
        return
    x = _span(np.append(run, best) if len(run) + len(best) else np.zeros(1), 300)
    axes.plot(x, _heights(member, x[:, None]), color="0.3")
    for points, style in ((run, "o-"), (run[:1], "ks"), (best, "r*")):
        if len(points):
            axes.plot(
                points[:, 0],
                _heights(member, points),
                style,
                markersize=4 + 4 * (points is best),
                linewidth=0.6,
            )
    axes.set(xlabel="x")


def _in_plane(axes: Any, member: Expr, run: np.ndarray, best: np.ndarray) -> None:
    kind = CLASSES[member.args[0].op].members
    points, slopes, _ = _rows(member) if member.op == "interpolant" else (run, run, None)
    shown = np.vstack([run, best, points]) if len(points) + len(best) else np.zeros((1, 2))
    side = _span(np.array([-1, 1]) * np.ptp(shown, axis=0).max() / 2, 50)
    grid = np.meshgrid(*(side + middle for middle in (shown.min(0) + shown.max(0)) / 2))
    if kind == "function":
        heights = _heights(member, np.stack(grid, -1).reshape(-1, 2)).reshape(50, 50)
        if np.ptp(heights):
            axes.contour(*grid, heights, 12, colors="0.7", linewidths=0.7)
    elif kind == "operator":
        if member.op == "quadratics":
            H, b, _ = map(_floats, pieces(member)[0])
            points = np.stack(grid, -1)[::7, ::7].reshape(-1, 2)
            slopes = points @ H.T + b
        if slopes.any():
            axes.quiver(*points.T, *slopes.T, color="0.6", angles="xy", width=0.005)
    elif member.op == "interpolant":
        turns = np.linspace(0, 2 * np.pi, 720)
        corners = (points @ np.array([np.cos(turns), np.sin(turns)])).argmax(0)
        axes.fill(*points[list(dict.fromkeys(corners))].T, facecolor="0.9", edgecolor="0.5")
    for marked, style in ((run, "o-"), (run[:1], "ks"), (best, "r*")):
        axes.plot(*marked.T, style, markersize=4 + 4 * (marked is best), linewidth=0.8)
    axes.set(xlim=grid[0][0, [0, -1]], ylim=grid[1][[0, -1], 0], aspect="equal", xlabel="x[0]", ylabel="x[1]")


def draw(statement: Statement, point: Point, figure: Any) -> None:
    """A single member on the line gets its run beside it."""
    names = drawable(point)
    alone = len(names) == 1 and sizes(point[names[0]])[0] == 1
    panels = figure.subplots(1, len(names) + alone, squeeze=False)[0]
    for name, axes in zip(names, panels, strict=False):
        run, best = _asked(statement, point, name)
        (_on_line if run.shape[1] == 1 else _in_plane)(axes, point[name], run, best)
        axes.set_title(name, parse_math=False)
        if alone:
            panels[1].plot(run[:, 0], "o-", markersize=3, linewidth=0.8)
            panels[1].set(xlabel="visit", ylabel="x")
