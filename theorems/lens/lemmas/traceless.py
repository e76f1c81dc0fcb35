"""The square of a traceless 2 × 2 matrix, by which a step of PolarGD whitens two rows."""

from theorems.lens.model.two_rows import H, R, X, step
from verify import Claim
from verify.math import (
    Eq,
    Symmetric,
    eye,
    matrix,
    trace,
)

M = matrix("M", 2, 2)

traceless_squares_are_scalar = Claim(
    "lens/proposition-36.traceless",
    title="The square of a symmetric 2 × 2 matrix of trace 0 is a multiple of the identity",
    source="Proof of Proposition 36",
    forall={M: Symmetric(2)},
    assume=[Eq(trace(M), 0)],
    show=Eq(M @ M, trace(M @ M) / 2 * eye(2)),
    expect="proved",
    auxiliary=True,
)
its_square_is_scalar = (traceless_squares_are_scalar, {M: R(X) - step.size * H})
