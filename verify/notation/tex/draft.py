"""A patch that adds the comments which a paper's prose suggests, and names what is still undeclared."""

from __future__ import annotations

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from verify.notation.tex.displays import Block, Display
from verify.notation.tex.marks import Marks, marks_of, shown
from verify.notation.tex.names import Symbol, symbol_at
from verify.notation.tex.operators import WORDS
from verify.notation.tex.paper import Paper
from verify.notation.tex.prose import Suggestion, dimension, spelling, suggestions
from verify.notation.tex.symbols import is_decoration
from verify.notation.tex.tokens import Unreadable

_USUAL = {"e", "pi", "I", "E", "O", "o", "T", "Pi", *WORDS}


@dataclass(frozen=True)
class Draft:
    patch: bytes
    suggested: int
    undeclared: int


def _symbols(marks: Marks) -> Iterator[Symbol]:
    """Those that need a declaration, without their powers, and without the variables of sums."""
    position, bound = 0, set()
    while position < len(marks):
        mark, found = marks[position], symbol_at(marks, position)
        if mark.text in ("\\sum", "\\prod") and marks[position + 1 :] and marks[position + 1].text == "_":
            bound |= {m.text for m in marks[position + 1].args[0][:1]}
        if found:
            symbol, position = found
            if symbol.above is not None and not is_decoration(symbol.above):
                yield from (s for s in _symbols(symbol.above) if s.names()[0] not in bound)
                symbol = Symbol(symbol.letter, symbol.accents, symbol.below, symbol.primes)
            if symbol.names()[0] not in bound and symbol.font != "bb" and symbol.letter.note != "text":
                yield symbol
        else:
            position += 1
            inner = (s for arg in mark.args if mark.text != "\\text" for s in _symbols(arg))
            yield from (s for s in inner if s.names()[0] not in bound)


def _used(display: Display) -> list[Symbol]:
    try:
        return [] if display.skipped else list(_symbols(marks_of(display.tokens)))
    except (Unreadable, RecursionError):
        return []


def _chosen(block: Block, taken: set[str], size: str) -> list[Suggestion]:
    """The first firm suggestion for each name that has no comment yet."""
    chosen: dict[str, Suggestion] = {}
    written = {"".join(comment.token.text.split()) for comment in block.comments}
    for suggestion in sorted(suggestions(block.prose, size), key=lambda s: s.weak):
        said = any("".join(suggestion.text.split()) in text for text in written)
        if suggestion.name not in taken and not said:
            chosen.setdefault(suggestion.name, suggestion)
    return list(chosen.values())


def draft(paper: Paper) -> Draft:
    """A block's comments go at its start. What the prose says is left out unless a display needs it."""
    document = paper.document
    displays: dict[Block, list[Display]] = defaultdict(list)
    for display in document.displays:
        for block in document.around(display.blocks):
            displays[block].append(display)
    used = {display: _used(display) for display in document.displays}
    added: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    planned: dict[Block, set[str]] = defaultdict(set)
    suggested, size = 0, dimension([token for block in document.blocks for token in block.prose]) or "d"
    for block in (block for block in document.blocks if displays[block]):
        commented = paper.glossary(paper.comments(displays[block][-1])).declarations.keys()
        found = _chosen(block, set(commented), size)
        outer = set().union(*(planned[other] for other in document.around([*block.outer, (block, 0)])))
        wanted = {
            name
            for d in displays[block]
            for s in used[d]
            for name in (s.names()[0], s.indexed()[0].names()[0])
        }
        for _ in found:
            kept = [s for s in found if s.name.split()[0] in wanted and not (s.weak and s.name in outer)]
            wanted |= {word for s in kept for word in re.findall(r"\w+", s.text)}
        if found and kept:
            # Text before the first section has no line of its own to follow.
            file, line = block.start.file, block.start.line if block.start.text else 0
            added[file][line] += [f"% lemmacheck: {s.text}" for s in sorted(kept, key=lambda s: s.line)]
            planned[block], suggested = {s.name for s in kept}, suggested + len(kept)
    missing: dict[Block, dict[str, None]] = defaultdict(dict)
    for display, symbols in used.items():
        glossary = paper.glossary(paper.comments(display))
        known = _USUAL.union(*(planned[block] for block in document.around(display.blocks)))
        for symbol in symbols:
            forms = [symbol, symbol.indexed()[0]] if symbol.mentions() and symbol.below else [symbol]
            usual = symbol.letter.text == "I" or (
                shown(symbol.below or ()) in ("\\min", "\\max") and not symbol.letter.text.isalpha()
            )
            if not usual and not any(form.names()[0] in known or glossary.name_of(form) for form in forms):
                missing[display.blocks[-1][0]][spelling(symbol)] = None
    for block, names in missing.items():
        line = block.start.line if block.start.text else 0
        added[block.start.file][line].append(f"% undeclared: {', '.join(names)}")
    patch = b"".join(_patch(file, lines) for file, lines in added.items())
    return Draft(patch, suggested, len({name for names in missing.values() for name in names}))


def _patch(file: str, added: dict[int, list[str]]) -> bytes:
    """In the file's own bytes and line ends, so that it applies."""
    old = Path(file).read_bytes().splitlines(keepends=True)
    ending = b"\r\n" if old and old[0].endswith(b"\r\n") else b"\n"
    new: list[bytes] = []
    for number, line in enumerate([b"", *old]):
        texts = [text.encode() + ending for text in added.get(number, ())]
        texts = [text for text in texts if text not in old[number : number + 40] or b"lemmacheck" in text]
        # Where the line also ends its block or holds a display, the comments go before it.
        before = re.search(rb"\\end\b|\\\[|\$\$|\\begin\{(equation|align)", line) or (
            line and not line.endswith(b"\n")
        )
        new += [*texts, line] if before else [line, *texts]
    name = file.encode(errors="surrogateescape")
    lines = difflib.diff_bytes(difflib.unified_diff, old, list(filter(None, new)), name, name, n=2)
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )
