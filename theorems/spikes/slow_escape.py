"""A fall of the kernel without a spike is exponentially unlikely. Source: Proposition 4.2 and its proof.

T is the first time that |μ| reaches M or the kernel falls by ε. R is n/(ηM²).
"""

from typing import Any

from theorems.spikes.dynamics import experiments, network_runs
from theorems.spikes.lemmas import moments, potentials
from theorems.spikes.model import M, all_drawn, data, eta, lam0, mu0, n, realisable
from theorems.spikes.model.network import setup
from theorems.spikes.model.rare_spikes import R, run, slow_escape
from theorems.spikes.model.shifted import (
    b_plus,
    climb,
    epsilon,
    kappa,
    shifted,
    theta_minus,
    three_points,
    two_points,
)
from theorems.spikes.model.steps import a_plus
from verify import Claim
from verify.math import (
    Abs,
    And,
    E,
    Eq,
    Integer,
    Ne,
    Real,
    bigO,
    dec,
    exp,
    hold,
    log,
    measured,
    oo,
    quantity,
    symbols,
)

beta = symbols("beta")
hypotheses = [all_drawn, data.deflationary(), Ne(mu0, 0), beta < theta_minus]
halfway = {**shifted, mu0: Real, beta: Real.left_open(0, 2)}
contraction = data.mean(lambda square: b_plus(square) ** beta)

_start = {**two_points, kappa: dec("0.04"), mu0: 1, beta: dec("1.8")}
_from_halfway = (*setup(4 * R * eta * mu0**2), 2 * Abs(mu0), epsilon)
no_earlier_spike = measured(
    r"P(\tau_{\lambda_0 - \epsilon} \le \tau_M)",
    measure=network_runs.chance_of_no_earlier_spike,
    of=_from_halfway,
)

escape_with_ties = Claim(
    "spikes/proposition-4.2",
    title="The event τ_Ker ≤ τ_M is exponentially unlikely, in a power of n/(ηM²)",
    source="Proposition 4.2, (4.23)",
    special_case="from μ₀ = M/2 and at fixed ε",
    cites=["spikes/eq-4.27", "spikes/eq-4.32"],
    forall=halfway,
    assume=hypotheses,
    show=bigO(R ** (beta / 2), log(no_earlier_spike), R, oo),
    at=[_start],
    ladders={R: [10**j for j in range(4, 13, 2)]},
    expect="rejected",
    finding="wording",
    note="This fails only if ∞ ≤ ∞ counts: the printed event then includes the typical path, on which "
    "neither time comes. The proof and every use have the strict inequality.",
)

_exit = (*setup(n), M, epsilon, beta)
mean_sum = measured(r"E\sum_{s<T}|\mu(s)/M|^\beta", measure=network_runs.mean_sum_to_exit, of=_exit)
exponential_moment = measured(
    r"E\exp(\tfrac{1 - c}{2}\sum_{s<T}|\mu(s)/M|^\beta)",
    measure=network_runs.exponential_sum_to_exit,
    of=(*_exit, (1 - contraction) / 2),
)

sampled_sums_agree = Claim(
    "spikes/eq-4.27.sampled",
    title="On real networks, the sum of |μ|^β until T meets both bounds",
    source="(4.27), (4.29)",
    cites=["spikes/eq-2.4", "spikes/lemma-4.1.i"],
    forall={**climb, beta: Real.left_open(0, 2)},
    assume=[*hypotheses, realisable(mu0, lam0)],
    show=And(
        contraction < 1, M**beta * mean_sum <= Abs(mu0) ** beta / (1 - contraction), exponential_moment <= 2
    ),
    at=[
        {**two_points, n: 10**10, mu0: 1, M: 100, beta: dec("0.5")},
        {**two_points, n: 10**6, mu0: 1, M: 4, beta: 1},
        {**three_points, n: 10**10, mu0: dec("-0.3"), M: 30, beta: dec("0.2")},
    ],
)

N = potentials.N
climbing = {**climb, beta: Real.left_open(0, 2)}
in_beta = {"theta": beta}
contracting = [(moments.below_its_root(), in_beta), (moments.no_room(), in_beta)]
with_c = {**in_beta, "c": contraction}


def until_exit(value: Any, last: Any) -> Any:
    return potentials.summed(value, last).subs(potentials.theta, beta)


sum_has_moments = Claim(
    "spikes/eq-4.27",
    title="Until T the sum of |μ/M|^β has mean at most |μ₀/M|^β/(1 − c), and an exponential moment at most 2",
    source="(4.27), (4.29)",
    expect="proved",
    cites=["spikes/eq-2.4", "spikes/lemma-4.1.i"],
    note="The mean is the sum of the means of the terms. The exponential moment is bounded up to every time "
    "N. Monotone convergence turns these into the printed forms.",
    forall={**climbing, N: Integer.at_least(0)},
    assume=hypotheses,
    show=And(
        contraction < 1,
        until_exit(E, oo) <= (Abs(mu0) / M) ** beta / (1 - contraction),
        E(exp((1 - contraction) / 2 * until_exit(hold, N - 1))) <= 2,
    ),
    uses=[*contracting, (potentials.of_the_sum(), with_c), (potentials.of_the_exponential(), with_c)],
    at=[{**two_points, n: 10**6, mu0: 1, M: 4, beta: 1, N: 3}],
)

escapes_first = quantity(
    r"P(\tau_{\lambda_0 - \epsilon} < \tau_M)",
    potentials.escapes_first,
    measure=experiments.chance_of_slow_escape,
    of=(*run, n, mu0, M, epsilon),
)
ratio = n / (eta * M**2)
gamma = (1 - contraction) / (2 * a_plus)
exponentially_rare = escapes_first <= 2 * exp(-epsilon * gamma * ratio ** (beta / 2))


def in_its_terms() -> Claim:
    """The rate ρ/a₊, with ρ the power of n/(ηM²), is one at which the potential applies."""
    top, a = symbols("top a")
    rate = ratio ** (beta / 2) / a
    return Claim(
        "spikes/eq-4.32.rate",
        forall={
            **dict.fromkeys((eta, M, top), Real.above(0)),
            n: Integer.at_least(1),
            beta: climbing[beta],
            a: Real,
        },
        assume=[ratio >= 1, Eq(a, 4 * top)],
        show=And(
            a > 0,
            rate > 0,
            4 * top * eta * M**2 / n * rate <= 1,
        ),
        hints=[ratio ** (beta / 2) <= ratio],
    )


def rearranged() -> Claim:
    c, a, power, chance = symbols("c a power chance")
    return Claim(
        "spikes/eq-4.32.rearranged",
        forall={**dict.fromkeys((c, power, chance, epsilon, lam0), Real), a: Real.above(0)},
        assume=[chance <= 2 * exp((1 - c) / 2 * (power / a * (lam0 - epsilon - lam0)))],
        show=chance <= 2 * exp(-epsilon * ((1 - c) / (2 * a)) * power),
    )


escapes = [
    {**_start, M: 2, n: 8000},
    {**_start, epsilon: dec("0.02"), beta: dec("1.2"), M: 2, n: 12 * 10**7},
    {**_start, epsilon: dec("0.02"), beta: 1, M: 2, n: 8 * 10**9},
]

explicit_bound = Claim(
    "spikes/eq-4.32",
    title="The chance of a slow escape is at most 2 exp(−ε(1 − c)/(2a₊) · (n/(ηM²))^(β/2))",
    source="(4.32)",
    expect="proved",
    note="The proposition has M ≤ min(1, κ)√(n/η). The bound is far from tight: where it is below 1, no "
    "simulated path escapes slowly. spikes/proposition-4.2.repaired.sampled tests its power of n/(ηM²).",
    cites=["spikes/eq-4.27", "spikes/eq-1.13"],
    forall=climbing,
    assume=[*hypotheses, ratio >= 1],
    show=exponentially_rare,
    uses=[
        *contracting,
        (in_its_terms(), {"top": data.max_square, "a": a_plus}),
        (potentials.of_the_escape(), {**with_c, "rate": ratio ** (beta / 2) / a_plus}),
        (
            rearranged(),
            {"c": contraction, "a": a_plus, "power": ratio ** (beta / 2), "chance": escapes_first},
        ),
    ],
    at=escapes,
)

escape_strictly_first = Claim(
    "spikes/proposition-4.2.repaired",
    title="The event τ_Ker < τ_M has probability at most 2 exp(−εγ(n/(ηM²))^(β/2)), for some γ > 0",
    source="Proposition 4.2, (4.23)",
    expect="proved",
    note="γ is (1 − c)/(2a₊), which does not depend on μ₀, M or n.",
    cites=["spikes/eq-4.27", "spikes/eq-4.32"],
    forall=climbing,
    assume=[*hypotheses, ratio >= 1],
    show=(gamma > 0) & exponentially_rare,
    uses=[contracting[0], explicit_bound],
    at=escapes[:1],
)

sampled_escapes_agree = Claim(
    "spikes/proposition-4.2.repaired.sampled",
    title="On sampled paths, the event τ_Ker < τ_M is exponentially unlikely, in a power of n/(ηM²)",
    source="Proposition 4.2, (4.23)",
    special_case="from μ₀ = M/2 and at fixed ε",
    cites=["spikes/eq-4.27", "spikes/eq-4.32"],
    forall=halfway,
    assume=hypotheses,
    show=bigO(R ** (beta / 2), log(slow_escape), R, oo),
    at=[_start],
    ladders={R: [1000, 1800, 6000, 16_000]},
)
