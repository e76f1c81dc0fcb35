"""``check`` on LaTeX papers."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from verify.cli.running import reporting, selected
from verify.cli.watching import watch

if TYPE_CHECKING:
    from verify.run.claim import Claim
    from verify.run.options import Options
    from verify.run.result import Result

LEFT_OPEN = 3


def check_papers(
    targets: Sequence[str],
    macros: Sequence[str],
    options: Options,
    run: Callable[[list[Claim]], list[Result]],
    out: Path | None,
    *,
    as_json: bool,
    watching: bool,
) -> int:
    """The exit status. Targets that are no papers are checked after those."""
    from verify.report.folder import prepare
    from verify.report.steps import paper_summary
    from verify.run.papers import Checker, placed
    from verify.run.result import document, exit_status
    from verify.run.targets import is_paper

    papers, others = list(filter(is_paper, targets)), [target for target in targets if not is_paper(target)]
    claims, left_out = selected(others) if others else ([], [])
    checker, status = Checker(papers, macros, run), 0
    if out is not None:
        prepare(out)

    def once() -> list[str]:
        nonlocal status
        checked = checker.check()
        results = checked.results + (run(claims) if claims else [])
        report = placed(document(results, options, left_out=checked.notes + left_out), checked)
        with reporting(report, out, targets):
            typer.echo(json.dumps(report) if as_json else paper_summary(report, brief=watching))
        status = exit_status(results) or LEFT_OPEN * checked.blocked
        return checked.files

    if watching:
        watch([*papers, *macros], once)
    else:
        once()
    return status
