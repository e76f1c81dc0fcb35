"""How a process keeps its memory. What a worker remembers of one claim is seldom of use for the next."""

from __future__ import annotations

import gc
import sys
import time
from contextlib import suppress

# Of Python's small objects, about 100 bytes each.
GROWTH = 1_500_000
# Counting them takes a millisecond, so it waits for this much processor time.
PAUSE = 0.5
# The caches that are plain dictionaries, by module. All others are bounded functions of `functools`.
TABLES = {
    "verify.evaluate.analysis.enclosures": "_remembered",
    "verify.judge.kernel": "_applied",
}
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3

_settled, _looked = 0, -PAUSE


def collect_seldom() -> None:
    """The work makes many small objects that stay and few cycles, so the collector finds little."""
    gc.set_threshold(200_000, 20, 20)


def prepare_worker() -> None:
    """What was inherited is never garbage, and the pages of one array or solver will serve for the next."""
    gc.freeze()
    collect_seldom()
    _ask_glibc("mallopt", _M_MMAP_THRESHOLD, 32 << 20)
    _ask_glibc("mallopt", _M_TRIM_THRESHOLD, 64 << 20)


def _ask_glibc(function: str, *arguments: int) -> None:
    import ctypes

    with suppress(AttributeError):  # another C library
        getattr(ctypes.CDLL(None), function)(*arguments)


def release() -> None:
    """Empty the toolkit's caches if they have grown much, and hand free pages back to the system."""
    global _settled, _looked
    if 0 <= time.process_time() - _looked < PAUSE:
        return
    _looked = time.process_time()
    _settled = _settled or sys.getallocatedblocks()
    if sys.getallocatedblocks() < _settled + GROWTH:
        return
    for name, module in list(sys.modules.items()):
        for key, value in list(vars(module).items()) if name.startswith("verify.") else ():
            if key == TABLES.get(name):
                value.clear()
            elif hasattr(type(value), "cache_clear") and value.cache_info().maxsize:
                value.cache_clear()
    gc.collect()
    _ask_glibc("malloc_trim", 0)
    _settled = sys.getallocatedblocks()
