"""``check --watch``: checking again on each save."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from numerics.errors import InputError
from verify.cli.running import tell

_SOURCES = (".tex", ".ltx", ".sty")


def watch(named: Sequence[str], check: Callable[[], Sequence[str]]) -> None:
    """``check`` returns the files that it read. Folders are watched, as editors save by replacing a file."""
    import watchfiles

    folders = {os.path.dirname(os.path.abspath(path)) for path in named}
    if missing := [path for path in named if not os.path.isfile(path)]:
        raise InputError(f"{missing[0]}: there is no such file")
    read: set[str] = set()

    def matters(_: object, path: str) -> bool:
        return path.lower().endswith(_SOURCES) or path in read

    first = True
    # The first time-out comes once the watch is set, so that no save during the first check is missed.
    for changes in watchfiles.watch(*folders, watch_filter=matters, rust_timeout=200, yield_on_timeout=True):
        if changes or first:
            first = False
            try:
                read = set(map(os.path.abspath, check()))
            except InputError as error:
                tell(f"lemmacheck: {error}")
            tell("Watching for changes; Ctrl-C ends it.")
