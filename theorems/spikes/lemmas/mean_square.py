"""The mean square of the inputs lies between the extremes, which orders the critical curvatures."""

from functools import cache
from typing import Any

from theorems.spikes.model import all_drawn, any_data, data, eta
from verify import Claim
from verify.math import And, Held, Real, symbols

least, mean, top = symbols("least mean top")
of_the_data = {least: data.least(lambda square: square), mean: data.mean_square, top: data.max_square}


def ordered(least: Held, mean: Held, top: Held) -> Held:
    return And(least >= 0, least <= mean, mean <= top, (top <= least) | And(least < mean, mean < top))


@cache
def between_the_extremes() -> Claim:
    return Claim(
        "spikes/eq-1.22.mean", forall=any_data, assume=[all_drawn], show=ordered(*of_the_data.values())
    )


def implying(id: str, show: Held, assume: Held, *hints: Held) -> list[Any]:
    """The lemmas for a statement about the ``least``, the ``mean`` and the ``top`` square."""
    forall = {**dict.fromkeys(of_the_data, Real), eta: Real.above(0)}
    plain = Claim(
        f"{id}.scalars", forall=forall, assume=[ordered(least, mean, top), assume], show=show, hints=hints
    )
    return [between_the_extremes(), (plain, of_the_data)]
