"""Claims as tasks on a Dask cluster.

A Dask worker's threads cannot be killed, so each task starts a process that checks its claim exactly as
a local run would, budget included. A claim's seed is the run's, wherever the task lands.
"""

from __future__ import annotations

import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from numerics.errors import InputError
from verify.run import cache
from verify.run.claim import Claim
from verify.run.options import Options
from verify.run.result import Result
from verify.run.workers import Workers

CONNECT_SECONDS = 5


def _task(payload: bytes) -> Result | Exception:
    command = [sys.executable, "-P", "-m", __name__]
    return pickle.loads(subprocess.run(command, input=payload, stdout=subprocess.PIPE, check=True).stdout)


def _serve() -> None:
    claim, options, entry = pickle.load(sys.stdin.buffer)
    outcome: Result | Exception
    try:
        with Workers([claim], options, entries=[entry and cache.folder() / entry]) as workers:
            outcome = workers.check(0)
    except InputError as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)


class Cluster:
    """The counterpart of ``Workers``. Connects at once, so that a bad address stops the run early."""

    def __init__(
        self, claims: Sequence[Claim], options: Options, address: str, entries: Sequence[Path | None]
    ) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask; install lemmacheck with its `cluster` extra") from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._jobs = [
            (claim, options, entry and entry.name) for claim, entry in zip(claims, entries, strict=True)
        ]

    def __enter__(self) -> Cluster:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def as_finished(self) -> Iterator[tuple[int, Result]]:
        import cloudpickle
        from distributed import as_completed

        # A module that was loaded by its path does not exist on the other machines, so its code travels.
        for name, module in list(sys.modules.items()):
            if name.startswith("_lemmacheck_") and module.__name__ == name:
                cloudpickle.register_pickle_by_value(module)
        futures = self._client.map(
            _task, [cloudpickle.dumps(job) for job in self._jobs], pure=False, retries=2
        )
        positions = {future.key: index for index, future in enumerate(futures)}
        for future in as_completed(futures, loop=self._client.loop):
            outcome = future.result()
            if isinstance(outcome, Exception):
                raise outcome
            yield positions[future.key], outcome


if __name__ == "__main__":
    _serve()
