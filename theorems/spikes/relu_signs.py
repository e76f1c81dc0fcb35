"""Why a w-biased ReLU network is two linear models until a large spike. Source: Section 6.

A start is w-biased if |wᵣ| ≥ |aᵣ| for every neuron. Inputs have either sign here.
"""

from theorems.spikes.lemmas import relu_bias, relu_sides
from theorems.spikes.lemmas.relu_bias import inner, minus, outer, output, plus, s_star, u, v
from theorems.spikes.lemmas.relu_sums import h, output_splits
from theorems.spikes.model import eta, n, next_kernel, next_prediction, s_i
from theorems.spikes.model.relu import (
    a,
    a_next,
    after,
    after_positive,
    any_step,
    before,
    mu_plus,
    neuron,
    positive_step,
    r,
    relu,
    step_size,
    w,
    w_next,
)
from verify import Claim
from verify.math import Abs, And, Eq, Held, Implies, Real, dec, indicator, sign, sqrt


def follows_the_linear_model(side: int) -> Held:
    state = (before.prediction(side), before.kernel(side), relu(side * s_i) ** 2)
    return And(
        Eq(after.prediction(side), next_prediction(*state)), Eq(after.kernel(side), next_kernel(*state))
    )


sides_decouple = Claim(
    "spikes/section-6.decoupling",
    title="While no neuron changes sign, each side follows (1.12) with the input max(±s, 0)",
    source="Section 6, after (6.8)",
    cites=[
        "spikes/eq-6.5.prediction",
        "spikes/eq-6.5.kernel",
        "spikes/eq-6.8.prediction",
        "spikes/eq-6.8.kernel",
    ],
    forall=any_step,
    assume=[after.keeps_signs],
    show=And(follows_the_linear_model(1), follows_the_linear_model(-1)),
    at=[{n: 3, w: [1, 2, -3], a: [1, -1, 2], s_i: s, eta: dec("0.1")} for s in (2, dec("-1.5"))],
    uses=[output_splits, *relu_sides.of_a_side(1), *relu_sides.of_a_side(-1)],
    expect="proved",
)

shrinkage = 1 - eta**2 / n * mu_plus**2 * s_i**4 * indicator(w[r] * s_i > 0)

imbalance_is_rescaled = Claim(
    "spikes/eq-6.18",
    title="A step multiplies w² − a² of an active neuron by 1 − η²μ²s⁴/n",
    source="(6.18)",
    cites=["spikes/eq-6.4"],
    forall={**positive_step, **neuron},
    note="The new weights are those of (6.4).",
    show=Eq(after_positive.inner(r) ** 2 - after_positive.outer(r) ** 2, shrinkage * (w[r] ** 2 - a[r] ** 2)),
    expect="proved",
)

threshold_with_eta = Claim(
    "spikes/section-6.threshold",
    title="The factor of (6.18) is negative only if ημ²s⁴/n > 1",
    source="The display after (6.18)",
    cites=["spikes/eq-6.18"],
    forall={**positive_step, **neuron},
    show=Implies(shrinkage < 0, mu_plus**2 * s_i**4 * eta / n > 1),
    starts=[{n: 1, w: [1], a: [dec("0.6")], s_i: 1, eta: 2, r: 0}],
    expect="refuted",
    finding="typo",
    note="η lacks its square, which matters for η > 1. The next line has the right threshold.",
)

threshold_with_eta_squared = Claim(
    "spikes/section-6.threshold.repaired",
    title="The factor of (6.18) is negative only if η²μ²s⁴/n > 1",
    source="The display after (6.18)",
    cites=["spikes/eq-6.18"],
    forall={**positive_step, **neuron},
    show=Implies(shrinkage < 0, mu_plus**2 * s_i**4 * eta**2 / n > 1),
    expect="proved",
)

small_step_keeps_the_sign = Claim(
    "spikes/proposition-6.2.neuron",
    title="A neuron with |w| ≥ |a| keeps that property and its sign, while |μ⁺| and |μ⁻| are below √n/(ηs⋆²)",
    source="The proof of Proposition 6.2",
    forall=dict.fromkeys((u, v, h, s_i, plus, minus), Real) | dict.fromkeys((eta, n, s_star), Real.above(0)),
    assume=[
        Abs(s_i) <= s_star,
        Abs(v) <= Abs(u),
        *(Abs(x) < sqrt(n) / (eta * s_star**2) for x in (plus, minus)),
        Eq(h, eta / sqrt(n) * output),
    ],
    show=And(Eq(sign(inner), sign(u)), Abs(outer) <= Abs(inner)),
    uses=relu_bias.in_turn(),
    expect="proved",
    auxiliary=True,
)

no_sign_changes_before_a_spike = Claim(
    "spikes/proposition-6.2",
    title="While |μ⁺| and |μ⁻| are below √n/(ηs⋆²), one step keeps a neuron's sign and its bias |w| ≥ |a|",
    source="Proposition 6.2, (6.9)",
    note="This is the step of the paper's induction, with c = 1/s⋆², whatever input is drawn. The induction "
    "over a run is not checked.",
    cites=["spikes/eq-6.4", "spikes/eq-6.18", "spikes/section-6.threshold"],
    forall={**any_step, **neuron, s_star: Real.above(0)},
    assume=[
        Abs(s_i) <= s_star,
        Abs(a[r]) <= Abs(w[r]),
        *(Abs(before.prediction(side)) < sqrt(n) / (eta * s_star**2) for side in (1, -1)),
    ],
    show=And(Eq(sign(w_next), sign(w[r])), Abs(a_next) <= Abs(w_next)),
    uses=[
        output_splits,
        (
            small_step_keeps_the_sign,
            {u: w[r], v: a[r], h: step_size, plus: mu_plus, minus: before.prediction(-1)},
        ),
    ],
    expect="proved",
)
