"""PolarGD when X has two rows. R is the square root of the covariance GGᵀ of the gradient."""

from theorems.lens.model import PolarGD, m
from verify.math import (
    PD,
    Eq,
    Held,
    Integer,
    Matrices,
    Matrix,
    matrix,
    rank,
    sqrt,
    sqrtm,
    trace,
)

H, X = matrix("H", 2, 2), matrix("X", 2, m)
setting = {m: Integer.at_least(2), H: PD(2), X: Matrices(2, m)}
full_rank = Eq(rank(X), 2)
step = PolarGD(H, X)
dense = Matrix([[2, 1], [1, 3]])


def covariance(Y: Held) -> Held:
    return H @ Y @ Y.T @ H


def R(Y: Held) -> Held:
    return sqrtm(covariance(Y))


def scale(Y: Held) -> Held:
    """The only c ≥ 0 for which R(Y) can be cI."""
    return sqrt(trace(covariance(Y)) / 2)
