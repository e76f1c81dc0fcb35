"""The 2 × 2 problem of Appendix C: H = diag(κ, 1) with κ > 1, and its two starts."""

from theorems.lens.model import GD, PolarGD
from verify.math import (
    Held,
    Rational,
    Real,
    diag,
    eye,
    sqrt,
    symbols,
)

kappa = symbols("kappa")
H = diag(kappa, 1)

ill_conditioned = {kappa: Real.above(1)}
conditions = [{kappa: Rational(11, 10)}, {kappa: 4}, {kappa: 10}]


def advantage(X: Held, at: str) -> Held:
    """How much more PolarGD gains than GD."""
    return PolarGD(H, X, at).decrease - GD(H, X, at).decrease


identity, skewed = eye(2), diag(1, sqrt(kappa))
