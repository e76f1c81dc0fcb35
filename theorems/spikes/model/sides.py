"""A w-biased ReLU network as two sides, μ⁺ and μ⁻, which see the positive and the negative inputs.

Rates are followed along the powers 10ᵏ.
"""

from dataclasses import dataclass
from typing import Any

from theorems.spikes.model import Data, eta
from verify.math import (
    Abs,
    Matrix,
    Real,
    dec,
    hold,
    symbols,
)

k = symbols("k")
mu_plus, mu_minus, lam_plus, lam_minus = symbols("mu_plus mu_minus lambda_plus lambda_minus")


@dataclass(frozen=True)
class Signed:
    """Inputs of either sign and their probabilities, as decimal strings."""

    inputs: tuple[str, ...]
    weights: tuple[str, ...]

    def side(self, sign: int) -> Data:
        """The data max(±s, 0)."""
        kept = [dec(x) if x.startswith("-") == (sign < 0) else 0 for x in self.inputs]
        return Data.of(kept, self.weights)

    def setup(self, width: Any, start: Any = mu_plus) -> tuple[Any, ...]:
        """The network as `network_runs` takes it."""
        law = (Matrix([dec(x) for x in column]) for column in (self.inputs, self.weights))
        return *law, eta, width, Matrix([start, mu_minus]), Matrix([lam_plus, lam_minus])


pair = Signed(("1", "-1"), ("0.5", "0.5"))
mixed = Signed(("1", "1.3", "-1", "-1.3"), ("0.3", "0.3", "0.25", "0.15"))
plus, minus = mixed.side(1), mixed.side(-1)
MIXED = "s = (1, 1.3, −1, −1.3) with p = (0.3, 0.3, 0.25, 0.15)"

kernels = dict.fromkeys((eta, lam_plus, lam_minus), Real.above(0))
started = {**kernels, mu_plus: Real, mu_minus: Real}
moving = Abs(mu_plus * mu_minus) > 0
scale = hold(10) ** k

# Both sides have G < 0, and with it a Cramér exponent.
both_deflationary = [moving, plus.deflationary(lam_plus), minus.deflationary(lam_minus)]
exponent_plus, exponent_minus = plus.exponent(lam_plus), minus.exponent(lam_minus)
calm_start = {eta: dec("0.5"), lam_plus: dec("2.8"), lam_minus: dec("2.8"), mu_plus: 1, mu_minus: -2}
