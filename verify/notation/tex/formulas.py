"""From marks to text of the claim language, by the declared types. What has two readings is refused."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from verify.notation.tex import binders, operators, symbols, terms
from verify.notation.tex.brackets import PAIRS, closing, depth_change, pairings, split
from verify.notation.tex.cursor import Cursor, Usage, sized
from verify.notation.tex.glossary import Bound, Glossary
from verify.notation.tex.marks import BREAK, FAULT, GAP, PROSE, WIDE, Mark, Marks, shown
from verify.notation.tex.names import Symbol, letters, only_symbol, symbol_at
from verify.notation.tex.terms import MATRIX, NUMBER, ROW, UNSIZED, VECTOR, Term
from verify.notation.tex.tokens import Unreadable

RELATIONS = (*terms.COMPARISONS, *terms.MATRIX_ORDERS)
RUN_ON = "the space may part two formulas or two factors; write \\quad or \\cdot"
_VALUES = (NUMBER, VECTOR, ROW, MATRIX)
_LAYOUT = (GAP, BREAK, "&", "\\label")
_INFIX = ("\\cdot", "\\times", "*", "/", "\\odot", "\\circ", "\\otimes")
_MATRIX_NORMS = {
    "2": "opnorm",
    "op": "opnorm",
    "F": "fro",
    "Fro": "fro",
    "fro": "fro",
    "*": "nuclear",
    "nuc": "nuclear",
}
_VECTOR_NORMS = {"": "norm", "2": "norm", "F": "norm", "1": "norm_1", "\\infty": "norm_inf"}
_EXPONENTS = {"p", "q", "r"}  # any other letter under a norm is likelier an index or a weight
_UNSTATED = {
    "\\dots": "a list with dots", "\\pm": "a double sign", "\\mp": "a double sign", "\\mid": "conditioning",
    ",": "a list", "\\infty": "infinity in a formula", "\\arg": "an argmin or argmax",
}  # fmt: skip


def parser(glossary: Glossary, bound: Bound | None = None) -> Parser:
    return Parser(glossary, (), bound or {}, Usage())


def translate(glossary: Glossary, marks: Marks, bound: Bound) -> Term:
    """A formula of a comment, which may be a condition, a function or a set."""
    reader = parser(glossary, bound)
    if split(marks, [*RELATIONS, "\\in"])[1]:
        return Term(sized(reader.condition(marks)), "truth", terms.SUM)
    term = reader.read(marks, whole=True)
    return replace(term, text=sized(term.text))


def shared_ends(before: Marks, after: Marks) -> str:
    """Why two neighbours of a comma cannot be read, if they are as in ``0 < x, y < 1``."""
    (left, first), (right, second) = split(before, RELATIONS), split(after, RELATIONS)
    between = {mark.text for mark in (*first[-1:], *second[:1])}
    if not (first and second and (between <= {"<", "\\le"} or between <= {">", "\\ge"})):
        return ""
    x, y = only_symbol(left[-1]), only_symbol(right[0])
    if x is None or y is None or str(x) == str(y):
        return ""
    return f"both bounds may hold for each of {x} and {y}, or one for each; write the bounds of each in full"


def run_on(marks: Marks, links: Collection[str], *, continuing: bool = False) -> int:
    """Where a space between two relations may end a formula, as in ``a^2 \\le 2a \\; a \\ge 0``, or 0.

    A thin space is usual between factors, so it counts only if the relations make no chain.
    """
    (sides, relations), start = split(marks, links), 0
    for number, (side, relation) in enumerate(zip(sides, relations, strict=False)):
        pair = {mark.text for mark in relations[max(number - 1, 0) : number + 1]}
        turns = relation.text == "\\in" or (pair & {"<", "\\le"} and pair & {">", "\\ge"})
        inner = (number or continuing) and sides[number + 1]
        if inner and (position := _space_in(side, 1 if turns else WIDE)):
            return start + position
        start += len(side) + 1
    return 0


def _space_in(side: Marks, width: int) -> int:
    """The position after the first outer space of this width between two operands, or 0."""
    depth, ended = 0, False
    for position, mark in enumerate(side):
        sign = mark.text == "-" and side[position + 1 :] and not side[position + 1].space
        differential = mark.text == "d" and any(m.text == "\\int" for m in side)
        begins = sign or not (differential or mark.text in ("+", "-", *_INFIX))
        if ended and begins and not depth and mark.space >= width:
            return position
        depth += depth_change(mark)
        if mark.text not in ("^", "_"):
            word = mark.text.lstrip("\\")
            operator = word in (*operators.WORDS, "sum", "prod", "int", "nabla") or mark.font == "bb"
            ended = not (operator or mark.text in ("+", "-", *_INFIX))
    return 0


class Parser(Cursor):
    def read(self, marks: Marks, bound: Bound | None = None, *, whole: bool = False) -> Term:
        marks = tuple(mark for mark in marks if mark.text not in _LAYOUT)
        _require_sound(marks)
        readings: dict[str, Term] = {}
        errors: list[Unreadable] = []
        before = set(self.usage.indices)
        for paired in pairings(marks):
            inner = Parser(self.glossary, paired, {**self.bound, **(bound or {})}, self.usage)
            try:
                term = inner._sum()
                readings[term.text] = term
            except Unreadable as error:
                errors.append(error)
            self.usage.indices = set(before)
        if len(readings) > 1:
            first, second, *_ = readings
            raise Unreadable(f"the bars give both {first} and {second}; write \\lvert and \\rvert")
        if not readings:
            raise errors[0]
        (term,) = readings.values()
        return term if whole else _value(term)

    def condition(self, marks: Marks) -> str:
        """Chains of relations and memberships, between commas. In ``x, y > 0`` both are positive."""
        _require_sound(marks)
        texts: list[str] = []
        waiting: list[Marks] = []
        pieces, joints = split(tuple(m for m in marks if m.text not in _LAYOUT), [",", "\\land", "\\wedge"])
        for before, joint, after in zip(pieces, joints, pieces[1:], strict=False):
            if joint.text == "," and (reason := shared_ends(before, after)):
                raise Unreadable(reason)
        for piece in pieces:
            sides, relations = split(piece, [*RELATIONS, "\\in"])
            if not relations:
                waiting.append(piece)
                continue
            if run_on(piece, [*RELATIONS, "\\in"]):
                raise Unreadable(RUN_ON)
            if waiting and (texts or relations[1:]):
                break
            for first in (*waiting, sides[0]):
                for left, relation, right in zip([first, *sides[1:]], relations, sides[1:], strict=False):
                    texts.append(self._related(self.read(left), relation.text, right))
            waiting = []
        if waiting:
            raise Unreadable(f"{shown(marks)} is not understood as a condition")
        return " and ".join(text for text in texts if text != "True") or "True"

    def _related(self, left: Term, relation: str, right: Marks) -> str:
        if relation != "\\in":
            return terms.compared(left, relation, self.read(right), self.sizes)
        text, x = shown(right), left.text
        if right and right[0].font == "bb" and right[0].text == "R":
            sizes = "\\times ".join(self.sizes(left))
            if text == "R" + f"^{{{sizes}}}" * bool(sizes):
                return "True"
        elif ends := binders.integers_in(self, right):
            return f"is_integer({x}) and {ends[0]} <= {x} <= {ends[1]}"
        elif text[:1] in "([" and text[-1:] in ")]" and len(ends_of := split(right[1:-1], ",")[0]) == 2:
            low, high = (binders.end(self, marks) for marks in ends_of)
            return f"{low} {'<=' if text[0] == '[' else '<'} {x} {'<=' if text[-1] == ']' else '<'} {high}"
        elif right:
            return self.typed(terms.call("member", left, self.read(right, whole=True)).text).text
        raise Unreadable(f"membership of {x} in {text} is not understood; leave it to the declaration")

    def _sum(self) -> Term:
        term = self.product()
        while sign := self.take("+", "-"):
            term = terms.added(_value(term), sign, _value(self.product()), self.sizes)
        if self.peek():
            raise _unknown(self.marks[self.position])
        return term

    def product(self) -> Term:
        if sign := self.take("+", "-"):
            term = _value(self.product())
            return terms.negated(term) if sign == "-" else term
        term = self._adjacent()
        while operator := self.take(*_INFIX):
            negative = self.take("-")
            factors = self.factors()
            if operator == "/" and factors[1:]:
                raise Unreadable(
                    f"{factors[1].text} may be above or below the stroke; use \\frac or brackets"
                )
            other = _value(terms.product(factors, self.sizes))
            term = self._infix(_value(term), operator, terms.negated(other) if negative else other)
        return term

    def _adjacent(self) -> Term:
        return terms.product(self.factors(), self.sizes)

    def _infix(self, a: Term, operator: str, b: Term) -> Term:
        if operator == "/":
            return terms.divided(a, b)
        if (
            operator == "\\otimes"
            and (a.kind, b.kind) == (MATRIX, MATRIX)
            and min(a.level, b.level) >= terms.POWER
        ):
            return terms.call("kron", a, b, kind=MATRIX)
        if (a.kind, b.kind) == (VECTOR, VECTOR) and operator == "\\cdot":
            return terms.call("dot", a, b)
        if (
            (a.kind, b.kind) == (VECTOR, VECTOR)
            and operator in ("\\odot", "\\circ")
            and "@" not in a.text + b.text
        ):
            return Term(f"{a.at(terms.PRODUCT)}*{b.at(terms.POWER)}", VECTOR, terms.PRODUCT)
        if operator in ("\\cdot", "\\times", "*"):
            return terms.multiplied(a, b, self.sizes)
        raise Unreadable(f"{operator} between {a.text} and {b.text} is not understood")

    def starts_factor(self) -> bool:
        return self.peek() not in ("", "+", "-", ",", *_INFIX)

    def factors(self) -> list[Term]:
        found = [self.factor()]
        while self.starts_factor():
            mark = self.marks[self.position]
            numeric = mark.text == "\\frac" and all(len(a) == 1 and a[0].is_number for a in mark.args)
            if found[-1].is_numeral and (numeric or (mark.is_number and not mark.font)):
                raise Unreadable(
                    f"{found[-1].text} {shown([mark])} may be one number or a product; write \\cdot"
                )
            exponent = self.peek(1 + (self.peek(1) in ("+", "-")))
            if found[-1].is_numeral and mark.text in ("e", "E") and exponent.isdecimal():
                raise Unreadable(f"{found[-1].text}{mark.text} may begin a power of ten; write 10^")
            found.append(self.factor())
        if found[1:] and any(factor.text in ("0", "1") for factor in found):
            raise Unreadable(
                "a 0 or a 1 beside another factor may end or begin a formula; write \\cdot or \\quad"
            )
        return list(map(_value, found)) if found[1:] else found

    def factor(self) -> Term:
        term = self._atom()
        while True:
            if first := self.peek() * (self.peek() in ("^", "_")):
                # The order of the two scripts does not show in print.
                below, above = self.scripts()
                if term.kind == MATRIX and below and above and (first, shown(above)) != ("_", "2"):
                    raise symbols.entry_or_power(term.text)
                term = term if below is None else self._subscripted(term, below)
                term = term if above is None else self.powered(term, above)
            elif self.take("\\!"):
                if self.peek() == "\\!":
                    raise Unreadable("a double factorial cannot be stated")
                term = terms.call("factorial", terms.need(term, "a factorial", NUMBER))
            else:
                return term

    def _subscripted(self, term: Term, script: Marks) -> Term:
        if shown(script) == "+" and term.kind in (NUMBER, VECTOR):
            return terms.call("max", term, "0", kind=term.kind)
        return symbols.entry(self, term, script)

    def powered(self, base: Term, exponent: Marks) -> Term:
        text, base = shown(exponent), _value(base)
        inverse = text.startswith("-") and text[1:] in ("T", "\\top")
        if text.removeprefix("-") == "\\top" or (text.removeprefix("-") == "T" and base.kind != NUMBER):
            rival = "T" in self.glossary.declarations or "T" in self.bound
            italic = text.endswith("T") and not exponent[-1].font
            if rival and italic and base.kind == MATRIX and len(set(self.sizes(base))) == 1:
                raise Unreadable(
                    f"{base.text}^T may be a transpose or a power, as T is declared; write ^\\top"
                )
            return terms.transposed(terms.raised(base, Term("-1")) if inverse else base)
        if text == "T" and (exponent[0].font or (base.level == terms.PRODUCT and ".T @ " in base.text)):
            raise Unreadable(f"({base.text})^T may be a power, or the transpose of a number")
        if text in ("\\dagger", "+") and base.kind == MATRIX:
            return terms.call("pinv", base, kind=MATRIX)
        if text == "\\odot2" and base.kind == VECTOR:
            return terms.raised(base, Term("2"))
        if symbols.is_decoration(exponent) and (not exponent[1:] or base.text.isidentifier()):
            raise Unreadable(f"the superscript {text} on {base.text} is no power; declare the whole symbol")
        return terms.raised(base, self.read(exponent))

    def _atom(self) -> Term:
        if not self.peek():
            raise Unreadable("an operand is missing")
        mark = self.marks[self.position]
        if mark.text in PAIRS:
            return self._bracket(mark.text, self.bracketed())
        if found := symbol_at(self.marks, self.position):
            symbol, self.position = found
            return self._symbol(symbol)
        self.position += 1
        word = mark.text[1:]
        if mark.is_number:
            return self._numeral(mark)
        if mark.text == "\\frac":
            if self.peek() == "^" and shown(self.marks[self.position].args[0]) not in ("\\top", "T"):
                raise Unreadable("the power may be of the fraction or of its numerator; add brackets")
            return binders.derivative(self, *mark.args) or terms.divided(*map(self.read, mark.args))
        if mark.text == "\\binom":
            return terms.call("binomial", *(terms.need(self.read(a), "\\binom", NUMBER) for a in mark.args))
        if mark.text == "\\sqrt":
            return self._root(*mark.args)
        if mark.text in ("\\sum", "\\prod"):
            return binders.ranged(self, mark.text, *self.scripts())
        if reader := {"int": binders.integral, "lim": binders.limit, "nabla": operators.gradient}.get(word):
            return reader(self)
        if word in operators.WORDS:
            below, above = self.scripts()
            if term := operators.named(self, Symbol(mark, below=below, above=above)):
                return term
        if mark.text == "\\begin table":
            return self._table(mark)
        raise _unknown(mark)

    def _symbol(self, symbol: Symbol) -> Term:
        # A blackboard E is a mean even beside a declared E, and \lambda_{\min}(A) is no entry of \lambda.
        spectral = shown(symbol.below or ()).lstrip("\\") in ("min", "max") and self.peek() == "("
        own = self.glossary.name_of(replace(symbol, above=None)) is not None
        first = symbol.font == "bb" or (spectral and not own)
        term = operators.named(self, symbol) if first else None
        if spectral and own and symbol.letter.text in ("\\lambda", "\\sigma"):
            inside = self.marks[self.position + 1 : closing(self.marks, self.position)]
            if self.read(inside).kind == MATRIX:
                raise Unreadable(
                    f"{symbol} is declared, so this may be a product or a function of the matrix"
                )
        return (
            term
            or symbols.declared(self, symbol)
            or operators.named(self, symbol)
            or symbols.usual(self, symbol)
        )

    def _numeral(self, mark: Mark) -> Term:
        if mark.font not in ("bold", "bb"):
            return Term(mark.text)
        below = self.script("_")
        if mark.text == "0":
            return Term("0")
        conditional = any(m.text in (*RELATIONS, "\\in") for m in below or ())
        if mark.text == "1" and (conditional or (below is None and self.peek() in ("(", "[", "\\{"))):
            return operators.indicator(self, below)
        if mark.text != "1":
            return Term(mark.text)
        return Term(f"tabulate(1, (one, {UNSIZED if below is None else self.read(below).text}))", VECTOR)

    def _root(self, inside: Marks, order: Marks) -> Term:
        term = terms.need(self.read(inside), "a root", NUMBER, VECTOR, MATRIX)
        if not order:
            return terms.call("sqrtm" if term.kind == MATRIX else "sqrt", term, kind=term.kind)
        return terms.raised(terms.need(term, "a root", NUMBER), terms.divided(Term("1"), self.read(order)))

    def _bracket(self, bracket: str, inside: Marks) -> Term:
        if bracket == "\\langle":
            return self._inner_product(split(inside, ",")[0])
        doubled = (
            bracket == "\\lvert"
            and inside
            and inside[0].text == bracket
            and closing(inside, 0) == len(inside) - 1
        )
        if bracket == "\\lVert" or doubled:
            return self._norm(self.read(inside[1:-1] if doubled else inside))
        term = self.read(inside)
        if name := {"\\lvert": "abs", "\\lfloor": "floor", "\\lceil": "ceiling"}.get(bracket):
            return terms.call(name, terms.need(term, f"{bracket} ... {PAIRS[bracket]}", NUMBER))
        lone = len(inside) == 1 and inside[0].is_letter and self.peek() not in ("^", "_")
        if lone and bracket != "(" and term.kind == NUMBER:
            raise Unreadable(f"{bracket}{term.text}{PAIRS[bracket]} may be a whole or a fractional part")
        return Term(f"({term.text})", term.kind) if term.is_numeral else term

    def _inner_product(self, pieces: list[Marks]) -> Term:
        if len(pieces) != 2:
            raise Unreadable("an inner product has two arguments")
        a, b = terms.fitted(self.read(pieces[0]), self.read(pieces[1]), self.sizes)
        below = self.script("_")
        if a.kind != b.kind or (a.kind == NUMBER and "0" not in (a.text, b.text)):
            raise Unreadable(f"the inner product is of a {a.kind} and a {b.kind}")
        if a.kind == MATRIX and shown(below or ()) in ("", "F"):
            return terms.call("trace", terms.multiplied(terms.transposed(a), b, self.sizes))
        if below is not None and shown(below) != "2":
            b = terms.multiplied(
                terms.need(self.read(below), "a weighted inner product", MATRIX), b, self.sizes
            )
        return terms.call("dot", terms.need(a, "an inner product", VECTOR), b)

    def _norm(self, term: Term) -> Term:
        terms.need(term, "a norm", VECTOR, ROW, MATRIX)
        below, above = self.scripts()
        text = shown(below or ())
        if text.startswith("\\ell_"):
            below = below[1].args[0] if below and len(below) == 2 else below
            text = shown(below or ())
        weighted = text == "F" and term.kind != MATRIX and "F" in self.glossary.declarations
        if term.kind == MATRIX and text not in _MATRIX_NORMS:
            raise Unreadable(f"which norm of the matrix {term.text} is meant? Write the subscript 2, F or *")
        if term.kind == MATRIX or (text in _VECTOR_NORMS and not weighted):
            norm = terms.call((_MATRIX_NORMS if term.kind == MATRIX else _VECTOR_NORMS)[text], term)
        elif text == "*":
            raise Unreadable("a dual norm cannot be stated")
        elif (weight := self.read(below or ())).kind == MATRIX:
            norm = terms.call("sqrt", terms.product([terms.transposed(term), weight, term], self.sizes))
        elif letters(below or ()) - _EXPONENTS:
            raise Unreadable(
                f"the subscript {text} of the norm may be an index or a weight; name an exponent p"
            )
        else:
            norm = terms.call("norm", term, terms.need(weight, "the subscript of a norm", NUMBER))
        return norm if above is None else self.powered(norm, above)

    def _table(self, mark: Mark) -> Term:
        rows = [split(row, "&")[0] for row in split(mark.args[0], [BREAK])[0] if row]
        if "cases" in mark.note:
            return terms.call("Piecewise", *map(self._case, rows))
        entries = [[terms.need(self.read(cell), "an entry", NUMBER).text for cell in row] for row in rows]
        if all(len(row) == 1 for row in entries):
            term = Term(f"[{', '.join(row[0] for row in entries)}]", VECTOR)
        elif len(entries) == 1:
            term = Term(f"[{', '.join(entries[0])}].T", ROW)
        else:
            listed = ", ".join(f"[{', '.join(row)}]" for row in entries)
            term = Term(f"Matrix([{listed}])", MATRIX)
        return terms.call("det", term) if mark.note.startswith("v") else term

    def _case(self, cells: list[Marks]) -> str:
        if len(cells) != 2:
            raise Unreadable("each case needs a value and a condition")
        value, rest = (cell[:-1] if cell and cell[-1].text in ",.;" else cell for cell in cells)
        words = (rest[0].note if rest[0].text == PROSE else rest[0].text).strip(" .,") if rest else ""
        if words in ("otherwise", "else") and not rest[1:]:
            condition = "True"
        elif words in ("if $", "for $") and not rest[1:]:
            condition = self.condition(rest[0].args[0])
        else:
            condition = self.condition(rest[1:] if words in ("if", "for", "when") else rest)
        return f"({terms.need(self.read(value), 'a case', NUMBER).text}, {condition})"


def _require_sound(marks: Marks) -> None:
    if fault := next((mark for mark in marks if mark.text == FAULT), None):
        raise Unreadable(fault.note)


def _value(term: Term) -> Term:
    if term.kind not in _VALUES:
        raise Unreadable(f"{term.text} is a {term.kind}, and stands here as a value")
    return term


def _unknown(mark: Mark) -> Unreadable:
    if mark.text == PROSE:
        return Unreadable(f"the text “{mark.note}” stands inside the formula")
    if mark.text in _UNSTATED:
        return Unreadable(f"{_UNSTATED[mark.text]} cannot be stated")
    if mark.text[1:].isalpha() and not mark.args:
        return Unreadable(f"{mark.text} is not understood; if it is a macro, name its file with --macros")
    return Unreadable(f"{shown([mark])} is not understood here")
