"""The ReLU network of Section 6, and one step of SGD on it, from first principles.

F(x) = Σ aᵣ σ(wᵣ x)/√n with σ(z) = max(z, 0), whose slope at 0 is taken as 0, as in (6.4). The step descends
F(s)²/2 on an input s of either sign. Every quantity is also measured on a real network.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from theorems.spikes.dynamics import relu_simulators
from theorems.spikes.model import eta, n, s_i
from verify.math import (
    Eq,
    ForAll,
    Held,
    Integer,
    Max,
    Ne,
    Real,
    Sum,
    Vectors,
    indicator,
    quantity,
    sign,
    sqrt,
    symbols,
    vector,
)

w, a = vector("w", n), vector("a", n)
r, _q, _l = symbols("r q l")

weights = {n: Integer.at_least(1), w: Vectors(n), a: Vectors(n)}
any_step = {**weights, eta: Real.above(0), s_i: Real}
positive_step = {**any_step, s_i: Real.above(0)}
neuron = {r: Integer.closed(0, n - 1)}


def relu(z: Any) -> Held:
    return Max(z, 0)


def over_neurons(term: Callable[[Held], Held]) -> Held:
    return Sum(term(_q), (_q, 0, n - 1))


def gradient(inner: Held, outer: Held, x: Any) -> tuple[Held, Held]:
    """The derivatives of a neuron's a σ(wx) in w and in a."""
    return outer * indicator(inner * x > 0) * x, relu(inner * x)


@dataclass(frozen=True, eq=False)
class Layers:
    """The weights of each neuron, and what a simulator needs to build the network."""

    inner: Callable[[Held], Held]
    outer: Callable[[Held], Held]
    inputs: tuple[Held, ...] = ()
    mark: str = "'"

    def output_sum(self, x: Any) -> Held:
        """√n F(x)."""
        index = _q if self.mark else _l
        return Sum(self.outer(index) * relu(self.inner(index) * x), (index, 0, n - 1))

    def kernel_sum(self, x: Any, y: Any) -> Held:
        """n ∇F(x)·∇F(y)."""
        left, right = (gradient(self.inner(_q), self.outer(_q), z) for z in (x, y))
        return Sum(left[0] * right[0] + left[1] * right[1], (_q, 0, n - 1))

    def tangent_kernel(self, x: Any, y: Any, name: str = "K") -> Held:
        """∇F(x)·∇F(y)."""
        definition, inputs = self.kernel_sum(x, y) / n, (x, y, *self.inputs)
        return quantity(name + self.mark, definition, measure=relu_simulators.tangent_kernel, of=inputs)

    def prediction(self, side: int) -> Held:
        """μ⁺ or μ⁻, the output at 1 or −1."""
        name, definition = r"{\mu^+}" if side > 0 else r"{\mu^-}", self.output_sum(side) / sqrt(n)
        return quantity(name + self.mark, definition, measure=relu_simulators.output, of=(side, *self.inputs))

    def kernel(self, side: int) -> Held:
        """λ⁺ or λ⁻."""
        return self.tangent_kernel(side, side, r"{\lambda^+}" if side > 0 else r"{\lambda^-}")

    def rise(self, q: Held) -> Held:
        """How much a neuron's activation has changed."""
        return relu(self.inner(q)) - relu(w[q])

    def linear_rise(self, q: Held) -> Held:
        """The same, to first order."""
        return indicator(w[q] > 0) * (self.inner(q) - w[q])

    @property
    def prediction_error_sum(self) -> Held:
        """The sum in (6.6), with the outer weight on the whole bracket."""
        return over_neurons(lambda q: (self.rise(q) - self.linear_rise(q)) * self.outer(q))

    @property
    def kernel_error_sum(self) -> Held:
        """The sum in (6.7)."""
        inner, outer = self.inner(_q), self.outer(_q)
        return Sum((outer**2 + inner**2) * indicator((w[_q] > 0) & (inner <= 0)), (_q, 0, n - 1))

    @property
    def keeps_signs(self) -> Held:
        """Every inner weight has the sign that it had before."""
        return ForAll(r, neuron[r], Eq(sign(self.inner(r)), sign(w[r])))

    @property
    def avoids_the_kink(self) -> Held:
        """No positive inner weight has become 0."""
        return ForAll(r, neuron[r], (w[r] <= 0) | Ne(self.inner(r), 0))


def moved(size: Held, *inputs: Held) -> Layers:
    """After a step of this size against the gradient of √n F(s)."""
    return Layers(
        lambda q: w[q] - size * gradient(w[q], a[q], s_i)[0],
        lambda q: a[q] - size * gradient(w[q], a[q], s_i)[1],
        inputs,
    )


def moved_positive(size: Held, *inputs: Held) -> Layers:
    """The same for s > 0 as (6.4) writes it, with s absorbed in the size."""
    return Layers(
        lambda q: w[q] - size * a[q] * indicator(w[q] > 0), lambda q: a[q] - size * relu(w[q]), inputs
    )


before = Layers(lambda q: w[q], lambda q: a[q], (w, a), "")
step_size, positive_size = eta * before.output_sum(s_i) / n, eta / sqrt(n) * before.prediction(1) * s_i**2
after, after_positive = moved(step_size, w, a, s_i, eta), moved_positive(positive_size, w, a, s_i, eta)

# The r-th neuron after the step.
w_next = quantity("w_r'", after.inner(r), measure=relu_simulators.inner_weight, of=(r, *after.inputs))
a_next = quantity("a_r'", after.outer(r), measure=relu_simulators.outer_weight, of=(r, *after.inputs))

mu_plus = before.prediction(1)
