"""Figures 1 and 4: three Hessians and three starts, at the rates that Appendix A.1 tunes.

v is the speed of a run: the decades by which its loss falls in a step, on average.
"""

from typing import Any

import numpy as np

from theorems.lens.dynamics import plots, runs
from theorems.lens.dynamics.experiments import STARTS, hessian, is_ill_conditioned
from theorems.lens.dynamics.runs import in_every_draw
from verify import Claim, Plot
from verify.math import And, Held, Rational, measured
from verify.simulate import Frequency, Lab


def v(lab: Lab, draw: int, *cell: str) -> float:
    return runs.speed(runs.regime(lab, draw, *cell))


def gain(method: str, hessian: str, start: str, /, **other: str) -> Held:
    """The speed in one cell over that in another, which differs in the method, the Hessian or the start."""
    cell = {"method": method, "hessian": hessian, "start": start}
    a, b = cell.values(), (cell | other).values()
    name = rf"\frac{{v(\text{{{', '.join(a)}}})}}{{v(\text{{{', '.join(b)}}})}}"
    return in_every_draw(name, lambda lab, draw: v(lab, draw, *a) / v(lab, draw, *b))


def start_matters(method: str) -> Held:
    """The greatest ratio of speeds between two starts, on the dense Hessian."""

    def spread(lab: Lab, draw: int) -> float:
        speeds = [v(lab, draw, method, "dense", start) for start in STARTS]
        return max(speeds) / min(speeds)

    return in_every_draw(rf"\text{{spread of }} v(\text{{{method}}}) \text{{ over the starts}}", spread)


def wins(method: str, hessian: str, start: str) -> Held:
    return And(*(gain(method, hessian, start, method=m) > 1 for m in runs.METHODS if m != method))


each_method_has_its_regime = Claim(
    "lens/figure-1",
    title="Each of the three methods is the fastest in some regime",
    source="Figure 1",
    show=And(
        start_matters("GD") < start_matters("Polar"),
        gain("GD", "isotropic", "gaussian", hessian="dense") > 1,
        gain("Sign", "diagonal", "gaussian", hessian="dense") > 1,
        gain("Polar", "dense", "orthogonal", start="gaussian") > 1,
        wins("GD", "isotropic", "gaussian"),
        wins("Sign", "diagonal", "vertex"),
        wins("Polar", "dense", "orthogonal"),
    ),
    special_case=runs.SMALL,
    note="That PolarGD ignores rotations is Proposition 9, which is checked on its own.",
    cites=["lens/proposition-9.iii"],
    plots=[Plot("Figure 1 for one draw: the loss at each method's tuned rate.", plots.regimes)],
)


def as_ill_conditioned(lab: Lab) -> Frequency:
    def draw(rng: Any) -> Any:
        return [is_ill_conditioned(hessian("dense", 100, rng), 386, likely_top=3.8) for _ in range(100)]

    return Frequency.of(lab.pooled(draw, shards=lab.pick(20, 200)))


tail = measured(r"P(\kappa \ge 386)", measure=as_ill_conditioned)

condition_number_is_plausible = Claim(
    "lens/figure-1.kappa",
    title="A condition number of 386 lies within the central 99.8% of the dense Hessian's law",
    source="Figure 1",
    show=(Rational(1, 1000) < tail) & (tail < Rational(999, 1000)),
    special_case="the paper's one draw has no seed, so only its plausibility can be checked",
    note="About 4% of draws are as ill-conditioned as this.",
)

lowest_rank = in_every_draw(
    r"\text{least median of } \operatorname{rank}(HX_k)/d",
    lambda lab, draw: min(np.median(ranks) for ranks in runs.ranks(lab, draw).values()),
)

rank_stays_near_full = Claim(
    "lens/figure-4",
    title="The gradient of PolarGD keeps nearly full rank in all nine regimes",
    source="Figure 4",
    show=lowest_rank > Rational(4, 5),
    special_case=runs.SMALL,
    note='The paper gives no number for "near full". Here it is a median rank above 4d/5 in each of 27 runs.',
    plots=[Plot("Figure 4 for one draw: the float32 rank of the gradient.", plots.ranks)],
)
