"""Which page of the report has which claim."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from urllib.parse import quote

from verify.report import findings
from verify.report.outline import Entry, Paper

DOCUMENTS = "documents"
_PAGE = 30  # claims


def stem(paper: Paper) -> str:
    """The name of a paper's files, less the suffix. No key gives a name with a lone underscore or a plus."""
    from verify.report.scripts import file_name

    unnamed = "_steps" if paper.key is None else "_claims"
    return f"{DOCUMENTS}/{file_name(paper.key).removesuffix('.py') if paper.key else unnamed}"


class Places:
    """A paper's first page has its findings. The other claims follow there if they are few."""

    def __init__(self, papers: Sequence[Paper]) -> None:
        self.of: dict[str, str] = {}
        self._pages: dict[str | None, dict[str, list[Entry]]] = {}
        for paper in papers:
            first = f"{stem(paper)}.html"
            self.of |= {e["id"]: first for s in findings.ranked(paper) for group in s.groups for e in group}
            rest = [entry for entry in paper.printed if entry["id"] not in self.of]
            pages = {first: rest}
            if len(rest) > _PAGE:
                starts = enumerate(range(0, len(rest), _PAGE), 2)
                pages = {first: []} | {f"{stem(paper)}+{k}.html": rest[i : i + _PAGE] for k, i in starts}
            self._pages[paper.key] = pages
            self.of |= {entry["id"]: name for name, entries in pages.items() for entry in entries}
            self.of |= {r["id"]: self.of[e["id"]] for e in paper.printed if (r := paper.repair(e))}

    def pages(self, paper: Paper) -> dict[str, list[Entry]]:
        """Each page's name, with the claims on it that are not findings."""
        return self._pages[paper.key]

    @staticmethod
    def path(name: str, here: str) -> str:
        return quote(posixpath.relpath(f"/{name}", f"/{posixpath.dirname(here)}"))

    def link(self, id: str, here: str) -> str:
        return ("" if self.of[id] == here else self.path(self.of[id], here)) + f"#{quote(id)}"

    def ids(self) -> list[tuple[str, list[str]]]:
        """Each page's address from the front page, with the ids on it."""
        pages: dict[str, list[str]] = {}
        for id, name in self.of.items():
            pages.setdefault(quote(name), []).append(id)
        return list(pages.items())
