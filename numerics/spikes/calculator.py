"""The spike risk of a dataset, as plain data."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from flint import arb

from numerics.errors import InputError
from numerics.rigorous.roots import significant
from numerics.spikes.data import Dataset, Exact, positive
from numerics.spikes.drift import Factors, Regime, check_digits, critical_curvatures
from numerics.spikes.hitting import Hitting, hitting_probability
from numerics.spikes.ranges import StepRange, step_ranges
from numerics.spikes.reading import read_dataset

MODEL = (
    "the one-dimensional model of Gess and Heydecker: a two-layer linear network with scalar inputs, "
    "zero labels, squared loss and batch size 1"
)
DEFAULT_WIDTH = 1_000_000


@dataclass(frozen=True)
class SpikeRisk:
    """Numbers in strings are certified to within one unit in their last place."""

    regime: Regime
    log_drift: str
    cramer_exponent: str | None
    critical_curvature: str
    max_curvature: str
    full_batch_critical_curvature: str
    eta_ranges: list[StepRange]
    eta_ranges_certified: bool
    hitting: Hitting | None
    model: str = MODEL
    warnings: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        """The document that `lemmacheck spikes --json` prints."""
        document = asdict(self)
        if hitting := document.pop("hitting"):
            document |= {key: hitting[key] for key in ("probability", "standard_error", "paths")}
            document["interval"] = [hitting["low"], hitting["high"]]
            document["log10_probability"] = format(hitting["log10_probability"], ".10g")
            document |= {f"probability_{key}": hitting[key] for key in ("exact", "converged", "note")}
        return document


def spike_risk(
    data: Dataset | str | Path,
    *,
    eta: Exact,
    curvature: Exact,
    width: Exact = DEFAULT_WIDTH,
    start: Exact = 1,
    level: Exact | None = None,
    digits: int = 15,
    relative_error: float = 0.01,
    seed: int = 0,
    threads: int | None = None,
) -> SpikeRisk:
    """The regime, G, ϑ and critical curvatures of a dataset or file, and the chance of reaching `level`.

    >>> risk = spike_risk(Dataset.of(["1", "1.3"]), eta=1, curvature="1.4", digits=6)
    >>> risk.regime, risk.log_drift, risk.cramer_exponent
    ('deflationary', '-0.302202', '1.93903')
    """
    check_digits(digits)
    rate = positive(eta, "eta") * positive(curvature, "curvature")
    if positive(width, "width") < 1:
        raise InputError(f"width is {width}; it must be at least 1")
    if not isinstance(data, Dataset):
        data = read_dataset(data)
    hitting = None
    if level is not None:
        hitting = hitting_probability(
            data,
            eta=eta,
            curvature=curvature,
            width=width,
            start=start,
            level=level,
            relative_error=relative_error,
            seed=seed,
            threads=threads,
        )
    ranges, certified = step_ranges(data, curvature=curvature)
    factors = Factors(data, rate)
    # Spare digits make the printed ones the correctly rounded ones, except very near a tie.
    exponent, drift = factors.exponent(digits + 5), factors.drift(digits + 5)
    curvatures = critical_curvatures(data, eta=eta)
    return SpikeRisk(
        regime=factors.regime(),
        log_drift=_text(drift, digits),
        cramer_exponent=None if exponent is None else _text(exponent, digits),
        critical_curvature=significant(curvatures.critical, digits),
        max_curvature=significant(curvatures.maximal, digits),
        full_batch_critical_curvature=significant(curvatures.full_batch_critical, digits),
        eta_ranges=ranges,
        eta_ranges_certified=certified,
        hitting=hitting,
        warnings=data.warnings,
    )


def _text(value: arb, digits: int) -> str:
    return significant(value, digits) if value.is_finite() else str(float(value))
