"""The matrices C, K and M of a linear student on a batch X of two samples.

With m = p, W = I and φ(z) = z the student computes 1·x/√m. The teacher is k u*·x, and every slope g is 1.
"""

from theorems.alignment.multi_index.model import p
from verify.math import (
    Integer,
    Matrices,
    Matrix,
    Real,
    Unit,
    matrix,
    outer,
    quantity,
    sqrt,
    symbols,
    tabulate,
    vector,
)

DESCRIPTION = "m = p, W = I, the student φ(z) = z, the teacher k u*·x for a unit vector u*, and B = 2"

k, u_star, X = symbols("k"), vector("u_star", p), matrix("X", p, 2)
networks = {p: Integer.at_least(2), k: Real.above(1), u_star: Unit(p)}
a_network = {p: 2, k: 2, u_star: Matrix([1, 0])}
batches = Matrices(p, 2)

_ones = tabulate(lambda _: 1, p)
residuals = quantity("e", X.T @ (_ones / sqrt(p) - k * u_star))
C = quantity("C", outer(_ones, residuals) / sqrt(p))
G = C @ X.T / 2
gram, M = quantity("K", C.T @ C), quantity("M", G.T @ G)
