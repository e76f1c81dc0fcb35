"""Branch and bound: a goal holds if it holds on each box of a subdivision of its domains."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from flint import ctx

from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.boxes.intervals import PRECISION, Box, Interval, box_of
from verify.evaluate.boxes.ranges import INF, MINUS_INF
from verify.evaluate.boxes.taylor_forms import TaylorForms
from verify.evaluate.point.interpreter import Scope
from verify.judge.kernel import Goal, Step, require, rule
from verify.language.domains import SCALAR_DOMAINS, bounds
from verify.language.logic import normal

MAX_BOXES = 100_000
_EXACT = frozenset(["num", "var", "oo", "add", "sub", "mul", "div", "neg"])


class Region:
    """A goal seen box by box. Variables that are not scalars have no box, so nothing about them is used."""

    def __init__(self, goal: Goal) -> None:
        self.goal, self.forms = goal, TaylorForms(AnalyticArithmetic)
        self.conclusion = normal(goal.conclusion)
        linked = [(n, d) for n, d in goal.variables if d.op in SCALAR_DOMAINS and d.free]
        inside = [c for name, domain in linked for c in bounds(goal.variable(name), domain)]
        scalars = {name for name, domain in goal.variables if domain.op in SCALAR_DOMAINS}
        self.constraints = [normal(c) for c in (*inside, *goal.hypotheses) if c.free <= scalars]
        self._settled: set[tuple[Interval, ...]] = set()

    def settles(self, box: Box) -> bool:
        """Whether the conclusion is defined and true at every admissible point of the box."""
        key = tuple(box.values())
        if key not in self._settled:
            with ctx.workprec(PRECISION):
                narrow = box_of(self.goal, AnalyticArithmetic, box)
                scope = Scope(narrow or {})
                if (
                    narrow is None
                    or any(self.forms.excludes(c, scope) for c in self.constraints)
                    or self.forms.holds(self.conclusion, scope)
                ):
                    self._settled.add(key)
        return key in self._settled


@lru_cache(maxsize=16)
def region(goal: Goal) -> Region:
    """Shared between the search and the rule, so that a box just settled is not worked out again."""
    return Region(goal)


def halves(box: Box, name: str, point: Fraction) -> list[Box]:
    """The parts of a box in which a variable is at most the point, and at least it, if not empty."""
    cut = Interval.of(point).low
    sides = Interval(MINUS_INF, cut, True, False), Interval(cut, INF, box[name].integral, True)
    return [{**box, name: part} for side in sides if (part := box[name].meet(side)) is not None]


@rule("boxes.cover", "interval subdivision")
def cover(goal: Goal, *, cuts: Sequence[tuple[str, Fraction] | None]) -> Step:
    """Cut the domains into boxes, on each of which the conclusion holds or no point is admissible.

    ``cuts`` lists the tree depth first: a variable and a point for a box that is cut, None for a leaf.
    """
    require(len(cuts) <= MAX_BOXES, f"more than {MAX_BOXES} boxes")
    whole, seen = box_of(goal, AnalyticArithmetic), region(goal)
    waiting: list[Box] = [] if whole is None else [whole]
    for cut in cuts:
        require(waiting, "the subdivision has too many entries")
        box = waiting.pop()
        if cut is None:
            require(seen.settles(box), f"the conclusion is not seen to hold on {box}")
        else:
            require(cut[0] in box and isinstance(cut[1], Fraction), "no such cut")
            waiting += halves(box, *cut)[::-1]
    require(not waiting, "the subdivision leaves a box out")
    ends = [end for domain in goal.domains.values() for end in domain.args]
    return Step(numeric=seen.forms.rounded or not all(end.ops <= _EXACT for end in ends))
