"""What a step of any length γ along the polar factor does to the rank (Appendices E.6.3 and E.7).

With R = (GGᵀ)^½ the new gradient is (R − γH) Q, and everything here follows from that.
"""

from theorems.lens.model import G, H, X, d, definite, full_row_rank, m, not_stationary, sizes
from theorems.lens.model.active import P, Q, R, blocks, points, projector, step
from verify import Claim
from verify.math import (
    And,
    Eq,
    Held,
    Iff,
    Implies,
    Integer,
    Matrices,
    Matrix,
    Ne,
    Real,
    Symmetric,
    Vectors,
    det,
    diag,
    dot,
    eye,
    inv,
    matrix,
    outer,
    pinv,
    rank,
    sqrtm,
    symbols,
    vector,
)

gamma, r, before, after = symbols("gamma r r_0 r_1")
U, u = matrix("U", d, r), vector("u", d)
any_step = {**definite, gamma: Real}
moved, shifted = X - gamma * Q, R - gamma * H

# Each γ cancels a singular value of X: one of two, and then a repeated one.
full_rank_drops = [
    {d: 2, m: 3, gamma: 1, H: diag(1, 2), X: Matrix([[3, 0, 4], [0, 1, 0]])},
    {d: 2, m: 2, gamma: 5, H: Matrix([[2, 1], [1, 3]]), X: Matrix([[3, -4], [4, 3]])},
]
plane = {d: 3, m: 2, H: blocks, X: Matrix([[3, -4], [4, 3], [0, 0]])}
drops = [*full_rank_drops, {**plane, gamma: 5}]

rank_never_grows = Claim(
    "lens/proposition-22",
    title="No step along the polar factor raises the rank",
    source="Proposition 22",
    forall={**definite, gamma: Real.at_least(0)},
    show=And(Eq(rank(moved), rank(H @ moved)), rank(H @ moved) <= rank(G), Eq(rank(G), rank(X))),
    starts=drops,
    at=[*drops, *points],
    expect="proved",
)

next_gradient = H @ step.next

no_new_directions_as_printed = Claim(
    "lens/proposition-22.directions",
    title="After a PolarGD step the gradient stays in the old active subspace",
    source="Proposition 22, last sentence",
    forall=definite,
    assume=[not_stationary],
    show=Eq(P @ next_gradient, next_gradient),
    cites=["lens/proposition-22"],
    starts=[{d: 2, m: 1, H: diag(1, 2), X: Matrix([[3], [2]])}],
    expect="refuted",
    finding="wording",
    note="This reads “active directions” as the range of G, the active subspace of Appendix E.6. That range "
    "can turn, by a right angle if X is one column. Read as a count of directions the sentence is true, "
    "so only the wording is loose.",
)

no_more_directions = Claim(
    "lens/proposition-22.directions.repaired",
    title="A PolarGD step adds nothing to the number of active directions, or to the row space of G",
    source="Proposition 22, last sentence",
    forall=definite,
    assume=[not_stationary],
    show=(rank(next_gradient) <= rank(G)) & Eq(next_gradient @ projector(G.T), next_gradient),
    cites=["lens/proposition-22"],
    at=points,
    expect="proved",
)

B, N = matrix("B", d, d), matrix("N", d, d)


def lost(B: Held, N: Held) -> Held:
    """The projector on the vectors in the range of the projector N that B annihilates."""
    return N - pinv(B @ N) @ (B @ N)


def iff_a_vector_is_lost(drop: Held, B: Held, N: Held) -> Held:
    """Any such u ≠ 0 causes the drop, and after a drop some column of `lost` is such a u."""
    return And(
        Implies(Ne(u, 0) & Eq(N @ u, u) & Eq(B @ u, 0), drop),
        Implies(drop, Ne(lost(B, N), 0)),
        Eq(N @ lost(B, N), lost(B, N)),
        Eq(B @ lost(B, N), 0),
    )


gap = dot(u, u) * lost(B, N) - outer(u, u)

rank_and_nullity = Claim(
    "lens/proposition-23.nullity",
    title="A matrix lowers the rank of a projector just when it annihilates a vector of its range",
    source="Proof of Proposition 23",
    forall={d: sizes[d], B: Matrices(d, d), N: Symmetric(d), u: Vectors(d), before: Real, after: Real},
    assume=[Eq(N @ N, N), Eq(before, rank(N)), Eq(after, rank(B @ N))],
    show=iff_a_vector_is_lost(after < before, B, N),
    hints=[dot(gap, gap) >= 0],
    starts=[{d: 2, B: diag(1, 0), N: eye(2), before: 2, after: 1}],
    expect="proved",
    auxiliary=True,
)

bases = [
    {**full_rank_drops[0], r: 2, U: eye(2), u: Matrix([0, 1])},
    *(
        {**plane, gamma: size, r: 2, U: Matrix([[1, 0], [0, 1], [0, 0]]), u: Matrix([1, 2, 0])}
        for size in (5, 2)
    ),
    {d: 2, m: 1, r: 1, H: diag(1, 2), X: Matrix([[3], [2]]), U: Matrix([[3], [4]]) / 5},
]

when_the_rank_drops = Claim(
    "lens/proposition-23",
    title="The rank drops just when R − γH annihilates an active vector",
    source="Proposition 23",
    forall={**any_step, r: Integer.at_least(1), U: Matrices(d, r), u: Vectors(d)},
    assume=[Eq(U.T @ U, eye(r)), Eq(U @ U.T, P)],
    show=Eq(rank(moved), rank(shifted @ U)) & iff_a_vector_is_lost(rank(moved) < rank(X), shifted, P),
    cites=["lens/proposition-22"],
    uses=[(rank_and_nullity, {B: shifted, N: P, before: rank(X), after: rank(moved)})],
    note="U is any orthonormal basis of the range of G, of which the left singular vectors are one.",
    starts=bases,
    at=bases,
    expect="proved",
)

pencil = inv(sqrtm(H)) @ R @ inv(sqrtm(H)) - gamma * eye(d)

when_full_rank_is_lost = Claim(
    "lens/proposition-23.full-rank",
    title="Full row rank is lost just when γ is an eigenvalue of R relative to H",
    source="Proposition 23",
    forall=any_step,
    assume=[full_row_rank],
    show=Iff(rank(moved) < d, Eq(det(shifted), 0)) & Iff(rank(moved) < d, Eq(det(pencil), 0)),
    cites=["lens/proposition-22"],
    hints=[Eq(rank(moved), rank(shifted)), Eq(rank(sqrtm(H) @ pencil @ sqrtm(H)), rank(pencil))],
    starts=full_rank_drops,
    at=[*full_rank_drops, {d: 2, m: 3}, {d: 3, m: 3}],
    expect="proved",
)

covariance = H @ (moved @ moved.T) @ H

root_dynamics = Claim(
    "lens/proposition-26",
    title="The covariance of the new gradient is (R − γH) P (R − γH)",
    source="Proposition 26",
    forall=any_step,
    show=And(
        Eq(covariance, shifted @ P @ shifted),
        Eq(sqrtm(covariance), sqrtm(shifted @ P @ shifted)),
        Implies(
            full_row_rank, Eq(covariance, shifted**2) & Eq(sqrtm(covariance), sqrtm(shifted.T @ shifted))
        ),
    ),
    cites=["lens/lemma-14"],
    at=[*drops, *points[2:4]],
    expect="proved",
)
