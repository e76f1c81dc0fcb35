"""What the preconditioner A does at any rank (Appendix E.6 and E.6.1).

It still whitens X on the active subspace. It forgets H, as in full row rank, if that subspace is invariant.
"""

from theorems.lens.active import (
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
from theorems.lens.model import G, H, Sigma, X, curvature, definite, full_row_rank, preconditioner
from verify import Claim
from verify.math import And, Eq, Implies, Matrix, Ne, cond, diag, inv, opnorm, pinv, svals, trace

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
        Implies(Ne(X, 0), Eq(positive_condition(A), positive_condition(X))),
    ),
    cites=["lens/proposition-15"],
    hints=[Eq(opnorm(pinv(X)), opnorm(A)), Eq(pinv(A), X @ Q.T), Eq(opnorm(pinv(A)), opnorm(X))],
    starts=invariant_points,
    at=invariant_points,
    expect="proved",
)
