"""The real Newton–Schulz iteration and damped polar factor."""

from typing import Any

from numerics import polar
from verify.simulate import Lab


def real_iteration(lab: Lab, G: Any, a: Any, b: Any, c: Any) -> Any:
    return polar.newton_schulz(G, zip(a, b, c, strict=True), normalise=False)


def real_damping(lab: Lab, G: Any, damping: Any) -> Any:
    return polar.damped_polar(G, damping)
