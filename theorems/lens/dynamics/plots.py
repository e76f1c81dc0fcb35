"""The paper's figures, drawn from the first draw of each experiment."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np

from numerics import quadratic
from theorems.lens.dynamics import experiments as problems
from theorems.lens.dynamics import runs
from theorems.lens.dynamics.experiments import HESSIANS, STARTS
from verify.simulate import Lab

STYLES = {
    "GD": {"color": "#888888", "linestyle": "-", "linewidth": 2.5},
    "Sign": {"color": "#c05a00", "linestyle": "-.", "linewidth": 1.2},
    "Polar": {"color": "#0050a0", "linestyle": "--", "linewidth": 1.2},
    "full SVD": {"color": "black", "linestyle": ":", "linewidth": 1.2},
    "Newton–Schulz": {"color": "black", "linestyle": ":", "linewidth": 1.2},
}


def _nine(figure: Any, lab: Lab, quantity: str) -> dict[tuple[str, str], Any]:
    figure.set_size_inches(6.4, 5.4)
    grid = figure.subplots(3, 3, sharex=True, sharey=True)
    cells: dict[tuple[str, str], Any] = dict(zip(product(HESSIANS, STARTS), grid.flat, strict=True))
    for (hessian, start), axes in cells.items():
        axes.set_title(f"{hessian} H, {start} start", fontsize=8)
    figure.supxlabel(f"step (d = {lab.pick(16, 100)})", fontsize=9)
    figure.supylabel(quantity, fontsize=9)
    return cells


def regimes(figure: Any, lab: Lab) -> None:
    for cell, axes in _nine(figure, lab, "loss").items():
        for method in runs.METHODS:
            axes.semilogy(runs.regime(lab, 0, method, *cell).losses, label=method, **STYLES[method])
        axes.set_ylim(1e-9, 1e5)
    figure.axes[0].legend()


def ranks(figure: Any, lab: Lab) -> None:
    for cell, axes in _nine(figure, lab, "rank / d").items():
        for factor, style in ((0.1, ":"), (1.0, "-"), (10.0, "x")):
            axes.plot(
                runs.ranks(lab, 0)[*cell, factor], style, color="black", label=f"{factor:g} × tuned rate"
            )
        axes.set_ylim(0, 1.08)
    figure.axes[0].legend()


def near_singular(figure: Any, lab: Lab) -> None:
    left, right = figure.subplots(1, 2)
    for method in ("Polar", "Newton–Schulz"):
        run = runs.near_singular(lab, 0, method, 1e-4, 100)
        left.semilogy(run.losses, label=method, **STYLES[method])
        progress = quadratic.step(quadratic.Quadratic(np.eye(10)), run.iterates, quadratic.POLAR_GD).progress
        right.plot(progress, **STYLES[method])
    left.set(xlabel="step", ylabel="loss")
    right.set(xlabel="step", ylabel="progress coefficient p(X)", ylim=(0, 1))
    left.legend()


def zipf(figure: Any, lab: Lab) -> None:
    figure.set_size_inches(6.4, 4.4)
    grid = figure.subplots(2, 3, sharex=True, sharey=True)
    for (rotated, alpha), axes in zip(product((False, True), runs.ALPHAS), grid.flat, strict=True):
        for method in runs.ZIPF_METHODS:
            losses = runs.zipf(lab, 0, method, alpha, rotated).losses
            axes.semilogy(losses / losses[0], label=method, **STYLES[method])
        axes.set_title(f"{'rotated' if rotated else 'diagonal'}, α = {alpha:g}", fontsize=8)
    grid[0, 0].legend()
    figure.supxlabel(f"step (d = {lab.pick(16, 100)})", fontsize=9)
    figure.supylabel("relative loss", fontsize=9)


def searches(experiment: Callable[..., Any], methods: Sequence[str]) -> Callable[[Any, Lab], None]:
    def draw(figure: Any, lab: Lab) -> None:
        figure.set_size_inches(6.8, 2.6)
        *panels, last = figure.subplots(1, len(methods) + 1)
        for method, axes in zip(methods, panels, strict=True):
            searched, fixed = experiment(lab, 0, method)
            axes.semilogy(searched.losses, "k--", label="line search")
            axes.semilogy(fixed.losses, "k-", linewidth=0.8, label="tuned rate")
            axes.set(title=f"loss of {method}", xlabel="step")
            last.semilogy(searched.step_sizes, label=method, **STYLES[method])
        last.set(title="searched step", xlabel="step")
        panels[0].legend(fontsize=7)
        last.legend(fontsize=7)

    return draw


def plane(figure: Any, lab: Lab) -> None:
    figure.set_size_inches(6.8, 2.4)
    problem = quadratic.Quadratic(problems.rotated([1.0, 10_000.0], lab.rng(0)))
    for draw, axes in enumerate(figure.subplots(1, 3), 1):
        start = problems.start("gaussian", 2, lab.rng(draw))
        for method, optimizer in runs.METHODS.items():
            # Short steps, so that the path shows: a fraction of the stable rate, or of the start's size.
            rate = 1e-5 if method == "GD" else np.linalg.norm(start) / 300
            iterates = quadratic.trajectory(problem, start, optimizer, 300, rate=rate).iterates
            values = np.linalg.svd(iterates, compute_uv=False)
            axes.plot(*values.T, label=method, marker="s", markevery=[-1], markersize=4, **STYLES[method])
        axes.plot(*values[0], "k*", markersize=9)
        axes.set(xlabel="σ₁", ylabel="σ₂")
        axes.set_aspect("equal", adjustable="datalim")
    figure.axes[0].legend()
