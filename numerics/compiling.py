"""numba's compiler, with its cache wherever a folder for one can be written."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def compiled(*, calls: Sequence[Callable[..., Any]] = (), **options: Any) -> Callable[[F], F]:
    """`calls` lists the plain functions of other files that are compiled into this one.

    numba would not notice a change to them, so their code goes into the name under which it caches.
    """

    def decorate(function: F) -> F:
        for code in (other.__code__ for other in calls):
            function.__qualname__ += (
                f"-{zlib.crc32(repr((code.co_code, code.co_consts, code.co_names)).encode()):x}"
            )
        try:
            return cast(F, njit(cache=True, error_model="numpy", **options)(function))
        except RuntimeError:  # numba found nowhere to write, as in a read-only installation
            return cast(F, njit(error_model="numpy", **options)(function))

    return decorate
