"""The polar direction cut to the s leading singular values (Appendix F.1).

The columns of U and V are s leading pairs of singular vectors. A tie at the cut leaves a choice of them,
and the claims cover every choice.
"""

from typing import Any

from theorems.lens.lemmas.exact_step import D, slope_needs_curvature
from theorems.lens.model import (
    G,
    H,
    PolarGD,
    X,
    along,
    curvature,
    d,
    full_row_rank,
    loss,
    m,
    semidefinite,
    sizes,
)
from theorems.lens.model.frames import diagonal, frame, orthonormal, with_values
from verify import Claim
from verify.math import (
    And,
    Eq,
    ForAll,
    Held,
    Implies,
    Integer,
    Matrices,
    Matrix,
    Min,
    Real,
    Sum,
    dot,
    eye,
    fro,
    inv,
    matrix,
    nuclear,
    opnorm,
    rank,
    svals,
    symbols,
    trace,
)

i, s, alpha = symbols("i s alpha")
U, V, W, A = matrix("U", d, s), matrix("V", m, s), matrix("W", d, m), matrix("G", d, m)
Q = U @ V.T
cut = {**sizes, s: Integer.closed(1, Min(d, m))}
frames = {**cut, U: Matrices(d, s), V: Matrices(m, s)}
both_orthonormal = [orthonormal(U, s), orthonormal(V, s)]


def leading_pairs(G: Held) -> list[Held]:
    """U and V belong to the s largest singular values of G, which are positive."""
    positive = ForAll(i, Integer.closed(0, s - 1), svals(G)[i] > 0)
    return [*both_orthonormal, Eq(G @ V, U @ diagonal(lambda i: svals(G)[i], s)), positive]


def ky_fan(G: Held) -> Held:
    return Sum(svals(G)[i], (i, 0, s - 1))


def gain_of(G: Held) -> list[Held]:
    values = trace(diagonal(lambda i: svals(G)[i], s))
    return [Eq(dot(G, Q), values), Eq(values, ky_fan(G)), Eq(dot(G, Q), ky_fan(G))]


# The normals of two reflections, the singular values between them, and s. The third has a tie at the cut.
cases = [
    ([1, 2], [3, 1], [1, 1, 2], 1),
    ([1, 2, 2, 1], [5, 2, 1], [2, 1, 3], 2),
    ([1, 2, 2], [4, 2, 2], [1, 1, 2, 3], 2),
    ([1, 1, 2], [3, 3, 0], [2, 1, 3], 2),
]
planted: list[tuple[dict[Held, Any], Held]] = [
    ({d: len(u), m: len(v), s: k, U: frame(u, k), V: frame(v, k)}, with_values(u, values, v))
    for u, values, v, k in cases
]

truncation_is_a_partial_isometry = Claim(
    "lens/eq-19",
    title="The truncated direction has rank s and norm 1, and QQᵀ projects on the span of U",
    source="Equations 18 and 19",
    forall=frames,
    assume=both_orthonormal,
    show=And(Eq(rank(Q), s), Eq(opnorm(Q), 1), Eq(Q @ Q.T, U @ U.T), Eq(Q @ Q.T, U @ inv(U.T @ U) @ U.T)),
    starts=[point for point, _ in planted],
    expect="proved",
)

truncation_is_the_best_of_its_rank = Claim(
    "lens/eq-20",
    title="No direction of norm at most 1 and rank at most s gains more than the truncated one",
    source="Equations 20 and 21",
    forall={**frames, A: Matrices(d, m), W: Matrices(d, m)},
    assume=leading_pairs(A),
    show=And(
        (opnorm(Q) <= 1) & (rank(Q) <= s),
        Eq(dot(A, Q), ky_fan(A)),
        Implies((opnorm(W) <= 1) & (rank(W) <= s), dot(A, W) <= ky_fan(A)),
    ),
    cites=["lens/eq-19"],
    hints=gain_of(A),
    starts=[{**point, A: gradient, W: point[U] @ point[V].T} for point, gradient in planted],
    expect="proved",
)

hessians = {n: eye(n) + with_values(range(1, n + 1), [3, 1], range(1, n + 1)) for n in (2, 3, 4)}
points = [{**p, H: hessians[p[d]], X: inv(hessians[p[d]]) @ gradient} for p, gradient in planted]
step = along(H, X, Q, "Q")

truncated_decrease = Claim(
    "lens/eq-22",
    title="The decrease along the truncated direction",
    source="Equation 22",
    forall={**frames, **semidefinite},
    assume=leading_pairs(G),
    show=And(
        Eq(step.decrease, dot(G, Q) ** 2 / (2 * curvature(H, Q))),
        Eq(step.decrease, ky_fan(G) ** 2 / (2 * curvature(H, Q))),
    ),
    cites=["lens/eq-20"],
    uses=[(slope_needs_curvature, {D: Q})],
    hints=[*gain_of(G), ky_fan(G) > 0, curvature(H, Q) > 0],
    at=points,
    expect="proved",
)

# The gradient αX has the singular vectors of X.
isotropic = alpha * eye(d)
isotropic_step = along(isotropic, X, Q, "Q")


def is_not_zero() -> Claim:
    return Claim(
        "lens/eq-23.lemma", forall={**sizes, X: Matrices(d, m)}, assume=[svals(X)[0] > 0], show=dot(X, X) > 0
    )


isotropic_truncated_decrease = Claim(
    "lens/eq-23",
    title="The loss after a truncated step when H = αI",
    source="Equation 23",
    forall={**frames, alpha: Real.above(0), X: Matrices(d, m)},
    assume=leading_pairs(X),
    show=And(
        Eq(curvature(isotropic, Q), alpha * s),
        Eq(isotropic_step.loss, loss(isotropic, X) - alpha * ky_fan(X) ** 2 / (2 * s)),
        Eq(isotropic_step.loss / loss(isotropic, X), 1 - ky_fan(X) ** 2 / (s * fro(X) ** 2)),
    ),
    cites=["lens/eq-22"],
    uses=[is_not_zero()],
    hints=[*gain_of(X), ky_fan(X) > 0],
    at=[{**point, X: start} for point, start in planted],
    expect="proved",
)

progress = PolarGD(isotropic, X).progress
untruncated = {alpha: Real.above(0), X: Matrices(d, m)}

isotropic_progress_as_printed = Claim(
    "lens/appendix-f1.isotropic-coefficient",
    title="When H = αI, the progress of untruncated PolarGD comes from the s leading singular values",
    source="Appendix F.1",
    forall={**cut, **untruncated},
    assume=[full_row_rank],
    show=Eq(progress, ky_fan(X) ** 2 / (d * fro(X) ** 2)),
    cites=["lens/proposition-4"],
    starts=[{d: 2, m: 2, s: 1, alpha: 1, X: Matrix([[2, 0], [0, 1]])}],
    expect="refuted",
    finding="typo",
    note="The subscript s is stray: the untruncated step has the whole nuclear norm. Nothing depends on it, "
    "and it may come from the transcription of the paper.",
)

isotropic_progress = Claim(
    "lens/appendix-f1.isotropic-coefficient.repaired",
    title="When H = αI, the progress of untruncated PolarGD comes from the nuclear norm",
    source="Appendix F.1",
    forall={**sizes, **untruncated},
    assume=[full_row_rank],
    show=Eq(progress, nuclear(X) ** 2 / (d * fro(X) ** 2)),
    at=[{d: 2, m: 2, X: Matrix([[2, 0], [0, 1]])}, {d: 3, m: 4}],
    expect="proved",
)
