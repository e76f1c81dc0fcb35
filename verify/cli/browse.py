"""The ``list`` and ``show`` commands, which check nothing."""

import json
from typing import Annotated

import typer

from verify.cli.check import AsJson, Targets
from verify.cli.running import selected, tell_left_out


def list_claims(targets: Targets = None, as_json: AsJson = False) -> None:
    """List claims by id, with their titles.

    Example: lemmacheck list g-kappa
    """
    claims, left_out = selected(targets)
    tell_left_out(left_out)
    if as_json:
        rows = [{"id": c.id, "title": c.title, "source": c.source, "family": c.family} for c in claims]
        typer.echo(json.dumps({"claims": rows}))
        return
    width = max((len(claim.id) for claim in claims), default=0)
    for claim in claims:
        typer.echo(f"{claim.id:<{width}}  {claim.title}".rstrip())


def show(
    target: Annotated[str, typer.Argument(metavar="ID", help="A bundled id, or any other target.")],
) -> None:
    """Print a claim's statement, with its hypotheses numbered as --drop takes them.

    Example: lemmacheck show lens/eq-14
    """
    from verify.report.terminal import statement_lines
    from verify.run.result import described

    claims, left_out = selected([target])
    tell_left_out(left_out)
    blocks = ["\n".join(statement_lines(described(claim).to_json())) for claim in claims]
    typer.echo("\n\n".join(blocks))
