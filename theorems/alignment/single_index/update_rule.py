"""Muon's step for one neuron and one input: Definition 1, and what Section 3 says of that step.

The gradient is a matrix with one row. An activation that is odd and rises at 0 may fall elsewhere,
and then neither the gradient nor the residual has the sign that the paper gives it.
"""

from functools import partial

from theorems.alignment.single_index.dynamics import steps
from theorems.alignment.single_index.lemmas.muon_mean import mean_gaussian_step, signs_follow_the_order
from theorems.alignment.single_index.model import (
    FOLDED_CUBIC,
    INCREASING_PAIRS,
    SINE,
    TANH,
    increasing,
    kappa,
    mean_muon_step,
    muon_step,
    p,
    positive_slope,
    prime,
    residual,
    rho,
    sgd_step,
    sigma,
    standing,
    w,
    w_star,
    weights,
)
from verify import Claim
from verify.math import (
    Eq,
    Matrix,
    Ne,
    Rational,
    Vectors,
    dot,
    measured,
    outer,
    polar,
    quantity,
    sign,
    sqrt,
    vector,
)

x = vector("x", p)
inputs = {**weights, x: Vectors(p)}
of = (sigma, w, w_star, x)
polar_step = quantity(
    r"U V^\top",
    polar(outer(Matrix([1]), sgd_step(x))),
    measure=partial(steps.direction, "muon-polar"),
    of=of,
)
sign_step = quantity(
    r"\Delta w^{\mathrm{Muon}}", muon_step(x), measure=partial(steps.direction, "muon"), of=of
)
steps_agree = Eq(polar_step, outer(Matrix([1]), sign_step))
signs_agree = Eq(sign(residual(x)), sign(dot(w - w_star, x)))

past_the_peak = {p: 2, sigma: SINE, w: Matrix([1, 0]), w_star: Matrix([0, 1]), x: Matrix([3, 1])}
rising = [
    {**past_the_peak, sigma: TANH},
    {**INCREASING_PAIRS[0], x: Matrix([-1, 2])},
    {**INCREASING_PAIRS[1], x: Matrix([1, -2, 0, 3, -1])},
]

polar_step_is_the_sign_step = Claim(
    "alignment/definition-1.polar-reduction",
    title="For one neuron, the polar step is sign(r) x/|x|",
    source="Definition 1 with Algorithm 1",
    family="drift",
    expect="refuted",
    finding="missing hypothesis",
    cause="alignment/theorem-1.muon",
    note="Normalising the gradient leaves the sign of r σ′(w·x). Where σ′ is negative, as Section 2 "
    "allows away from 0, Algorithm 1 and Definition 1 step in opposite directions.",
    forall=inputs,
    assume=[*standing, Ne(x, 0)],
    show=steps_agree,
    starts=[past_the_peak],
    at=rising,
)

polar_step_is_the_sign_step_for_positive_slopes = Claim(
    "alignment/definition-1.polar-reduction.repaired",
    expect="proved",
    title="If σ′ > 0, the polar step is sign(r) x/|x|",
    source="Definition 1 with Algorithm 1",
    family="drift",
    forall=inputs,
    assume=[positive_slope, Ne(x, 0)],
    show=steps_agree,
    hints=[prime(sigma, dot(w, x)) > 0],
    at=rising,
)

residual_has_the_linear_sign = Claim(
    "alignment/section-3-1.sign-identity",
    title="The residual has the sign of (w − w*)·x",
    source="Section 3.1",
    expect="refuted",
    finding="missing hypothesis",
    cause="alignment/theorem-1.muon",
    note="Rising near 0 is not enough, since Gaussian inputs reach the whole line: sin 3 < sin 1.",
    forall=inputs,
    assume=standing,
    show=signs_agree,
    starts=[past_the_peak],
)

residual_has_the_linear_sign_if_increasing = Claim(
    "alignment/section-3-1.sign-identity.repaired",
    expect="proved",
    title="For a strictly increasing σ, the residual has the sign of (w − w*)·x",
    source="Section 3.1",
    forall=inputs,
    assume=[increasing],
    show=signs_agree,
    uses=[signs_follow_the_order],
    starts=rising,
)

step_is_tangential = Claim(
    "alignment/remark-1.tangentiality",
    title="Muon's step is orthogonal to the weights",
    source="Remark 1",
    expect="refuted",
    finding="wording",
    note="This is an aside, hedged with “ideally”. The step lies along the input, whatever w is, so |w| "
    "changes at first order in η, even on average. The proof of Theorem 1 keeps this term and is not "
    "affected.",
    forall=inputs,
    assume=[*standing, Ne(x, 0)],
    show=Eq(dot(w, sign_step), 0),
    starts=rising,
    at=rising,
)

mean_step_is_tangential_only_at_alignment = Claim(
    "alignment/remark-1.tangentiality.repaired",
    expect="proved",
    title="Muon's mean step has the radial part κ_p sin(θ/2), which vanishes only as θ does",
    source="Remark 1",
    cites=["alignment/proposition-1"],
    forall=weights,
    assume=[increasing, Ne(w - w_star, 0)],
    show=Eq(dot(w, mean_muon_step), kappa * sqrt((1 - rho) / 2)),
    uses=[mean_gaussian_step],
    at=INCREASING_PAIRS[:1],
)

mean_polar_step = measured(
    r"\mathbb E\,U V^\top",
    measure=partial(steps.mean_direction, "muon-polar"),
    of=(sigma, w, w_star),
    shape=(p,),
)
close_pair = {p: 2, w: Matrix([1, 0]), w_star: Matrix([Rational(1599, 1601), Rational(80, 1601)])}

polar_step_gains_alignment = Claim(
    "alignment/theorem-1.muon.algorithm-1",
    title="Near alignment, the mean step of Algorithm 1 turns towards the teacher, even where σ falls",
    source="Theorem 1 (Muon line) with Algorithm 1",
    family="drift",
    auxiliary=True,
    special_case="p = 2, θ near 1/20, the first order in η, and σ(z) one of z − 3z³, sin z and tanh z",
    note="This is the second correction of alignment/theorem-1.muon: the step keeps the sign of σ′(w·x).",
    forall=weights,
    assume=[*standing, rho > Rational(998, 1000), rho < 1],
    show=dot(mean_polar_step, rho * w - w_star) > 0,
    at=[{**close_pair, sigma: activation} for activation in (FOLDED_CUBIC, SINE, TANH)],
)
