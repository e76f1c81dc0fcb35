"""The upper half of Theorem 4 for exponents up to 2, with explicit constants.

It needs neither the paper's ladder of scales nor its logarithm in the limit on M. Let g = 1 − Σ pᵢ bᵢ^θ. The
potential is the lesser of 1 and C|μ/M|^θ + (λ₀ − λ)/κ²: the first term falls on average by at least g/2 of
itself, which is more than the second can rise.
"""

from functools import cache

from theorems.spikes.dynamics import simulators
from theorems.spikes.lemmas import moments, potentials, roots
from theorems.spikes.lemmas.one_step import height, moderate_level, positive, theta, top
from theorems.spikes.model import M, all_drawn, data, data_1_19, eta, lam0, mu0, n, setting
from theorems.spikes.model.rare_spikes import run, two_points
from theorems.spikes.model.shifted import epsilon, kappa
from verify import Claim
from verify.math import And, Eq, Exists, Held, Integer, Min, Real, dec, hold, quantity, sqrt, symbols

g = symbols("g")
exponents = {**setting, theta: Real.left_open(0, 2)}
hypotheses = [all_drawn, data.deflationary(), theta < data.exponent()]
gap = hold(1) - data.moment(theta)
chance = quantity(
    r"P(\tau_M < \infty)", potentials.spikes, measure=simulators.chance_of_reaching, of=(*run, n, mu0, M)
)


def small(top: Held, g: Held) -> Held:
    """The condition on κ."""
    return And(kappa**2 <= lam0, moments.slack(top) <= g / 2)


def constant(top: Held, g: Held) -> Held:
    return 1 + hold(8) * top / g


@cache
def positive_gap() -> Claim:
    below = roots.implying(
        "spikes/theorem-4.gap", 1 - roots.moment > 0, roots.t > 0, roots.t < roots.root, power=theta
    )
    linear = Claim(
        "spikes/theorem-4.range",
        forall=exponents,
        assume=[data.catapult()],
        show=And(gap <= 1, data.max_square > 0, eta * lam0 * data.max_square <= 4),
    )
    return Claim(
        "spikes/theorem-4.gap",
        forall=exponents,
        assume=hypotheses,
        show=And(gap > 0, gap <= 1, data.max_square > 0, eta * lam0 * data.max_square <= 4),
        uses=[*below, linear],
    )


def some_kappa() -> Claim:
    room = (g / 2) ** (2 / theta) / (7 * eta * top * (1 + top))
    numbers = {**dict.fromkeys((eta, lam0, top, g), positive), theta: exponents[theta]}
    below = Claim(
        "spikes/theorem-4.small-kappa",
        forall={**numbers, kappa: positive},
        assume=[kappa**2 <= room, kappa**2 <= lam0],
        show=small(top, g),
        hints=[
            7 * (eta * top * (1 + top) * kappa**2) <= (g / 2) ** (2 / theta),
            moments.slack(top) <= ((g / 2) ** (2 / theta)) ** (theta / 2),
            Eq(((g / 2) ** (2 / theta)) ** (theta / 2), g / 2),
        ],
    )
    chosen = sqrt(Min(lam0, room))
    return Claim(
        "spikes/theorem-4.some-kappa",
        forall=numbers,
        show=Exists(kappa, positive, small(top, g)),
        uses=[(below, {kappa: chosen})],
        hints=[chosen],
    )


condition_can_be_met = Claim(
    "spikes/theorem-4.upper.kappa",
    title="When G < 0 and θ ≤ 2 is below ϑ, some κ > 0 meets the conditions of spikes/theorem-4.upper",
    source="Theorem 4",
    family="cramer",
    expect="proved",
    forall=exponents,
    assume=hypotheses,
    show=(gap > 0) & Exists(kappa, positive, small(data.max_square, gap)),
    uses=[positive_gap(), (some_kappa(), {top: data.max_square, g: gap})],
    at=[{**data_1_19.point(), eta: 1, lam0: dec("1.4"), theta: 1}],
)


def constants_suffice() -> Claim:
    x, linear, weight, extra = symbols("x linear weight extra")
    return Claim(
        "spikes/theorem-4.constants",
        forall={
            **dict.fromkeys((eta, top, g, kappa, M), positive),
            n: Integer.at_least(1),
            **dict.fromkeys((x, linear, weight, extra), Real),
        },
        assume=[
            moderate_level,
            x <= linear + extra * weight,
            Eq(weight, 1),
            extra <= g / 2,
            Eq(g, 1 - linear),
        ],
        show=And(
            x <= 1 - g / 2,
            constant(top, g) >= 1,
            4 * top * eta * M**2 / n <= constant(top, g) * (1 - (1 - g / 2)) * kappa**2,
        ),
        hints=[kappa**2 * (n / eta) >= M**2],
    )


shift = {epsilon: kappa**2}
in_scalars = {
    top: data.max_square,
    g: gap,
    "x": potentials.moment.subs(epsilon, kappa**2),
    "linear": data.moment(theta),
    "weight": potentials.mass,
    "extra": moments.slack(data.max_square),
}

spikes_are_rare = Claim(
    "spikes/theorem-4.upper",
    title="When G < 0 and θ ≤ 2 is below ϑ, |μ| reaches M ≤ κ√(n/η) with probability at most C(|μ₀|/M)^θ",
    source="Theorem 4, the upper bound of (4.2)",
    family="cramer",
    expect="proved",
    note="With g = 1 − Σ pᵢ bᵢ^θ, the constant is C = 1 + 8s⋆²/g. Neither it nor the condition on κ involves "
    "μ₀, M or n, and spikes/theorem-4.upper.kappa shows that some κ meets the condition.",
    forall={**exponents, kappa: positive, n: Integer.at_least(1), mu0: Real, M: positive},
    assume=[*hypotheses, small(data.max_square, gap), moderate_level],
    show=chance <= constant(data.max_square, gap) * height(mu0),
    uses=[
        positive_gap(),
        (moments.near_the_linear_moment(), shift),
        (constants_suffice(), in_scalars),
        (potentials.with_the_kernel(), {**shift, "c": 1 - gap / 2, "C": constant(data.max_square, gap)}),
    ],
    at=[{**two_points, theta: 1, kappa: dec("0.001"), n: 10**16, M: 10**4}],
)
