"""The ``explain`` command."""

from typing import Annotated

import typer

from verify.cli.check import Budget, Effort, Jobs, NoCache, Seed
from verify.cli.running import run, selected, tell_left_out


def explain(
    target: Annotated[str, typer.Argument(help="A claim file or module, or a bundled id, prefix or family.")],
    latex: Annotated[bool, typer.Option("--latex", help="Print proof environments.")] = False,
    budget: Budget = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    effort: Effort = "quick",
    no_cache: NoCache = False,
) -> None:
    """Check each claim, and write out its proof or its counterexample.

    Example: lemmacheck explain lens/eq-14 --latex

    Exit status: 0 every claim has one, 2 bad input, 3 one has neither, 4 internal error.
    """
    from verify.explain.explanation import explanation
    from verify.report import proofs
    from verify.run.options import Options

    claims, left_out = selected([target])
    tell_left_out(left_out)
    results = [r.to_json() for r in run(claims, Options(budget, seed, effort), jobs, cached=not no_cache)]
    for result in results:
        result["explanation"] = explanation(result["certificate"]) if result["certificate"] else []
    typer.echo("\n\n".join(map(proofs.as_latex if latex else proofs.as_text, results)))
    failed = any(result["verdict"] is None for result in results)
    raise typer.Exit(4 if failed else 0 if all(map(proofs.has_argument, results)) else 3)
