"""SGD's mean step and its drift at every angle: Lemma 4 and Eq. (1).

u = w·x and v = w*·x are standard Gaussians of correlation ρ. That the means exist is the “suitable
integrability” of Lemma 3.
"""

from functools import partial

from theorems.alignment.single_index.dynamics import integrals, steps
from theorems.alignment.single_index.lemmas import first_order
from theorems.alignment.single_index.model import (
    FOLDED_CUBIC,
    INCREASING_PAIRS,
    PAIRS,
    eta,
    first_order_gain,
    p,
    prime,
    residual,
    rho,
    sgd_step,
    sigma,
    standing,
    t,
    w,
    w_star,
    weights,
    x,
)
from verify import Claim
from verify.math import E, Eq, Lambda, Matrix, Ne, Rational, defined, dot, measured, norm, quantity

u, v = dot(w, x), dot(w_star, x)
slope = Lambda(t, prime(sigma, t))
A = quantity("A", E(prime(sigma, u) ** 2), measure=integrals.slope_kernel, of=(sigma, 1))
B = quantity("B", E(prime(sigma, u) * prime(sigma, v)), measure=integrals.slope_kernel, of=(sigma, rho))
C = quantity(
    "C", E(residual(x) * prime(sigma, u, 2)), measure=integrals.curvature_term, of=(sigma, slope, rho)
)
mean_step = quantity(
    r"\overline{\Delta w}", E(sgd_step(x)), measure=integrals.mean_sgd_step, of=(sigma, w, w_star)
)
sampled_step = measured(
    r"\widehat{\Delta w}", measure=partial(steps.mean_direction, "sgd"), of=(sigma, w, w_star), shape=(p,)
)
integrable = [defined(mean) for mean in (mean_step, A, B, C)]
points = [*INCREASING_PAIRS, {**PAIRS[1], sigma: FOLDED_CUBIC}]

mean_step_lies_in_the_plane = Claim(
    "alignment/lemma-4",
    title="SGD's mean step is (A + C) w − B w*",
    source="Lemma 4",
    family="drift",
    expect="proved",
    cites=["alignment/lemma-3"],
    note="The four means are assumed to exist, as the lemma takes for granted in writing them down.",
    forall=weights,
    assume=[*standing, *integrable],
    show=Eq(mean_step, (A + C) * w - B * w_star),
    at=points,
)

sampled_steps_have_that_mean = Claim(
    "alignment/lemma-4.sampled",
    title="Sampled SGD steps have the mean (A + C) w − B w*",
    source="Lemma 4",
    family="drift",
    forall=weights,
    assume=standing,
    show=Eq(sampled_step, (A + C) * w - B * w_star),
    at=INCREASING_PAIRS,
)

# A step just past the origin turns w round, which brings the remainder close to its bound.
axis = Matrix([1, 0])

drift_at_every_angle = Claim(
    "alignment/proposition-2.all-angles",
    title="At every angle, SGD's mean step gains η B(ρ)(1 − ρ²) to first order, and the rest of any one "
    "step d is at most (5/2) η²|d|²",
    source="Proposition 2, Eq. (1)",
    headline="Proposition 2",
    family="drift",
    expect="proved",
    cites=["alignment/lemma-1", "alignment/lemma-4"],
    note="Averaging the second part over d = Δw gives the paper's O(η²): see "
    "alignment/proposition-2.all-angles.remainder. It needs a "
    "finite E|Δw|², which the paper takes for granted along with the means of Lemma 4. For "
    "σ(z) = z exp(z²/6) only those four exist.",
    forall={**weights, **first_order.any_step},
    assume=[*standing, *integrable, defined(E(norm(sgd_step(x)) ** 2)), Ne(first_order.moved, 0)],
    show=Eq(first_order_gain(mean_step), B * (1 - rho**2)) & first_order.remainder_is_quadratic,
    uses=[mean_step_lies_in_the_plane, first_order.drift_to_first_order],
    starts=[{p: 2, sigma: Lambda(t, t), w: axis, w_star: axis, first_order.d: axis, eta: Rational(11, 10)}],
    at=[{**point, eta: Rational(1, 10)} for point in points],
)
