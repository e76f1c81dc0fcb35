"""The mean of a signed point of the sphere, and with it Muon's mean step: Lemma 2 and Proposition 1.

U is uniform on the unit sphere of R^p, and κ_p is the mean size of one of its coordinates.
"""

from theorems.alignment.single_index.dynamics import integrals, pictures, steps
from theorems.alignment.single_index.lemmas.muon_mean import (
    linear_sign,
    signs_follow_the_order,
)
from theorems.alignment.single_index.model import (
    INCREASING_PAIRS,
    RISING_CUBIC,
    TANH,
    U,
    increasing,
    kappa,
    muon_step,
    p,
    sigma,
    w,
    w_star,
    weights,
)
from verify import Claim, Plot
from verify.math import (
    E,
    Eq,
    Implies,
    Integer,
    Matrix,
    Ne,
    Rational,
    Real,
    Vectors,
    asymptotic,
    bigO,
    dot,
    gamma,
    measured,
    norm,
    oo,
    pi,
    quantity,
    sign,
    sqrt,
    symbols,
    vector,
)

a, R = vector("a", p), symbols("R")
ratio = gamma(p / 2) / (sqrt(pi) * gamma((p + 1) / 2))
signed_mean = quantity("m", E(U * sign(dot(a, U))), measure=steps.mean_signed_point, of=a)
radial_mean = quantity(
    r"\overline{\Delta w}_R", E(muon_step(R * U)), measure=steps.mean_radial_step, of=(sigma, w, w_star, R)
)

kappa_is_a_gamma_ratio = Claim(
    "alignment/lemma-2.closed-form",
    expect="proved",
    title="κ_p is a ratio of Gamma functions, in every dimension",
    source="Lemma 2",
    family="kappa-p",
    note="The second form has a pole at p = 1, so it is read for p ≥ 2.",
    forall={p: Integer.at_least(1)},
    show=Eq(kappa, ratio)
    & Implies(p >= 2, Eq(kappa, 2 / (p - 1) * gamma(p / 2) / (sqrt(pi) * gamma((p - 1) / 2)))),
    at=[{p: n} for n in (2, 3, 10, 101, 10_000)],
    plots=[Plot("κ_p from its formula, from samples, and against its asymptote", pictures.kappa)],
)

sampled_kappa_is_that_ratio = Claim(
    "alignment/lemma-2.closed-form.sampled",
    title="Random points of the sphere give the same κ_p",
    source="Lemma 2",
    family="kappa-p",
    forall={p: Integer.at_least(1)},
    show=Eq(measured(r"\hat\kappa_p", measure=steps.mean_coordinate, of=p), ratio),
    at=[{p: n} for n in (2, 3, 10, 30)],
)

real_step_has_that_mean = Claim(
    "alignment/lemma-2.closed-form.real-step",
    title="Muon's real step has the mean κ_p along w − w*, by quadrature to 50 digits",
    source="Lemma 2, Proposition 1",
    auxiliary=True,
    family="kappa-p",
    forall={p: Integer.at_least(2), sigma: weights[sigma]},
    assume=[increasing],
    show=Eq(measured(r"\bar\kappa_p", measure=integrals.mean_step_length, of=(sigma, p)), ratio),
    at=[{sigma: TANH, p: 2}, {sigma: RISING_CUBIC, p: 3}, {sigma: TANH, p: 101}],
)

kappa_decays_like_the_root = Claim(
    "alignment/lemma-2.large-p",
    expect="proved",
    title="κ_p is asymptotic to √(2/(πp))",
    source="Lemma 2",
    family="kappa-p",
    cites=["alignment/lemma-2.closed-form"],
    show=asymptotic(kappa, sqrt(2 / (pi * p)), p, oo, integer=True),
)

signed_mean_is_axial = Claim(
    "alignment/lemma-2.mean-direction",
    expect="proved",
    title="A point of the sphere, flipped towards a, has mean κ_p a/|a|",
    source="Lemma 2",
    family="kappa-p",
    forall={p: Integer.at_least(1), a: Vectors(p)},
    assume=[Ne(a, 0)],
    show=Eq(signed_mean, kappa * a / norm(a)),
    at=[{p: 2, a: Matrix([3, -1])}, {p: 6, a: Matrix([1, 2, 0, -2, 5, 1])}],
)


mean_step_points_away_from_the_teacher = Claim(
    "alignment/proposition-1",
    expect="proved",
    title="Muon's mean step lies along w − w*, and its length is of order 1/√p",
    source="Proposition 1",
    headline="Proposition 1",
    family="kappa-p",
    cites=["alignment/lemma-2.mean-direction", "alignment/lemma-2.large-p"],
    note="The mean is the same on every sphere, so it is the same for any independent radius. "
    "The formula needs w ≠ w*, and the step needs a radius above 0.",
    forall={**weights, w: Vectors(p), R: Real.above(0)},
    assume=[increasing, Ne(w - w_star, 0)],
    show=Eq(radial_mean, kappa * (w - w_star) / norm(w - w_star))
    & bigO(kappa, 1 / sqrt(p), p, oo)
    & bigO(1 / sqrt(p), kappa, p, oo),
    uses=[signs_follow_the_order],
    hints=[Eq(linear_sign(R * U) * (R * U / norm(R * U)), U * sign(dot(w - w_star, U)))],
    at=[{**point, R: Rational(3, 2)} for point in INCREASING_PAIRS],
)
