"""Trees as text in the claim language, with no more parentheses than the meaning needs.

>>> from verify.language.tree import var
>>> x = var("x")
>>> to_text(-(x + 1) ** 2 / 10**30)
'-(x + 1)**2/10**30'
"""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction

from verify.language.means import averaged
from verify.language.tree import Expr, infinity, walk
from verify.notation import construct
from verify.notation.text.calls import DOMAINS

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
    "integral": "Integral", "limit": "Limit", "diverges": "Limit",
    **{op: word for word, (op, _) in DOMAINS.items()},
}  # fmt: skip


def to_text(e: Expr) -> str:
    """Text that reads back with the same meaning.

    A named quantity is written as its definition, and one that only a simulator knows by its name, which
    does not read back. Nor does a part beyond a million characters, which is cut to ``...``.
    """
    parts = list(walk(e))
    shadowed = any(part.op in ("var", "fvar") and part.value == "pi" for part in parts)
    done: dict[Expr, Printed] = {}
    for part in parts:
        printed = ("acos(-1)", ATOM) if part.op == "pi" and shadowed else _print(part, done)
        done[part] = printed if len(printed[0]) <= _LONGEST else ("...", ATOM)
    return done[e][0]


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


def is_chain(e: Expr) -> bool:
    """Whether a conjunction is a chain of comparisons, such as ``a < b <= c``."""
    return (
        e.op == "and"
        and all(a.op in _RELATIONS for a in e.args)
        and all(a.args[1] is b.args[0] for a, b in zip(e.args, e.args[1:], strict=False))
    )


def _print(e: Expr, done: dict[Expr, Printed]) -> Printed:
    op, args = e.op, [done[a] for a in e.args]
    if op in _INFIX:
        symbol, level = _INFIX[op]
        return _at(args[0], level) + symbol + _at(args[1], level + 1), level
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
        case "not":
            return "not " + _at(args[0], NOT), NOT
        case "lambda":
            return f"{args[0][0]} -> {args[1][0]}", LAMBDA
        case "diverges":
            return f"{_atom(e, done)} == oo", RELATION
    return _atom(e, done), ATOM


def _atom(e: Expr, done: dict[Expr, Printed]) -> str:
    args = [done[a] for a in e.args]
    op, texts = e.op, [text for text, _ in args]
    name = _NAMES.get(op, op)
    match op:
        case "var" | "fvar":
            return str(e.value)
        case "transpose":
            return f"{_at(args[0], ATOM)}.T"
        case "entry":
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
        case "call":
            name, texts = texts[0], texts[1:]
        case "piecewise":
            name, texts = "Piecewise", [f"({a}, {b})" for a, b in zip(texts[::2], texts[1::2], strict=True)]
        case "sum" | "product" | "integral" | "root":
            texts = [texts[3], f"({', '.join(texts[:3])})"]
        case "diff":
            at = texts[0] if e.args[0] is e.args[1] else f"({texts[0]}, {texts[1]})"
            texts = [texts[2], at, *[str(e.value)] * (e.value != 1)]
        case "limit" | "diverges" | "bigO" | "littleo" | "asymptotic":
            option, whole = e.value
            if infinity(e.args[1]):
                differs = whole != construct.counts(e.args[0].value, e.args[2:])
                option = ("integer" if whole else "real") if differs else ""
            texts = [*texts[2:], *texts[:2], *[f'"{option}"'] * bool(option)]
        case "forall" | "exists":
            texts[1] = _quoted(texts[1])
        case "expect":
            laws, body = averaged(e)
            name, texts = "E", [done[body][0], *(f"({x.value}, {_quoted(done[law][0])})" for x, law in laws)]
        case "tabulate" | "tabulate2":
            rank = len(e.shape)
            name, texts = "tabulate", [texts[-1], *(f"({texts[i]}, {texts[rank + i]})" for i in range(rank))]
        case "polygamma":
            texts = [str(e.value), *texts]
        case "rounds_to" | "printed_as":
            texts.append(f'"{e.value}"')
        case "measured":
            name, texts = e.value[0], texts[e.value[1] :]
    return f"{name}({', '.join(texts)})" if texts else name
