"""PolarGD in full row rank, followed through R = (GGᵀ)^½ (Appendix H, Proposition 31 and Corollary 32)."""

from theorems.lens.model import G, H, PolarGD, Sigma, X, d, definite, full_row_rank, loss, m, wide_points
from theorems.lens.model.frames import with_values
from verify import Claim
from verify.math import And, Eq, Held, Matrix, Real, eye, inv, nuclear, sqrtm, symbols, trace

gamma = symbols("gamma")
step = PolarGD(H, X)
R = sqrtm(H @ Sigma @ H)
moved = X - gamma * step.direction
any_step = {**definite, gamma: Real.at_least(0)}

# The last two lose rank: one singular value is the weighted mean, and then all are.
points = [
    *wide_points,
    {d: 3, m: 4, H: eye(3), X: with_values([1, 2, 2], [3, 2, 1], [1, 1, 2, 3])},
    {d: 2, m: 3, H: Matrix([[2, 1], [1, 3]]), X: with_values([1, 2], [2, 2], [1, 1, 2])},
]


def squared_gap(size: Held) -> Held:
    return (R - size * H) @ (R - size * H)


def remainder(size: Held) -> Held:
    return trace(inv(H) @ squared_gap(size))


energy = trace(inv(H) @ R @ R)

covariance_after_any_step = Claim(
    "lens/proposition-31.eq-27",
    title="The row covariance after a polar step of any size",
    source="Proposition 31, equation 27",
    forall=any_step,
    assume=[full_row_rank],
    show=Eq(moved @ moved.T, Sigma - gamma * (Sigma @ H @ inv(R) + inv(R) @ H @ Sigma) + gamma**2 * eye(d)),
    cites=["lens/eq-2"],
    at=points,
    expect="proved",
)

gradient_covariance_is_a_square = Claim(
    "lens/proposition-31.eq-28",
    title="After a polar step of size γ, the gradient covariance is the square of R − γH",
    source="Proposition 31, equation 28",
    forall=any_step,
    assume=[full_row_rank],
    show=Eq(R, sqrtm(G @ G.T)) & Eq(H @ moved @ moved.T @ H, squared_gap(gamma)),
    cites=["lens/eq-2"],
    at=points,
    expect="proved",
)

loss_after_any_step = Claim(
    "lens/proposition-31.eq-29",
    title="The loss along the polar ray is a parabola with coefficients from R and H",
    source="Proposition 31, equation 29",
    forall=any_step,
    assume=[full_row_rank],
    show=And(
        Eq(loss(H, moved), remainder(gamma) / 2),
        Eq(loss(H, moved), (energy - 2 * gamma * trace(R) + gamma**2 * trace(H)) / 2),
    ),
    cites=["lens/proposition-31.eq-28"],
    at=points,
    expect="proved",
)

step_is_a_ratio_of_traces = Claim(
    "lens/proposition-31.eq-30",
    title="The exact step is tr R over tr H",
    source="Proposition 31, equation 30",
    forall=definite,
    assume=[full_row_rank],
    show=Eq(step.size, trace(R) / trace(H)) & Eq(step.size, nuclear(G) / trace(H)),
    cites=["lens/proposition-31.eq-29"],
    at=points,
    expect="proved",
)

next_covariance = step.next @ step.next.T

root_recursion = Claim(
    "lens/proposition-31.eq-31",
    title="The exact step takes R to the matrix absolute value of R − γH",
    source="Proposition 31, equation 31",
    forall=definite,
    assume=[full_row_rank],
    show=And(
        Eq(next_covariance, inv(H) @ squared_gap(step.size) @ inv(H)),
        Eq(sqrtm(H @ next_covariance @ H), sqrtm(squared_gap(step.size))),
    ),
    cites=["lens/proposition-31.eq-28", "lens/proposition-31.eq-30"],
    at=points,
    expect="proved",
)

least = remainder(step.size)

decrease_splits_the_energy = Claim(
    "lens/corollary-32",
    title="Twice the loss is what the best step leaves plus (tr R)²/tr H",
    source="Corollary 32, equations 32 and 33",
    forall=any_step,
    assume=[full_row_rank],
    show=And(
        Eq(2 * loss(H, X), energy),
        Eq(2 * step.loss, energy - trace(R) ** 2 / trace(H)),
        (step.size >= 0) & (least <= remainder(gamma)),
        Eq(energy, least + trace(R) ** 2 / trace(H)),
        Eq(step.progress, nuclear(G) ** 2 / (trace(H) * trace(H @ Sigma))),
        Eq(step.progress, trace(R) ** 2 / (trace(H) * energy)),
        Eq(step.progress, 1 - least / energy),
    ),
    cites=["lens/proposition-31.eq-29", "lens/proposition-31.eq-30", "lens/proposition-4"],
    note="The minimum over γ ≥ 0 is stated by its minimiser, the exact step.",
    at=points,
    expect="proved",
)
