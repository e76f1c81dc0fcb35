"""Balls around the infimum of a function on an open interval, and around a spectral radius."""

from __future__ import annotations

from contextlib import suppress
from functools import reduce
from heapq import heappop, heappush
from typing import Any

from flint import acb_mat, arb, arb_mat, ctx, fmpq, fmpq_mat

from verify.evaluate.analysis import tails
from verify.evaluate.analysis.roots import MAX_PIECES, Function, cuts, ends
from verify.evaluate.boxes.ranges import INF, MINUS_INF, Interval
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Scope
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.rewrite import substitute
from verify.language.tree import Expr


def infimum(owner: BallArithmetic, e: Expr, scope: Scope) -> arb:
    """The piece with the least lower bound is cut, until that bound meets a value of the function.

    A piece on which the function may be undefined has no bound, so a result shows that it is defined.
    """
    f, (low, high) = Function(owner, e, scope), ends(owner, e, scope)
    if not low.high < high.low:
        raise (Undefined if low.low >= high.high else Undecided)("the interval of an infimum is empty")
    pieces: list[tuple[Any, Any, Any]] = []
    # The least upper and lower ends of the values at single points, which no open piece holds.
    least: Any = INF
    lowest: Any = INF

    def value(x: fmpq) -> Interval:
        nonlocal least, lowest
        if (y := f.over(f.body, Interval.of(x))) is None:
            raise Undecided("a function under an infimum may be undefined")
        lowest = min(lowest, y.low)
        least = min(least, y.high) if low.high <= x <= high.low else least
        return y

    def add(a: Any, b: Any) -> None:
        piece = Interval(a, b, True, True)
        values = f.over(f.body, piece)
        if values is not None and (rate := f.slope(piece)) is not None:
            values = value(a if rate > 0 else b)
        elif values is not None and not values.bounded and (a is MINUS_INF) != (b is INF):
            values = _far_out(owner, e, f.balls, piece) or values
        heappush(pieces, (MINUS_INF if values is None else values.low, a, b))

    add(low.low, high.high)
    for _ in range(MAX_PIECES // 2):
        bound, a, b = heappop(pieces)
        found = Interval(min(bound, lowest), least)
        if found.bounded and least - bound <= (abs(least) or fmpq(1)) / 2 ** min(ctx.prec // 3, 64):
            break
        value(cut := cuts(a, b)[0])
        add(a, cut)
        add(cut, b)
    if not found.bounded:
        raise TooCostly("a function that may have no lower bound")
    return found.ball()


def _far_out(owner: BallArithmetic, e: Expr, fixed: dict[str, Any], piece: Interval) -> Interval | None:
    """The range on a half-line, from the function's growth. Intervals alone cannot bound x exp(-x)."""
    x, body = e.args[0], e.args[3]
    start, body = (piece.low, body) if piece.high is INF else (-piece.high, substitute(body, {x.value: -x}))
    with suppress(Undecided, Undefined):
        if start >= tails.START:
            tail = tails.Tail(start, owner, Scope(fixed))
            return tail.range(tail.bound(body, {x: tails.power_of_y(1)}))
    return None


def spectral_radius(a: fmpq_mat | arb_mat) -> arb:
    if isinstance(a, fmpq_mat):
        counted: Any = a.charpoly().complex_roots()
        values = [root for root, _ in counted]
    else:
        values = acb_mat(a).eig(multiple=True, nonstop=True)
    if not all(z.is_finite() for z in values):
        raise Undecided("eigenvalues that are not told apart")
    return reduce(arb.max, map(abs, values))
