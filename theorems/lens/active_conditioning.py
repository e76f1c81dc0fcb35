"""How badly conditioned A can be at any rank (Proposition 17).

Only positive singular values count, so X is not 0.
"""

from theorems.lens.model import G, H, X, d, definite, m, not_stationary, sizes
from theorems.lens.model.active import A, R, kappa, least_positive, points, positive_condition
from verify import Claim
from verify.math import And, Eq, Held, Matrices, Ne, eigmax, eigmin, inv, matrix, opnorm, pinv, sqrtm

M, N = matrix("M", d, m), matrix("N", m, d)


def norms_of_products() -> Claim:
    """The greatest and least singular values of H bound those of HX, for any N in place of X⁺."""
    return Claim(
        "lens/proposition-17.products",
        forall={**definite, N: Matrices(m, d)},
        show=And(
            eigmin(H) > 0,
            eigmax(H) > 0,
            opnorm(G) <= eigmax(H) * opnorm(X),
            opnorm(N @ inv(H)) <= opnorm(N) / eigmin(H),
        ),
    )


def nonzero(array: Held) -> tuple[Claim, dict[Held, Held]]:
    lemma = Claim(
        "lens/proposition-17.nonzero",
        forall={**sizes, M: Matrices(d, m)},
        assume=[Ne(M, 0)],
        show=(opnorm(M) > 0) & (opnorm(pinv(M)) > 0),
    )
    return lemma, {M: array, m: array.shape[1]}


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
    uses=[
        (pseudoinverse_is_least, {M: G, N: pinv(X) @ inv(H)}),
        (norms_of_products(), {N: pinv(X)}),
        nonzero(G),
        nonzero(X),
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
    uses=[
        largest_singular_value,
        least_singular_value,
        gradient_condition,
        (norms_of_products(), {N: pinv(X)}),
        nonzero(G),
        nonzero(A),
    ],
    starts=points,
    expect="proved",
)
