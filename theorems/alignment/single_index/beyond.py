"""Results that the draft does not state: the drift of sign-SGD, and the angle at which Muon stalls.

Sign-SGD steps along the signs of the gradient's entries; it is Adam without averaging, which Section 2
marks as still to be added. With a the unit vector along w − w*, each entry of its step is
sign(a·x) sign(xᵢ), and aᵢ is the correlation of those two Gaussians.
"""

from functools import partial

from theorems.alignment.single_index.dynamics import integrals, pictures, steps
from theorems.alignment.single_index.model import (
    INCREASING_ANGLES,
    INCREASING_PAIRS,
    STEP_SIZES,
    TANH,
    activations,
    angles,
    eta,
    increasing,
    kappa,
    muon,
    p,
    positive_slope,
    rho,
    sigma,
    theta,
    w,
    w_star,
    weights,
)
from verify import Claim, Plot
from verify.math import (
    Eq,
    Matrix,
    Ne,
    Rational,
    Real,
    Sum,
    asin,
    asymptotic,
    bigO,
    cos,
    measured,
    norm,
    pi,
    sin,
    symbols,
)

SOURCE = "this project's result, not in the paper"
i, c = symbols("i c")
a = (w - w_star) / norm(w - w_star)

sign_slope = measured(
    r"\hat D'_{\mathrm{sign}}", measure=partial(steps.first_order, "sign"), of=(sigma, w, w_star)
)
sign_rest = measured(
    r"\hat R_{\mathrm{sign}}", measure=partial(steps.remainder, "sign"), of=(sigma, w, w_star, eta)
)

sign_descent_drifts_linearly = Claim(
    "alignment/extra.sign-sgd-drift",
    title="Sign-SGD's drift is η (2/π) Σ arcsin(aᵢ)(ρwᵢ − w*ᵢ) + O(η²)",
    source=SOURCE,
    cites=["alignment/lemma-1", "alignment/extra.sign-agreement"],
    note="Like Muon's, this drift is linear in θ. Unlike Muon's, it depends on the basis.",
    forall=weights,
    assume=[positive_slope, Ne(w - w_star, 0)],
    show=Eq(sign_slope, 2 / pi * Sum(asin(a[i]) * (rho * w[i] - w_star[i]), (i, 0, p - 1)))
    & bigO(sign_rest, eta**2, eta, 0, "+"),
    at=[*INCREASING_PAIRS, {p: 3, sigma: TANH, w: Matrix([2, 3, 6]) / 7, w_star: Matrix([-2, 3, 6]) / 7}],
    ladders={eta: STEP_SIZES},
)

signs_agree_by_the_arcsine = Claim(
    "alignment/extra.sign-agreement",
    title="The mean of an entry of sign-SGD's step is (2/π) arcsin aᵢ",
    source="Sheppard's formula, not in the paper",
    forall={c: Real.open(-1, 1)},
    show=Eq(measured(r"E[\mathrm{sign}(uv)]", measure=integrals.sign_agreement, of=c), 2 / pi * asin(c)),
    at=[{c: Rational(1, 3)}, {c: Rational(-4, 5)}],
    auxiliary=True,
)

muon_pays_for_its_step_length = Claim(
    "alignment/extra.muon-second-order",
    title="Muon's drift is η κ_p sin θ cos(θ/2) − η² cos θ (p − 1)/(2p) + O(η³)",
    source=SOURCE,
    cites=["alignment/theorem-1.muon.repaired"],
    note="The second term does not vanish with θ, because the step keeps its length as the residual shrinks.",
    forall=angles,
    assume=[increasing],
    show=bigO(
        muon.whole - eta * kappa * sin(theta) * cos(theta / 2) + eta**2 * cos(theta) * (p - 1) / (2 * p),
        eta**3,
        eta,
        0,
        "+",
    ),
    at=[*INCREASING_ANGLES, {sigma: TANH, p: 1000, theta: Rational(1, 10)}],
    ladders={eta: [size / 16 for size in STEP_SIZES]},
)

turning_angle = measured(r"\theta_0", measure=integrals.turning_angle, of=(sigma, p, eta))
estimate = (1 - 1 / p) * eta / (2 * kappa)

muon_stalls_at_an_angle = Claim(
    "alignment/extra.muon-turning-angle",
    title="Muon's drift changes sign at θ ≈ (1 − 1/p) η/(2κ_p)",
    source=SOURCE,
    cites=["alignment/extra.muon-second-order"],
    note="In high dimension this is η/(2κ_p), about 0.63 η√p. A fixed step size aligns no further.",
    forall=activations,
    assume=[increasing],
    show=asymptotic(turning_angle, estimate, eta, 0, "+"),
    at=[{sigma: TANH, p: n} for n in (2, 10, 100)],
    ladders={eta: STEP_SIZES[:4]},
    plots=[Plot("Muon's drift near alignment, and where its runs settle", pictures.turning_angle)],
)

muon_loses_below_that_angle = Claim(
    "alignment/extra.muon-turning-angle.sampled",
    title="Sampled Muon steps lose alignment a tenth below that angle and gain it a tenth above",
    source=SOURCE,
    forall={**activations, eta: Real.left_open(0, 1 / (4 * p)), c: Real.right_open(Rational(1, 10), 1)},
    assume=[increasing],
    show=(muon.sampled.subs(theta, (1 - c) * estimate) < 0)
    & (muon.sampled.subs(theta, (1 + c) * estimate) > 0),
    at=[{sigma: TANH, p: n, eta: Rational(1, 100), c: Rational(1, 10)} for n in (3, 20)],
)
