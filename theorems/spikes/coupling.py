"""The factors of the coupled process in Step 2 of the proof of Theorem 5. Source: (5.14) to (5.19).

Several refutations use the one input s = 1 with η = 1 and λ₀ = 3. There G(λ) = log(λ − 1) increases from
λ⋆ = 2, λ_coll is 1 + √2, and so λ⁺ = 2.5 is allowed, with q₋ = G(2.5).
"""

from typing import Any

from theorems.spikes.model import Data, eta, factor, lam, lam0, m, mu, multiplier, n, p, realisable, s_i
from theorems.spikes.model.collapse import (
    ONE_INPUT,
    any_drift,
    collapses,
    g,
    lam_plus,
    one_input,
    state,
    subcritical,
    zeta,
)
from verify import Claim
from verify.math import (
    Abs,
    And,
    Eq,
    ForAll,
    Held,
    Integer,
    Min,
    Piecewise,
    Real,
    Simplex,
    Sum,
    Vectors,
    dec,
    exp,
    hold,
    symbols,
    vector,
)

q, delta, i = symbols("q delta i")
q_minus = one_input.drift(lam_plus, 1)


def b_bar(square: Held, drift: Any, step: Any = eta) -> Held:
    """(5.14)."""
    linear, true = factor(square, lam, step), Abs(multiplier(mu, lam, square, step))
    return Piecewise((linear, collapses(square, drift, step)), (Min(linear, true), True))


def bracketed(b: Held, square: Held, drift: Any, step: Any = eta) -> Held:
    return And(exp(-drift / 2) * factor(square, lam, step) <= b, b <= factor(square, lam, step))


_drift, _one = one_input.drift(lam, 1), hold(1)

discounted_factor_is_bracketed = Claim(
    "spikes/eq-5.16",
    title="b̃ lies between exp(−G/2) times the linear factor and that factor",
    source="(5.14)–(5.16)",
    special_case=ONE_INPUT,
    forall={**state, lam: Real.closed(lam_plus, 3)},
    assume=[realisable()],
    show=bracketed(exp(-q_minus / 4) * b_bar(_one, _drift, 1), _one, _drift, 1),
    starts=[{n: 10**6, mu: -674, lam: dec("2.806")}],
    expect="refuted",
    finding="typo",
    note="The bounds are those of b̄. b̃ is smaller by exp(−q₋/4), which (5.17) takes into account.",
)

plain_factor_is_bracketed = Claim(
    "spikes/eq-5.16.repaired",
    title="b̄ lies between exp(−G/2) times the linear factor and that factor",
    source="(5.14)–(5.16)",
    forall=any_drift,
    show=bracketed(b_bar(s_i**2, g), s_i**2, g),
    expect="proved",
)

infimum_from_the_zero = Claim(
    "spikes/eq-5.17",
    title="Half the infimum of G over [λ⋆, λ₀], less q₋/4, is q₋/4",
    source="(5.17)",
    special_case=f"{ONE_INPUT}, and only that it is no less",
    cites=["spikes/eq-5.16"],
    forall={zeta: Real.closed(2, 3)},
    show=one_input.drift(zeta, 1) / 2 - q_minus / 4 >= q_minus / 4,
    starts=[{zeta: 2}],
    expect="refuted",
    finding="typo",
    note="G vanishes at λ⋆, so that infimum is 0. It should run from λ⁺, where it is q₋ by (5.5).",
)

linear, bar = vector("u", m), vector("v", m)
_G = Sum(p[i] * linear[i], (i, 0, m - 1))
_coupled_drift = Sum(p[i] * (bar[i] - q / 4), (i, 0, m - 1))

infimum_from_the_target = Claim(
    "spikes/eq-5.17.repaired",
    title="While the kernel is in [λ⁺, λ₀], the log-drift of b̃ is at least G/2 − q₋/4 ≥ q₋/4",
    source="(5.17)",
    note="u and v hold the logarithms of the linear factors and of b̄, of which only (5.16) is used.",
    cites=["spikes/eq-5.16"],
    forall={m: Integer.at_least(1), p: Simplex(m), linear: Vectors(m), bar: Vectors(m), q: Real.above(0)}
    | {g: Real.at_least(q)},
    assume=[
        Eq(g, _G),
        ForAll(i, Integer.closed(0, m - 1), linear[i] - g / 2 <= bar[i]),
    ],
    show=And(_coupled_drift >= g / 2 - q / 4, g / 2 - q / 4 >= q / 4),
    hints=[Sum(p[i] * (bar[i] - linear[i] + g / 2), (i, 0, m - 1)) >= 0],
    expect="proved",
)

# The poles are at 1 and 4, so on [3.2, 3.5] the δ of (5.5) is 1/2. λ_coll is 3.168.
_near_a_pole, _delta, _top = Data.of([1, "0.5"], ["0.9", "0.1"]), dec("0.5"), dec("3.5")

floor_as_printed = Claim(
    "spikes/eq-5.18",
    title="Every linear factor is at least δ/(1 + δηλ₀)",
    source="(5.18), (5.19)",
    special_case="s = (1, 1/2), p = (0.9, 0.1), η = 1, λ₀ = 3.5 and λ⁺ = 3.2, for which δ = 1/2",
    forall={zeta: Real.closed(dec("3.2"), _top)},
    assume=[_near_a_pole.inflationary(zeta, 1), _near_a_pole.least(lambda x: Abs(zeta - 1 / x)) >= _delta],
    show=_near_a_pole.least(lambda square: factor(square, zeta, 1)) >= _delta / (1 + _delta * _top),
    starts=[{zeta: _top}],
    expect="refuted",
    finding="proof step",
    note="The two cases meet at δ/(δ + ηλ₀), which can be smaller. (5.19) also leaves out the discounts "
    "in b̃. Only the explicit exponent in the proof is affected.",
)

_floor, _b_tilde = delta / (delta + eta * lam0), exp(-q / 4) * b_bar(s_i**2, g)

floor_repaired = Claim(
    "spikes/eq-5.18.repaired",
    title="Every linear factor is at least c₁ = δ/(δ + ηλ₀), and b̃ lies between a discounted c₁ and 3",
    source="(5.18), (5.19)",
    cites=["spikes/eq-5.16"],
    forall={**any_drift, lam0: Real.at_least(lam), delta: Real.above(0), q: Real.above(0)},
    assume=[subcritical, delta <= eta * Abs(lam - 1 / (eta * s_i**2))],
    show=And(factor(s_i**2, lam) >= _floor, exp(-q / 4) * exp(-g / 2) * _floor <= _b_tilde, _b_tilde <= 3),
    hints=[factor(s_i**2, lam) >= _floor, bracketed(b_bar(s_i**2, g), s_i**2, g)],
    expect="proved",
)
