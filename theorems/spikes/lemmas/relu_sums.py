"""Sums over the neurons of a ReLU network after a step of any size h: the algebra behind Section 6.

In SGD the size is itself a sum over the neurons. These lemmas leave it free, so each holds term by term.
"""

from theorems.spikes.model import s_i
from theorems.spikes.model.relu import before, moved_positive, relu, weights
from verify import Claim
from verify.math import Eq, Real, symbols

h = symbols("h")
sized = {**weights, h: Real}
positive = moved_positive(h)
output, kernel = before.output_sum(1), before.kernel_sum(1, 1)

output_sum_after_a_step = Claim(
    "spikes/eq-6.5.prediction.sum",
    title="The sum in μ⁺ after a step of any size on a positive input",
    source="(6.5), first line",
    forall=sized,
    show=Eq(positive.output_sum(1), (1 + h**2) * output - h * kernel + positive.prediction_error_sum),
    expect="proved",
)

kernel_sum_after_a_step = Claim(
    "spikes/eq-6.5.kernel.sum",
    title="The sum in λ⁺ after a step of any size on a positive input",
    source="(6.5), second line",
    forall=sized,
    show=Eq(positive.kernel_sum(1, 1), (1 + h**2) * kernel - 4 * h * output - positive.kernel_error_sum),
    expect="proved",
    auxiliary=True,
)

other_kernel_sum_after_a_step = Claim(
    "spikes/eq-6.8.kernel.sum",
    title="The sum in λ⁻ after a step of any size on a positive input, if no neuron lands on 0",
    source="(6.8), second line",
    forall=sized,
    assume=[positive.avoids_the_kink],
    show=Eq(positive.kernel_sum(-1, -1), before.kernel_sum(-1, -1) + positive.kernel_error_sum),
    expect="proved",
)

output_splits = Claim(
    "spikes/proposition-6.2.output",
    title="The output on any input is max(s, 0) μ⁺ + max(−s, 0) μ⁻",
    source="(6.1), (6.2)",
    forall={**weights, s_i: Real},
    show=Eq(before.output_sum(s_i), relu(s_i) * output + relu(-s_i) * before.output_sum(-1)),
    expect="proved",
    auxiliary=True,
)
