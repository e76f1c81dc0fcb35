"""The shape of a rate over a ladder of scales. No constant is chosen: only growth is measured."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from flint import arb

MIN_RUNGS = 4
# Growth by less than scale**FLAT counts as bounded, and by more than scale**STEEP as unbounded.
FLAT = 0.1
STEEP = 0.25


@dataclass(frozen=True)
class Shape:
    """``growth`` is an interval for the exponent of the ratio's growth over the ladder's later half."""

    holds: bool | None
    growth: tuple[float, float]


def _log(x: arb) -> float:
    return float(x.log().mid()) if x > 0 else -math.inf


def shape(scales: Sequence[float], ratios: Sequence[arb], *, vanishing: bool, noisy: bool) -> Shape:
    """Whether the ratios stay bounded, or with ``vanishing`` tend to 0, as the log-scales rise.

    Agreement compares the largest ratio of the later half with that of the earlier half, so a ratio may
    oscillate. Contradiction needs the wrong trend between every two rungs of the later half, over at
    least a factor of eight in scale. A ratio that has passed through zero rises for a while whatever its
    limit, so it has to outgrow its earlier sizes too.
    """
    low, high = [_log(r.abs_lower()) for r in ratios], [_log(r.abs_upper()) for r in ratios]
    middle = (len(scales) - 1) // 2
    span = scales[-1] - scales[middle]
    growth = (_slope(low[-1], high[middle], span), _slope(high[-1], low[middle], span))
    if len(scales) < MIN_RUNGS:
        return Shape(None, growth)
    steps = [_slope(low[j], high[i], scales[j] - scales[i]) for i, j in pairwise(range(middle, len(scales)))]
    crosses = any(r > 0 for r in ratios) and any(r < 0 for r in ratios)
    rise = _slope(low[-1], max(high[: middle + 1]), span) if crosses else growth[0]
    if span >= math.log(8) and (
        (rise > STEEP and min(steps) > 0) or (vanishing and min(steps) > -FLAT / 10 and rise > -FLAT / 10)
    ):
        return Shape(False, growth)
    earlier, later = max(low[: middle + 1]), max(high[middle + 1 :])
    if not vanishing:
        # Steady growth towards the end is not excused by a large ratio at the start.
        rising = growth[0] > FLAT and min(steps) > 0
        return Shape(True if later <= earlier + FLAT * span and not rising else None, growth)
    falls = later <= earlier and high[-1] <= earlier - 2 * FLAT * span
    # A ratio that levels off above 0 has fallen too, so it must still be falling, or be lost in noise.
    still_falling = growth[1] < -FLAT or (noisy and low[-1] == -math.inf) or high[-1] == -math.inf
    return Shape(True if falls and still_falling else None, growth)


def _slope(top: float, bottom: float, span: float) -> float:
    return 0.0 if top == bottom else (top - bottom) / span
