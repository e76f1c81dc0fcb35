"""The ``recheck`` command."""

from pathlib import Path
from typing import Annotated

import typer

from verify.cli.check import AsJson


def recheck(
    report: Annotated[
        Path, typer.Argument(metavar="REPORT.json", help="A report or its folder, or the output of --json.")
    ],
    as_json: AsJson = False,
) -> None:
    """Check a report's certificates and witnesses again, with no search.

    Exits with 1 if one fails, or if a verdict is stronger than its evidence. What rests on z3, on a
    classical fact or on simulation is listed and does not fail.

    Example: lemmacheck recheck reports/report.json
    """
    import json

    from verify.judge.recheck import Recheck
    from verify.judge.recheck import recheck as check_again
    from verify.report.folder import read_report
    from verify.run.options import DEFAULT_BUDGET
    from verify.run.workers import map_guarded

    results = read_report(report / "report.json" if report.is_dir() else report)["results"]
    # In workers, since a stranger's certificate can be made to run for ever.
    stopped = Recheck(f"the check passed the limit of {DEFAULT_BUDGET:g} s, or that on memory")
    outcomes = [
        found or stopped for found in map_guarded(check_again, [(r,) for r in results], DEFAULT_BUDGET)
    ]
    rows = [
        {"id": r["id"], "verdict": r.get("verdict"), "fault": o.fault, "rests_on": list(o.rests_on)}
        for r, o in zip(results, outcomes, strict=True)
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
