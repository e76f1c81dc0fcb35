"""SGD's drift is quadratic in the angle: Proposition 2 and the second line of Theorem 1.

u = w·x and v = w*·x are standard Gaussians of correlation ρ. The paper takes for granted that the
means exist. Those of σ′², σ″² and |Δw|² are needed, and the last does not follow from the others.
"""

from functools import partial

from theorems.alignment.single_index.dynamics import integrals, pictures
from theorems.alignment.single_index.lemmas import kernel, sgd_mean
from theorems.alignment.single_index.lemmas.small_angles import near_the_angle
from theorems.alignment.single_index.lemmas.whole_step import (
    angle,
    energy,
    second_order,
    sgd_averaged,
    sgd_drift,
    steps_taken,
)
from theorems.alignment.single_index.model import (
    FOLDED_CUBIC,
    INCREASING_ANGLES,
    SINE,
    SMALL_ANGLES,
    STEP_SIZES,
    angles,
    eta,
    first_order_gain,
    p,
    prime,
    rho,
    s,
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
    ForAll,
    Held,
    Lambda,
    Normal,
    Rational,
    Real,
    acos,
    bigO,
    cos,
    defined,
    measured,
    pi,
    quantity,
    random,
    sin,
    symbols,
)

u, across = random("u", Normal(0, 1)), random("u_perp", Normal(0, 1))
v = cos(theta) * u + sin(theta) * across


def B(correlation: Held) -> Held:
    """E σ′(u) σ′(v)."""
    return measured("B", measure=integrals.slope_kernel, of=(sigma, correlation))


A = measured("A", measure=integrals.slope_kernel, of=(sigma, 1))

# Outside the plane of w and w*, the input only adds a constant to the mean of |x|².
squared_step = ((sigma(u) - sigma(v)) * prime(sigma, u)) ** 2 * (u**2 + across**2 + p - 2)
integrable = [defined(E(x)) for x in (prime(sigma, u) ** 2, prime(sigma, u, 2) ** 2, squared_step)]

all_angles = B(cos(theta)) * (1 - cos(theta) ** 2)
points = [*INCREASING_ANGLES, {sigma: SINE, p: 40, theta: 1}]
ladders = {eta: [size / 16 for size in STEP_SIZES], theta: SMALL_ANGLES}

# Lemma 4's four means are among these, though those of σ′², σ″² and |Δw|² imply that the others exist.
whole_step = {**weights, eta: Real.above(0)}
means_exist = [*standing, rho**2 < 1, *sgd_mean.integrable, defined(energy)]
curved = [*means_exist, defined(kernel.curvature)]
in_eta = second_order * energy


def first_order_drift() -> Claim:
    return Claim(
        "alignment/proposition-2.coefficient",
        forall=weights,
        assume=[*standing, *sgd_mean.integrable],
        show=Eq(first_order_gain(sgd_mean.mean_step), sgd_mean.B * (1 - rho**2)),
        uses=[sgd_mean.mean_step_lies_in_the_plane],
    )


whole_step_has_that_drift = Claim(
    "alignment/proposition-2.all-angles.remainder",
    title="If the means exist, SGD's drift over a whole step is η B(ρ)(1 − ρ²), to within (5/2) η² E|Δw|²",
    source="Proposition 2, Eq. (1)",
    family="drift",
    expect="proved",
    forall=whole_step,
    assume=means_exist,
    show=abs(sgd_drift - eta * (sgd_mean.B * (1 - rho**2))) <= in_eta,
    uses=[first_order_drift(), sgd_averaged],
    at=steps_taken[:1],
)


in_theta = sgd_mean.A / 3 + kernel.curvature / 2
off_the_square = abs(sgd_drift - eta * sgd_mean.A * angle**2)
in_scalars = {"D": sgd_drift, "a": sgd_mean.A, "b": sgd_mean.B, "c": kernel.curvature, "q": rho, "r": in_eta}

drift_at_small_angles = Claim(
    "alignment/proposition-2.small-angle",
    title="If the means exist, SGD's drift over a whole step is η E[σ′²] θ² + O(ηθ⁴) + O(η²)",
    source="Proposition 2",
    headline="Proposition 2",
    family="drift",
    expect="proved",
    cites=["alignment/proposition-2.all-angles", "alignment/proposition-2.kernel-expansion"],
    note="The constants are explicit, and hold at every angle θ = arccos ρ in (0, π).",
    forall=whole_step,
    assume=curved,
    show=(sgd_mean.A > 0) & (off_the_square <= eta * in_theta * angle**4 + in_eta),
    uses=[whole_step_has_that_drift, kernel.kernel_is_lipschitz, (near_the_angle(), in_scalars)],
    at=steps_taken[:1],
)


def one_power_less() -> Claim:
    D, c, q, r = symbols("D c q r")
    return Claim(
        "alignment/theorem-1.sgd-scalars",
        forall={D: Real, c: Real, q: Real.open(-1, 1), r: Real, eta: Real.above(0)},
        assume=[eta * c * acos(q) ** 4 + r >= D],
        show=eta * pi * abs(c) * acos(q) ** 3 + r >= D,
    )


drift_is_quadratic = Claim(
    "alignment/theorem-1.sgd",
    title="If the means exist, SGD's drift over a whole step is Cηθ² + O(ηθ³) + O(η²), with C > 0",
    source="Theorem 1 (SGD line)",
    family="drift",
    expect="proved",
    cites=["alignment/proposition-2.small-angle"],
    note="The multiple is Proposition 2's E σ′². This line survives a folded activation.",
    forall=whole_step,
    assume=curved,
    show=(sgd_mean.A > 0) & (off_the_square <= eta * pi * abs(in_theta) * angle**3 + in_eta),
    uses=[
        drift_at_small_angles,
        (one_power_less(), {"D": off_the_square, "c": in_theta, "q": rho, "r": in_eta}),
    ],
    at=[steps_taken[0], {**steps_taken[0], sigma: FOLDED_CUBIC, eta: Rational(1, 10**5)}],
    plots=[Plot("Three optimisers, with steps of equal mean length at θ = 1", pictures.side_by_side)],
)

third = E(prime(sigma, sgd_mean.u, 3) ** 2)

kernel_near_alignment = Claim(
    "alignment/proposition-2.kernel-expansion",
    title="B(ρ) is E σ′² − (1 − ρ) E σ″² to within (1 − ρ)² E σ‴²/2, and 1 − cos θ = θ²/2 + O(θ⁴)",
    source="Proof of Proposition 2",
    family="drift",
    expect="proved",
    cites=["alignment/lemma-3"],
    note="The proof uses a third derivative, which Section 2 does not assume. It is assumed here, with the "
    "mean squares. The printed remainder O(θ³) follows.",
    forall=weights,
    assume=[
        *standing,
        ForAll(s, Real, defined(prime(sigma, s, 3))),
        *map(defined, (sgd_mean.A, kernel.curvature, third)),
    ],
    show=(abs(sgd_mean.B - sgd_mean.A + (1 - rho) * kernel.curvature) <= (1 - rho) ** 2 / 2 * third)
    & bigO(1 - cos(theta) - theta**2 / 2, theta**4, theta, 0, "+"),
    at=sgd_mean.points,
)

real_step_has_those_remainders = Claim(
    "alignment/proposition-2.small-angle.real-step",
    title="The real step's drift is η B(ρ)(1 − ρ²) + O(η²), and η E[σ′²] θ² + O(ηθ⁴) to first order",
    source="Proposition 2",
    auxiliary=True,
    family="drift",
    forall=angles,
    assume=[*standing, *integrable],
    show=bigO(sgd.whole - eta * all_angles, eta**2, eta, 0, "+")
    & bigO(sgd.slope - A * theta**2, theta**4, theta, 0, "+"),
    at=points,
    ladders=ladders,
)

precise_coefficient = Claim(
    "alignment/proposition-2.all-angles.real-step",
    title="The real step has the coefficient B(ρ)(1 − ρ²), by quadrature to 25 digits",
    source="Proposition 2, Eq. (1)",
    auxiliary=True,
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
    auxiliary=True,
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
