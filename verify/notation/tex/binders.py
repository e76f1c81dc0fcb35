"""Sums, products, extremes, integrals, limits and derivatives: the forms that bind a variable."""

from __future__ import annotations

import re

from verify.notation.tex import terms
from verify.notation.tex.brackets import outer, split
from verify.notation.tex.cursor import Cursor
from verify.notation.tex.marks import BREAK, Marks, shown
from verify.notation.tex.names import letters, only_symbol, symbol_at
from verify.notation.tex.terms import NUMBER, OF_ARRAYS, OF_NUMBERS, Term
from verify.notation.tex.tokens import Unreadable

_RANGED = {"\\sum": "Sum", "\\prod": "Product", "\\max": "max", "\\min": "min"}
_INFINITE = {"\\infty": "oo", "+\\infty": "oo", "-\\infty": "-oo"}
Ends = tuple[str, str]


def end(cursor: Cursor, marks: Marks) -> str:
    return _INFINITE.get(shown(marks)) or terms.need(cursor.read(marks), "a bound", NUMBER).text


def _variables(cursor: Cursor, marks: Marks) -> list[str]:
    symbols = [only_symbol(piece) for piece in split(marks, ",")[0]]
    names = [symbol.names()[0] for symbol in symbols if symbol]
    if len(names) < len(symbols) or not all(map(str.isidentifier, names)):
        raise Unreadable(f"the range under an operator is not understood at {shown(marks)}")
    return [
        name if name in cursor.bound or not s else cursor.glossary.name_of(s) or name
        for name, s in zip(names, symbols, strict=True)
    ]


def integers_in(cursor: Cursor, marks: Marks) -> Ends | None:
    """The ends of [n] or of a list such as 1, ..., n."""
    brackets = marks[0].text + marks[-1].text if marks else ""
    items = split(marks[1:-1] if brackets in ("[]", "\\{\\}") else marks, ",")[0]
    if brackets == "[]" and len(items) == 1:
        return "1", end(cursor, items[0])
    texts = list(map(shown, items))
    consecutive = len(items) == 3 or texts[:-2] in (["0", "1"], ["1", "2"])
    if brackets != "[]" and len(items) > 2 and texts[-2] == "\\dots" and consecutive:
        return end(cursor, items[0]), end(cursor, items[-1])
    return None


def _rounded(cursor: Cursor, marks: Marks, word: str) -> str:
    """An end of a range that an inequality gives, which need be no integer."""
    text = end(cursor, marks)
    names = set(re.findall(r"[^\W\d]\w*", text)) - {"oo"}
    whole = all(cursor.bound[x] == "integer" if x in cursor.bound else _is_integer(cursor, x) for x in names)
    return text if whole and not re.search(r"[/.^]", text) else f"{word}({text})"


def _range(cursor: Cursor, below: Marks, above: Marks | None) -> tuple[list[str], Ends | None]:
    parts, relations = split(below, ["=", "\\in", "\\le", "<", "\\ge", ">"])
    form = " ".join(mark.text for mark in relations)
    if any(mark.text == BREAK for mark in below):
        form = "?"
    if form == "=" and above is not None:
        return _variables(cursor, parts[0]), (end(cursor, parts[1]), end(cursor, above))
    if above is None:
        if not form:
            return _variables(cursor, below), None
        if form in ("=", "\\in") and (ends := integers_in(cursor, parts[1])):
            return _variables(cursor, parts[0]), ends
        if form == "\\ge":
            return _variables(cursor, parts[0]), (_rounded(cursor, parts[1], "ceiling"), "oo")
        if form in ("\\le \\le", "\\le <"):
            strict = form.endswith("<")
            high = _rounded(cursor, parts[2], "ceiling" if strict else "floor") + " - 1" * strict
            return _variables(cursor, parts[1]), (
                _rounded(cursor, parts[0], "ceiling"),
                "oo" if high == "oo - 1" else high,
            )
    raise Unreadable(f"the range {shown(below)} cannot be stated; only whole ranges of integers can")


def _before_another(cursor: Cursor, names: list[str]) -> Marks:
    """The marks up to the next operator over the same variable, which is no part of this one's body."""
    marks, start = cursor.marks, cursor.position
    for position, mark in outer(marks[start:-1]):
        script = marks[(stop := start + position) + 1]
        ranging = position and mark.text in _RANGED and script.text == "_"
        if ranging and letters(script.args[0][:1]) & set(names):
            return marks[: stop - (marks[stop - 1].text in ("\\cdot", "\\times", "/"))]
    return marks


def _preceding(marks: Marks) -> Marks:
    """What stands before the operator that ends these marks, without the scripts of either."""
    return tuple(mark for mark in marks if mark.text not in ("_", "^"))[:-1]


def _is_argument(marks: Marks) -> bool:
    """Whether what follows these marks is a denominator, or the argument of a function without brackets."""
    word = marks[-1].text.lstrip("\\") if marks else ""
    return word == "/" or word in OF_NUMBERS or word in OF_ARRAYS


def _body(cursor: Cursor, word: str, names: list[str], domain: str) -> Term:
    """A factor that may stand outside would change the value, except of a sum that is a factor itself."""
    outside, start, marks = cursor.bound, cursor.position, cursor.marks
    linear = word in ("\\sum", "\\lim") and not _is_argument(_preceding(marks[:start]))
    cursor.marks = marks if linear and word == "\\sum" else _before_another(cursor, names)
    cursor.bound = {**outside, **dict.fromkeys(names, domain)}
    try:
        body = cursor.product()
        if not linear:
            stop, cursor.position = cursor.position, start
            cursor.take("+", "-")
            factors = cursor.factors()
            while cursor.take("\\cdot", "\\times", "/"):
                factors += cursor.factors()
            cursor.position = stop
            last = factors[-1].text
            if factors[1:] and not any(_mentions(last, x) and f", ({x}, " not in last for x in names):
                raise Unreadable(f"{factors[-1].text} may stand inside or outside the {word}; add brackets")
    finally:
        cursor.bound, cursor.marks = outside, marks
    return body


def _mentions(text: str, name: str) -> bool:
    return name in re.findall(r"\w+", text)


def _may_be_regret(cursor: Cursor, before: Marks, body: Term) -> bool:
    """Whether a sum is as in sum_t f(x_t) - f(x^*). In an average, both readings have one value."""
    called = re.match(r"(?:E\()?(\w+)\(", body.text)
    function = cursor.glossary.declarations.get(called[1]) if called and body.level == terms.ATOM else None
    if not (called and function) or function.script or cursor.peek() != "-":
        return False
    fraction = before[-1].args if before and before[-1].text == "\\frac" else None
    average = fraction and shown(fraction[0]) == "1" and letters(fraction[1])
    return not average and cursor.peek(1).lstrip("\\") == called[1].partition("_")[0]


def ranged(cursor: Cursor, word: str, below: Marks | None, above: Marks | None) -> Term:
    if below is None:
        raise Unreadable(f"the {word} has no range")
    names, ends = _range(cursor, below, above)
    if ends and word in ("\\max", "\\min") and not _counted(cursor, below, names):
        raise Unreadable(f"the {word} over {shown(below)} may be over the reals or the integers")
    for name in names:
        cursor.usage.ranges.pop(name, None)
    before = _preceding(cursor.marks[: cursor.position])
    body = _body(cursor, word, names, "integer")
    if word == "\\sum" and _may_be_regret(cursor, before, body):
        raise Unreadable(
            f"what is subtracted from {body.text} may be inside or outside the sum; add brackets"
        )
    terms.need(body, word, *([body.kind] if word == "\\sum" else [NUMBER]))
    row = body.kind == terms.ROW
    body = terms.transposed(body) if row else body
    for name in reversed(names):
        sizes = cursor.usage.ranges.get(name, set())
        if ends is None and len(sizes) != 1:
            raise Unreadable(f"the {word} over {name} has no range, and no vector gives it one")
        low, high = ends or ("1", min(sizes))
        body = terms.call(_RANGED[word], *_from_zero(body.text, name, low, high), kind=body.kind)
    cursor.usage.indices.update(names)
    return terms.transposed(body) if row else body


def _from_zero(body: str, name: str, low: str, high: str) -> tuple[str, str]:
    """A term and its range. An index from 1 that only picks entries runs from 0, as the entries do."""
    shifted, count = re.subn(rf"(?<=\[){name} - 1(?=[],])|(?<=, ){name} - 1(?=\])", name, body)
    if low == "1" and high != "oo" and count and count == len(re.findall(rf"\b{name}\b", body)):
        return shifted, f"({name}, 0, {high} - 1)"
    return body, f"({name}, {low}, {high})"


def _is_integer(cursor: Cursor, name: str) -> bool:
    """By its declaration, or without one by its letter."""
    declaration = cursor.glossary.declarations.get(name)
    return declaration.comments[0].text.startswith("integer") if declaration else name in ("i", "j", "k", "n")


def _counted(cursor: Cursor, below: Marks, names: list[str]) -> bool:
    """Whether a min or max is over integers."""
    return any(mark.text in ("\\in", "=") for mark in below) or all(_is_integer(cursor, x) for x in names)


def bound_over_reals(cursor: Cursor, word: str, below: Marks | None) -> Term:
    """An infimum or a supremum. The claim language has them over open intervals."""
    parts, relations = split(below or (), ["\\in", "<", ">", "\\le", "\\ge"])
    form, last = " ".join(mark.text for mark in relations), parts[-1]
    if form == "\\in" and shown(last) == "R" and last[0].font == "bb":
        variable, ends = parts[0], ["-oo", "oo"]
    elif form == "\\in" and last and last[0].text + last[-1].text == "()":
        variable, ends = parts[0], [end(cursor, marks) for marks in split(last[1:-1], [","])[0]]
    elif form == "< <":
        variable, ends = parts[1], [end(cursor, parts[0]), end(cursor, last)]
    elif form == ">":
        variable, ends = parts[0], [end(cursor, last), "oo"]
    else:
        raise Unreadable(f"\\{word} can be stated only over an open interval")
    names = _variables(cursor, variable)
    if len(names) != 1 or len(ends) != 2 or _is_integer(cursor, names[0]):
        raise Unreadable(f"\\{word} can be stated only for one real variable")
    body = terms.need(_body(cursor, f"\\{word}", names, "real"), word, NUMBER)
    cursor.usage.indices.update(names)
    return terms.call(word, body, f"({names[0]}, {ends[0]}, {ends[1]})")


def _differential(marks: Marks, position: int) -> tuple[str, int] | None:
    """The variable of a dx that begins here, and the position after it."""
    if marks[position].text in ("d", "\\partial") and position + 1 < len(marks):
        found = symbol_at(marks, position + 1)
        if found and found[0].above is None:
            return found[0].names()[0], found[1]
    return None


def integral(cursor: Cursor) -> Term:
    below, above = cursor.scripts()
    if below is not None and above is None and shown(below) == "R" and below[0].font == "bb":
        ends = "-oo", "oo"
    elif below is None or above is None:
        raise Unreadable("an integral needs both of its bounds")
    else:
        ends = end(cursor, below), end(cursor, above)
    rest, nested = cursor.marks[cursor.position :], 0
    for position, mark in outer(rest):
        nested += mark.text == "\\int"
        found = _differential(rest, position)
        declared = cursor.glossary.declarations.keys()
        plain = found and (mark.font or not {"d", found[0]} <= declared or not rest[found[1] :])
        if found and plain and mark.text == "d" and (nested := nested - 1) < 0:
            name, after = found
            body = cursor.read(rest[:position], {name: "real"}) if position else Term("1")
            cursor.position += after
            if cursor.starts_factor() and not _mentions(body.text, name):
                raise Unreadable(f"what follows d{name} may be part of the measure or of the integrand")
            return terms.call("Integral", body, f"({name}, {ends[0]}, {ends[1]})", kind=body.kind)
    raise Unreadable("the integral has no differential; write it as \\mathrm{d}x")


def approach(cursor: Cursor, marks: Marks) -> tuple[str, str]:
    """The variable of x \\to a, and the arguments that give the point and its side."""
    parts, arrows = split(marks, ["\\to", "\\downarrow", "\\uparrow", "\\searrow", "\\nearrow"])
    if len(parts) != 2 or len(names := _variables(cursor, parts[0])) != 1:
        raise Unreadable(f"{shown(marks)} is no approach to a point")
    point, side = parts[1], "" if arrows[0].text == "\\to" else "+" if arrows[0].text[1] in "ds" else "-"
    if point and point[-1].text == "^" and shown(point[-1].args[0]) in ("+", "-"):
        point, side = point[:-1], shown(point[-1].args[0])
    return names[0], end(cursor, point) + f', "{side}"' * bool(side)


def limit(cursor: Cursor) -> Term:
    name, point = approach(cursor, cursor.script("_") or ())
    body = _body(cursor, "\\lim", [name], "real")
    cursor.usage.indices.add(name)
    if point == "oo" and name not in cursor.glossary.declarations and _is_integer(cursor, name):
        point += ', "integer"'
    return terms.call("Limit", body, name, point, kind=body.kind)


def derivative(cursor: Cursor, top: Marks, bottom: Marks) -> Term | None:
    """A fraction such as d/dx or d^2 f(x)/dx^2, with what it acts on."""
    if not (top and bottom[1:] and top[0].text == bottom[0].text and top[0].text in ("d", "\\partial")):
        return None
    order = shown(top[1].args[0]) if top[1:] and top[1].text == "^" else ""
    ordered = bottom[-1].text == "^" and shown(bottom[-1].args[0]) == order
    symbol = only_symbol(bottom[1:-1] if order and ordered else bottom[1:])
    if symbol is None:
        return None
    if top[0].text == "d" and not top[0].font and "d" in cursor.glossary.declarations:
        raise Unreadable(
            "d is declared, so this may be a fraction or a derivative; write \\mathrm{d} for the latter"
        )
    if order and not ordered:
        raise Unreadable("the orders of the derivative do not agree")
    x = cursor.read(bottom[1:-1] if order else bottom[1:])
    inside = top[2 if order else 1 :]
    factors = [cursor.read(inside)] if inside else cursor.factors()
    if factors[1:] or (not inside and cursor.peek() in ("\\cdot", "\\times", "/")):
        raise Unreadable("it is unclear how far the derivative reaches; put brackets around what it acts on")
    if cursor.glossary.is_free(factors[0].text) and factors[0].text != x.text:
        raise Unreadable(f"{factors[0].text} is not declared as a function of {x.text}")
    return cursor.typed(terms.call("diff", factors[0], x, *[order] * bool(order)).text)
