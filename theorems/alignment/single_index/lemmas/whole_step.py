"""Lemma 1 averaged over the input: the drift over a whole step, up to an explicit multiple of η²."""

from functools import partial

from theorems.alignment.single_index.dynamics import integrals
from theorems.alignment.single_index.lemmas.first_order import d, drift_to_first_order
from theorems.alignment.single_index.model import (
    INCREASING_PAIRS,
    eta,
    first_order_gain,
    mean_muon_step,
    muon_step,
    p,
    rho,
    sgd_step,
    sigma,
    standing,
    w,
    w_star,
    weights,
    x,
)
from verify import Claim
from verify.math import (
    E,
    Eq,
    Held,
    Ne,
    Rational,
    Real,
    Vectors,
    acos,
    cos,
    defined,
    dot,
    norm,
    pi,
    quantity,
    sign,
    symbols,
    vector,
)

c, y = symbols("c"), vector("y", p)
pair = {name: weights[name] for name in (p, w, w_star)}
angle = acos(rho)
across = w_star - rho * w
second_order = Rational(5, 2) * eta**2
energy = E(norm(sgd_step(x)) ** 2)
steps_taken = [{**point, eta: Rational(1, 10)} for point in INCREASING_PAIRS]


def arccosine() -> Claim:
    q = symbols("q")
    return Claim(
        "alignment/lemma-1.angle",
        forall={q: Real.open(-1, 1)},
        show=Eq(cos(acos(q)), q) & (acos(q) > 0) & (acos(q) < pi),
    )


def gain(step: Held) -> Held:
    """The change in alignment over a step."""
    after = w - eta * step
    return dot(after, w_star) / norm(after) - rho


def drift(optimizer: str, label: str, step: Held) -> Held:
    """The mean of that change."""
    measure = partial(integrals.drift, optimizer)
    return quantity(rf"D_{{\mathrm{{{label}}}}}", E(gain(step)), measure=measure, of=(sigma, p, rho, eta))


muon_drift, sgd_drift = drift("muon", "Muon", muon_step(x)), drift("sgd", "SGD", sgd_step(x))


def rest(step: Held) -> Held:
    return abs(gain(step) - eta * first_order_gain(step))


def sign_step() -> Claim:
    short = Claim(
        "alignment/lemma-1.short-step",
        forall={**pair, eta: Real.open(0, 1), d: Vectors(p)},
        assume=[dot(d, d) <= 1],
        show=rest(d) <= second_order,
        uses=[drift_to_first_order],
    )
    step = sign(c) * (y / norm(y))
    return Claim(
        "alignment/lemma-1.sign-step",
        forall={**pair, eta: Real.open(0, 1), c: Real, y: Vectors(p)},
        assume=[Ne(y, 0)],
        show=rest(step) <= second_order,
        uses=[(short, {d: step})],
    )


def muon_averaged() -> Claim:
    return Claim(
        "alignment/lemma-1.muon",
        forall={**weights, eta: Real.open(0, 1)},
        assume=[defined(mean_muon_step)],
        show=abs(muon_drift - eta * first_order_gain(mean_muon_step)) <= second_order,
        uses=[(sign_step(), {c: ..., y: ...})],
    )


def oblique_step() -> Claim:
    """A step along almost any direction misses the origin."""
    after, probe = w - eta * (c * y), dot(across, y) * w - dot(w, y) * across
    steps = {**pair, eta: Real.above(0), c: Real, y: Vectors(p)}
    pairing = Claim("alignment/lemma-1.pairing", forall=steps, show=Eq(dot(after, probe), dot(across, y)))
    nonzero = Claim(
        "alignment/lemma-1.nonzero",
        forall={p: pair[p], d: Vectors(p), y: Vectors(p), c: Real},
        assume=[Eq(dot(d, y), c), Ne(c, 0)],
        show=Ne(d, 0),
    )
    return Claim(
        "alignment/lemma-1.oblique-step",
        forall=steps,
        assume=[Ne(dot(across, y), 0)],
        show=rest(c * y) <= second_order * norm(c * y) ** 2,
        uses=[
            pairing,
            (nonzero, {d: after, y: probe, c: dot(across, y)}),
            (drift_to_first_order, {d: c * y}),
        ],
    )


sgd_averaged = Claim(
    "alignment/lemma-1.sgd",
    title="SGD's drift over a whole step is within (5/2) η² E|Δw|² of its first-order term",
    source="Lemma 1",
    family="drift",
    expect="proved",
    forall={**weights, eta: Real.above(0)},
    assume=[*standing, rho**2 < 1, defined(E(sgd_step(x))), defined(energy)],
    show=abs(sgd_drift - eta * first_order_gain(E(sgd_step(x)))) <= second_order * energy,
    uses=[(oblique_step(), {c: ..., y: ...})],
    hints=[across],
    at=steps_taken[:1],
)
