"""Readings over a ladder of sizes: the exponent that they allow, and their picture."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any

from flint import arb

from numerics.errors import InputError
from verify.judge.support.readings import enclosure

_STYLES = ("o-", "s--", "^:", "D-.")


def _extent(reading: Any) -> tuple[float, float]:
    """The least and the greatest absolute value that a reading allows."""
    ball = arb(enclosure(reading).item())
    return float(ball.abs_lower()), float(ball.abs_upper())


def exponent_interval(sizes: Sequence[float], readings: Sequence[Any]) -> tuple[float, float]:
    """An interval for the slope of log |value| against log size, between the last two sizes.

    It comes from the readings' own intervals. A reading that may be 0 leaves one end infinite.
    """
    if len(sizes) != len(readings) or len(sizes) < 2 or not 0 < sizes[-2] < sizes[-1]:
        raise InputError("an exponent needs one reading at each of two or more positive, rising sizes")
    (low, high), (next_low, next_high) = map(_extent, readings[-2:])
    span = math.log(sizes[-1] / sizes[-2])
    return (
        math.log(next_low / high) / span if next_low and 0 < high < math.inf else -math.inf,
        math.log(next_high / low) / span if next_high and low else math.inf,
    )


def draw_scaling(
    figure: Any, sizes: Sequence[int], curves: Mapping[str, Callable[[int], Any]], *, x: str, y: str
) -> None:
    """Plot the size of each curve's readings on logarithmic axes, with its exponent in the legend."""
    axes = figure.subplots()
    for (name, read), style in zip(curves.items(), cycle(_STYLES)):
        readings = [read(size) for size in sizes]
        # A reading that counts for nothing leaves a gap.
        ends = [(a, b) if math.isfinite(b) else (math.nan, math.nan) for a, b in map(_extent, readings)]
        low, high = exponent_interval(sizes, readings)
        exponent = f"{low:.2f}" if high - low < 1e-3 else f"{low:.2f} to {high:.2f}"
        axes.errorbar(
            sizes,
            [(a + b) / 2 for a, b in ends],
            yerr=[(b - a) / 2 for a, b in ends],
            fmt=style,
            capsize=2,
            label=f"{name} (final exponent {exponent})",
        )
    axes.set(xscale="log", yscale="log", xlabel=x, ylabel=y)
    axes.legend(frameon=False)
