"""A picture of G and ϑ against the step size, with sample paths. It is drawn in floats."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from numerics.errors import InputError
from numerics.spikes.calculator import DEFAULT_WIDTH
from numerics.spikes.data import Dataset, Exact, positive
from numerics.spikes.ranges import float_logs
from numerics.spikes.recursion import State, step
from numerics.spikes.sampling import float_exponents
from numerics.spikes.scaling import Scaled

_POINTS, _PATHS, _STEPS = 2000, 12, 200
_COLOURS = {
    "monotone": "#eeeeee",
    "deflationary": "#cfe3f5",
    "inflationary": "#cdebc5",
    "above max": "#f6d5d0",
}


def plot_risk(
    data: Dataset,
    file: str | Path,
    *,
    eta: Exact,
    curvature: Exact,
    width: Exact = DEFAULT_WIDTH,
    start: Exact = 1,
    level: Exact | None = None,
    seed: int = 0,
) -> None:
    """Write the picture to `file`, in the format that its suffix names: .png, .svg or .pdf."""
    from matplotlib.figure import Figure

    if Path(file).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{file}: the plot's name must end in .png, .svg or .pdf")
    if seed < 0:
        raise InputError(f"seed is {seed}; it must be zero or more")
    model = Scaled.of(data, eta, curvature, width, start)
    figure = Figure(figsize=(13, 4.2), layout="constrained")
    drift_axes, exponent_axes, path_axes = figure.subplots(1, 3)
    _draw_curves(drift_axes, exponent_axes, model, float(positive(eta, "eta")))
    _draw_paths(path_axes, model, seed)
    if level is not None:
        size = positive(level, "level")
        height = math.log10(size.numerator) - math.log10(size.denominator)
        path_axes.axhline(height, color="black", linestyle="--", label="level")
        path_axes.legend()
    figure.suptitle(f"One-dimensional spike model at curvature λ = {curvature}", parse_math=False)
    try:
        figure.savefig(file, dpi=130)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None


def _draw_curves(drift_axes: Any, exponent_axes: Any, model: Scaled, eta: float) -> None:
    r, p = model.r, model.p
    if len(r) > _POINTS:  # Runs of neighbouring inputs are merged, which the eye cannot see.
        starts = np.linspace(0, len(r), _POINTS, endpoint=False).astype(int)
        r, p = np.add.reduceat(r, starts) / np.diff(starts, append=len(r)), np.add.reduceat(p, starts)
    sharpness = np.linspace(0, max(4.4, 1.1 * float(model.sharpness)), 602)[1:]
    etas = sharpness * eta / float(model.sharpness)
    logs = np.array([float_logs(r, x) for x in sharpness])
    drift, exponent = logs @ p, float_exponents(logs, p)
    regimes = np.select([sharpness >= 4, sharpness <= 2, drift > 0], [3, 0, 2], default=1)
    drift_axes.plot(etas, drift, color="black")
    drift_axes.axhline(0, color="grey", linewidth=0.6)
    drift_axes.set(ylabel="log-drift G", ylim=(max(drift.min(), -4) - 0.1, max(drift.max(), 0) + 0.2))
    exponent_axes.plot(etas, np.where((sharpness > 2) & (exponent > 0), exponent, np.nan), color="black")
    exponent_axes.set(ylabel="Cramér exponent ϑ", ylim=(1e-2, 1e2), yscale="log")
    for axes in (drift_axes, exponent_axes):
        for number, (name, colour) in enumerate(_COLOURS.items()):
            shade = {"color": colour, "label": name, "transform": axes.get_xaxis_transform(), "zorder": 0}
            axes.fill_between(etas, 0, 1, where=regimes == number, **shade)
        axes.axvline(eta, color="crimson", label="your η")
        axes.set(xlabel="step size η", xlim=(0, etas[-1]))
    exponent_axes.legend(loc="lower left")


def _draw_paths(axes: Any, model: Scaled, seed: int) -> None:
    axes.set(xlabel="step", ylabel="log₁₀ |μ| on sample paths")
    if model.start == 0:
        return
    draws = np.random.default_rng(seed).choice(np.sqrt(model.r), (_STEPS, _PATHS), p=model.p)
    # In scaled units the recursion is (1.12) with η = n = 1.
    states = [State(np.full(_PATHS, model.first), np.full(_PATHS, float(model.sharpness)))]
    unit = (math.log10(model.unit.numerator) - math.log10(model.unit.denominator)) / 2
    with np.errstate(all="ignore"):
        for inputs in draws:
            states.append(step(states[-1], inputs, eta=1, width=1))
        sizes = np.log10(np.abs([state.prediction for state in states])) - unit
    axes.plot(np.where(sizes > sizes[0, 0] - 12, sizes, np.nan), linewidth=0.8)
