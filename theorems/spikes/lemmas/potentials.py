"""The supermartingales of Section 4, and the bounds that they give for every dataset.

Each is a function of the kernel and the height U = |μ/M|^θ, where Σ pᵢ (bᵢ⁺)^θ ≤ c. A step raises it by at
most a weight times (b⁺)^θ − c, so it does not rise on average.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from theorems.spikes.lemmas import one_step
from theorems.spikes.lemmas.one_step import height, low, moderate_level, positive, square, tame, theta, top
from theorems.spikes.model import M, data, eta, lam, lam0, m, mu, mu0, n, p, s
from theorems.spikes.model.chains import Step, ever, inside, state, step, stopped_step, time
from theorems.spikes.model.shifted import b_plus, epsilon, shifted
from verify import Claim
from verify.math import (
    Abs,
    And,
    E,
    Eq,
    Held,
    Implies,
    Integer,
    Min,
    P,
    Piecewise,
    Real,
    Sum,
    exp,
    hold,
    oo,
    symbols,
)

C, c, rate, S, N, z, k = symbols("C c rate S N z k")
U, U_next, lam_next, B = symbols("U U_next lambda_next B")
largest = data.max_square
moment = data.mean(lambda x: b_plus(x) ** theta)
mass = Sum(p[z], (z, 0, m - 1))
constants = {**shifted, n: Integer.at_least(1), M: positive, theta: positive, c: Real.closed(0, 1)}
runs = {**constants, mu0: Real}
standing = [moderate_level, tame(largest), moment <= c]


def before_exit(value: Any, mu: Any = mu, lam: Any = lam) -> Held:
    return Piecewise((value, inside(mu, lam)), (0, True))


def quadratic(top: Any) -> list[Held]:
    """The kernel then falls by at most U/rate in a step."""
    return [theta <= 2, epsilon <= lam0, 4 * top * eta * M**2 / n * rate <= 1]


# All that the potentials need of a step, with numbers in place of the powers.
heights = {
    **one_step.powers,
    c: constants[c],
    lam_next: Real,
    **dict.fromkeys((U, U_next, B), Real.at_least(0)),
}
moves = And(U_next <= B * U, one_step.falls_little(lam_next, U), U <= 1)


@cache
def squares_are_nonnegative() -> Claim:
    return Claim("spikes/lemma-4.1.largest", forall={m: shifted[m], s: shifted[s]}, show=largest >= 0)


@cache
def combined() -> Claim:
    x, a, v, power, mass = symbols("x a v power mass")
    return Claim(
        "spikes/lemma-4.1.combined",
        forall=dict.fromkeys((x, a, v, c, power, mass), Real),
        assume=[x <= a * power + (v - a * c) * mass, a >= 0, power <= c, Eq(mass, 1)],
        show=x <= v,
    )


def on_average(
    id: str,
    rule: Step,
    after: Callable[[Held, Held, Held], Held],
    before: Callable[[Held], Held],
    weight: Callable[[Held], Held],
    *,
    forall: dict[Held, Any] | None = None,
    assume: Callable[[Held], list[Held]] = lambda _: [],
    uses: Sequence[Any] = (),
) -> Claim:
    """The mean of ``after(U, U′, λ′)`` over a step is at most ``before(U)``. ``assume`` takes s⋆²."""
    more, stops = forall or {}, rule is stopped_step
    still = And(Eq(U_next, U), Eq(lam_next, lam))
    bound = after(U, U_next, lam_next) <= before(U) + weight(U) * (B - c)
    scalars: dict[str, Any] = {
        "forall": {**heights, **more},
        "assume": [*assume(top), Implies(inside(mu, lam), moves), *[inside(mu, lam) | still] * stops],
    }
    cases = (
        [
            Claim(f"{id}-before", **scalars, show=Implies(inside(mu, lam), bound), uses=uses),
            Claim(f"{id}-after", **scalars, show=inside(mu, lam) | bound),
        ]
        if uses
        else []
    )
    in_numbers = Claim(f"{id}-scalars", **scalars, show=bound, uses=cases)

    def stepped(x: Held) -> Held:
        moved = rule(mu, lam, x)
        return after(height(mu), height(moved[0]), moved[1])

    moved, v, a = rule(mu, lam, square), before(height(mu)), weight(height(mu))
    values = {U: height(mu), U_next: height(moved[0]), lam_next: moved[1], B: b_plus(square) ** theta}
    each = Claim(
        f"{id}-input",
        forall={**one_step.powers, c: constants[c], **more},
        assume=[*one_step.known, *assume(top)],
        show=stepped(square) <= v + a * (values[B] - c),
        uses=[one_step.effects(rule), (in_numbers, values)],
    )
    here: dict[str, Any] = {
        "forall": {**constants, mu: Real, lam: Real, **more},
        "assume": [*standing, low(mu, lam, largest), *assume(largest)],
    }
    total = data.mean(stepped)
    summed = Claim(
        f"{id}-sum",
        **here,
        show=total <= a * moment + (v - a * c) * mass,
        uses=[squares_are_nonnegative(), (each, {top: largest, square: ...})],
    )
    parts = {"x": total, "a": a, "v": v, "power": moment, "mass": mass}
    return Claim(f"{id}-mean", **here, show=total <= v, uses=[summed, (combined(), parts)])


def following(rule: Step, falls: Claim, potential: Held, *bounds: Any, **open: Any) -> dict[str, Any]:
    """The help for a proof by this potential."""
    kept = one_step.stopped_stays_low() if rule is stopped_step else one_step.stays_low()
    anywhere = {mu: ..., lam: ...}
    return {
        "uses": [(falls, anywhere | open), (kept, {**anywhere, top: largest, square: ...}), *bounds],
        "hints": [E(potential), Eq(P(low(*state(rule), largest)), 1)],
    }


mu_t, lam_t = state(stopped_step)
spikes_first = ever(stopped_step, lambda mu, lam: And(Abs(mu) >= M, lam >= lam0 - epsilon))
escapes_first = ever(stopped_step, lambda mu, lam: And(lam < lam0 - epsilon, Abs(mu) < M))
spikes = ever(step, lambda mu, _: Abs(mu) >= M)


def by_the_height() -> Claim:
    falls = on_average("spikes/lemma-4.1.height", stopped_step, lambda u, v, _: v, lambda u: u, before_exit)
    return Claim(
        "spikes/lemma-4.1.ville",
        forall=runs,
        assume=standing,
        show=spikes_first <= height(mu0),
        **following(stopped_step, falls, height(mu_t)),
    )


def with_the_kernel() -> Claim:
    """The mean fall of the height pays for that of the kernel, and 1 bounds what happens after it."""

    def potential(u: Held, kernel: Held) -> Held:
        return Min(1, C * u + (lam0 - kernel) / epsilon)

    def assume(top: Held) -> list[Held]:
        return [
            theta <= 2,
            epsilon <= lam0,
            eta * lam0 * top <= 4,
            4 * top * eta * M**2 / n <= C * (1 - c) * epsilon,
        ]

    more = {C: Real.at_least(1)}
    falls = on_average(
        "spikes/theorem-4.potential",
        step,
        lambda _, v, kernel: potential(v, kernel),
        lambda u: potential(u, lam),
        lambda u: Piecewise((C * u, C * u + (lam0 - lam) / epsilon < 1), (0, True)),
        forall=more,
        assume=lambda top: [*assume(top), Abs(mu) < M],
    )
    mu_t, lam_t = state(step)
    value = potential(height(mu), lam)
    in_range = Claim(
        "spikes/theorem-4.potential-range",
        forall={**{x: one_step.powers[x] for x in (eta, lam0, epsilon, n, M, mu, lam, top, theta)}, **more},
        assume=[low(mu, lam), eta * lam0 * top <= 4],
        show=(value >= 0) & Implies(Abs(mu) >= M, value >= 1),
        hints=[height(mu) >= 0, Implies(Abs(mu) >= M, height(mu) >= 1)],
    )
    return Claim(
        "spikes/theorem-4.ville",
        forall={**runs, **more},
        assume=[*standing, *assume(largest)],
        show=spikes <= C * height(mu0),
        **following(
            step, falls, potential(height(mu_t), lam_t), (in_range, {mu: ..., lam: ..., top: largest})
        ),
    )


def summed(value: Callable[[Held], Held], last: Any) -> Held:
    """The sum of a function of the height over the times up to ``last`` that lie before T."""
    mu_k, lam_k = state(stopped_step, k)
    return Sum(value(before_exit(height(mu_k), mu_k, lam_k)), (k, 0, last))


def of_the_sum() -> Claim:
    falls = on_average(
        "spikes/eq-4.27.potential",
        stopped_step,
        lambda _, v, kernel: v / (1 - c),
        lambda u: u / (1 - c) - before_exit(u),
        lambda u: before_exit(u / (1 - c)),
        assume=lambda _: [c < 1],
    )
    return Claim(
        "spikes/eq-4.27.mean",
        forall=runs,
        assume=[*standing, c < 1],
        show=summed(E, oo) <= height(mu0) / (1 - c),
        **following(stopped_step, falls, height(mu_t) / (1 - c)),
    )


def tilted(g: Any, u: Held) -> Held:
    """Khas'minskii's bound as a potential: g may rise by the height in each step."""
    return exp((1 - c) / 2 * g) * (1 + u)


def tilted_weight(g: Any, u: Held) -> Held:
    return exp((1 - c) / 2 * (g + u)) * u


@cache
def tilted_step() -> Claim:
    g, g_next = symbols("g g_next")
    growth = exp((1 - c) / 2 * U)
    paid = Claim(
        "spikes/eq-4.29.paid",
        forall={U: Real.closed(0, 1), c: constants[c]},
        show=growth * (1 + c * U) <= 1 + U,
        hints=[growth * (1 - (1 - c) / 2 * U) <= 1, 1 + c * U <= (1 - (1 - c) / 2 * U) * (1 + U)],
    )
    return Claim(
        "spikes/eq-4.29.step",
        forall={g: Real, g_next: Real, c: constants[c], **{x: heights[x] for x in (U, U_next, B)}},
        assume=[g_next <= g + U, U_next <= B * U, U <= 1],
        show=tilted(g_next, U_next) <= tilted(g, U) + tilted_weight(g, U) * (B - c),
        uses=[paid],
        hints=[
            exp((1 - c) / 2 * g_next) <= exp((1 - c) / 2 * (g + U)),
            tilted(g_next, U_next) <= exp((1 - c) / 2 * (g + U)) * (1 + B * U),
            Eq(exp((1 - c) / 2 * (g + U)), exp((1 - c) / 2 * g) * growth),
        ],
    )


def exponential(id: str, g: Held, g_next: Callable[[Held, Held], Held], **options: Any) -> Claim:
    """``g_next`` takes the height and the next kernel."""
    return on_average(
        id,
        stopped_step,
        lambda u, v, kernel: tilted(g_next(u, kernel), v),
        lambda u: tilted(g, u),
        lambda u: before_exit(tilted_weight(g, u)),
        uses=[(tilted_step(), {"g": g, "g_next": g_next(U, lam_next), U_next: ...})],
        **options,
    )


@cache
def low_start() -> Claim:
    g = symbols("g")
    return Claim(
        "spikes/eq-4.29.start",
        forall={g: Real, mu: Real, M: positive, theta: positive, c: constants[c]},
        assume=[Abs(mu) <= M],
        show=tilted(g, height(mu)) <= 2 * exp((1 - c) / 2 * g),
        hints=[height(mu) <= 1],
    )


def of_the_exponential() -> Claim:
    falls = exponential("spikes/eq-4.29.potential", S, lambda u, _: S + before_exit(u), forall={S: Real})
    return Claim(
        "spikes/eq-4.29.mean",
        forall={**runs, N: Integer.at_least(0)},
        assume=[*standing, Abs(mu0) <= M],
        show=E(exp((1 - c) / 2 * summed(hold, N - 1))) <= 2,
        **following(
            stopped_step,
            falls,
            tilted(summed(hold, time - 1), height(mu_t)),
            (low_start(), {"g": 0, mu: mu0}),
            S=...,
        ),
    )


def of_the_escape() -> Claim:
    more = {rate: positive}

    def fallen(kernel: Held) -> Held:
        return rate * (lam0 - epsilon - kernel)

    falls = exponential(
        "spikes/eq-4.32.potential",
        fallen(lam),
        lambda _, kernel: fallen(kernel),
        forall=more,
        assume=quadratic,
    )
    return Claim(
        "spikes/eq-4.32.ville",
        forall={**runs, **more},
        assume=[*standing, *quadratic(largest), Abs(mu0) <= M],
        show=escapes_first <= 2 * exp((1 - c) / 2 * fallen(lam0)),
        **following(
            stopped_step,
            falls,
            tilted(fallen(lam_t), height(mu_t)),
            (low_start(), {"g": fallen(lam0), mu: mu0}),
        ),
    )
