"""Claims, and shards of their searches and simulations, as tasks on a Dask cluster.

A Dask worker's threads cannot be killed, so each task starts a process that checks its claim exactly as
a local run would, budget included. A shard is seeded by its number, wherever it lands.
"""

from __future__ import annotations

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from numerics.errors import InputError
from verify.run import cache
from verify.run.claim import Claim
from verify.run.options import Options
from verify.run.result import Result
from verify.run.workers import Workers, map_guarded

CONNECT_SECONDS = 5


def _apart(payload: bytes) -> Any:
    command = [sys.executable, "-P", "-m", __name__]
    return pickle.loads(subprocess.run(command, input=payload, stdout=subprocess.PIPE, check=True).stdout)


def _call(payload: bytes) -> Any:
    return pickle.loads(payload)()


def _checked(claim: Claim, options: Options, entry: str | None, address: str) -> Result | InputError:
    entries = [cache.folder() / entry if entry else None]
    try:
        with Workers([claim], options, entries=entries, spread=partial(_spread, address, options)) as workers:
            return workers.check(0)
    except InputError as error:
        return error


def _spread(address: str, options: Options, work: Callable[[int], Any], shards: range) -> Iterator[Any]:
    """Offer the shards to idle workers, last first, and do here each that is not ready when its turn comes.

    So a claim never waits for a worker that is itself busy with a claim, and a lost shard costs only time.
    """
    if len(shards) < 2:
        yield from map(work, shards)
        return
    from cloudpickle import dumps
    from distributed import Client

    with Client(address, timeout=CONNECT_SECONDS, set_as_default=False) as client:
        offered = {}
        for k in shards[:0:-1]:
            guarded = partial(map_guarded, _call, [(dumps(partial(work, k)),)], options.seconds)
            offered[k] = client.submit(_apart, dumps(guarded), key=f"shard-{uuid4().hex}", priority=-1)
        for k in shards:
            future = offered.pop(k, None)
            (ready,) = future.result() if future and future.status == "finished" else [None]
            del future  # which withdraws the offer
            yield work(k) if ready is None else ready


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
            partial(_checked, claim, options, entry.name if entry else None, address)
            for claim, entry in zip(claims, entries, strict=True)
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
            _apart, [cloudpickle.dumps(job) for job in self._jobs], pure=False, retries=2
        )
        positions = {future.key: index for index, future in enumerate(futures)}
        for future in as_completed(futures, loop=self._client.loop):
            outcome = future.result()
            if isinstance(outcome, Exception):
                raise outcome
            yield positions[future.key], outcome


if __name__ == "__main__":
    pickle.dump(_call(sys.stdin.buffer.read()), sys.stdout.buffer)
