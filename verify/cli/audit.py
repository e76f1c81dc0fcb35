"""The ``audit`` command."""

from pathlib import Path
from typing import Annotated

import typer

from verify.cli.check import AsJson, Budget, Effort, Jobs, NoCache, Scheduler, Seed, Targets
from verify.cli.running import reporting, run, selected, tell_left_out


def audit(
    targets: Targets = None,
    as_json: AsJson = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a report that includes the audit.")
    ] = None,
    mutants_only: Annotated[
        bool, typer.Option("--mutants-only", help="Leave out the hypotheses, tightest points and constants.")
    ] = False,
    budget: Budget = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    effort: Effort = "quick",
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
) -> None:
    """Test the checks themselves: mutate each accepted claim, and drop each of its hypotheses.

    The exit status is that of checking the claims, or 4 after any internal error. An undecided mutant is
    listed and does not fail.

    Example: lemmacheck audit lens/eq-14
    """
    import copy
    import json
    from functools import partial

    from verify.report.audits import summary
    from verify.report.folder import prepare
    from verify.run.audit import audit as run_audit
    from verify.run.lemmas import share
    from verify.run.options import Options
    from verify.run.result import FORMAT, document, exit_status

    options = Options(budget, seed, effort, plots=out is not None)
    claims, left_out = selected(targets)
    if out is not None:
        prepare(out, audit=True)
    check = partial(run, jobs=jobs, cached=not no_cache, scheduler=scheduler)
    results = check(claims, options)
    audits = run_audit(claims, results, options, check, hypotheses=not mutants_only, jobs=jobs)
    report = document(results, options, complete=not targets, left_out=left_out)
    for result, found in zip(report["results"], audits, strict=True):
        result["audit"] = copy.deepcopy(found)
    share(report)
    with reporting(report, out, targets):
        tell_left_out(left_out)
        typer.echo(json.dumps({"format": FORMAT, "results": audits}) if as_json else summary(audits))
    parts = ("mutations", "hypotheses", "bounds", "constants")
    crashed = any("error" in row for found in audits for part in parts for row in found[part])
    raise typer.Exit(4 if crashed else exit_status(results))
