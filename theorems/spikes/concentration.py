"""When a moderate spike arrives if G > 0: Theorem 3, Remark 3.1, and the tail estimates of Appendix A.

The constants only have to exist, so a bound (|μ₀|/M)^ϑ is tested by its shape: along M = 10ᵏ|μ₀| the
logarithm of the probability has to fall at least in proportion to k. Real networks are trained.
"""

from typing import Any

from theorems.spikes.dynamics import network_runs
from theorems.spikes.lemmas import one_step
from theorems.spikes.model import (
    M,
    all_drawn,
    data,
    data_1_19,
    eta,
    lam,
    lam0,
    mu,
    mu0,
    multiplier,
    n,
    next_kernel,
    next_prediction,
    realisable,
    setting,
)
from theorems.spikes.model.network import setup
from verify import Claim
from verify.math import (
    Abs,
    And,
    Eq,
    Exists,
    ForAll,
    Held,
    Iff,
    Integer,
    Ne,
    Real,
    bigO,
    dec,
    exp,
    hold,
    indicator,
    log,
    measured,
    oo,
    sqrt,
    symbols,
)

k, N, delta, epsilon, kappa, gamma, theta = symbols("k N delta epsilon kappa gamma vartheta")


level = Abs(mu0) * hold(10) ** k
typical = log(level / Abs(mu0)) / data.drift()
windowed = {**setting, mu0: Real, delta: Real.open(0, 1)}
hypotheses = [all_drawn, data.inflationary(), Ne(mu0, 0)]
fast = {**data_1_19.point(), eta: 1, lam0: dec("2.2"), mu0: 1, delta: dec("0.35")}
slower = {**data_1_19.point(), eta: dec("0.25"), lam0: dec("8.2"), mu0: -3, delta: dec("0.4")}
decades = {k: [15, 30, 90, 240]}
RAY = "as M grows, at the widths n = 10⁸ηM²"


def rarely_outside(name: str, early: Any, late: Any, drop: Any = lam0) -> Held:
    """A fall by λ₀ cannot happen, so by default the kernel plays no part in the event."""
    inputs = (*setup(10**8 * eta * level**2), level, early, late, drop)
    return bigO(k, log(measured(name, measure=network_runs.chance_of_missing, of=inputs)), k, oo)


_concentrated = rarely_outside(r"P(\tau_M \notin I_\delta)", (1 - delta) * typical, (1 + delta) * typical)

time_concentrates = Claim(
    "spikes/theorem-3.concentration",
    title="When G > 0, τ_M is within 1 ± δ of log(M/|μ₀|)/G, except with a polynomially small probability",
    source="Theorem 3",
    special_case=f"at a fixed η, within (1.6), for δ = 0.35, and {RAY}",
    cites=["spikes/eq-a.11", "spikes/eq-a.12", "spikes/eq-a.13"],
    forall=windowed,
    assume=hypotheses,
    show=_concentrated,
    at=[fast],
    ladders=decades,
)

# On the one input s = 1 with λ₀ = 1, G is positive for every η > 2.
_ceiling, _step = (eta - 2) * (eta - 1) ** 2, (mu, lam, hold(1), eta, 1)

spikes_have_a_ceiling = Claim(
    "spikes/theorem-3.constants.ceiling",
    title="With s = 1 and λ₀ = 1, η²μ²/n never passes (η − 2)(η − 1)²",
    source="(1.12)",
    note="This is the step of an induction, with μ in units of √n. The paper does not state it.",
    forall={eta: Real.open(2, 4), mu: Real, lam: Real.closed(0, 1)},
    assume=[realisable(mu, lam, 1), eta**2 * mu**2 <= _ceiling],
    show=And(eta**2 * next_prediction(*_step) ** 2 <= _ceiling, next_kernel(*_step) <= 1),
    uses=one_step.under_the_ceiling(
        eta**2 * mu**2, multiplier(*_step), eta**2 * next_prediction(*_step) ** 2
    ),
    expect="proved",
    auxiliary=True,
)

constants_serve_every_step_size = Claim(
    "spikes/theorem-3.constants",
    title="The constants of Theorem 3 serve every η",
    source="Theorem 3, the quantifiers",
    special_case="s = 1 and λ₀ = 1, and only that some level κ√(n/η) is below the ceiling of the spikes",
    cites=["spikes/eq-a.11"],
    show=Exists(kappa, Real.above(0), ForAll(eta, Real.open(2, 4), eta * kappa**2 <= _ceiling)),
    expect="refuted",
    finding="wording",
    note="Add η to the list of what the constants depend on. The hypothesis G(λ₀) > 0 already involves η, "
    "so this may be meant. With one input s = 1 and λ₀ = 1, G is positive for 2 < η < 4 and |μ| never "
    "exceeds a ceiling (spikes/theorem-3.constants.ceiling), which tends to 0 as η falls to 2. The formula "
    "asks only that one κ keep the level κ√(n/η) under that ceiling for every such η.",
)

constants_depend_on_the_step_size = Claim(
    "spikes/theorem-3.constants.repaired",
    title="Theorem 3 holds with constants that depend on η too",
    source="Theorem 3, the quantifiers",
    special_case=f"within (1.6), for δ = 0.4, and {RAY}",
    cites=["spikes/eq-a.11", "spikes/eq-a.12", "spikes/eq-a.13"],
    forall=windowed,
    assume=hypotheses,
    show=_concentrated,
    at=[slower],
    ladders=decades,
)

second_term_is_polynomial = Claim(
    "spikes/remark-3.1",
    title="The second error term is at most (n/η)^(−ϑ) exactly when M² ≤ (γ/ϑ) n/(η log(n/η))",
    source="Remark 3.1",
    note="N is n/η.",
    cites=["spikes/theorem-3.concentration"],
    forall={N: Real.at_least(exp(1)), **dict.fromkeys((M, gamma, theta), Real.above(0))},
    show=Iff(exp(-gamma * N / M**2) <= N**-theta, sqrt(gamma / theta * N / log(N)) >= M),
    hints=[
        log(N) >= 1,
        Eq(N**-theta, exp(-theta * log(N))),
        Iff(exp(-gamma * N / M**2) <= exp(-theta * log(N)), theta * log(N) <= gamma * N / M**2),
    ],
    expect="proved",
)

_with_drop = {**windowed, epsilon: Real.above(0)}
_points = [{**fast, epsilon: dec("0.01")}]

early_spikes_are_rare = Claim(
    "spikes/eq-a.12",
    title="A spike before the window has a polynomially small probability",
    source="(A.12)",
    special_case=RAY,
    cites=["spikes/eq-2.4"],
    forall=_with_drop,
    assume=hypotheses,
    show=rarely_outside(r"P(\tau_M < t_-)", (1 - delta) * typical, 10**6 * typical, epsilon),
    at=_points,
    ladders=decades,
)


def _arrives_at_once(square: Held) -> Held:
    reached = Abs(next_prediction(mu0, lam0, square)) >= M
    return indicator(reached & (next_kernel(mu0, lam0, square) >= lam0 - epsilon))


late_spikes_as_printed = Claim(
    "spikes/eq-a.13",
    title="A spike after the window has probability at most (|μ₀|/M)^ϑ, for every M in (3.1)",
    source="(A.13)",
    special_case="windows that close before the first step, and only the paths that arrive at that step",
    cites=["spikes/eq-2.4"],
    forall={**_with_drop, n: Integer.at_least(1), M: Real.at_least(Abs(mu0))},
    assume=[*hypotheses, realisable(mu0, lam0), Abs(mu0) < M, (1 + delta) * log(M / Abs(mu0)) < data.drift()],
    show=Exists(theta, Real.above(0), data.mean(_arrives_at_once) <= (Abs(mu0) / M) ** theta),
    starts=[{**_points[0], n: 10**30, M: dec("1.1")}],
    expect="refuted",
    finding="proof step",
    note="For M just above |μ₀| the window closes before the first step, so the probability is 1 at every "
    "large width. The argument for (A.12) does not carry over, since |μ| overshoots M. A constant factor "
    "repairs it, and Theorem 3 has one.",
)

late_spikes_are_rare = Claim(
    "spikes/eq-a.13.repaired",
    title="A spike after the window has probability at most a constant times (|μ₀|/M)^ϑ",
    source="(A.13)",
    special_case=RAY,
    cites=["spikes/eq-2.4"],
    forall=_with_drop,
    assume=hypotheses,
    show=rarely_outside(r"P(\tau_M > t_+)", 0, (1 + delta) * typical, epsilon),
    at=_points,
    ladders=decades,
)
