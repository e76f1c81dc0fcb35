"""The population moments behind Lemma 24(iv), and the two variants of its proof.

Σ_c is E c cᵀ for one column c of C, and Σ_g is E g(Wx) g(Wx)ᵀ. For a unit v, m E S_v² is vᵀΣ_g v.
"""

from theorems.alignment.multi_index.dynamics import batch_runs as runs
from theorems.alignment.multi_index.model import p
from verify import Claim
from verify.math import (
    E,
    Eq,
    Exists,
    Functions,
    Held,
    Integer,
    Lambda,
    Normal,
    Rational,
    Real,
    bigO,
    cos,
    diff,
    erf,
    function,
    measured,
    oo,
    quantity,
    random,
    sin,
    sqrt,
    symbols,
    tanh,
)

z, b, rho, n = symbols("z b rho n")
z1, z2 = random("z_1", Normal(0, 1)), random("z_2", Normal(0, 1))

# z₁ and z₂ are the first and the last coordinate of the input.
residual = -z2


def coefficient(preactivation: Held) -> Held:
    """An entry of c, times √m."""
    return residual * diff(tanh(z), z, at=preactivation)


contrast_energy = quantity(
    r"v^\top\Sigma_c v",
    E((coefficient(z1) - coefficient(-z1)) ** 2) / (4 * n),
    measure=runs.contrast_of_opposite_rows,
    of=(n,),
)

population_moment_is_bounded_below = Claim(
    "alignment/lemma-24.iv",
    title="For all large p, s_min(Σ_c) ≥ c_g R²/m with c_g > 0",
    source="Lemma 24(iv)",
    note="Take the 2n unit rows ±e₁, …, ±eₙ in dimension p = 2n, which meet the AGOP condition with "
    "constant 1. Their outputs cancel, so the residual is −xₚ and R = 1. It is independent of the slopes, "
    "so the weak coupling holds with ρ₀ = 0. Since g is even, as Assumption 4 demands, opposite rows have "
    "equal slopes, and the unit vector v with the entries ±1/√2 at the rows ±e₁ has vᵀΣ_c v = 0. No batch "
    "enters this part, so the lemma's probability does not qualify it.",
    cites=["alignment/lemma-24.variant-a", "alignment/lemma-24.variant-b"],
    special_case="φ = tanh, the rows ±e₁, …, ±eₙ with m = p = 2n, the teacher xₚ, and one unit vector v",
    show=bigO(E(residual**2) / (2 * n), contrast_energy, n, oo, integer=True),
    ladders={n: [1, 2, 4, 8]},
    expect="refuted",
    finding="result",
    consequence="The population bound fails whenever two rows are opposite, which the hypotheses allow.",
)

phi = function("phi")
WAVE = "g(z) = 1 + b cos z"


def g(t: Held) -> Held:
    """The slope of z + b sin z, which is even, bounded and nonnegative."""
    return 1 + b * cos(t)


def kernel_floor(*, orthogonal: bool) -> Held:
    return measured(r"s_{\min}(\Sigma_g)", measure=runs.KernelFloor(orthogonal), of=(phi, p))


slope = diff(phi(z), z, at=z1)
networks = {phi: Functions(), p: Integer.at_least(2)}
some_networks = [{phi: Lambda(z, f), p: size} for f in (tanh(z), erf(z), sin(z)) for size in (16, 128)]

slopes_kernel_is_bounded_below = Claim(
    "alignment/lemma-24.iv.repaired",
    title="For unit rows, s_min(Σ_g) ≥ b₂² λ_min(G ∘ G)",
    source="Lemma 24(iv)",
    note="b₂ is the second Hermite coefficient of g, and G the rows' Gram matrix. If both factors stay away "
    "from 0, Eq. (18) gives part (iv).",
    special_case="m = p random unit rows",
    forall=networks,
    show=kernel_floor(orthogonal=False)
    >= E(slope * (z1**2 - 1)) ** 2
    / 2
    * measured(r"\lambda_{\min}(G\circ G)", measure=runs.squared_gram_floor, of=(p,)),
    at=some_networks,
)

v1, v2 = symbols("v_1 v_2")
two_rows = {b: Real.closed(0, 1), v1: Real, v2: Real}
energy = E((v1 * g(z1) + v2 * g(z2)) ** 2)

cross_terms_help = Claim(
    "alignment/lemma-24.variant-a",
    title="If g ≥ 0 and no two rows are negatively correlated, then m E S_v² ≥ Σ vⱼ² E g² for unit v",
    source="Proof of Lemma 24, Variant (A)",
    note="A cross term carries the factor vᵢvⱼ, which may be negative.",
    special_case=f"two orthonormal rows, and {WAVE}",
    forall=two_rows,
    assume=[Eq(v1**2 + v2**2, 1)],
    show=energy >= (v1**2 + v2**2) * E(g(z1) ** 2),
    starts=[{b: 1, v1: Rational(3, 5), v2: Rational(-4, 5)}],
    expect="refuted",
    finding="proof step",
)

variance_is_the_floor = Claim(
    "alignment/lemma-24.variant-a.repaired",
    title="For orthonormal rows, the least value of m E S_v² is the variance of g",
    source="Proof of Lemma 24, Variant (A)",
    special_case="W = I",
    forall=networks,
    show=Eq(kernel_floor(orthogonal=True), E(slope**2) - E(slope) ** 2),
    at=some_networks[::2],
)

constant = symbols("L")

products_of_slopes_are_small = Claim(
    "alignment/lemma-24.variant-b",
    title="For two different rows, |E g(wᵢ·x) g(wⱼ·x)| ≤ L |ρᵢⱼ|",
    source="Proof of Lemma 24, Variant (B)",
    note="At ρ = 0 the left side is (E g)². Price's theorem bounds only the covariance.",
    cites=["alignment/assumption-4.price"],
    special_case=f"two orthonormal rows, and {WAVE}",
    forall={b: two_rows[b]},
    show=Exists(constant, Real, abs(E(g(z1) * g(z2))) <= constant * 0),
    starts=[{b: 1}],
    expect="refuted",
    finding="proof step",
)

correlated = rho * z1 + sqrt(1 - rho**2) * z2

covariances_of_slopes_are_small = Claim(
    "alignment/lemma-24.variant-b.repaired",
    title="The bound holds for the covariance, with L = ‖g′‖∞²",
    source="Proof of Lemma 24, Variant (B)",
    note="It does not restore part (iv), because the means of g add a matrix of rank 1.",
    special_case=f"two unit rows, and {WAVE}",
    forall={b: two_rows[b], rho: Real.closed(-1, 1)},
    show=abs(E(g(z1) * g(correlated)) - E(g(z1)) ** 2) <= b**2 * abs(rho),
    prove=False,
)
