"""The closed recursion (1.12), derived from the network, and what follows from one step of it.

The weights are vectors w and a of any length n. A gradient is stated by its defining property: the
derivative of the function along every direction (u, v) is the inner product with it. Each stepped quantity
is also measured on a network that takes the real step. Source: Sections 1.2 and 2.
"""

from theorems.spikes.dynamics import simulators
from theorems.spikes.lemmas import chords
from theorems.spikes.model import (
    data,
    eta,
    lam,
    lam0,
    lower_factor,
    mu,
    multiplier,
    n,
    next_kernel,
    next_prediction,
    realisable,
    s,
    s_i,
    upper_factor,
)
from theorems.spikes.model.network import a, kernel, output, prediction, w, weights
from theorems.spikes.model.shifted import epsilon, kappa, moderate, near_the_start
from theorems.spikes.model.steps import a_minus, a_plus, j, narrow_spikes, sampled
from verify import Claim
from verify.math import (
    Abs,
    And,
    Eq,
    Held,
    Rational,
    Real,
    Vectors,
    diff,
    dot,
    quantity,
    sqrt,
    symbols,
    vector,
)

u, v = vector("u", n), vector("v", n)
h = symbols("h")


def slope(f: Held) -> Held:
    """The derivative at h = 0."""
    return diff(f, h, at=0)


direction = {u: Vectors(n), v: Vectors(n)}
one_step = {**weights, eta: Real.above(0), s_i: Real}

# (1.11)
_size, _inputs = eta / sqrt(n) * prediction(w, a) * s_i**2, (w, a, s_i, eta)
w_next = quantity("w'", w - _size * a, measure=simulators.stepped_inner_weights, of=_inputs)
a_next = quantity("a'", a - _size * w, measure=simulators.stepped_outer_weights, of=_inputs)

_gradient = a / sqrt(n), w / sqrt(n)
kernel_is_the_squared_gradient = Claim(
    "spikes/eq-1.4",
    title="μ is the output at input 1, and λ the squared length of its gradient",
    source="(1.4)",
    forall={**weights, **direction},
    show=And(
        Eq(output(w, a, 1), prediction(w, a)),
        Eq(slope(output(w + h * u, a + h * v, 1)), dot(_gradient[0], u) + dot(_gradient[1], v)),
        Eq(dot(_gradient[0], _gradient[0]) + dot(_gradient[1], _gradient[1]), kernel(w, a)),
    ),
    expect="proved",
)

networks_are_realisable = Claim(
    "spikes/eq-1.4.realisable",
    title="Every network has λ ≥ 2|μ|/√n",
    source="(1.4)",
    note="The paper does not state this bound. It is what Assumption 1.1 asks of the starting state.",
    forall=weights,
    show=realisable(prediction(w, a), kernel(w, a)),
    expect="proved",
)

update_descends_the_loss = Claim(
    "spikes/eq-1.11",
    title="The weight update is a gradient step on one sample's loss",
    source="(1.11)",
    family="cramer",
    cites=["spikes/eq-1.4"],
    forall={**one_step, **direction},
    show=Eq(
        dot(w_next - w, u) + dot(a_next - a, v), -eta * slope(output(w + h * u, a + h * v, s_i) ** 2 / 2)
    ),
    expect="proved",
)

prediction_closes = Claim(
    "spikes/eq-1.12.prediction",
    title="The next prediction depends on the weights only through μ and λ",
    source="(1.12), first line",
    family="cramer",
    cites=["spikes/eq-1.11"],
    forall=one_step,
    show=Eq(prediction(w_next, a_next), next_prediction(prediction(w, a), kernel(w, a), s_i**2)),
    expect="proved",
)

kernel_closes = Claim(
    "spikes/eq-1.12.kernel",
    title="The next kernel depends on the weights only through μ and λ",
    source="(1.12), second line",
    family="cramer",
    cites=["spikes/eq-1.11"],
    forall=one_step,
    show=Eq(kernel(w_next, a_next), next_kernel(prediction(w, a), kernel(w, a), s_i**2)),
    expect="proved",
)

mu_next, lam_next = next_prediction(mu, lam, s[j] ** 2), next_kernel(mu, lam, s[j] ** 2)


kernel_falls = Claim(
    "spikes/eq-1.13",
    title="Below the maximal curvature each step lowers the kernel, in proportion to μ²",
    source="(1.13), (1.14)",
    note="This is the step of the induction: it starts and ends with λ ≤ λ₀.",
    cites=["spikes/eq-1.12.kernel"],
    forall=sampled,
    assume=[lam0 < data.maximal()],
    show=And(
        a_minus * eta * mu**2 / n >= 0,
        a_minus * eta * mu**2 / n <= lam - lam_next,
        lam - lam_next <= a_plus * eta * mu**2 / n,
    ),
    at=narrow_spikes,
    expect="proved",
)

no_spike_below_critical = Claim(
    "spikes/section-1.2.case-c",
    title="Below the critical curvature no step raises |μ|",
    source="Section 1.2, case (c)",
    note="The step is the full nonlinear one. It restores the hypotheses, so the bound holds at all times.",
    cites=["spikes/eq-1.12.prediction", "spikes/eq-1.13"],
    forall=sampled,
    assume=[eta * lam0 * data.max_square < 2, realisable()],
    show=And(Abs(mu_next) <= Abs(mu), lam_next <= lam0, realisable(mu_next, lam_next)),
    expect="proved",
)


def bracketed(factor: Held) -> Held:
    return And(
        lower_factor(s_i**2, epsilon, kappa) <= Abs(factor),
        Abs(factor) <= upper_factor(s_i**2, epsilon, kappa),
    )


factor_is_bracketed = Claim(
    "spikes/eq-2.4",
    title="b⁻ and b⁺ enclose the factor of a step, written with η in its last term",
    source="(2.2)–(2.4)",
    cites=["spikes/eq-1.12.prediction"],
    forall=near_the_start,
    assume=[moderate, realisable()],
    show=bracketed(1 - eta * lam * s_i**2 + eta * s_i**4 * mu**2 / n),
    starts=[
        {eta: Rational(1, 4), s_i: 1, lam0: 10, lam: 10, epsilon: Rational(1, 100)}
        | {kappa: Rational(1, 10), n: 25, mu: 1}
    ],
    expect="refuted",
    finding="typo",
    note="The last term of the factor has η where (1.12) has η², and for η < 1 it can leave the bounds. "
    "The bounds themselves are right for the true factor.",
)

true_factor_is_bracketed = Claim(
    "spikes/eq-2.4.repaired",
    title="b⁻ and b⁺ enclose the factor of (1.12)",
    source="(2.2)–(2.4)",
    cites=["spikes/eq-1.12.prediction"],
    forall=near_the_start,
    assume=[moderate],
    show=bracketed(multiplier(mu, lam, s_i**2)),
    uses=[chords.bracket()],
    expect="proved",
)
