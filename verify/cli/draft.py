"""The ``draft`` command."""

from typing import Annotated

import typer

from verify.cli.check import Macros
from verify.cli.running import tell, tell_left_out


def draft(
    paper: Annotated[str, typer.Argument(metavar="PAPER.tex", help="The main file, or one chapter.")],
    macros: Macros = None,
) -> None:
    """Print a patch with the comments that a paper's prose suggests, and the names still undeclared.

    It edits no file. Read the patch before you apply it: a suggestion may be wrong.

    \b
    lemmacheck draft paper.tex > comments.patch
    patch -p0 --binary < comments.patch
    """
    from verify.notation.tex.draft import draft as drafted
    from verify.notation.tex.paper import Paper

    read = Paper(paper, macros or ())
    found = drafted(read)
    typer.echo(found.patch, nl=False)
    tell_left_out(read.document.notes)
    tell(f"Comments suggested: {found.suggested}. Names still undeclared: {found.undeclared}.")
