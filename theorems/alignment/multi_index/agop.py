"""The axial shape of the student's AGOP, and the teacher's (Lemmas 11 to 13 and Corollary 1).

The AGOP of f is E ∇f ∇fᵀ, and a prime centres its trace. The axis is s = Σ aⱼwⱼ with aⱼ = E g(‖wⱼ‖Z).
Where the paper only asserts that α and β exist, the values that its proof gives are checked.
"""

from theorems.alignment.multi_index.dynamics import agop_runs as runs
from theorems.alignment.multi_index.model import (
    P_star,
    U,
    W,
    m,
    ones,
    orthonormal,
    p,
    r,
    row_mean,
    subspace,
    trace_centred,
    weights,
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
    Matrices,
    Matrix,
    Real,
    Vectors,
    bigO,
    eye,
    matrix,
    measured,
    oo,
    outer,
    sin,
    sqrt,
    symbols,
    tanh,
    trace,
    vector,
)

student_agop_is_axial = Claim(
    "alignment/lemma-11",
    title="The student's AGOP is αI + β s sᵀ/m, up to O(1/p) in operator norm",
    source="Lemma 11",
    note="The remainder has the same order as αI, so the lemma says nothing of α.",
    special_case=RANDOM_ROWS,
    forall=students,
    show=bigO(measured(r"\|R_p\|", measure=runs.remainder_along_s, of=(phi, p, spread, 1)), 1 / p, p, oo),
    at=some_students,
    ladders=dimensions,
)

centred_agop_is_axial = Claim(
    "alignment/lemma-13",
    title="The student's centred AGOP is κ_s (ŝŝᵀ − I/p), up to O(1/p) in operator norm",
    source="Lemma 13",
    cites=["alignment/lemma-11"],
    special_case=RANDOM_ROWS,
    forall=students,
    show=bigO(measured(r"\|R'_p\|", measure=runs.centred_remainder, of=(phi, p, spread, 1)), 1 / p, p, oo),
    at=some_students,
    ladders=dimensions,
)

axis_is_the_row_mean = Claim(
    "alignment/corollary-1",
    title="If the aⱼ differ by O(1/p), the student's AGOP is αI + β w̄w̄ᵀ up to O(1/p)",
    source="Corollary 1",
    note="It holds with β = m ā². The value ā² in the proof is too small by the factor m.",
    cites=["alignment/lemma-11", "alignment/lemma-13", "alignment/corollary-1.axial-coefficient"],
    special_case="m = p random rows with lengths within c/p of 1, and φ = tanh or erf",
    forall=students,
    show=bigO(
        measured(r"\|R'_p\|", measure=runs.remainder_along_mean, of=(phi, p, spread / p, p)), 1 / p, p, oo
    ),
    at=some_students,
    ladders=dimensions,
)

a = vector("a", m)
a_bar, w_bar = a.T @ ones / m, row_mean(W)
s, delta = W.T @ a, W.T @ (a - a_bar * ones)


def expansion(scale: Held) -> Held:
    """The proof's expansion of s sᵀ/m, where s is ā·scale·w̄ + δ."""
    cross = a_bar * scale / m * (outer(w_bar, delta) + outer(delta, w_bar))
    square = a_bar**2 * scale**2 / m * outer(w_bar, w_bar) + cross + outer(delta, delta) / m
    return Eq(s, a_bar * scale * w_bar + delta) & Eq(outer(s, s) / m, square)


axis_is_root_m_means = Claim(
    "alignment/corollary-1.axial-coefficient",
    title="s = ā √m w̄ + δ, so that the axial term is ā² w̄w̄ᵀ",
    source="Proof of Corollary 1",
    note="The sum of the rows is m w̄. The same proof bounds ‖w̄‖ as the plain mean, so it mixes two "
    "conventions. The witness is W = I with φ(z) = z.",
    forall={**weights, a: Vectors(m)},
    show=expansion(sqrt(m)),
    starts=[{m: 4, p: 4, W: eye(4), a: Matrix([1, 1, 1, 1])}],
    expect="refuted",
    finding="proof step",
)

axis_is_m_means = Claim(
    "alignment/corollary-1.axial-coefficient.repaired",
    title="s = ā m w̄ + δ, so that the axial term is m ā² w̄w̄ᵀ",
    source="Proof of Corollary 1",
    forall={**weights, a: Vectors(m)},
    show=expansion(m),
    expect="proved",
)

plane = matrix("U", 3, 2)
Sigma_t = measured(r"\Sigma_t", measure=runs.teacher_agop, of=(link, plane, ratio), shape=(3, 3))


def block_form(U: Held, A: Held) -> Held:
    """The direct sum in Lemma 12, written with the projector on the complement."""
    (rows, columns), mean = U.shape, trace(A) / U.shape[0]
    return U @ (A - mean * eye(columns)) @ U.T - mean * (eye(rows) - U @ U.T)


teacher_agop_lives_on_its_subspace = Claim(
    "alignment/lemma-12",
    title="The teacher's AGOP is U A* Uᵀ, and centring it subtracts tr A*/p on both blocks",
    source="Lemma 12",
    special_case="p = 3, r = 2 and σ*(z) = σ(z₁) + λσ(z₂)",
    forall={link: Functions(), ratio: Real, plane: Matrices(3, 2)},
    assume=[Eq(plane.T @ plane, eye(2))],
    show=Eq(Sigma_t, plane @ A_star @ plane.T)
    & Eq(Sigma_t - trace(Sigma_t) / 3 * eye(3), block_form(plane, A_star)),
    at=[
        {link: Lambda(z, f), ratio: -2, plane: Matrix([[2, 1], [-2, 2], [1, 2]]) / 3}
        for f in (tanh(z), z + sin(2 * z))
    ],
)

tau = symbols("tau")

centring_acts_on_blocks = Claim(
    "alignment/lemma-12.centring",
    title="The block form of the centred U A* Uᵀ, and its isotropic case, at every size",
    source="Lemma 12",
    forall={**subspace, A: PSD(r), tau: Real.at_least(0)},
    assume=[orthonormal],
    show=Eq(trace_centred(U @ A @ U.T), block_form(U, A))
    & Eq(trace_centred(U @ (tau * eye(r)) @ U.T), tau * (P_star - r / p * eye(p))),
    expect="proved",
)
