"""Local worker processes, killed when a claim's budget runs out.

Workers are forked, so they inherit the claims, simulators included, and nothing has to be pickled.
"""

from __future__ import annotations

import gc
import math
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pebble import ProcessExpired, ProcessPool

from verify.run.claim import Claim
from verify.run.job import salvaged, work
from verify.run.options import Options
from verify.run.result import Result
from verify.simulate.lab import Spread

T = TypeVar("T")

MEMORY_LIMIT_GB = 4
RECURSION_LIMIT = 10_000

_claims: Sequence[Claim] = ()


def _prepare(claims: Sequence[Claim], parent: int) -> None:
    global _claims
    _claims = claims
    # Only the parent may write to standard output, which can be a JSON document.
    os.dup2(2, 1)
    sys.setrecursionlimit(RECURSION_LIMIT)
    # The work allocates many small objects and few cycles, and what was inherited is never garbage.
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    if sys.platform == "linux":
        inherited = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        wanted, hard = inherited + (MEMORY_LIMIT_GB << 30), resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (wanted if hard < 0 else min(wanted, hard), hard))
    threading.Thread(target=_outlive_no_one, args=(parent,), daemon=True).start()


def _outlive_no_one(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.3)
    os._exit(1)


def _work(index: int, options: Options, notes: Path, entry: Path | None, spread: Spread) -> Result:
    # If the parent is killed while this process is inside z3 or FLINT, only the kernel can stop it.
    signal.alarm(min(math.ceil(options.seconds) + 5, 2**31 - 1))
    notes.with_suffix(".start").touch()
    try:
        return work(_claims[index], options, notes, entry, spread)
    finally:
        signal.alarm(0)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _guarded_pool(jobs: int, claims: Sequence[Claim] = ()) -> ProcessPool:
    """Workers under the memory limit, which end when this process does."""
    context: Any = multiprocessing.get_context("fork")
    return ProcessPool(max(1, jobs), initializer=_prepare, initargs=[claims, os.getpid()], context=context)


def _on_claim(function: Callable[..., T], index: int, *arguments: Any) -> T:
    return function(_claims[index], *arguments)


def map_guarded(
    function: Callable[..., T],
    jobs: Sequence[tuple[Any, ...]],
    seconds: float,
    *,
    claims: Sequence[Claim] = (),
    workers: int | None = None,
) -> list[T | None]:
    """A function on each tuple of arguments, in workers. None stands for a call that passed a limit.

    With ``claims``, each call gets the claim at its position as its first argument.
    """
    if claims:
        function, jobs = partial(_on_claim, function), [(i, *job) for i, job in enumerate(jobs)]

    def outcome(future: Future[T]) -> T | None:
        try:
            return future.result()
        except (TimeoutError, MemoryError, RecursionError, ProcessExpired):
            return None

    pool = _guarded_pool(min(workers or cores(), len(jobs)), claims)
    try:
        return list(map(outcome, [pool.schedule(function, args=list(job), timeout=seconds) for job in jobs]))
    finally:
        pool.stop()
        pool.join()


class Workers:
    """A pool for a fixed list of claims, with their places in the cache. Use it as a context manager."""

    def __init__(
        self,
        claims: Sequence[Claim],
        options: Options,
        *,
        jobs: int = 1,
        entries: Sequence[Path | None] = (),
        spread: Spread = map,
    ) -> None:
        self.claims, self.options, self._spread = claims, options, spread
        self._entries = entries or [None] * len(claims)
        self._folder = tempfile.TemporaryDirectory(prefix="lemmacheck-", ignore_cleanup_errors=True)
        self._pool = _guarded_pool(min(jobs, len(claims)), claims)

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._pool.stop()
        self._pool.join()
        self._folder.cleanup()

    def _notes(self, index: int) -> Path:
        return Path(self._folder.name, str(index))

    def _submit(self, index: int) -> Future[Result]:
        return self._pool.schedule(
            _work,
            args=[index, self.options, self._notes(index), self._entries[index], self._spread],
            timeout=self.options.seconds,
        )

    def _outcome(self, index: int, future: Future[Result]) -> Result:
        try:
            return future.result()
        except TimeoutError:
            cause = f"the budget of {self.options.seconds:g} s"
        except MemoryError:
            cause = f"the memory limit of {MEMORY_LIMIT_GB} GB"
        except ProcessExpired as death:
            cause = f"the worker's death (status {death.exitcode}; the memory limit is {MEMORY_LIMIT_GB} GB)"
        started = self._notes(index).with_suffix(".start")
        seconds = time.time() - started.stat().st_mtime if started.exists() else 0.0
        return salvaged(self.claims[index], self._notes(index), cause, seconds)

    def check(self, index: int) -> Result:
        return self._outcome(index, self._submit(index))

    def as_finished(self) -> Iterator[tuple[int, Result]]:
        """Check every claim, and yield each with its position as soon as it is done."""
        futures = {self._submit(index): index for index in range(len(self.claims))}
        for future in as_completed(futures):
            yield futures[future], self._outcome(futures[future], future)
