"""The installed collections of claims, such as the bundled papers."""

from __future__ import annotations

import os
import pkgutil
import shlex
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from numerics.errors import InputError
from verify.notation.text.syntax import suggestion
from verify.run.homes import Home, away

ENTRY_POINT_GROUP = "lemmacheck.theorems"
# The name under which a module lists the claims that were made while its top level ran.
MADE = "__claims__"


class Placed(Protocol):
    """A claim, as far as where it was made."""

    id: str
    module: str
    file: str
    home: Home | None


@cache
def collections() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=ENTRY_POINT_GROUP)}


@cache
def packages() -> dict[str, Path]:
    """The folder or file of each top-level package that holds a collection."""
    with away():
        specs = [find_spec(entry.module.partition(".")[0]) for entry in collections().values()]
    places = {spec.name: spec.submodule_search_locations or [spec.origin or ""] for spec in specs if spec}
    return {name: Path(next(iter(folders))).resolve() for name, folders in places.items()}


def is_installed(file: str | Path) -> bool:
    return any(map(Path(file).resolve().is_relative_to, packages().values()))


def collection_of(claim: Placed) -> EntryPoint | None:
    entry = collections().get(claim.id.partition("/")[0]) if claim.module and not claim.home else None
    return entry if entry and f"{claim.module}.".startswith(f"{entry.module}.") else None


def paper_title(claim: Placed) -> str:
    """For a bundled claim, the first line of its collection's docstring."""
    entry = collection_of(claim)
    return (entry.load().__doc__ or "").partition("\n")[0].rstrip(".") if entry else ""


def command(claim: Placed) -> str:
    """The command that checks the claim again, if there is one."""
    target = claim.id if collection_of(claim) else claim.file and os.path.relpath(claim.file)
    return shlex.join(["lemmacheck", "check", target]) if target else ""


def modules(collection: str = "") -> list[ModuleType]:
    """The modules of all collections, or only of the named one if there is such a collection."""
    installed, found = collections(), []
    with away():
        for name in [collection] if collection in installed else sorted(installed):
            package = installed[name].load()
            inside = pkgutil.walk_packages(getattr(package, "__path__", []), f"{package.__name__}.")
            found += [package, *(import_module(module.name) for module in inside)]
    return found


def by_id(id: str, own: Mapping[str, Any], later: Iterable[str] = ()) -> Any:
    """One of a file's ``own`` claims, or a bundled one. The ``later`` ids only serve as suggestions."""
    collection = id.partition("/")[0]
    if id not in own and collection in collections():
        own = {claim.id: claim for module in modules(collection) for claim in vars(module).get(MADE, ())}
    if id not in own:
        advice = suggestion(id, {*own, *later})
        raise InputError(f"it uses {id[:80]!r}, which is neither in its file nor a bundled id{advice}")
    return own[id]
