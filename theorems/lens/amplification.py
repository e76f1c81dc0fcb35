"""Newton–Schulz from G/α multiplies G by a polynomial in GGᵀ of bounded norm (Proposition 29).

The polynomial is built alongside the iteration. The multiplier of a singular value s is φ(s)/s, which at 0
is the slope of φ, and L is its largest absolute value on [0, 1].
"""

from theorems.lens.model import d, m, sizes
from theorems.lens.model.filters import G, a, b, c, newton_schulz, phi, q, scheme, schemes, slope
from theorems.lens.model.frames import with_values
from verify import Claim
from verify.math import (
    Abs,
    And,
    Eq,
    Exists,
    Held,
    Integer,
    Lambda,
    Matrices,
    Ne,
    Piecewise,
    Real,
    eigvals,
    eye,
    opnorm,
    recur,
    sqrt,
    symbols,
    true,
)

i, s, alpha = symbols("i s alpha")
setting = {**sizes, G: Matrices(d, m), alpha: Real.above(0), **schemes}


def next_polynomial(P: Held, t: Held) -> Held:
    gram = P @ G @ G.T @ P.T
    return a(t) * P + b(t) * gram @ P + c(t) * gram @ gram @ P


def multiplier(s: Held) -> Held:
    return Abs(Piecewise((phi(s) / s, Ne(s, 0)), (slope, true)))


P = recur(next_polynomial, eye(d) / alpha, q, name="P")
is_polynomial = Eq(newton_schulz(G / alpha), P @ G)

# One of these d numbers in [0, 1] has a multiplier that bounds the norm, so L does too.
scaled_value = sqrt(eigvals(G @ G.T)[i]) / alpha
is_bounded = Exists(i, Integer.closed(0, d - 1), opnorm(P) <= multiplier(scaled_value) / alpha)

# A bound on L, by the triangle inequality at each step. Positive coefficients attain it at s = 1.
ceiling = recur(lambda y, t: Abs(a(t)) * y + Abs(b(t)) * y**3 + Abs(c(t)) * y**5, 1, q)
is_finite = Abs(phi(s)) <= ceiling * s

points = [
    {**scheme, q: 2, d: 3, m: 2, alpha: 4, G: with_values([1, 2, 2], [3, 1], [1, 2])},
    {**scheme, q: 3, d: 2, m: 3, alpha: 2, G: with_values([1, 2], [2, 2], [1, 1, 2])},
    {**scheme, q: 1, d: 3, m: 3, alpha: 5, G: with_values([1, 1, 2], [4, 1, 0], [2, 1, 3])},
]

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
    prove=False,
    starts=[{**points[0], **dict.fromkeys((a, b, c), Lambda(s, 1)), s: 1}],
    at=points,
)

iteration_is_a_polynomial = Claim(
    "lens/proposition-29.polynomial",
    title="Newton–Schulz multiplies G by a polynomial in GGᵀ",
    source="Proposition 29",
    forall=setting,
    show=is_polynomial,
    at=points,
    expect="proved",
)
