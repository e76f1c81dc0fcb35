"""Forked processes under limits of time and memory, which leave nothing running behind them."""

from __future__ import annotations

import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from pebble import CONSTS, ProcessExpired, ProcessPool

from numerics.errors import InputError
from verify.run import memory

try:
    import resource
    from multiprocessing.context import ForkContext, ForkProcess
except ImportError:
    raise InputError(
        "checking needs forked processes, which this system lacks; on Windows, use WSL"
    ) from None

T = TypeVar("T")

MEMORY_LIMIT_GB = 4
RECURSION_LIMIT = 10_000
# How many times its processor time a call may take by the clock, asleep or waiting for a busy machine.
BACKSTOP = 5
THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_LONGEST = 10**8
_QUIT = 256

_shared: Any = None


class Stopped(Exception):
    """A call passed a limit, or its process died. ``seconds`` is the processor time, if that is known."""

    def __init__(self, cause: str, seconds: float = 0.0) -> None:
        super().__init__(cause)
        self.seconds = seconds


class _Leader(ForkProcess):
    """A worker with a process group of its own, so that whatever it starts ends with it."""

    def run(self) -> None:
        os.setpgid(0, 0)
        super().run()

    def terminate(self) -> None:
        self.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid or 0, signal.SIGKILL)

    @property
    def exitcode(self) -> int | None:
        """The pool takes the status 0 for a retirement, and would wait for the call that ended with it."""
        return _QUIT if super().exitcode == 0 else super().exitcode

    def is_alive(self) -> bool:
        alive = super().is_alive()
        if not alive:
            self.terminate()
        return alive


class _Context(ForkContext):
    Process = _Leader


def cores() -> int:
    """The processors that this process may use, within a container's quota."""
    from joblib import cpu_count

    return cpu_count()


def _prepare(shared: object, parent: int) -> None:
    from threadpoolctl import threadpool_limits

    global _shared
    _shared = shared
    # Only the parent may write to standard output, which can be a JSON document.
    os.dup2(2, 1)
    sys.setrecursionlimit(RECURSION_LIMIT)
    # OpenMP would wait for ever on threads that a fork does not copy, and idle threads spend the budget.
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, "1"))
    threadpool_limits(1)
    memory.prepare_worker()
    for number in (signal.SIGALRM, signal.SIGPROF, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # a group in the background may still print
    if sys.platform == "linux":
        inherited = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        wanted, hard = inherited + (MEMORY_LIMIT_GB << 30), resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (wanted if hard < 0 else min(wanted, hard), hard))
    threading.Thread(target=_outlive_no_one, args=(parent,), daemon=True).start()


def _outlive_no_one(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.3)
    os.killpg(0, signal.SIGKILL)


@contextmanager
def _timed(seconds: float) -> Iterator[None]:
    """Only the kernel can stop a process inside z3 or FLINT. The alarm serves if the parent is gone."""
    signal.setitimer(signal.ITIMER_PROF, max(1e-6, seconds))
    signal.alarm(math.ceil(BACKSTOP * seconds) + 5)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.alarm(0)


def _call(seconds: float, function: Callable[..., T], *arguments: Any) -> T:
    memory.release()
    with _timed(seconds):
        try:
            return function(_shared, *arguments)
        except SystemExit as stop:
            raise Stopped(f"a call of sys.exit({stop.code!r})") from None


class Pool(Generic[T]):
    """Each call gets ``seconds`` of processor time, and ``shared``, which is inherited and not pickled."""

    def __init__(self, size: int, seconds: float, shared: object = None) -> None:
        self.seconds = min(seconds, _LONGEST)
        CONSTS.sleep_unit = 0.02  # how often the pool looks at its workers, and so how long it takes to close
        context: Any = _Context()
        self._pool = ProcessPool(
            max(1, size), initializer=_prepare, initargs=[shared, os.getpid()], context=context
        )

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Schedule ``function(shared, *arguments)``."""
        return self._pool.schedule(
            _call, args=[self.seconds, function, *arguments], timeout=BACKSTOP * self.seconds
        )

    def outcome(self, future: Future[T]) -> T:
        """What the call returned. Raises ``Stopped`` if it was cut off."""
        budget = f"the budget of {self.seconds:g} s"
        clock = f"the clock, at {BACKSTOP} times {budget}"
        try:
            return future.result()
        except TimeoutError:
            raise Stopped(clock) from None
        except MemoryError:
            raise Stopped(f"the memory limit of {MEMORY_LIMIT_GB} GB") from None
        except ProcessExpired as death:
            if death.exitcode == -signal.SIGPROF:
                raise Stopped(budget, self.seconds) from None
            status = 0 if death.exitcode == _QUIT else death.exitcode
            other = f"the worker's death (status {status}; the memory limit is {MEMORY_LIMIT_GB} GB)"
            raise Stopped(clock if death.exitcode == -signal.SIGALRM else other) from None

    def answer(self, future: Future[T]) -> T | None:
        """What the call returned, or None if it passed a limit."""
        try:
            return self.outcome(future)
        except (Stopped, RecursionError):
            return None

    def close(self) -> None:
        self._pool.stop()
        self._pool.join()
