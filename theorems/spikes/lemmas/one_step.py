"""What one step of (1.12) can do before T, in numbers alone. `top` stands for s⋆².

Above the maximal curvature the kernel can rise, but λ² − 4μ²/n does not, and that keeps the factor below b⁺.
"""

from functools import cache
from typing import Any

from theorems.spikes.model import M, eta, lam, lam0, mu, multiplier, n
from theorems.spikes.model.chains import Step, inside, step, stopped_step, until_stopped
from theorems.spikes.model.shifted import b_plus, epsilon, kappa
from verify import Claim
from verify.math import Abs, And, Eq, Held, Implies, Integer, Real, sqrt, symbols

square, top, theta = symbols("square top theta")
positive = Real.above(0)
numbers = {
    **dict.fromkeys((eta, lam0, epsilon, kappa, M), positive),
    n: Integer.at_least(1),
    mu: Real,
    lam: Real,
    top: Real.at_least(0),
    square: Real.closed(0, top),
}
powers = {**numbers, theta: positive}
moderate_level = kappa * sqrt(n / eta) >= M


def imbalance(mu: Any, lam: Any) -> Held:
    return lam**2 - 4 * mu**2 / n


def low(mu: Any, lam: Any, top: Any = top) -> Held:
    """The invariant of a run."""
    falling = eta * lam0 * top <= 4
    return And(Implies(falling, lam <= lam0), falling | (imbalance(mu, lam) <= lam0**2))


def tame(top: Any = top) -> Held:
    """(1.6) or (4.4) holds."""
    return (eta * lam0 * top <= 4) | (b_plus(top) < 4)


def height(mu: Any) -> Held:
    return (Abs(mu) / M) ** theta


known = [moderate_level, tame(), low(mu, lam)]
rising = eta * lam0 * top > 4
nonlinear = eta**2 * square**2 * mu**2 / n


@cache
def increasing() -> Claim:
    """A positive power keeps the order of x ≤ y."""
    x, y = symbols("x y")
    forall = {x: Real.at_least(0), y: Real, theta: positive}
    return Claim("spikes/lemma-4.1.increasing", forall=forall, assume=[x <= y], show=x**theta <= y**theta)


@cache
def moderate() -> Claim:
    return Claim(
        "spikes/lemma-4.1.moderate",
        forall=numbers,
        assume=[moderate_level, Abs(mu) < M],
        show=eta * mu**2 <= kappa**2 * n,
        hints=[mu**2 <= M**2, kappa**2 * (n / eta) >= M**2],
    )


@cache
def stays_low() -> Claim:
    x, size, size_next, shrinkage, lam_next = symbols("x size size_next shrinkage lambda_next")
    after = step(mu, lam, square)
    falls = Claim(
        "spikes/lemma-4.1.falls",
        forall=numbers,
        show=Implies(And(eta * lam0 * top <= 4, lam <= lam0), after[1] <= lam),
    )
    shrinks = Claim(
        "spikes/lemma-4.1.shrinks",
        forall=numbers,
        assume=[moderate_level, tame(), Abs(mu) < M],
        show=Implies(rising, nonlinear <= 1),
        uses=[moderate()],
        hints=[nonlinear <= eta * top**2 * kappa**2, Implies(rising, eta * top**2 * kappa**2 <= 1)],
    )
    plain = Claim(
        "spikes/lemma-4.1.invariant-scalars",
        forall={
            **dict.fromkeys((x, size, size_next, lam, lam0, lam_next), Real),
            shrinkage: Real.at_least(0),
        },
        assume=[
            And(Implies(x <= 4, lam <= lam0), (x <= 4) | (size <= lam0**2)),
            Implies(And(x <= 4, lam <= lam0), lam_next <= lam),
            Implies(x > 4, shrinkage <= 1),
            Eq(size_next, size * (1 - shrinkage) ** 2),
        ],
        show=And(Implies(x <= 4, lam_next <= lam0), (x <= 4) | (size_next <= lam0**2)),
        hints=[Implies(x > 4, (1 - shrinkage) ** 2 <= 1)],
    )
    values = {x: eta * lam0 * top, size: imbalance(mu, lam), size_next: imbalance(*after)}
    return Claim(
        "spikes/lemma-4.1.invariant",
        forall=numbers,
        assume=[*known, Abs(mu) < M],
        show=low(*after),
        uses=[falls, shrinks, (plain, values | {shrinkage: nonlinear, lam_next: after[1]})],
    )


@cache
def bounded_factor() -> Claim:
    x, y, q, e, k = symbols("x y q e k")
    values = {
        x: eta * lam0 * square,
        y: eta * lam * square,
        q: nonlinear,
        e: eta * square * epsilon,
        k: eta * square**2 * kappa**2,
    }
    facts = And(q >= 0, q <= k, e >= 0, y >= x - e, (y <= x) | And(x > 0, q <= x, x * y <= x**2 + 2 * q))
    plain = Claim(
        "spikes/lemma-4.1.factor-scalars",
        forall=dict.fromkeys(values, Real),
        assume=[facts],
        show=Abs(1 - y + q) <= Abs(1 - x) + e + k,
    )
    here: dict[str, Any] = {"forall": numbers, "assume": [*known, inside(mu, lam)]}
    for name, value in values.items():
        facts = facts.subs(name, value)
    scaled = Claim(
        "spikes/lemma-4.1.factor-facts",
        **here,
        show=facts,
        uses=[moderate()],
        hints=[
            nonlinear <= values[k],
            Implies(rising, eta * top**2 * kappa**2 <= 1),
            Implies(rising, eta * square * mu**2 / n <= lam0),
            lam * lam0 <= lam0**2 + 2 * mu**2 / n,
            values[x] * values[y] <= values[x] ** 2 + 2 * nonlinear,
            Implies(rising, nonlinear <= values[x]),
        ],
    )
    return Claim(
        "spikes/lemma-4.1.factor",
        **here,
        show=Abs(multiplier(mu, lam, square)) <= b_plus(square),
        uses=[scaled, (plain, values)],
    )


def under_the_ceiling(size: Held, factor: Held, after: Held) -> list[Any]:
    """A step multiplies v = η²μ²/n by the square of its factor b. That exceeds 1 only if v < η − 2."""
    v, b, w, growth, room, most, new = symbols("v b w growth room most new")
    rises = Claim(
        "spikes/theorem-3.constants.ceiling.factor",
        forall={w: positive, v: Real.at_least(0), b: Real},
        assume=[b <= 1, b >= v - w],
        show=(b**2 <= 1) | And(v <= w - 1, b**2 <= w**2),
        hints=[Implies(b >= -1, b**2 <= 1), Implies(b < -1, b**2 <= w**2)],
    )
    product = Claim(
        "spikes/theorem-3.constants.ceiling.scalars",
        forall={**dict.fromkeys((v, growth, room, most), Real.at_least(0)), new: Real},
        assume=[v <= room * most, (growth <= 1) | And(v <= room, growth <= most), Eq(new, v * growth)],
        show=new <= room * most,
    )
    values = {v: size, growth: factor**2, room: eta - 2, most: (eta - 1) ** 2, new: after}
    return [(rises, {v: size, b: factor, w: eta - 1}), (product, values)]


def grows_little(after: Held) -> Held:
    return height(after) <= b_plus(square) ** theta * height(mu)


def falls_little(after: Held, size: Held) -> Held:
    """For θ ≤ 2 and ε ≤ λ₀, the kernel falls by at most a₊ ηM²/n times the height."""
    return Implies((theta <= 2) & (epsilon <= lam0), lam - after <= 4 * top * eta * M**2 / n * size)


@cache
def free_step() -> Claim:
    z, b = symbols("z b")
    power = Claim(
        "spikes/lemma-4.1.power",
        forall={z: Real, b: Real, mu: Real, M: positive, theta: positive},
        assume=[Abs(z) <= b],
        show=height(z * mu) <= b**theta * height(mu),
        uses=[(increasing(), {"x": Abs(z), "y": b})],
        hints=[Eq(height(z * mu), Abs(z) ** theta * height(mu))],
    )
    smaller = Claim(
        "spikes/lemma-4.1.square",
        forall={z: Real.closed(0, 1), theta: positive},
        show=(z**theta <= 1) & Implies(theta <= 2, z**2 <= z**theta),
    )
    after = step(mu, lam, square)
    drop = Claim(
        "spikes/lemma-4.1.drop",
        forall={**powers, b: Real},
        assume=[lam >= lam0 - epsilon, Implies(theta <= 2, (Abs(mu) / M) ** 2 <= b)],
        show=Implies((theta <= 2) & (epsilon <= lam0), lam - after[1] <= 4 * top * eta * M**2 / n * b),
        hints=[
            Implies(theta <= 2, mu**2 <= M**2 * b),
            Implies(epsilon <= lam0, lam - after[1] <= 4 * top * eta / n * mu**2),
        ],
    )
    return Claim(
        "spikes/lemma-4.1.step",
        forall=powers,
        assume=[*known, inside(mu, lam)],
        show=grows_little(after[0]) & falls_little(after[1], height(mu)) & (height(mu) <= 1),
        uses=[
            (smaller, {z: Abs(mu) / M}),
            (drop, {b: height(mu)}),
            bounded_factor(),
            (power, {z: multiplier(mu, lam, square), b: b_plus(square)}),
        ],
    )


def effect(mu_next: Held, lam_next: Held) -> Held:
    return grows_little(mu_next) & falls_little(lam_next, height(mu)) & (height(mu) <= 1)


@cache
def effects(rule: Step) -> Claim:
    """The same from any state. A stopped run stays where it is from T on."""
    after = rule(mu, lam, square)
    moving = Implies(inside(mu, lam), effect(*after))
    still = inside(mu, lam) | (Eq(height(after[0]), height(mu)) & Eq(after[1], lam))
    return Claim(
        f"spikes/lemma-4.1.{'stopped' if rule is stopped_step else 'free'}-step",
        forall=powers,
        assume=known,
        show=moving & still if rule is stopped_step else moving,
        uses=[(free_step(), {mu: ..., lam: ...})],
    )


@cache
def stopped_stays_low() -> Claim:
    a, b = symbols("a b")
    moved = step(mu, lam, square)
    either = Claim(
        "spikes/lemma-4.1.either",
        forall={**numbers, a: Real, b: Real},
        assume=[low(mu, lam), Implies(Abs(mu) < M, low(a, b))],
        show=low(*until_stopped(mu, lam, a, b)),
    )
    moving = Claim(
        "spikes/lemma-4.1.moving",
        forall=numbers,
        assume=known,
        show=Implies(Abs(mu) < M, low(*moved)),
        uses=[(stays_low(), {mu: ..., lam: ...})],
    )
    return Claim(
        "spikes/lemma-4.1.stopped-invariant",
        forall=numbers,
        assume=known,
        show=low(*stopped_step(mu, lam, square)),
        uses=[moving, (either, {a: moved[0], b: moved[1]})],
    )
