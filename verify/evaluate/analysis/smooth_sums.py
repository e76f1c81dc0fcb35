"""Sums of more terms than can be visited, block by block from a Taylor polynomial of the term.

On a block k = m + j with |j| ≤ h, f(k) is Σ c_p j^p over p < P, plus j^P times a value of f⁽ᴾ⁾/P! in the
block. The odd powers cancel, the even ones have exact sums, and j^P has one sign since P is even.
"""

from __future__ import annotations

from functools import lru_cache

from flint import arb, ctx, fmpq, fmpq_poly

from verify.evaluate.analysis.curves import Curves
from verify.language.errors import Undecided
from verify.language.tree import Expr

LEAST_BLOCK = 32
MOST_SINGLE_TERMS = 3000
MOST_REFUSALS = 12


@lru_cache(maxsize=400)
def _power_sums(count: int, order: int) -> list[fmpq]:
    """The sums of j^p, for p = 0, 2, …, ``order``, over that many j around 0 in steps of 1."""
    return [2 * fmpq_poly.bernoulli_poly(p)(fmpq(count + 1, 2)) / p for p in range(1, order + 2, 2)]


def _block(curves: Curves, body: Expr, first: int, count: int, size: arb) -> arb | None:
    """The sum of some terms, if they are all defined and its error is small beside ``size``."""
    order, half = 2 * (ctx.prec // 12), fmpq(count - 1, 2)
    whole, middle = (curves.series(body, first + half + x, order) for x in (half * arb(0, 1), 0))
    if whole is None or middle is None:
        return None
    terms = [c * s for c, s in zip([*middle[:order:2], whole[order]], _power_sums(count, order), strict=True)]
    found = sum(terms, arb(0))
    return found if terms[-1].rad() <= (size + found.abs_lower()) / 2 ** (ctx.prec * 2 // 5) else None


def smooth_sum(curves: Curves, body: Expr, first: int, last: int) -> arb:
    """A ball of about 2/5 of the working precision. Raises ``Undecided`` unless the term varies slowly."""
    blocks = 4 * (max(-first, last).bit_length() - max(first, 0).bit_length())
    if blocks * body.size * (1 + ctx.prec // 100) > curves.balls.steps:
        raise Undecided("a long sum")
    total, size, count, singles, refusals, taken = arb(0), arb(0), abs(first), 0, 0, 0
    while first <= last:
        # Most terms vary on the scale of the index, so a block is a fraction of that.
        room = min(2 * count, abs(first) // 3, last + 1 - first)
        if room < LEAST_BLOCK:
            count = min(LEAST_BLOCK, last + 1 - first)
            part: arb | None = sum((curves.at(body, fmpq(first + i)) for i in range(count)), arb(0))
            singles += count
        elif (part := _block(curves, body, first, count := 1 << (room.bit_length() - 1), size)) is None:
            refusals, count = refusals + 1, count // 8
        if part is not None:
            total, size, first = total + part, size + part.abs_lower(), first + count
            taken += room >= LEAST_BLOCK
        if singles > MOST_SINGLE_TERMS or taken > 60 + 8 * blocks or refusals > MOST_REFUSALS + 3 * taken:
            raise Undecided("a term that varies quickly")
    return total
