"""Checking the steps of papers, and the part of a report that says where each one stands."""

from __future__ import annotations

import dataclasses
import json
import os
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from verify.notation.tex.paper import Paper, Step
from verify.notation.text.claimfile import read_entry
from verify.run.claim import Claim, from_entry
from verify.run.result import Result

Json = dict[str, Any]


def _title(step: Step) -> str:
    return f"step {step.number}" + (f" of {step.label}" if step.label else "")


def _ids(steps: Iterable[Step]) -> list[str]:
    """A slash in an id would name a collection."""
    seen: Counter[str] = Counter()
    ids = []
    for step in steps:
        name = f"{step.label or f'{os.path.basename(step.file)}:{step.line}'}.{step.number}".replace("/", "-")
        seen[name] += 1
        ids.append(name + f"~{seen[name]}" * (seen[name] > 1))
    return ids


def paper_claims(path: str) -> tuple[list[Claim], list[str]]:
    """The steps that are plainly claims, and a line for each of the rest."""
    paper = Paper(path)
    steps, claims, left_out = list(paper.steps()), [], list(paper.document.notes)
    for step, id in zip(steps, _ids(steps), strict=True):
        place = f"{step.file}:{step.line}"
        if step.entry and not step.reason:
            entry = dataclasses.replace(step.entry, id=id, title=_title(step), source=place)
            claims.append(from_entry(entry, file=os.path.abspath(path)))
        else:
            left_out.append(f"{place}: {step.reason}")
    return claims, left_out


@dataclasses.dataclass(frozen=True)
class Checked:
    """``places`` has the further keys of each result. ``files`` are all that were read."""

    results: list[Result]
    places: list[Json]
    unchecked: list[Json]
    notes: list[str]
    files: list[str]
    displays: int
    blocked: bool


class Checker:
    """Checks papers again and again. A step is known by what it says, so one that has moved costs nothing."""

    def __init__(
        self, paths: Sequence[str], macros: Sequence[str], run: Callable[[list[Claim]], list[Result]]
    ) -> None:
        self.paths, self.macros, self.run = list(dict.fromkeys(paths)), macros, run
        self.known: dict[str, Result] = {}

    def _results(self, tables: Iterable[Json]) -> None:
        new = {key: table for table in tables if (key := json.dumps(table)) not in self.known}
        if new:
            # The cache goes by the id too, so that must not hold the step's place.
            claims = [from_entry(read_entry(table | {"id": table["show"]})) for table in new.values()]
            self.known |= zip(new, self.run(claims), strict=True)

    def _result(self, step: Step) -> Result | None:
        """Of a step in doubt, only a verdict that holds on both readings."""
        result = self.known[json.dumps(step.table)] if step.table else None
        if result is None or not step.reason or result.met or result.error:
            return result
        narrowed = self.known.get(json.dumps(step.narrowed))
        return narrowed if narrowed and narrowed.verdict == "refuted" else None

    def _reason(self, step: Step) -> str:
        result = self.known.get(json.dumps(step.table))
        if not (step.blocking and result and result.verdict == "refuted" and result.witness):
            return step.reason
        point = ", ".join(f"{name} = {value}" for name, value in result.witness.items())
        return f"{step.reason}. As a claim it would fail at {point}"

    def check(self) -> Checked:
        papers = [Paper(path, self.macros) for path in self.paths]
        steps: list[Step] = []
        commands: list[str] = []
        by_paper, before = [], 0
        for path, paper in zip(self.paths, papers, strict=True):
            found = [dataclasses.replace(step, display=step.display + before) for step in paper.steps()]
            options = [word for file in self.macros for word in ("--macros", file)]
            commands += [shlex.join(["lemmacheck", "check", *options, path])] * len(found)
            by_paper.append(found)
            steps += found
            before += len(paper.document.displays)
        self._results(step.table for step in steps if step.table)
        self._results(step.narrowed for step in steps if step.narrowed and not self._result(step))
        results: list[Result] = []
        places: list[Json] = []
        unchecked: list[Json] = []
        for step, id, command in zip(steps, _ids(steps), commands, strict=True):
            place = {"file": step.file, "line": step.line, "label": step.label, "step": step.number}
            place |= {"display": step.display, "order": len(places) + len(unchecked) + 1}
            if result := self._result(step):
                source = f"{step.file}:{step.line}"
                results.append(
                    dataclasses.replace(result, id=id, title=_title(step), source=source, command=command)
                )
                places.append(place)
            else:
                unchecked.append(place | {"reason": self._reason(step), "blocking": step.blocking})
        nothing = any(not any(map(self._result, found)) for found in by_paper)
        return Checked(
            results,
            places,
            unchecked,
            [note for paper in papers for note in paper.document.notes],
            [file for paper in papers for file in paper.document.files.read],
            before,
            nothing or any(entry["blocking"] for entry in unchecked),
        )


def placed(report: Json, checked: Checked) -> Json:
    """A report that begins with the results of papers, with their places and what was left unchecked."""
    for result, place in zip(report["results"], checked.places, strict=False):
        result |= place
    return report | {"unchecked": checked.unchecked, "displays": checked.displays}
