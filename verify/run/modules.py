"""Importing a module of claims, and accounting for every claim that it makes."""

from __future__ import annotations

import hashlib
import os
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from _lemmacheck.discovery import namesake, root_of
from numerics.errors import InputError
from verify.run import bundles
from verify.run.bundles import MADE
from verify.run.claim import Claim
from verify.run.homes import PRIVATE, RESERVED, Home

_NESTING = 4


def _held(value: Any, depth: int) -> Iterator[Claim]:
    """The claims in a value, down to a depth of containers."""
    if issubclass(type(value), Claim):  # unlike isinstance, this wakes no lazy object
        yield value
    elif depth and issubclass(type(value), list | tuple | set | frozenset | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _held(item, depth - 1)


def _named(module: ModuleType, depth: int) -> dict[Claim, None]:
    return {c: None for name, x in list(vars(module).items()) if name != MADE for c in _held(x, depth)}


def module_claims(module: ModuleType) -> list[Claim]:
    """All that a module made when it was imported, but for the nameless lemmas in a claim's `uses`."""
    made: list[Claim] = vars(module).get(MADE, [])
    named = _named(module, _NESTING) if made else {}
    # A copy of a claim is not made by calling `Claim`.
    copies = [claim for claim in named if claim.module == module.__name__]
    listed = (c for c in made if c in named or not c.helper)
    return list(dict.fromkeys([*listed, *copies]))


class Modules:
    """The modules of one run. Each is imported once, at home in its folder."""

    def __init__(self) -> None:
        self._homes: dict[Path, Home] = {}
        self._seen: dict[Claim, str] = {}

    def _home(self, root: Path) -> Home:
        if root not in self._homes:
            invalidate_caches()
            self._homes[root] = home = Home([str(root)])
            # A plain folder of modules would lose to the installed package of its name, so they are joined.
            for name, installed in bundles.packages().items():
                folder = root / name
                if folder != installed and any(folder.glob("*.py")) and not (folder / "__init__.py").exists():
                    home.modules[name] = module_from_spec(ModuleSpec(name, None, is_package=True))
                    home.modules[name].__path__ = [str(folder), str(installed)]
        return self._homes[root]

    def imported(self, path: Path) -> list[Claim]:
        path = path.resolve()
        root = root_of(path)
        _refuse_own_numerics(root, path)
        try:
            with nullcontext() if bundles.is_installed(path) else self._home(root).visit():
                module = _import(root, path)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise InputError(_complaint(error, root, path)) from error
        return self.claims_of(module)

    @contextmanager
    def lent(self, path: Path) -> Iterator[None]:
        """While pytest imports a module itself. Its tests expect to find what it imported still loaded."""
        if bundles.is_installed(path):
            yield
            return
        home = self._home(root_of(path.resolve()))
        for other in self._homes.values():
            for name, module in other.modules.items() if other is not home else ():
                if sys.modules.get(name) is module and name not in home.modules:
                    del sys.modules[name]
        with home.visit():
            yield
            search = sys.path[:]
        sys.path[:] = dict.fromkeys(search)
        for other in (*self._homes.values(), home):
            sys.modules.update(other.modules)

    def claims_of(self, module: ModuleType, *, plain_only: bool = False) -> list[Claim]:
        """With ``plain_only``, just those that stand at the top level, alone or in one container."""
        claims, plain = module_claims(module), _named(module, 1)
        where = os.path.relpath(module.__file__ or ".")
        for claim in _named(module, _NESTING if claims else 1):
            if claim.file and not bundles.is_installed(claim.file):
                self._seen.setdefault(claim, f"{where} only imports it from {os.path.relpath(claim.file)}")
        for claim in vars(module).get(MADE, []) if not bundles.is_installed(where) else ():
            reason = "is tucked away among tests" if claim in claims else "only serves as a lemma"
            self._seen[claim] = f"in {where} it {reason}; bind it to a name at the top level to check it"
        return [claim for claim in claims if not plain_only or claim in plain]

    def left_out(self, checked: Iterable[Claim]) -> list[str]:
        """A line for each claim that was met with and is not among those to be checked."""
        covered = {(claim.id, claim.statement) for claim in checked}
        lines = (f"{c.id}: {why}" for c, why in self._seen.items() if (c.id, c.statement) not in covered)
        return list(dict.fromkeys(lines))


def _import(root: Path, path: Path) -> ModuleType:
    """Under its own name if it can, so that a neighbour which imports it gets the same module."""
    *packages, stem = path.relative_to(root).with_suffix("").parts
    parts = packages if stem == "__init__" else [*packages, stem]
    plain = path.suffix == ".py" and not path.with_suffix("").is_dir()
    if plain and parts[0] not in RESERVED and not any("." in part for part in parts):
        module = import_module(".".join(parts))
        if module.__file__ and Path(module.__file__).resolve() == path:
            return module
    sys.modules.setdefault(PRIVATE, module_from_spec(ModuleSpec(PRIVATE, None))).__path__ = [str(root)]
    name = ".".join([PRIVATE, *packages, f"_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"])
    if name not in sys.modules:
        loader = SourceFileLoader(name, str(path))
        spec = spec_from_file_location(name, path, loader=loader, submodule_search_locations=None)
        sys.modules[name] = module_from_spec(spec)  # type: ignore[arg-type]
        loader.exec_module(sys.modules[name])
    return sys.modules[name]


def _refuse_own_numerics(root: Path, path: Path) -> None:
    """An import of the user's `numerics` would be served the toolkit's."""
    own = namesake("numerics", [root])
    for file in (path, *root.glob("*.py")) if own else ():
        if file.is_file() and re.search(rb"(?m)^\W*(from|import)\s+numerics\b", file.read_bytes()):
            raise InputError(f"{file} imports numerics, which is lemmacheck's package; rename {own}")


def _complaint(error: BaseException, root: Path, path: Path) -> str:
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
    ]
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SystemExit):
        cause = 'it calls sys.exit when it is imported; put that under if __name__ == "__main__"'
    elif isinstance(error, ImportError) and error.name in RESERVED and (root / f"{error.name}.py").exists():
        cause += f"; the name {error.name} is taken, so rename {root / error.name}.py"
    return f"{path}{f', line {lines[-1]}' if lines else ''}: {cause}"
