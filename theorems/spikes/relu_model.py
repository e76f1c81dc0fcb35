"""The ReLU network of Section 6, and one step of SGD on it, from first principles.

F(x) = Σ aᵣ σ(wᵣ x)/√n with σ(z) = max(z, 0), whose slope at 0 is taken as 0, as in (6.4). The step descends
F(s)²/2 on an input s of either sign. Every quantity is also measured on a real network.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from theorems.spikes import relu_simulators
from theorems.spikes.model import eta, n, s_i
from verify.math import (
    Eq,
    ForAll,
    Held,
    Integer,
    Max,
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
r, _q, _l, _u = symbols("r q l u")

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
    inputs: tuple[Held, ...]
    mark: str = ""

    def output(self, x: Any, name: str = "F") -> Held:
        """F(x) of (6.1)."""
        index = _q if self.mark else _l
        definition = Sum(self.outer(index) * relu(self.inner(index) * x), (index, 0, n - 1)) / sqrt(n)
        return quantity(name + self.mark, definition, measure=relu_simulators.output, of=(x, *self.inputs))

    def tangent_kernel(self, x: Any, y: Any, name: str = "K") -> Held:
        """∇F(x)·∇F(y)."""
        left, right = (gradient(self.inner(_q), self.outer(_q), z) for z in (x, y))
        definition = Sum(left[0] * right[0] + left[1] * right[1], (_q, 0, n - 1)) / n
        inputs = (x, y, *self.inputs)
        return quantity(name + self.mark, definition, measure=relu_simulators.tangent_kernel, of=inputs)

    @property
    def keeps_signs(self) -> Held:
        """Every inner weight has the sign that it had before."""
        return ForAll(r, Integer.closed(0, n - 1), Eq(sign(self.inner(r)), sign(w[r])))

    def prediction(self, side: int) -> Held:
        """μ⁺ or μ⁻."""
        return self.output(side, r"{\mu^+}" if side > 0 else r"{\mu^-}")

    def kernel(self, side: int) -> Held:
        """λ⁺ or λ⁻."""
        return self.tangent_kernel(side, side, r"{\lambda^+}" if side > 0 else r"{\lambda^-}")


before = Layers(lambda q: w[q], lambda q: a[q], (w, a))
step_size = eta * Sum(a[_u] * relu(w[_u] * s_i), (_u, 0, n - 1)) / n
after = Layers(
    lambda q: w[q] - step_size * gradient(w[q], a[q], s_i)[0],
    lambda q: a[q] - step_size * gradient(w[q], a[q], s_i)[1],
    (w, a, s_i, eta),
    "'",
)

# The same step for s > 0, as (6.4) writes it.
_along = eta / sqrt(n) * before.prediction(1) * s_i**2
after_positive = Layers(
    lambda q: w[q] - _along * a[q] * indicator(w[q] > 0),
    lambda q: a[q] - _along * relu(w[q]),
    after.inputs,
    "'",
)

# The r-th neuron after the step.
w_next = quantity("w_r'", after.inner(r), measure=relu_simulators.inner_weight, of=(r, *after.inputs))
a_next = quantity("a_r'", after.outer(r), measure=relu_simulators.outer_weight, of=(r, *after.inputs))
