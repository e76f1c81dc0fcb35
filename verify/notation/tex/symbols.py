"""What a symbol with its scripts means, given the declarations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from verify.notation.tex import terms
from verify.notation.tex.brackets import split
from verify.notation.tex.cursor import Cursor
from verify.notation.tex.glossary import FUNCTION, SEQUENCE, kind_of
from verify.notation.tex.marks import Marks, shown
from verify.notation.tex.names import Symbol, letters
from verify.notation.tex.terms import MATRIX, NUMBER, UNSIZED, VECTOR, Term
from verify.notation.tex.tokens import Unreadable


class Undeclared(Unreadable):
    def __init__(self, symbol: Symbol) -> None:
        self.symbol = symbol = (
            symbol if symbol.above is None or is_decoration(symbol.above) else replace(symbol, above=None)
        )
        self.name = symbol.names()[0] if symbol.bare and not symbol.font else f"${symbol}$"
        super().__init__(
            f"{self.name.strip('$')} is not declared; add `% lemmacheck: forall {self.name}: DOMAIN`, "
            f"or `let {self.name} = ...`"
        )


def is_decoration(script: Marks) -> bool:
    """Whether a superscript is no power: a star, a sign, or one bracket around all of it."""
    return bool(re.fullmatch(r"[-+*]|\([^()]*\)|\[[^][]*\]", shown(script)))


def _shorter(symbol: Symbol) -> Iterator[Symbol]:
    """The symbol, and those that leave its scripts to be read as indices and powers."""
    yield symbol
    if symbol.above is not None:
        yield replace(symbol, above=None)
    if symbol.below is not None:
        yield replace(symbol, below=None)
        yield replace(symbol, below=None, above=None)


def resolved(cursor: Cursor, symbol: Symbol) -> tuple[str, Symbol] | None:
    """The name that a symbol has, and the part of the symbol that makes it. The longest wins."""
    for part in _shorter(symbol):
        if part.names()[0] in cursor.bound:
            return part.names()[0], part
        name = cursor.glossary.name_of(part)
        if name and not (varying := part.mentions() & cursor.bound.keys()):
            return name, part
        if name and cursor.glossary.kind_in_force(part.indexed()[0]) != "sequence":
            raise Unreadable(
                f"{part} is declared as one name, but {min(varying)} varies here; "
                f"declare {part.indexed()[0]} as a vector or a sequence"
            )
    return None


def _is_sibling(other: Symbol | None, symbol: Symbol, part: Symbol) -> bool:
    """Whether a declared symbol such as a^k makes a^{k+1} likelier a name than a script on ``part``."""
    if other is None or (other.letter.text, other.accents) != (symbol.letter.text, symbol.accents):
        return False
    pairs = ((other.below, symbol.below, part.below), (other.above, symbol.above, part.above))
    return any(kept is None and letters(theirs or ()) & letters(own or ()) for theirs, own, kept in pairs)


def declared(cursor: Cursor, symbol: Symbol) -> Term | None:
    """The meaning of a symbol that the cursor has just passed, if a declaration gives it one."""
    found = resolved(cursor, symbol)
    if found is None:
        return _derivative(cursor, symbol) if symbol.primes else None
    name, part = found
    glossary = cursor.glossary
    below = symbol.below if part.below is None else None
    above = symbol.above if part.above is None else None
    if name in cursor.bound:
        number = cursor.bound[name] in ("real", "integer")
        kind = NUMBER if number else kind_of(glossary.value(name, cursor.bound))
    else:
        kind = glossary.kind(name)
        if summed := {name, *part.mentions()} & cursor.usage.indices:
            raise Unreadable(
                f"{part} follows a sum over {min(summed)}; put brackets around the sum or its term"
            )
        script = glossary.declarations[name].script
        if script and (below is None) != (script == "^"):
            raise Unreadable(
                f"{name} is declared with its index after {script}, so {symbol} may be another name"
            )
        if own := glossary.declarations[name].symbol:
            cursor.usage.meet(name, own)
    # The entries of a bold vector are printed plain.
    if not (below is not None and kind in (VECTOR, MATRIX) and not symbol.font):
        cursor.usage.meet(name, part)
    if kind != SEQUENCE and any(_is_sibling(d.symbol, symbol, part) for d in glossary.declarations.values()):
        raise Unreadable(f"{symbol} may be a symbol of its own, like one that is declared; declare it too")
    if kind == SEQUENCE and below is None:
        if above is None:
            raise Unreadable(f"{name} is a sequence, and stands here without an index")
        below, above = above, None
    if above is not None and is_decoration(above):
        raise Undeclared(symbol)
    if kind == MATRIX and below is not None and above is not None and shown(above) != "2":
        raise entry_or_power(name)
    try:
        term = _indexed(cursor, Term(name, kind), symbol, below)
    except Undeclared:
        raise Undeclared(symbol) from None
    if term.kind == FUNCTION and cursor.peek() in ("(", "["):
        if above is not None and shown(above) != "2":
            raise Unreadable(f"{symbol} may be a power, an inverse or an iterate of {name}")
        term = applied(cursor, name)
    return term if above is None else cursor.powered(term, above)


def entry_or_power(matrix: str) -> Unreadable:
    return Unreadable(f"this may be a power of an entry of {matrix}, or an entry of its power; add brackets")


def applied(cursor: Cursor, name: str) -> Term:
    args = [cursor.read(piece) for piece in split(cursor.bracketed(), [",", ";"])[0]]
    declaration = cursor.glossary.declarations.get(name)
    if declaration and declaration.kind == "define" and "$" in declaration.comments[0].text:
        parameters = cursor.glossary.parameters(name)
        for parameter, arg in zip(parameters, args, strict=False):
            terms.need(arg, name, kind_of(cursor.glossary.value(parameter, parameters)))
    return cursor.typed(terms.call(name, *args).text)


def _indexed(cursor: Cursor, base: Term, symbol: Symbol, below: Marks | None) -> Term:
    if below is None:
        return base
    name, glossary = base.text, cursor.glossary
    if base.kind == SEQUENCE:
        index = terms.need(cursor.read(below), "an index", NUMBER)
        return Term(f"{name}[{index.text}]", glossary.kind_of_terms(name))
    function = glossary.declarations.get(name) if base.kind == FUNCTION else None
    if function and (function.script or cursor.peek() not in ("(", "[")):
        return cursor.typed(terms.call(name, *map(cursor.read, split(below, ",")[0])).text)
    if base.kind not in (VECTOR, MATRIX) or (symbol.font == "bold" and base.kind == VECTOR):
        raise Undeclared(symbol)
    return entry(cursor, base, below, symbol)


def entry(cursor: Cursor, base: Term, below: Marks, symbol: Symbol | None = None) -> Term:
    """Papers count from 1, and the claim language from 0."""
    pieces = split(below, ",")[0]
    if base.kind == MATRIX and len(pieces) == 1:
        digits = (
            [replace(below[0], text=d) for d in below[0].text]
            if len(below) == 1 and below[0].is_number
            else below
        )
        pieces = [(mark,) for mark in digits]
    wanted = 2 if base.kind == MATRIX else 1
    if (
        len(pieces) != wanted
        or any(shown(piece) == "0" or shown(piece[:1]) == "-" or is_decoration(piece) for piece in pieces)
        or base.kind not in (VECTOR, MATRIX)
    ):
        if symbol:
            raise Undeclared(symbol)
        raise Unreadable(f"the subscript {shown(below)} names no entry of the {base.kind} {base.text}")
    indices = [terms.need(cursor.read(piece), "an index", NUMBER) for piece in pieces]
    for index, size in zip(indices, cursor.sizes(base), strict=True):
        cursor.usage.ranges.setdefault(index.text, set()).add(size)
    return Term(f"{base.at(terms.ATOM)}[{', '.join(_less_one(index.text) for index in indices)}]")


def _less_one(text: str) -> str:
    if found := re.fullmatch(r"(?:(.*) \+ )?([1-9][0-9]{0,8})", text):
        rest = int(found[2]) - 1
        return str(rest) if not found[1] else found[1] + f" + {rest}" * bool(rest)
    return f"{text} - 1"


def _derivative(cursor: Cursor, symbol: Symbol) -> Term | None:
    name = cursor.glossary.name_of(replace(symbol, primes=0))
    if name is None or cursor.glossary.kind(name) != FUNCTION or cursor.peek() != "(":
        return None
    point = terms.need(cursor.read(cursor.bracketed()), f"{name}'", NUMBER)
    x = "u"
    while x in cursor.glossary.declarations or x in cursor.bound:
        x += "u"
    return cursor.typed(f"diff({name}({x}), ({x}, {point.text}){f', {symbol.primes}' * (symbol.primes > 1)})")


def usual(cursor: Cursor, symbol: Symbol) -> Term:
    """The usual meaning of a symbol that nothing declares."""
    letter, below = symbol.letter.text, symbol.below
    term = None
    if not symbol.accents and not symbol.primes:
        if letter == "I" and symbol.font in ("", "bold"):
            size = UNSIZED if below is None else cursor.read(split(below, ["\\times"])[0][0]).text
            term = terms.call("eye", size, kind=MATRIX)
        elif letter == "e" and below is None and not symbol.font:
            if symbol.above is None or is_decoration(symbol.above):
                term = Term("exp(1)")
            else:
                power = terms.need(cursor.read(symbol.above), "an exponent", NUMBER, MATRIX)
                return terms.call("expm" if power.kind == MATRIX else "exp", power, kind=power.kind)
        elif letter == "\\pi" and below is None and not symbol.font and cursor.peek() != "(":
            term = Term("pi")
    if term is None or (symbol.above is not None and is_decoration(symbol.above)):
        raise Undeclared(symbol)
    return term if symbol.above is None else cursor.powered(term, symbol.above)
