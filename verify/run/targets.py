"""From what the user names on the command line to claims."""

from __future__ import annotations

import difflib
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from _lemmacheck.discovery import Scout
from numerics.errors import InputError
from verify.notation.text.claimfile import read_claim_file
from verify.run import bundles
from verify.run.claim import Claim, description, from_entry
from verify.run.modules import Modules, module_claims

# Folders of libraries, and of copies that a tool keeps.
_NOT_THE_USERS = (".git", ".hg", ".ipynb_checkpoints", "__pycache__", "node_modules", "site-packages")


def is_paper(target: str) -> bool:
    return target.lower().endswith((".tex", ".ltx")) and not os.path.isdir(target)


@dataclass(frozen=True)
class Selection:
    """``left_out`` has a line for each file or claim that the user may have meant, and that is not here."""

    claims: list[Claim]
    left_out: list[str]


def load(*targets: str | os.PathLike[str]) -> list[Claim]:
    """The claims of files, folders, and bundled ids, prefixes or families. No target means all bundled.

    Warns of each file or claim that is left out.
    """
    selection = select(*targets)
    for line in selection.left_out:
        warnings.warn(f"left out: {line}", stacklevel=2)
    return selection.claims


def select(*targets: str | os.PathLike[str]) -> Selection:
    gathering = _Gathering()
    claims: dict[str, Claim] = {}
    for claim in (c for target in targets for c in gathering.claims(str(target))) if targets else bundled():
        first = claims.setdefault(claim.id, claim)
        if first is not claim and _essence(first) != _essence(claim):
            places = " and ".join(dict.fromkeys(os.path.relpath(c.file or ".") for c in (first, claim)))
            raise InputError(f"two different claims have the id {claim.id}, in {places}; give each its own")
    return Selection(list(claims.values()), gathering.left_out(claims.values()))


def _essence(claim: Claim) -> object:
    return description(claim), claim.measures, claim.plots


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
            used = [bundles.by_id(other, claims, entries) for other, _ in entries[id].uses]
            claims[id] = from_entry(entries[id], file=os.path.abspath(path), used=used)
        except InputError as error:
            raise InputError(f"{path}, claim {id}: {str(error).removeprefix(f'{id}: ')}") from None
    return [claims[id] for id in entries]


class _Gathering:
    """The claims of one target after another, with an account of what was passed over."""

    def __init__(self) -> None:
        self.modules, self.scout = Modules(), Scout()
        self.doubts: dict[Path, str] = {}
        self.unread: list[str] = []
        self.read: set[Path] = set()

    def claims(self, target: str) -> list[Claim]:
        path = Path(target)
        if os.path.isfile(path) or (path.suffix.lower() in (".toml", ".py") and not os.path.isdir(path)):
            return _some(self._file(path), f"{target} makes no claim when it is imported")
        if not os.path.isdir(path):
            return _bundled_by(target, f"{target} is not a file, a folder, or a bundled id, prefix or family")
        found = [claim for file in sorted(self._holding_claims(path)) for claim in self._file(file)]
        passed_over = "".join(f"\nLeft out: {line}" for line in self.left_out(()))
        return found or _bundled_by(target, f"the folder {target} holds no claims", passed_over)

    def _file(self, path: Path) -> list[Claim]:
        self.read.add(path.resolve())
        if is_paper(str(path)):
            from verify.run.papers import paper_claims

            claims, left_out = paper_claims(str(path))
            self.unread += left_out
            return _some(claims, f"{path} has no step that can be checked; `lemmacheck check` says why")
        module = path.suffix.lower() == ".py" and os.path.isfile(path)
        return self.modules.imported(path) if module else file_claims(path)

    def _holding_claims(self, top: Path) -> Iterator[Path]:
        def unreadable(error: OSError) -> None:
            self.doubts[Path(error.filename)] = f"it cannot be read ({error.strerror})"

        visited: set[str] = set()
        for folder, inner, names in os.walk(top, onerror=unreadable, followlinks=True):
            environment = "pyvenv.cfg" in names or "conda-meta" in inner
            if os.path.realpath(folder) in visited or (environment and visited):
                inner.clear()
                continue
            visited.add(os.path.realpath(folder))
            inner[:] = sorted(name for name in inner if name not in _NOT_THE_USERS)
            for path in (Path(folder, name) for name in sorted(names)):
                sighting = self.scout.look(path)
                if sighting.holds:
                    yield path
                elif sighting.doubt:
                    self.doubts[path] = sighting.doubt

    def left_out(self, checked: Iterable[Claim]) -> list[str]:
        settled = self.read | self.scout.helpers
        files = [
            f"{path}: {why}"
            for path, why in self.doubts.items()
            if Path(os.path.realpath(path)) not in settled
        ]
        return files + self.unread + self.modules.left_out(checked)


def _bundled_by(target: str, complaint: str, more: str = "") -> list[Claim]:
    candidates = bundled(re.split(r"[/.]", target)[0])
    names = sorted(
        {name for claim in candidates for name in (claim.id, claim.family, claim.id.split("/")[0]) if name}
    )
    nearest = difflib.get_close_matches(target, names, n=1)
    advice = f"did you mean {nearest[0]}?" if nearest else "`lemmacheck list` shows the bundled ids"
    return _some([claim for claim in candidates if _selects(target, claim)], f"{complaint}; {advice}{more}")


def _some(claims: list[Claim], complaint: str) -> list[Claim]:
    if not claims:
        raise InputError(complaint)
    return claims


def _selects(target: str, claim: Claim) -> bool:
    prefixes = (target,) if target.endswith(("/", ".")) else (f"{target}/", f"{target}.")
    return target in (claim.id, claim.family) or claim.id.startswith(prefixes)


def bundled(collection: str = "") -> list[Claim]:
    """The claims of the installed collections, or only of the named one if there is such a collection."""
    claims = (claim for module in bundles.modules(collection) for claim in module_claims(module))
    return sorted(dict.fromkeys(claims), key=lambda claim: natural(claim.id))


def natural(id: str) -> list[tuple[str, int]]:
    """A sort key that puts ``eq-9`` before ``eq-10``."""
    return [(text, int(number or -1)) for text, number in re.findall(r"(\D*)(\d*)", id)]
