"""Newton–Schulz from G/α multiplies G by a polynomial in GGᵀ of bounded norm (Proposition 29)."""

from theorems.lens.lemmas.multipliers import multipliers_are_finite, norm_is_a_multiplier
from theorems.lens.model import d, m
from theorems.lens.model.amplification import alpha, is_bounded, is_finite, is_polynomial, s, setting
from theorems.lens.model.filters import G, a, b, c, q, scheme
from theorems.lens.model.frames import with_values
from verify import Claim
from verify.math import And, Lambda, Real, opnorm

points = [
    {**scheme, q: 2, d: 3, m: 2, alpha: 4, G: with_values([1, 2, 2], [3, 1], [1, 2])},
    {**scheme, q: 3, d: 2, m: 3, alpha: 2, G: with_values([1, 2], [2, 2], [1, 1, 2])},
    {**scheme, q: 1, d: 3, m: 3, alpha: 5, G: with_values([1, 1, 2], [4, 1, 0], [2, 1, 3])},
]

iteration_is_a_polynomial = Claim(
    "lens/proposition-29.polynomial",
    title="Newton–Schulz multiplies G by a polynomial in GGᵀ",
    source="Proposition 29",
    forall=setting,
    show=is_polynomial,
    at=points,
    expect="proved",
)

amplification_is_bounded = Claim(
    "lens/proposition-29",
    title="Newton–Schulz multiplies G by a polynomial in GGᵀ, of norm at most L/α with L finite",
    source="Proposition 29",
    forall={**setting, s: Real.left_open(0, 1)},
    assume=[opnorm(G) <= alpha],
    show=And(is_polynomial, is_bounded, is_finite),
    cites=["lens/proposition-27"],
    note="The supremum L is not formed. The norm is held to the multiplier at one scaled singular value, "
    "which is at most L, and an explicit bound on all multipliers shows that L is finite.",
    uses=[iteration_is_a_polynomial, norm_is_a_multiplier(), multipliers_are_finite()],
    starts=[{**points[0], **dict.fromkeys((a, b, c), Lambda(s, 1)), s: 1}],
    at=points,
    expect="proved",
)
