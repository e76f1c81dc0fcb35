"""The numerator u = E x e S₀ of Muon's mean step (Lemma 23, and its use in Theorem 5).

S₀ is m^(−1/2) Σⱼ g(wⱼ·x). Lemma 23 writes u = m A′ w̄ − m B′ P*w̄ + r.
"""

from theorems.alignment.multi_index.dynamics import linear_runs
from theorems.alignment.multi_index.model import B, X, inverse_root, m, ones, p, sizes, theta
from theorems.alignment.multi_index.model import linear_family as linear
from theorems.alignment.multi_index.model import sine_family as sine
from theorems.alignment.multi_index.model.linear_family import K
from verify import Claim
from verify.math import (
    Eq,
    Integer,
    Matrices,
    Matrix,
    Ne,
    Rational,
    Vectors,
    bigO,
    cos,
    diag,
    dot,
    matrix,
    oo,
    outer,
    pi,
    quantity,
    sin,
    sqrt,
    vector,
)

numerator_splits = Claim(
    "alignment/lemma-23.decomposition",
    title="The whole numerator is O(m/√p), so it splits as printed with A′ = B′ = 0",
    source="Lemma 23",
    note="The whole numerator fits in the remainder that the lemma allows, so the split says nothing of its "
    "direction.",
    cites=["alignment/lemma-14", "alignment/lemma-16", "alignment/lemma-18"],
    special_case=sine.DESCRIPTION,
    forall=sine.teachers,
    show=bigO(sine.numerator_norm, p / sqrt(p), p, oo),
    at=sine.some_teachers,
    ladders=sine.dimensions,
    finding="empty",
)

constants_ignore_the_teachers_slope = Claim(
    "alignment/lemma-23.constants",
    title="The constants of Lemma 23 depend on the teacher only through its mean Hessian",
    source="Lemma 23",
    note="Add ‖E ∇σ*‖, which the proof uses, to the list of what the constants depend on. The teachers "
    "σ*(z) = K z all have mean Hessian 0, so by that list the lemma bounds the part of u orthogonal to w̄ "
    "uniformly in the slope K. That part is K √m sin θ.",
    special_case=f"{linear.DESCRIPTION}, in the direction of the tangent v",
    forall={p: Integer.at_least(2), theta: linear.teachers[theta]},
    show=bigO(linear.numerator_across, 1, K, oo),
    at=[{p: 4, theta: Rational(1, 2)}],
    expect="refuted",
    finding="wording",
)

numerator_grows_with_the_residual = Claim(
    "alignment/lemma-23.constants.repaired",
    title="With a factor R, the bound on the remainder holds for teachers of every slope",
    source="Lemma 23",
    note="The bound is ‖u‖ ≤ ‖g‖∞ R √m, and ‖g‖∞ = 1 here.",
    special_case=sine.DESCRIPTION,
    forall={p: Integer.at_least(3), **sine.teachers},
    show=sine.numerator_norm <= sine.R * sqrt(p),
    at=[{p: size, K: slope} for size in (8, 128) for slope in (Rational(1, 10), 1, 1000)],
)

signed_overlap_is_small = Claim(
    "alignment/lemma-23.signed-overlap",
    title="The signed overlap B′ = a∥·Uᵀu/(m‖Uᵀw̄‖) is O(p^(−1/2))",
    source="Lemma 23, last part",
    note="The proof treats ‖Uᵀw̄‖ as of order 1, but for the row mean of Section 4.1 it is O(p^(−1/2)). For "
    "the teacher K u*·x, B′ = 1 − K/cos θ in every dimension. With the longer w̄ that Theorem 5 defines "
    "later, the same networks meet the bound.",
    cites=["alignment/theorem-4.mean-norm"],
    special_case=linear.DESCRIPTION,
    forall=linear.teachers,
    show=bigO(linear.numerator_on_teacher / (p * linear.teacher_part_of_mean), 1 / sqrt(p), p, oo),
    at=[linear.a_teacher],
    ladders=linear.dimensions,
    expect="refuted",
    finding="result",
)

signed_overlap_has_order_one = Claim(
    "alignment/lemma-23.signed-overlap.repaired",
    title="The signed overlap B′ is O(1/(√m ‖Uᵀw̄‖))",
    source="Lemma 23, last part",
    special_case=sine.DESCRIPTION,
    forall=sine.teachers,
    show=bigO(
        sine.numerator_on_teacher / (p * sine.teacher_part_of_mean),
        1 / (sqrt(p) * sine.teacher_part_of_mean),
        p,
        oo,
    ),
    at=sine.some_teachers,
    ladders=sine.dimensions,
)

column_sums_carry_a_root = Claim(
    "alignment/theorem-5.numerator-mean",
    title="The mean of Gᵀ1 is √m E x e S₀",
    source="Theorem 5",
    note="This fails for the gradient of Section 4.1 and Lemma 24, whose coefficients carry 1/√m. It holds "
    "for those at the start of Section 6, which do not. Q is the same for both, but M and λ differ by m.",
    special_case=f"{linear.DESCRIPTION}, in the direction of the tangent v",
    forall={p: Integer.at_least(2), **linear.teachers},
    show=Eq(linear.column_sums_across, sqrt(p) * linear.numerator_across),
    at=[{p: 16, **linear.a_teacher}],
    expect="refuted",
    finding="typo",
)

slopes, e = matrix("g", m, B), vector("e", B)
gradient = slopes @ diag(e) / sqrt(m) @ X.T / B

column_sums_average_the_numerator = Claim(
    "alignment/theorem-5.numerator-mean.repaired",
    title="For the true gradient, Gᵀ1 is the batch mean of x e S₀",
    source="Theorem 5",
    note="The matrix g holds the slopes g(wⱼ·x_b). Taking means gives E Gᵀ1 = E x e S₀.",
    forall={**sizes, B: Integer.at_least(1), slopes: Matrices(m, B), e: Vectors(B), X: Matrices(p, B)},
    show=Eq(gradient.T @ ones, X @ diag(e) @ (slopes.T @ ones / sqrt(m)) / B),
    expect="proved",
)

# The family at p = 2, in the coordinates of its plane. One sample x gives M = e² x xᵀ.
x, d = vector("x", 2), Matrix([linear.d_along, linear.d_across])
y = Matrix([cos(theta), sin(theta)])
mean_polar_numerator = quantity(
    r"y^\top\mathbb E[M^{-1/2}u]",
    sqrt(2) * 2 / pi * dot(y, d) / sqrt(dot(d, d)),
    measure=linear_runs.mean_polar_numerator,
    of=(K, theta),
)

only_the_numerator_is_averaged = Claim(
    "alignment/theorem-5.expectation-step",
    title="In the mean of M^(−1/2)u, the numerator u can be replaced by its own mean",
    source="Proof of Theorem 5, Step 3",
    note="M and u come from the same batch. The printed right side still depends on that batch, and the left "
    "side does not. The scaling of the coefficients cancels from both.",
    special_case=f"{linear.DESCRIPTION}, with p = 2 and B = 1",
    forall={**linear.teachers, x: Vectors(2)},
    assume=[Ne(dot(d, x), 0)],
    show=Eq(mean_polar_numerator, dot(y, inverse_root(outer(x, x)) @ (sqrt(2) * d)) / abs(dot(d, x))),
    at=[{K: 2, theta: Rational(1, 2), x: Matrix([3, 4])}],
    expect="refuted",
    finding="proof step",
)

the_polar_factor_is_averaged = Claim(
    "alignment/theorem-5.expectation-step.repaired",
    title="Averaging the polar factor itself gives Muon the first-order drift −κ_p K sin θ/R",
    source="Proof of Theorem 5, Step 3",
    cites=["alignment/lemma-2.mean-direction"],
    special_case=f"{linear.DESCRIPTION}, with B = 1",
    forall={p: Integer.at_least(2), **linear.teachers},
    show=Eq(linear.muon_slope, -linear.kappa_p * K * sin(theta) / sqrt(1 - 2 * K * cos(theta) + K**2)),
    at=[{p: size, K: 2, theta: Rational(1, 2)} for size in (2, 16, 10**6)],
)
