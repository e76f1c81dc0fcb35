"""Claims about finitely many integers, checked at every point in exact array arithmetic."""

from __future__ import annotations

import operator
from math import prod
from typing import Any

import numpy as np

from verify.judge.kernel import Goal, Step, require, rule
from verify.language.tree import Expr, all_of, integer, le, negation

MAX_POINTS = 10**9
CHUNK = 100_000
# Machine integers are exact below this. Beyond it, Python's are used.
SAFE = 2**62
OPERATIONS: dict[str, Any] = {
    **{
        op: getattr(operator, op) for op in ("add", "sub", "mul", "neg", "pow", "abs", "lt", "le", "eq", "ne")
    },
    "floor": operator.floordiv,
    "min": np.minimum,
    "max": np.maximum,
    "not": np.logical_not,
    "and": lambda *parts: np.logical_and.reduce(parts),
    "or": lambda *parts: np.logical_or.reduce(parts),
}


def _values(e: Expr, known: dict[Expr, Any], count: int) -> Any:
    """The values at some points, given those of the variables. It refuses all but integer arithmetic."""
    if e not in known and (k := integer(e)) is not None:
        known[e] = np.full(count, k, np.int64 if abs(k) < SAFE else object)
    elif e not in known:
        require(e.op in OPERATIONS and (e.op != "floor" or e.args[0].op == "div"), "not integer arithmetic")
        args = [_values(a, known, count) for a in (e.args[0] if e.op == "floor" else e).args]
        sizes = [int(abs(a).max(initial=1)) for a in args if e.kind == "number"]
        require(e.op != "floor" or args[1].all(), "a divisor vanishes")
        require(e.op != "pow" or ((args[1] >= 0).all() and sizes[1] <= 2000), "no small whole power")
        reach = prod(sizes) if e.op == "mul" else sizes[0] ** sizes[1] if e.op == "pow" else sum(sizes)
        require(reach.bit_length() <= 4000, "the integers are too long")
        known[e] = OPERATIONS[e.op](*(a if reach < SAFE else a.astype(object) for a in args))
    return known[e]


@rule("enumeration.every_point", "case by case")
def every_point(goal: Goal, *, ranges: list[tuple[int, int]]) -> Step:
    """Integer variables lie in some ranges, where each point meets the conclusion or is not admissible."""
    require(len(ranges) == len(goal.variables) > 0, "not one range for each variable")
    require(all(domain.op == "integers" for domain in goal.domains.values()), "not a range of integers")
    require(all(-(2**40) < low <= high < 2**40 for low, high in ranges), "a range is empty or too wide")
    variables, lengths = list(map(goal.variable, goal.domains)), [high - low + 1 for low, high in ranges]
    require(prod(lengths) <= MAX_POINTS, "too many points")
    for start in range(0, prod(lengths), CHUNK):
        offsets = np.unravel_index(np.arange(start, min(start + CHUNK, prod(lengths))), lengths)
        points = np.array(offsets, np.int64) + [[low] for low, _ in ranges]
        for condition in (*(f for f in goal.facts() if f.op != "is_integer"), negation(goal.conclusion)):
            holds = _values(condition, dict(zip(variables, points, strict=True)), points.shape[1])
            points = points if holds.all() else points[:, holds]
        require(not points.size, "the conclusion fails at a point")
    inside = (c for x, (low, high) in zip(variables, ranges, strict=True) for c in (le(low, x), le(x, high)))
    return Step((goal.showing(all_of(inside)),))
