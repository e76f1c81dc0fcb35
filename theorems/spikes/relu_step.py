"""One step of a ReLU network on a positive input, sign changes included. Source: (6.4) to (6.8).

The error terms are those of the step at hand; the paper indexes them by t in their definitions and by t + 1
in their uses. δ^Pred is always multiplied by μ⁺, so the product is used, which is defined at μ⁺ = 0 too.
"""

from theorems.spikes.lemmas import relu_sums
from theorems.spikes.model import eta, n, s_i
from theorems.spikes.model.relu import (
    a,
    a_next,
    after_positive,
    before,
    mu_plus,
    neuron,
    over_neurons,
    positive_size,
    positive_step,
    r,
    w,
    w_next,
)
from verify import Claim
from verify.math import And, Eq, Held, Rational, sqrt

lam_plus, new = before.kernel(1), after_positive

weights_follow_the_gradient = Claim(
    "spikes/eq-6.4",
    title="On a positive input only the neurons with w > 0 move, as in the linear model",
    source="(6.4)",
    cites=["spikes/eq-6.2"],
    forall={**positive_step, **neuron},
    show=And(Eq(w_next, new.inner(r)), Eq(a_next, new.outer(r))),
    expect="proved",
)


printed_error = over_neurons(lambda q: new.rise(q) - new.linear_rise(q) * new.outer(q)) / sqrt(n)
prediction_error, kernel_error = new.prediction_error_sum / sqrt(n), new.kernel_error_sum / n
_size = {relu_sums.h: positive_size}

_gentle = {n: 1, w: [1], a: [Rational(1, 2)], s_i: 1, eta: Rational(1, 10)}
_flipping = {n: 1, w: [1], a: [1], s_i: 1, eta: Rational(3, 2)}
_mixed = {n: 3, w: [1, 2, -1], a: [3, 1, 2], s_i: Rational(3, 2), eta: Rational(1, 5)}


def prediction_update(coefficient: int) -> Held:
    factor = 1 - coefficient * eta * lam_plus * s_i**2 + eta**2 * mu_plus**2 * s_i**4 / n
    return Eq(new.prediction(1), factor * mu_plus + prediction_error)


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
    uses=[(relu_sums.output_sum_after_a_step, _size)],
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
    show=And(Eq(new.kernel(1), lam_plus + _kernel_change - kernel_error), kernel_error >= 0),
    uses=[(relu_sums.kernel_sum_after_a_step, _size)],
    at=[_gentle, _flipping, _mixed],
    expect="proved",
)

error_as_bracketed = Claim(
    "spikes/eq-6.6",
    title="δ^Pred, bracketed as printed, vanishes unless a neuron changes sign",
    source="(6.6)",
    cites=["spikes/eq-6.4"],
    forall=positive_step,
    assume=[new.keeps_signs],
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
    assume=[new.keeps_signs],
    show=Eq(prediction_error, 0),
    expect="proved",
)

other_prediction_loses = Claim(
    "spikes/eq-6.8.prediction",
    title="μ⁻ changes by −δ^Pred μ⁺",
    source="(6.8), first line",
    cites=["spikes/eq-6.4", "spikes/eq-6.6"],
    forall=positive_step,
    show=Eq(new.prediction(-1), before.prediction(-1) - prediction_error),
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
    show=Eq(new.prediction(-1), before.prediction(-1) + prediction_error),
    at=[_flipping, _mixed],
    expect="proved",
)

_handed_over = Eq(new.kernel(-1), before.kernel(-1) + kernel_error)
other_kernel_gains = Claim(
    "spikes/eq-6.8.kernel",
    title="λ⁻ gains what λ⁺ loses by neurons switching off",
    source="(6.8), second line",
    cites=["spikes/eq-6.4", "spikes/eq-6.5.kernel"],
    forall=positive_step,
    show=_handed_over,
    starts=[{n: 1, w: [1], a: [2], s_i: 1, eta: Rational(1, 4)}],
    expect="refuted",
    finding="wording",
    note="This fails only when a weight lands exactly on 0. (6.7) counts that neuron, but by (6.2) it "
    "belongs to neither kernel. The paper leaves the slope at 0 free; counting such a neuron in λ⁻, "
    "against the strict inequality of (6.2), also repairs it.",
)

other_kernel_gains_off_the_kink = Claim(
    "spikes/eq-6.8.kernel.repaired",
    title="λ⁻ gains what λ⁺ loses by neurons switching off, if none of them lands on 0",
    source="(6.8), second line",
    cites=["spikes/eq-6.4", "spikes/eq-6.5.kernel"],
    forall=positive_step,
    assume=[new.avoids_the_kink],
    show=_handed_over,
    uses=[(relu_sums.other_kernel_sum_after_a_step, _size)],
    at=[_flipping, _mixed],
    expect="proved",
)
