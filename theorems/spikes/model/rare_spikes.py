"""Runs from (μ₀, λ₀) at the widths n = 10ᵏη, with the hypotheses under which a spike is rare."""

from theorems.spikes.dynamics import experiments
from theorems.spikes.model import (
    all_drawn,
    data,
    data_1_19,
    data_1_30,
    eta,
    lam0,
    mu0,
    setting,
)
from verify.math import (
    Abs,
    Ne,
    Rational,
    Real,
    dec,
    hold,
    measured,
    symbols,
)

k, kappa, epsilon, R = symbols("k kappa epsilon R")
run = (*data.inputs, eta, lam0)
started = {**setting, mu0: Real}
hypotheses = [all_drawn, data.deflationary(), Ne(mu0, 0)]

scale = hold(10) ** k
width = eta * scale

# Each has a step size of its own.
two_points = {**data_1_19.point(), eta: 1, lam0: dec("1.4"), mu0: 1}
three_points = {**data_1_30.point(), eta: Rational(1, 4), lam0: dec("10.4"), mu0: dec("-0.3")}


# R is n/(ηM²), at the level M = 2|μ₀|.
slow_escape = measured(
    r"P(\tau_{\lambda_0 - \epsilon} < \tau_M)",
    measure=experiments.chance_of_slow_escape,
    of=(*run, 4 * R * eta * mu0**2, mu0, 2 * Abs(mu0), epsilon),
)
