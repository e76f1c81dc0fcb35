"""What the commands share: loading claims, running them, and writing their report."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from verify.run.claim import Claim
    from verify.run.options import Options
    from verify.run.result import Result

tell = partial(typer.echo, err=True)


def selected(targets: Sequence[str] | None) -> tuple[list[Claim], list[str]]:
    """The claims, and what was left out. What a module prints goes to standard error."""
    from verify.run.targets import select

    output = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            selection = select(*targets or ())
    finally:
        sys.stdout.flush()
        os.dup2(output, 1)
        os.close(output)
    return selection.claims, selection.left_out


def tell_left_out(left_out: Sequence[str]) -> None:
    for line in left_out:
        tell(f"Left out: {line}")


def _stop(number: int, _: object) -> None:
    sys.exit(128 + number)


def run(
    claims: list[Claim], options: Options, jobs: int | None, *, cached: bool, scheduler: str | None = None
) -> list[Result]:
    from verify.cli.progress import progress
    from verify.run.checking import check_all
    from verify.run.processes import cores

    # As an exception, a request to end stops the workers and removes their files, as Ctrl-C does.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _stop)
    jobs = jobs or (cores() if len(claims) > 1 else 1)
    with progress(len(claims)) as advance:
        return check_all(claims, options, jobs=jobs, cached=cached, scheduler=scheduler, done=advance)


@contextmanager
def reporting(report: dict[str, Any], out: Path | None, targets: Sequence[str] | None) -> Iterator[None]:
    """Write the report after the verdicts are printed, so that neither is lost if the other fails."""
    from verify.report.folder import write_report

    try:
        yield
    finally:
        if out is not None:
            covered = [Path(target).resolve() for target in targets or () if os.path.exists(target)]
            tell(f"Report: {write_report(report, out, covered, tell)}")
