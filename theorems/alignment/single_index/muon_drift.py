"""Muon's drift is linear in the angle: the first line of Theorem 1.

By Lemma 1 the drift is η D′ + O(η²), so the line is a statement about the coefficient D′. As θ → 0 the
residual takes the sign of −σ′(x₁) x₂, where x₁ lies along w and x₂ across it, towards w*. Hence D′/θ
tends to E[sign σ′(x₁) |x₂|/|x|], which is κ_p only if σ never falls. In the plane, the mean over x₂
turns this into one integral.
"""

from functools import partial

from theorems.alignment.single_index.dynamics import integrals, pictures
from theorems.alignment.single_index.lemmas import first_order
from theorems.alignment.single_index.lemmas.muon_mean import mean_gaussian_step
from theorems.alignment.single_index.lemmas.whole_step import (
    angle,
    arccosine,
    muon_averaged,
    muon_drift,
    second_order,
    steps_taken,
)
from theorems.alignment.single_index.model import (
    FOLDED_CUBIC,
    INCREASING_ANGLES,
    INCREASING_PAIRS,
    SMALL_ANGLES,
    STEP_SIZES,
    TANH,
    activations,
    angles,
    eta,
    first_order_gain,
    increasing,
    kappa,
    mean_muon_step,
    muon,
    p,
    prime,
    rho,
    sigma,
    standing,
    t,
    theta,
    w,
    w_star,
    weights,
)
from verify import Claim, Plot
from verify.math import (
    Eq,
    Functions,
    Held,
    Integral,
    Ne,
    Rational,
    Real,
    Vectors,
    acos,
    asymptotic,
    bigO,
    cos,
    erfc,
    littleo,
    norm,
    oo,
    pi,
    quantity,
    sign,
    sin,
    sqrt,
    symbols,
)

SOURCE = "Theorem 1 (Muon line)"
CITES = ["alignment/lemma-1", "alignment/proposition-1", "alignment/section-3-1.sign-identity"]

planar_coefficient = quantity(
    r"C_{\mathrm{Muon}}/\sqrt{2}",
    sqrt(2 / pi) * Integral(sign(prime(sigma, t)) * erfc(t / sqrt(2)), (t, 0, oo)),
    measure=integrals.small_angle_slope,
    of=(sigma, 2),
)
linear_drift = kappa * sin(theta) * cos(theta / 2)

drift_is_positive = Claim(
    "alignment/theorem-1.muon",
    title="Near alignment, Muon's drift is a positive multiple of ηθ",
    source=SOURCE,
    family="drift",
    expect="refuted",
    finding="missing hypothesis",
    cites=CITES,
    special_case="p = 2, and only the sign of the constant",
    note="σ(z) = z − 3z³ is odd and smooth with σ′(0) = 1, but falls for most inputs. Definition 1's step "
    "then moves away from the teacher on average. Assume Proposition 1's increasing σ, or give the step the "
    "factor sign σ′(w·x), as Algorithm 1 does (alignment/theorem-1.muon.algorithm-1).",
    forall={sigma: Functions()},
    assume=standing,
    show=planar_coefficient > 0,
    starts=[{sigma: FOLDED_CUBIC}],
    at=[{sigma: TANH}],
    plots=[Plot("Muon's drift for two activations, ± 3 standard errors", pictures.folded_activation)],
)

sampled_drift_is_positive = Claim(
    "alignment/theorem-1.muon.sampled",
    title="Near alignment, Muon's real steps gain alignment on average",
    source=SOURCE,
    family="drift",
    expect="rejected",
    note="The same activation loses alignment in ten dimensions, at θ = 1/20 and η = θ/1000.",
    forall={**activations, theta: Real.left_open(0, Rational(1, 20))},
    assume=standing,
    show=muon.sampled.subs(eta, theta / 1000) > 0,
    at=[{sigma: FOLDED_CUBIC, p: 10, theta: Rational(1, 20)}],
)


def profile(cosine: Held) -> Held:
    """sin θ cos(θ/2), in terms of cos θ."""
    return sqrt((1 - cosine) / 2) * (1 + cosine)


drift_is_positive_if_increasing = Claim(
    "alignment/theorem-1.muon.repaired",
    expect="proved",
    title="For a strictly increasing σ, Muon's mean step gains η κ_p sin θ cos(θ/2) to first order, or about "
    "κ_p ηθ, and the rest of any one step d is at most (5/2) η²|d|²",
    source=SOURCE,
    family="drift",
    cites=CITES[:2],
    note="Muon's steps have length at most 1, so averaging the last part gives the paper's O(η²): see "
    "alignment/theorem-1.muon-remainder.repaired. The paper's constant is κ_p √p, which tends to √(2/π).",
    forall={**weights, **first_order.any_step},
    assume=[increasing, Ne(w - w_star, 0), Ne(first_order.moved, 0)],
    show=Eq(first_order_gain(mean_muon_step), kappa * profile(rho))
    & (kappa > 0)
    & asymptotic(profile(cos(theta)), theta, theta, 0, "+")
    & first_order.remainder_is_quadratic,
    uses=[mean_gaussian_step, first_order.drift_to_first_order],
    at=[{**INCREASING_PAIRS[0], eta: Rational(1, 10)}],
)

real_step_has_that_coefficient = Claim(
    "alignment/theorem-1.muon.repaired.real-step",
    title="The real step has that coefficient, by quadrature to 50 digits",
    source=SOURCE,
    family="drift",
    forall=angles,
    assume=[increasing],
    show=Eq(muon.precise_slope, linear_drift),
    at=INCREASING_ANGLES[:1],
)

sampled_steps_agree = Claim(
    "alignment/theorem-1.muon.repaired.sampled",
    title="Sampled Muon steps have that coefficient, and the quadrature's drift over a whole step",
    source=SOURCE,
    family="drift",
    forall={**angles, eta: Real.above(0)},
    assume=[increasing],
    show=Eq(muon.sampled_slope, linear_drift) & Eq(muon.sampled, muon.whole),
    at=[{**point, eta: Rational(1, 10)} for point in INCREASING_ANGLES],
)

coefficient = quantity(
    r"D'_{\mathrm{Muon}}",
    linear_drift,
    measure=partial(integrals.first_order, "muon"),
    of=(sigma, p, cos(theta)),
)

no_remainder_in_the_angle = Claim(
    "alignment/theorem-1.muon-remainder",
    title="Muon's drift is a multiple of ηθ up to O(η²), with no remainder in θ",
    source=SOURCE,
    family="drift",
    expect="refuted",
    finding="wording",
    cites=CITES[:2],
    special_case="only the term in ηθ³, for an increasing σ, where the constant has to be κ_p √p",
    note="Read literally, the line makes the coefficient of η exactly linear in θ, and it has a cubic term. "
    "Read as a leading order it is right. The SGD line prints its remainder in θ; this one omits it.",
    forall=activations,
    assume=[increasing],
    show=littleo(coefficient - kappa * theta, theta**3, theta, 0, "+"),
    at=[{sigma: TANH, p: 3}],
    ladders={theta: SMALL_ANGLES},
)


def near_the_angle() -> Claim:
    """A drift D that is near ηk sin θ cos(θ/2) is near ηkθ, where cos θ = q."""
    D, g, k, q = symbols("D g k q")
    half = theta / 2
    cubic = Claim(
        "alignment/theorem-1.muon-profile",
        forall={theta: Real.open(0, pi)},
        show=abs(profile(cos(theta)) - theta) <= theta**3 / 3,
        hints=[
            Eq(cos(theta), 1 - 2 * sin(half) ** 2),
            sin(half) > 0,
            Eq(profile(cos(theta)), 2 * sin(half) - 2 * sin(half) ** 3),
            sin(half) <= half,
            sin(half) >= half - half**3 / 6,
            sin(half) ** 3 <= half**3,
        ],
    )
    a, b = symbols("a b")
    scaled = Claim(
        "alignment/theorem-1.muon-scaling",
        forall={D: Real, g: Real, k: Real.above(0), a: Real, b: Real, eta: Real.above(0)},
        assume=[abs(D - eta * g) <= second_order, Eq(g, k * b), abs(b - a) <= a**3 / 3],
        show=abs(D - k * eta * a) <= k * eta * a**3 / 3 + second_order,
    )
    rewritten = Claim(
        "alignment/theorem-1.muon-arccosine",
        forall={a: Real, b: Real, q: Real.open(-1, 1)},
        assume=[Eq(b, q), abs(profile(b) - a) <= a**3 / 3],
        show=abs(profile(q) - a) <= a**3 / 3,
    )
    return Claim(
        "alignment/theorem-1.muon-scalars",
        forall={D: Real, g: Real, k: Real.above(0), q: Real.open(-1, 1), eta: Real.above(0)},
        assume=[abs(D - eta * g) <= second_order, Eq(g, k * profile(q))],
        show=abs(D - k * eta * acos(q)) <= k * eta * acos(q) ** 3 / 3 + second_order,
        uses=[
            arccosine(),
            (cubic, {theta: acos(q)}),
            (rewritten, {a: acos(q), b: cos(acos(q))}),
            (scaled, {a: acos(q), b: profile(q)}),
        ],
    )


def first_order_drift() -> Claim:
    d, k = first_order.d, symbols("k")
    positive = Claim("alignment/theorem-1.muon-constant", forall={p: weights[p]}, show=kappa > 0)
    apart = Claim(
        "alignment/theorem-1.muon-chord", forall=first_order.pair, assume=[rho**2 < 1], show=Ne(w - w_star, 0)
    )
    along_the_chord = Claim(
        "alignment/theorem-1.muon-gain",
        forall={**first_order.pair, d: Vectors(p), k: Real},
        assume=[Eq(d, k * (w - w_star) / norm(w - w_star))],
        show=Eq(first_order_gain(d), k * profile(rho)),
    )
    return Claim(
        "alignment/theorem-1.muon-coefficient",
        forall=weights,
        assume=[increasing, rho**2 < 1],
        show=Eq(first_order_gain(mean_muon_step), kappa * profile(rho)) & (kappa > 0),
        uses=[positive, apart, mean_gaussian_step, (along_the_chord, {d: mean_muon_step, k: kappa})],
    )


cubic_remainder_in_the_angle = Claim(
    "alignment/theorem-1.muon-remainder.repaired",
    title="Muon's drift over a whole step is κ_p ηθ, to within κ_p ηθ³/3 + (5/2) η²",
    source=SOURCE,
    family="drift",
    expect="proved",
    cites=CITES[:2],
    note="The angle θ = arccos ρ is any in (0, π). The means exist, as a step has length at most 1.",
    forall={**weights, eta: Real.open(0, 1)},
    assume=[increasing, rho**2 < 1],
    show=abs(muon_drift - kappa * eta * angle) <= kappa * eta * angle**3 / 3 + second_order,
    uses=[
        first_order_drift(),
        muon_averaged(),
        (near_the_angle(), {"D": muon_drift, "g": first_order_gain(mean_muon_step), "k": kappa, "q": rho}),
    ],
    at=steps_taken[:1],
)

real_step_has_those_remainders = Claim(
    "alignment/theorem-1.muon-remainder.repaired.real-step",
    title="The real step's drift is κ_p ηθ + O(ηθ³) + O(η²), by quadrature",
    source=SOURCE,
    family="drift",
    cites=CITES[:2],
    forall=angles,
    assume=[increasing],
    show=bigO(muon.whole - eta * muon.slope, eta**2, eta, 0, "+")
    & bigO(muon.slope - kappa * theta, theta**3, theta, 0, "+"),
    at=INCREASING_ANGLES,
    ladders={eta: STEP_SIZES, theta: SMALL_ANGLES},
    plots=[Plot("Drifts over a whole step, ± 3 standard errors, and their remainders", pictures.remainders)],
)
