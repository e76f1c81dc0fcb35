"""Rechecking a whole report in workers, since a stranger's certificate may be made to run for ever."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from pebble import ProcessExpired

from verify.judge.recheck import Recheck, recheck
from verify.run.options import DEFAULT_BUDGET
from verify.run.workers import cores, guarded_pool


def _outcome(future: Future[Recheck]) -> Recheck:
    try:
        return future.result()
    except TimeoutError:
        return Recheck(f"the check did not end within {DEFAULT_BUDGET:g} s")
    except (MemoryError, RecursionError, ProcessExpired):
        return Recheck("the check ran out of memory, or its worker died")


def recheck_all(results: Sequence[dict[str, Any]]) -> list[Recheck]:
    pool = guarded_pool(cores())
    try:
        return list(
            map(_outcome, [pool.schedule(recheck, args=[r], timeout=DEFAULT_BUDGET) for r in results])
        )
    finally:
        pool.stop()
        pool.join()
