"""Large spikes when G < 0, by a run of inputs that each raise |μ|. Source: Theorem 6 and its proof.

The kernel is to fall to a target, the λ of the paper, within the range (5.31). Here λ is the present kernel.
"""

from typing import Any

from theorems.spikes.dynamics import network_runs
from theorems.spikes.model import (
    M,
    all_drawn,
    data,
    data_1_19,
    data_1_30,
    eta,
    factor,
    in_other_units,
    lam,
    lam0,
    m,
    mu,
    mu0,
    multiplier,
    n,
    next_kernel,
    realisable,
    s,
    s_i,
    setting,
)
from theorems.spikes.model.network import setup
from theorems.spikes.model.steps import a_minus, a_plus, j, narrow_spikes, trajectory
from verify import Claim
from verify.math import (
    Abs,
    And,
    Eq,
    Held,
    Implies,
    Integer,
    Min,
    Rational,
    Real,
    bigO,
    dec,
    exp,
    indicator,
    log,
    measured,
    oo,
    quantity,
    sqrt,
    symbols,
)

delta, target, floor, t, N, K, c, beta, power = symbols("delta lambda_target M_minus t N K c beta alpha")

aimed = {**setting, delta: Real.above(0), target: Real.at_most(lam0)}
in_range = [data.catapult(), lam0 - delta * data.maximal() * Min(Rational(1, 4), a_minus / a_plus) <= target]
upper_level = sqrt(n * (lam0 - target) / (a_minus * eta))

share = quantity(r"p_{3\delta}", data.mean(lambda square: indicator(factor(square) > 1 + 3 * delta)))
alpha = quantity(r"\alpha(\delta)", -log(share) / (2 * log(1 + delta)))
bound = share * (n * (lam0 - target) / (eta * quantity("a_-", a_minus) * M**2)) ** -alpha

_spiking = {**aimed, n: Integer.at_least(1), M: Real.above(0)}
_CITES = ["spikes/eq-5.36", "spikes/eq-5.37", "spikes/section-5.ordering"]
_two_points = {**data_1_19.point(), eta: 1, lam0: dec("1.4"), delta: dec("0.1"), n: 10**8}
_three_points = {**data_1_30.point(), eta: dec("0.25"), lam0: dec("10.4"), delta: dec("0.19"), n: 10**8}

bound_for_every_level = Claim(
    "spikes/theorem-6",
    title="From any level M, the kernel falls to the target first with at least the probability (5.32)",
    source="Theorem 6, (5.32)",
    special_case="a start at μ₀ = M, and only that the bound is at most 1",
    cites=_CITES,
    forall=_spiking,
    assume=[all_drawn, *in_range, data.drift() < 0, realisable(M, lam0), share > 0, target < lam0],
    show=bound <= 1,
    starts=[{**_two_points, target: dec("1.399"), M: 1000}],
    expect="refuted",
    finding="missing hypothesis",
    note="The bound grows without limit as M rises or the target nears λ₀. The proof's number of steps is "
    "then negative; it needs M below the M⁺ of (5.35). For a fixed target and the M of Remark 5.2 that "
    "holds at large widths.",
)

flattens_first = measured(
    r"P(\tau_\lambda \le \tau_\downarrow)",
    measure=network_runs.chance_of_flattening_first,
    of=(*setup(n, M), floor, lam0 - target),
)

bound_below_the_upper_level = Claim(
    "spikes/theorem-6.repaired",
    title="From a level M < M⁺, the kernel falls to the target first with at least the probability (5.32)",
    source="Theorem 6, (5.32)",
    special_case="a start at μ₀ = M",
    cites=_CITES,
    forall={**_spiking, floor: Real.open(0, M)},
    assume=[all_drawn, *in_range, realisable(M, lam0), share > 0, upper_level > M],
    show=flattens_first >= bound,
    at=[
        *({**_two_points, target: dec("1.35"), M: level, floor: level - 1} for level in (500, 1000, 1380)),
        {**_three_points, target: dec("10.3"), M: 3000, floor: 2999},
        {**_two_points, **in_other_units(dec("0.1")), target: dec("1.35"), M: 1380, floor: 1379},
    ],
)

_combined = {**dict.fromkeys((K, c, power), Real.above(0)), beta: Real.left_open(0, 2)}
_effect = (K * N / (c * sqrt(N) / log(N) ** (1 / beta)) ** 2) ** -power
_NAMES = "N is n/η, K is (λ₀ − λ)/a₋, and c is the constant in M."

logarithm_as_printed = Claim(
    "spikes/remark-5.2",
    title="At the level (1.18), α enters the bound through the factor log^α(n/η)",
    source="Remark 5.2",
    cites=["spikes/theorem-4", "spikes/theorem-6"],
    forall=_combined,
    show=bigO(log(N) ** -power, _effect, N, oo),
    starts=[dict.fromkeys(_combined, 1)],
    expect="refuted",
    finding="wording",
    note="Read as a loss of that factor, the power is right only for β = 2. The point stands that the loss "
    f"is a power of the logarithm. {_NAMES}",
)

logarithm_repaired = Claim(
    "spikes/remark-5.2.repaired",
    title="At the level (1.18), α enters the bound through the factor log^(−2α/β)(n/η)",
    source="Remark 5.2",
    note=_NAMES,
    cites=["spikes/theorem-4", "spikes/theorem-6"],
    forall={**_combined, N: Real.at_least(exp(1))},
    show=Eq(_effect, (K / c**2) ** -power * log(N) ** (-2 * power / beta)),
    expect="proved",
)

_index, _square = {j: Integer.closed(0, m - 1)}, s[j] ** 2
_state = {n: Integer.at_least(1), mu: Real, lam: Real.closed(target, lam0)}

kernel_moves_little = Claim(
    "spikes/eq-5.36",
    title="In the range (5.31), the fall of the kernel changes a factor by at most δ",
    source="(5.36)",
    forall={**aimed, **_index},
    assume=in_range,
    show=eta * (lam0 - target) * _square <= delta,
    expect="proved",
)

# Of the data only s⋆ and a₋ matter here, since a₊ = 4s⋆² and the maximal curvature is 4/(ηs⋆²).
s_star, least = symbols("s_star a_minus")
_worst, _nonlinear = eta * s_star**4 * (lam0 - target) / least, eta**2 * s_i**4 * mu**2 / n
_extremes = {
    **dict.fromkeys((eta, lam0, delta, s_star, least), Real.above(0)),
    s_i: Real.closed(-s_star, s_star),
}
_lowest = lam0 - delta * 4 / (eta * s_star**2) * Min(Rational(1, 4), least / (4 * s_star**2))
_up_to_the_level: dict[str, Any] = {
    "forall": {**_extremes, target: Real.closed(_lowest, lam0), **_state},
    "assume": [Abs(mu) <= sqrt(n * (lam0 - target) / (least * eta))],
}


def _both_shifts_are_small() -> list[Any]:
    """The fall of the kernel and the nonlinear term each move the factor by at most δ."""
    x, y, u, v, U, V = symbols("x y u v U V")
    linear, signed = 1 - eta * lam0 * s_i**2, multiplier(mu, lam, s_i**2)
    fall = eta * (lam0 - lam) * s_i**2
    product = Claim(
        "spikes/eq-5.37.product",
        forall={**dict.fromkeys((u, v), Real.at_least(0)), **dict.fromkeys((U, V, x, y), Real)},
        assume=[u <= U, v <= V, Eq(x, u * v), Eq(y, U * V)],
        show=x <= y,
    )
    values = {u: s_i**4, U: s_star**4, v: eta**2 * mu**2 / n, V: eta * (lam0 - target) / least}
    shifts = Claim(
        "spikes/eq-5.37.shifts",
        **_up_to_the_level,
        show=And(_nonlinear <= _worst, _worst <= delta, fall >= 0, fall <= delta),
        uses=[(product, values | {x: _nonlinear, y: _worst})],
        hints=[eta * (lam0 - target) * s_star**2 <= delta],
    )
    margin = Claim(
        "spikes/eq-5.37.margin",
        forall={x: Real, y: Real, delta: Real},
        assume=[x <= y, y <= x + 2 * delta],
        show=Implies(Abs(x) > 1 + 3 * delta, Abs(y) >= 1 + delta),
    )
    return [shifts, (margin, {x: linear, y: signed})]


nonlinear_term_is_small = Claim(
    "spikes/eq-5.37",
    title="Up to M⁺ the nonlinear term is at most δ, so a factor above 1 + 3δ stays above 1 + δ",
    source="(5.37), (5.38)",
    note="a₋ is any positive number, as it must be for M⁺ to be defined.",
    cites=["spikes/eq-5.36"],
    **_up_to_the_level,
    show=And(
        _nonlinear <= _worst,
        _worst <= delta,
        Implies(factor(s_i**2) > 1 + 3 * delta, Abs(multiplier(mu, lam, s_i**2)) >= 1 + delta),
    ),
    uses=_both_shifts_are_small(),
    expect="proved",
)


def _path(time: Held) -> Held:
    return trajectory(1, 1, 10**6, mu0, 3, time)


# M⁺ of (5.35), where a₋ = 1.
_level = sqrt(10**6 * (3 - dec("2.95")))

kernel_falls_first = Claim(
    "spikes/section-5.ordering",
    title="The kernel passes the target strictly before |μ| reaches M⁺",
    source="The proof of Theorem 6, after (5.38)",
    special_case="s = 1, η = 1, λ₀ = 3, n = 10⁶ and the target 2.95",
    cites=["spikes/eq-1.13"],
    forall={mu0: Real.closed(1, 2), t: Integer.closed(1, 8)},
    assume=[Abs(_path(t)[0]) >= _level],
    show=_path(t - 1)[1] < dec("2.95"),
    starts=[{mu0: 1, t: 8}],
    expect="refuted",
    finding="proof step",
    note="The large fall comes on the step after M⁺ is reached. That is enough for the theorem.",
)

kernel_falls_next = Claim(
    "spikes/section-5.ordering.repaired",
    title="The kernel passes the target at most one step after |μ| reaches M⁺",
    source="The proof of Theorem 6, after (5.38)",
    note="From a start below M⁺, the kernel has already fallen a little by then.",
    cites=["spikes/eq-1.13"],
    forall={**setting, **_index, **_state, target: Real.below(lam0), lam: Real.right_open(0, lam0)},
    assume=[a_minus > 0, Abs(mu) >= upper_level],
    show=next_kernel(mu, lam, _square) < target,
    hints=[
        a_minus * eta * mu**2 / n <= lam - next_kernel(mu, lam, _square),
        a_minus * eta * mu**2 / n >= lam0 - target,
    ],
    at=[{**point, target: point[lam0] - dec("0.2")} for point in narrow_spikes],
    expect="proved",
)
