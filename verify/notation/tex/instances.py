"""Hypotheses that an author may mean for every index, while a claim has them at one."""

from __future__ import annotations

import re

from verify.notation.tex.glossary import Glossary, Table

_TERM = re.compile(r"\b(\w+)[\[(]([^][()]*)[])]")


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _used_elsewhere(glossary: Glossary, table: Table, hypothesis: str) -> bool:
    """Whether it is about a term such as a_t, and the step has other terms of a, or a range over t."""
    indices = {name for name, domain in table.get("forall", {}).items() if domain.startswith("integer")}
    indices -= set(re.findall(r"forall\(\s*(\w+)", hypothesis))
    terms = [
        t for t in _TERM.finditer(hypothesis) if t[1] in glossary.declarations and _words(t[2]) & indices
    ]
    rest = table["show"]
    if any(f", ({index}, " in rest for term in terms for index in _words(term[2])):
        return True
    for term in terms:
        rest = re.sub(rf"\b{re.escape(term[0])}", "", rest)
    return any(term[1] in _words(rest) for term in terms)


def doubt(glossary: Glossary, table: Table) -> str:
    """Why a witness may not meet the hypotheses as they are meant."""
    for text, *_ in glossary.hypotheses:
        if text in table["assume"] and _used_elsewhere(glossary, table, text):
            return (
                f"{text} is assumed at one index, and may be meant for all; if so, write "
                '`assume forall(t, "DOMAIN", ...)`'
            )
    return ""
