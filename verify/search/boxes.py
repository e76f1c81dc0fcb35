"""Best-first subdivision with intervals, which finds narrow failures that no margin points to."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from typing import Any

from flint import ctx, fmpq

from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.boxes.intervals import Interval, IntervalArithmetic, box_of
from verify.evaluate.boxes.ranges import INF, MINUS_INF
from verify.evaluate.point.ball import Point
from verify.evaluate.point.interpreter import Scope
from verify.language.domains import SCALAR_DOMAINS
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.tree import Expr, num
from verify.search.equations import simplest_between
from verify.search.scales import gaps
from verify.search.trials import Trials
from verify.symbolic.scalars.field import fraction

MAX_VARIABLES = 5


def _middle(side: Interval) -> fmpq:
    """A simple number near the centre, or a step further out on a side that is unbounded."""
    if side.bounded:
        low, high = fraction(side.low), fraction(side.high)
        x = simplest_between(low + (high - low) * 2 / 5, high - (high - low) * 2 / 5)
        return fmpq(x // 1) if side.integral else fmpq(x.numerator, x.denominator)
    if side.holds(fmpq(0)) and side.low != 0 and side.high != 0:
        return fmpq(0)
    return 4 * side.low + 1 if side.high is INF else 4 * side.high - 1


def _halves(side: Interval) -> list[Interval]:
    x = _middle(side)
    return [side._replace(high=x, high_open=False), side._replace(low=x + int(side.integral), low_open=False)]


def subdivide(trials: Trials) -> Iterator[Point | None]:
    """The centres of boxes, by turns the box where the gap could be lowest and the largest one left."""
    statement = trials.statement
    scalar = all(domain.op in SCALAR_DOMAINS for domain in statement.domains.values())
    whole = box_of(statement, AnalyticArithmetic) if scalar and len(trials.names) <= MAX_VARIABLES else None
    if whole is None:
        return
    wanted, ticket = gaps(statement.conclusion), count()
    lowest: list[tuple[Any, ...]] = []
    largest: list[tuple[Any, ...]] = []
    done: set[int] = set()

    def consider(box: dict[str, Interval], depth: int) -> None:
        arithmetic, scope = IntervalArithmetic(steps=5000, constants=AnalyticArithmetic), Scope(box)

        def value(e: Expr) -> Any:
            try:
                return arithmetic.value(e, scope)
            except TooCostly:
                raise
            except (Undecided, Undefined):
                return None

        with ctx.workprec(128):
            if value(trials.admissible) is not False and value(statement.conclusion) is not True:
                low = min((MINUS_INF if r is None else r.low for r in map(value, wanted)), default=MINUS_INF)
                entry = next(ticket), depth, box
                # A box without a bound would always come first, so it waits for its turn by size.
                if low is not MINUS_INF:
                    heappush(lowest, (low, *entry))
                heappush(largest, (depth, *entry))
        trials.work += 5 + 2 * (5000 - arithmetic.steps)

    consider(whole, 0)
    for turn in count():
        if not largest:
            return
        _, number, depth, box = heappop(lowest if lowest and turn % 3 else largest)
        names = [name for name, side in box.items() if not side.is_point]
        if number not in done:
            done.add(number)
            yield {name: num(fraction(_middle(side))) for name, side in box.items()}
            for half in _halves(box[names[depth % len(names)]]) if names and depth < 80 * len(names) else ():
                consider({**box, names[depth % len(names)]: half}, depth + 1)
