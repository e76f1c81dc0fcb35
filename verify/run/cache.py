"""Results kept between runs, keyed by everything that they depend on. A damaged entry is a miss.

What a user's code reads cannot be known, so nothing that came from it is kept.
"""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import json
import os
import re
from functools import cache
from importlib import import_module
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path

from verify.files import write_atomically
from verify.judge.recheck import as_text, recheck
from verify.language.codec import encode
from verify.run import bundles
from verify.run.claim import Claim, description
from verify.run.options import Options
from verify.run.result import Result, from_json

DISTRIBUTION = "lemmacheck"
MAX_BYTES = 500_000_000
_SETTING = "LEMMACHECK_CACHE"
_OWN_FILE = re.compile(r"[0-9a-f]{64}\.json|\.[0-9a-f]{64}\.json\.\w+\.tmp")


def folder() -> Path | None:
    """None for a user without a home."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    chosen = os.environ.get(_SETTING) or (not home.startswith("~") and os.path.join(home, "lemmacheck"))
    return Path(chosen).absolute() if chosen else None


@cache
def _source(package: str) -> str:
    root = Path(import_module(package).__path__[0])
    files = sorted(file for file in root.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


@cache
def _toolkit() -> list[str]:
    found = [_source("verify"), _source("numerics")]
    for requirement in requires(DISTRIBUTION) or ():
        with contextlib.suppress(PackageNotFoundError):
            name = re.split(r"[^\w.-]", requirement)[0]
            found.append(f"{name} {version(name)}")
    return found


def _known_code(claim: Claim) -> str | None:
    """A digest of the claim's simulators and plots, if they are bundled and read no outside data."""
    collection = bundles.collection_of(claim)
    outside = any(name.startswith("LEMMACHECK_") and name != _SETTING for name in os.environ)
    if outside or not (collection and collection.dist and collection.dist.name == DISTRIBUTION):
        return None
    return _source(claim.module.partition(".")[0])


def entry(claim: Claim, options: Options) -> Path | None:
    """Where the result is kept, or None if its verdict depends on a user's code."""
    home, code = folder(), _known_code(claim) if claim.measures or claim.plots else None
    if home is None or (claim.measures and code is None):
        return None
    described = description(claim) | {"command": bundles.command(claim)}
    settings = dataclasses.replace(options, budget=None, plots=options.plots and bool(claim.plots and code))
    key = json.dumps([encode(described), dataclasses.asdict(settings), code, _toolkit()], sort_keys=True)
    return home / f"{hashlib.sha256(key.encode()).hexdigest()}.json"


def read(path: Path, claim: Claim) -> Result | None:
    """The stored result, if it is about this claim and its certificate still checks."""
    try:
        data = json.loads(path.read_bytes())
        sealed = data["seal"] == _seal(data["result"])
        result = from_json(data["result"])
    except (OSError, ValueError, LookupError, TypeError):
        return None
    same = result.id == claim.id and result.statement in (None, as_text(claim.statement))
    if not (sealed and same) or recheck(data["result"]).fault:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return dataclasses.replace(result, cached=True)


def write(path: Path, claim: Claim, result: Result) -> None:
    """Keep a result that ran to its end. A cache that cannot be written is no error."""
    if result.verdict is not None and not result.cut_off:
        plots = result.plots if result.plots and _known_code(claim) else []
        data = json.loads(json.dumps(dataclasses.replace(result, plots=plots).to_json()))
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, json.dumps({"seal": _seal(data), "result": data}).encode())


def trim() -> None:
    """Delete the entries that were used longest ago, until the rest fit in ``MAX_BYTES``."""
    home, total = folder(), 0
    with contextlib.suppress(OSError):
        entries = [
            (path.stat(), path) for path in (home.iterdir() if home else ()) if _OWN_FILE.fullmatch(path.name)
        ]
        for status, path in sorted(entries, key=lambda pair: -pair[0].st_mtime):
            total += status.st_size
            if total > MAX_BYTES:
                path.unlink(missing_ok=True)


def _seal(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()
