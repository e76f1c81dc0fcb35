"""The ``recheck`` command."""

from pathlib import Path
from typing import Annotated

import typer

from verify.cli.check import AsJson, Jobs


def recheck(
    report: Annotated[
        Path, typer.Argument(metavar="REPORT.json", help="A report or its folder, or the output of --json.")
    ],
    as_json: AsJson = False,
    budget: Annotated[float | None, typer.Option(help="Seconds for each result.")] = None,
    jobs: Jobs = None,
) -> None:
    """Check a report's certificates and witnesses again, with no search.

    Exits with 1 if one fails, or if a verdict is stronger than its evidence. What rests on z3, on a
    classical fact or on simulation is listed and does not fail.

    Example: lemmacheck recheck reports/report.json
    """
    import json

    from verify.report.folder import read_report
    from verify.run.options import Options
    from verify.run.rechecking import recheck_report

    seconds = Options(budget).seconds
    document = read_report(report / "report.json" if report.is_dir() else report)
    outcomes = recheck_report(document, seconds, jobs)
    rows = [
        {"id": o.result["id"], "verdict": o.result.get("verdict"), "fault": o.fault, "rests_on": o.rests_on}
        for o in outcomes
    ]
    failed = [row for row in rows if row["fault"]]
    if as_json:
        typer.echo(json.dumps({"results": rows}, ensure_ascii=False))
    else:
        for row in failed:
            typer.echo(f"FAILED {row['id']}: {row['fault']}")
        for basis in sorted({basis for row in rows for basis in row["rests_on"]}):
            typer.echo(f"Rests on {basis}: {', '.join(r['id'] for r in rows if basis in r['rests_on'])}")
        typer.echo(f"{len(rows) - len(failed)} of {len(rows)} results stand")
    raise typer.Exit(1 if failed else 0)
