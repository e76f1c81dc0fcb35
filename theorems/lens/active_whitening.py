"""What the preconditioner A does at any rank (Appendix E.6 and E.6.1).

It still whitens X on the active subspace. It forgets H, as in full row rank, if that subspace is invariant.
"""

from theorems.lens.model import (
    G,
    H,
    Sigma,
    X,
    curvature,
    d,
    definite,
    full_row_rank,
    m,
    preconditioner,
    sizes,
)
from theorems.lens.model.active import (
    A,
    P,
    Q,
    R,
    invariant,
    invariant_points,
    points,
    positive_condition,
    projector,
)
from verify import Claim
from verify.math import (
    And,
    Eq,
    Held,
    Implies,
    Matrices,
    Matrix,
    Ne,
    cond,
    diag,
    inv,
    matrix,
    pinv,
    polar,
    svals,
    trace,
)

projectors_of_the_polar_factor = Claim(
    "lens/lemma-14",
    title="At any rank the polar factor is the whitened gradient, and gives both projectors of G",
    source="Lemma 14",
    forall=definite,
    show=And(
        Eq(Q, pinv(R) @ G),
        Eq(Q @ Q.T, P),
        Eq(Q.T @ Q, projector(G.T)),
        Eq(curvature(H, Q), trace(H @ P)),
    ),
    at=points,
    expect="proved",
)

active_whitening = Claim(
    "lens/proposition-15",
    title="At any rank A maps X to the polar factor, and whitens it on the active subspace",
    source="Proposition 15",
    forall=definite,
    show=And(Eq(Q, A @ X), Eq(A @ Sigma @ A.T, P), Eq(A.T @ A, H @ pinv(H @ Sigma @ H) @ H)),
    cites=["lens/lemma-14"],
    at=points,
    expect="proved",
)

column = Matrix([[3], [2]])
of_column = preconditioner(diag(1, 2), column)

pseudoinverse_can_differ = Claim(
    "lens/proposition-15.pseudoinverse",
    title="Without full row rank, AᵀA need not be the pseudoinverse of Σ",
    source="Proposition 15, last sentence",
    show=Ne(of_column.T @ of_column, pinv(column @ column.T)),
    cites=["lens/proposition-15"],
    note="“Generally not equal” is read as “not always equal”, which one example settles.",
    expect="proved",
)

graded = diag(5, 7, 9)
aligned, tilted = Matrix([[5, 0], [0, 5], [0, 0]]), Matrix([[3, 0], [0, 5], [4, 0]])
of_aligned, of_tilted = preconditioner(graded, aligned), preconditioner(graded, tilted)

full_rank_is_special = Claim(
    "lens/remark-16",
    title="A is conditioned like X in full row rank, while at lower rank the alignment with H matters",
    source="Remark 16",
    forall=definite,
    show=And(
        Implies(
            full_row_rank,
            And(
                Eq(inv(H @ Sigma @ H), inv(H) @ inv(Sigma) @ inv(H)),
                Eq(A.T @ A, inv(Sigma)),
                Eq(cond(A), cond(X)),
            ),
        ),
        Eq(svals(aligned), svals(tilted)),
        Ne(positive_condition(of_aligned), positive_condition(of_tilted)),
        Ne(of_tilted.T @ of_tilted, pinv(tilted @ tilted.T)),
    ),
    cites=["lens/proposition-15"],
    expect="proved",
)

B, W = matrix("B", d, d), matrix("W", d, m)


def conditioned_like_X(M: Held) -> Held:
    return Implies(Ne(X, 0), Eq(positive_condition(M), positive_condition(X)))


isometries_keep_the_condition = Claim(
    "lens/proposition-18.isometry",
    title="The pseudoinverse of X, followed by an isometry of its range, is conditioned like X",
    source="A lemma for Proposition 18",
    forall={**sizes, X: Matrices(d, m), W: Matrices(d, m), B: Matrices(d, d)},
    assume=[Eq(polar(W).T @ polar(W), pinv(X) @ X), Eq(B, polar(W) @ pinv(X))],
    show=conditioned_like_X(B),
    starts=[{d: 2, m: 2, X: diag(2, 0), W: diag(3, 0), B: diag(1, 0) / 2}],
    expect="proved",
)

invariance_restores_the_identity = Claim(
    "lens/proposition-18",
    title="If the range of X is invariant under H, then A is conditioned like X at any rank",
    source="Proposition 18",
    forall=definite,
    assume=[invariant(X)],
    show=And(
        Eq(P, projector(X)),
        Eq(Q @ Q.T, projector(X)),
        Eq(A @ Sigma @ A.T, P),
        Eq(A.T @ A, pinv(Sigma)),
        conditioned_like_X(A),
    ),
    cites=["lens/proposition-15"],
    uses=[(isometries_keep_the_condition, {W: G, B: A})],
    starts=invariant_points,
    at=invariant_points,
    expect="proved",
)
