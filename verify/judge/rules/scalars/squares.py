"""Inequalities that are sums of squares with nonnegative weights."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mat

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.scalars.algebra import left_to_define
from verify.judge.rules.scalars.identities import is_comparison
from verify.language.tree import Expr, eq, le, lt
from verify.symbolic.scalars.field import Algebra, Ratio

MAX_BLOCK = 200


def is_definite(gram: fmpq_mat) -> bool:
    """Whether a symmetric matrix is positive definite: fraction-free elimination gives its leading minors."""
    order, _, _, upper = gram.numer_denom()[0].fflu()
    return bool(order.is_one()) and all(upper[i, i] > 0 for i in range(gram.nrows()))


@rule("squares.weighted", "sum of squares")
def weighted(goal: Goal, data: dict[str, Any]) -> Step:
    """m (right - left) = Σ g qᵀ G q + Σ c z, with m > 0, each g >= 0, each G positive definite, each z = 0.

    ``blocks`` lists (g, q, G) and ``zeros`` lists (z, c). For a strict inequality, ``strict`` points to a
    block and a member of its q with g q² > 0, which makes that block positive.
    """
    claim = goal.conclusion
    require(claim.op in ("lt", "le") and is_comparison(claim), "not a scalar inequality")
    algebra = Algebra()
    used: list[Expr] = []

    def checked(e: object) -> Expr:
        used.append(term(goal, e))
        require(not used[-1].shape, "expected a scalar")
        return used[-1]

    multiplier = checked(data["multiplier"])
    rest = algebra.form(multiplier * (claim.args[1] - claim.args[0]))
    needed = [lt(0, multiplier)]
    for weight, members, rows in data["blocks"]:
        size = len(members)
        require(
            0 < size <= MAX_BLOCK and [len(row) for row in rows] == [size] * size, "a block has no such size"
        )
        require(all(isinstance(x, Fraction) for row in rows for x in row), "a Gram matrix is not exact")
        gram = fmpq_mat([[fmpq(x.numerator, x.denominator) for x in row] for row in rows])
        require(gram == gram.transpose() and is_definite(gram), "a Gram matrix is not positive definite")
        q = [algebra.form(checked(member)) for member in members]
        require(all(member.bottom.is_one() for member in q), "a square is not of a polynomial")
        zero = algebra.ring.constant(0)
        images = (sum((q[j].top * gram[i, j] for j in range(size)), zero) for i in range(size))
        square = sum((member.top * image for member, image in zip(q, images, strict=True)), zero)
        rest -= algebra.form(checked(weight)) * Ratio.whole(square)
        needed.append(le(0, used[-1]))
    for vanishing, cofactor in data["zeros"]:
        rest -= algebra.form(checked(cofactor) * checked(vanishing))
        needed.append(eq(used[-1], 0))
    require(rest.top.is_zero(), "the squares do not add up")
    if claim.op == "lt":
        require(data["strict"] is not None, "no term is strictly positive")
        block, index = data["strict"]
        weight, members, _ = data["blocks"][block]
        needed.append(lt(0, checked(weight) * checked(members[index]) ** 2))
    return Step((*map(goal.showing, dict.fromkeys(needed)), *left_to_define(goal, claim, *used)))
