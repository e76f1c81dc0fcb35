"""Progress on standard error: a bar with an estimate on a terminal, and a line a claim in a log."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verify.run.result import Result


def _line(result: Result) -> str:
    cost = "from the cache" if result.cached else f"{result.seconds:.1f} s"
    return f"{result.id}: {result.verdict or 'internal error'}{', cut off' * bool(result.cut_off)} ({cost})"


@contextmanager
def progress(total: int) -> Iterator[Callable[[Result], None]]:
    if total == 1:
        yield lambda _: None
    elif not sys.stderr.isatty():
        done = count(1)
        yield lambda result: print(f"[{next(done)}/{total}] {_line(result)}", file=sys.stderr)
    else:
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        # No thread redraws the bar: a worker forked while one held the stream's lock would hang.
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        settings = {"auto_refresh": False, "redirect_stdout": False, "redirect_stderr": False}
        with Progress(*columns, console=Console(stderr=True), transient=True, **settings) as bar:  # type: ignore[arg-type]
            task = bar.add_task("Checking", total=total)
            yield lambda _: bar.update(task, advance=1, refresh=True)
