"""The ``lemmacheck`` command. Each subcommand imports what it needs when it runs."""

import atexit
import gc
import io
import os
import sys
import traceback

import typer

from numerics.errors import InputError
from verify.cli.audit import audit
from verify.cli.browse import list_claims, show
from verify.cli.check import check, search
from verify.cli.draft import draft
from verify.cli.drift import drift
from verify.cli.explain import explain
from verify.cli.recheck import recheck
from verify.cli.schedule import schedule
from verify.cli.spikes import spikes
from verify.run import memory

BAD_INPUT = 2
INTERNAL_ERROR = 4

app = typer.Typer(
    help="Check the mathematics of a paper: refute, prove or simulate each claim.",
    epilog="Example: lemmacheck check --show 'log(1 + x) >= x - x^2/2' --forall 'x: real (-1, oo)'",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (check, explain, draft, search, audit, recheck, show, spikes, schedule, drift):
    app.command()(command)
app.command("list")(list_claims)


def main() -> None:
    # Work is spread over processes, and threads inside each would only compete.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    memory.collect_seldom()
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="lemmacheck")
    except InputError as error:
        print(f"lemmacheck: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Exception:
        traceback.print_exc()
        print("lemmacheck: internal error; no verdict follows from it", file=sys.stderr)
        sys.exit(INTERNAL_ERROR)
