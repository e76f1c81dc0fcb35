"""The recursion (1.12) on independent inputs, left to run or stopped at T.

T is the first time that |μ| reaches M or the kernel falls below λ₀ − ε, by (2.6) and (2.7).
"""

from collections.abc import Callable
from typing import Any

from theorems.spikes.model import M, eta, lam0, mu0, multiplier, n, p, s
from theorems.spikes.model.shifted import epsilon
from verify.math import Abs, And, Discrete, Exists, Held, Integer, P, Piecewise, noise, symbols, system

Step = Callable[[Any, Any, Any], tuple[Held, Held]]
time = symbols("tau")
inputs = Discrete(s, p)


def step(mu: Any, lam: Any, square: Any) -> tuple[Held, Held]:
    return multiplier(mu, lam, square) * mu, lam + mu**2 * eta / n * (eta * lam * square**2 - 4 * square)


def inside(mu: Any, lam: Any) -> Held:
    """The state is one before T."""
    return And(Abs(mu) < M, lam0 - epsilon <= lam)


def until_stopped(mu: Any, lam: Any, mu_next: Any, lam_next: Any) -> tuple[Held, Held]:
    going = inside(mu, lam)
    return Piecewise((mu_next, going), (mu, True)), Piecewise((lam_next, going), (lam, True))


def stopped_step(mu: Any, lam: Any, square: Any) -> tuple[Held, Held]:
    return until_stopped(mu, lam, *step(mu, lam, square))


def state(rule: Step, at: Any = time) -> tuple[Held, Held]:
    """(μ, λ) at a time of the run from (μ₀, λ₀)."""
    drawn = noise("input", inputs)
    mus, lams = system(lambda t, mu, lam: rule(mu, lam, drawn[t] ** 2), mu=mu0, lam=lam0)
    return mus[at], lams[at]


def ever(rule: Step, event: Callable[[Held, Held], Held]) -> Held:
    """The probability that the run is ever in a set of states."""
    return P(Exists(time, Integer.at_least(0), event(*state(rule))))
