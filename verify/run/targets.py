"""From what the user names on the command line to claims."""

from __future__ import annotations

import difflib
import hashlib
import os
import pkgutil
import re
import shlex
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

from numerics.errors import InputError
from verify.files import holds_claims
from verify.notation.text.claimfile import read_claim_file
from verify.notation.text.syntax import suggestion
from verify.run.claim import Claim, from_entry

ENTRY_POINT_GROUP = "lemmacheck.theorems"


def load(*targets: str | os.PathLike[str]) -> list[Claim]:
    """The claims of files, folders, and bundled ids, prefixes or families. No target means all bundled."""
    claims: dict[str, Claim] = {}
    for claim in (c for target in targets for c in _claims_of(str(target))) if targets else bundled():
        first = claims.setdefault(claim.id, claim)
        if first.statement != claim.statement:
            raise InputError(f"two different claims have the id {claim.id}")
    return list(claims.values())


def file_claims(path: Path) -> list[Claim]:
    """In the file's order, though each is built after those that it uses."""
    entries = {entry.id: entry for entry in read_claim_file(path)}
    needs = {id: [other for other, _ in entry.uses if other in entries] for id, entry in entries.items()}
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise InputError(f"{path}: the uses form a cycle: {' uses '.join(error.args[1][::-1])}") from None
    claims: dict[str, Claim] = {}
    for id in order:
        try:
            used = [by_id(other, claims, entries) for other, _ in entries[id].uses]
            claims[id] = from_entry(entries[id], file=str(path), used=used)
        except InputError as error:
            raise InputError(f"{path}, claim {id}: {str(error).removeprefix(f'{id}: ')}") from None
    return [claims[id] for id in entries]


def by_id(id: str, own: Mapping[str, Claim], later: Iterable[str] = ()) -> Claim:
    """One of a file's ``own`` claims, or a bundled one. The ``later`` ids only serve as suggestions."""
    collection = id.partition("/")[0]
    if id not in own and collection in _collections():
        own = {claim.id: claim for claim in bundled(collection)}
    if id not in own:
        advice = suggestion(id, {*own, *later})
        raise InputError(f"it uses {id[:80]!r}, which is neither in its file nor a bundled id{advice}")
    return own[id]


@cache
def _collections() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=ENTRY_POINT_GROUP)}


def _collection_of(claim: Claim) -> EntryPoint | None:
    entry = _collections().get(claim.id.partition("/")[0]) if claim.module else None
    return entry if entry and f"{claim.module}.".startswith(f"{entry.module}.") else None


def paper_title(claim: Claim) -> str:
    """For a bundled claim, the first line of its collection's docstring."""
    entry = _collection_of(claim)
    return (entry.load().__doc__ or "").partition("\n")[0].rstrip(".") if entry else ""


def command(claim: Claim) -> str:
    """The command that checks the claim again, if there is one."""
    target = claim.id if _collection_of(claim) else claim.file and os.path.relpath(claim.file)
    return shlex.join(["lemmacheck", "check", target]) if target else ""


def claims_in(value: object) -> list[Claim]:
    """A module's claims stand at its top level, alone or in a list or a tuple."""
    return [
        item for item in (value if isinstance(value, list | tuple) else [value]) if isinstance(item, Claim)
    ]


def _module_claims(module: ModuleType) -> Iterator[Claim]:
    return (
        c for value in list(vars(module).values()) for c in claims_in(value) if c.module == module.__name__
    )


def _claims_of(target: str) -> list[Claim]:
    path = Path(target)
    if path.suffix.lower() == ".py" and path.is_file():
        return _some(list(_module_claims(_imported(path))), f"{target} defines no claim at its top level")
    if path.is_file() or path.suffix.lower() in (".toml", ".py"):
        return file_claims(path)
    files = sorted(filter(holds_claims, path.rglob("*"))) if path.is_dir() else []
    if files:
        return [claim for file in files for claim in file_claims(file)]
    candidates = bundled(re.split(r"[/.]", target)[0])
    found = [claim for claim in candidates if _selects(target, claim)]
    names = sorted(
        {name for claim in candidates for name in (claim.id, claim.family, claim.id.split("/")[0]) if name}
    )
    nearest = difflib.get_close_matches(target, names, n=1)
    advice = f"did you mean {nearest[0]}?" if nearest else "`lemmacheck list` shows the bundled ids"
    if path.is_dir():
        return _some(
            found, f"the folder {target} holds no claim file (.toml); name a Python module by its path"
        )
    return _some(found, f"{target} is not a file, a folder, or a bundled id, prefix or family; {advice}")


def _some(claims: list[Claim], complaint: str) -> list[Claim]:
    if not claims:
        raise InputError(complaint)
    return claims


def _selects(target: str, claim: Claim) -> bool:
    prefixes = (target,) if target.endswith(("/", ".")) else (f"{target}/", f"{target}.")
    return target in (claim.id, claim.family) or claim.id.startswith(prefixes)


def bundled(collection: str = "") -> list[Claim]:
    """The claims of the installed collections, or only of the named one if there is such a collection."""
    installed = _collections()
    packages = [
        installed[name].load() for name in ([collection] if collection in installed else sorted(installed))
    ]
    claims = (
        claim for package in packages for module in _modules(package) for claim in _module_claims(module)
    )
    return sorted(dict.fromkeys(claims), key=lambda claim: natural(claim.id))


def natural(id: str) -> list[tuple[str, int]]:
    """A sort key that puts ``eq-9`` before ``eq-10``."""
    return [(text, int(number or -1)) for text, number in re.findall(r"(\D*)(\d*)", id)]


def _modules(package: ModuleType) -> Iterable[ModuleType]:
    inside = pkgutil.walk_packages(getattr(package, "__path__", []), f"{package.__name__}.")
    return [package, *(import_module(module.name) for module in inside)]


def _imported(path: Path) -> ModuleType:
    """Import a file under a private package name, so that it cannot collide with an installed one."""
    path = path.resolve()
    root = path.parent
    while (root / "__init__.py").exists() and root != root.parent:
        root = root.parent
    name = f"_lemmacheck_{hashlib.sha256(bytes(root)).hexdigest()[:12]}"
    sys.modules.setdefault(name, ModuleType(name)).__path__ = [str(root)]
    try:
        with _neighbours_first(root):
            return import_module(".".join([name, *path.relative_to(root).with_suffix("").parts]))
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{path}{f', line {lines[-1]}' if lines else ''}: {cause}") from error


@contextmanager
def _neighbours_first(root: Path) -> Iterator[None]:
    """Let a file import its neighbours, as a script can, even one named like a bundled collection."""
    tops = {entry.module.partition(".")[0] for entry in _collections().values()}
    clashing = {top for top in tops if (root / top).is_dir()}

    def set_aside() -> dict[str, ModuleType]:
        return {
            name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in clashing
        }

    bundled_modules = set_aside()
    sys.path.insert(0, str(root))
    try:
        yield
    finally:
        sys.path.remove(str(root))
        # They stay loaded under private names, where the cache finds their source.
        sys.modules.update({f"_lemmacheck_.{name}": module for name, module in set_aside().items()})
        sys.modules.update(bundled_modules)
