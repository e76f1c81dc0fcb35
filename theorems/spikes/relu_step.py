"""One step of a ReLU network on a positive input, sign changes included. Source: (6.4) to (6.8).

The error terms are those of the step at hand; the paper indexes them by t in their definitions and by t + 1
in their uses. δ^Pred is always multiplied by μ⁺, so the product is used, which is defined at μ⁺ = 0 too.
"""

from theorems.spikes.model import eta, n, s_i
from theorems.spikes.relu_model import (
    a,
    a_next,
    after_positive,
    before,
    neuron,
    over_neurons,
    positive_step,
    r,
    relu,
    w,
    w_next,
)
from verify import Claim
from verify.math import And, Eq, ForAll, Held, Integer, Ne, Rational, indicator, sqrt

mu_plus, lam_plus = before.prediction(1), before.kernel(1)

weights_follow_the_gradient = Claim(
    "spikes/eq-6.4",
    title="On a positive input only the neurons with w > 0 move, as in the linear model",
    source="(6.4)",
    cites=["spikes/eq-6.2"],
    forall={**positive_step, **neuron},
    show=And(Eq(w_next, after_positive.inner(r)), Eq(a_next, after_positive.outer(r))),
    expect="proved",
)


def rise(q: Held) -> Held:
    return relu(after_positive.inner(q)) - relu(w[q])


def linear_rise(q: Held) -> Held:
    return indicator(w[q] > 0) * (after_positive.inner(q) - w[q])


def switched_off(q: Held) -> Held:
    return (after_positive.outer(q) ** 2 + after_positive.inner(q) ** 2) * indicator(
        (w[q] > 0) & (after_positive.inner(q) <= 0)
    )


printed_error = over_neurons(lambda q: rise(q) - linear_rise(q) * after_positive.outer(q)) / sqrt(n)
prediction_error = over_neurons(lambda q: (rise(q) - linear_rise(q)) * after_positive.outer(q)) / sqrt(n)
kernel_error = over_neurons(switched_off) / n

_gentle = {n: 1, w: [1], a: [Rational(1, 2)], s_i: 1, eta: Rational(1, 10)}
_flipping = {n: 1, w: [1], a: [1], s_i: 1, eta: Rational(3, 2)}
_mixed = {n: 3, w: [1, 2, -1], a: [3, 1, 2], s_i: Rational(3, 2), eta: Rational(1, 5)}


def prediction_update(coefficient: int) -> Held:
    factor = 1 - coefficient * eta * lam_plus * s_i**2 + eta**2 * mu_plus**2 * s_i**4 / n
    return Eq(after_positive.prediction(1), factor * mu_plus + prediction_error)


prediction_with_a_two = Claim(
    "spikes/eq-6.5.prediction",
    title="The factor of μ⁺ has the linear term −2ηλ⁺s²",
    source="(6.5), first line",
    cites=["spikes/eq-6.4", "spikes/eq-6.6"],
    forall=positive_step,
    show=prediction_update(2),
    starts=[_gentle],
    expect="refuted",
    finding="typo",
    note="The 2 is spurious: without sign changes the step is (1.12), as the paper goes on to say. "
    "δ^Pred is taken with the bracket of (6.6) corrected.",
)

prediction_without_it = Claim(
    "spikes/eq-6.5.prediction.repaired",
    title="μ⁺ follows (1.12), up to the error δ^Pred",
    source="(6.5), first line",
    cites=["spikes/eq-6.4", "spikes/eq-6.6"],
    forall=positive_step,
    show=prediction_update(1),
    at=[_gentle, _flipping, _mixed],
    expect="proved",
)

_kernel_change = mu_plus**2 * eta / n * (eta * lam_plus * s_i**4 - 4 * s_i**2)
kernel_loses_neurons = Claim(
    "spikes/eq-6.5.kernel",
    title="λ⁺ follows (1.12), less the share of the neurons that switch off",
    source="(6.5), second line; (6.7)",
    note="The unmarked λ(t) is read as λ⁺(t).",
    cites=["spikes/eq-6.4"],
    forall=positive_step,
    show=And(Eq(after_positive.kernel(1), lam_plus + _kernel_change - kernel_error), kernel_error >= 0),
    at=[_gentle, _flipping, _mixed],
    expect="proved",
)

error_as_bracketed = Claim(
    "spikes/eq-6.6",
    title="δ^Pred, bracketed as printed, vanishes unless a neuron changes sign",
    source="(6.6)",
    cites=["spikes/eq-6.4"],
    forall=positive_step,
    assume=[after_positive.keeps_signs],
    show=Eq(printed_error, 0),
    starts=[_gentle],
    expect="refuted",
    finding="typo",
    note="A bracket is misplaced: the new outer weight has to multiply all three terms, not only the last.",
)

error_comes_from_sign_changes = Claim(
    "spikes/eq-6.6.repaired",
    title="With the outer weight on the whole bracket, δ^Pred vanishes unless a neuron changes sign",
    source="(6.6)",
    cites=["spikes/eq-6.4"],
    forall=positive_step,
    assume=[after_positive.keeps_signs],
    show=Eq(prediction_error, 0),
    expect="proved",
)

other_prediction_loses = Claim(
    "spikes/eq-6.8.prediction",
    title="μ⁻ changes by −δ^Pred μ⁺",
    source="(6.8), first line",
    cites=["spikes/eq-6.4", "spikes/eq-6.6"],
    forall=positive_step,
    show=Eq(after_positive.prediction(-1), before.prediction(-1) - prediction_error),
    starts=[_flipping],
    expect="refuted",
    finding="typo",
    note="The sign is wrong, with the bracket of (6.6) corrected. It shows only when a neuron changes sign.",
)

other_prediction_gains = Claim(
    "spikes/eq-6.8.prediction.repaired",
    title="μ⁻ changes by +δ^Pred μ⁺",
    source="(6.8), first line",
    cites=["spikes/eq-6.4", "spikes/eq-6.6"],
    forall=positive_step,
    show=Eq(after_positive.prediction(-1), before.prediction(-1) + prediction_error),
    at=[_flipping, _mixed],
    expect="proved",
)

_handed_over = Eq(after_positive.kernel(-1), before.kernel(-1) + kernel_error)
other_kernel_gains = Claim(
    "spikes/eq-6.8.kernel",
    title="λ⁻ gains what λ⁺ loses by neurons switching off",
    source="(6.8), second line",
    cites=["spikes/eq-6.4", "spikes/eq-6.5.kernel"],
    forall=positive_step,
    show=_handed_over,
    starts=[{n: 1, w: [1], a: [2], s_i: 1, eta: Rational(1, 4)}],
    expect="refuted",
    finding="missing hypothesis",
    note="This fails only when a weight lands exactly on 0. (6.7) counts that neuron, but by (6.2) it "
    "belongs to neither kernel.",
)

other_kernel_gains_off_the_kink = Claim(
    "spikes/eq-6.8.kernel.repaired",
    title="λ⁻ gains what λ⁺ loses by neurons switching off, if none of them lands on 0",
    source="(6.8), second line",
    cites=["spikes/eq-6.4", "spikes/eq-6.5.kernel"],
    forall=positive_step,
    assume=[ForAll(r, Integer.closed(0, n - 1), (w[r] <= 0) | Ne(after_positive.inner(r), 0))],
    show=_handed_over,
    at=[_flipping, _mixed],
    expect="proved",
)
