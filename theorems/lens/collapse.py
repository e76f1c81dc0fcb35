"""With two rows, one PolarGD step makes the gradient isotropic (Proposition 36).

X has any number of columns. R(X) is the root of the gradient's covariance.
"""

from theorems.lens.model import PolarGD, m
from verify import Claim
from verify.math import (
    PD,
    And,
    Eq,
    Held,
    Integer,
    Matrices,
    Matrix,
    Symmetric,
    eye,
    inv,
    matrix,
    rank,
    sqrt,
    sqrtm,
    trace,
)

H, X, M = matrix("H", 2, 2), matrix("X", 2, m), matrix("M", 2, 2)
setting = {m: Integer.at_least(2), H: PD(2), X: Matrices(2, m)}
full_rank = Eq(rank(X), 2)
step = PolarGD(H, X)
dense = Matrix([[2, 1], [1, 3]])
points = [{m: 2}, {m: 3}, {m: 4, H: dense}]


def covariance(Y: Held) -> Held:
    return H @ Y @ Y.T @ H


def R(Y: Held) -> Held:
    return sqrtm(covariance(Y))


def scale(Y: Held) -> Held:
    """The only c ≥ 0 for which R(Y) can be cI."""
    return sqrt(trace(covariance(Y)) / 2)


traceless_squares_are_scalar = Claim(
    "lens/proposition-36.traceless",
    title="The square of a symmetric 2 × 2 matrix of trace 0 is a multiple of the identity",
    source="Proof of Proposition 36",
    forall={M: Symmetric(2)},
    assume=[Eq(trace(M), 0)],
    show=Eq(M @ M, trace(M @ M) / 2 * eye(2)),
    expect="proved",
)

after, c_1 = step.next, scale(step.next)
its_square_is_scalar = (traceless_squares_are_scalar, {M: R(X) - step.size * H})

one_step_makes_the_gradient_isotropic = Claim(
    "lens/proposition-36",
    title="With two rows, the gradient is isotropic after one PolarGD step",
    source="Proposition 36, equations 39 and 40",
    forall=setting,
    assume=[full_rank],
    show=And(
        Eq(R(after), c_1 * eye(2)),
        Eq((H @ after) @ (H @ after).T, c_1**2 * eye(2)),
        Eq(after @ after.T, c_1**2 * inv(H) @ inv(H)),
        Eq(H @ after @ after.T, after @ after.T @ H),
    ),
    cites=["lens/proposition-31.eq-30", "lens/proposition-31.eq-31"],
    uses=[its_square_is_scalar],
    at=points,
    expect="proved",
)
