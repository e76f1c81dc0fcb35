"""The angle between the row mean and the teacher (Lemma 15, and its uses in Theorems 4 and 5).

v is the unit tangent along which the angle falls fastest, and a∥ the direction of Uᵀw̄.
"""

from theorems.alignment.multi_index.dynamics import steps
from theorems.alignment.multi_index.model import (
    P_star,
    U,
    a_parallel,
    an_oblique_mean,
    cosine,
    inverse_root,
    mean_vector,
    oblique,
    p,
    r,
    sine,
    u,
    v,
    w,
)
from verify import Claim
from verify.math import (
    PSD,
    Eq,
    Held,
    Matrix,
    Rational,
    Real,
    Vectors,
    atan,
    bigO,
    dot,
    matrix,
    norm,
    quantity,
    sqrt,
    symbols,
    vector,
)

# Six numbers describe any mean and any step, in any dimension: the lengths of the parts of w̄ inside and
# outside the subspace, and for each of the two, the step's components along that part and across it.
inside, outside, d1, n1, d2, n2, t = symbols("w_in w_out d_in n_in d_out n_out t")


def angle_after(t: Held | int) -> Held:
    heights = (inside + t * d1) ** 2 + (t * n1) ** 2, (outside + t * d2) ** 2 + (t * n2) ** 2
    return atan(sqrt(heights[1]) / sqrt(heights[0]))


next_angle = quantity(
    r"\theta_{t+1}",
    angle_after(t),
    measure=steps.angle_after,
    of=(Matrix([inside, 0, outside, 0]), t * Matrix([d1, n1, d2, n2])),
)
length = sqrt(inside**2 + outside**2)
along_tangent = t * (outside * d1 - inside * d2) / length

angle_differential = Claim(
    "alignment/lemma-15.differential",
    title="To first order, a step Δw̄ changes the angle by −v·Δw̄/‖w̄‖",
    source="Lemma 15",
    note="The constant of the remainder depends on θ, and grows like cot θ at small angles.",
    special_case="the step is t times a fixed vector, so the constant may depend on its direction too",
    forall={inside: Real.above(0), outside: Real.above(0), d1: Real, n1: Real, d2: Real, n2: Real},
    show=bigO(next_angle - atan(outside / inside) + along_tangent / length, t**2, t, 0),
    at=[{inside: 2, outside: 1, d1: 1, n1: -2, d2: 3, n2: 1}],
)

tangent_against_the_projection = Claim(
    "alignment/lemma-15.projection",
    title="v·P*w̄ = ‖w̄‖ cos θ sin θ",
    source="Lemma 15",
    forall=mean_vector,
    assume=oblique,
    show=Eq(dot(v, P_star @ w), norm(w) * cosine * sine),
    starts=[an_oblique_mean],
    expect="proved",
)

h = vector("h", p)

projected_tangent = Claim(
    "alignment/theorem-4.sine-identity",
    title="v·P*h = sin θ a∥·Uᵀh for every h",
    source="Proof of Theorem 4, Step 4",
    forall={**mean_vector, h: Vectors(p)},
    assume=oblique,
    show=Eq(dot(v, P_star @ h), sine * dot(a_parallel, U.T @ h)),
    starts=[an_oblique_mean],
    expect="proved",
)

tangent_lies_in_the_subspace = Claim(
    "alignment/theorem-4.tangent-range",
    title="The tangent v lies in the teacher's subspace",
    source="Proof of Theorem 4, Step 4",
    note="‖P*v‖ = sin θ, so at small angles v is almost orthogonal to the subspace. The proof keeps only "
    "the part of the mean step inside it.",
    forall=mean_vector,
    assume=oblique,
    show=Eq(P_star @ v, v),
    starts=[an_oblique_mean],
    expect="refuted",
    finding="proof step",
)

tangent_has_two_parts = Claim(
    "alignment/theorem-4.tangent-range.repaired",
    title="The tangent has length sin θ inside the teacher's subspace and cos θ outside it",
    source="Proof of Theorem 4, Step 4",
    forall=mean_vector,
    assume=oblique,
    show=Eq(v, sine / cosine * P_star @ u - cosine / sine * (u - P_star @ u)),
    starts=[an_oblique_mean],
    expect="proved",
)

M, y = matrix("M", p, p), U @ a_parallel
A_prime, B_prime = symbols("A_t B_t")
rayleigh_setting = {**mean_vector, M: PSD(p), A_prime: Real, B_prime: Real}
pairing = dot(y, inverse_root(M) @ (A_prime * w - B_prime * P_star @ w))
rayleigh_term = (A_prime - B_prime) * norm(w) * cosine * dot(y, inverse_root(M) @ y)
one_sample = {
    p: 4,
    r: 1,
    U: Matrix([[7], [1], [7], [1]]) * Rational(1, 10),
    w: Matrix([1, 1, 1, 1]) * Rational(1, 4),
    M: Matrix([[1, 2, 0, 0], [2, 4, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]),
    A_prime: 1,
    B_prime: 0,
}

numerator_gives_a_rayleigh_quotient = Claim(
    "alignment/theorem-5.rayleigh-step",
    title="Against y = U a∥, the numerator's two main terms give a multiple of yᵀM^(−1/2)y",
    source="Proof of Theorem 5, Step 3",
    note="The step needs M^(−1/2) to commute with P*, which a random batch does not grant. One sample "
    "already gives a rank-one M that breaks it. The common factor m is left out.",
    forall=rayleigh_setting,
    assume=oblique,
    show=Eq(pairing, rayleigh_term),
    starts=[one_sample],
    expect="refuted",
    finding="proof step",
)

numerator_has_a_cross_term = Claim(
    "alignment/theorem-5.rayleigh-step.repaired",
    title="The same, with the cross term A′ yᵀM^(−1/2)(I − P*)w̄",
    source="Proof of Theorem 5, Step 3",
    forall=rayleigh_setting,
    assume=oblique,
    show=Eq(pairing, rayleigh_term + A_prime * dot(y, inverse_root(M) @ (w - P_star @ w))),
    starts=[one_sample],
    expect="proved",
)
