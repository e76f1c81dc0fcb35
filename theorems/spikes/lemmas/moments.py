"""When the moment Σ pᵢ (bᵢ⁺)^θ of the shifted factors is below 1."""

from functools import cache
from typing import Any

from theorems.spikes.lemmas.one_step import increasing, positive, square, theta, top
from theorems.spikes.lemmas.potentials import largest, mass, moment, squares_are_nonnegative
from theorems.spikes.model import all_drawn, data, eta, factor, lam0, m, p, s, setting
from theorems.spikes.model.shifted import b_plus, epsilon, kappa, shifted, theta_minus
from theorems.spikes.model.steps import j
from verify import Claim
from verify.math import Eq, Exists, ForAll, Held, Implies, Integer, Real, Sum, Vectors, symbols, vector

b, d, r, x, total, power, weight = symbols("b d r x total power weight")
scalars = {eta: positive, lam0: positive, epsilon: positive, kappa: positive, theta: positive}


@cache
def root_solves() -> Claim:
    return Claim(
        "spikes/lemma-4.1.root",
        forall=shifted,
        assume=[theta_minus > 0],
        show=Eq(data.mean(lambda x: b_plus(x) ** theta_minus), 1),
    )


@cache
def below_a_root() -> Claim:
    """The power θ of a factor lies under a tangent in its power r, strictly if the factor exceeds 1."""

    def gap(b: Held) -> Held:
        return 1 + theta / r * (b**r - 1) - b**theta

    exponents = {theta: positive, r: Real.above(theta)}
    bernoulli = Claim(
        "spikes/proposition-4.2.bernoulli",
        forall={x: Real.at_least(0), d: Real.open(0, 1)},
        show=(x**d <= 1 + d * (x - 1)) & Implies(x > 1, x**d < 1 + d * (x - 1)),
    )
    tangent = Claim(
        "spikes/proposition-4.2.tangent",
        forall={**exponents, b: Real.at_least(0)},
        show=(gap(b) >= 0) & Implies(b > 1, gap(b) > 0),
        uses=[(bernoulli, {x: b**r, d: theta / r})],
        hints=[Eq((b**r) ** (theta / r), b**theta), Implies(b > 1, b**r > 1)],
    )
    g, i = vector("g", m), symbols("i")
    indices = Integer.closed(0, m - 1)
    law = {m: setting[m], p: setting[p]}
    some = Claim(
        "spikes/proposition-4.2.one-term",
        forall={**law, g: Vectors(m), j: indices},
        assume=[all_drawn, ForAll(i, indices, g[i] >= 0), g[j] > 0],
        show=Sum(p[i] * g[i], (i, 0, m - 1)) > 0,
    )
    one = Claim(
        "spikes/proposition-4.2.one-gap",
        forall={**shifted, **exponents, square: Real.at_least(0)},
        show=(gap(b_plus(square)) >= 0) & Implies(eta * lam0 * square > 2, gap(b_plus(square)) > 0),
        uses=[(tangent, {b: b_plus(square)})],
        hints=[Implies(eta * lam0 * square > 2, b_plus(square) > 1)],
    )
    gaps, higher = data.each(lambda x: gap(b_plus(x))), data.mean(lambda x: b_plus(x) ** r)
    at_j: dict[str, Any] = {"forall": {**shifted, **exponents, j: indices}}
    entry = Claim(
        "spikes/proposition-4.2.entry",
        **at_j,
        show=(gaps[j] >= 0) & Implies(eta * lam0 * s[j] ** 2 > 2, gaps[j] > 0),
        uses=[(one, {square: s[j] ** 2})],
        hints=[Eq(gaps[j], gap(b_plus(s[j] ** 2)))],
    )
    weighted = Sum(p[i] * gaps[i], (i, 0, m - 1))
    linear = Claim(
        "spikes/proposition-4.2.linear",
        forall={**shifted, **exponents},
        show=Eq(weighted, (1 - theta / r) * mass + theta / r * higher - moment),
    )
    closing = Claim(
        "spikes/proposition-4.2.closing",
        forall={**exponents, **dict.fromkeys((x, weight, power, total), Real)},
        assume=[
            x > 0,
            Eq(x, (1 - theta / r) * weight + theta / r * power - total),
            Eq(weight, 1),
            Eq(power, 1),
        ],
        show=total < 1,
    )
    with_index = Claim(
        "spikes/proposition-4.2.with-index",
        **at_j,
        assume=[all_drawn, eta * lam0 * s[j] ** 2 > 2, Eq(higher, 1)],
        show=moment < 1,
        uses=[
            entry,
            (entry, {j: ...}),
            (some, {g: gaps}),
            linear,
            (closing, {x: weighted, weight: mass, power: higher, total: moment}),
        ],
    )
    return Claim(
        "spikes/proposition-4.2.below",
        forall={**shifted, **exponents},
        assume=[all_drawn, eta * lam0 * largest > 2, Eq(higher, 1)],
        show=moment < 1,
        uses=[(with_index, {j: j, theta: ...})],
        hints=[Exists(j, indices, eta * lam0 * s[j] ** 2 > 2)],
    )


@cache
def below_its_root() -> Claim:
    return Claim(
        "spikes/proposition-4.2.contraction",
        forall={**shifted, theta: positive},
        assume=[all_drawn, eta * lam0 * largest > 2, theta < theta_minus],
        show=moment < 1,
        uses=[root_solves(), (below_a_root(), {r: theta_minus})],
    )


@cache
def no_room() -> Claim:
    """If ε > λ₀, then no shifted factor is below 1."""
    each = Claim(
        "spikes/proposition-4.2.large-factor",
        forall={**scalars, square: Real.at_least(0)},
        assume=[epsilon > lam0],
        show=b_plus(square) ** theta >= 1,
        hints=[b_plus(square) >= 1],
    )
    summed = Claim(
        "spikes/proposition-4.2.large-moment",
        forall={**shifted, theta: positive},
        show=Implies(epsilon > lam0, mass <= moment),
        uses=[(each, {square: ...})],
    )
    return Claim(
        "spikes/proposition-4.2.small-shift",
        forall={**shifted, theta: positive},
        assume=[moment < 1],
        show=(epsilon <= lam0) & (moment >= 0),
        uses=[summed],
    )


def slack(top: Held) -> Held:
    """With ε = κ², a bound on what the shift adds to the power θ of a factor."""
    return (7 * (eta * top * (1 + top) * kappa**2)) ** (theta / 2)


def near_the_linear_moment() -> Claim:
    upto_two = Real.left_open(0, 2)
    subadditive = Claim(
        "spikes/theorem-4.subadditive",
        forall={b: Real.at_least(0), d: Real.at_least(0), r: Real.left_open(0, 1)},
        show=(b + d) ** r <= b**r + d**r,
    )
    squared = Claim(
        "spikes/theorem-4.squared",
        forall={b: Real.at_least(0), d: Real.at_least(0), x: Real.at_least(0), theta: upto_two},
        assume=[b <= 3, x <= b + d, (7 * d) ** (theta / 2) <= 1],
        show=x**2 <= b**2 + 7 * d,
        hints=[7 * d <= 1],
    )
    shift = Claim(
        "spikes/theorem-4.shift",
        forall={b: Real.at_least(0), d: Real.at_least(0), x: Real.at_least(0), theta: upto_two},
        assume=[b <= 3, x <= b + d, (7 * d) ** (theta / 2) <= 1],
        show=x**theta <= b**theta + (7 * d) ** (theta / 2),
        uses=[
            squared,
            (increasing(), {x: x**2, "y": b**2 + 7 * d, theta: theta / 2}),
            (subadditive, {b: b**2, d: 7 * d, r: theta / 2}),
        ],
        hints=[
            Eq((x**2) ** (theta / 2), x**theta),
            Eq((b**2) ** (theta / 2), b**theta),
        ],
    )
    room = eta * top * (1 + top) * kappa**2
    each = Claim(
        "spikes/theorem-4.shifted-factor",
        forall={**scalars, theta: upto_two, top: Real.at_least(0), square: Real.closed(0, top)},
        assume=[Eq(epsilon, kappa**2), eta * lam0 * top <= 4, slack(top) <= 1],
        show=b_plus(square) ** theta <= factor(square) ** theta + slack(top),
        uses=[(shift, {b: factor(square), d: room, x: b_plus(square)})],
    )
    return Claim(
        "spikes/theorem-4.shifted-moment",
        forall={**shifted, theta: upto_two},
        assume=[Eq(epsilon, kappa**2), eta * lam0 * largest <= 4, slack(largest) <= 1],
        show=moment <= data.moment(theta) + slack(largest) * mass,
        uses=[squares_are_nonnegative(), (each, {top: largest, square: ...})],
    )


def largest_factor() -> Claim:
    return Claim(
        "spikes/lemma-4.1.largest-factor",
        forall=shifted,
        assume=[data.greatest(b_plus) < 4],
        show=b_plus(largest) < 4,
    )
