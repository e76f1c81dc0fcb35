"""The folder that holds a report."""

from __future__ import annotations

import json
import os
import shlex
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from numerics.errors import InputError
from verify.report import ownership, replacing
from verify.report.ownership import Author
from verify.report.places import DOCUMENTS

FORMATS = (1, 2)
COMPLETE_MARK = "<!-- lemmacheck: full report -->"
_ALWAYS = ("report.json", "report.md", "index.html", "errata.tex")
_SCRIPTS = "refutations"


def prepare(folder: Path, *, audit: bool = False) -> None:
    """Make sure, before any work is done, that a report can be written here."""
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        ownership.refuse_to_replace(folder, [*_ALWAYS, *["audit.md"] * audit])


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write a report in {folder}: {error.strerror}") from None


def write_report(
    report: dict[str, Any],
    folder: Path,
    covered: Sequence[Path] = (),
    tell: Callable[[str], object] = lambda _: None,
) -> Path:
    """Write the report's files, all or none, and return the page.

    ``covered`` has the files and folders whose every claim was checked. A run that would drop other claims
    from the folder's report goes beside it, in ``partial``.
    """
    files = {name: ownership.sealed(name, text) for name, text in _texts(report).items()}
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with replacing.locked(folder):
            if _is_partial(report, folder, covered):
                tell(f"The report in {folder} has other claims, and stays. Delete it to have it replaced.")
                folder = folder / "partial"
                folder.mkdir(exist_ok=True)
            ownership.refuse_to_replace(folder, files)
            scripts = (f"{_SCRIPTS}/{path.name}" for path in (folder / _SCRIPTS).glob("*.py"))
            names = (*files, "audit.md", *scripts, *ownership.with_seals(folder, DOCUMENTS))
            authors = {name: ownership.author(folder, name) for name in names}
            edited = [name for name, author in authors.items() if author is Author.BOTH]
            ours = [name for name, author in authors.items() if author is Author.LEMMACHECK]
            kept = next(path for k in count(1) if not os.path.lexists(path := folder / f"kept-{k}"))
            replacing.replace_all(folder, files, remove=ours, move={name: kept / name for name in edited})
    if edited:
        tell(f"Files of the earlier report that may have been edited are now in {kept}.")
    return folder / "index.html"


def _texts(report: dict[str, Any]) -> dict[str, str]:
    from verify.report.pages import audit_markdown, documents, errata, markdown
    from verify.report.scripts import file_name, script

    ids = Counter(result["id"] for result in report["results"])
    if repeated := [id for id, times in ids.items() if times > 1]:
        raise InputError(
            f"two different claims have the id {repeated[0]}; a report needs each to have its own"
        )
    scripts = {result["id"]: text for result in report["results"] if (text := script(result))}
    texts = {
        "report.json": json.dumps(report, ensure_ascii=False) + "\n",
        "report.md": f"{COMPLETE_MARK}\n" * report["complete"] + markdown(report),
        "errata.tex": errata(report),
        **documents(report, scripts),
    }
    if any("audit" in result for result in report["results"]):
        texts["audit.md"] = audit_markdown(report)
    return texts | {f"{_SCRIPTS}/{file_name(id)}": text for id, text in scripts.items()}


def _is_partial(report: dict[str, Any], folder: Path, covered: Sequence[Path]) -> bool:
    """Whether the folder's report has a claim that this run neither checked nor found to be gone."""
    summary = folder / "report.md"
    if summary.is_file() and COMPLETE_MARK.encode() in summary.read_bytes()[:100]:
        return not report["complete"]
    checked = {result["id"] for result in report["results"]}
    try:
        earlier = json.loads((folder / "report.json").read_bytes())["results"]
        dropped = [shlex.split(r["command"])[-1] for r in earlier if r["id"] not in checked and r["command"]]
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return False
    return not all(any(map(Path(target).resolve().is_relative_to, covered)) for target in dropped)


def read_report(path: Path) -> dict[str, Any]:
    try:
        report = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    results = report.get("results") if isinstance(report, dict) else None
    if not isinstance(results, list) or not all(isinstance(r, dict) and "id" in r for r in results):
        raise InputError(f"{path} is not a report: it needs a list `results`, each with an `id`")
    if results and all("mutants" in r and "certificate" not in r for r in results):
        raise InputError(f"{path} is the output of `audit --json`, which is no report; use `audit --out`")
    if not isinstance(report.get("proofs", {}), dict):
        raise InputError(f"{path} is not a report: its `proofs` are not a table")
    if report.get("format") not in FORMATS:
        raise InputError(f"{path} has format {report.get('format')!r}, and this version reads 1 and 2")
    return report
