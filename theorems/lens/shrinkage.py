"""When H and XXᵀ commute, PolarGD shifts every singular value by their mean (Corollary 33).

H = U diag(λ) Uᵀ and XXᵀ = U diag(s²) Uᵀ, with s > 0. These X are exactly the matrices U diag(s) Vᵀ, where V
has orthonormal columns: take V = Xᵀ U diag(1/s).
"""

from theorems.lens.lemmas.roots import M, P, R, rotated_root
from theorems.lens.model import PolarGD, d, loss, m, sizes
from theorems.lens.model.frames import diagonal, frame, orthonormal
from verify import Claim
from verify.math import (
    PD,
    Abs,
    And,
    Eq,
    ForAll,
    Held,
    Integer,
    Matrices,
    Matrix,
    Orthogonal,
    Real,
    Sum,
    Vectors,
    diag,
    eye,
    is_psd,
    matrix,
    sqrtm,
    symbols,
    trace,
    vector,
)

i = symbols("i")
U, V, lam, s = matrix("U", d, d), matrix("V", m, d), vector("lambda", d), vector("s", d)
H, X = U @ diag(lam) @ U.T, U @ diag(s) @ V.T
Sigma, step = X @ X.T, PolarGD(H, X)
next_covariance = step.next @ step.next.T


def weighted(term: Held | int) -> Held:
    return Sum(lam[i] * term, (i, 0, d - 1))


mean = weighted(s[i]) / weighted(1)
shifted = sqrtm(Sigma) - mean * eye(d)

products, squares = diagonal(lambda i: lam[i] * s[i], d), diagonal(lambda i: (s[i] - mean) ** 2, d)
distances = diagonal(lambda i: Abs(s[i] - mean), d)
spent, left = weighted(s[i] ** 2), weighted((s[i] - mean) ** 2)
progress = weighted(s[i]) ** 2 / (weighted(1) * spent)

L, S, A, B, C = (matrix(name, d, d) for name in "LSABC")
mu, before, after, p = symbols("mu before after p")
frames = {**sizes, U: Orthogonal(d), V: Matrices(m, d)}


def step_in_a_shared_basis() -> Claim:
    """The same with traces for sums, for any definite L and S that commute. A stands for |S − μI|."""
    H, X, gap = U @ L @ U.T, U @ S @ V.T, S - mu * eye(d)
    step, shifted = PolarGD(H, X), sqrtm(X @ X.T) - mu * eye(d)
    return Claim(
        "lens/corollary-33.lemma",
        forall={
            **frames,
            L: PD(d),
            S: PD(d),
            **dict.fromkeys((A, B, C), Matrices(d, d)),
            **dict.fromkeys((mu, before, after, p), Real),
        },
        assume=[
            orthonormal(V, d),
            is_psd(L @ S),
            Eq(mu, trace(L @ S) / trace(L)),
            Eq(B, L @ S),
            Eq(C, gap @ gap),
            Eq(A @ A, C),
            Eq(before, trace(L @ S @ S)),
            Eq(after, trace(L @ C)),
            Eq(p, trace(L @ S) ** 2 / (trace(L) * before)),
        ],
        show=And(
            Eq(sqrtm(H @ (X @ X.T) @ H), U @ B @ U.T),
            Eq(step.size, mu),
            Eq(step.next @ step.next.T, shifted @ shifted),
            Eq(step.next @ step.next.T, U @ C @ U.T),
            Eq(step.next @ step.next.T, U @ A @ U.T @ (U @ A @ U.T)),
            Eq(loss(H, X), before / 2),
            Eq(step.loss, after / 2),
            Eq(step.progress, p),
        ),
        hints=[Eq(step.direction, U @ V.T)],
    )


named = {L: diag(lam), S: diag(s), A: distances, B: products, C: squares}
named |= {mu: mean, before: spent, after: left, p: progress}

singular_values_shift = Claim(
    "lens/corollary-33",
    title="In the commuting case each singular value becomes its distance from their weighted mean",
    source="Corollary 33, equations 34 to 38",
    forall={**sizes, U: Orthogonal(d), V: Matrices(m, d), lam: Vectors(d), s: Vectors(d)},
    assume=[orthonormal(V, d), ForAll(i, Integer.closed(0, d - 1), (lam[i] > 0) & (s[i] > 0))],
    show=And(
        Eq(sqrtm(H @ Sigma @ H), U @ products @ U.T),
        Eq(step.size, mean),
        Eq(next_covariance, shifted @ shifted),
        Eq(next_covariance, U @ squares @ U.T),
        Eq(sqrtm(next_covariance), U @ distances @ U.T),
        Eq(loss(H, X), spent / 2),
        Eq(step.loss, left / 2),
        Eq(step.progress, progress),
    ),
    cites=["lens/proposition-31.eq-30"],
    uses=[(step_in_a_shared_basis(), named), (rotated_root(), {M: next_covariance, P: U, R: distances})],
    at=[
        {d: 2, m: 2, V: frame([1, 2], 2), lam: Matrix([1, 4]), s: Matrix([3, 1])},
        {d: 3, m: 4, V: frame([1, 1, 2, 3], 3), lam: Matrix([1, 5, 2]), s: Matrix([4, 2, 1])},  # loses rank
        {d: 3, m: 3, V: frame([1, 2, 2], 3), lam: Matrix([2, 2, 7]), s: Matrix([1, 3, 3])},
    ],
    expect="proved",
)
