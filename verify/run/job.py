"""The work on one claim inside a worker. It leaves notes on disk, since it may be killed at any moment."""

from __future__ import annotations

import contextlib
import dataclasses
import pickle
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numerics.errors import InputError
from verify.judge.evidence import Evidence, Finding, Shows, Witness
from verify.judge.storage import restored
from verify.judge.verdicts import Verdict
from verify.language.shapes import ShapeError
from verify.run import cache, pictures
from verify.run.claim import Claim, Plot
from verify.run.options import Options
from verify.run.pipeline import Inquiry, planned
from verify.run.result import Result, concluded, described, with_findings
from verify.simulate.lab import Lab, Spread


def work(claim: Claim, options: Options, notes: Path, entry: Path | None, spread: Spread) -> Result:
    """Check a claim, or take its result from the cache's ``entry`` once its certificate has been checked.

    ``notes`` always adds up to the result that would be due if the work were stopped now, and its stage.
    """
    start = time.process_time()
    noted: dict[str, Any] = {}

    def note(result: Result, stage: str) -> None:
        changes = {name: x for name, x in vars(result).items() if name not in noted or noted[name] is not x}
        # On a full disk the work goes on, and only what would be salvaged is lost.
        with contextlib.suppress(OSError):
            with notes.open("ab") as file:
                pickle.dump((changes, stage, time.process_time() - start), file)
            noted.update(changes)

    result = cache.read(entry, claim) if entry else None
    try:
        result = result or _inquired(claim, options, note, spread, notes.parent)
        if options.plots and not result.plots and (plots := [*claim.plots, *_pictures(result)]):
            from verify.run.drawing import drawn

            note(result, "the plots")
            lab = Lab(options.seed, options.thorough, spread)
            result = dataclasses.replace(result, plots=[drawn(plot, claim.home, lab) for plot in plots])
        if options.plots and result.certificate and not result.explanation:
            from verify.explain.explanation import explanation

            note(result, "the explanation")
            result = dataclasses.replace(result, explanation=explanation(result.certificate))
    except ShapeError:  # the claim has been read, so the fault is not the user's
        result = failed(claim, traceback.format_exc())
    except (MemoryError, InputError):
        raise
    except BaseException:  # a simulator may call sys.exit
        result = failed(claim, traceback.format_exc())
    if not result.cached:
        result = dataclasses.replace(result, seconds=round(time.process_time() - start, 3))
        if entry:
            cache.write(entry, claim, result)
    notes.unlink(missing_ok=True)
    return result


def _inquired(
    claim: Claim, options: Options, note: Callable[[Result, str], None], spread: Spread, shared: Path
) -> Result:
    result = blank = described(claim)
    evidence: list[Evidence] | None = None
    findings: list[Finding] | None = None

    def progress(inquiry: Inquiry) -> None:
        nonlocal result, evidence, findings
        if findings != (found := list(inquiry.findings.values())):
            findings, evidence = found, None
            result = with_findings(claim, blank, found)
        if evidence != (shown := list(inquiry.evidence.values())) or result.unfinished != inquiry.unfinished:
            evidence = shown
            result = concluded(result, shown, list(inquiry.unfinished))
        note(result, inquiry.stage)

    Inquiry(claim, options, progress, spread, shared).run()
    return result


def failed(claim: Claim, error: str) -> Result:
    return dataclasses.replace(described(claim), verdict=None, error=error)


def unstarted(claim: Claim, cut_off: str) -> Result:
    return dataclasses.replace(described(claim), unfinished=planned(claim), cut_off=cut_off, reason=cut_off)


def salvaged(claim: Claim, notes: Path, cause: str, seconds: float) -> Result:
    """What a worker had established when it was stopped."""
    fields: dict[str, Any] = {}
    with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError), notes.open("rb") as file:
        while True:
            changes, stage, noted = pickle.load(file)
            fields |= changes
    if not fields:
        return unstarted(claim, f"stopped at its start by {cause}")
    result = Result(**fields)
    cut_off = f"stopped during {stage} by {cause}"
    reason = cut_off if result.verdict == "inconclusive" else ""
    return dataclasses.replace(result, cut_off=cut_off, reason=reason, seconds=round(max(seconds, noted), 3))


def _pictures(result: Result) -> list[Plot]:
    """That of a counterexample with members of classes."""
    if result.verdict != Verdict.REFUTED or result.certificate is None:
        return []
    statement, findings = restored(result.certificate)
    point = next(f.point for f in findings if isinstance(f, Witness) and f.shows is Shows.COUNTEREXAMPLE)
    plot = Plot(pictures.CAPTION, lambda figure, _: pictures.draw(statement, point, figure))
    return [plot] if pictures.drawable(point) else []
