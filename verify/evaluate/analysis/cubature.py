"""Double integrals of smooth functions in balls, by products of Gauss-Legendre rules."""

from __future__ import annotations

from itertools import product
from typing import TypeAlias

from flint import acb, arb, ctx, fmpq

from verify.evaluate.analysis import tails
from verify.evaluate.analysis.quadrature import gauss_errors, holomorphic, legendre
from verify.evaluate.boxes.ranges import Interval
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Scope
from verify.language.errors import TooCostly
from verify.language.tree import Expr, node

# The centre and the half-width along each axis.
Cell: TypeAlias = tuple[tuple[fmpq, fmpq], ...]
ORDERS = (1, 2, 3, 4, 6, 8, 10, 13, 16, 20)
RADII = (2, 3, 5, 9)
MAX_CELLS = 600
PLANE_STEPS = 25_000


def over_square(
    body: Expr, axes: tuple[Expr, Expr], span: tuple[fmpq, fmpq], balls: BallArithmetic, scope: Scope
) -> arb:
    """The integral over a square, given by the centre and half-width of a side.

    The rule in one variable errs as usual at each real value of the other, and the two errors add.
    """
    f = holomorphic(body, axes, balls, scope)
    unit = arb(0, 1)

    def errors(cell: Cell, axis: int) -> list[tuple[int, arb]]:
        (centre, half), (middle, across) = cell[axis], cell[1 - axis]
        side = acb(middle + across * unit)
        return gauss_errors(
            lambda z: 2 * across * (f(side, z) if axis else f(z, side)), arb(centre), arb(half), RADII, ORDERS
        )

    def rule(cell: Cell, orders: list[int]) -> arb:
        nodes = (
            [(acb(c + h * t), h * w) for t, w in legendre(n, ctx.prec)]
            for (c, h), n in zip(cell, orders, strict=True)
        )
        return sum((v * w * f(x, y).real for (x, v), (y, w) in product(*nodes)), arb(0))

    # A rough rule, which is not trusted, sets the scale of the error that is aimed at.
    grid = [acb(span[0] + span[1] * fmpq(2 * i - 11, 12) + fmpq(1, 97)) for i in range(12)]
    size = sum((f(x, y).abs_upper() for x, y in product(grid, grid)), arb(0)) * span[1] ** 2 / 36
    goal = size / 2 ** (26 if ctx.prec <= 128 else 46)
    total, waiting = arb(0), [(span, span)]
    for _ in range(MAX_CELLS):
        cell: Cell = waiting.pop()
        chosen = [next(((n, e) for n, e in errors(cell, axis) if e <= goal), None) for axis in (0, 1)]
        if chosen[0] is None or chosen[1] is None:
            axis = max((0, 1), key=lambda i: (chosen[i] is None, cell[i][1]))
            centre, half = cell[axis]
            parts = [(centre + s * half / 2, half / 2) for s in (1, -1)]
            waiting += [(cell[0], part) if axis else (part, cell[1]) for part in parts]
        else:
            total += rule(cell, [chosen[0][0], chosen[1][0]]) + (chosen[0][1] + chosen[1][1]) * unit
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
