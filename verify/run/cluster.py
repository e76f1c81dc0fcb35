"""Claims, and shards of their searches and simulations, as tasks on a Dask cluster.

A Dask worker's threads cannot be killed, so each task starts a process that checks its claim exactly as
a local run would, budget included. A shard is seeded by its number, wherever it lands.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from numerics.errors import InputError
from verify.run import cache
from verify.run.claim import Claim
from verify.run.job import failed, unstarted
from verify.run.options import Options
from verify.run.processes import BACKSTOP
from verify.run.result import Result
from verify.run.workers import Workers, map_guarded

CONNECT_SECONDS = 5
POLL_SECONDS = 0.1


def _apart(payload: bytes) -> Any:
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__], input=payload, stdout=subprocess.PIPE, check=True
    )
    return pickle.loads(done.stdout)


def _call(payload: bytes) -> Any:
    return pickle.loads(payload)()


def _checked(claim: Claim, options: Options, entry: str | None, address: str) -> Result | InputError:
    folder = cache.folder()
    entries = [folder / entry if folder and entry else None]
    try:
        with Workers([claim], options, entries=entries, spread=partial(_spread, address, options)) as workers:
            return workers.check(0)
    except InputError as error:
        return error
    finally:
        if entry:
            cache.trim()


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
            answer = future.result() if future and future.status == "finished" else None
            (ready,) = answer if isinstance(answer, list) else [None]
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
        self.claims, self._patience = claims, max(CONNECT_SECONDS, BACKSTOP * options.seconds)
        self._jobs = [
            partial(_checked, claim, options, entry.name if entry else None, address)
            for claim, entry in zip(claims, entries, strict=True)
        ]

    def __enter__(self) -> Cluster:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def as_finished(self) -> Iterator[tuple[int, Result]]:
        """A claim that cannot travel, or whose task fails, costs only its own result."""
        waiting = {}
        for index, (claim, job) in enumerate(zip(self.claims, self._jobs, strict=True)):
            try:
                waiting[self._client.submit(_apart, _packed(claim, job), pure=False, retries=2)] = index
            except (pickle.PicklingError, TypeError, ValueError) as error:
                yield index, failed(claim, f"its code cannot be sent to the cluster: {error}")
        staffed, told = time.monotonic(), False
        while waiting and time.monotonic() - staffed < self._patience:
            time.sleep(POLL_SECONDS)
            for future in [future for future in waiting if future.done()]:
                index = waiting.pop(future)
                yield index, _outcome(self.claims[index], future)
            if not waiting or self._client.nthreads():
                staffed, told = time.monotonic(), False
            elif not told:
                print(f"The scheduler has no workers; waiting up to {self._patience:g} s", file=sys.stderr)
                told = True
        cause = f"stopped because the scheduler had no workers for {self._patience:g} s"
        yield from ((index, unstarted(self.claims[index], cause)) for index in waiting.values())


def _packed(claim: Claim, job: Callable[[], Any]) -> bytes:
    """The modules beside a claim's own are not installed on the other machines, so their code travels."""
    import cloudpickle

    with ExitStack() as stack:
        if claim.home:
            stack.enter_context(claim.home.visit())
            for module in (module for name, module in claim.home.modules.items() if module.__name__ == name):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(job)


def _outcome(claim: Claim, future: Any) -> Result:
    try:
        outcome = future.result()
    except Exception as error:
        outcome = repr(error)
    if isinstance(outcome, InputError):
        raise outcome
    return (
        outcome
        if isinstance(outcome, Result)
        else failed(claim, f"its task on the cluster failed: {outcome}")
    )


def _serve() -> None:
    """Run the job on standard input. Unpickling it imports modules, which must not print into the answer."""
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)
        try:
            outcome = _call(sys.stdin.buffer.read())
        except (Exception, SystemExit):
            outcome = traceback.format_exc()
        pickle.dump(outcome, answer)


if __name__ == "__main__":
    _serve()
