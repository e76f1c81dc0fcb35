"""numba's compiler, with its cache wherever a folder for one can be written."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        try:
            return cast(F, njit(cache=True, error_model="numpy", **options)(function))
        except RuntimeError:  # numba found nowhere to write, as in a read-only installation
            return cast(F, njit(error_model="numpy", **options)(function))

    return decorate
