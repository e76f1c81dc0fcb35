"""SGD's drift towards the teacher (Theorem 4): the statement and its sizes.

The coefficient is κ = κˢ + κᴹ + κᴿ. An odd teacher has mean Hessian 0, so κˢ vanishes throughout the
paper's model. The AGOP condition makes ‖w̄‖ as small as p^(−1/2), which is the length of one step.
"""

from typing import Any

from theorems.alignment.multi_index.dynamics import linear_runs
from theorems.alignment.multi_index.lemmas import long_step
from theorems.alignment.multi_index.model import linear_family as linear
from theorems.alignment.multi_index.model import over_draws, p, theta
from theorems.alignment.multi_index.model import sine_family as sine
from theorems.alignment.multi_index.model.linear_family import K
from verify import Claim, Plot
from verify.math import Eq, Integer, Rational, bigO, measured, oo, quantity, sin, sqrt
from verify.simulate import Approximate, Lab, draw_scaling

sgd_change = linear_runs.AngleChange("sgd")


def draw_the_drift(figure: Any, lab: Lab) -> None:
    curves = {
        "linear student": lambda p: sgd_change(lab, p, 2, 0.1, p**-0.5),
        "tanh student": lambda p: linear_runs.tanh_angle_change(lab, p, 2, 0.1, p**-0.5),
        "size of the printed right side": lambda p: Approximate(0.2 / p + 1.001 * p**-0.5 + 1 / p, 0),
    }
    draw_scaling(figure, [4, 16, 64, 256], curves, x="dimension p", y="mean increase of θ in one step")


eta = 1 / sqrt(p)
m_root_m = p * sqrt(p)

angle_change = quantity(
    r"\mathbb E\Delta\theta",
    long_step.mean_angle(K, theta) - theta,
    measure=sgd_change,
    of=(p, K, theta, eta),
)

small_angle_drift = Claim(
    "alignment/theorem-4",
    title="One SGD step changes the angle by −ηκθ/m^(3/2), up to O(ηθ³ + η² + p^(−1/2))",
    source="Theorem 4",
    note="At η = p^(−1/2) the printed right side tends to 0. A step is then as long as w̄ itself and almost "
    "orthogonal to it, so from θ = 0.1 the angle grows by about 0.5 in every large dimension. The "
    "refutation shows that it grows by at least 0.1 from p = 1000 on.",
    cites=[
        f"alignment/{id}"
        for id in (
            "lemma-5",
            "lemma-10",
            "lemma-15.differential",
            "lemma-16",
            "lemma-17",
            "lemma-18",
            "theorem-4.mean-norm",
            "theorem-4.student-term",
            "theorem-4.tangent-range",
            "theorem-4.sine-identity",
            "theorem-4.residual-sign",
        )
    ],
    special_case=f"{linear.DESCRIPTION}, B = 1 and η = p^(−1/2)",
    forall=linear.teachers,
    show=bigO(
        angle_change + eta * linear.kappa / m_root_m * theta,
        eta * theta**3 + eta**2 + 1 / sqrt(p),
        p,
        oo,
    ),
    at=[linear.a_teacher],
    ladders={p: [10**k for k in range(2, 9)]},
    plots=[Plot("From θ = 0.1, with W = I, the teacher 2z and η = p^(−1/2).", draw_the_drift)],
    starts=[linear.a_teacher],
    uses=[(long_step.stays_large(), {p: ...})],
    hints=[Rational(1, 10)],
    prove=False,
    expect="refuted",
    finding="result",
    consequence="At the step size that the theorem allows, SGD can turn away from the teacher by an angle "
    "of order 1.",
)

short_step = theta / p
second_order = measured(
    r"\mathbb E\Delta\theta - \eta\,\partial_\eta\theta",
    measure=linear_runs.AngleChange("sgd", beyond_first_order=True),
    of=(p, K, theta, short_step),
)

drift_of_short_steps = Claim(
    "alignment/theorem-4.repaired",
    title="A short SGD step changes the angle by −ηκ sin θ/(m^(3/2)‖w̄‖), up to O(η²p/θ)",
    source="Theorem 4",
    note="The first-order term leads only if η is small against θ²/p.",
    special_case=f"{linear.DESCRIPTION}, B = 1 and η = θ/p",
    forall={p: Integer.at_least(2), **linear.teachers},
    show=Eq(linear.sgd_slope, -linear.kappa * sin(theta) / (m_root_m * linear.mean_norm))
    & bigO(second_order, short_step**2 * p / theta, p, oo),
    at=[{p: 100, **linear.a_teacher}, {p: 3, K: 3, theta: Rational(1, 2)}],
    ladders={p: [16**k for k in range(1, 6)]},
)

# The angle shrinks as p grows, so that the remainder O(ηθ³) cannot absorb the linear term.
real_coefficient = (linear.sgd_slope / theta).subs(theta, 1 / sqrt(p))
printed_size = (1 / sqrt(p) + (1 + linear.R) / p + theta**2).subs(theta, 1 / sqrt(p))

coefficient_is_small = Claim(
    "alignment/theorem-4.linear-coefficient",
    title="The coefficient of −ηθ in SGD's drift is O(1/√m) + O((1 + R)/√(mp))",
    source="Theorem 4, last sentence, and Step 4 of its proof",
    note="The number κ/m^(3/2) does have this size, but it is not the coefficient of the real drift, as "
    "Step 4 says it is. That is K sin θ/θ for this teacher, in every dimension. The proof drops the factor "
    "1/‖w̄‖, which is √m here.",
    cites=["alignment/theorem-4.mean-norm", "alignment/theorem-4.size-bounds"],
    special_case=f"{linear.DESCRIPTION}, at θ = p^(−1/2)",
    forall={K: linear.teachers[K]},
    show=bigO(real_coefficient, printed_size, p, oo),
    at=[{K: 2}],
    ladders=linear.dimensions,
    expect="refuted",
    finding="result",
    cause="alignment/theorem-4",
)

# The remainder's leading term is a multiple of (p‖w̄‖² cos²θ − 1)/p, which a mean of length p^(−1/2) hides.
slope = sine.drawn(r"\partial_\eta\theta", "angle_slope", tilt=2)
pull = sine.drawn(r"\kappa^M", "kappa_m", tilt=2)
mean_norm = sine.drawn(r"\|\bar w\|", "mean_norm", tilt=2)

coefficient_with_the_mean_norm = Claim(
    "alignment/theorem-4.linear-coefficient.repaired",
    title="SGD's first-order drift is −κᴹ sin θ/(m^(3/2)‖w̄‖), up to O(p^(−1/2))",
    source="Theorem 4, last sentence",
    note="For these networks the remainder has order 1/p.",
    special_case=sine.DESCRIPTION,
    forall=sine.teachers,
    show=bigO(over_draws(slope + pull * sin(sine.angle) / (m_root_m * mean_norm)), 1 / sqrt(p), p, oo),
    at=sine.some_teachers[:1],
    ladders=sine.dimensions,
)

kappa_m, kappa_r = sine.drawn(r"\kappa^M", "kappa_m"), sine.drawn(r"\kappa^R", "kappa_r")
residual = sine.drawn("R", "residual")

sizes_of_the_coefficients = Claim(
    "alignment/theorem-4.size-bounds",
    title="κᴿ is O(mR/√p) and κᴹ is O(m)",
    source="Theorem 4",
    note="The bound on κˢ is empty, since κˢ = 0 for an odd teacher. That on κᴹ is tight.",
    cites=["alignment/lemma-16", "alignment/lemma-10"],
    special_case=sine.DESCRIPTION,
    forall=sine.teachers,
    show=bigO(over_draws(kappa_r / residual), p / sqrt(p), p, oo) & bigO(over_draws(kappa_m), p, p, oo),
    at=sine.some_teachers[:1],
    ladders=sine.dimensions,
)

mean_zero_teachers_drift_less = Claim(
    "alignment/theorem-4.mean-zero-teacher",
    title="If E σ* = 0, then κ/m^(3/2) is O((1 + R)/√(mp))",
    source="Theorem 4, last sentence",
    note="Every odd teacher has mean 0. The term to be dropped is proportional to E ∇σ*, so a gradient "
    "sign has probably been lost.",
    special_case=linear.DESCRIPTION,
    forall=linear.teachers,
    show=bigO(linear.kappa / m_root_m, (1 + linear.R) / p, p, oo),
    at=[linear.a_teacher],
    ladders=linear.dimensions,
    expect="refuted",
    finding="typo",
)

level_kappa_m = sine.drawn(r"\kappa^M", "kappa_m", level=True)
level_kappa_r = sine.drawn(r"\kappa^R", "kappa_r", level=True)
level_residual = sine.drawn("R", "residual", level=True)

level_teachers_drift_less = Claim(
    "alignment/theorem-4.mean-zero-teacher.repaired",
    title="If E ∇σ* = 0, then κ/m^(3/2) is O((1 + R)/√(mp))",
    source="Theorem 4, last sentence",
    special_case=f"{sine.DESCRIPTION}, with mean slope 0",
    forall=sine.teachers,
    show=bigO(over_draws((level_kappa_m + level_kappa_r) / (m_root_m * (1 + level_residual))), 1 / p, p, oo),
    at=sine.some_teachers[:1],
    ladders=sine.dimensions,
)
