"""Newton–Schulz from G/α as a polynomial P in GGᵀ, which is built alongside the iteration.

The multiplier of a singular value s is φ(s)/s, which at 0 is the slope of φ, and L is its largest absolute
value on [0, 1].
"""

from theorems.lens.model import d, m, sizes
from theorems.lens.model.filters import G, a, b, c, newton_schulz, phi, q, schemes, slope
from verify.math import (
    Abs,
    Eq,
    Exists,
    Held,
    Integer,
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


def bounds(s: Held, norm: Held) -> Held:
    return (s <= 1) & (norm <= multiplier(s) / alpha)


P = recur(next_polynomial, eye(d) / alpha, q, name="P")
is_polynomial = Eq(newton_schulz(G / alpha), P @ G)

# One of these d numbers lies in [0, 1] and has a multiplier that bounds the norm, so L does too.
scaled_value = sqrt(eigvals(G @ G.T)[i]) / alpha
is_bounded = Exists(i, Integer.closed(0, d - 1), bounds(scaled_value, opnorm(P)))

# A bound on L, by the triangle inequality at each step. Positive coefficients attain it at s = 1.
ceiling = recur(lambda y, t: Abs(a(t)) * y + Abs(b(t)) * y**3 + Abs(c(t)) * y**5, 1, q)
is_finite = Abs(phi(s)) <= ceiling * s
