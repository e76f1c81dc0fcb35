"""The factors b⁺ and b⁻ of Section 2, which bracket a step while μ is moderate and λ within ε of λ₀."""

from theorems.spikes.model import (
    M,
    data,
    data_1_19,
    data_1_30,
    eta,
    lam,
    lam0,
    lower_factor,
    mu,
    mu0,
    multiplier,
    n,
    s_i,
    setting,
    upper_factor,
)
from verify.math import (
    Abs,
    Held,
    Integer,
    Real,
    dec,
    log,
    oo,
    quantity,
    root,
    sqrt,
    symbols,
)

epsilon, kappa, t = symbols("epsilon kappa t")


def b_minus(square: Held) -> Held:
    return lower_factor(square, epsilon, kappa)


def b_plus(square: Held) -> Held:
    return upper_factor(square, epsilon, kappa)


def true_factor(square: Held) -> Held:
    return Abs(multiplier(mu, lam, square))


def tilted_mass(power: Held) -> Held:
    """The normaliser ρ of the law (4.16)."""
    return data.mean(lambda x: true_factor(x) ** power)


def tilted_logarithm(power: Held) -> Held:
    """ρ times the mean change of log |μ| under that law."""
    return data.mean(lambda x: true_factor(x) ** power * log(true_factor(x)))


shifted = {**setting, epsilon: Real.above(0), kappa: Real.above(0)}
state = {n: Integer.at_least(1), mu: Real, lam: Real.closed(lam0 - epsilon, lam0)}
near_the_start = {**dict.fromkeys((eta, lam0, epsilon, kappa), Real.above(0)), **state, s_i: Real}
moderate = Abs(mu) <= kappa * sqrt(n / eta)

theta_minus = quantity(r"\vartheta_-", root(data.mean(lambda x: b_plus(x) ** t) - 1, (t, 0, oo)))
theta_plus = quantity(r"\vartheta_+", root(data.mean(lambda x: b_minus(x) ** t) - 1, (t, 0, oo)))
climb = {**shifted, n: Integer.at_least(1), mu0: Real, M: Real.closed(Abs(mu0), kappa * sqrt(n / eta))}

_shifts = {epsilon: dec("0.001"), kappa: dec("0.01")}
two_points = {**data_1_19.point(), **_shifts, eta: 1, lam0: dec("1.4")}
three_points = {**data_1_30.point(), **_shifts, eta: dec("0.25"), lam0: dec("10.4")}
