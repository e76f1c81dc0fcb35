"""Lemma 4.1 and the change of measure in its proof.

ϑ₋ and ϑ₊ are the positive roots of (4.3), so ε and κ have to be small enough for these to exist. Under Q
an input is drawn with a probability proportional to pᵢ times its factor to the power ϑ₊.
"""

from theorems.spikes.dynamics import network_runs
from theorems.spikes.lemmas import chords, moments, potentials
from theorems.spikes.model import (
    Data,
    M,
    all_drawn,
    data,
    eta,
    in_other_units,
    lam,
    lam0,
    m,
    mu,
    mu0,
    n,
    realisable,
    s,
    setting,
)
from theorems.spikes.model.network import setup
from theorems.spikes.model.shifted import (
    _shifts,
    b_plus,
    climb,
    epsilon,
    kappa,
    moderate,
    shifted,
    state,
    theta_minus,
    theta_plus,
    three_points,
    tilted_logarithm,
    tilted_mass,
    true_factor,
    two_points,
)
from theorems.spikes.model.steps import a_plus
from verify import Claim
from verify.math import (
    Abs,
    And,
    Eq,
    Held,
    Integer,
    Real,
    Sum,
    dec,
    diff,
    floor,
    hold,
    log,
    measured,
    quantity,
    symbols,
)

k, i, theta = symbols("k i theta")

hypotheses = [all_drawn, data.drift() < 0, eta * lam0 * data.max_square > 2, data.greatest(b_plus) < 4]
started = [*hypotheses, realisable(mu0, lam0), Abs(mu0) > 0]

climbs = [
    {**two_points, mu0: 1, M: 10, n: 10**12},
    {**two_points, mu0: 1, M: 10**6, n: 10**22},
    {**three_points, mu0: dec("-0.3"), M: 1000, n: 10**16},
]

spikes_first = quantity(
    r"P(\tau_M < \tau_{\lambda_0 - \epsilon})",
    potentials.spikes_first,
    measure=network_runs.chance_of_spiking_first,
    of=(*setup(n), M, epsilon),
)

upper_bound = Claim(
    "spikes/lemma-4.1.i",
    title="|μ| reaches M before the kernel falls by ε with probability at most (|μ₀|/M)^ϑ₋",
    source="Lemma 4.1(i), (4.5)",
    cites=["spikes/eq-2.4", "spikes/eq-1.12.prediction"],
    expect="proved",
    note="The hypotheses let λ₀ exceed the maximal curvature, where the kernel can rise and (2.4) does not "
    "apply. The factor is still at most b⁺, since λ² − 4μ²/n does not rise.",
    uses=[
        moments.root_solves(),
        moments.largest_factor(),
        (potentials.by_the_height(), {theta: theta_minus, "c": 1}),
    ],
    forall=climb,
    assume=[*started, theta_minus > 0],
    show=spikes_first <= (Abs(mu0) / M) ** theta_minus,
    at=[*climbs, {**two_points, mu0: 1, M: 100, n: 10**8}],
)


def tilted_drift(power: Held) -> Held:
    """The mean change of log |μ| in a step under the law (4.16)."""
    return tilted_logarithm(power) / tilted_mass(power)


drift_is_a_derivative = Claim(
    "spikes/eq-4.17",
    title="The tilted drift is the derivative of the cumulant generating function",
    source="(4.16), (4.17)",
    note="The power is any real number, and no factor vanishes, since its logarithm is taken.",
    cites=["spikes/eq-1.12.prediction"],
    forall={**setting, n: Integer.at_least(1), mu: Real, lam: Real, theta: Real},
    assume=[data.least(true_factor) > 0],
    show=Eq(tilted_drift(theta), diff(log(tilted_mass(theta)), theta)),
    expect="proved",
)

_slope = -2 / (2 * theta_plus - theta_minus)
printed_floor = _slope * log(Sum(b_plus(s[i] ** 2) ** (theta_minus / 2), (i, 0, m - 1)))
drift_floor = _slope * log(data.mean(lambda x: b_plus(x) ** (theta_minus / 2)))
_states = [{**x, n: 10**8, mu: 50, lam: x[lam0] - dec("0.0005")} for x in (two_points, three_points)]
_drifting = [*hypotheses, moderate, theta_minus > 0, theta_plus > 0, data.least(true_factor) > 0]

floor_without_weights = Claim(
    "spikes/eq-4.18",
    title="The tilted drift has the positive lower bound 1/(2v), with an unweighted sum",
    source="(4.18)",
    cites=["spikes/eq-4.17", "spikes/eq-2.4"],
    forall={**shifted, **state},
    assume=_drifting,
    show=And(printed_floor > 0, tilted_drift(theta_plus) >= printed_floor),
    starts=_states,
    expect="refuted",
    finding="typo",
    note="The sum lacks its weights pᵢ. Some factor exceeds 1, so the printed v is always negative. What "
    "fails is v > 0, which the next step needs, and not the inequality.",
)

floor_with_weights = Claim(
    "spikes/eq-4.18.repaired",
    title="The tilted drift has the positive lower bound 1/(2v), with the weights pᵢ in the sum",
    source="(4.18)",
    cites=["spikes/eq-4.17", "spikes/eq-2.4"],
    forall={**shifted, **state},
    assume=_drifting,
    show=And(drift_floor > 0, tilted_drift(theta_plus) >= drift_floor),
    starts=[*_states, {**_states[0], **in_other_units(100), kappa: dec("0.0001")}],
    uses=chords.in_turn(),
    note="No factor vanishes, since (4.17) takes its logarithm. The paper does not say so.",
    expect="proved",
)

# The v of (4.18), with the weights restored.
v = hold(1) / (2 * drift_floor)
_log_climb = log(4 * M / Abs(mu0))
timed = {**climb, k: Real.at_least(1)}


def kernel_stays(pace: Held) -> Held:
    """(4.6)."""
    return M**2 * _log_climb < epsilon * n / (eta * a_plus * pace * k)


_rare_large_factor = {**Data.of([1, 2], ["0.99", "0.01"]).point(), **_shifts, eta: 1, lam0: dec("0.9")}
_skewed_climb = {**_rare_large_factor, mu0: 1, M: 1000, n: 10**16, k: 1}

arrival_by_the_printed_time = Claim(
    "spikes/eq-4.21",
    title="Under Q, |μ| reaches M by the time vk log(4M/|μ₀|) with probability at least 1 − 1/(2k)",
    source="(4.20), (4.21)",
    special_case="only that M can be reached by that time, with the largest factor b⁺ at every step",
    cites=["spikes/eq-4.18"],
    forall=timed,
    assume=[*started, kernel_stays(v)],
    show=Abs(mu0) * data.greatest(b_plus) ** floor(v * k * _log_climb) >= M,
    starts=[_skewed_climb],
    expect="refuted",
    finding="proof step",
    note="Markov's inequality turns (4.20) into 1 − 2/k, not 1 − 1/(2k). Even with the weights of (4.18) "
    "restored, as here, the time can be too short for any path. Four times v is enough, and the lemma "
    "asks only for some v.",
)

_deadline = (*setup(n), M, theta_plus, 4 * v * k * _log_climb)
arrives = measured(r"Q(\tau_M \le t)", measure=network_runs.tilted_arrival, of=_deadline)
_timed_climbs = [*({**point, k: 1} for point in climbs), _skewed_climb, {**climbs[0], k: 20}]

arrival_by_four_times_that = Claim(
    "spikes/eq-4.21.repaired",
    title="Under Q, |μ| reaches M by the time 4vk log(4M/|μ₀|) with probability at least 1 − 1/(2k)",
    source="(4.20), (4.21)",
    cites=["spikes/eq-4.18"],
    forall=timed,
    assume=[*started, kernel_stays(4 * v)],
    show=arrives >= 1 - 1 / (2 * k),
    at=_timed_climbs,
)

overshoot = measured(
    r"E(|\mu(\tau_M)/M|^{\vartheta_+}; \tau_M \le t)", measure=network_runs.overshoot_in_time, of=_deadline
)

lower_bound = Claim(
    "spikes/lemma-4.1.ii",
    title="The paths that reach M in time carry at least 1 − 1/(2k) of the moment (|μ₀|/M)^ϑ₊",
    source="Lemma 4.1(ii), (4.6), (4.7)",
    note="The v that the lemma asks for is taken from the corrected proof: four times that of (4.18), "
    "with its weights.",
    cites=["spikes/eq-4.17", "spikes/eq-4.18", "spikes/eq-4.21", "spikes/eq-1.13"],
    forall=timed,
    assume=[*started, kernel_stays(4 * v)],
    show=overshoot >= (1 - 1 / (2 * k)) * (Abs(mu0) / M) ** theta_plus,
    at=_timed_climbs[:4],
)
