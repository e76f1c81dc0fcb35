"""A step of relative size below 1 keeps a neuron's sign and its bias: the algebra of Proposition 6.2."""

from typing import Any

from theorems.spikes.lemmas.relu_sides import active, kink, u, v, z
from theorems.spikes.lemmas.relu_sums import h
from theorems.spikes.model import eta, n, s_i
from theorems.spikes.model.relu import gradient, relu
from verify import Claim
from verify.math import Abs, And, Eq, Real, sign, sqrt, symbols

s_star, plus, minus = symbols("s_star mu_plus mu_minus")
inner, outer = (x - h * slope for x, slope in zip((u, v), gradient(u, v, s_i), strict=True))
output = relu(s_i) * plus + relu(-s_i) * minus


def in_turn() -> list[Any]:
    g, j, y, level, inner_next, outer_next = symbols("g j y level inner_next outer_next")
    reach = Claim(
        "spikes/proposition-6.2.reach",
        forall=dict.fromkeys((s_i, plus, minus, level), Real) | {s_star: Real.above(0)},
        assume=[Abs(s_i) <= s_star, Abs(plus) < level, Abs(minus) < level],
        show=And(output * s_i < level * s_star**2, -output * s_i < level * s_star**2),
        hints=[s_i**2 <= s_star**2, And(-level < plus, plus < level, -level < minus, minus < level)],
    )
    limit = sqrt(n) / (eta * s_star**2)
    small = Claim(
        "spikes/proposition-6.2.small",
        forall=dict.fromkeys((h, s_i, y, j), Real) | dict.fromkeys((eta, n, s_star), Real.above(0)),
        assume=[
            Eq(h, eta / sqrt(n) * y),
            And(y * s_i < limit * s_star**2, -y * s_i < limit * s_star**2),
            Eq(j**2, j),
        ],
        show=(h * s_i * j) ** 2 < 1,
        hints=[
            h * s_i < 1,
            h * s_i > -1,
            (h * s_i) ** 2 < 1,
            And(j >= 0, j <= 1),
            Eq((h * s_i * j) ** 2, (h * s_i) ** 2 * j),
        ],
    )
    turn = Claim(
        "spikes/proposition-6.2.turn",
        forall=dict.fromkeys((u, v, g, inner_next, outer_next), Real),
        assume=[g**2 < 1, Abs(v) <= Abs(u), Eq(inner_next, u - g * v), Eq(outer_next, v - g * u)],
        show=And(Eq(sign(inner_next), sign(u)), Abs(outer_next) <= Abs(inner_next)),
        hints=[v**2 <= u**2, outer_next**2 <= inner_next**2, And(g > -1, g < 1)],
    )
    slope = active(u * s_i)
    return [
        (kink(), {z: u * s_i}),
        (reach, {level: limit}),
        (small, {y: output, j: slope}),
        (turn, {g: h * s_i * slope, inner_next: inner, outer_next: outer}),
    ]
