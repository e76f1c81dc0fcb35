"""The width-n networks F(s) = Σ aᵣ φ(wᵣ s) / √n of (1.3), trained on the loss F(s)² / 2.

Everything here comes from the gradient of F, never from the closed recursion. Only field operations
and, for ReLU, comparisons are used, so weights may be Fractions, mpmath numbers at any precision or
floats. Linear networks also take SymPy expressions and balls.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from numerics.errors import InputError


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

    def _slope(self, z: Any) -> int:
        """φ′(z). Both activations satisfy φ(z) = φ′(z) z."""
        return 1 if self.activation == "linear" or z > 0 else 0

    def unscaled_output(self, s: Any = 1) -> Any:
        """√n F(s), which is rational at every width."""
        return sum(a * self._slope(w * s) * w * s for w, a in zip(self.w, self.a, strict=True))

    def unscaled_gradient(self, s: Any = 1) -> list[Any]:
        """√n ∇F(s): the derivatives in w, then those in a."""
        slopes = [self._slope(w * s) for w in self.w]
        in_w = [a * slope * s for a, slope in zip(self.a, slopes, strict=True)]
        return in_w + [w * slope * s for w, slope in zip(self.w, slopes, strict=True)]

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
        pairs = zip(self.unscaled_gradient(x), self.unscaled_gradient(x if y is None else y), strict=True)
        return sum(g * h for g, h in pairs) / self.width

    def step(self, s: Any, *, eta: Any) -> "Network":
        """The network after one SGD step on the input `s`. ReLU neurons may change sign."""
        return self.batch_step([s], [1], eta=eta)

    def batch_step(self, inputs: Sequence[Any], weights: Sequence[Any], *, eta: Any) -> "Network":
        """The network after one gradient step on the loss Σ pᵢ F(sᵢ)² / 2."""
        parameters = [*self.w, *self.a]
        for s, p in zip(inputs, weights, strict=True):
            # The loss has gradient F ∇F, in which the two factors 1/√n meet.
            size = self.unscaled_output(s) * eta * p / self.width
            parameters = [x - size * g for x, g in zip(parameters, self.unscaled_gradient(s), strict=True)]
        return Network(parameters[: self.width], parameters[self.width :], self.activation)
