"""Single steps in the statement and proof of Theorem 4. Those about the tangent v are in `angle`."""

from theorems.alignment.multi_index.model import linear_family as linear
from theorems.alignment.multi_index.model import p
from theorems.alignment.multi_index.model import sine_family as sine
from theorems.alignment.multi_index.model.linear_family import K
from verify import Claim
from verify.math import E, Eq, Held, Normal, Real, bigO, cos, exp, oo, random, sqrt, symbols

row_mean_stays_long = Claim(
    "alignment/theorem-4.mean-norm",
    title="The row mean stays longer than a constant that does not depend on p",
    source="Proofs of Theorems 4 and 5",
    note="The AGOP condition forces ‖w̄‖ = O(p^(−1/2)), as the proof of Corollary 1 itself shows. So the "
    "step fails on every admissible family. Theorem 5 repeats it for a w̄ that is √m times longer, where "
    "it can hold, but keeps the step of the plain mean.",
    special_case=linear.DESCRIPTION,
    forall=linear.teachers,
    show=bigO(1, linear.mean_norm, p, oo),
    at=[linear.a_teacher],
    ladders=linear.dimensions,
    expect="refuted",
    finding="proof step",
)

student_term_is_small = Claim(
    "alignment/theorem-4.student-term",
    title="The student–student term κˢˢ is O(m/√p)",
    source="Proof of Theorem 4, Step 2",
    note="Lemma 16 is applied to coefficients of size √m, where it needs bounded ones. Here κˢˢ = m cos θ.",
    cites=["alignment/lemma-16"],
    special_case=linear.DESCRIPTION,
    forall=linear.teachers,
    show=bigO(linear.kappa_ss, p / sqrt(p), p, oo),
    at=[linear.a_teacher],
    ladders=linear.dimensions,
    expect="refuted",
    finding="proof step",
)

student_term_has_the_order_of_the_width = Claim(
    "alignment/theorem-4.student-term.repaired",
    title="The student–student term κˢˢ has the order m, like κᴹ",
    source="Proof of Theorem 4, Step 2",
    note="Its leading part lies along w̄, and so cancels once the whole tangent v is used.",
    special_case=sine.DESCRIPTION,
    forall=sine.teachers,
    show=bigO(sine.kappa_ss, p, p, oo) & bigO(p, sine.kappa_ss, p, oo),
    at=sine.some_teachers[:1],
    ladders=sine.dimensions,
)

x1, x2, y1, y2 = symbols("x_1 x_2 y_1 y_2")
z1, z2 = random("z_1", Normal(0, 1)), random("z_2", Normal(0, 1))
TWO_ROWS = "W = I with p = 2, φ = sin, and the teacher K z"


def printed_kappa_m(x1: Held, x2: Held) -> Held:
    return (cos(x1) + cos(x2)) * K


kappa_m_depends_on_the_weights_alone = Claim(
    "alignment/theorem-4.kappa-m-definition",
    title="κᴹ = (Σⱼ g(wⱼ·x)) a∥·E ∇σ* is a function of the weights alone",
    source="Theorem 4",
    note="As printed, κᴹ contains an input x that nothing binds, while the drift that it describes is "
    "conditional on W only. Step 3 of the proof uses the means E g(wⱼ·x).",
    special_case=TWO_ROWS,
    forall={x1: Real, x2: Real, y1: Real, y2: Real, K: Real.above(0)},
    show=Eq(printed_kappa_m(x1, x2), printed_kappa_m(y1, y2)),
    starts=[{x1: 0, x2: 0, y1: 1, y2: 0, K: 2}],
    expect="refuted",
    finding="typo",
)

kappa_m_averages_the_input = Claim(
    "alignment/theorem-4.kappa-m-definition.repaired",
    title="Averaged over x, the printed κᴹ is the one that the proof uses",
    source="Proof of Theorem 4, Step 3",
    special_case=TWO_ROWS,
    forall={K: Real.above(0)},
    show=Eq(E(printed_kappa_m(z1, z2)), 2 * E(cos(z1)) * K) & Eq(E(cos(z1)), 1 / sqrt(exp(1))),
)

student, kappa_s, kappa_m, kappa_r, price_error = terms = symbols("SS kappa_S kappa_M kappa_R epsilon")
allowance, R = symbols("L R")
bracket = student - (kappa_s + kappa_m + price_error) + kappa_r

bracket_is_minus_kappa = Claim(
    "alignment/theorem-4.residual-sign",
    title="(SS) − (S) + (R) is −κˢ − κᴹ − κᴿ, up to the printed error O(m/√p)",
    source="Proof of Theorem 4, Step 4",
    note="(R) = κᴿ enters with a plus and leaves with a minus, so κ should be κˢ + κᴹ − κᴿ. The slip does "
    "not make the line false: R is bounded under the AGOP condition, so 2κᴿ fits inside the error.",
    cites=["alignment/lemma-17", "alignment/theorem-4.student-term", "alignment/theorem-4.size-bounds"],
    special_case="only the algebra, given the proof's bounds of order L = m/√p; that on (SS) is false",
    forall={**dict.fromkeys(terms, Real), allowance: Real.above(0), R: Real.at_least(0)},
    assume=[abs(student) <= allowance, abs(price_error) <= allowance, abs(kappa_r) <= R * allowance],
    show=abs(bracket + kappa_s + kappa_m + kappa_r) <= 2 * (1 + R) * allowance,
    finding="typo",
)
