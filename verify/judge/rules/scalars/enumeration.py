"""Claims about finitely many integers, checked at every point in exact array arithmetic."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from verify.judge.kernel import Goal, Refused, Step, require, rule
from verify.language.tree import Expr, integer

MAX_WORK = 2_000_000_000
CHUNK = 100_000
# The cost of a node at a point, relative to machine integers, when Python's integers are needed.
_LONG = 40
_SAFE = 2**62
_EXACT: dict[str, Any] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "abs", "lt", "le", "eq", "ne")},
    "min": np.minimum,
    "max": np.maximum,
    "not": np.logical_not,
    "and": lambda *parts: np.logical_and.reduce(parts),
    "or": lambda *parts: np.logical_or.reduce(parts),
}
OPERATIONS = frozenset([*_EXACT, "num", "var", "pow", "floor", "div", "integers"])


class _Grid:
    """Evaluates at many points at once. It refuses whatever is not an integer at all of them."""

    def __init__(self, work: int) -> None:
        self.work = min(work, MAX_WORK)

    def spend(self, work: int) -> None:
        self.work -= work
        require(self.work >= 0, "too many points")

    def value(self, e: Expr, known: dict[Expr, np.ndarray], count: int) -> np.ndarray:
        if e not in known:
            known[e] = self._value(e, known, count)
            self.spend(1000 + count * (_LONG if known[e].dtype == object else 1))
        return known[e]

    def _value(self, e: Expr, known: dict[Expr, np.ndarray], count: int) -> np.ndarray:
        require(not e.shape, "not a scalar")
        if (constant := integer(e)) is not None:
            return np.full(count, constant, np.int64 if abs(constant) < _SAFE else object)
        quotient = e.op == "floor" and e.args[0].op == "div"
        require(quotient or e.op in _EXACT or e.op == "pow", "not integer arithmetic")
        args = [self.value(a, known, count) for a in (e.args[0] if quotient else e).args]
        if e.kind == "truth":
            return _EXACT[e.op](*args)
        sizes = [int(abs(a).max()) for a in args]
        reach = sizes[0] * sizes[1] if e.op == "mul" else sum(sizes)
        if e.op == "pow":
            require(args[1].min() >= 0 and sizes[0].bit_length() * sizes[1] <= 2000, "no small whole power")
            reach = max(reach, sizes[0] ** sizes[1])
        require(reach.bit_length() <= 4000, "the integers are too long")
        if reach >= _SAFE:
            args = [a.astype(object) for a in args]
        if quotient:
            require((args[1] != 0).all(), "a divisor vanishes")
            return args[0] // args[1]
        return args[0] ** args[1] if e.op == "pow" else _EXACT[e.op](*args)

    def points(
        self, goal: Goal, columns: dict[Expr, np.ndarray], count: int
    ) -> Iterator[dict[Expr, np.ndarray]]:
        """Every way to extend the given values of the first variables, some rows at a time."""
        if len(columns) == len(goal.variables):
            yield columns
            return
        name, domain = goal.variables[len(columns)]
        require(domain.op == "integers", "not a range of integers")
        low, high = (self.value(end, dict(columns), count) for end in domain.args)
        require(max(abs(low).max(), abs(high).max()) < 2**40, "a range is too wide")
        first = low.astype(np.int64) + (not domain.value[0])
        lengths = np.maximum(high.astype(np.int64) + domain.value[1] - first, 0)
        ends = np.cumsum(lengths)
        self.spend(4 * int(ends[-1]))
        for start in range(0, int(ends[-1]), CHUNK):
            position = np.arange(start, min(start + CHUNK, int(ends[-1])), dtype=np.int64)
            rows = np.searchsorted(ends, position, side="right")
            longer = {x: values[rows] for x, values in columns.items()}
            longer[goal.variable(name)] = (first - ends + lengths)[rows] + position
            yield from self.points(goal, longer, len(position))


@rule("enumeration.every_point", "case by case")
def every_point(goal: Goal, *, work: int) -> Step:
    """At each point of the ranges everything is defined, and the conclusion holds or a hypothesis fails."""
    require(goal.variables, "there are no ranges")
    grid = _Grid(work)
    for known in grid.points(goal, {}, 1):
        count = len(next(iter(known.values())))
        broken = ~grid.value(goal.conclusion, known, count)
        for hypothesis in goal.hypotheses:
            broken = broken & grid.value(hypothesis, known, count)
        if broken.any():
            raise Refused("the conclusion fails at a point")
    return Step()
