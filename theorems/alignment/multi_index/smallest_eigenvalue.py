"""The lower bound on M over the batch span (Lemma 24).

K is CᵀC, Σ_c is E c cᵀ for one column c, and Σ_g is E g(Wx) g(Wx)ᵀ. The least singular value counts zeros,
as part (i) needs. The constant a stands for c_g R²/(2C_g) in the lemma's probability.
"""

from theorems.alignment.multi_index import batch_runs as runs
from theorems.alignment.multi_index import linear_family as linear
from theorems.alignment.multi_index.batch_span import some_batch_has_full_rank
from theorems.alignment.multi_index.model import B, C, M, X, batch, m, p
from verify import Claim
from verify.math import (
    E,
    Eq,
    Exists,
    Functions,
    Held,
    Integer,
    Lambda,
    Limit,
    Normal,
    Rational,
    Real,
    Symmetric,
    bigO,
    cos,
    diff,
    eigmin,
    erf,
    exp,
    function,
    is_psd,
    log,
    matrix,
    measured,
    oo,
    pinv,
    polar,
    random,
    sin,
    sqrt,
    symbols,
    tanh,
)

floor = eigmin(C.T @ C) * eigmin(X.T @ X) / B**2
Y = matrix("Y", B, B)
congruences = {p: batch[p], B: batch[B], X: batch[X], Y: Symmetric(B)}


def congruence(outer: Held, inner: Held) -> tuple[Claim, dict[Held, Held]]:
    bound = is_psd(X @ Y @ X.T - eigmin(Y) * (X @ X.T))
    return Claim("a congruence keeps a lower bound", forall=congruences, show=bound), {X: outer, Y: inner}


gradient_is_bounded_below_on_the_span = Claim(
    "alignment/lemma-24.i",
    title="M ⪰ λΠ with λ = s_min(K) s_min(X)²/B²",
    source="Lemma 24(i)",
    forall=batch,
    show=is_psd(M - floor * (X @ pinv(X))),
    uses=[congruence(X, C.T @ C), congruence(polar(X), X.T @ X)],
    expect="proved",
)

epsilon, delta, a = symbols("epsilon delta a")
level = sqrt(p) - sqrt(B) - epsilon * sqrt(p)

batches_are_not_flat = Claim(
    "alignment/lemma-24.ii",
    title="s_min(X) ≥ √p − √B − ε√p, except with probability 2 exp(−c ε² p)",
    source="Lemma 24(ii)",
    note="The constant is the classical c = 1/2 of Gaussian concentration.",
    forall={p: Integer.at_least(2), B: Integer.closed(1, p - 1), epsilon: Real.open(0, 1 - sqrt(B / p))},
    show=measured(r"\mathbb P", measure=runs.smallest_singular_value_below, of=(p, B, level))
    <= 2 * exp(-(epsilon**2) * p / 2),
    at=[{p: 64, B: B_, epsilon: Rational(k, 8)} for B_ in (1, 8) for k in (2, 3)],
)


def stated_probability(width: Held | int) -> Held:
    """Without the term of part (ii), which vanishes as p grows."""
    return 1 - delta - B * exp(-(epsilon**2) * B * a / (width * log(2 * B / delta)))


tolerances = {epsilon: Real.open(0, 1), delta: Real.open(0, 1)}
ONE_ROW = "m = 1 and p ≫ B → ∞, and only that some batch meets the bound if its probability stays positive"
likely_events_are_possible = some_batch_has_full_rank | Exists(
    a, Real.above(0), Limit(stated_probability(1), B, oo) <= 0
)

gram_matrix_is_bounded_below = Claim(
    "alignment/lemma-24.iii",
    title="With the stated probability, s_min(K) ≥ B(1 − ε) s_min(Σ_c)",
    source="Lemma 24(iii)",
    note="Chernoff's bound concerns the m × m matrix CCᵀ. It says something only for B ≫ m, where K is "
    "singular: with one row, the first two samples already give a minor 0. The lemma does not list m ≍ p "
    "among its assumptions. With that added, the stated probability is negative and nothing is asserted. No "
    "repair is known.",
    special_case=ONE_ROW,
    forall=tolerances,
    show=likely_events_are_possible,
    starts=[{epsilon: Rational(1, 2), delta: Rational(1, 2)}],
    expect="refuted",
    finding="result",
)

probability_is_negative_for_wide_networks = Claim(
    "alignment/lemma-24.iii.wide-networks",
    title="At a fixed batch size, the stated probability is negative for every large width",
    source="Lemma 24",
    forall={**tolerances, a: Real.above(0), B: Integer.at_least(1)},
    show=Limit(stated_probability(m), m, oo) < 0,
    expect="proved",
)

scale_is_bounded_below = Claim(
    "alignment/lemma-24.conclusion",
    title="With the stated probability, λ ≥ c_g (1 − ε_B)(1 − √(B/p) − ε_X)² pR²/(mB)",
    source="Lemma 24, last display",
    note="The bound is positive, but λ = 0 whenever K is singular. That is so for B > m, and for a linear "
    "student at every B ≥ 2. If m ≍ p is added, the stated probability is negative. No repair is known.",
    cites=[f"alignment/lemma-24.{part}" for part in ("i", "ii", "iii", "iv")],
    special_case=ONE_ROW,
    forall=tolerances,
    show=likely_events_are_possible,
    starts=[{epsilon: Rational(1, 2), delta: Rational(1, 2)}],
    expect="refuted",
    finding="result",
)

population_moment_is_bounded_below = Claim(
    "alignment/lemma-24.iv",
    title="For all large p, s_min(Σ_c) ≥ c_g R²/m with c_g > 0",
    source="Lemma 24(iv)",
    note="With g = 1, Σ_c has rank 1 and the weak coupling holds with ρ₀ = 0. For any even g, two opposite "
    "rows also give a null vector.",
    cites=["alignment/lemma-24.variant-a", "alignment/lemma-24.variant-b"],
    special_case=f"{linear.DESCRIPTION}, on the unit vector (e₁ − e₂)/√2",
    forall=linear.teachers,
    show=bigO(linear.R**2 / p, linear.contrast_energy, p, oo),
    at=[linear.a_teacher],
    ladders=linear.dimensions,
    expect="refuted",
    finding="result",
)

z, b, rho = symbols("z b rho")
phi = function("phi")
z1, z2 = random("z_1", Normal(0, 1)), random("z_2", Normal(0, 1))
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
