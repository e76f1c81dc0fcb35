"""How likely a spike is when G < 0: Theorem 1(b), Theorem 4 and the summaries that rest on them.

Probabilities come from tilted paths of the nonlinear recursion, each weighted by its exact likelihood ratio.
A rate is followed along n/η = 10ᵏ as k grows, so that a small error in an exponent becomes a large factor.
The constants c and β, which the paper only says exist, are taken as 1/100 and 2.
"""

from typing import Any

from theorems.spikes.dynamics import experiments, figures
from theorems.spikes.model import (
    Data,
    all_drawn,
    data,
    eta,
    lam,
    lam0,
    mu0,
)
from theorems.spikes.model.rare_spikes import (
    hypotheses,
    k,
    kappa,
    run,
    scale,
    started,
    three_points,
    two_points,
    width,
)
from verify import Claim, Plot
from verify.math import (
    Abs,
    And,
    Eq,
    Held,
    Ne,
    Rational,
    Real,
    asymptotic,
    bigO,
    dec,
    littleo,
    log,
    measured,
    oo,
    quantity,
    sqrt,
    symbols,
)

a, theta_minus, theta_plus = symbols("a theta_minus theta_plus")
theta = data.exponent()

moderate = quantity(r"M_{\max}", sqrt(scale / log(scale)) / 100)
decades = {k: [8, 16, 48, 144]}

# This has the factors 1/4 and 2, and a staircase for a tail.
lattice = {**Data.of([1, 2], ["0.5", "0.5"]).point(), eta: 3, lam0: Rational(1, 4), mu0: 2}


def spike_chance(level: Held) -> Held:
    return data.reaches(level, width=width)


threshold = quantity("L", mu0**2 * (moderate**2 / mu0**2) ** a)
fitted_decay = measured(r"-d\log P/d\log L", measure=experiments.tail_exponent, of=(*run, mu0))

probability_is_a_power_law = Claim(
    "spikes/theorem-1.b.probability",
    title="When G < 0, the loss reaches L with probability (μ₀²/L)^(ϑ/2 + o(1))",
    source="Theorem 1(b), first part",
    family="cramer",
    special_case="at a fixed μ₀ as the width grows, with β = 2 and 10⁻⁴ for the constant in the limit on L",
    note="a places L between μ₀² and its upper limit. The second part fits the slope over 94 decades of L.",
    cites=["spikes/theorem-4"],
    forall={**started, a: Real.left_open(0, 1)},
    assume=hypotheses,
    show=And(
        asymptotic(log(spike_chance(sqrt(threshold))), theta / 2 * log(mu0**2 / threshold), k, oo),
        Eq(fitted_decay, theta / 2),
    ),
    at=[{**two_points, a: 1}, {**three_points, a: Rational(1, 2)}, {**lattice, a: 1}],
    ladders=decades,
    plots=[Plot("Simulated tails against the lines of slope −ϑ/2, and their ratios.", figures.tail)],
)


def between_two_powers(level: Any, start: Held, width: Any) -> Held:
    chance, climb = data.reaches(level, width=width, start=start), level / Abs(start)
    return And(bigO(climb**-theta_plus, chance, k, oo), bigO(chance, climb**-theta_minus, k, oo))


probability_is_bracketed = Claim(
    "spikes/theorem-4",
    title="When G < 0, the chance of reaching M lies between powers of M/|μ₀| on either side of −ϑ",
    source="Theorem 4, (4.2)",
    family="cramer",
    special_case="with c = 1/100 and β = 2, along two rays: the largest M as the width grows, and a "
    "shrinking μ₀ at a fixed width",
    cites=["spikes/lemma-4.1.i", "spikes/lemma-4.1.ii", "spikes/proposition-4.2"],
    forall={**started, theta_minus: Real.above(0), theta_plus: Real},
    assume=[*hypotheses, theta_minus < theta, theta < theta_plus],
    show=And(between_two_powers(moderate, mu0, width), between_two_powers(100, mu0 / sqrt(scale), 10**8)),
    at=[
        {**two_points, theta_minus: dec("1.93"), theta_plus: dec("1.95")},
        {**three_points, theta_minus: dec("0.375"), theta_plus: dec("0.385")},
        {**lattice, theta_minus: dec("0.685"), theta_plus: dec("0.705")},
    ],
    ladders=decades,
)

large_spike = spike_chance(kappa * sqrt(scale))
large_spikes_are_polynomially_rare = Claim(
    "spikes/abstract",
    title="Within (1.6), if G < 0, a large spike has probability (n/η)^(−ϑ/2 + o(1))",
    source="Abstract; Section 1.1, item 2",
    special_case="the half about G < 0, with a large spike as |μ| reaching κ√(n/η) for a small κ",
    note="The abstract speaks of the catapult phase, which is the range (1.6). Below that range the sentence "
    "would fail: see spikes/abstract.monotone-phase. The half about G > 0 is spikes/section-1.1.large-spike.",
    cites=["spikes/theorem-1.b.probability", "spikes/theorem-1.b.reduction"],
    forall={**started, kappa: Real.left_open(0, Rational(1, 100))},
    assume=hypotheses,
    show=asymptotic(log(large_spike), -theta / 2 * log(scale), k, oo),
    at=[{**point, kappa: Rational(1, 100)} for point in (two_points, three_points)],
    ladders=decades,
)

flattens = measured(
    r"P(\tau_\lambda < \infty)", measure=experiments.chance_of_flattening, of=(*run, width, mu0, lam)
)
flattening_is_polynomially_likely = Claim(
    "spikes/theorem-1.b.reduction",
    title="The kernel falls to a nearby λ with probability at least (|μ₀|/√(n/η))^(ϑ + o(1))",
    source="Theorem 1(b), (1.9)",
    special_case="the dependence on n, at fixed λ close to λ₀; the factor (λ₀ − λ)^α is then a constant",
    cites=["spikes/theorem-4", "spikes/theorem-6"],
    forall={**started, lam: Real.open(dec("0.99") * lam0, lam0), theta_plus: Real},
    assume=[*hypotheses, theta < theta_plus],
    show=bigO((Abs(mu0) / sqrt(scale)) ** theta_plus, flattens, k, oo),
    at=[
        {**two_points, lam: dec("1.39"), theta_plus: dec("1.96")},
        {**three_points, lam: dec("10.35"), theta_plus: dec("0.4")},
    ],
    ladders={k: [6, 8, 24, 72]},
)

# The last has λ₀ above the minibatch maximal curvature, where Theorem 1 does not apply.
_past_the_maximum = {**Data.of([1, 3], ["0.9", "0.1"]).point(), eta: 1, lam0: dec("0.6"), mu0: 1}
only_sgd_spikes = Claim(
    "spikes/section-1.3.2.window",
    title="Between the two critical curvatures, large spikes of SGD are at worst polynomially unlikely",
    source="Section 1.3.2, after (1.22)",
    special_case="the half about SGD, with a large spike as |μ| reaching κ√(n/η) for a small κ",
    note="The half about full-batch descent is spikes/section-1.3.2.window.full-batch.",
    cites=["spikes/theorem-1.b.probability", "spikes/eq-1.22"],
    forall={**started, kappa: Real.left_open(0, Rational(1, 100))},
    assume=[all_drawn, Ne(mu0, 0), data.critical() < lam0, lam0 < data.full_batch_critical()],
    show=bigO(log(large_spike), log(scale), k, oo),
    at=[{**point, kappa: Rational(1, 100)} for point in (two_points, three_points, _past_the_maximum)],
    ladders={k: [12, 20, 56, 162]},
)

channels = scale ** (theta / 2)
spikes_are_poisson = Claim(
    "spikes/section-1.4.poisson",
    title="Over d independent channels the spike count is Poisson, with mean of order d(n/η)^(−ϑ/2)",
    source="Section 1.4",
    special_case="identical channels, with d = (n/η)^(ϑ/2)",
    note="The count is binomial, so it is within dP² of Poisson in total variation (Le Cam). For channels "
    "whose exponent is below the paper's θ, the printed order is a lower bound only.",
    cites=["spikes/theorem-1.b.probability"],
    forall={**started, kappa: Real.left_open(0, Rational(1, 100))},
    assume=hypotheses,
    show=And(
        bigO(channels * large_spike, 1, k, oo),
        bigO(1, channels * large_spike, k, oo),
        littleo(channels * large_spike**2, 1, k, oo),
    ),
    at=[{**three_points, kappa: Rational(1, 100)}],
    ladders=decades,
)
