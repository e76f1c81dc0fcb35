"""PolarGD as GD with a preconditioner A(X), and the share p(X) of the loss that a step removes.

Section 4.2, with Proposition 5 from Appendix B and the bounds from Appendix E.1. Both lower bounds on p
are tight: the first in the limit of Appendix E.2, the second at every row-isotropic X.
"""

from theorems.lens.model import (
    G,
    H,
    PolarGD,
    Sigma,
    X,
    all_points,
    d,
    definite,
    full_row_rank,
    loss,
    m,
    preconditioner,
    semidefinite,
    wide_points,
)
from verify import Claim
from verify.math import (
    And,
    Eq,
    Implies,
    Matrix,
    Real,
    cond,
    eigmax,
    eigmin,
    eye,
    inv,
    nuclear,
    pinv,
    quantity,
    sqrt,
    sqrtm,
    symbols,
    trace,
)

c = symbols("c")
step = PolarGD(H, X)
Q, p, A = step.direction, step.progress, quantity("A(X)", preconditioner(H, X))
f = quantity("f(X)", loss(H, X))

polar_factor_whitens = Claim(
    "lens/eq-2",
    title="The polar factor is the whitened gradient, and QQᵀ projects on the range of G",
    source="Equation 2",
    forall=semidefinite,
    show=Eq(Q, pinv(sqrtm(G @ G.T)) @ G) & Eq(Q @ Q.T, G @ pinv(G)),
    at=all_points,
    expect="proved",
)

polar_factor_is_preconditioned = Claim(
    "lens/eq-3",
    title="The polar factor is A(X) X",
    source="Equation 3",
    forall=semidefinite,
    show=Eq(Q, A @ X),
    cites=["lens/eq-2"],
    at=all_points,
    expect="proved",
)

exact_progress = Claim(
    "lens/proposition-4",
    title="The step size, decrease and progress of PolarGD in full row rank",
    source="Proposition 4",
    headline="Proposition 4",
    forall=definite,
    assume=[full_row_rank],
    show=And(
        Eq(step.size, nuclear(G) / trace(H)),
        Eq(step.loss, f - nuclear(G) ** 2 / (2 * trace(H))),
        Eq(step.loss / f, 1 - nuclear(G) ** 2 / (trace(H) * trace(H @ Sigma))),
    ),
    cites=["lens/eq-2"],
    at=wide_points,
    expect="proved",
)

progress_is_at_most_one = Claim(
    "lens/proposition-4.upper",
    title="The progress is at most 1, and is 1 at a row-isotropic X",
    source="Proof of Proposition 4",
    forall={**definite, c: Real},
    assume=[full_row_rank],
    show=(p <= 1) & Implies(Eq(Sigma, c * eye(d)), Eq(p, 1)),
    cites=["lens/proposition-4"],
    at=[*wide_points, {d: 2, m: 3, c: 9, X: Matrix([[1, 2, 2], [2, 1, -2]])}],
    expect="proved",
)

progress_from_the_hessian = Claim(
    "lens/proposition-4.lower-hessian",
    title="The progress is at least the least eigenvalue of H over its trace",
    source="Proof of Proposition 4",
    forall=definite,
    assume=[full_row_rank],
    show=p >= eigmin(H) / trace(H),
    cites=["lens/proposition-4"],
    at=wide_points,
    expect="proved",
)

progress_from_the_covariance = Claim(
    "lens/proposition-4.lower-covariance",
    title="The progress is at least the inverse condition number of XXᵀ",
    source="Proof of Proposition 4",
    forall=definite,
    assume=[full_row_rank],
    show=p >= 1 / cond(Sigma),
    cites=["lens/proposition-4"],
    at=wide_points,
    expect="proved",
)

preconditioner_ignores_the_hessian = Claim(
    "lens/proposition-5",
    title="A(X) whitens X, and is as well conditioned as X whatever H is",
    source="Proposition 5",
    headline="Proposition 5",
    forall=definite,
    assume=[full_row_rank],
    show=And(
        Eq(A @ X, Q),  # which ties A to the real step
        Eq(A @ Sigma @ A.T, eye(d)),
        Eq(A.T @ A, inv(Sigma)),
        Eq(cond(A), cond(X)),
        Eq(cond(X), sqrt(cond(Sigma))),
    ),
    cites=["lens/eq-3"],
    at=wide_points,
    expect="proved",
)

kappa = eigmax(H) / eigmin(H)
bound, gd_bound = eigmin(H) / trace(H), 4 * kappa / (kappa + 1) ** 2
one_flat_direction = Eq(trace(H), eigmin(H) + (d - 1) * eigmax(H))

pessimistic_bound_has_its_order = Claim(
    "lens/appendix-b.pessimistic-order",
    title="The progress ignores scale, and its bound falls to the order 1/(κd), d times below that of GD",
    source="Paragraph after Remark 6",
    forall={**definite, c: Real.above(0)},
    assume=[full_row_rank],
    show=And(
        Eq(PolarGD(H, c * X, "cX").progress, p),
        bound >= 1 / (kappa * d),
        Implies((d >= 2) & one_flat_direction, (bound < 1 / (kappa * (d - 1))) & (d * bound <= gd_bound)),
    ),
    cites=["lens/proposition-4.lower-hessian", "lens/appendix-e2.polar", "lens/eq-17"],
    note="1/(κd) is read as an order. The least value is 1/(1 + (d − 1)κ), where all eigenvalues of H but "
    "one equal the largest.",
    at=[*wide_points, {d: 3, m: 3, H: Matrix([[1, 0, 0], [0, 10, 0], [0, 0, 10]])}],
    expect="proved",
)
