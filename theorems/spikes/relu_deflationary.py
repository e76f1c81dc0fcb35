"""The chance of a spike in a w-biased ReLU network when both sides have G < 0. Source: Theorem 2(b).

The network itself is trained, at the width n = 10ᵏη, until its total loss reaches the threshold L.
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
    lam_plus,
    mixed,
    mu_minus,
    mu_plus,
    scale,
    started,
)
from verify import Claim
from verify.math import (
    Held,
    Max,
    asymptotic,
    dec,
    log,
    measured,
    oo,
    quantity,
)

L = quantity("L", scale / log(scale) / 10**4)
loss_reaches = measured(
    r"P(\tau_L < \infty)", measure=network_runs.chance_of_total_loss, of=(*mixed.setup(eta * scale), L)
)


def log_chance(start: Held, exponent: Held) -> Held:
    """The logarithm of (μ₀²/L)^(ϑ/2), the power law of one side."""
    return exponent / 2 * log(start**2 / L)


likelier = Max(log_chance(mu_plus, exponent_plus), log_chance(mu_minus, exponent_minus))

likelier_side_decides = Claim(
    "spikes/theorem-2.b.probability",
    title="The total loss reaches L with the larger of the two probabilities (μ₀²/L)^(ϑ/2 + o(1))",
    source="Theorem 2(b), first part",
    special_case=f"the largest threshold along n/η = 10ᵏ, for {MIXED}",
    cites=["spikes/theorem-7.b.lower", "spikes/theorem-7.b.upper"],
    forall=started,
    assume=both_deflationary,
    show=asymptotic(log(loss_reaches), likelier, k, oo),
    at=[calm_start, {**calm_start, lam_plus: dec("2.6"), lam_minus: 3}],
    ladders={k: [8, 9, 27, 81]},
)
