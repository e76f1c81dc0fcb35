"""The tilted drift is the slope of a convex function, so it is at least that of a chord: the proof of (4.18).

With f the true factor, each f^φ lies above a tangent of the exponential. Their mean bounds the drift.
"""

from functools import cache
from typing import Any

from theorems.spikes.lemmas import moments
from theorems.spikes.lemmas.one_step import increasing, positive, theta
from theorems.spikes.lemmas.potentials import largest, moment
from theorems.spikes.model import all_drawn, data, eta, lam, lam0, mu, multiplier, n, s_i
from theorems.spikes.model.shifted import (
    b_minus,
    b_plus,
    epsilon,
    kappa,
    moderate,
    near_the_start,
    shifted,
    state,
    theta_minus,
    theta_plus,
    tilted_logarithm,
    tilted_mass,
    true_factor,
)
from verify import Claim
from verify.math import Abs, And, Eq, Held, Implies, Max, Real, exp, log, symbols

f, b, c, phi, low = symbols("f b c phi low")
mass, logarithm, total, first = symbols("mass logarithm total first")
one_input = {**near_the_start, theta: positive}
any_input = {**shifted, **state, theta: positive}
lower_moment = data.mean(lambda x: b_minus(x) ** theta)
factors = {low: b_minus(s_i**2), f: true_factor(s_i**2), b: b_plus(s_i**2)}


@cache
def bracket() -> Claim:
    """(2.4), from a bound on how far the factor moves."""
    x, y, e, k = symbols("x y e k")
    plain = Claim(
        "spikes/eq-2.4.scalars",
        forall=dict.fromkeys((x, y, e, k), Real),
        assume=[x <= y, y <= x + e + k],
        show=And(Max(Abs(x) - e - k, 0) <= Abs(y), Abs(y) <= Abs(x) + e + k),
    )
    square = s_i**2
    values = {x: 1 - eta * lam0 * square, y: multiplier(mu, lam, square)}
    values |= {e: eta * square * epsilon, k: eta * square**2 * kappa**2}
    here: dict[str, Any] = {"forall": near_the_start, "assume": [moderate]}
    moves = Claim(
        "spikes/eq-2.4.shift",
        **here,
        show=And(values[x] <= values[y], values[y] <= values[x] + values[e] + values[k]),
        hints=[mu**2 <= kappa**2 * (n / eta)],
    )
    show = And(factors[low] <= factors[f], factors[f] <= factors[b])
    return Claim("spikes/eq-2.4.bracket", **here, show=show, uses=[moves, (plain, values)])


def square_grows() -> Claim:
    """A step multiplies μ² by at least the square of b⁻."""
    z = symbols("z")
    plain = Claim(
        "spikes/eq-a.8.scalars",
        forall={low: Real.at_least(0), z: Real, mu: Real},
        assume=[low <= Abs(z)],
        show=low**2 * mu**2 <= (z * mu) ** 2,
        hints=[low**2 <= z**2],
    )
    signed = multiplier(mu, lam, s_i**2)
    return Claim(
        "spikes/eq-a.8.input",
        forall=near_the_start,
        assume=[moderate],
        show=And(factors[low] >= 0, factors[low] ** 2 * mu**2 <= (signed * mu) ** 2),
        uses=[bracket(), (plain, {low: factors[low], z: signed})],
    )


def moments_are_ordered() -> Claim:
    each = Claim(
        "spikes/eq-4.18.factors",
        forall=one_input,
        assume=[moderate],
        show=And(*(factors[low] ** theta <= factors[x] ** theta for x in (f, b))),
        uses=[bracket(), *((increasing(), {"x": factors[low], "y": factors[x]}) for x in (f, b))],
    )
    return Claim(
        "spikes/eq-4.18.moments",
        forall=any_input,
        assume=[moderate],
        show=And(lower_moment <= tilted_mass(theta), lower_moment <= moment),
        uses=[(each, {s_i: ...})],
    )


def tangent(mass: Any, logarithm: Any, at: Any = c, gap: Any = phi - theta) -> Held:
    return exp(at) * (1 - at) * mass + exp(at) * gap * logarithm


def above_the_tangent() -> Claim:
    def below(f: Held, b: Held) -> Held:
        return tangent(f**theta, f**theta * log(f)) <= b**phi

    more, rise = {phi: positive, c: Real}, (phi - theta) * log(f) - c
    plain = Claim(
        "spikes/eq-4.18.tangent",
        forall={**more, theta: positive, f: positive, b: Real},
        assume=[f <= b],
        show=below(f, b),
        hints=[f**phi <= b**phi, 1 + rise <= exp(rise), Eq(f**phi, f**theta * exp(c) * exp(rise))],
    )
    each = Claim(
        "spikes/eq-4.18.tangent-input",
        forall={**one_input, **more},
        assume=[moderate, factors[f] > 0],
        show=And(factors[f] ** theta > 0, below(factors[f], factors[b])),
        uses=[bracket(), (plain, {x: factors[x] for x in (f, b)})],
    )
    return Claim(
        "spikes/eq-4.18.tangent-mean",
        forall={**any_input, **more},
        assume=[moderate, data.least(true_factor) > 0],
        show=tangent(tilted_mass(theta), tilted_logarithm(theta)) <= moment.subs(theta, phi),
        uses=[(each, {s_i: ...})],
    )


def roots_are_ordered() -> Claim:
    """Below ϑ₋ even the moment of b⁺ is less than 1, so that of b⁻ has no root there."""
    known = [all_drawn, eta * lam0 * largest > 2]
    root_solves = Claim(
        "spikes/eq-4.18.root",
        forall=shifted,
        assume=[theta_plus > 0],
        show=Eq(lower_moment.subs(theta, theta_plus), 1),
    )
    contracts = Claim(
        "spikes/eq-4.18.contraction",
        forall={**shifted, theta: positive, moments.r: positive},
        assume=[*known, Eq(moment.subs(theta, moments.r), 1)],
        show=Implies(theta < moments.r, moment < 1),
        uses=[(moments.below_a_root(), {theta: ...})],
    )
    closing = Claim(
        "spikes/eq-4.18.order",
        forall=dict.fromkeys((first, theta, low, mass, total), Real),
        assume=[Eq(low, 1), low <= mass, low <= total, Implies(theta < first, total < 1)],
        show=And(first <= theta, mass >= 1),
    )
    sums = {low: lower_moment, mass: tilted_mass(theta), total: moment}
    values = {name: x.subs(theta, theta_plus) for name, x in sums.items()}
    return Claim(
        "spikes/eq-4.18.roots",
        forall={**shifted, **state},
        assume=[*known, moderate, theta_minus > 0, theta_plus > 0],
        show=And(theta_minus <= theta_plus, tilted_mass(theta_plus) >= 1),
        uses=[
            moments.root_solves(),
            root_solves,
            (contracts, {theta: theta_plus, moments.r: theta_minus}),
            (moments_are_ordered(), {theta: theta_plus}),
            (closing, values | {first: theta_minus, theta: theta_plus}),
        ],
    )


def slope_of_the_chord() -> Claim:
    """With φ half of a ``first`` exponent, and the tangent taken at the tilted drift."""
    gap = first / 2 - theta
    at, exponents = gap * (logarithm / mass), {first: positive, theta: Real.at_least(first)}

    def bound(logarithm: Held, mass: Held, total: Held) -> Held:
        floor = -2 / (2 * theta - first) * log(total)
        return And(floor > 0, logarithm / mass >= floor)

    plain = Claim(
        "spikes/eq-4.18.chord-scalars",
        forall={**exponents, mass: Real.at_least(1), logarithm: Real, total: Real},
        assume=[tangent(mass, logarithm, at, gap) <= total, total < 1],
        show=bound(logarithm, mass, total),
        hints=[exp(at) * mass <= total, exp(at) <= total, total > 0, at <= log(total), log(total) < 0],
    )
    sums = {
        logarithm: tilted_logarithm(theta),
        mass: tilted_mass(theta),
        total: moment.subs(theta, first / 2),
    }
    # The tangent at 0 shows that the sums are defined.
    places, tangents = (0, gap * (sums[logarithm] / sums[mass])), above_the_tangent()
    return Claim(
        "spikes/eq-4.18.chord",
        forall={**shifted, **state, **exponents},
        assume=[moderate, data.least(true_factor) > 0, sums[mass] >= 1, sums[total] < 1],
        show=bound(*sums.values()),
        uses=[*((tangents, {phi: first / 2, c: place}) for place in places), (plain, sums)],
    )


def in_turn() -> list[Any]:
    """The lemmas of (4.18), at φ = ϑ₋/2."""
    return [
        roots_are_ordered(),
        (moments.below_its_root(), {theta: theta_minus / 2}),
        (slope_of_the_chord(), {first: theta_minus, theta: theta_plus}),
    ]
