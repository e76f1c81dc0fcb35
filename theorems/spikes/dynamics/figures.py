"""Figures 1 to 3, redrawn with η = 1, and the fit of the tail. Curves are in floats; no verdict uses them."""

from fractions import Fraction
from typing import Any

import numpy as np

from numerics.spikes import (
    Dataset,
    State,
    cramer_exponent,
    critical_curvatures,
    float_exponents,
    hitting_probability,
    step,
)
from verify.simulate import Lab, fitted_exponent

_DATA = {
    "(1.19)": Dataset.of([1, "1.3"]),
    "(1.20)": Dataset.of_squares([1, 2], [83, 17]),
    "s = (1, √3), p = (0.17, 0.83)": Dataset.of_squares([1, 3], [17, 83]),
    "(1.30)": Dataset.of([1, "0.5", "0.9"], [55, 34, 11]),
}
_PHASES = {
    "monotone": ("#f2f2f2", ""),
    "deflationary": ("#cfe3f5", ".."),
    "inflationary or catapult": ("#cdebc5", "//"),
    "above the maximal curvature": ("#f6d5d0", "xx"),
}


def _law(data: Dataset) -> Any:
    return np.array(data.law, dtype=float).T


def _logs(data: Dataset, kernels: Any) -> Any:
    return np.log(np.maximum(np.abs(1 - np.outer(kernels, _law(data)[0])), 1e-300))


def _shade(axes: Any, data: Dataset, kernels: Any, low: float, high: float) -> None:
    sharpness, drift = kernels * float(data.max_square), _logs(data, kernels) @ _law(data)[1]
    phase = np.select([sharpness > 4, sharpness <= 2, drift > 0], [3, 0, 2], default=1)
    for number, (name, (colour, hatch)) in enumerate(_PHASES.items()):
        style = {"facecolor": colour, "hatch": hatch, "edgecolor": "#aaaaaa", "linewidth": 0, "label": name}
        axes.fill_between(kernels, low, high, where=phase == number, **style)


def _legend(figure: Any, axes: Any, count: int) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles[:count], labels[:count], loc="outside lower center", ncols=count, fontsize="small")


def phases(figure: Any, lab: Lab) -> None:
    name, data = list(_DATA.items())[2]
    axes, kernels = figure.subplots(), np.linspace(0, 1.7, 3000)
    _shade(axes, data, kernels, 0.6, 1.4)
    _shade(axes, Dataset.of_squares([data.mean_square]), kernels, -0.4, 0.4)
    axes.set(
        xlabel="curvature λ", xlim=(0, 1.7), title=name, yticks=[0, 1], yticklabels=["full batch", "SGD"]
    )
    _legend(figure, axes, 4)


def paths(figure: Any, lab: Lab) -> None:
    figure.set_size_inches(7.2, 4.4)
    squares, weights = _law(_DATA["(1.19)"])
    draws = lab.rng().choice(np.sqrt(squares), (120, 8), p=weights)
    columns = figure.subplots(2, 3, sharex=True, sharey="row").T
    starts = {"monotone": 1.1, "deflationary": 1.55, "inflationary": 2.2}
    for (top, bottom), (name, kernel) in zip(columns, starts.items(), strict=True):
        states = [State(np.ones(8), np.full(8, kernel))]
        for inputs in draws:
            states.append(step(states[-1], inputs, eta=1, width=1e8))
        top.semilogy([state.prediction**2 for state in states], color="black", linewidth=0.5)
        top.set(title=f"{name}, λ₀ = {kernel}", ylim=(1e-8, 1e9))
        bottom.plot([state.kernel for state in states], color="black", linewidth=0.5)
        bottom.set(xlabel="step")
    columns[0][0].set(ylabel="μ², at n = 10⁸")
    columns[0][1].set(ylabel="kernel λ")


def drifts(figure: Any, lab: Lab) -> None:
    figure.set_size_inches(7.2, 4.4)
    row = figure.subplots(1, 3, sharey=True)
    for axes, (name, data) in zip(row, _DATA.items(), strict=False):
        kernels = np.linspace(0, float(critical_curvatures(data, eta=1).maximal), 3001)
        _shade(axes, data, kernels, -3, 1)
        axes.plot(kernels, _logs(data, kernels) @ _law(data)[1], color="black")
        axes.axhline(0, color="grey", linewidth=0.6)
        axes.set(xlabel="curvature λ", xlim=(0, kernels[-1]), ylim=(-3, 1))
        axes.set_title(name, fontsize="medium")
    row[0].set(ylabel="log-drift G")
    _legend(figure, row[0], 3)


def exponents(figure: Any, lab: Lab) -> None:
    data, kernels = _DATA["(1.30)"], np.linspace(2.001, 3.999, 1000)
    logs, weights = _logs(data, kernels), _law(data)[1]
    theta, printed = float_exponents(logs, weights), [2.6, 3.14, 3.95]
    left, right = figure.subplots(1, 2)
    left.plot(kernels, logs @ weights, color="black")
    left.set(xlabel="curvature λ", ylabel="log-drift G", ylim=(-0.8, 0))
    right.plot(kernels, np.minimum(1, theta), color="tab:blue", label="min(1, ϑ)")
    right.plot(kernels, 1e12 ** (-theta / 2), "--", color="tab:red", label="$n^{-ϑ/2}$")
    right.plot(printed, [0.380, 0.102, 0.315], "o", color="black", label="printed in (1.31)")
    right.set(xlabel="curvature λ", ylabel="exponent, and power law")
    right.legend()


def tail(figure: Any, lab: Lab) -> None:
    figure.set_size_inches(7.2, 4.4)
    top, bottom = figure.subplots(2, 1, sharex=True)
    decades = np.arange(2, 21)
    for (name, kernel), marker in zip((("(1.19)", "1.4"), ("(1.30)", "2.6")), "os", strict=True):
        run: dict[str, Any] = {"eta": 1, "curvature": kernel}
        theta = float(cramer_exponent(_DATA[name], **run) or 0)
        run |= {"start": 1, "threads": 1}
        levels = [Fraction(10) ** int(k) for k in decades]
        found = [
            hitting_probability(_DATA[name], width=10**4 * M**2, level=M, seed=100 * lab.seed + j, **run)
            for j, M in enumerate(levels)
        ]
        losses, chances = 100.0**decades, np.array([hit.probability for hit in found])
        fit = fitted_exponent(list(losses), list(chances))
        label = (
            f"{name}, λ₀ = {kernel}: slope {fit.mean:.5f} ± {fit.standard_error:.5f}, −ϑ/2 = {-theta / 2:.5f}"
        )
        top.loglog(losses, chances, marker, markersize=4, label=label)
        top.loglog(losses, losses ** (-theta / 2), color="black", linewidth=0.6)
        bottom.semilogx(losses, chances * losses ** (theta / 2), marker + "-", markersize=4, linewidth=0.6)
    top.set(ylabel="P(μ² reaches L)")
    top.legend(fontsize="small")
    bottom.set(xlabel="threshold L, at width n = 10⁴ L", ylabel="P over $L^{-ϑ/2}$", ylim=(0, 1))
