"""Text of the claim language with its type, and the arithmetic that papers write on it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from verify.notation.tex.tokens import Unreadable

NUMBER, VECTOR, ROW, MATRIX = "number", "vector", "row vector", "matrix"
SUM, PRODUCT, POWER, ATOM = range(4)
UNSIZED = "§"  # stands for the size of an identity matrix or a vector of ones, until a neighbour gives it
Sizes = Callable[["Term"], tuple[str, ...]]

_PRODUCTS = {
    (ROW, VECTOR): NUMBER, (VECTOR, ROW): MATRIX, (MATRIX, VECTOR): VECTOR, (ROW, MATRIX): ROW,
    (MATRIX, MATRIX): MATRIX,
}  # fmt: skip
COMPARISONS = {"=": "==", "\\ne": "!=", "<": "<", "\\le": "<=", ">": ">", "\\ge": ">="}
MATRIX_ORDERS = ("\\preceq", "\\succeq", "\\prec", "\\succ")
# The functions, by the word that a paper uses.
OF_NUMBERS = {
    **{name: name for name in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "erfc")},
    "ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "sgn": "sign", "sign": "sign",
}  # fmt: skip
OF_ARRAYS = {
    **{name: name for name in ("det", "rank", "diag", "vec", "trace", "polar", "cond")},
    "tr": "trace", "Tr": "trace", "Trace": "trace", "Diag": "diag", "Rank": "rank",
}  # fmt: skip


@dataclass(frozen=True)
class Term:
    """``level`` says how tightly the text binds."""

    text: str
    kind: str = NUMBER
    level: int = ATOM

    def at(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"

    @property
    def is_numeral(self) -> bool:
        return self.text.replace(".", "").isdecimal()


def call(name: str, *args: Term | str, kind: str = NUMBER) -> Term:
    return Term(f"{name}({', '.join(a if isinstance(a, str) else a.text for a in args)})", kind)


def need(term: Term, what: str, *kinds: str) -> Term:
    if term.kind not in kinds:
        raise Unreadable(f"{what} takes a {' or a '.join(kinds)}, but {term.text} is a {term.kind}")
    return term


def fitted(a: Term, b: Term, sizes: Sizes) -> tuple[Term, Term]:
    if NUMBER in (a.kind, b.kind) or (UNSIZED in a.text) == (UNSIZED in b.text):
        return a, b
    if UNSIZED in a.text:
        return replace(a, text=a.text.replace(UNSIZED, sizes(b)[0])), b
    return a, replace(b, text=b.text.replace(UNSIZED, sizes(a)[-1]))


def negated(a: Term) -> Term:
    return Term(f"-{a.at(PRODUCT)}", a.kind, SUM)


def added(a: Term, sign: str, b: Term, sizes: Sizes) -> Term:
    # As in Adam's sqrt(v) + eps. Elsewhere a number beside a vector is likelier to be a slip.
    on_entries = (a.kind, b.kind) == (VECTOR, NUMBER) and a.text.startswith("sqrt(")
    if a.kind != b.kind and not on_entries:
        raise Unreadable(f"{a.text} is a {a.kind} and {b.text} is a {b.kind}, so they cannot be added")
    a, b = fitted(a, b, sizes)
    return Term(f"{a.text} {sign} {b.at(PRODUCT)}", a.kind, SUM)


def multiplied(a: Term, b: Term, sizes: Sizes) -> Term:
    if NUMBER in (a.kind, b.kind):
        return Term(f"{a.at(PRODUCT)}*{b.at(POWER)}", b.kind if a.kind == NUMBER else a.kind, PRODUCT)
    if (a.kind, b.kind) not in _PRODUCTS:
        raise Unreadable(f"the {a.kind} {a.text} cannot be multiplied by the {b.kind} {b.text}")
    a, b = fitted(a, b, sizes)
    if (a.kind, b.kind) == (VECTOR, ROW):
        return call("outer", a, transposed(b), kind=MATRIX)
    return Term(f"{a.at(PRODUCT)} @ {b.at(POWER)}", _PRODUCTS[a.kind, b.kind], PRODUCT)


def product(factors: list[Term], sizes: Sizes) -> Term:
    """In ``x y^T z`` and ``x^T y A``, a row and the column after it make a number first."""
    stack: list[Term] = []
    for factor in factors:
        rows = [i for i, term in enumerate(stack) if term.kind == ROW]
        stack.append(factor)
        if factor.kind == VECTOR and rows:
            stack[rows[-1] :] = [_in_order(stack[rows[-1] :], sizes)]
    return _in_order(stack, sizes)


def _in_order(factors: list[Term], sizes: Sizes) -> Term:
    result = factors[0]
    for factor in factors[1:]:
        result = multiplied(result, factor, sizes)
    return result


def divided(a: Term, b: Term) -> Term:
    need(b, "a denominator", NUMBER, *[VECTOR] * (a.kind == VECTOR))
    return Term(f"{a.at(PRODUCT)}/{b.at(POWER)}", a.kind, PRODUCT)


def transposed(a: Term) -> Term:
    if a.kind == NUMBER:
        raise Unreadable(f"{a.text} is a number, which has no transpose")
    kind = {VECTOR: ROW, ROW: VECTOR}.get(a.kind, a.kind)
    if a.level == ATOM and a.text.endswith(".T"):
        return Term(a.text[:-2], kind)
    return Term(f"{a.at(ATOM)}.T", kind)


def raised(a: Term, b: Term) -> Term:
    need(b, "an exponent", NUMBER)
    if a.kind == MATRIX and b.text in ("-1", "1/2", "-1/2"):
        root = a if b.text == "-1" else call("sqrtm", a, kind=MATRIX)
        return root if b.text == "1/2" else call("inv", root, kind=MATRIX)
    if a.kind in (VECTOR, ROW) and (a.kind, b.text) != (VECTOR, "2"):
        raise Unreadable(
            f"{a.text} is a {a.kind}, so its superscript {b.text} is no power; declare the whole symbol"
        )
    return Term(f"{a.at(ATOM)}^{b.at(ATOM)}", a.kind, POWER)


def compared(a: Term, relation: str, b: Term, sizes: Sizes) -> str:
    a, b = fitted(a, b, sizes)
    if relation in MATRIX_ORDERS:
        low, high = (a, b) if relation.startswith("\\prec") else (b, a)
        gap = high if low.text == "0" else negated(low) if high.text == "0" else added(high, "-", low, sizes)
        need(gap, relation, MATRIX)
        return f"is_psd({gap.text})" + f" and eigmin({gap.text}) > 0" * (not relation.endswith("eq"))
    order = relation not in ("=", "\\ne")
    if order and MATRIX in (a.kind, b.kind):
        raise Unreadable(f"{relation} between matrices has two meanings; write \\preceq, or compare entries")
    if a.kind != b.kind and not any(side.text == "0" or (order and side.is_numeral) for side in (a, b)):
        raise Unreadable(f"one side is a {a.kind} and the other is a {b.kind}")
    return f"{a.text} {COMPARISONS[relation]} {b.text}"
