"""The collapse of a large spike, in Section 5: the inputs that bring it about, and the kernel after it."""

from typing import Any

from theorems.spikes.model import (
    Data,
    eta,
    lam,
    mu,
    n,
    s_i,
)
from verify.math import (
    And,
    Held,
    Integer,
    Real,
    dec,
    exp,
    symbols,
)

zeta, g = symbols("zeta g")
one_input = Data.of([1], [1])


def after_collapse(kernel: Held, square: Held, exponent: Any, step: Any = eta) -> Held:
    """A member of the set in (5.2), where the exponent is G/2."""
    x = step * kernel * square
    return kernel - (4 - x) * (x - 1) / (step * square) * (1 - exp(-exponent))


def collapses(square: Held, drift: Any, step: Any = eta) -> Held:
    """The input is in the set (5.8), at the state (μ, λ)."""
    x = step * lam * square
    return And(1 - x < 0, mu**2 * step**2 * square**2 / n >= (1 - exp(-drift / 2)) * (x - 1))


state = {n: Integer.at_least(1), mu: Real, lam: Real.above(0)}
any_drift = {**state, eta: Real.above(0), s_i: Real, g: Real.at_least(0)}
subcritical = eta * lam * s_i**2 < 4

ONE_INPUT = "s = 1, η = 1, λ₀ = 3 and λ⁺ = 2.5"
lam_plus = dec("2.5")
