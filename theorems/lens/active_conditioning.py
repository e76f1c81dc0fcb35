"""How badly conditioned A can be at any rank (Proposition 17).

Only positive singular values count, so X is not 0.
"""

from theorems.lens.model import G, H, X, d, definite, m, not_stationary, sizes
from theorems.lens.model.active import A, R, kappa, least_positive, points, positive_condition
from verify import Claim
from verify.math import And, Eq, Matrices, eigmax, eigmin, inv, matrix, opnorm, pinv, sqrtm

M, N = matrix("M", d, m), matrix("N", m, d)

pseudoinverse_is_least = Claim(
    "lens/proposition-17.least-inverse",
    title="No generalised inverse has a smaller norm than the pseudoinverse",
    source="A lemma for Proposition 17",
    forall={**sizes, M: Matrices(d, m), N: Matrices(m, d)},
    assume=[Eq(M @ N @ M, M)],
    show=opnorm(pinv(M)) <= opnorm(N),
    hints=[opnorm((pinv(M) @ M) @ N @ (M @ pinv(M))) <= opnorm(N)],
    expect="proved",
)

largest_singular_value = Claim(
    "lens/proposition-17.sigma-max",
    title="An upper bound on the singular values of A",
    source="Proposition 17",
    forall=definite,
    assume=[not_stationary],
    show=opnorm(A) <= eigmax(H) / least_positive(G),
    hints=[opnorm(A) <= opnorm(pinv(sqrtm(H @ X @ X.T @ H))) * opnorm(H)],
    starts=points,
    expect="proved",
)

least_singular_value = Claim(
    "lens/proposition-17.sigma-min",
    title="A lower bound on the positive singular values of A",
    source="Proposition 17",
    forall=definite,
    assume=[not_stationary],
    show=least_positive(A) >= eigmin(H) / opnorm(G),
    uses=[(pseudoinverse_is_least, {m: d, M: A, N: inv(H) @ R})],
    hints=[opnorm(inv(H) @ R) <= opnorm(inv(H)) * opnorm(R)],
    starts=points,
    expect="proved",
)

gradient_condition = Claim(
    "lens/proposition-17.gradient",
    title="κ₊(G) is at most κ(H) κ₊(X)",
    source="Proof of Proposition 17",
    forall=definite,
    assume=[not_stationary],
    show=positive_condition(G) <= kappa * positive_condition(X),
    uses=[(pseudoinverse_is_least, {M: G, N: pinv(X) @ inv(H)})],
    hints=[
        opnorm(G) <= opnorm(H) * opnorm(X),
        opnorm(pinv(X) @ inv(H)) <= opnorm(pinv(X)) * opnorm(inv(H)),
        And(eigmin(H) > 0, Eq(opnorm(H), eigmax(H)), Eq(opnorm(inv(H)), 1 / eigmin(H))),
        And(opnorm(G) >= 0, opnorm(pinv(G)) >= 0),
    ],
    starts=points,
    expect="proved",
    auxiliary=True,
)

condition_number = Claim(
    "lens/proposition-17.condition",
    title="κ₊(A) is at most κ(H) κ₊(G), which is at most κ(H)² κ₊(X)",
    source="Proposition 17",
    forall=definite,
    assume=[not_stationary],
    show=(positive_condition(A) <= kappa * positive_condition(G))
    & (kappa * positive_condition(G) <= kappa**2 * positive_condition(X)),
    cites=["lens/proposition-17.sigma-max", "lens/proposition-17.sigma-min"],
    uses=[largest_singular_value, least_singular_value, gradient_condition],
    hints=[And(eigmin(H) > 0, eigmax(H) > 0, opnorm(G) > 0, opnorm(pinv(G)) > 0, opnorm(pinv(A)) > 0)],
    starts=points,
    expect="proved",
)
