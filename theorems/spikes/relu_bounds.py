"""The two bounds (6.12) on the chance that μ⁺ reaches M, when both sides have G < 0. Source: Theorem 7(b).

The network itself is trained. The level M is fixed and μ₀⁺ shrinks like 10⁻ᵏ, while the width grows so fast
that a large spike of μ⁻ is rarer still.
"""

from theorems.spikes.dynamics import network_runs
from theorems.spikes.model import eta
from theorems.spikes.model.sides import (
    MIXED,
    both_deflationary,
    calm_start,
    exponent_minus,
    exponent_plus,
    k,
    lam_minus,
    mixed,
    mu_minus,
    mu_plus,
    scale,
    started,
)
from verify import Claim
from verify.math import (
    Abs,
    And,
    Eq,
    Max,
    Real,
    bigO,
    dec,
    exp,
    log,
    measured,
    oo,
    sqrt,
    symbols,
)

N, c, beta, theta_minus, theta_plus = symbols("N c beta theta_minus theta_plus")
M, small_start, width_over_eta = 100, mu_plus / scale, 10**8 * scale**6
spikes = measured(
    r"P(\tau_M^+ < \infty)",
    measure=network_runs.chance_of_positive_spike,
    of=(*mixed.setup(eta * width_over_eta, small_start), M),
)

RAY = f"M = 100, with μ₀⁺ of order 10⁻ᵏ and n of order 10⁶ᵏ, for {MIXED}"
CITES = ["spikes/theorem-4", "spikes/proposition-6.2", "spikes/section-6.decoupling"]
decades = {k: [2, 4, 12, 32]}
sharper_start = {**calm_start, lam_minus: dec("3.1"), theta_plus: dec("1.96")}

lower_bound_from_the_other_side = Claim(
    "spikes/theorem-7.b.lower",
    title="μ⁺ reaches M with probability at least of order (|μ₀⁻|/M)^ϑ₊",
    source="Theorem 7(b), (6.12), left",
    special_case=RAY,
    cites=CITES,
    forall={**started, theta_plus: Real},
    assume=[*both_deflationary, Max(exponent_plus, exponent_minus) < theta_plus],
    show=bigO((Abs(mu_minus) / M) ** theta_plus, spikes, k, oo),
    at=[sharper_start],
    ladders=decades,
    expect="rejected",
    finding="typo",
    note="The bound has μ₀⁻ where μ₀⁺ is meant. Short of a large spike, μ⁻ has no effect on μ⁺. C is read as "
    "not depending on the start, as in Theorem 4; otherwise it absorbs the difference.",
)

lower_bound_from_its_own_side = Claim(
    "spikes/theorem-7.b.lower.repaired",
    title="μ⁺ reaches M with probability at least of order (|μ₀⁺|/M)^ϑ₊",
    source="Theorem 7(b), (6.12), left",
    special_case=RAY,
    cites=CITES,
    forall={**started, theta_plus: Real},
    assume=[*both_deflationary, Max(exponent_plus, exponent_minus) < theta_plus],
    show=bigO((Abs(small_start) / M) ** theta_plus, spikes, k, oo),
    at=[sharper_start],
    ladders=decades,
)

# N is n/η, and this is the largest level that (6.15) allows.
largest = c * sqrt(N) / log(N) ** (1 / beta)
constants = {**dict.fromkeys((c, theta_minus), Real.above(0)), N: Real.at_least(exp(1)), mu_minus: Real}
second_term = (largest / Abs(mu_minus)) ** theta_minus

upper_bound_as_printed = Claim(
    "spikes/theorem-7.b.upper",
    title="The upper bound of (6.12) holds as printed, because its second term is at least 1",
    source="Theorem 7(b), (6.12), right",
    special_case="C = 1 and β ≥ 2, which the theorem may choose, with ϑ₋ > 0 and n/η ≥ e as for Theorem 4",
    note="So it says nothing about the probability. spikes/theorem-7.b.upper.proof has the slip, and beside "
    "it the bound that is meant. N is n/η.",
    cites=[*CITES, "spikes/theorem-7.b.upper.proof"],
    forall={**constants, beta: Real.at_least(2)},
    assume=[Abs(mu_minus) > 0, Abs(mu_minus) <= c * sqrt(N / log(N) ** beta)],
    show=second_term >= 1,
    prove=False,
    finding="empty",
    cause="spikes/theorem-7.b.upper.proof",
)

second_term_from_the_proof = Claim(
    "spikes/theorem-7.b.upper.proof",
    title="The second term of (6.12) is the bound (6.16) on a spike of μ⁻ at the largest level",
    source="The proof of Theorem 7(b), after (6.17)",
    cites=CITES,
    forall={**constants, beta: Real.above(0)},
    assume=[Abs(mu_minus) > 0, Abs(mu_minus) <= largest],
    show=Eq(second_term, (Abs(mu_minus) / largest) ** theta_minus),
    starts=[{c: 1, beta: 1, theta_minus: 1, N: 10**6, mu_minus: 1}],
    expect="refuted",
    finding="typo",
    note="The exponent in (6.12) lacks its minus sign, which leaves that bound true but empty. By (6.16) "
    "its first term should also have μ₀⁺ and ϑ₋. N is n/η.",
)

# The bound (6.16) on a spike of μ⁻, at the largest level for c = 1/100 and β = 2.
escape = (Abs(mu_minus) / (sqrt(width_over_eta / log(width_over_eta)) / 100)) ** theta_minus

upper_bound_repaired = Claim(
    "spikes/theorem-7.b.upper.proof.repaired",
    title="μ⁺ reaches M with probability at most of order (|μ₀⁺|/M)^ϑ₋ + (|μ₀⁻|/M⁻)^ϑ₋",
    source="Theorem 7(b), (6.12), right",
    special_case=f"{RAY}; the first term dominates there",
    cites=CITES,
    forall={**started, theta_minus: Real.above(0)},
    assume=[*both_deflationary, And(theta_minus < exponent_plus, theta_minus < exponent_minus)],
    show=bigO(spikes, (Abs(small_start) / M) ** theta_minus + escape, k, oo),
    at=[{**calm_start, theta_minus: dec("1.92")}],
    ladders=decades,
)
