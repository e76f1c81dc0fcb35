"""The objects of Appendix E.6, where H is definite and G may have any rank, and points of each rank.

P projects on the range of G, the active subspace. It is defined here without the polar factor.
"""

from theorems.lens.model import G, H, PolarGD, X, d, m, preconditioner
from verify.math import Eq, Held, Matrix, diag, eigmax, eigmin, hold, opnorm, pinv, sqrtm

step = PolarGD(H, X)
Q, A = step.direction, preconditioner(H, X)
R = sqrtm(G @ G.T)
kappa = eigmax(H) / eigmin(H)


def projector(M: Held) -> Held:
    """The orthogonal projector on the range of M."""
    return M @ pinv(M)


def invariant(M: Held) -> Held:
    """H maps the range of M into itself."""
    return Eq(projector(M) @ H @ M, H @ M)


def least_positive(M: Held) -> Held:
    """The least positive singular value."""
    return hold(1) / opnorm(pinv(M))


def positive_condition(M: Held) -> Held:
    """κ₊, the ratio of the extreme positive singular values."""
    return opnorm(M) / least_positive(M)


P = projector(G)

# The plane of the first two axes is invariant under this Hessian, though neither axis is.
blocks = Matrix([[2, 1, 0], [1, 3, 0], [0, 0, 7]])
invariant_points = [
    {d: 3, m: 3, H: blocks, X: Matrix([[1, 2, 0], [0, 1, -1], [0, 0, 0]])},
    {d: 3, m: 2, H: blocks, X: Matrix([[3, -4], [4, 3], [0, 0]])},  # isotropic on the plane
    {d: 2, m: 3},
]
points = [
    *invariant_points,
    {d: 3, m: 2},
    {d: 3, m: 3, X: Matrix([[1, 2, 0], [0, 1, -1], [1, 3, -1]])},  # rank 2
    {d: 2, m: 3, X: Matrix([[1, 2, -1], [2, 4, -2]])},  # rank 1
    {d: 3, m: 2, H: diag(1, 2, 3), X: Matrix([[18, 0], [0, 15], [8, 0]])},  # G has σ₁ = σ₂
]
