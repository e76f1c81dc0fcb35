"""A user's modules see their own neighbours, as a script does, and never those of another folder."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

_TOOLKIT = frozenset(["verify", "numerics", "_lemmacheck", "__main__"])
# The toolkit cannot do without these, so a neighbour never takes the place of one that is loaded.
RESERVED = _TOOLKIT | sys.stdlib_module_names
# The package under which a module is imported if it cannot have its own name.
PRIVATE = "_lemmacheck_claims"

_visited: list[Home] = []


def _top(name: str) -> str:
    return name.partition(".")[0]


def _places(module: object) -> set[str]:
    """The folders on the search path from which a top-level module came."""
    names = getattr(module, "__dict__", {})
    parts = names.get("__path__") or [names.get("__file__")]
    return {os.path.dirname(os.path.realpath(part)) for part in parts if isinstance(part, str)}


class Home:
    """A folder, with the modules, search path and working folder that the code imported from it has set up.

    They are in force only during a visit. A pickled home keeps the paths, and imports its modules anew.
    """

    def __init__(self, paths: list[str], folder: str = "") -> None:
        self.paths, self.folder = paths, folder
        self.modules: dict[str, ModuleType] = {}
        self._outside: tuple[dict[str, ModuleType], set[str], list[str], str, bool]

    def __reduce__(self) -> tuple[Any, ...]:
        return Home, (self.paths, self.folder)

    def _hides(self, name: str) -> bool:
        """Whether the loaded module of this name is another than the one that belongs here."""
        loaded = sys.modules[name]
        if name in RESERVED or name in self.modules:
            return name in self.modules
        own = PathFinder.find_spec(name, self.paths)
        # A plain folder yields to a module of its name elsewhere.
        strong = own is not None and (own.has_location or not getattr(loaded, "__file__", None))
        return strong and not _places(loaded) <= set(self.paths)

    def _enter(self) -> None:
        names = {_top(entry) for path in self.paths if os.path.isdir(path) for entry in os.listdir(path)}
        hidden = {
            name for name in (names | self.modules.keys()) & sys.modules.keys() if self._hides(_top(name))
        }
        aside = {name: sys.modules.pop(name) for name in list(sys.modules) if hidden and _top(name) in hidden}
        self._outside = aside, set(sys.modules), sys.path[:], os.getcwd(), sys.dont_write_bytecode
        sys.modules.update(self.modules)
        sys.path[:0] = self.paths
        # Python trusts its bytecode of a file that was changed within the second and kept its length.
        sys.dont_write_bytecode = True
        if os.path.isdir(self.folder):
            os.chdir(self.folder)
        _visited.append(self)

    def _leave(self) -> None:
        aside, known, path, folder, sys.dont_write_bytecode = self._outside
        added = [os.path.realpath(entry) for entry in sys.path if entry not in path]
        self.paths = list(dict.fromkeys([*added, *self.paths]))
        local = {entry for entry in self.paths if not entry.endswith("-packages")}
        new = sys.modules.keys() - known
        own = {name for name in new if name == _top(name) and _places(sys.modules[name]) & local}
        self.modules = {
            name: sys.modules.pop(name) for name in new if _top(name) in (own - _TOOLKIT) | {PRIVATE}
        }
        sys.modules.update(aside)
        sys.path[:] = path
        if os.getcwd() != folder:
            self.folder = os.getcwd()
            os.chdir(folder)
        _visited.pop()

    @contextmanager
    def visit(self) -> Iterator[None]:
        with away():
            self._enter()
            try:
                yield
            finally:
                self._leave()


def current() -> Home | None:
    return _visited[-1] if _visited else None


@contextmanager
def away() -> Iterator[None]:
    """Interrupt a visit, so that imports find what is installed."""
    home = current()
    if home:
        home._leave()
    try:
        yield
    finally:
        if home:
            home._enter()


def at_home(home: Home | None, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a simulator or a plot, which may import its neighbours only now."""
    if home is None:
        return function(*arguments)
    with home.visit():
        return function(*arguments)
