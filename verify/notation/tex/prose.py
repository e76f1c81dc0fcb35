"""The declarations that a paper's prose suggests. None counts until the author has applied it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from verify.notation.tex.brackets import split
from verify.notation.tex.marks import Marks, marks_of, shown
from verify.notation.tex.names import Symbol, only_symbol
from verify.notation.tex.tokens import Token, Unreadable, plain

_ORDERS = {">": "real ({}, oo)", "\\ge": "real [{}, oo)"}
_MATRICES = {"positive semi": "psd", "psd": "psd", "positive definite": "pd", "symmetric": "symmetric"}
_POSITIVE, _SIZE = "real (0, oo)", "integer [1, oo)"
_INTRODUCING = re.compile(
    r"\b(let|set|put|write|define|where|with|denote|step|update|rule|form)\b[^.]*$", re.IGNORECASE
)


@dataclass(frozen=True)
class Suggestion:
    """``name`` is as in the claim language, ``text`` is the comment, and a ``weak`` one yields to others."""

    name: str
    text: str
    line: int
    weak: bool = False


def spelling(symbol: Symbol) -> str:
    return symbol.names()[0] if symbol.bare else f"${symbol}$"


def _pieces(prose: Sequence[Token]) -> tuple[str, list[Marks], list[Token]]:
    """The words, with each inline formula as its number between dollars; the formulas; and their places."""
    words: list[str] = []
    formulas: list[Marks] = []
    starts: list[Token] = []
    inside: list[Token] | None = None
    for token in prose:
        if token.text not in ("$", "\\(", "\\)"):
            if inside is not None:
                inside.append(token)
            elif len(token.text) == 1 and token.text not in "{}":
                words.append(token.text.replace("~", " "))
        elif inside is None:
            inside = []
        else:
            with suppress(Unreadable, RecursionError):
                marks = marks_of(inside)
                formulas.append(marks[:-1] if marks and marks[-1].text in ".," else marks)
                starts.append(token)
                words.append(f"${len(formulas) - 1}$")
            inside = None
    return re.sub(" +", " ", "".join(words)), formulas, starts


def dimension(prose: Sequence[Token]) -> str:
    """The letter that is most often the power of the reals, if any is."""
    letters = re.findall(r"mathbb ?\{? ?R\}* ?\^\{? ?([a-zA-Z])(?! ?\\times)", plain(prose))
    return max(letters, key=letters.count, default="")


def suggestions(prose: Sequence[Token], size: str) -> list[Suggestion]:
    """``size`` is the dimension to take where the prose names none."""
    text, formulas, starts = _pieces(prose)
    found: list[Suggestion] = []
    size = dimension(prose) or size
    for place in re.finditer(r"\$(\d+)\$", text):
        marks, line = formulas[int(place[1])], starts[int(place[1])].line
        before = re.split(r"[.;] ", text[max(0, place.start() - 150) : place.start()])[-1]
        after = re.split(r"[.;] ", text[place.end() : place.end() + 150])[0]
        for name, words, weak in (
            *_relations(marks, before, after),
            *_function(marks, before, after, formulas, size),
        ):
            found.append(Suggestion(name, words, line, weak))
    return found


def _forall(symbol: Symbol, domain: str, *, weak: bool = False) -> tuple[str, str, bool]:
    return symbol.names()[0], f"forall {spelling(symbol)}: {domain}", weak


def _value(marks: Marks) -> str:
    symbol, text = only_symbol(marks), shown(marks)
    if text.removeprefix("-") == "\\infty":
        return text.replace("\\infty", "oo")
    return (
        spelling(symbol)
        if symbol and symbol.above is None
        else text
        if re.fullmatch(r"[-\d./]+", text)
        else f"${shown(marks, fonts=True)}$"
    )


def _is_value(marks: Marks) -> bool:
    """Whether it is plainly no set, list or optimisation problem."""
    return not re.search(r"mathbb\{R|\\\{|\\dots|arg|\\text|begin table|!", shown(marks, fonts=True))


def _relations(marks: Marks, before: str, after: str) -> Iterator[tuple[str, str, bool]]:
    waiting: list[Symbol | None] = []
    for piece in split(tuple(m for m in marks if m.text != "\\forall"), [","])[0]:
        sides, relations = split(
            piece, ["\\in", "\\sim", "=", ":=", "<", "\\le", "\\succeq", "\\succ", *_ORDERS]
        )
        form = [mark.text for mark in relations]
        waiting.append(only_symbol(sides[0]))
        if not form:
            continue
        symbols, waiting = [s for s in waiting if s and s.names()[0].isidentifier()], []
        if form == ["\\in"] and (domain := _domain(sides[1], f"{before[-40:]} {after[:40]}")):
            yield from (_forall(symbol, domain) for symbol in symbols)
            for size in re.findall(r"\b[a-zA-Z]\b", domain) if not domain.startswith("real") else ():
                yield size, f"forall {size}: {_SIZE}", True
        elif form[0] in _ORDERS and not form[1:] and re.fullmatch(r"[\d.]+", bound := shown(sides[1])):
            for symbol in symbols:
                counts = form[0] == "\\ge" and symbol.names()[0] in "ijkmnstKNT"
                yield _forall(
                    symbol, _ORDERS[form[0]].format(bound).replace("real", "integer" if counts else "real")
                )
        elif (
            len(form) == 2
            and set(form) <= {"<", "\\le"}
            and shown(sides[0]) == "0"
            and (x := only_symbol(sides[1]))
        ):
            yield _forall(x, f"real {'(['[form[0] != '<']}0, {_value(sides[2])}{')]'[form[1] != '<']}")
        elif form in (["<"], ["\\le"]) and re.search(
            r"(?i)\b(if|suppose|assume|step.?size|with|for) $", before
        ):
            yield from (
                (s.names()[0] + " assumed", f"assume ${shown(piece, fonts=True)}$", False) for s in symbols
            )
        elif _is_value(sides[-1]) and (form == [":="] or (form == ["="] and _INTRODUCING.search(before))):
            yield from (
                (s.names()[0], f"let {spelling(s)} = ${shown(sides[1], fonts=True)}$", False)
                for s in symbols[-1:]
            )
        elif form == ["\\sim"] and (law := re.fullmatch(r"N\((.*),(.*)\)", shown(sides[1]))):
            spread = re.fullmatch(r"1|(\\?\w+)\^\{2\}|I_\{(\w+)\}", law[2])
            if spread and (not spread[2] or law[1] == "0"):
                text = f"gaussian({spread[2]})" if spread[2] else f"normal({law[1]}, {spread[1] or 1})"
                for s in symbols:
                    yield s.names()[0], f"random {spelling(s)}: " + text.replace("\\", ""), False


def _domain(marks: Marks, around: str) -> str | None:
    text = shown(marks)
    if marks and marks[0].font == "bb":
        if shape := re.fullmatch(r"R\^\{(\w+)(?:\\times ?(\w+))?\}", text):
            named = next((word for words, word in _MATRICES.items() if words in around.lower()), None)
            if shape[2] is None:
                return f"vector({shape[1]})"
            return (
                f"{named}({shape[1]})"
                if named and shape[1] == shape[2]
                else f"matrix({shape[1]}, {shape[2]})"
            )
        return {
            "R": "real",
            "R_{+}": "real [0, oo)",
            "R_{>0}": _POSITIVE,
            "R_{++}": _POSITIVE,
            "N": _SIZE,
            "Z": "integer",
        }.get(text)
    if text[:1] in ("(", "[") and text[-1] in ")]":
        ends = split(marks[1:-1], [","])[0]
        if len(ends) == 2:
            return f"real {text[0]}{_value(ends[0])}, {_value(ends[1])}{text[-1]}"
        return f"integer [1, {_value(ends[0])}]" if text[0] == "[" and len(ends) == 1 else None
    return None


def _function(
    marks: Marks, before: str, after: str, formulas: list[Marks], size: str
) -> Iterator[tuple[str, str, bool]]:
    """From "$f$ is $L$-smooth and convex", or "an $L$-smooth function $f$"."""
    parts = split(marks, [":"])[0]
    symbol = only_symbol(parts[0])
    if symbol is None or not symbol.names()[0].isidentifier():
        return
    if re.match(
        r" ?(is|be|denotes?) (an?|the|any) (global )?(minimi[sz]er|optimi[sz]er|minimum) of \$(\d+)", after
    ):
        function = only_symbol(formulas[int(re.findall(r"\$(\d+)", after)[0])])
        if function:
            yield _forall(symbol, f"vector({size})", weak=True)
            yield (
                symbol.names()[0] + " assumed",
                f"assume minimises({spelling(symbol)}, {spelling(function)})",
                False,
            )
        return
    words = after if re.match(r" (is|be) ", after) else before[-70:] if before.endswith("function ") else ""
    words = re.split(r"\$\d+\$ (?:is|be) |\bif\b|\bthen\b", words)[0]
    if parts[1:] and (given := re.match(r"R\^\{(\w+)\}", shown(parts[1]))):
        size = given[1]
    constants = {}
    for number, word in re.findall(r"\$(\d+)\$[- ]+(smooth|strong|lipschitz)", words.lower()):
        constants[word] = _value(formulas[int(number)])
    convex = bool(re.search(r"(?<!non-)(?<!non)(?<!not )convex", words))
    smooth, strong, steep = (constants.get(word) for word in ("smooth", "strong", "lipschitz"))
    values: Sequence[str | None]
    if smooth:
        name, values = (
            ("smooth_strongly_convex", [strong, smooth])
            if strong
            else ("smooth" + "_convex" * convex, [smooth])
        )
    elif strong or (steep and convex):
        name, values = ("strongly_convex", [strong]) if strong else ("lipschitz_convex", [steep])
    elif convex and not re.search(r"convex (set|hull|comb|subset|dom)", words):
        name, values = "convex", []
    else:
        return
    yield _forall(symbol, f"{name}({', '.join([size, *filter(None, values)])})")
    yield size, f"forall {size}: {_SIZE}", True
    yield from ((x, f"forall {x}: {_POSITIVE}", True) for x in values if x and x.isidentifier())
