"""The ``check`` and ``search`` commands."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from numerics.errors import InputError
from verify.cli.papers import check_papers
from verify.cli.running import reporting, run, selected

if TYPE_CHECKING:
    from verify.run.claim import Claim
    from verify.run.result import Result

Targets = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[TARGET]...",
        help="LaTeX papers, claim files, Python modules, folders of the last two, or bundled ids, prefixes "
        "or families. None means all bundled theorems.",
        show_default=False,
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Budget = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="Processor time for each claim.  [default: 60; 1800 if thorough]"),
]
Seed = Annotated[int, typer.Option(metavar="N", help="Seed of the search and the simulations.")]
Effort = Annotated[str, typer.Option(metavar="quick|thorough", help="How many steps and samples to use.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", min=1, help="Worker processes.  [default: all cores]")]


NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write cached results.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
Macros = Annotated[
    list[str] | None, typer.Option(metavar="FILE", help="Read this file's macros before a LaTeX paper.")
]


def check(
    targets: Targets = None,
    show: Annotated[
        list[str] | None, typer.Option(metavar="FORMULA", help="The conclusion of a one-line claim.")
    ] = None,
    forall: Annotated[list[str] | None, typer.Option(metavar="'x: DOMAIN'", help="A variable of it.")] = None,
    assume: Annotated[list[str] | None, typer.Option(metavar="FORMULA", help="A hypothesis of it.")] = None,
    as_json: AsJson = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write report.json, report.md and index.html here.")
    ] = None,
    budget: Budget = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    effort: Effort = "quick",
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
    macros: Macros = None,
    watch: Annotated[bool, typer.Option("--watch", help="Check a LaTeX paper again on each save.")] = False,
) -> None:
    """Search for a counterexample to each claim, try to prove it, and simulate it.

    \b
    lemmacheck check --show 'x^2 >= x' --forall 'x: real (0, oo)'
    lemmacheck check paper.tex --watch
    lemmacheck check lemmas.toml --out report
    lemmacheck check g-kappa lens/theorem-2

    Exit status: 0 every claim met its expectation, 1 one did not, 2 bad input, 3 the only misses are
    inconclusive, cut off or unreadable steps, 4 internal error.
    """
    from verify.report.folder import prepare
    from verify.run.options import Options
    from verify.run.result import document
    from verify.run.targets import is_paper

    options = Options(budget, seed, effort, plots=out is not None)
    if show and len(show) > 1:
        raise InputError("give --show once; join several conclusions with and")
    if not show and (forall or assume):
        raise InputError("--forall and --assume describe the claim of --show, which is missing")
    if show and targets:
        raise InputError(
            f"give either --show or targets, not both; quote a formula that has spaces ({targets[0]})"
        )
    papers = list(filter(is_paper, targets or ()))
    if (macros and not papers) or (watch and (not papers or papers != targets)):
        raise InputError(
            "--macros and --watch are for LaTeX papers, as in lemmacheck check paper.tex --watch"
        )
    if targets and papers:
        running = partial(run, options=options, jobs=jobs, cached=not no_cache, scheduler=scheduler)
        raise typer.Exit(
            check_papers(targets, macros or [], options, running, out, as_json=as_json, watching=watch)
        )
    claims, left_out = ([_one_line(show[0], forall or [], assume or [])], []) if show else selected(targets)
    if out is not None:
        prepare(out)
    results = run(claims, options, jobs, cached=not no_cache, scheduler=scheduler)
    report = document(results, options, complete=not show and not targets, left_out=left_out)
    with reporting(report, out, targets):
        _show(report, as_json)
    _exit(results)


def search(
    target: Annotated[str, typer.Argument(help="A claim file or module, or a bundled id, prefix or family.")],
    drop: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HYPOTHESIS", help="A hypothesis's text or number, or a variable to free of its bounds."
        ),
    ] = None,
    budget: Budget = None,
    seed: Seed = 0,
    effort: Effort = "quick",
    as_json: AsJson = False,
) -> None:
    """Search for a counterexample, unaided by the claim's own suggestions and without trying to prove it.

    \b
    lemmacheck search lens/appendix-c.g-at-kappa --drop kappa
    lemmacheck search lemma.toml --drop 'x != 0'
    """
    from verify.run.claim import dropping, unaided
    from verify.run.options import Options
    from verify.run.result import document

    options = Options(budget, seed, effort, prove=False)
    claims, left_out = selected([target])
    results = run([unaided(dropping(c, drop)) if drop else c for c in claims], options, None, cached=False)
    _show(document(results, options, left_out=left_out), as_json)
    _exit(results)


def _one_line(show: str, forall: list[str], assume: list[str]) -> Claim:
    from verify.notation.text.claimfile import read_entry
    from verify.run.claim import from_entry

    domains: dict[str, str] = {}
    for declaration in forall:
        names, colon, domain = declaration.partition(":")
        if not colon:
            raise InputError(
                f"--forall {declaration!r}: write a name, a colon and a domain, as in 'x: real (0, oo)'"
            )
        for name in map(str.strip, names.split(",")):
            if name in domains:
                raise InputError(f"--forall declares {name} twice")
            domains[name] = domain.strip()
    table = {"id": "claim", "show": show, "forall": domains, "assume": assume}
    return from_entry(read_entry(table, place="command line"))


def _show(report: dict[str, Any], as_json: bool) -> None:
    import json

    from verify.report.terminal import summary

    typer.echo(json.dumps(report) if as_json else summary(report["results"], report["left_out"]))


def _exit(results: list[Result]) -> None:
    from verify.run.result import exit_status

    raise typer.Exit(exit_status(results))
