"""The rate of PolarGD along a run whose iterates stay well conditioned (Appendix E.5)."""

from theorems.lens.model import H, PolarGD, Sigma, X, d, definite, loss, m, not_stationary, wide_points
from theorems.lens.model.runs import polar_gd_iterate, polar_gd_next, polar_gd_update
from verify import Claim
from verify.math import Eq, ForAll, Held, Integer, Matrix, Real, cond, diag, rank, symbols

a, j, k, K, x, y, z = symbols("a j k K x y z")


def well_conditioned(Y: Held) -> Held:
    return Eq(rank(Y), d) & (cond(Y @ Y.T) <= K)


polar_gd_contracts = Claim(
    "lens/appendix-e5.rate.step",
    title="Where κ(XXᵀ) is at most K, a PolarGD step multiplies the loss by at most 1 − 1/K",
    source="Appendix E.5",
    forall={**definite, K: Real.at_least(1)},
    assume=[well_conditioned(X)],
    show=loss(H, polar_gd_next(H, X)) <= (1 - 1 / K) * loss(H, X),
    cites=["lens/proposition-4.lower-covariance"],
    hints=[not_stationary, PolarGD(H, X).progress >= 1 / cond(Sigma)],
    at=[{**point, K: 10**4} for point in wide_points],
    expect="proved",
)

contractions_compound = Claim(
    "lens/appendix-e5.rate.power",
    title="One more contraction raises the power in a geometric bound",
    source="A lemma for Appendix E.5",
    forall={a: Real.at_least(0), k: Integer.at_least(0), x: Real, y: Real, z: Real},
    assume=[y <= a**k * x, z <= a * y],
    show=z <= a ** (k + 1) * x,
    hints=[Eq(a ** (k + 1), a * a**k)],
    expect="proved",
)

now = polar_gd_iterate("X_k", H, X, k)
losses = {x: loss(H, X), y: loss(H, now), z: loss(H, polar_gd_update(H, now))}
dense = Matrix([[2, 1], [1, 3]])

polar_gd_rate = Claim(
    "lens/appendix-e5.rate",
    title="While κ(XXᵀ) stays at most K, PolarGD converges at the rate 1 − 1/K",
    source="Appendix E.5",
    forall={**definite, K: Real.at_least(1), k: Integer.at_least(0)},
    assume=[ForAll(j, Integer.closed(0, k - 1), well_conditioned(polar_gd_iterate("X_j", H, X, j)))],
    show=loss(H, now) <= (1 - 1 / K) ** k * loss(H, X),
    cites=["lens/eq-16", "lens/proposition-4.lower-covariance"],
    uses=[(polar_gd_contracts, {X: now}), (contractions_compound, {a: 1 - 1 / K, **losses})],
    at=[
        {d: 2, m: 3, k: 4, K: 30, H: dense, X: Matrix([[1, 2, 0], [0, 1, 3]])},
        {d: 3, m: 3, k: 2, K: 10**4, H: diag(1, 2, 5), X: Matrix([[3, 1, 0], [0, 2, 1], [1, 0, 4]])},
    ],
    expect="proved",
)
