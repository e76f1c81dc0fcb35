"""Trees as text in the claim language, with no more parentheses than the meaning needs.

>>> from verify.language.tree import var
>>> x = var("x")
>>> to_text(-(x + 1) ** 2 / 10**30)
'-(x + 1)**2/10**30'
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction

from verify.language.classes import CLASSES
from verify.language.domains import DOMAINS
from verify.language.means import averaged
from verify.language.operators import OPERATORS
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, walk
from verify.notation import construct
from verify.notation.binding import APPROACHES, VARYING
from verify.notation.text.calls import FUNCTIONS
from verify.notation.text.syntax import RESERVED

LAMBDA, OR, AND, NOT, RELATION, SUM, PRODUCT, SIGN, POWER, ATOM = range(10)
Printed = tuple[str, int]

_LONGEST = 1_000_000
_INFIX = {
    "add": (" + ", SUM), "sub": (" - ", SUM), "mul": ("*", PRODUCT), "div": ("/", PRODUCT),
    "matmul": (" @ ", PRODUCT),
}  # fmt: skip
_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_NAMES = {
    "largest": "max", "smallest": "min", "true": "True", "false": "False", "sum": "Sum", "product": "Product",
    "integral": "Integral", "limit": "Limit", "diverges": "Limit", "expect": "E", "piecewise": "Piecewise",
    "tabulate2": "tabulate", "array": "Matrix",
    "gradient": "diff", "polygamma_of": "polygamma",
    "norm_p": "norm", "binomial_law": "binomial", **{op: domain.word for op, domain in DOMAINS.items()},
}  # fmt: skip


def to_text(e: Expr, declared: Mapping[str, Expr] | None = None) -> str:
    """Text that reads back with the same meaning, beside these domains or, without them, beside any.

    A named quantity is written as its definition, and one that only a simulator knows by its name, which
    does not read back. Nor does a part beyond a million characters, which is cut to ``...``.
    """
    parts = list(walk(e))
    shadowed = "pi" in (declared or ()) or any(p.op in ("var", "fvar") and p.value == "pi" for p in parts)
    doubtful = {part for part in parts if part.op in APPROACHES and _may_be_integer(part, parts, declared)}
    done: dict[Expr, Printed] = {}
    for part in parts:
        printed = ("acos(-1)", ATOM) if part.op == "pi" and shadowed else _print(part, done, part in doubtful)
        done[part] = printed if len(printed[0]) <= _LONGEST else ("...", ATOM)
    return done[e][0]


def _may_be_integer(limit: Expr, parts: list[Expr], declared: Mapping[str, Expr] | None) -> bool:
    """Whether what surrounds a limit could make a reader take its variable for an integer."""
    name = limit.args[0].value
    binders = (p for p in parts if p.op not in VARYING and limit.args[0] in OPERATORS[p.op].split(p.args)[0])
    if (
        declared is None
        or (name in declared and declared[name].op == "integers")
        or any(True for _ in binders)
    ):
        return True
    sequences = [name for name, domain in declared.items() if domain.op == "sequences"]
    return construct.counts(name, limit.args[2:], sequences)


def check_names(statement: Statement) -> None:
    """Refuse a function that hides a built-in which the statement needs in order to be printed."""
    roots = [*statement.domains.values(), *statement.formulas]
    scopes = [(statement.variable(name), statement.ops) for name in statement.domains]
    scopes += [(e.args[0], e.args[2].ops) for e in walk(*roots) if e.op in ("forall", "exists")]
    for f, ops in scopes:
        if f.op == "fvar" and f.value in FUNCTIONS and any(_NAMES.get(op, op) == f.value for op in ops):
            raise ShapeError(f"the claim uses the built-in {f.value} beside its own; rename its own")


def digits(n: int) -> str:
    """The decimal digits of an integer of any length."""
    return str(Decimal(n))


def terminating(value: Fraction) -> str | None:
    """A nonnegative rational as a decimal, if that has at most 40 places."""
    scaled = value * 10**40
    if scaled.denominator != 1:
        return None
    text = digits(scaled.numerator).rjust(41, "0")
    return f"{text[:-40]}.{text[-40:]}".rstrip("0").rstrip(".")


def split_tens(n: int) -> tuple[str, int]:
    """A positive integer as digits and a power of ten. The power is 0 unless it saves many zeros."""
    text = digits(n)
    head = text.rstrip("0")
    return (head, len(text) - len(head)) if head and len(text) - len(head) >= 9 else (text, 0)


def _natural(n: int) -> Printed:
    head, tens = split_tens(n)
    if not tens:
        return head, ATOM
    return (f"10**{tens}", POWER) if head == "1" else (f"{head}*10**{tens}", PRODUCT)


def _at(printed: Printed, level: int) -> str:
    return printed[0] if printed[1] >= level else f"({printed[0]})"


def _number(value: Fraction) -> Printed:
    if value < 0:
        text, level = _number(-value)
        return f"-{text}", min(level, SIGN)
    if value.denominator == 1:
        return _natural(value.numerator)
    ratio = f"{_natural(value.numerator)[0]}/{_at(_natural(value.denominator), POWER)}"
    decimal = terminating(value) if value.denominator > 16 else None
    return (decimal, ATOM) if decimal and len(decimal) < len(ratio) else (ratio, PRODUCT)


def _quoted(text: str) -> str:
    return f"'{text}'" if '"' in text else f'"{text}"'


def _label(name: str) -> str:
    """The name of a measured quantity, in quotation marks if it could pass for part of a formula."""
    plain = (name.rstrip("'").isidentifier() and name not in RESERVED) or "\\" in name
    return name if plain else json.dumps(name)


def is_chain(e: Expr) -> bool:
    """Whether a conjunction is a chain of comparisons, such as ``a < b <= c``."""
    return (
        e.op == "and"
        and all(a.op in _RELATIONS for a in e.args)
        and all(a.args[1] is b.args[0] for a, b in zip(e.args, e.args[1:], strict=False))
    )


def _print(e: Expr, done: dict[Expr, Printed], doubtful: bool) -> Printed:
    op, args = e.op, [done[a] for a in e.args]
    if op in _INFIX:
        symbol, level = _INFIX[op]
        return _at(args[0], level) + symbol + _at(args[1], level + 1), level
    if op in ("eq", "ne") and any(map(infinity, e.args)):
        # A bare limit beside oo would read as a claim that it diverges.
        sides = (_at(done[a], SUM) + " + 0" * (a.op == "limit") for a in e.args)
        return f" {_RELATIONS[op]} ".join(sides), RELATION
    if op in _RELATIONS or is_chain(e):
        links = e.args if op == "and" else (e,)
        rest = (f" {_RELATIONS[link.op]} {_at(done[link.args[1]], SUM)}" for link in links)
        return _at(done[links[0].args[0]], SUM) + "".join(rest), RELATION
    match op:
        case "num":
            return _number(e.value)
        case "quantity":
            return args[0]
        case "neg":
            return "-" + _at(args[0], SIGN), SIGN
        case "pow" | "mpow":
            return f"{_at(args[0], ATOM)}**{_at(args[1], SIGN)}", POWER
        case "and" | "or":
            level = AND if op == "and" else OR
            return f" {op} ".join(_at(a, level + 1) for a in args), level
        case "not" if e.args[0].op == "diverges":
            return " != ".join(args[0][0].rsplit(" == ", 1)), RELATION
        case "not":
            return "not " + _at(args[0], NOT), NOT
        case "lambda":
            return f"{args[0][0]} -> {args[1][0]}", LAMBDA
        case "limit" | "diverges" | "bigO" | "littleo" | "asymptotic":
            return _approach(e, done, doubtful)
    return _atom(e, done), ATOM


def _approach(e: Expr, done: dict[Expr, Printed], doubtful: bool) -> Printed:
    (x, point, *bodies), (option, whole) = e.args, e.value
    if infinity(point):
        counts = construct.counts(x.value, bodies)
        option = "integer" if whole and not counts else "real" if not whole and (counts or doubtful) else ""
    falls = e.op == "diverges" and bodies[0].op == "neg"
    texts = [done[a][0] for a in (*(bodies[0].args if falls else bodies), x, point)]
    text = f"{_NAMES.get(e.op, e.op)}({', '.join(texts + [_quoted(option)] * bool(option))})"
    return (f"{text} == {'-' * falls}oo", RELATION) if e.op == "diverges" else (text, ATOM)


def _atom(e: Expr, done: dict[Expr, Printed]) -> str:
    args = [done[a] for a in e.args]
    op, texts = e.op, [text for text, _ in args]
    name = _NAMES.get(op, op)
    match op:
        case "var" | "fvar":
            return str(e.value)
        case "transpose":
            return f"{_at(args[0], ATOM)}.T"
        case "entry" | "term":
            return f"{_at(args[0], ATOM)}[{', '.join(texts[1:])}]"
        case "array" if len(e.value) == 1:
            return f"[{', '.join(texts)}]"
        case "array":
            rows = [", ".join(texts[i : i + e.value[1]]) for i in range(0, len(texts), e.value[1])]
            return f"Matrix([[{'], ['.join(rows)}]])"
        case "reals" | "integers":
            if infinity(e.args[0]) < 0 < infinity(e.args[1]):
                return op[:-1]
            return f"{op[:-1]} {'(['[e.value[0]]}{texts[0]}, {texts[1]}{')]'[e.value[1]]}"
        case "call" if e.args[0].op == "lambda":
            return f"iterate({texts[0]}, {texts[1]}, 1)"
        case "call" | "image":
            name, texts = texts[0], texts[1:]
        case "piecewise":
            texts = [f"({a}, {b})" for a, b in zip(texts[::2], texts[1::2], strict=True)]
        case "sum" | "product" | "integral" | "root" | "inf" | "sup":
            texts = [texts[3], f"({', '.join(texts[:3])})"]
        case "diff" | "gradient":
            at = texts[0] if e.args[0] is e.args[1] else f"({texts[0]}, {texts[1]})"
            texts = [texts[2], at, *[str(e.value)] * (e.value not in (1, None))]
        case "forall" | "exists":
            texts[1] = _quoted(texts[1])
        case "expect":
            laws, body = averaged(e)
            texts = [done[body][0], *(f"({x.value}, {_quoted(done[law][0])})" for x, law in laws)]
        case "tabulate" | "tabulate2":
            rank = len(e.shape)
            texts = [texts[-1], *(f"({texts[i]}, {texts[rank + i]})" for i in range(rank))]
        case "system":
            count = len(texts) // 3 - 1
            states, (t, *starts, first, last), steps = texts[:count], texts[count:-count], texts[-count:]
            rows = [f"({', '.join(row)})" for row in zip(states, starts, steps, strict=True)]
            texts = [states[e.value], f"({t}, {first}, {last})", *rows]
        case "belongs_to":
            texts[1] = _quoted(texts[1])
        case _ if op in CLASSES:
            points = done[e.shape[0]][0] if len(e.shape) == 1 else texts[0]
            texts = [points, *texts[1:], *filter(None, [e.value])]
        case "polygamma":
            texts = [str(e.value), *texts]
        case "rounds_to" | "printed_as":
            texts.append(f'"{e.value}"')
        case "measured":
            name, texts = _label(e.value[0]), texts[e.value[1] :]
    return f"{name}({', '.join(texts)})" if texts else name
