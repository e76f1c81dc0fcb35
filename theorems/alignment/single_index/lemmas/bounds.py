"""Two-sided bounds on numbers. They are written without |·|, so that a proof needs no cases."""

from typing import Any

from verify import Claim
from verify.math import Held, Real, symbols

x, y, X, Y = symbols("x y X Y")


def within(value: Held, bound: Any) -> Held:
    return (-bound <= value) & (value <= bound)


def products() -> Claim:
    return Claim(
        "alignment/lemma-1.product",
        forall={x: Real, y: Real, X: Real, Y: Real},
        assume=[within(x, X), within(y, Y)],
        show=within(x * y, X * Y),
    )
