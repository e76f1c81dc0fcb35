"""`lemmacheck spikes`: the spike risk of a user's data."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from numerics.spikes import Hitting, SpikeRisk

_MEANING = {
    "monotone": "|μ| never grows",
    "critical_curvature": "exactly at the critical curvature; |μ| never grows",
    "deflationary": "spikes are possible, with probability near (start/level)^ϑ",
    "zero_drift": "on the boundary between deflationary and inflationary",
    "inflationary": "spikes are typical",
    "above_max": "training can diverge, and the paper's theorems do not apply",
}


def spikes(
    data: Annotated[Path, typer.Argument(help="CSV with a column s and optional weights p, or .npy.")],
    eta: Annotated[str, typer.Option(metavar="E", help="Step size η.")],
    curvature: Annotated[str, typer.Option(metavar="L", help="Initial tangent kernel λ.")],
    width: Annotated[str, typer.Option(metavar="N", help="Network width n.")] = "1e6",
    start: Annotated[str, typer.Option(metavar="MU0", help="Initial prediction μ.")] = "1",
    level: Annotated[
        str | None, typer.Option(metavar="M", help="Estimate the chance that |μ| reaches M.")
    ] = None,
    digits: Annotated[int, typer.Option(metavar="D", help="Certified significant digits.")] = 15,
    relative_error: Annotated[float, typer.Option(help="Standard error over probability to aim for.")] = 0.01,
    seed: Annotated[int, typer.Option(help="Seed of the simulation.")] = 0,
    jobs: Annotated[int | None, typer.Option(help="Threads; all cores by default.")] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw G, ϑ and sample paths to a .png, .svg or .pdf.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Compute the risk of SGD loss spikes for your inputs, in a one-dimensional model.

    Example: lemmacheck spikes inputs.csv --eta 1 --curvature 1.4 --width 1e10 --level 1000
    """
    from numerics.spikes import plot_risk, read_dataset, spike_risk

    dataset = read_dataset(data)
    risk = spike_risk(
        dataset,
        eta=eta,
        curvature=curvature,
        width=width,
        start=start,
        level=level,
        digits=digits,
        relative_error=relative_error,
        seed=seed,
        threads=jobs,
    )
    if plot is not None:
        plot_risk(
            dataset, plot, eta=eta, curvature=curvature, width=width, start=start, level=level, seed=seed
        )
    for warning in risk.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    if as_json:
        typer.echo(json.dumps(risk.as_json(), indent=2, allow_nan=False))
        return
    lines = _summary(risk)
    if risk.hitting is not None:
        lines += [
            "",
            f"Probability that |μ| reaches {level} from {start} at width {width}:",
            *_chance(risk.hitting),
        ]
    typer.echo("\n".join([*lines, "", f"This is {risk.model}."]))


def _summary(risk: "SpikeRisk") -> list[str]:
    rows = {
        "Regime": f"{risk.regime} ({_MEANING[risk.regime]})",
        "Log-drift G": risk.log_drift,
        "Cramér exponent ϑ": risk.cramer_exponent or "none, since G ≥ 0",
        "Critical curvature": risk.critical_curvature,
        "Maximal curvature": risk.max_curvature,
        "Full-batch critical curvature": risk.full_batch_critical_curvature,
    }
    caveat = "" if risk.eta_ranges_certified else " (sign of G from a grid; narrow windows may be missing)"
    return [
        *(f"{name:<31}{value}" for name, value in rows.items()),
        "",
        f"Step sizes at this curvature{caveat}:",
        *(f"  {span.regime:<14}{span.low} < η < {span.high}" for span in risk.eta_ranges),
    ]


def _chance(hitting: "Hitting") -> list[str]:
    if hitting.exact:
        return [f"  exactly {hitting.probability:g}: {hitting.note}"]
    if hitting.probability == 0 and hitting.log10_probability > -float("inf"):
        line = f"  about 10^{hitting.log10_probability:.3f}, with relative error {hitting.relative_error:.2g}"
    else:
        line = (
            f"  {hitting.probability:.4g} ± {hitting.standard_error:.2g}, "
            f"95% interval [{hitting.low:.4g}, {hitting.high:.4g}], from {hitting.paths} paths"
        )
    return [line, f"  {hitting.note}"] if hitting.note else [line]
