"""Named operators: the functions of numbers and matrices, means, indicators and gradients."""

from __future__ import annotations

import re

from verify.notation.tex import binders, terms
from verify.notation.tex.brackets import PAIRS, split
from verify.notation.tex.cursor import Cursor
from verify.notation.tex.glossary import FUNCTION
from verify.notation.tex.marks import Marks, shown
from verify.notation.tex.names import Symbol, letters, symbol_at
from verify.notation.tex.symbols import Undeclared, applied, resolved
from verify.notation.tex.terms import MATRIX, NUMBER, OF_ARRAYS, OF_NUMBERS, VECTOR, Term
from verify.notation.tex.tokens import Unreadable

_ROUND = ("(", "[", "\\{")
# By letter and subscript.
_SPECTRAL = {
    ("lambda", "min"): "eigmin({})", ("lambda", "max"): "eigmax({})", ("sigma", "max"): "opnorm({})",
    ("sigma", "min"): "min(svals({}))", ("rho", ""): "spectral_radius({})",
}  # fmt: skip
WORDS = frozenset(
    [*OF_NUMBERS, *OF_ARRAYS, "min", "max", "Pr", "Var", "var", "Cov", "cov", "prox", "lim", "inf", "sup"]
)


def starts_operator(cursor: Cursor) -> bool:
    if not cursor.peek():
        return False
    mark = cursor.marks[cursor.position]
    word = mark.text.lstrip("\\")
    return word in WORDS or word in ("sum", "prod", "int") or (word in ("E", "P") and mark.font == "bb")


def named(cursor: Cursor, symbol: Symbol) -> Term | None:
    """The operator that a symbol stands for, with its arguments, unless nothing is known of it."""
    word, below, above = symbol.letter.text.lstrip("\\"), symbol.below, symbol.above
    if symbol.accents or symbol.primes:
        return None
    if word in OF_NUMBERS or word in OF_ARRAYS:
        return _function(cursor, word, below, above)
    if word in ("min", "max"):
        if below is not None or above is not None or cursor.peek() not in _ROUND:
            return binders.ranged(cursor, "\\" + word, below, above)
        return cursor.typed(terms.call(word, *map(cursor.read, split(cursor.bracketed(), ",")[0])).text)
    if above is not None:
        return None
    if word in ("inf", "sup"):
        return binders.bound_over_reals(cursor, word, below)
    opens, styled = cursor.peek() in _ROUND, bool(symbol.letter.font)
    if (
        (word == "E" and (styled or opens))
        or word in ("Var", "var", "Cov", "cov")
        or (word == "V" and symbol.font == "bb")
    ):
        return _mean(cursor, {"V": "Var"}.get(word, word.capitalize()), below)
    if opens and (word in ("Pr", "Prob") or (word == "P" and (styled or _has_relation(cursor)))):
        return _averaged(cursor, terms.call("P", cursor.condition(cursor.bracketed())), below)
    if word == "I" and symbol.font == "bb":
        return indicator(cursor, below)
    if opens and (form := _SPECTRAL.get((word, shown(below or ()).lstrip("\\")))):
        return Term(form.format(terms.need(cursor.read(cursor.bracketed()), str(symbol), MATRIX).text))
    if opens and word == "Gamma" and below is None:
        return terms.call("gamma", terms.need(cursor.read(cursor.bracketed()), "\\Gamma", NUMBER))
    if opens and below and word in ("Pi", "proj", "Proj", "P"):
        return cursor.typed(
            terms.call("project", cursor.read(below, whole=True), cursor.read(cursor.bracketed())).text
        )
    if opens and below and word in ("prox", "Prox"):
        step = cursor.read(below[:-1]) if below[1:] else Term("1")
        return cursor.typed(
            terms.call(
                "prox", cursor.read(below[-1:], whole=True), step, cursor.read(cursor.bracketed())
            ).text
        )
    return None


def _has_relation(cursor: Cursor) -> bool:
    start, inside = cursor.position, cursor.bracketed()
    cursor.position = start
    return any(mark.text in terms.COMPARISONS for mark in inside)


def _is_ratio(cursor: Cursor, start: int) -> bool:
    """Whether the stroke here is as in log n/n or log a/log b, and so ends the argument."""
    argument, following = cursor.marks[start : cursor.position], cursor.marks[cursor.position + 1 :][:1]
    return cursor.peek(1) in ("\\log", "\\ln") or bool(letters(argument) & letters(following))


def _ends_argument(cursor: Cursor, word: str) -> bool:
    """As in log a log b and sin a cos b. A sum may belong to the argument, as in log 1/n sum_i x_i."""
    following = cursor.peek().lstrip("\\")
    if word in OF_ARRAYS:
        return OF_ARRAYS.get(following) in ("det", "rank", "trace", "cond")
    if word in ("exp", "log", "ln"):
        return following in OF_NUMBERS and (word == "exp") == (following == "exp")
    return following in OF_NUMBERS


def _function(cursor: Cursor, word: str, below: Marks | None, above: Marks | None) -> Term:
    if cursor.peek() in _ROUND:
        argument = cursor.read(cursor.bracketed())
        # Unlike tr(A), in tr(A + B) the brackets would be needed for a power of the argument too.
        needed = OF_ARRAYS.get(word) in ("trace", "rank", "cond") and argument.level < terms.POWER
        if cursor.peek() == "\\!":
            raise Unreadable(f"the factorial may be inside or outside the {word}; add brackets")
        if cursor.peek() == "^" and (needed or word in ("log", "ln")):
            value = "the logarithm" if word in ("log", "ln") else word
            raise Unreadable(f"this may be a power of {value}, or {value} of a power; add brackets")
    else:
        start, factors = cursor.position, [cursor.factor()]
        if factors[0].is_numeral and cursor.starts_factor() and not starts_operator(cursor):
            factors.append(cursor.factor())  # as in \sin 2x
        divided = cursor.peek() == "/" and (word not in ("log", "ln") or not _is_ratio(cursor, start))
        if (
            divided
            or (cursor.starts_factor() and not _ends_argument(cursor, word))
            or (factors[1:] and word in ("log", "ln"))
        ):
            raise Unreadable(f"it is unclear how far the argument of {word} reaches; put it in brackets")
        argument = terms.product(factors, cursor.sizes)
    if word in OF_ARRAYS:
        term = cursor.typed(terms.call(OF_ARRAYS[word], argument).text)
    elif argument.kind == MATRIX and word in ("exp", "log", "ln"):
        term = terms.call(OF_NUMBERS[word] + "m", argument, kind=MATRIX)
    else:
        term = terms.call(OF_NUMBERS[word], terms.need(argument, word, NUMBER, VECTOR), kind=argument.kind)
    if below is not None:
        if word != "log":
            raise Unreadable(f"a subscript on {word} is not understood")
        term = terms.divided(term, terms.call("log", cursor.read(below)))
    if above is not None and shown(above).startswith("-"):
        raise Unreadable(f"{word}^{{{shown(above)}}} may be an inverse or a reciprocal")
    return term if above is None else cursor.powered(term, above)


def _mean(cursor: Cursor, word: str, below: Marks | None) -> Term:
    bracket = cursor.peek()
    if bracket in _ROUND:
        inside = cursor.bracketed()
        if any(mark.text == "\\mid" for mark in inside):
            raise Unreadable("a conditional mean cannot be stated")
        args = [cursor.read(piece) for piece in split(inside, ",")[0]]
        if word == "E" and cursor.peek() == "^" and (bracket == "(" or args[0].level == terms.SUM):
            raise Unreadable(
                "E(...)^ may be a power of the mean or the mean of a power; write E[(...)^2] or (E[...])^2"
            )
    else:
        factors = [cursor.factor()]
        while word == "E" and cursor.starts_factor() and not starts_operator(cursor):
            factors.append(cursor.factor())
        args = [terms.product(factors, cursor.sizes)]
    if word == "E" and len(args) == 1:
        row = args[0].kind == terms.ROW
        term = terms.call(
            "E", terms.transposed(args[0]) if row else args[0], kind=VECTOR if row else args[0].kind
        )
        return terms.transposed(_averaged(cursor, term, below)) if row else _averaged(cursor, term, below)
    word = "Var" if word == "Cov" and len(args) == 1 else word
    return _averaged(
        cursor, terms.call(word, *args, kind=NUMBER if args[0].kind == NUMBER else MATRIX), below
    )


def _averaged(cursor: Cursor, term: Term, below: Marks | None) -> Term:
    """A mean is over every random variable in it, so a subscript has to name them all."""
    glossary = cursor.glossary
    if all(d.kind not in ("random", "noise") for d in glossary.declarations.values()):
        raise Unreadable(
            "nothing is declared to be random; add a comment such as `% lemmacheck: random z: normal(0, 1)`"
        )
    if below is not None:
        symbols = (symbol_at(piece, 0) for piece in split(below, ",")[0] if piece)
        names = {glossary.name_of(found[0]) or "" for found in symbols if found}
        random = {name for name in names if name and glossary.declarations[name].kind in ("random", "noise")}
        written = shown(below, fonts=True)
        if any(
            cursor.usage.laws.setdefault(name, written) != written for name in random if "\\sim" in written
        ):
            raise Unreadable(f"the mean over {written} gives its variable a second law")
        if not random or names - random or glossary.is_random(term.text) - random:
            raise Unreadable(f"the mean over {shown(below)} is not over just the random variables in it")
    return term


def indicator(cursor: Cursor, below: Marks | None) -> Term:
    if below is None and cursor.peek() not in _ROUND:
        raise Unreadable("the indicator has no condition")
    inside = cursor.bracketed() if below is None else below
    if below and below[0].text in _ROUND and below[-1].text == PAIRS[below[0].text]:
        inside = below[1:-1]
    return terms.call("indicator", cursor.condition(inside))


def gradient(cursor: Cursor) -> Term:
    if (below := cursor.script("_")) is not None:
        x, body = cursor.read(below), cursor.factor()
        called = (
            body.text.endswith(")") and body.text.removesuffix(f"({x.text})") in cursor.glossary.declarations
        )
        further = cursor.starts_factor() or (cursor.peek() in ("\\cdot", "\\times", "/") and not called)
        if further or not cursor.glossary.is_free(x.text):
            raise Unreadable(
                "\\nabla with a subscript needs a declared variable, and brackets around all it acts on"
            )
        if (call := re.fullmatch(r"(\w+)\((.*)\)", body.text)) and call[1] in cursor.glossary.declarations:
            if call[2] != x.text:
                raise Unreadable(f"this may be the gradient of {call[1]} at {call[2]}, or of the composition")
            return cursor.typed(f"grad({call[1]}, {x.text})")
        return cursor.typed(terms.call("diff", terms.need(body, "a gradient", NUMBER), x).text)
    found = symbol_at(cursor.marks, cursor.position) if cursor.peek() else None
    if found is None:
        raise Unreadable(
            "\\nabla is read only before a declared function and its argument, as in \\nabla f(x)"
        )
    symbol, cursor.position = found
    name = resolved(cursor, symbol)
    if name is None or name[1] != symbol:
        raise Undeclared(symbol)
    if name[0] in cursor.bound or cursor.glossary.kind(name[0]) != FUNCTION or cursor.peek() != "(":
        raise Unreadable(f"\\nabla {symbol} needs a declared function and its argument")
    cursor.usage.meet(name[0], symbol)
    arguments = applied(cursor, name[0]).text.removeprefix(f"{name[0]}(")
    return cursor.typed(f"grad({name[0]}, {arguments}")
