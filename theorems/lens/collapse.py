"""With two rows, one PolarGD step makes the gradient isotropic (Proposition 36).

X has any number of columns. R(X) is the root of the gradient's covariance.
"""

from theorems.lens.lemmas.traceless import its_square_is_scalar
from theorems.lens.model import m
from theorems.lens.model.two_rows import H, R, dense, full_rank, scale, setting, step
from verify import Claim
from verify.math import (
    And,
    Eq,
    eye,
    inv,
)

points = [{m: 2}, {m: 3}, {m: 4, H: dense}]


after, c_1 = step.next, scale(step.next)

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
