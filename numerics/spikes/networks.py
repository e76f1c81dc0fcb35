"""The width-n networks F(s) = Σ aᵣ φ(wᵣ s) / √n of (1.3), trained on the loss F(s)² / 2.

Everything here comes from the gradient of F, never from the closed recursion. Only field operations
and, for ReLU, comparisons are used, so weights may be Fractions, mpmath numbers at any precision or
floats. Linear networks also take SymPy expressions and balls. If each weight is a NumPy array, as many
networks step at once, on one input or on one for each.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any, Literal, Self

from numerics.errors import InputError


def _dot(xs: Iterable[Any], ys: Iterable[Any]) -> Any:
    return reduce(add, map(mul, xs, ys))


@dataclass(frozen=True)
class Network:
    """Inner weights `w`, outer weights `a` and the activation φ, where ReLU has slope 0 at 0.

    >>> net = Network((1, 2, 0, 1), (1, 0, 1, -2)).step(1, eta=Fraction(1, 2))
    >>> net.prediction(), net.kernel()
    (Fraction(31, 128), Fraction(187, 64))
    """

    w: Sequence[Any]
    a: Sequence[Any]
    activation: Literal["linear", "relu"] = "linear"

    def __post_init__(self) -> None:
        if len(self.w) != len(self.a) or len(self.w) == 0:
            raise InputError(f"w and a have lengths {len(self.w)} and {len(self.a)}; give one n ≥ 1 of each")
        if self.activation not in ("linear", "relu"):
            raise InputError(f"the activation is {self.activation!r}; give 'linear' or 'relu'")
        for layer in ("w", "a"):
            # Dividing Python integers would silently give floats.
            weights = tuple(Fraction(x) if isinstance(x, int) else x for x in getattr(self, layer))
            object.__setattr__(self, layer, weights)

    @property
    def width(self) -> int:
        """The number n of neurons."""
        return len(self.w)

    def _slopes(self, s: Any) -> list[Any]:
        """For each neuron, the derivative of φ(ws) in w. For both activations φ(ws) is w times that."""
        return [s if self.activation == "linear" else s * (w * s > 0) for w in self.w]

    def unscaled_output(self, s: Any = 1) -> Any:
        """√n F(s), which is rational at every width."""
        return _dot(self.a, map(mul, self.w, self._slopes(s)))

    def unscaled_gradient(self, s: Any = 1) -> list[Any]:
        """√n ∇F(s): the derivatives in w, then those in a."""
        slopes = self._slopes(s)
        return [*map(mul, self.a, slopes), *map(mul, self.w, slopes)]

    def prediction(self, s: Any = 1) -> Any:
        """F(s): μ or μ⁺ at s = 1, and μ⁻ at s = −1. Rational weights need a square width."""
        output, root = self.unscaled_output(s), math.isqrt(self.width)
        if root * root == self.width:
            return output / root
        if isinstance(output, Fraction):
            raise InputError(f"√{self.width} is irrational; use a square width, or unscaled_output")
        one = output**0
        return output / (one * self.width) ** (one / 2)

    def loss(self, s: Any = 1) -> Any:
        """F(s)² / 2, the loss on an input with label 0."""
        output = self.unscaled_output(s)
        return output * output / (2 * self.width)

    def kernel(self, x: Any = 1, y: Any = None) -> Any:
        """The tangent kernel ∇F(x)·∇F(y), with y = x by default: λ or λ⁺ at 1, and λ⁻ at −1."""
        gradient = self.unscaled_gradient(x)
        return _dot(gradient, gradient if y is None else self.unscaled_gradient(y)) / self.width

    def step(self, s: Any, *, eta: Any) -> Self:
        """The network after one SGD step on the input `s`. ReLU neurons may change sign."""
        return self.batch_step([s], [1], eta=eta)

    def batch_step(self, inputs: Sequence[Any], weights: Sequence[Any], *, eta: Any) -> Self:
        """The network after one gradient step on the loss Σ pᵢ F(sᵢ)² / 2."""
        parameters = [*self.w, *self.a]
        for s, p in zip(inputs, weights, strict=True):
            # The loss has gradient F ∇F, in which the two factors 1/√n meet. F is linear in a.
            gradient = self.unscaled_gradient(s)
            size = _dot(self.a, gradient[self.width :]) * (eta * p) / self.width
            parameters = [x - size * g for x, g in zip(parameters, gradient, strict=True)]
        return type(self)(parameters[: self.width], parameters[self.width :], self.activation)
