"""Steps 1 and 2 of the proof of Theorem 3: why the kernel stays put until the spike. Source: Appendix A."""

from theorems.spikes.lemmas import chords
from theorems.spikes.model import (
    Data,
    M,
    data,
    eta,
    lam,
    lam0,
    mu,
    n,
    next_prediction,
    realisable,
)
from theorems.spikes.model.shifted import b_minus, b_plus, epsilon, kappa, moderate, shifted, state
from verify import Claim
from verify.math import And, Held, Real, dec, log, sqrt, symbols

delta, alpha, a_plus = symbols("delta alpha a_plus")


lower_drift, upper_drift = data.mean(lambda x: log(b_minus(x))), data.mean(lambda x: log(b_plus(x)))
excess = data.mean(lambda square: b_minus(square) ** 2) - 1

mean_square_grows = Claim(
    "spikes/eq-a.3",
    title="If the lower drift is positive, then so is α = Σ pᵢ(bᵢ⁻)² − 1",
    source="(A.3)",
    forall=shifted,
    assume=[data.least(b_minus) > 0, lower_drift > 0],
    show=excess > 0,
    hints=[excess >= 2 * lower_drift],
    expect="proved",
)


def mean_increment(rate: Held) -> Held:
    """Of rate·Σ μ(s)² − μ(t)², over a step from the state (μ, λ)."""
    return rate * mu**2 - (data.mean(lambda square: next_prediction(mu, lam, square) ** 2) - mu**2)


_choices = And(
    data.drift() / sqrt(1 + delta) < lower_drift,
    upper_drift < data.drift() / sqrt(1 - delta),
    data.greatest(b_plus) <= 4,
)
_point = {**Data.of([1], [1]).point(), eta: 1, lam0: dec("2.1"), lam: dec("2.1"), mu: 1, n: 10**12}

supermartingale_with_delta = Claim(
    "spikes/eq-a.8",
    title="δ Σ μ(s)² − μ(t)² is a supermartingale until T",
    source="(A.8)",
    cites=["spikes/eq-2.4", "spikes/eq-a.3"],
    forall={**shifted, **state, delta: Real.open(0, 1)},
    assume=[data.inflationary(), _choices, moderate, realisable()],
    show=mean_increment(delta) <= 0,
    starts=[{**_point, delta: dec("0.5"), epsilon: dec("0.001"), kappa: dec("0.01")}],
    expect="refuted",
    finding="typo",
    note="δ is the window's width, and may exceed the growth of μ². α is meant, as (A.9) shows.",
)

supermartingale_with_alpha = Claim(
    "spikes/eq-a.8.repaired",
    title="α Σ μ(s)² − μ(t)² is a supermartingale until T",
    source="(A.8)",
    cites=["spikes/eq-2.4", "spikes/eq-a.3"],
    forall={**shifted, **state},
    assume=[moderate],
    show=mean_increment(excess) <= 0,
    uses=[(chords.square_grows(), {"s_i": ...})],
    expect="proved",
)

_constants = dict.fromkeys((alpha, epsilon, a_plus, eta, n, M), Real.above(0))


def decays_as_fast(gamma: Held) -> Held:
    """The exponent of (A.11) is at least that of (A.6)."""
    return alpha * epsilon * n / (32 * a_plus * eta * M**2) >= gamma * n / (eta * M**2)


constant_with_eta = Claim(
    "spikes/eq-a.11",
    title="(A.11) gives (A.6) with γ = αε/(32a₊η)",
    source="(A.6), (A.11)",
    cites=["spikes/eq-a.8", "spikes/eq-1.13"],
    forall=_constants,
    show=decays_as_fast(alpha * epsilon / (32 * a_plus * eta)),
    expect="refuted",
    finding="typo",
    note="η is counted twice, in γ and in n/(ηM²), which matters for η < 1. Only the constant is affected.",
)

constant_without_eta = Claim(
    "spikes/eq-a.11.repaired",
    title="(A.11) gives (A.6) with γ = αε/(32a₊)",
    source="(A.6), (A.11)",
    cites=["spikes/eq-a.8", "spikes/eq-1.13"],
    forall=_constants,
    show=decays_as_fast(alpha * epsilon / (32 * a_plus)),
    expect="proved",
)
