"""The comments that begin ``% lemmacheck:``, split into single declarations.

In their text, each formula between dollars is replaced by its number between dollars.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from numerics.errors import InputError
from verify.notation.tex.tokens import Token
from verify.notation.text.syntax import RESERVED, suggestion

_USAGE = {
    "forall": "forall x, y: vector(d); d: integer [1, oo)",
    "random": "random z: normal(0, 1)",
    "noise": "noise xi: normal(0, 1)",
    "let": "let kappa = L/mu",
    "define": "define p(x) = x - x^3",
    "sequence": "sequence a[0] = 1; a[t + 1] = a[t]/2",
    "assume": "assume L > 0, or assume eq:update",
    "as": "as T -> oo",
    "proof of": "proof of lem:descent",
    "skip": "skip",
}
_KEYWORD = re.compile(rf"({'|'.join(_USAGE)})(?![\w(\[]|\s*[:=,])\s*(.*)")
_NAME = r"(?:[^\W\d]\w*|\$\d+\$)"
_FORMS = {
    "let": re.compile(rf"({_NAME})\s*:?=(?!=)\s*(.+)"),
    "define": re.compile(rf"({_NAME}\s*\([^()]*\)|\$\d+\$)\s*:?=(?!=)\s*(.+)"),
    "sequence": re.compile(rf"({_NAME}\s*\[[^][]*\]|\$\d+\$)\s*:?=(?!=)\s*(.+)"),
    "as": re.compile(rf"({_NAME})\s*->\s*(.+)"),
}
_LABEL = re.compile(r"[^\s$<>=()]+")


@dataclass(frozen=True, eq=False)
class Comment:
    """``kind`` is its keyword, or ``assume label``. ``name`` is what it declares or refers to."""

    kind: str
    token: Token
    name: str = ""
    text: str = ""


def read_comment(token: Token) -> list[Comment]:
    if token.text.count("$") % 2:
        raise InputError(f"{token.place}: a $ in the comment has no partner")
    numbers = count()
    text = re.sub(r"\$[^$]*\$", lambda _: f"${next(numbers)}$", token.text[1:]).partition("%")[0]
    kind, found = "", []
    for part in filter(None, map(str.strip, text.split(";"))):
        if keyword := _KEYWORD.fullmatch(part):
            kind, part = keyword[1], keyword[2]
        elif part.startswith(("assume(", "skip:")):
            kind, part = ("assume", part[6:]) if part[0] == "a" else ("skip", "")
        elif not kind:
            word = re.split(r"\W", part)[0]
            advice = suggestion(word, _USAGE) or f"; begin with one of {', '.join(_USAGE)}"
            raise InputError(f"{token.place}: the comment is not understood at {part[:40]!r}{advice}")
        if not (declared := list(_declarations(kind, part, token))):
            raise InputError(f"{token.place}: write the comment as in `% lemmacheck: {_USAGE[kind]}`")
        found += declared
    if not found:
        raise InputError(f"{token.place}: the comment is empty")
    return found


def _declarations(kind: str, part: str, token: Token) -> Iterator[Comment]:
    if kind == "skip":
        yield Comment(kind, token)
    elif kind in _FORMS:
        if form := _FORMS[kind].fullmatch(part):
            yield Comment(kind, token, form[1], form[2])
    elif kind in ("assume", "proof of"):
        labels = [label.strip() for label in part.split(",")]
        if all(map(_LABEL.fullmatch, labels)) and part not in RESERVED:
            yield from (Comment("assume label" if kind == "assume" else kind, token, x) for x in labels)
        elif kind == "assume" and part:
            yield Comment(kind, token, text=part)
    else:
        before, _, domain = part.partition(":")
        names = [name.strip() for name in before.split(",")]
        if domain.strip() and all(re.fullmatch(_NAME, name) for name in names):
            yield from (Comment(kind, token, name, domain.strip()) for name in names)
