"""SGD's drift is quadratic in the angle: Proposition 2 and the second line of Theorem 1.

u = w·x and v = w*·x are standard Gaussians of correlation ρ. The paper takes for granted that the
means exist. Those of σ′², σ″² and |Δw|² are needed, and the last does not follow from the others.
"""

from functools import partial

from theorems.alignment.single_index.dynamics import integrals, pictures
from theorems.alignment.single_index.model import (
    FOLDED_CUBIC,
    INCREASING_ANGLES,
    SINE,
    SMALL_ANGLES,
    STEP_SIZES,
    angles,
    eta,
    p,
    prime,
    sgd,
    sigma,
    standing,
    t,
    theta,
    weights,
)
from verify import Claim, Plot
from verify.math import (
    E,
    Eq,
    Held,
    Lambda,
    Normal,
    Rational,
    Real,
    bigO,
    cos,
    defined,
    measured,
    quantity,
    random,
    sin,
    symbols,
)

u, across = random("u", Normal(0, 1)), random("u_perp", Normal(0, 1))
v = cos(theta) * u + sin(theta) * across
slope = Lambda(t, prime(sigma, t))


def B(correlation: Held) -> Held:
    """E σ′(u) σ′(v)."""
    return measured("B", measure=integrals.slope_kernel, of=(sigma, correlation))


A = measured("A", measure=integrals.slope_kernel, of=(sigma, 1))
curvature = measured(r"E[\sigma''^2]", measure=integrals.slope_kernel, of=(slope, 1))

# Outside the plane of w and w*, the input only adds a constant to the mean of |x|².
squared_step = ((sigma(u) - sigma(v)) * prime(sigma, u)) ** 2 * (u**2 + across**2 + p - 2)
integrable = [defined(E(x)) for x in (prime(sigma, u) ** 2, prime(sigma, u, 2) ** 2, squared_step)]

all_angles = B(cos(theta)) * (1 - cos(theta) ** 2)
remainder_in_eta = bigO(sgd.whole - eta * sgd.slope, eta**2, eta, 0, "+")
points = [*INCREASING_ANGLES, {sigma: SINE, p: 40, theta: 1}]
ladders = {eta: [size / 16 for size in STEP_SIZES], theta: SMALL_ANGLES}

whole_step_has_that_drift = Claim(
    "alignment/proposition-2.all-angles.remainder",
    title="If the means exist, SGD's drift over a whole step is η B(ρ)(1 − ρ²) + O(η²)",
    source="Proposition 2, Eq. (1)",
    family="drift",
    forall=angles,
    assume=[*standing, *integrable],
    show=bigO(sgd.whole - eta * all_angles, eta**2, eta, 0, "+"),
    at=points,
    ladders=ladders,
)

drift_at_small_angles = Claim(
    "alignment/proposition-2.small-angle",
    title="If the means exist, SGD's drift near alignment is η E[σ′²] θ² + O(ηθ⁴) + O(η²)",
    source="Proposition 2",
    headline="Proposition 2",
    family="drift",
    cites=["alignment/proposition-2.all-angles", "alignment/proposition-2.kernel-expansion"],
    forall=angles,
    assume=[*standing, *integrable],
    show=remainder_in_eta & bigO(sgd.slope - A * theta**2, theta**4, theta, 0, "+") & (A > 0),
    at=points,
    ladders=ladders,
)

kernel_near_alignment = Claim(
    "alignment/proposition-2.kernel-expansion",
    title="B(cos θ) = E σ′² − (θ²/2) E σ″² + O(θ³)",
    source="Proof of Proposition 2",
    family="drift",
    cites=["alignment/lemma-3"],
    note="The proof uses a third derivative, which Section 2 does not assume. Smooth activations are tried.",
    forall={sigma: weights[sigma]},
    assume=standing,
    show=bigO(B(cos(theta)) - A + theta**2 / 2 * curvature, theta**3, theta, 0, "+"),
    at=[{sigma: point[sigma]} for point in points] + [{sigma: FOLDED_CUBIC}],
    ladders=ladders,
)

drift_is_quadratic = Claim(
    "alignment/theorem-1.sgd",
    title="If the means exist, SGD's drift near alignment is a positive multiple of ηθ²",
    source="Theorem 1 (SGD line)",
    family="drift",
    cites=["alignment/proposition-2.small-angle"],
    note="The constant is Proposition 2's E σ′². This line survives a folded activation.",
    forall=angles,
    assume=[*standing, *integrable],
    show=remainder_in_eta & bigO(sgd.slope - A * theta**2, theta**3, theta, 0, "+") & (A > 0),
    at=[points[0], {sigma: FOLDED_CUBIC, p: 2, theta: Rational(1, 10)}],
    ladders={**ladders, eta: [size / 4096 for size in STEP_SIZES]},
    plots=[Plot("Three optimisers, with steps of equal mean length at θ = 1", pictures.side_by_side)],
)

precise_coefficient = Claim(
    "alignment/proposition-2.all-angles.real-step",
    title="The real step has the coefficient B(ρ)(1 − ρ²), by quadrature to 25 digits",
    source="Proposition 2, Eq. (1)",
    family="drift",
    forall=angles,
    assume=standing,
    show=Eq(sgd.precise_slope, E(prime(sigma, u) * prime(sigma, v)) * (1 - cos(theta) ** 2)),
    at=points[2:],
)

sampled_steps_agree = Claim(
    "alignment/proposition-2.all-angles.sampled",
    title="Sampled SGD steps have that coefficient, and the quadrature's drift over a whole step",
    source="Proposition 2, Eq. (1)",
    family="drift",
    forall={**angles, eta: Real.above(0)},
    assume=standing,
    show=Eq(sgd.sampled_slope, all_angles) & Eq(sgd.sampled, sgd.whole),
    at=[{**point, eta: Rational(1, 50)} for point in points[:2]],
)

a, b, c = symbols("a b c")
quintic = Lambda(t, a * t + b * t**3 + c * t**5)
# With w = e₁ and w* = cos θ e₁ + sin θ e₂, Lemma 1's coefficient is −sin θ times the step's second entry.
quintic_slope = quantity(
    r"D'_{\mathrm{SGD}}",
    -sin(theta) * E((quintic(u) - quintic(v)) * prime(quintic, u) * across),
    measure=partial(integrals.first_order, "sgd"),
    of=(quintic, 2, cos(theta)),
)
mean_square_slope, mean_square_curvature = (E(prime(quintic, u, order) ** 2) for order in (1, 2))
quintic_kernel = E(prime(quintic, u) * prime(quintic, v))

quintics_drift_quadratically = Claim(
    "alignment/proposition-2.quintic",
    title="Both small-angle expansions hold, to O(θ⁴), for every odd polynomial of degree at most 5",
    source="Proposition 2 and its proof",
    family="drift",
    expect="proved",
    forall={a: Real.above(0), b: Real, c: Real},
    show=bigO(quintic_slope - mean_square_slope * theta**2, theta**4, theta, 0, "+")
    & bigO(
        quintic_kernel - mean_square_slope + theta**2 / 2 * mean_square_curvature, theta**4, theta, 0, "+"
    ),
    at=[{a: 1, b: -3, c: 0}],
    ladders=ladders,
    auxiliary=True,
)
