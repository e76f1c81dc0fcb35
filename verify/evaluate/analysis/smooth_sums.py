"""Sums of more terms than can be visited, block by block from a Taylor polynomial of the term.

On a block k = m + j with |j| ≤ h, f(k) is Σ c_p j^p over p < P, plus j^P times a value of f⁽ᴾ⁾/P! in the
block. The odd powers cancel, the even ones have exact sums, and j^P has one sign since P is even.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from flint import arb, ctx, fmpq, fmpq_poly

from verify.evaluate.boxes.taylor import TaylorArithmetic, coefficients
from verify.evaluate.point.ball import BallArithmetic, Maker
from verify.evaluate.point.interpreter import Scope
from verify.evaluate.point.scalars import Scalar
from verify.language.errors import Undecided, Undefined
from verify.language.tree import Expr

LEAST_HALF = 16
MOST_SINGLE_TERMS = 3000
MOST_REFUSALS = 12


@lru_cache(maxsize=400)
def _power_sums(half: int, order: int) -> list[fmpq]:
    """The sums of j^p over |j| ≤ ``half``, for p = 0, 2, …, ``order``."""
    sums = (2 * fmpq_poly.bernoulli_poly(p + 1)(half + 1) / (p + 1) for p in range(2, order + 1, 2))
    return [fmpq(2 * half + 1), *sums]


def _block(
    body: Expr, name: str, values: Mapping[str, Scalar], first: int, half: int, size: arb, constants: Maker
) -> arb | None:
    """The sum of 2 ``half`` + 1 terms, if they are all defined and its error is small beside ``size``."""
    order, centre = 2 * (ctx.prec // 12), first + half

    def series(x: Scalar) -> list[arb]:
        taylor = TaylorArithmetic(steps=20 * body.size, constants=constants)
        return coefficients(body, name, {**values, name: x}, order, arithmetic=taylor)

    try:
        highest, lower = series(centre + half * arb(0, 1))[order], series(fmpq(centre))[:order:2]
    except (Undecided, Undefined):
        return None
    found = sum((c * s for c, s in zip([*lower, highest], _power_sums(half, order), strict=True)), arb(0))
    error = (highest * _power_sums(half, order)[-1]).rad()
    return found if error <= (size + found.abs_lower()) / 2 ** (ctx.prec * 2 // 5) else None


def smooth_sum(arithmetic: BallArithmetic, k: Expr, first: int, last: int, body: Expr, scope: Scope) -> arb:
    """A ball of about 2/5 of the working precision. Raises ``Undecided`` unless the term varies slowly."""
    values = {name: scope.home(frozenset([name])).values.get(name) for name in body.free - {k.value}}
    scalars = {name: x for name, x in values.items() if isinstance(x, fmpq | arb)}
    cost = (6 + 2 * body.size) * (1 + ctx.prec // 100) // 2
    blocks = 4 * (max(-first, last).bit_length() - max(first, 0).bit_length())
    if len(scalars) < len(values) or blocks * cost > arithmetic.steps:
        raise Undecided("a long sum")
    part: arb | None
    total, size, half, singles, refusals, taken = arb(0), arb(0), abs(first), 0, 0, 0
    try:
        while first <= last:
            # Most terms vary on the scale of the index, so a block is a fraction of that.
            room = min(2 * half, abs(first) // 6, (last - first) // 2)
            if room < LEAST_HALF:
                count = min(2 * LEAST_HALF, last + 1 - first)
                terms = (scope.bind((k, fmpq(i))) for i in range(first, first + count))
                part = sum((arithmetic.value(body, term) for term in terms), arb(0))
                singles, half = singles + count, LEAST_HALF // 2
            else:
                arithmetic.spend(cost)
                half = 1 << (room.bit_length() - 1)
                count, part = (
                    2 * half + 1,
                    _block(body, k.value, scalars, first, half, size, arithmetic.rigorous),
                )
            if part is None:
                refusals, half = refusals + 1, half // 8
            else:
                total, size, first = total + part, size + part.abs_lower(), first + count
                taken += room >= LEAST_HALF
            if singles > MOST_SINGLE_TERMS or taken > 60 + 8 * blocks or refusals > MOST_REFUSALS + 3 * taken:
                raise Undecided("a term that varies quickly")
    except Undefined:
        raise Undecided("a term of a long sum") from None
    return total
