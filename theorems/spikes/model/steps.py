"""Steps of the recursion (1.12), from a state (μ, λ) whose kernel has not risen, on the jth input."""

from typing import Any

from theorems.spikes.dynamics import network_runs
from theorems.spikes.model import (
    data,
    data_1_19,
    eta,
    lam,
    lam0,
    m,
    mu,
    multiplier,
    n,
    setting,
)
from verify.math import (
    Held,
    Integer,
    Matrix,
    Real,
    dec,
    hold,
    iterate,
    quantity,
    symbols,
)

j = symbols("j")

# A step on the j-th input, from a state whose kernel has not risen above its starting value.
state = {n: Integer.at_least(1), mu: Real, lam: Real.closed(0, lam0)}
sampled = {**setting, **state, j: Integer.closed(0, m - 1)}

# Steps on either input from a large prediction, in networks that are narrow enough to be built.
narrow_spikes = [
    {**data_1_19.point(), eta: 1, lam0: dec("1.4"), n: 4, mu: 1, lam: dec("1.35"), j: 0},
    {**data_1_19.point(), eta: dec("0.5"), lam0: 3, n: 9, mu: -3, lam: dec("2.95"), j: 1},
]

a_minus = data.least(lambda square: 4 * square - eta * lam0 * square**2)
a_plus = data.greatest(lambda square: 4 * square)


def trajectory(s: Any, eta: Any, width: Any, start: Any, kernel: Any, time: Any) -> Held:
    """The vector (μ, λ) after some steps of (1.12) on the one input s."""
    square = hold(s) ** 2

    def step(state: Held) -> Held:
        mu, lam = state[0], state[1]
        change = mu**2 * eta / width * (eta * lam * square**2 - 4 * square)
        return Matrix([multiplier(mu, lam, square, eta, width) * mu, lam + change])

    definition, inputs = iterate(step, Matrix([start, kernel]), time), (s, eta, width, start, kernel, time)
    return quantity(r"(\mu, \lambda)", definition, measure=network_runs.trained_state, of=inputs)
