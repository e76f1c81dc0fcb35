"""Muon's drift towards the teacher (Theorem 5 and Corollary 3), and its comparison with SGD's.

Theorem 5 sets out a sandwich on M with probability 1 − o(1), which is read as a hypothesis. It leaves
Theorem 5 and Corollary 3 empty wherever the residual stays away from 0: see `batch_span`. The claims here
are remarks on what is left of their conclusions without it.
"""

from typing import Any

from theorems.alignment.multi_index.dynamics import linear_runs, sine_runs
from theorems.alignment.multi_index.model import B, p, theta
from theorems.alignment.multi_index.model import linear_family as linear
from theorems.alignment.multi_index.model import sine_family as sine
from theorems.alignment.multi_index.model.linear_family import K
from verify import Claim, Plot
from verify.math import (
    Functions,
    Held,
    Iff,
    Integer,
    Lambda,
    Rational,
    Real,
    bigO,
    function,
    measured,
    oo,
    pi,
    quantity,
    sqrt,
    symbols,
    tanh,
)
from verify.simulate import Lab, draw_scaling

eta = quantity("eta", 1 / sqrt(p))


def angle_change(angle: Held) -> Held:
    return measured(r"\mathbb E\Delta\theta", measure=linear_runs.AngleChange("muon"), of=(p, K, angle, eta))


def linear_term(angle: Held) -> Held:
    R = linear.R.subs(theta, angle)
    return eta * (1 / (p * R) + 1 / R) * angle


small_angle_drift_is_bounded = Claim(
    "alignment/theorem-5",
    title="Without assuming the sandwich, a Muon step changes the angle by at most ηK_Mθ + O(ηθ³ + η²)",
    source="Theorem 5",
    note="This is a remark on what is left without the sandwich. The theorem sets that condition out beside "
    "its other assumption, and its constant depends on κ±, so it is read as a hypothesis: the theorem is "
    "then empty and not false. Without it, the bound with K_M ≲ B^(3/2)/(pR) + √B/R needs an angle that is "
    "not too small. For the teacher 2u*·x, from θ = 1/p, the angle grows by about η, while the bound is "
    "O(η²).",
    cites=[
        f"alignment/{id}"
        for id in (
            "lemma-15.differential",
            "lemma-21",
            "lemma-22",
            "lemma-23.decomposition",
            "lemma-23.signed-overlap",
            "theorem-4.mean-norm",
            "theorem-4.tangent-range",
            "theorem-5.batch-conditioning",
            "theorem-5.numerator-mean",
            "theorem-5.mean-step",
            "theorem-5.expectation-step",
            "theorem-5.rayleigh-step",
        )
    ],
    special_case=f"{linear.DESCRIPTION}, B = 1, η = p^(−1/2) and θ = 1/p",
    forall={K: linear.teachers[K]},
    show=bigO(angle_change(1 / p), linear_term(1 / p) + eta / p**3 + eta**2, p, oo),
    at=[{K: 2}],
    ladders={p: [10**k for k in range(2, 9)]},
    expect="rejected",
    finding="empty",
    cause="alignment/theorem-5.batch-conditioning",
)

decay = symbols("a")
angle = p**-decay

drift_with_a_uniform_remainder = Claim(
    "alignment/theorem-5.repaired",
    title="Without the sandwich, the bound holds with the remainder O(η²/θ)",
    source="Theorem 5",
    special_case=f"{linear.DESCRIPTION}, B = 1, η = p^(−1/2) and θ a power of p",
    forall={K: linear.teachers[K], decay: Real.above(0)},
    show=bigO(angle_change(angle), linear_term(angle) + eta**2 / angle, p, oo),
    at=[{K: 2, decay: Rational(k, 8)} for k in (2, 3, 4)],
    ladders={p: [16**k for k in range(2, 7)]},
)

sine_R = sine.R.subs(K, 1)

first_order_drift_is_bounded = Claim(
    "alignment/theorem-5.first-order",
    title="At a fixed angle, Muon's first-order drift is within the printed coefficient",
    source="Theorem 5",
    note="The bound is loose by a factor of about √p.",
    special_case=sine.DESCRIPTION,
    forall={B: Integer.at_least(1)},
    show=bigO(
        measured(r"\partial_\eta\theta^{\mathrm{Muon}}", measure=sine_runs.muon_slope, of=(p, B)),
        (B * sqrt(B) / (p * sine_R) + sqrt(B) / sine_R) * sine.angle,
        p,
        oo,
    ),
    at=[{B: 1}, {B: 4}],
    ladders={p: [4, 8, 12, 48, 128]},
)

z, link = symbols("z"), function("sigma")
overlap = measured("A' - B'", measure=linear_runs.signed_overlap, of=(link, p, theta))
slope = measured(
    r"\partial_\eta\theta^{\mathrm{Muon}}", measure=linear_runs.muon_slope_for_link, of=(link, p, theta)
)

negative_overlap_turns_muon_towards_the_teacher = Claim(
    "alignment/corollary-3.signed-drift",
    title="Without assuming the sandwich, A′ − B′ ≤ −c₀/√p makes Muon's first-order drift lower the angle",
    source="Corollary 3",
    headline="Corollary 3",
    note="This is a remark, and no counterexample to the corollary, which inherits Theorem 5's sandwich and "
    "is empty with it. Dropping the sandwich does not rescue it. Take m = p = 10⁶, W = I, the student φ(z) "
    "= z and the teacher σ(u*·x) with σ(z) = 20z − 30 tanh z, where u* is a unit vector at the angle θ = "
    "0.3 from w̄. The condition on A′ − B′ concerns the mean gradient and holds, but at B = 1 Muon sees "
    "only the sign of the residual, and the angle grows by about 0.08 ηθ/√p. The remainders are read as "
    "smaller than the leading term, and the overlap as the typical one of a Gaussian batch. No general "
    "repair is known.",
    cites=[
        "alignment/theorem-5",
        "alignment/theorem-5.expectation-step",
        "alignment/theorem-5.rayleigh-step",
    ],
    special_case="W = I, a linear student, a teacher of rank 1, B = 1 and c₀ = 1",
    forall={link: Functions(), p: Integer.at_least(2), theta: Real.open(0, pi / 2)},
    assume=[overlap <= -1 / sqrt(p)],
    show=slope <= 0,
    at=[{link: Lambda(z, 20 * z - 30 * tanh(z)), p: 10**6, theta: Rational(3, 10)}],
    expect="rejected",
    finding="empty",
    cause="alignment/theorem-5.batch-conditioning",
)

rayleigh = measured(r"y^\top M^{-1/2}y", measure=linear_runs.rayleigh_quotient, of=(p, K, theta))
least_overlap = 1 / sqrt(p)

coefficient_is_not_too_small = Claim(
    "alignment/corollary-3.rate",
    title="Given the sign and overlap conditions, K_M is at least of order √m B^(3/2)/(p²R)",
    source="Corollary 3",
    headline="Corollary 3",
    note="K_M is taken at the least |A′ − B′| that the sign condition allows, and at its lower decile over "
    "the batches. The logarithm is constant along the ladder. M is that of the true gradient.",
    cites=["alignment/lemma-21", "alignment/lemma-24.i", "alignment/theorem-5"],
    special_case=f"{linear.DESCRIPTION}, with B = 1 and a fixed δ",
    forall=linear.teachers,
    show=bigO(sqrt(p) / (p**2 * linear.R), sqrt(p) * least_overlap * rayleigh, p, oo),
    at=[linear.a_teacher, {K: 5, theta: 1}],
    ladders={p: [10**k for k in range(2, 7)]},
)


def draw_both_drifts(figure: Any, lab: Lab) -> None:
    curves = {
        "SGD": lambda p: sine_runs.Population("angle_slope")(lab, p),
        "Muon, B = 4": lambda p: sine_runs.muon_slope(lab, p, 4),
    }
    draw_scaling(figure, [8, 24, 128], curves, x="dimension p", y="fall of θ per unit of η")


muon_drifts_faster = Claim(
    "alignment/intro.multi-index-comparison",
    title="Under the AGOP condition, Muon drifts towards the teacher at least as fast as SGD",
    source="Section 1, fourth bullet",
    note="The paper names no convention for the step sizes. At equal η, which is the reading here, SGD's "
    "first-order drift is the larger by the factor R/κ_p, of order √p. Tuned steps are not checked.",
    cites=["alignment/theorem-4", "alignment/theorem-5", "alignment/corollary-3.signed-drift"],
    special_case=f"{linear.DESCRIPTION}, B = 1, and the first order in η",
    forall=linear.teachers,
    show=bigO(linear.sgd_slope, linear.muon_slope, p, oo),
    at=[{K: 2, theta: Rational(1, 2)}],
    ladders=linear.dimensions,
    plots=[Plot(f"First-order drifts at θ = 1/2, with {sine.DESCRIPTION}.", draw_both_drifts)],
    expect="refuted",
    finding="missing hypothesis",
)

muon_drifts_faster_at_small_loss = Claim(
    "alignment/intro.multi-index-comparison.repaired",
    title="At equal η, Muon's first-order drift is the larger exactly when R < κ_p",
    source="Section 1, fourth bullet",
    special_case=f"{linear.DESCRIPTION}, with B = 1",
    forall={p: Integer.at_least(2), **linear.teachers},
    show=Iff(linear.muon_slope < linear.sgd_slope, linear.kappa_p > linear.R),
    at=[{p: 16, K: 2, theta: Rational(1, 2)}, {p: 16, K: Rational(21, 20), theta: Rational(1, 10)}],
)
