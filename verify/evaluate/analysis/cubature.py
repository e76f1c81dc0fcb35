"""Double integrals of smooth functions in balls, by products of Gauss-Legendre rules.

If f is holomorphic and at most M in modulus inside the ellipse with foci ±1 whose half-axes add up to r,
the rule with n nodes errs by at most 64 M / (15 (r² - 1) r^(2n - 2)) (Trefethen, SIAM Review 50, 2008).
"""

from __future__ import annotations

from functools import lru_cache
from itertools import product

from flint import acb, arb, ctx, fmpq

from verify.evaluate.analysis import tails
from verify.evaluate.analysis.quadrature import holomorphic
from verify.evaluate.boxes.ranges import Interval
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Scope
from verify.language.errors import TooCostly
from verify.language.tree import Expr, node

ORDERS = (1, 2, 3, 4, 6, 8, 10, 13, 16, 20)
MAX_CELLS = 600
PLANE_STEPS = 25_000
# The centre and the half-width of a cell along one axis.
Side = tuple[fmpq, fmpq]


@lru_cache(maxsize=200)
def _legendre(order: int, _bits: int) -> list[tuple[arb, arb]]:
    return [arb.legendre_p_root(order, k, weight=True) for k in range(order)]


def over_square(body: Expr, axes: tuple[Expr, Expr], span: Side, balls: BallArithmetic, scope: Scope) -> arb:
    """The rule in one variable errs as usual at each real value of the other, and the two errors add."""
    f, unit = holomorphic(body, axes, balls, scope), arb(0, 1)
    # A rough rule, which is not trusted, sets the scale of the error that is aimed at.
    grid = [acb(span[0] + span[1] * fmpq(2 * i - 11, 12) + fmpq(1, 97)) for i in range(12)]
    size = sum((f(x, y).abs_upper() for x, y in product(grid, grid)), arb(0)) * span[1] ** 2 / 36
    goal = size / 2 ** (26 if ctx.prec <= 128 else 46)

    def rule(cell: list[Side], axis: int) -> tuple[list[tuple[acb, arb]], arb] | None:
        """The fewest nodes along an axis that reach the goal, with their weights and their error."""
        (centre, half), (middle, across), ellipses = cell[axis], cell[1 - axis], []
        for r in (2, 3, 5, 9):
            z = centre + acb(*(half * (r + fmpq(sign, r)) / 2 * unit for sign in (1, -1)))
            if not (most := f(*(z, acb(middle + across * unit))[:: -1 if axis else 1])).is_finite():
                break
            ellipses.append((r, 2 * across * half * 64 * most.abs_upper() / (15 * (r * r - 1))))
        for n in ORDERS if ellipses else ():
            if (error := min((m / r ** (2 * n - 2)).upper() for r, m in ellipses)) <= goal:
                return [(acb(centre + half * t), half * w) for t, w in _legendre(n, ctx.prec)], error
        return None

    total, waiting = arb(0), [[span, span]]
    for _ in range(MAX_CELLS if goal.is_finite() else 0):
        cell = waiting.pop()
        first, second = rules = [rule(cell, 0), rule(cell, 1)]
        if first and second:
            values = (v * w * f(x, y).real for (x, v), (y, w) in product(first[0], second[0]))
            total += sum(values, (first[1] + second[1]) * unit)
        else:
            axis = max((0, 1), key=lambda i: (rules[i] is None, cell[i][1]))
            centre, half = cell[axis]
            waiting += ([*cell[:axis], (centre + s * half / 2, half / 2), *cell[axis + 1 :]] for s in (1, -1))
        if not waiting:
            return total
    raise TooCostly("the limit on the cells of a double integral")


def over_plane(body: Expr, axes: tuple[Expr, Expr], balls: BallArithmetic, scope: Scope) -> arb:
    """The mean over two independent standard normals, which is shown to converge absolutely.

    Outside the square, the larger |x| or |y| is some m, whose density is below 8 m exp(-m²/2) / 2π.
    """
    if balls.steps < (PLANE_STEPS if ctx.prec <= 128 else 5 * PLANE_STEPS):
        raise TooCostly("too few steps for a double integral")
    reach = fmpq(7 if ctx.prec <= 128 else 9)
    tail, (x, y) = tails.Tail(reach, balls, scope), axes
    within = tails.power_of_y(1)._replace(factor=Interval(fmpq(-1), fmpq(1)))
    size = tail.flat(tail.bound(body, {x: within, y: within}))
    density = tail.bound(8 * x * node("exp", -(x**2) / 2), {x: tails.power_of_y(1)})
    outside = tail.integral(tail.times(size._replace(factor=size.factor * within.factor), density)).ball()
    inside = over_square(body * node("exp", -(x**2 + y**2) / 2), axes, (fmpq(0), reach), balls, scope)
    return (inside + outside) / (2 * arb.pi())
