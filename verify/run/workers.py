"""Claims in local workers, which are killed when a claim's budget runs out.

Workers are forked, so they inherit the claims, simulators included, and nothing has to be pickled.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from verify.run.claim import Claim
from verify.run.job import salvaged, work
from verify.run.options import Options
from verify.run.processes import Pool, Stopped, cores
from verify.run.result import Result
from verify.simulate.lab import Spread

T = TypeVar("T")


def _on_claim(claims: Sequence[Claim], index: int, function: Callable[..., T], *arguments: Any) -> T:
    return function(claims[index], *arguments) if claims else function(*arguments)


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
    pool: Pool[T] = Pool(min(workers or cores(), len(jobs)), seconds, claims)
    with closing(pool):
        futures = [pool.submit(_on_claim, i, function, *job) for i, job in enumerate(jobs)]
        return list(map(pool.answer, futures))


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
        self._pool: Pool[Result] = Pool(min(jobs, len(claims)), options.seconds, claims)

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._pool.close()
        self._folder.cleanup()

    def _notes(self, index: int) -> Path:
        return Path(self._folder.name, str(index))

    def _submit(self, index: int) -> Future[Result]:
        arguments = self.options, self._notes(index), self._entries[index], self._spread
        return self._pool.submit(_on_claim, index, work, *arguments)

    def _outcome(self, index: int, future: Future[Result]) -> Result:
        try:
            return self._pool.outcome(future)
        except Stopped as stop:
            return salvaged(self.claims[index], self._notes(index), str(stop), stop.seconds)

    def check(self, index: int) -> Result:
        return self._outcome(index, self._submit(index))

    def as_finished(self) -> Iterator[tuple[int, Result]]:
        """Check every claim, and yield each with its position as soon as it is done."""
        futures = {self._submit(index): index for index in range(len(self.claims))}
        for future in as_completed(futures):
            yield futures[future], self._outcome(futures[future], future)
