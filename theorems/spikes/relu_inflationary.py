"""Spikes of a w-biased ReLU network when one side has G > 0. Source: Theorems 2(a) and 7(a).

Simulations train the ReLU network itself, sign changes included, and never assume that its sides decouple.
"""

from theorems.spikes.dynamics import network_runs
from theorems.spikes.model import M, eta, lam, mu, multiplier, realisable
from theorems.spikes.model.sides import (
    MIXED,
    k,
    kernels,
    lam_minus,
    lam_plus,
    minus,
    mixed,
    moving,
    mu_minus,
    mu_plus,
    pair,
    plus,
    scale,
    started,
)
from verify import Claim
from verify.math import (
    Abs,
    And,
    Exists,
    Held,
    Or,
    Real,
    asymptotic,
    bigO,
    ceiling,
    dec,
    hold,
    log,
    measured,
    oo,
    symbols,
)

delta, theta = symbols("delta vartheta")


def can_rise(kernel: Held) -> Held:
    """At n = 1, which is general by scaling, a step from some state raises |μ| or changes a sign."""
    rises = Or(Abs(multiplier(mu, lam, hold(1), eta, 1)) > 1, eta * Abs(mu) > 1)
    return Exists(lam, Real.closed(0, kernel), Exists(mu, Real, And(realisable(mu, lam, 1), rises)))


_sides = ((pair.side(1), lam_plus), (pair.side(-1), lam_minus))

nonnegative_drift_suffices = Claim(
    "spikes/theorem-2.a",
    title="If G⁺ or G⁻ is nonnegative, the loss reaches every moderate threshold",
    source="Theorem 2(a)",
    special_case="s = (1, −1) with equal probabilities, and only that some step can raise the loss",
    cites=["spikes/theorem-7.a"],
    forall=kernels,
    assume=[
        *(kernel < side.maximal() for side, kernel in _sides),
        Or(*(side.drift(kernel) >= 0 for side, kernel in _sides)),
    ],
    show=Or(can_rise(lam_plus), can_rise(lam_minus)),
    starts=[{eta: 1, lam_plus: dec("0.5"), lam_minus: 2}],
    expect="refuted",
    finding="typo",
    note="This is the boundary case G = 0, where the loss may never rise. The bound on the time and "
    "Theorem 7(a) both have G > 0.",
)

_threshold = scale / log(scale) / 10**4
time = measured(
    r"E\tau_L", measure=network_runs.time_to_total_loss, of=(*mixed.setup(eta * scale), _threshold)
)
_growing = [moving, plus.inflationary(lam_plus), lam_minus < minus.maximal()]
_growing += [minus.drift(lam_minus) < plus.drift(lam_plus)]
_start = {eta: dec("0.5"), lam_plus: dec("4.4"), lam_minus: dec("2.8"), mu_plus: 1, mu_minus: -2}

positive_drift_suffices = Claim(
    "spikes/theorem-2.a.repaired",
    title="If G⁺ or G⁻ is positive, the loss reaches L in a time of order log(L/μ₀²)/G, for the larger G",
    source="Theorem 2(a)",
    special_case=f"the largest threshold along n/η = 10ᵏ, for {MIXED}",
    note="Every path has to arrive, and the mean time is held to the constant of Theorem 7.",
    cites=["spikes/theorem-7.a"],
    forall=started,
    assume=_growing,
    show=asymptotic(time, log(_threshold / mu_plus**2) / (2 * plus.drift(lam_plus)), k, oo),
    at=[_start, {**_start, lam_minus: dec("4.2")}],
    ladders={k: [10, 13, 36, 108]},
)

_typical = log(M / Abs(mu_plus)) / pair.side(1).drift(lam_plus)

window_without_a_factor = Claim(
    "spikes/theorem-7.a",
    title="τ⁺ misses its window with probability at most (|μ₀⁺|/M)^ϑ and two terms that vanish with n",
    source="Theorem 7(a), (6.11)",
    special_case="s = (1, −1) with equal probabilities, in the limit of large width, for windows that hold "
    "no whole number, which are missed with probability 1",
    cites=[
        "spikes/theorem-3.concentration",
        "spikes/theorem-4",
        "spikes/proposition-6.2",
        "spikes/section-6.decoupling",
    ],
    forall={eta: Real.above(0), lam_plus: Real, mu_plus: Real, M: Real.at_least(Abs(mu_plus))}
    | {delta: Real.open(0, 1)},
    assume=[pair.side(1).inflationary(lam_plus), ceiling((1 - delta) * _typical) > (1 + delta) * _typical],
    show=Exists(theta, Real.above(0), (Abs(mu_plus) / M) ** theta >= 1),
    starts=[{eta: 1, lam_plus: 3, mu_plus: 1, M: dec("1.01"), delta: dec("0.5")}],
    expect="refuted",
    finding="wording",
    note="Restore the factors 2 of Theorem 3, which matter only for M near |μ₀⁺|. With M = 1.01 |μ₀⁺|, η = "
    "1, λ₀⁺ = 3 and δ = 1/2, the window for τ⁺ holds no whole number, so it is missed with probability 1, "
    "while the printed bound tends to (|μ₀⁺|/M)^ϑ < 1 as n grows. ϑ is read as not depending on n; if it "
    "may, the statement is empty.",
)

_level = Abs(mu_plus) * scale
_mean = log(scale) / plus.drift(lam_plus)
misses = measured(
    r"P(\tau_M^+ \notin I_\delta)",
    measure=network_runs.chance_of_missing,
    of=(*mixed.setup(10**8 * eta * _level**2), _level, (1 - delta) * _mean, (1 + delta) * _mean, lam_plus),
)

window_with_a_factor = Claim(
    "spikes/theorem-7.a.repaired",
    title="With the factors 2 of Theorem 3, τ⁺ misses its window with a polynomially small probability",
    source="Theorem 7(a), (6.11)",
    special_case=f"along M = 10ᵏ|μ₀⁺| at the widths n = 10⁸ηM², for {MIXED}, G⁻ < 0 and δ = 1/2",
    note="A path can miss this window on either side. At δ = 0.35 and 0.2 the probability also falls, but "
    "nears its rate too slowly for these levels to settle it reliably.",
    cites=window_without_a_factor.cites,
    forall={**started, delta: Real.open(0, 1)},
    assume=[*_growing, minus.drift(lam_minus) < 0],
    show=bigO(k, log(misses), k, oo),
    at=[{**_start, delta: dec("0.5")}],
    ladders={k: [17, 34, 100, 280]},
)
