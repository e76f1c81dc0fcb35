"""The one-neuron model of Section 2.

A student σ(w·x) learns a teacher σ(w*·x) with |w*| = 1 from one standard Gaussian input x in R^p at a
time, by steps w ← w − η Δw. The alignment ρ = cos θ is the cosine between w and w*, and the drift is
its mean change over one step. For unit w the drift depends on the weights only through ρ.
"""

from functools import partial
from typing import Any

from theorems.alignment.single_index.dynamics import integrals, steps
from verify.math import (
    E,
    Eq,
    ForAll,
    Functions,
    Gaussian,
    Held,
    Integer,
    Lambda,
    Matrix,
    Rational,
    Real,
    Sphere,
    Unit,
    cos,
    defined,
    diff,
    dot,
    function,
    measured,
    norm,
    pi,
    quantity,
    random,
    sign,
    sin,
    symbols,
    tanh,
    vector,
)

p, theta, eta, s, t, z = symbols("p theta eta s t z")
sigma = function("sigma")
w, w_star = vector("w", p), vector("w_star", p)
x = random("x", Gaussian(p))
U = random("U", Sphere(p))
rho = dot(w, w_star)

weights = {p: Integer.at_least(2), sigma: Functions(), w: Unit(p), w_star: Unit(p)}
activations = {p: Integer.at_least(2), sigma: Functions()}
angles = {**activations, theta: Real.open(0, pi)}


def prime(f: Any, at: Any, order: int = 1) -> Held:
    return diff(f(z), z, order, at=at)


standing = [
    ForAll(s, Real, Eq(sigma(-s), -sigma(s))),
    ForAll(s, Real, defined(prime(sigma, s))),
    ForAll(s, Real, defined(prime(sigma, s, 2))),
    prime(sigma, 0) > 0,
]
increasing = ForAll(s, Real, ForAll(t, Real.above(s), sigma(s) < sigma(t)))
positive_slope = ForAll(s, Real, prime(sigma, s) > 0)


def residual(point: Held) -> Held:
    return sigma(dot(w, point)) - sigma(dot(w_star, point))


def sgd_step(point: Held) -> Held:
    return residual(point) * prime(sigma, dot(w, point)) * point


def muon_step(point: Held) -> Held:
    """Definition 1."""
    return sign(residual(point)) * (point / norm(point))


def first_order_gain(update: Held) -> Held:
    """Lemma 1's coefficient of η, for a step or for its mean."""
    return -dot(update, w_star) + rho * dot(w, update)


kappa = quantity(r"\kappa_p", E(abs(U[0])), measure=integrals.kappa, of=p)
mean_muon_step = quantity(
    r"\overline{\Delta w}^{\mathrm{Muon}}",
    E(muon_step(x)),
    measure=partial(steps.mean_direction, "muon"),
    of=(sigma, w, w_star),
)


class Drift:
    """An optimiser's drift D and its coefficient of η, by quadrature of the real step and by sampling it."""

    def __init__(self, optimizer: str, label: str) -> None:
        def read(name: str, measure: Any, *more: Held, **options: int) -> Held:
            return measured(
                rf"{name}_{{\mathrm{{{label}}}}}",
                measure=partial(measure, optimizer, **options),
                of=(sigma, p, cos(theta), *more),
            )

        self.whole = read("D", integrals.drift, eta)
        self.slope = read("D'", integrals.first_order)
        self.precise_slope = read("D'", integrals.first_order, digits=50 if optimizer == "muon" else 25)
        self.sampled = read(r"\hat D", steps.drift, eta)
        self.sampled_slope = read(r"\hat D'", steps.first_order_at)


muon, sgd = Drift("muon", "Muon"), Drift("sgd", "SGD")

TANH, SINE = Lambda(z, tanh(z)), Lambda(z, sin(z))
RISING_CUBIC, FOLDED_CUBIC = Lambda(z, z + z**3 / 10), Lambda(z, z - 3 * z**3)
STEP_SIZES = [Rational(1, 4**k) for k in range(2, 7)]
SMALL_ANGLES = [Rational(1, 2**k) for k in range(2, 8)]
PAIRS = [
    {p: 2, w: Matrix([1, 0]), w_star: Matrix([3, 4]) / 5},
    {p: 5, w: Matrix([1, 1, 1, 2, 3]) / 4, w_star: Matrix([2, -1, 0, 2, 4]) / 5},
]
INCREASING_PAIRS = [{**PAIRS[0], sigma: RISING_CUBIC}, {**PAIRS[1], sigma: TANH}]
INCREASING_ANGLES = [
    {sigma: TANH, p: 10, theta: Rational(1, 2)},
    {sigma: RISING_CUBIC, p: 3, theta: 2},
]
