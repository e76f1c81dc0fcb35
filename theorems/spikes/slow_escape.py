"""A fall of the kernel without a spike is exponentially unlikely. Source: Proposition 4.2 and its proof.

T is the first time that |μ| reaches M or the kernel falls by ε. R is n/(ηM²).
"""

from theorems.spikes.dynamics import network_runs
from theorems.spikes.model import M, all_drawn, data, eta, lam0, mu0, n, realisable
from theorems.spikes.model.network import setup
from theorems.spikes.model.rare_spikes import R, slow_escape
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
from verify.math import Abs, And, Ne, Real, bigO, dec, exp, log, measured, oo, symbols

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

escape_strictly_first = Claim(
    "spikes/proposition-4.2.repaired",
    title="The event τ_Ker < τ_M is exponentially unlikely, in a power of n/(ηM²)",
    source="Proposition 4.2, (4.23)",
    special_case="from μ₀ = M/2 and at fixed ε",
    cites=["spikes/eq-4.27", "spikes/eq-4.32"],
    forall=halfway,
    assume=hypotheses,
    show=bigO(R ** (beta / 2), log(slow_escape), R, oo),
    at=[_start],
    ladders={R: [1000, 1800, 6000, 16_000]},
)

_exit = (*setup(n), M, epsilon, beta)
mean_sum = measured(r"E\sum_{s<T}|\mu(s)/M|^\beta", measure=network_runs.mean_sum_to_exit, of=_exit)
exponential_moment = measured(
    r"E\exp(\tfrac{1 - c}{2}\sum_{s<T}|\mu(s)/M|^\beta)",
    measure=network_runs.exponential_sum_to_exit,
    of=(*_exit, (1 - contraction) / 2),
)

sum_has_moments = Claim(
    "spikes/eq-4.27",
    title="Until T the sum of |μ|^β has mean at most |μ₀|^β/(1 − c), and an exponential moment at most 2",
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

_rate = epsilon * (1 - contraction) / (2 * a_plus)

explicit_bound = Claim(
    "spikes/eq-4.32",
    title="The chance of a slow escape is at most 2 exp(−ε(1 − c)/(2a₊) · (n/(ηM²))^(β/2))",
    source="(4.32)",
    special_case="from μ₀ = M/2",
    note="The bound is far from tight: where it is below 1, no simulated path escapes slowly. "
    "spikes/proposition-4.2.repaired tests its power of R.",
    cites=["spikes/eq-4.27", "spikes/eq-1.13"],
    forall={**halfway, R: Real.at_least(1)},
    assume=[*hypotheses, R * kappa**2 >= 1],
    show=slow_escape <= 2 * exp(-_rate * R ** (beta / 2)),
    at=[
        {**_start, R: 2000},
        {**_start, epsilon: dec("0.02"), beta: dec("1.2"), R: 3 * 10**7},
        {**_start, epsilon: dec("0.02"), beta: 1, R: 2 * 10**9},
    ],
)
