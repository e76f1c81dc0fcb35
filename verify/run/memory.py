"""A worker checks hundreds of claims, and what it remembers of one is seldom of use for the next."""

from __future__ import annotations

import ctypes
import gc
import sys
from contextlib import suppress

# Of Python's small objects, about 100 bytes each.
GROWTH = 1_500_000

_settled = 0


def release() -> None:
    """Empty the toolkit's bounded caches if they have grown much, and hand free pages back to the system."""
    global _settled
    _settled = _settled or sys.getallocatedblocks()
    if sys.getallocatedblocks() < _settled + GROWTH:
        return
    for name, module in list(sys.modules.items()):
        for value in list(vars(module).values()) if name.startswith("verify.") else ():
            if hasattr(type(value), "cache_clear") and value.cache_info().maxsize:
                value.cache_clear()
    gc.collect()
    with suppress(AttributeError):  # only glibc has it
        ctypes.CDLL(None).malloc_trim(0)
    _settled = sys.getallocatedblocks()
