"""The linear network of (1.3) and (1.4), by its inner weights w and outer weights a."""

from typing import Any

from theorems.spikes.dynamics import simulators
from theorems.spikes.model import (
    eta,
    lam0,
    mu0,
    n,
    p,
    s,
)
from verify.math import (
    Held,
    Integer,
    Matrix,
    Vectors,
    dot,
    quantity,
    sqrt,
    vector,
)

w, a = vector("w", n), vector("a", n)


def output(w: Held, a: Held, s: Any) -> Held:
    """F of (1.3) with the linear activation."""
    return dot(a, s * w) / sqrt(n)


def prediction(w: Held, a: Held) -> Held:
    """μ of (1.4)."""
    return quantity(r"\mu", dot(a, w) / sqrt(n), measure=simulators.network_prediction, of=(w, a))


def kernel(w: Held, a: Held) -> Held:
    """λ of (1.4)."""
    return quantity(r"\lambda", (dot(w, w) + dot(a, a)) / n, measure=simulators.network_kernel, of=(w, a))


weights = {n: Integer.at_least(1), w: Vectors(n), a: Vectors(n)}


def setup(width: Any, start: Any = mu0) -> tuple[Any, ...]:
    """A linear network on any data, as `network_runs` takes it."""
    return s, p, eta, width, Matrix([start]), Matrix([lam0])
