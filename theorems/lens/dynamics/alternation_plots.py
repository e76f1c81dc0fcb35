"""Pictures for Appendix C. The runs are real line-search steps in floating point."""

from typing import Any

import numpy as np

from numerics import quadratic
from numerics.quadratic import GD, POLAR_GD
from verify.simulate import Lab

KAPPA, STEPS = 10.0, 12
ANISOTROPY = "anisotropy $s$"


def _run(optimizers: tuple[quadratic.Optimizer, ...]) -> tuple[quadratic.Quadratic, quadratic.Trajectory]:
    problem = quadratic.Quadratic(np.diag([KAPPA, 1]))
    return problem, quadratic.trajectory(problem, np.diag([1, KAPPA**0.5]), optimizers, STEPS)


def quartic(figure: Any, lab: Lab) -> None:
    axes, s = figure.subplots(), np.geomspace(0.03, 100, 400)
    for kappa, line in ((2, ":"), (4, "--"), (10, "-")):
        g = (s + 1) ** 2 * (kappa * s**2 + 1) - (kappa + 1) * (s**2 + 1) ** 2
        axes.plot(s, g / ((kappa + 1) * (s**2 + 1) ** 2), line, color="black", label=f"$\\kappa = {kappa}$")
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.set(xscale="log", xlabel=ANISOTROPY, ylabel=r"$g_\kappa(s)\,/\,((\kappa + 1)(s^2 + 1)^2)$")
    axes.legend()


def two_cycle(figure: Any, lab: Lab) -> None:
    problem, run = _run((GD,))
    left, right = figure.subplots(1, 2)
    left.plot(KAPPA * abs(run.iterates[:, 0, 0] / run.iterates[:, 1, 1]), "o-", color="black")
    left.set(yscale="log", xlabel="step of GD", ylabel=ANISOTROPY)
    for optimizer, style in ((GD, "o-"), (POLAR_GD, "s--")):
        right.plot(quadratic.step(problem, run.iterates, optimizer).progress, style, label=optimizer.name)
    right.set(xlabel="step of GD", ylabel="share of the loss a step would remove", ylim=(0, 1))
    right.legend()


def greedy_against_gd(figure: Any, lab: Lab) -> None:
    axes = figure.subplots()
    axes.plot(_run((GD,))[1].losses, "o-", label="GD")
    axes.plot(_run((GD, POLAR_GD))[1].losses, "s--", label="greedy choice")
    axes.set(yscale="log", xlabel="step", ylabel="loss")
    axes.legend()
