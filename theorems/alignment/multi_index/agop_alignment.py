"""The Frobenius cosine between the centred AGOPs of student and teacher (Theorem 3 and Corollary 2).

The theorem adopts Lemma 13: the student's centred AGOP S is κ_s (ŝŝᵀ − I/p) to within C/p. That is a
hypothesis here, and the rest is linear algebra at every size.

In the experiments the rows have a mean of length p^(−1/2) at a fixed angle to the teacher, so the cosine has
order 1 and κ_s is bounded below. The measured error falls faster than the printed remainder.
"""

from theorems.alignment.multi_index.dynamics import agop_runs as runs
from theorems.alignment.multi_index.lemmas import cosine as axial
from theorems.alignment.multi_index.lemmas.cosine import C, S, frobenius_cosine, kappa, s_hat
from theorems.alignment.multi_index.model import (
    P_star,
    U,
    draw,
    orthonormal,
    over_draws,
    p,
    r,
    subspace,
    trace_centred,
)
from theorems.alignment.multi_index.model.agop import (
    RANDOM_ROWS,
    A,
    A_star,
    dimensions,
    link,
    phi,
    ratio,
    some_students,
    spread,
    students,
    z,
)
from verify import Claim
from verify.math import (
    PSD,
    Eq,
    Functions,
    Held,
    Lambda,
    Matrix,
    Rational,
    Real,
    Symmetric,
    Unit,
    bigO,
    dot,
    exp,
    eye,
    fro,
    matrix,
    measured,
    norm,
    oo,
    opnorm,
    sin,
    sqrt,
    symbols,
    tanh,
    trace,
)


def reading(name: str, field: str, *shape: int) -> Held:
    return measured(name, measure=runs.Alignment(field), of=(phi, p, spread, link, ratio, draw), shape=shape)


cosine = reading(r"\cos(\Sigma'_s, \Sigma'_t)", "cosine")
strength = reading(r"\|\Sigma'_s\|_F", "strength")
u_s, u_mean = reading(r"U^\top\hat s", "axis", 2), reading(r"U^\top\hat w", "mean", 2)


def squared_norm(A: Held) -> Held:
    """‖Σ′_t‖². The sum over the eigenvalues of A* is a squared Frobenius norm."""
    rank, mean = A.shape[0], trace(A) / p
    return fro(A - mean * eye(rank)) ** 2 + (p - rank) * mean**2


def isotropic_formula(u: Held) -> Held:
    return (dot(u, u) - 2 / p) / (sqrt(1 - 1 / p) * sqrt(2 * (1 - 2 / p)))


def general_formula(u: Held) -> Held:
    return (dot(u, A_star @ u) - trace(A_star) / p) / (sqrt(1 - 1 / p) * sqrt(squared_norm(A_star)))


target = trace_centred(U @ A @ U.T)

leading_term_is_exact = Claim(
    "alignment/theorem-3.ii.normalization",
    title="The teacher's normalisation and the numerator of the leading term, at every size",
    source="Theorem 3(ii)",
    forall={**subspace, A: PSD(r), s_hat: Unit(p)},
    assume=[orthonormal],
    show=Eq(fro(target) ** 2, squared_norm(A))
    & Eq(dot(s_hat, target @ s_hat), dot(U.T @ s_hat, A @ (U.T @ s_hat)) - trace(A) / p),
    expect="proved",
)

CITES = ["alignment/lemma-12", "alignment/lemma-13", "alignment/theorem-3.pairing-bound"]
NOTE = (
    "The conclusions of Lemmas 12 and 13 are adopted, as in the paper, and C is the constant of Lemma 13. "
    "Its κ_s = β_s‖s‖²/m is taken to be positive, as it is with s ≠ 0 and the β_s = 1 of Lemma 11's proof. "
    "Neither centred AGOP is 0, or there would be no cosine."
)
tau = symbols("tau")
isotropic = trace_centred(U @ (tau * eye(r)) @ U.T)
overlap = norm(P_star @ s_hat) ** 2 - r / p
a_student = {
    p: 2,
    r: 1,
    U: Matrix([[1], [0]]),
    s_hat: Matrix([3, 4]) / 5,
    kappa: 2,
    C: 1,
    S: Matrix([[-1, 24], [24, 1]]) / 25,
}


def no_trace() -> Claim:
    return Claim(
        "alignment/theorem-3.ii.trace",
        forall={**subspace, A: PSD(r)},
        show=Eq(trace(target), 0),
    )


def isotropic_normalization() -> Claim:
    return Claim(
        "alignment/theorem-3.i.normalization",
        forall={**subspace, tau: Real.above(0), s_hat: Unit(p)},
        assume=[orthonormal],
        show=Eq(trace(isotropic), 0)
        & Eq(fro(isotropic) ** 2, tau**2 * (r * (1 - r / p)))
        & Eq(dot(s_hat, isotropic @ s_hat), tau * overlap),
    )


cosine_with_an_isotropic_teacher = Claim(
    "alignment/theorem-3.i",
    title="For an isotropic teacher, the cosine is (c_s² − r/p)/√((1 − 1/p) r (1 − r/p)), to within "
    "2C/(√p ‖Σ′_s‖)",
    source="Theorem 3(i)",
    expect="proved",
    cites=CITES,
    note=NOTE,
    forall={**axial.students, **subspace, tau: Real.above(0)},
    assume=[orthonormal, *axial.nearly_axial],
    show=abs(frobenius_cosine(S, isotropic) - overlap / (sqrt(1 - 1 / p) * sqrt(r * (1 - r / p))))
    <= axial.remainder,
    uses=[
        isotropic_normalization(),
        (axial.root(), {"t": fro(isotropic), "k": tau}),
        (axial.with_any_target(), {"T": isotropic, "c": tau * overlap}),
        (
            axial.cancelled(),
            {
                "a": frobenius_cosine(S, isotropic),
                "c": overlap,
                "k": tau,
                "t": fro(isotropic),
                "d": axial.remainder,
            },
        ),
    ],
    starts=[{**a_student, tau: 3}],
)

numerator = dot(U.T @ s_hat, A @ (U.T @ s_hat)) - trace(A) / p

cosine_with_any_teacher = Claim(
    "alignment/theorem-3.ii",
    title="For any teacher, the cosine is (u_sᵀA*u_s − tr A*/p)/(√(1 − 1/p) ‖Σ′_t‖), to within "
    "2C/(√p ‖Σ′_s‖)",
    source="Theorem 3(ii)",
    expect="proved",
    cites=CITES,
    note=NOTE,
    forall={**axial.students, **subspace, A: PSD(r)},
    assume=[orthonormal, *axial.nearly_axial, fro(target) > 0],
    show=(abs(frobenius_cosine(S, target) - numerator / (sqrt(1 - 1 / p) * fro(target))) <= axial.remainder)
    & Eq(fro(target) ** 2, squared_norm(A)),
    uses=[leading_term_is_exact, no_trace(), (axial.with_any_target(), {"T": target, "c": numerator})],
    starts=[{**a_student, A: Matrix([[3]])}],
)

setting = {**students, link: Functions(), ratio: Real}
# With mean slope 0 and equal weights, the link's AGOP is a multiple of I.
isotropic_teacher = {link: Lambda(z, sin(z) - exp(Rational(3, 2)) / 2 * sin(2 * z)), ratio: 1}
anisotropic_teacher = {link: Lambda(z, tanh(z)), ratio: 3}
is_isotropic = fro(A_star - trace(A_star) / 2 * eye(2)) <= Rational(1, 10**5)

random_rows_with_an_isotropic_teacher = Claim(
    "alignment/theorem-3.i.sampled",
    title="On random rows, the cosine with an isotropic teacher has its leading term, up to O(p^(−1/2))",
    source="Theorem 3(i)",
    special_case=f"{RANDOM_ROWS}; r = 2",
    forall=setting,
    assume=[is_isotropic],
    show=bigO(over_draws((cosine - isotropic_formula(u_s)) * strength), 1 / sqrt(p), p, oo),
    at=[{**some_students[1], **isotropic_teacher}],
    ladders=dimensions,
)

random_rows_with_any_teacher = Claim(
    "alignment/theorem-3.ii.sampled",
    title="On random rows, the cosine with an anisotropic teacher has its leading term, up to O(p^(−1/2))",
    source="Theorem 3(ii)",
    special_case=f"{RANDOM_ROWS}; r = 2",
    forall=setting,
    show=bigO(over_draws((cosine - general_formula(u_s)) * strength), 1 / sqrt(p), p, oo),
    at=[{**some_students[0], **anisotropic_teacher}],
    ladders=dimensions,
)

cosine_from_the_row_mean = Claim(
    "alignment/corollary-2",
    title="If the aⱼ differ by O(1/p), the direction of w̄ can stand for ŝ in Theorem 3",
    source="Corollary 2",
    cites=["alignment/corollary-1", "alignment/theorem-3.i", "alignment/theorem-3.ii"],
    special_case="m = p random rows with lengths within c/p of 1, φ = tanh and r = 2",
    forall=setting,
    show=bigO(over_draws(cosine - general_formula(u_mean)).subs(spread, spread / p), 1 / sqrt(p), p, oo),
    at=[{**some_students[0], **teacher} for teacher in (isotropic_teacher, anisotropic_teacher)],
    ladders=dimensions,
)

R = matrix("R", p, p)
remainders = {**subspace, A: PSD(r), R: Symmetric(p)}

pairing_is_bounded_by_the_operator_norm = Claim(
    "alignment/theorem-3.pairing-bound",
    title="|⟨R, Σ′_t⟩| ≤ ‖R‖_op ‖Σ′_t‖_F for a remainder R without trace",
    source="Proof of Theorem 3",
    note="The operator norm pairs with the nuclear norm. With R = diag(1, −1) and Σ′_t = R/2, the left side "
    "is 1 and the right side 1/√2. The theorem is unharmed.",
    forall=remainders,
    assume=[orthonormal, Eq(trace(R), 0)],
    show=abs(dot(R, target)) <= opnorm(R) * fro(target),
    starts=[{p: 2, r: 1, U: Matrix([[1], [0]]), A: Matrix([[1]]), R: Matrix([[1, 0], [0, -1]])}],
    expect="refuted",
    finding="proof step",
    special_case="any remainder without trace stands in for the one that a network gives",
)

centred_teacher = matrix("T", p, p)

pairing_is_bounded_by_the_frobenius_norm = Claim(
    "alignment/theorem-3.pairing-bound.repaired",
    title="|⟨R, Σ′_t⟩| ≤ ‖R‖_F ‖Σ′_t‖_F",
    source="Proof of Theorem 3",
    note="Since ‖R‖_F ≤ √p ‖R‖_op = O(p^(−1/2)), this gives the theorem's remainder.",
    forall={p: subspace[p], R: Symmetric(p), centred_teacher: Symmetric(p)},
    show=abs(dot(R, centred_teacher)) <= fro(R) * fro(centred_teacher),
    expect="proved",
)
