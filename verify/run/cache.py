"""Results kept between runs, keyed by everything that they depend on. A damaged entry is a miss."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import json
import os
import sys
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from verify.files import write_atomically
from verify.judge.recheck import as_text, recheck
from verify.language.codec import encode
from verify.prove.citations import Use
from verify.run.claim import Claim
from verify.run.options import Options
from verify.run.result import Result, from_json
from verify.run.targets import command

_LIBRARIES = (
    "python-flint",
    "z3-solver",
    "sympy",
    "mpmath",
    "numpy",
    "scipy",
    "numba",
    "scs",
    "hypothesis",
    "matplotlib",
)


def folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("LEMMACHECK_CACHE") or Path(home, "lemmacheck"))


@cache
def _digest(*files: Path) -> str:
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


@cache
def _toolkit() -> list[str]:
    roots = [Path(import_module(name).__path__[0]) for name in ("verify", "numerics")]
    files = sorted(file for root in roots for kind in ("*.py", "*.toml") for file in root.rglob(kind))
    return [_digest(*files), *map(version, _LIBRARIES)]


@cache
def _own_code(module: str) -> str:
    """The source of the claim's package, and of every loaded module that is not an installed library."""
    package = module.rpartition(".")[0]
    installed = (sys.base_prefix + "/lib", *(path for path in sys.path if path.endswith("-packages")))
    files = {
        Path(file)
        for name, loaded in list(sys.modules.items())
        if name.partition(".")[0] not in ("verify", "numerics", "__main__", "__mp_main__")
        and isinstance(file := vars(loaded).get("__file__") if loaded else None, str)
        and (name.startswith(f"{package}.") or name == module or not file.startswith(installed))
    }
    return _digest(*sorted(file for file in files if file.is_file()))


def _plain(uses: tuple[Use, ...]) -> list[object]:
    return [(use.key, use.values) for use in uses]


def entry(claim: Claim, options: Options) -> Path | None:
    """Where the result is kept, or None if it depends on code whose source cannot be found."""
    code: list[str] = []
    if claim.measures or claim.plots:
        if not claim.file:
            return None
        code = [_own_code(claim.module)]
    described = {k: v for k, v in vars(claim).items() if k not in ("measures", "plots", "module", "file")}
    described |= {"command": command(claim), "uses": _plain(claim.uses)}
    settings = dataclasses.replace(options, budget=None, plots=options.plots and bool(claim.plots))
    key = json.dumps([encode(described), dataclasses.asdict(settings), code, _toolkit()], sort_keys=True)
    return folder() / f"{hashlib.sha256(key.encode()).hexdigest()}.json"


def read(path: Path, claim: Claim) -> Result | None:
    """The stored result, if it is about this claim and its certificate still checks."""
    try:
        data = json.loads(path.read_bytes())
        sealed = data["seal"] == _seal(data["result"])
        result = from_json(data["result"])
    except (OSError, ValueError, LookupError, TypeError):
        return None
    same = result.id == claim.id and result.statement in (None, as_text(claim.statement))
    return result if sealed and same and not recheck(data["result"]).fault else None


def write(path: Path, result: Result) -> None:
    """Keep a result that ran to its end. A cache that cannot be written is no error."""
    if result.verdict is not None and not result.cut_off:
        data = json.loads(json.dumps(result.to_json()))
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, json.dumps({"seal": _seal(data), "result": data}).encode())


def _seal(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()
