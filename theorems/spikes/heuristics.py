"""The outline of the proof in Section 1.2, Remark 1.2, and the illustration of Section 1.4.

The random walk (1.16) is the limit of the nonlinear recursion at large width, and (1.17) and (1.18) say
why the kernel stays put until a spike.
"""

from theorems.spikes.dynamics import experiments
from theorems.spikes.model import all_drawn, any_data, data, data_1_19, eta, factor, lam0, m, mu0, n
from theorems.spikes.model.rare_spikes import (
    R,
    epsilon,
    hypotheses,
    k,
    run,
    slow_escape,
    started,
    three_points,
    two_points,
)
from verify import Claim
from verify.math import (
    And,
    E,
    Eq,
    Held,
    Integer,
    Integral,
    Normal,
    Rational,
    Real,
    asymptotic,
    bigO,
    dec,
    exp,
    hold,
    littleo,
    log,
    measured,
    oo,
    random,
    sqrt,
    symbols,
)

t, q, x, c, N, low, high = symbols("t q x c N a b")
beta, gamma, theta = symbols("beta gamma vartheta")

_walk = (*run, n, mu0, t)
log_climb = measured(r"E\log|\mu(t)/\mu_0|", measure=experiments.mean_log_climb, of=_walk)
power_of_climb = measured(
    r"E|\mu(t)/\mu_0|^\vartheta", measure=experiments.mean_power_of_climb, of=(*_walk, data.exponent())
)

log_prediction_is_a_random_walk = Claim(
    "spikes/eq-1.16",
    title="At large width log |μ| drifts by G a step, and |μ| to the power ϑ keeps its mean",
    source="(1.15), (1.16), cases (a) and (b)",
    special_case="these two means at a fixed time, when G is negative and finite",
    cites=["spikes/eq-1.12.prediction", "spikes/eq-1.13"],
    forall={**started, t: Integer.at_least(1)},
    assume=[*hypotheses, data.least(factor) > 0],
    show=And(asymptotic(log_climb, t * data.drift(), n, oo), asymptotic(power_of_climb, 1, n, oo)),
    at=[{**two_points, t: 7}, {**three_points, t: 5}],
    ladders={n: [10**j for j in (6, 9, 12, 15, 18)]},
)


slow_escape_is_rare = Claim(
    "spikes/eq-1.17",
    title="A fall of the kernel without a spike is exponentially unlikely, in a power of n/(ηM²)",
    source="(1.17)",
    special_case="from μ₀ = M/2 and at fixed ε",
    note="β is tried just below the largest value that Proposition 4.2 allows, where it is written β/2.",
    cites=["spikes/proposition-4.2"],
    forall={**started, epsilon: Real.above(0), beta: Real.open(0, 1)},
    assume=[*hypotheses, 2 * beta < data.exponent()],
    show=bigO(epsilon * R**beta, log(slow_escape), R, oo),
    at=[{**two_points, epsilon: dec("0.001"), beta: dec("0.95")}],
    ladders={R: [1000, 1800, 6000, 16_000]},
)

constants = dict.fromkeys((epsilon, gamma, beta, theta), Real.above(0))


# N is n/η.
_level = c * sqrt(N) / log(N) ** (1 / beta)
_power = (N / _level**2) ** beta


def error_is_within(rate: Held) -> Held:
    """The rate tends to 0, and bounds (1.17) at the threshold (1.18)."""
    return And(littleo(rate, 1, N, oo), exp(-epsilon * gamma * _power) <= rate)


_threshold = {**constants, c: Real.above(0), N: Real.at_least(exp(1))}
_small = c ** (2 * beta) * theta <= 2 * epsilon * gamma

error_rate_as_printed = Claim(
    "spikes/eq-1.18",
    title="At the threshold (1.18) the error probability decays like (n/η)^(ϑ/2)",
    source="(1.18) and the line after it",
    cites=["spikes/eq-1.17"],
    forall=_threshold,
    assume=[_small],
    show=error_is_within(N ** (theta / 2)),
    starts=[{**dict.fromkeys((*constants, c), 1), N: 3}],
    expect="refuted",
    finding="typo",
    note="The printed power grows with n. Its exponent lacks a minus sign, here and in the next paragraph. "
    "N is n/η.",
)

error_rate_repaired = Claim(
    "spikes/eq-1.18.repaired",
    title="At the threshold (1.18), with a small constant, the error probability is at most (n/η)^(−ϑ/2)",
    source="(1.18) and the line after it",
    cites=["spikes/eq-1.17"],
    forall=_threshold,
    assume=[_small],
    show=error_is_within(N ** (-theta / 2)),
    hints=[
        log(N) >= 1,
        Eq(_power, log(N) ** 2 / c ** (2 * beta)),
        epsilon * gamma * _power >= theta / 2 * log(N),
        Eq(exp(-epsilon * gamma * _power), exp(-epsilon * gamma * log(N) ** 2 / c ** (2 * beta))),
        Eq(N ** (-theta / 2), exp(-theta / 2 * log(N))),
    ],
    expect="proved",
)


def decay(power: int) -> Held:
    inputs = (*data.inputs, eta, hold(10) ** k, hold(10) ** (k / 2 - 2), power)
    return measured(r"E(\log P/\log(|\mu_0|/M))^j", measure=experiments.decay_over_initialisations, of=inputs)


random_initialisation = Claim(
    "spikes/remark-1.2.1",
    title="From random weights, the decay exponent of the spike probability concentrates at ϑ",
    source="Remark 1.2(1)",
    special_case="the probability in Theorem 1(b), for standard normal weights, whose kernel tends to 2",
    note="The width is 10ᵏ. The mean and the mean square converge, so the exponent does in probability.",
    cites=["spikes/theorem-1.b.probability"],
    forall={**any_data, eta: Real.above(0)},
    assume=[all_drawn, data.deflationary(2)],
    show=And(*(asymptotic(decay(power), data.exponent(2) ** power, k, oo) for power in (1, 2))),
    at=[{**data_1_19.point(), eta: dec("0.7")}],
    ladders={k: [10, 18, 54, 162]},
)

_uniform = (low, high, eta, lam0, m)
_drift = Integral(log(factor(x**2)), (x, low, high)) / (high - low)
_moment = Integral(factor(x**2) ** q, (x, low, high)) / (high - low)
drift_error = measured(
    r"E(G - G_\nu)^2", measure=experiments.drift_error_over_datasets, of=(*_uniform, _drift)
)
moment_error = measured(
    r"E(\Lambda - \Lambda_\nu)^2", measure=experiments.moment_error_over_datasets, of=(*_uniform, q, _moment)
)

random_data = Claim(
    "spikes/remark-1.2.2",
    title="For many random inputs, G and the moments that define ϑ tend to their integrals",
    source="Remark 1.2(2)",
    special_case="inputs drawn uniformly from an interval",
    cites=["spikes/eq-1.7-1.8"],
    forall={low: Real, high: Real.above(low), **dict.fromkeys((eta, lam0, q), Real.above(0))},
    show=And(littleo(drift_error, 1, m, oo), littleo(moment_error, 1, m, oo)),
    at=[
        {low: dec("0.7"), high: 1, eta: 1, lam0: dec("2.6"), q: 2},
        {low: dec("0.6"), high: 1, eta: Rational(1, 2), lam0: 7, q: Rational(1, 2)},
    ],
    ladders={m: [4, 16, 64, 256, 1024]},
)

Z = exp(sqrt(t) * random("z", Normal(0, 1)) - t / 4)

small_yet_large_in_mean = Claim(
    "spikes/section-1.4.brownian",
    title="exp(B − t/4) grows in mean, while its fourth root dies out in mean",
    source="Section 1.4",
    special_case="these two means at each time, and not the limit of a path",
    note="B is Brownian motion at time t. The fourth root is a positive supermartingale whose mean tends to "
    "0, so the process tends to 0 almost surely. That last step is classical and is not checked.",
    forall={t: Real.at_least(0)},
    show=And(Eq(E(Z), exp(t / 4)), Eq(E(Z ** Rational(1, 4)), exp(-t / 32))),
)
