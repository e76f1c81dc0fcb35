"""With two rows, one PolarGD step makes the gradient isotropic, and PolarGD is GD from then on.

Proposition 36 and Corollary 37. X has any number of columns. R(X) is the root of the gradient's covariance.
"""

from theorems.lens.model import GD, PolarGD, loss, m
from theorems.lens.runs import polar_gd_iterate
from verify import Claim
from verify.math import (
    PD,
    And,
    Eq,
    Held,
    Integer,
    Matrices,
    Matrix,
    Real,
    Symmetric,
    eigmax,
    eigmin,
    eye,
    fro,
    inv,
    matrix,
    rank,
    sqrt,
    sqrtm,
    symbols,
    trace,
)

c, k = symbols("c k")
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
    return fro(H @ Y) / sqrt(2)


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
    cites=["lens/proposition-31.eq-29"],
    uses=[(traceless_squares_are_scalar, {M: R(X) - step.size * H})],
    at=points,
    expect="proved",
)

low, high = eigmin(H), eigmax(H)
rho, kappa = (high - low) / (high + low), high / low
isotropic = [
    {m: 2, c: 5, H: dense, X: Matrix([[1, -3], [1, 2]])},
    {m: 3, c: 15, H: dense, X: Matrix([[1, 5, 8], [3, 0, -6]])},
]

cayley_hamilton = Claim(
    "lens/corollary-37.rate.eigenvalues",
    title="A definite 2 × 2 matrix satisfies the quadratic equation of its two eigenvalues",
    source="A lemma for Corollary 37",
    forall={H: PD(2)},
    show=Eq(trace(H), low + high) & Eq(H @ H, (low + high) * H - low * high * eye(2)),
    expect="proved",
)

isotropy_persists = Claim(
    "lens/corollary-37.rate.step",
    title="From an isotropic gradient, a PolarGD step multiplies GGᵀ and the loss by ρ²",
    source="Proof of Corollary 37",
    forall={**setting, c: Real.above(0)},
    assume=[Eq(covariance(X), c**2 * eye(2))],
    show=Eq(covariance(after), (rho * c) ** 2 * eye(2)) & Eq(step.loss, rho**2 * loss(H, X)),
    uses=[cayley_hamilton],
    starts=isotropic,
    at=isotropic,
    expect="proved",
)

now, later = polar_gd_iterate("X_k", H, X, k), polar_gd_iterate("X_{k+1}", H, X, k + 1)
runs = [{m: 2, k: 1}, {m: 3, k: 2}, {m: 2, k: 4, H: dense}]

exact_rate = Claim(
    "lens/corollary-37.rate",
    title="After the first step, R shrinks by exactly ρ = (κ − 1)/(κ + 1) and the loss by ρ²",
    source="Corollary 37, equations 41 and 42",
    forall={**setting, k: Integer.at_least(1)},
    assume=[full_rank],
    show=And(
        Eq(R(now), scale(now) * eye(2)),
        Eq(scale(later), rho * scale(now)),
        Eq(rho, (kappa - 1) / (kappa + 1)),
        Eq(loss(H, later), rho**2 * loss(H, now)),
    ),
    cites=["lens/proposition-36"],
    at=runs,
    prove=False,
)

same_ray_as_gd = Claim(
    "lens/corollary-37.ray",
    title="Wherever R is a positive multiple of the identity, PolarGD and GD have the same ray",
    source="Corollary 37",
    forall={**setting, c: Real.above(0)},
    assume=[Eq(R(X), c * eye(2))],
    show=Eq(GD(H, X).direction, c * step.direction) & Eq(after, GD(H, X).next),
    cites=["lens/corollary-37.rate"],
    note="X stands for any iterate with cₖ > 0.",
    starts=isotropic,
    at=isotropic,
    expect="proved",
)
