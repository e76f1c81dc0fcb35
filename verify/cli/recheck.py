"""The ``recheck`` command."""

from pathlib import Path
from typing import Annotated

import typer

from verify.cli.check import AsJson, Jobs
from verify.cli.running import tell

# One result may need the proofs of all the claims that it uses to be found again.
_UPGRADE_BUDGET = 300.0
_SHOWN = {
    "statement": "the statement prints differently",
    "latex": "the statement is typeset differently",
    "verdict": "`proved` and `certified` change places",
}


def recheck(
    report: Annotated[
        Path, typer.Argument(metavar="REPORT.json", help="A report or its folder, or the output of --json.")
    ],
    as_json: AsJson = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="If all stand, write the report again as it was checked."),
    ] = None,
    budget: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Hard limit for each result.  [default: 60; 300 to upgrade]"),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Check a report's certificates and witnesses again, with no search.

    Exits with 1 if one fails, or if the report shows another statement, witness or verdict than the one
    checked. What rests on z3, on a classical fact or on simulation is listed and does not fail.

    Example: lemmacheck recheck reports/report.json
    """
    import json

    from verify.report.folder import read_report, write_report
    from verify.run.options import Options
    from verify.run.rechecking import recheck_report
    from verify.run.result import FORMAT

    document = read_report(report / "report.json" if report.is_dir() else report)
    seconds = Options(_UPGRADE_BUDGET if budget is None and document["format"] == 1 else budget).seconds
    outcomes = recheck_report(document, seconds, jobs)
    rows = [
        {
            "id": old["id"],
            "verdict": new.result.get("verdict"),
            "fault": new.fault,
            "rests_on": new.rests_on,
            "changed": [key for key in _SHOWN if json.dumps(old.get(key)) != json.dumps(new.result.get(key))],
        }
        for old, new in zip(document["results"], outcomes, strict=True)
    ]
    failed = [row for row in rows if row["fault"]]
    if out is not None and not failed:
        checked = document | {"format": FORMAT, "results": [outcome.result for outcome in outcomes]}
        tell(f"Report: {write_report(checked, out, tell=tell)}")
    if as_json:
        typer.echo(json.dumps({"results": rows}))
    else:
        for row in failed:
            typer.echo(f"FAILED {row['id']}: {row['fault']}")
        for basis in sorted({basis for row in rows for basis in row["rests_on"]}):
            typer.echo(f"Rests on {basis}: {', '.join(str(r['id']) for r in rows if basis in r['rests_on'])}")
        for key, words in _SHOWN.items():
            if ids := [str(row["id"]) for row in rows if key in row["changed"] and not row["fault"]]:
                typer.echo(f"Upgraded from format 1, {words} (--out shows it): {', '.join(ids)}")
        typer.echo(f"{len(rows) - len(failed)} of {len(rows)} results stand")
    raise typer.Exit(1 if failed else 0)
