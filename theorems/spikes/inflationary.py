"""Spikes when G > 0: Theorem 1(a), and the summary's large spike.

Paths of the nonlinear recursion are drawn untilted. As in `deflationary`, n/η = 10ᵏ.
"""

from theorems.spikes.dynamics import experiments
from theorems.spikes.model import (
    all_drawn,
    data,
    data_1_19,
    data_1_25,
    eta,
    lam,
    lam0,
    mu,
    mu0,
    n,
    realisable,
)
from theorems.spikes.model.rare_spikes import k, kappa, run, scale, started, width
from verify import Claim
from verify.math import (
    And,
    Held,
    Integer,
    Max,
    Ne,
    Rational,
    Real,
    asymptotic,
    dec,
    exp,
    log,
    measured,
    oo,
    quantity,
    sqrt,
    symbols,
)

hypotheses = [all_drawn, data.inflationary(), Ne(mu0, 0)]
fast = {**data_1_19.point(), eta: 1, lam0: dec("2.2"), mu0: 1}
slow = {**data_1_25.point(), eta: dec("0.3"), lam0: Rational(4, 3), mu0: dec("-0.5")}


def arrives(width: Held, level: Held) -> Held:
    return measured(r"P(\tau_M \le 5000)", measure=experiments.share_reaching, of=(*run, width, mu0, level))


threshold = quantity("L", scale / log(scale) ** 2)
time = measured(r"E\tau_M", measure=experiments.time_to_reach, of=(*run, width, mu0, sqrt(threshold)))

spike_comes_soon = Claim(
    "spikes/theorem-1.a.hitting",
    title="When G > 0, the loss reaches L with high probability, in a time of order log(L/μ₀²)/G",
    source="Theorem 1(a), first sentence",
    special_case="the largest threshold L",
    note="The mean time is held to the constant of Theorem 3, which is more than the order.",
    cites=["spikes/theorem-3.concentration"],
    forall=started,
    assume=hypotheses,
    show=And(
        asymptotic(arrives(width, sqrt(threshold)), 1, k, oo),
        asymptotic(time, log(threshold / mu0**2) / (2 * data.drift()), k, oo),
    ),
    at=[fast, slow],
    ladders={k: [8, 12, 36, 108]},
)

# With ℓ = log log(n/η), the largest threshold is μ/√n = exp(−ℓ)/√η.
ell = symbols("ell")
duration = measured(
    r"E(\tau_\lambda - \tau_M)", measure=experiments.time_to_flatten, of=(*run, exp(-ell) / sqrt(eta), lam)
)

spike_flattens_quickly = Claim(
    "spikes/theorem-1.a.reduction",
    title="The spike then lowers the kernel to a fixed level, in a time of order log log(n/η)",
    source="Theorem 1(a), second sentence",
    special_case="from the largest threshold with the kernel still at λ₀, to a fixed level λ close to λ₀",
    note="ℓ is log log(n/η). Every path has to reach the level, and the mean time is held to ℓ/G, "
    "which is more than the order.",
    cites=["spikes/theorem-5.b", "spikes/remark-5.1"],
    forall={**started, lam: Real.open(dec("0.95") * lam0, lam0)},
    assume=[*hypotheses, data.inflationary(lam)],
    show=asymptotic(duration, ell / data.drift(), ell, oo),
    at=[{**fast, lam: dec("2.1")}, {**slow, lam: dec("1.3")}],
    ladders={ell: [8, 16, 48, 144]},
)

_loss = Max(1, data_1_25.mean_square) * mu**2

threshold_is_only_an_order = Claim(
    "spikes/section-1.1.large-spike.ceiling",
    title="In the inflationary example of Section 1.3.3, no network has a loss as large as n/η itself",
    source="Section 1.1, the definition of a large spike",
    note="The kernel never rises, and no network has μ² above nλ²/4. The bound covers both μ² and μ²s̄².",
    cites=["spikes/eq-1.13"],
    forall={n: Integer.at_least(1), mu: Real, lam: Real.closed(0, Rational(4, 3))},
    assume=[realisable()],
    show=_loss <= dec("0.56") * n / dec("0.3"),
    expect="proved",
    auxiliary=True,
)

large_spike_in_order = Claim(
    "spikes/section-1.1.large-spike",
    title="When G > 0, |μ| reaches κ√(n/η) with a probability that tends to 1 as κ shrinks",
    source="Section 1.1, the definition and item 1",
    special_case="at the widths n = η/κ⁸",
    note="The summary is informal, and its threshold n/η is read as an order, as Section 1.2 has it. The "
    "exact value can be out of reach: see spikes/section-1.1.large-spike.ceiling.",
    cites=["spikes/theorem-3.concentration", "spikes/theorem-5.b"],
    forall=started,
    assume=hypotheses,
    show=asymptotic(arrives(eta / kappa**8, kappa**-3), 1, kappa, 0, "+"),
    at=[fast, slow],
    ladders={kappa: [Rational(1, 4**j) for j in range(1, 6)]},
)
