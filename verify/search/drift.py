"""Margins that shrink steadily along a run, and would be used up beyond where it can be evaluated."""

from __future__ import annotations

from fractions import Fraction
from itertools import pairwise
from math import ceil, log2

from verify.evaluate.point.ball import Point
from verify.language.logic import normal, parts
from verify.language.tree import infinity, num
from verify.search.climbing import lengths
from verify.search.scales import gaps
from verify.search.trials import Trials

RUNGS = range(7, 13)
# Each doubling has to take at least this share of what the one before took.
STEADY = Fraction(995, 1000)
FARTHEST = 1000


def drifting(trials: Trials, base: Point) -> Point | None:
    """The point at which an inequality would fail, if each doubling of a length went on costing as much."""
    statement = trials.statement
    bounded = frozenset().union(*(e.free for e in (*statement.hypotheses, *statement.domains.values())))
    plain = [part for part in parts(normal(statement.conclusion), "and") if part.op in ("lt", "le")]
    for name in sorted(lengths(statement, ("recur", "system", "sum", "product")) - bounded):
        low, high = statement.domains[name].args
        if not infinity(high) or (not infinity(low) and (trials.number(low, base) or 0) >= 2 ** RUNGS[0]):
            continue
        for gap in (gap for part in plain[:3] for gap in gaps(part)):
            values: list[Fraction] = []
            falls: list[Fraction] = []
            for k in RUNGS:
                if (value := trials.number(gap, {**base, name: num(2**k)})) is None or value <= 0:
                    break
                values.append(value)
                falls = [a - b for a, b in pairwise(values)]
                if any(x <= value / 10**9 for x in falls) or any(
                    b < STEADY * a for a, b in pairwise(falls[1:])
                ):
                    break
            else:
                growth, left = float(falls[-1] / falls[-2]), float(values[-1] / falls[-1])
                doublings = left if growth < 1.05 else log2(1 + left * (growth - 1)) / log2(growth)
                return {**base, name: num(10 ** ceil(min(FARTHEST, 0.302 * (RUNGS[-1] + doublings + 1))))}
    return None
