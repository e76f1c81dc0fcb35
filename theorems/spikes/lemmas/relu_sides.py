"""Each side of a ReLU network after a step on an input of either sign, while no neuron changes sign."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from theorems.spikes.lemmas.relu_sums import h, sized
from theorems.spikes.model import eta, multiplier, n, s_i
from theorems.spikes.model.relu import after, before, gradient, moved, relu, step_size
from verify import Claim
from verify.math import And, Eq, Held, Integer, Real, indicator, sign, sqrt, symbols

u, v, x, z = symbols("u v x z")
stepped = moved(h)


def linear_step(size: Held, output: Held, kernel: Held) -> tuple[Held, Held]:
    """The sums in μ and λ after a step of the linear network."""
    return (1 + size**2) * output - size * kernel, (1 + size**2) * kernel - 4 * size * output


def neuron_follows(slopes: Sequence[Held], values: Sequence[Held]) -> Held:
    """A neuron's terms in the output and the kernel at the input x = ±1 take a linear step.

    The activation has these slopes and values at ux, at the same after the step, at us and at xs.
    """

    def terms(outer: Held, slope: Held, value: Held) -> tuple[Held, Held]:
        return outer * value, (outer * slope * x) * (outer * slope * x) + value * value

    new = terms(v - h * values[2], slopes[1], values[1])
    return And(*map(Eq, new, linear_step(h * values[3], *terms(v, slopes[0], values[0]))))


def active(z: Held) -> Held:
    return indicator(z > 0)


def arguments(slope: Held) -> list[Held]:
    return [u * x, (u - h * (v * slope * s_i)) * x, u * s_i, x * s_i]


@cache
def kink() -> Claim:
    return Claim(
        "spikes/section-6.kink",
        forall={z: Real},
        show=And(Eq(relu(z), active(z) * z), Eq(active(z) ** 2, active(z))),
    )


@cache
def one_neuron() -> Claim:
    """A value is its slope times its argument, and an active neuron moves just when its side is drawn."""
    inner, numbers = u - h * gradient(u, v, s_i)[0], dict.fromkeys((u, v, h, s_i, x), Real)
    slopes, values = symbols("j_0 j_1 j_2 j_3"), symbols("y_0 y_1 y_2 y_3")
    kept = Claim(
        "spikes/section-6.decoupling.kept",
        forall=dict.fromkeys((u, z, x), Real),
        assume=[Eq(sign(z), sign(u))],
        show=Eq(active(z * x), active(u * x)),
    )
    reached = Claim(
        "spikes/section-6.decoupling.reached",
        forall=dict.fromkeys((u, s_i, x), Real),
        show=Eq(active(u * x) * active(u * s_i), active(u * x) * active(x * s_i)),
    )
    (j, j_next, j_drawn, j_side), (y, y_next, y_drawn, y_side) = slopes, values
    unknowns = numbers | dict.fromkeys((*slopes, *values), Real)
    units = [Eq(j_next, j), Eq(j**2, j), Eq(x**2, 1)]
    known = [
        *units,
        *(Eq(y, j * z) for y, j, z in zip(values, slopes, arguments(j_drawn), strict=True)),
        Eq(j * j_drawn, j * j_side),
    ]
    moves = And(Eq(y_next, y - h * v * j * y_side), Eq(j * y_drawn, y * y_side), Eq(j * y, y))
    products = Claim("spikes/section-6.decoupling.products", forall=unknowns, assume=known, show=moves)
    algebra = Claim(
        "spikes/section-6.decoupling.algebra",
        forall=unknowns,
        assume=[*units, moves],
        show=neuron_follows(slopes, values),
    )
    points = arguments(active(u * s_i))
    real = [*map(active, points)], [*map(relu, points)]
    named = dict(zip((*slopes, *values), (*real[0], *real[1]), strict=True))
    return Claim(
        "spikes/section-6.decoupling.neuron",
        forall=numbers,
        assume=[Eq(x**2, 1), Eq(sign(inner), sign(u))],
        show=neuron_follows(*real),
        uses=[
            (kept, {z: inner}),
            reached,
            *((kink(), {z: point}) for point in points),
            (products, named),
            (algebra, named),
        ],
    )


def sums_after_a_step(side: int) -> Claim:
    output, kernel = linear_step(h * relu(side * s_i), before.output_sum(side), before.kernel_sum(side, side))
    return Claim(
        f"spikes/section-6.decoupling.{'positive' if side > 0 else 'negative'}-sums",
        forall={**sized, s_i: Real},
        assume=[stepped.keeps_signs],
        show=And(Eq(stepped.output_sum(side), output), Eq(stepped.kernel_sum(side, side), kernel)),
        uses=[(one_neuron(), {u: ..., v: ..., x: side})],
    )


@cache
def in_the_units_of_the_paper() -> Claim:
    x, y, here, there, whole, kernel, output_next, kernel_next = names = symbols(
        "x y here there whole kernel output_next kernel_next"
    )
    mu, lam, square = here / sqrt(n), kernel / n, x**2
    after = linear_step(eta * whole / n * x, here, kernel)
    return Claim(
        "spikes/section-6.decoupling.units",
        forall={**dict.fromkeys(names, Real), eta: Real, n: Integer.at_least(1)},
        assume=[
            Eq(x * y, 0),
            Eq(whole, x * here + y * there),
            Eq(output_next, after[0]),
            Eq(kernel_next, after[1]),
        ],
        show=And(
            Eq(output_next / sqrt(n), multiplier(mu, lam, square) * mu),
            Eq(kernel_next / n, lam + mu**2 * eta / n * (eta * lam * square**2 - 4 * square)),
        ),
        hints=[Eq(whole * x, x**2 * here)],
    )


def of_a_side(side: int) -> list[Any]:
    """The lemmas for one side. The step's size is a sum over both, but the input reaches only one."""
    values = {
        "x": relu(side * s_i),
        "y": relu(-side * s_i),
        "here": before.output_sum(side),
        "there": before.output_sum(-side),
        "whole": before.output_sum(s_i),
        "kernel": before.kernel_sum(side, side),
        "output_next": after.output_sum(side),
        "kernel_next": after.kernel_sum(side, side),
    }
    return [(sums_after_a_step(side), {h: step_size}), (in_the_units_of_the_paper(), values)]
