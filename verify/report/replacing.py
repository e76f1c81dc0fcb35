"""Changing several files of a folder together, or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Two runs take turns, wherever the file system has locks."""
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def replace_all(
    folder: Path, files: Mapping[str, bytes], *, remove: Iterable[str], move: Mapping[str, Path]
) -> None:
    """Write ``files``, once the old ones are removed or moved. All names are relative to the folder.

    Everything is on the disk before the first change. Then come only renamings, which a failure undoes.
    """
    draft = Path(tempfile.mkdtemp(prefix=".lemmacheck-", dir=folder))
    steps = [(folder / name, draft / f"old-{i}") for i, name in enumerate(remove)]
    steps += [(folder / name, place) for name, place in move.items()]
    started: list[tuple[Path, Path]] = []
    try:
        for i, (name, content) in enumerate(files.items()):
            with open(draft / f"new-{i}", "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            steps.append((draft / f"new-{i}", folder / name))
        for source, target in steps:
            target.parent.mkdir(parents=True, exist_ok=True)
            started.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(started):
            if not os.path.lexists(source):
                target.rename(source)
        shutil.rmtree(draft)  # not reached if an old file could not be put back
        raise
    shutil.rmtree(draft)
