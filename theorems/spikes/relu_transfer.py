"""A spike on one side of a ReLU network can sharpen the other. Source: Theorem 2(b), last sentence.

The example has two neurons, whose weights are the state Θ = (w₀, w₁, a₀, a₁), and η = 1.
"""

from theorems.spikes.dynamics import relu_simulators
from theorems.spikes.model.relu import gradient, relu
from theorems.spikes.model.sides import (
    Signed,
)
from verify import Claim
from verify.math import (
    Abs,
    And,
    Held,
    Matrix,
    dec,
    iterate,
    quantity,
    total,
)

data = Signed(("1", "0.5", "-1"), ("0.1", "0.6", "0.3"))
positive, negative = data.side(1), data.side(-1)
w, a = [dec("2.8"), -1], [dec("0.0055"), dec("0.01")]
STEPS = 7


def step(state: Held) -> Held:
    """SGD on the input 1."""
    size = total(state[2 + r] * relu(state[r]) for r in (0, 1)) / 2
    slopes = [gradient(state[r], state[2 + r], 1) for r in (0, 1)]
    return Matrix([state[2 * layer + r] - size * slopes[r][layer] for layer in (0, 1) for r in (0, 1)])


def kernel(state: Held, side: int) -> Held:
    """λ⁺ or λ⁻: the squared gradient at the input 1 or −1."""
    return total(g**2 for r in (0, 1) for g in gradient(state[r], state[2 + r], side)) / 2


before = Matrix([*w, *a])
after = quantity(
    r"\Theta",
    iterate(step, before, STEPS),
    measure=relu_simulators.trained,
    of=(Matrix(w), Matrix(a), 1, 1, STEPS),
)
w_biased = [Abs(a[r]) <= Abs(w[r]) for r in (0, 1)]

spike_hands_over_curvature = Claim(
    "spikes/theorem-2.b.transfer",
    title="With both sides deflationary, a spike can lower one kernel by order 1/η and raise the other",
    source="Theorem 2(b), last sentence",
    note="An example: s = (1, 1/2, −1) with p = (0.1, 0.6, 0.3), η = 1, two neurons and a run of the input "
    "1. Copies of the neurons give it at larger widths, and dividing the weights by √η at any step size.",
    cites=["spikes/eq-6.5.kernel", "spikes/eq-6.8.kernel"],
    show=And(
        *w_biased,
        positive.deflationary(kernel(before, 1), 1),
        negative.drift(kernel(before, -1), 1) < 0,
        kernel(before, -1) < negative.maximal(1),
        kernel(after, 1) < kernel(before, 1) - 1,
        kernel(after, -1) > kernel(before, -1) + 1,
    ),
    expect="proved",
)
