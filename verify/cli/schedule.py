"""The `schedule` command."""

from pathlib import Path
from typing import Annotated

import typer


def schedule(
    name_or_file: Annotated[
        str, typer.Argument(help="A bundled schedule, such as jordan, or a TOML or CSV file of a, b, c.")
    ],
    lower: Annotated[str, typer.Option(metavar="X", help="Smallest input σ/‖G‖_F.")],
    upper: Annotated[str, typer.Option(metavar="X", help="Largest input.")] = "1",
    band: Annotated[tuple[str, str], typer.Option(metavar="LOW HIGH", help="Wanted outputs.")] = (
        "0.5",
        "1.5",
    ),
    plot: Annotated[Path | None, typer.Option(help="Draw the filter in this PNG, SVG or PDF file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Certify the range of singular values that a Newton–Schulz schedule puts out.

    Example: lemmacheck schedule jordan --lower 0.001
    """
    import json
    from dataclasses import asdict

    from numerics.errors import InputError
    from numerics.schedules import BLOW_UP, certify_schedule, load_schedule, plot_schedule

    chosen = load_schedule(name_or_file)
    report = certify_schedule(chosen, lower=lower, upper=upper, band=band)
    if plot is not None:
        figure = plot_schedule(chosen, report)
        try:
            figure.savefig(plot, dpi=150)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot write the plot to {plot}: {error}") from None
    if as_json:
        typer.echo(json.dumps(asdict(report), indent=2))
    else:
        rows = {
            "Schedule": f"{report.name}, {report.steps} step{'s' * (report.steps != 1)}",
            "Source": report.source,
            "Inputs": f"[{report.lower}, {report.upper}]",
            "Certified range": f"[{report.low}, {report.high}]",
            "Least output at": report.argmin,
            "Greatest output at": report.argmax,
            "Band": f"[{report.band[0]}, {report.band[1]}]",
            "Reaches it at": report.reaches_band_at or "no input",
            "Stays in it from": report.stays_in_band_from or f"no input: {report.upper} maps outside it",
            "Margin above 1": f"{report.margin or 'over 999999'}, until the output passes ±{BLOW_UP}",
        }
        typer.echo("\n".join(f"{label:<20}{value}" for label, value in rows.items() if value))
    for warning in report.warnings:
        typer.echo(f"Warning: {warning}", err=True)
