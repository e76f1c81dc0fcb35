"""Figures 6 and 7: exact line search against a tuned dual-adapted rate, on a quadratic and on a network."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np

from theorems.lens.dynamics import plots, runs
from verify import Claim, Plot
from verify.math import And, Held, Rational
from verify.simulate import Lab

Experiment = Callable[[Lab, int, str], tuple[Any, Any]]


def loss_ratio(experiment: Experiment, method: str, summary: Callable[..., Any], draws: int) -> Held:
    """The last loss with line search over that at the tuned rate."""

    def ratio(lab: Lab, draw: int) -> float:
        searched, fixed = experiment(lab, draw, method)
        return float(searched.losses[-1] / max(fixed.losses[-1], 1e-300))

    name = (
        rf"\text{{{summary.__name__} of }} f_{{\text{{search}}}}/f_{{\text{{rate}}}} \text{{ for {method}}}"
    )
    return runs.over_draws(name, summary, ratio, draws)


def step_ratio(experiment: Experiment, method: str) -> Held:
    """The searched step sizes of the last tenth of a run over those of the first."""

    def ratio(lab: Lab, draw: int) -> float:
        tenths = np.array_split(experiment(lab, draw, method)[0].step_sizes, 10)
        return float(tenths[-1].mean() / tenths[0].mean())

    return runs.in_every_draw(
        rf"\gamma_{{\text{{late}}}}/\gamma_{{\text{{early}}}} \text{{ for {method}}}", ratio
    )


quadratic, network = runs.search_or_rate, runs.network

line_search_helps_only_gd = Claim(
    "lens/figure-6",
    title="Line search typically beats a tuned rate for GD, but can lose for SignGD and PolarGD",
    source="Figure 6",
    show=And(
        loss_ratio(quadratic, "GD", np.median, 9) < 1,
        loss_ratio(quadratic, "Sign", max, 5) > 1,
        loss_ratio(quadratic, "Polar", max, 3) > 1,
        step_ratio(quadratic, "GD") > Rational(1, 2),
        step_ratio(quadratic, "Sign") < Rational(1, 10),
        step_ratio(quadratic, "Polar") < Rational(1, 10),
    ),
    special_case="3 to 9 seeded draws at the paper's d = 20, over 150 steps, since it gives no horizon",
    note="A step size is read as stable if it keeps half its size, and as decaying if it loses nine tenths.",
    cites=["lens/proposition-3.gd", "lens/proposition-3.polar"],
    plots=[Plot("Figure 6 for one draw.", plots.searches(quadratic, ("GD", "Sign", "Polar")))],
)

TITLE = "On a ReLU network, line search is best for GD, and for PolarGD it decays and loses to a fixed rate"
SIZES = "quick effort has 150 images, 32 hidden units and 30 steps, and thorough the paper's proportions"
searched_gd_wins = loss_ratio(network, "GD", np.median, runs.DRAWS) < 1
polar_step_decays = step_ratio(network, "Polar") < 1
curves = plots.searches(network, ("GD", "Polar"))

if runs.CIFAR:
    on_a_network = [
        Claim(
            "lens/figure-7",
            title=TITLE,
            source="Figure 7",
            show=searched_gd_wins
            & polar_step_decays
            & (loss_ratio(network, "Polar", np.median, runs.DRAWS) > 1),
            special_case=f"{runs.DRAWS} seeded starts on CIFAR-10; {SIZES}",
            plots=[Plot("Figure 7 for one start.", curves)],
        )
    ]
else:
    reason = "it is about CIFAR-10; name a folder of its binary files in the variable LEMMACHECK_CIFAR"
    on_a_network = [Claim.unstated("lens/figure-7", title=TITLE, source="Figure 7", reason=reason)]

SUBSTITUTE = {
    "title": "A substitute for Figure 7: on small digits, line search is best for GD and decays for PolarGD",
    "source": "Figure 7",
}
if find_spec("sklearn") and not runs.CIFAR:
    on_a_substitute = Claim(
        "lens/figure-7.substitute",
        title=SUBSTITUTE["title"],
        source="Figure 7",
        show=searched_gd_wins & polar_step_decays,
        special_case=f"{runs.DRAWS} seeded starts on scikit-learn's digits, not on CIFAR-10; {SIZES}",
        note="The figure's other statement does not carry over: on these easily separated images, no fixed "
        "rate of the grid beats line search for PolarGD. That says nothing about CIFAR-10.",
        plots=[Plot("A substitute for Figure 7, on scikit-learn's digits.", curves)],
    )
else:
    reason = "it runs where scikit-learn is installed and no folder of CIFAR-10 is named"
    on_a_substitute = Claim.unstated("lens/figure-7.substitute", reason=reason, **SUBSTITUTE)
