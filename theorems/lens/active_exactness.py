"""PolarGD lands in one step just when X is isotropic on an invariant subspace (Appendix E.6.4)."""

from theorems.lens.model import H, PolarGD, Sigma, X, d, definite, full_row_rank, m, sizes
from theorems.lens.model.active import Q, blocks, invariant, points, step
from theorems.lens.model.exactness import iff_for_some_scale, isotropic_points
from verify import Claim
from verify.math import (
    PD,
    And,
    Eq,
    Implies,
    Integer,
    Matrices,
    Matrix,
    Real,
    eye,
    inv,
    is_psd,
    matrix,
    polar,
    sqrt,
    symbols,
)

c, r = symbols("c r")
U, V = matrix("U", d, r), matrix("V", m, r)
frames = [
    {
        d: 3,
        m: 3,
        r: 2,
        H: blocks,
        U: Matrix([[3, -4], [4, 3], [0, 0]]) / 5,
        V: Matrix([[1, 2], [2, 1], [2, -2]]) / 3,
    },
    {d: 3, m: 2, r: 1, H: blocks, U: Matrix([[0], [0], [1]]), V: Matrix([[3], [4]]) / 5},
    {d: 2, m: 3, r: 2, U: eye(2), V: Matrix([[1, 2], [2, 1], [2, -2]]) / 3},
]

exact_on_invariant_subspaces = Claim(
    "lens/proposition-24.sufficient",
    title="From an X that is isotropic on an invariant subspace, PolarGD lands in one step",
    source="Proposition 24",
    forall={
        **sizes,
        r: Integer.at_least(1),
        H: PD(d),
        U: Matrices(d, r),
        V: Matrices(m, r),
        c: Real.above(0),
    },
    assume=[Eq(U.T @ U, eye(r)), Eq(V.T @ V, eye(r)), Eq(U @ U.T @ H @ U, H @ U)],
    show=PolarGD(H, sqrt(c) * U @ V.T).lands,
    hints=[
        Eq(H @ U @ U.T, U @ U.T @ H),
        Eq(inv(H) @ U @ U.T, U @ U.T @ inv(H)),
        is_psd(U @ U.T @ H @ U @ U.T),
        Eq(polar(H @ (sqrt(c) * U @ V.T)), U @ V.T),
    ],
    starts=frames,
    at=frames,
    expect="proved",
)

exact_nowhere_else = Claim(
    "lens/proposition-24.converse",
    title="If PolarGD lands in one step, X is a multiple of a partial isometry with an invariant range",
    source="Proposition 24",
    forall=definite,
    show=Implies(step.lands, And(step.size > 0, Eq(X, step.size * Q), Eq(Q @ Q.T @ Q, Q), invariant(Q))),
    note="The paper's √c is the step size, and its UVᵀ is the polar factor Q.",
    starts=points,
    at=points,
    expect="proved",
)

full_rank_needs_only_isotropy = Claim(
    "lens/remark-25",
    title="In full row rank the range is always invariant, and isotropy alone decides exactness",
    source="Remark 25",
    forall={**definite, c: Real.above(0)},
    assume=[full_row_rank],
    show=invariant(X) & iff_for_some_scale(step, step.size**2, lambda scale: Eq(Sigma, scale * eye(d))),
    cites=["lens/proposition-24.sufficient", "lens/proposition-24.converse"],
    at=[*isotropic_points, {d: 2, m: 3}, {d: 3, m: 3}],
    expect="proved",
)
