"""The folder that holds a report."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any

from numerics.errors import InputError
from verify.files import write_atomically

FORMATS = (1, 2)
COMPLETE_MARK = "<!-- lemmacheck: full report -->"


def prepare(folder: Path) -> None:
    """Make sure, before any work is done, that a report can be written here."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write a report in {folder}: {error.strerror}") from None


def write_report(report: dict[str, Any], folder: Path) -> Path:
    """Write the report's files and return the page. A partial run goes beside a full one, in ``partial``."""
    from verify.report.pages import audit_markdown, errata, markdown, page
    from verify.report.scripts import script

    summary = folder / "report.md"
    if not report["complete"] and summary.is_file() and COMPLETE_MARK.encode() in summary.read_bytes()[:100]:
        folder = folder / "partial"
    prepare(folder)
    scripts = {result["id"]: text for result in report["results"] if (text := script(result))}
    files = {
        "report.json": json.dumps(report, ensure_ascii=False) + "\n",
        "report.md": f"{COMPLETE_MARK}\n" * report["complete"] + markdown(report),
        "index.html": page(report, scripts),
        "errata.tex": errata(report),
    }
    if any("audit" in result for result in report["results"]):
        files["audit.md"] = audit_markdown(report)
    for name, text in files.items():
        write_atomically(folder / name, text.encode())
    _write_scripts(scripts, folder / "refutations")
    return folder / "index.html"


def _write_scripts(scripts: dict[str, str], folder: Path) -> None:
    """Scripts of an earlier report are removed, and any other file is left alone."""
    from verify.report.scripts import MARK, file_name

    texts = {file_name(id): text for id, text in scripts.items()}
    for path in folder.glob("*.py"):
        if path.name not in texts and path.read_bytes().startswith(MARK.encode()):
            path.unlink()
    for name, text in texts.items():
        folder.mkdir(exist_ok=True)
        write_atomically(folder / name, text.encode())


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
