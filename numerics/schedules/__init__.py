"""What a Newton–Schulz schedule does to singular values, certified in ball arithmetic.

The input is x = σ/‖G‖_F, before the schedule's own divisor. A continuous map sends an interval onto an
interval, so the range of the whole filter is found one step at a time with no overestimate.

>>> report = certify_schedule("jordan", lower="0.001")
>>> report.low[:8], report.high[:8]
('0.470543', '1.202368')
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flint import arb, arb_poly, ctx, fmpq, fmpq_poly

from numerics.errors import InputError
from numerics.schedules.files import Schedule, exact_number, load_schedule, named_schedules

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = [
    "BLOW_UP",
    "Schedule",
    "ScheduleReport",
    "certify_schedule",
    "load_schedule",
    "named_schedules",
    "plot_schedule",
]

Number = str | int | float | Fraction

BLOW_UP = 2  # an output larger than this in size counts as blown up
_LARGEST_INPUT = 10**6
_TINY = 1e-300
_DIGITS = 15
_SEARCH_DIGITS = 12
_PRECISIONS = (192, 768, 3072)
_PLOT_POINTS = 2000


@dataclass(frozen=True)
class ScheduleReport:
    """The filter φ on [`lower`, `upper`]. Numbers are decimal strings, and `None` means there is none.

    Certified: φ lies in [`low`, `high`]; φ stays in `band` from `stays_in_band_from` to `upper`; φ misses
    the band on [0, `reaches_band_at`); |φ| ≤ `BLOW_UP` on [0, 1 + `margin`]; and `sign_flip`, when set.
    `argmin` and `argmax` locate the first input at which each extreme is met.
    """

    name: str
    source: str
    steps: int
    lower: str
    upper: str
    low: str
    high: str
    argmin: str
    argmax: str
    band: tuple[str, str]
    reaches_band_at: str | None
    stays_in_band_from: str | None
    margin: str | None
    sign_flip: bool
    warnings: tuple[str, ...]


def certify_schedule(
    schedule: Schedule | str | Path,
    *,
    lower: Number,
    upper: Number = 1,
    band: tuple[Number, Number] = (0.5, 1.5),
) -> ScheduleReport:
    """Certify a schedule, given by name, by file or as an object, for inputs from `lower` to `upper`."""
    if not isinstance(schedule, Schedule):
        schedule = load_schedule(schedule)
    start, end = exact_number(lower, "lower"), exact_number(upper, "upper")
    if not 0 <= start <= end <= _LARGEST_INPUT:
        raise InputError(f"expected 0 ≤ lower ≤ upper ≤ {_LARGEST_INPUT}, not {lower} and {upper}")
    limits = [exact_number(limit, "band") for limit in band]
    if limits[0] >= limits[1]:
        raise InputError(f"the band must run from low to high, not from {band[0]} to {band[1]}")
    for precision in _PRECISIONS:
        with ctx.workprec(precision):
            image = _Filter(schedule).image
            left, right = _ball(start), _ball(end)
            low, high = image(left, right)
            tight = all(x.rad() < 1e-40 or x.rel_accuracy_bits() > 130 for x in (low, high))
            if not tight and precision != _PRECISIONS[-1]:
                continue
            argmin, argmax = (_extremiser(image, start, end, *goal) for goal in enumerate((low, high)))
            reaches, stays = _band_inputs(image, end, *(_ball(limit) for limit in limits))
            margin = _margin(image)
            bounds = _rounded(low, ROUND_FLOOR), _rounded(high, ROUND_CEILING)
            break
    warnings = list(schedule.warnings)
    if low < 0:
        warnings.append(f"Sign flip: the output is negative at {argmin}, which reverses that direction.")
    if margin is not None and margin < Decimal("0.0078125"):
        warnings.append(
            f"The output passes ±{BLOW_UP} at input {1 + margin:.6g}. "
            "Rounding in bfloat16 (spacing 0.0078) can take a dominant singular value that far."
        )
    if not tight:
        warnings.append("The bounds hold, but may be loose: this schedule magnifies rounding too much.")
    return ScheduleReport(
        schedule.name,
        schedule.source,
        len(schedule.steps),
        str(lower),
        str(upper),
        *bounds,
        argmin,
        argmax,
        (str(band[0]), str(band[1])),
        reaches,
        stays,
        None if margin is None else str(margin),
        bool(low < 0),
        tuple(warnings),
    )


def plot_schedule(schedule: Schedule, report: ScheduleReport) -> "Figure":
    """The filter over the report's inputs, on a logarithmic and a linear axis, with the certified range."""
    import numpy as np
    from matplotlib.figure import Figure

    from numerics.polar import newton_schulz

    lower, upper = (float(exact_number(end, "input")) for end in (report.lower, report.upper))
    if lower == upper:
        raise InputError("a plot needs lower to be less than upper")
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    grids = np.geomspace(lower or upper / 1e4, upper, _PLOT_POINTS), np.linspace(lower, upper, _PLOT_POINTS)
    for axes, x in zip(panels, grids, strict=True):
        with np.errstate(over="ignore", invalid="ignore"):
            y = newton_schulz(x[:, None, None], schedule.steps, divisor=schedule.divisor, normalise=False)
        axes.plot(x, y.ravel().clip(-1e6, 1e6), linewidth=1, label="filter")
        axes.axhspan(*(float(exact_number(limit, "band")) for limit in report.band), alpha=0.1, label="band")
        bounds = [float(bound) for bound in (report.low, report.high) if abs(float(bound)) < 1e6]
        axes.hlines(bounds, x[0], x[-1], colors="black", linestyles=":", label="certified range")
        axes.set_xlabel("σ / ‖G‖_F")
    panels[0].set(xscale="log", ylabel="output singular value")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(schedule.name, parse_math=False)
    return figure


Image = Callable[[arb, arb], tuple[arb, arb]]


class _Filter:
    """A schedule at the current precision: each step's polynomial, critical points and values there."""

    def __init__(self, schedule: Schedule) -> None:
        self.divisor = _ball(schedule.divisor)
        stages = {}
        for step in set(schedule.steps):
            exact = fmpq_poly([c for x in step for c in (0, fmpq(x.numerator, x.denominator))])
            polynomial = arb_poly(exact)
            # Arb isolates every root, and gives the real ones an imaginary part of exactly zero.
            roots: list[Any] = exact.derivative().complex_roots()
            points = [z.real for z, _ in roots if z.imag.is_zero()]
            stages[step] = polynomial, [(point, polynomial(point)) for point in points]
        self.stages = [stages[step] for step in schedule.steps]

    def image(self, left: arb, right: arb) -> tuple[arb, arb]:
        """Balls around the least and the greatest output for inputs from left to right."""
        low, high = left / self.divisor, right / self.divisor
        for polynomial, critical in self.stages:
            values = [polynomial(low), polynomial(high)]
            for point, value in critical:
                if low < point < high:
                    values.append(value)
                elif not (point < low or point > high):
                    # Too close to call. Clamped, it is the critical point or an end, and either is safe.
                    values.append(polynomial(point.max(low).min(high)))
            low = high = values[0]
            for value in values[1:]:
                low, high = low.min(value), high.max(value)
        return low, high


def _extremiser(image: Image, start: Fraction, end: Fraction, side: int, extreme: arb) -> str:
    """The first input at which the least (side 0) or greatest (side 1) output is met, to 35 digits."""
    left, slack = _ball(start), (1 + abs(extreme)) * arb("1e-35")

    def met(x: arb) -> bool:
        return bool(abs(image(left, x.max(left))[side] - extreme) < slack)

    return f"{float(start):.{_DIGITS}g}" if met(left) else _bisect(met, float(end), float(start))


def _band_inputs(image: Image, end: Fraction, bottom: arb, top: arb) -> tuple[str | None, str | None]:
    """Where the filter first meets the band, rounded down, and where it enters for good, rounded up."""
    zero, right = arb(0), _ball(end)

    def missed_until(x: arb) -> bool:
        low, high = image(zero, x)
        return bool(high < bottom or low > top)

    def inside_from(x: arb) -> bool:
        low, high = image(x.min(right), right)
        return bool(low >= bottom and high <= top)

    reaches = None if missed_until(right) else _bisect(missed_until, 0, float(end))
    if not inside_from(right):
        return reaches, None
    stays = "0" if inside_from(zero) else _bisect(inside_from, float(end), 0)
    return reaches, stays if inside_from(arb(stays)) else str(end)


def _margin(image: Image) -> Decimal | None:
    def bounded_until(x: arb) -> bool:
        return all(abs(extreme) <= BLOW_UP for extreme in image(arb(0), x))

    if bounded_until(arb(_LARGEST_INPUT)):
        return None
    return Context(_DIGITS, ROUND_FLOOR).subtract(Decimal(_bisect(bounded_until, 0, _LARGEST_INPUT)), 1)


def _bisect(holds: Callable[[arb], bool], good: float, bad: float) -> str:
    """Move from `good` towards `bad` as far as `holds` is shown, over decimals of a fixed length."""
    answer, tried = f"{good:.{_DIGITS}g}", {good, bad}
    while True:
        middle = f"{math.sqrt(good or _TINY) * math.sqrt(bad or _TINY):.{_SEARCH_DIGITS}g}"
        if float(middle) in tried or not min(good, bad) < float(middle) < max(good, bad):
            return answer
        tried.add(float(middle))
        if holds(arb(middle)):
            answer, good = middle, float(middle)
        else:
            bad = float(middle)


def _ball(x: Fraction) -> arb:
    return arb(fmpq(x.numerator, x.denominator))


def _rounded(x: arb, rounding: str) -> str:
    """A decimal at or below the whole ball for `ROUND_FLOOR`, and at or above it for `ROUND_CEILING`."""
    sign = 1 if rounding == ROUND_CEILING else -1
    outer = (sign * x).upper()
    if not outer < 1e300:
        return "inf" if sign > 0 else "-inf"
    if outer < -1e300:
        outer = arb(-1e300)
    elif abs(outer) < _TINY:
        outer = arb(_TINY if outer > 0 else 0)
    exact = sign * outer.fmpq()
    # Large outputs get more digits, so that rounding costs under 1e-12 whatever their size.
    digits = max(_DIGITS, len(str(abs(exact).floor())) + 12)
    return str(Context(digits, rounding).divide(Decimal(int(exact.p)), Decimal(int(exact.q))))
