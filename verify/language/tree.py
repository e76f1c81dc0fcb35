"""The expression tree. Every statement is lowered to it, and nothing is simplified on the way.

Nodes are interned: two nodes are the same object exactly when they are the same tree, so ``is``,
``==`` and hashing are structural and take constant time. Use :func:`eq` to state an equation.

>>> x = var("x")
>>> lt(x / x, 2).args[0].op
'div'
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, Literal, TypeAlias
from weakref import WeakValueDictionary

Kind: TypeAlias = Literal["number", "truth", "domain", "law", "function"]
Shape: TypeAlias = "tuple[Expr, ...]"
Args: TypeAlias = "tuple[Expr, ...]"
Operand: TypeAlias = "Expr | int | Fraction"

_interned: WeakValueDictionary[Hashable, Expr] = WeakValueDictionary()


class Expr:
    """An operator applied to arguments. Build one with :func:`node`.

    ``value`` is the operator's plain datum, such as a rational or a name. ``shape`` is ``()``, ``(n,)``
    or ``(m, n)``; for a domain or a law it is that of its members. ``free`` holds the names of the free
    variables, sizes included. ``ops`` holds every operator that occurs. ``size`` counts the nodes of the
    tree written out, which can be far more than are stored. ``plain`` says that there is no notation to
    remove, constant to fold or lambda to apply.
    """

    __slots__ = (
        "__weakref__",
        "args",
        "depth",
        "free",
        "kind",
        "op",
        "ops",
        "plain",
        "shape",
        "size",
        "value",
    )
    op: str
    args: tuple[Expr, ...]
    value: Any
    kind: Kind
    shape: Shape
    free: frozenset[str]
    ops: frozenset[str]
    depth: int
    size: int
    plain: bool

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.op, self.args, self.value)

    def __bool__(self) -> bool:
        raise TypeError("an expression has no Python truth value; evaluate it, or test `is None`")

    def __repr__(self) -> str:
        if self.op in ("num", "var", "fvar"):
            return str(self.value) if self.op != "num" else _ratio(self.value)
        if self.size > 300:
            return f"{self.op}(...)"
        datum = "" if self.value is None else f"[{self.value}]"
        return f"{self.op}{datum}({', '.join(map(repr, self.args))})" if self.args else self.op

    def __add__(self, other: Operand) -> Expr:
        return node("add", self, other)

    def __radd__(self, other: Operand) -> Expr:
        return node("add", other, self)

    def __sub__(self, other: Operand) -> Expr:
        return node("sub", self, other)

    def __rsub__(self, other: Operand) -> Expr:
        return node("sub", other, self)

    def __mul__(self, other: Operand) -> Expr:
        return node("mul", self, other)

    def __rmul__(self, other: Operand) -> Expr:
        return node("mul", other, self)

    def __truediv__(self, other: Operand) -> Expr:
        return node("div", self, other)

    def __rtruediv__(self, other: Operand) -> Expr:
        return node("div", other, self)

    def __pow__(self, other: Operand) -> Expr:
        return node("mpow" if self.shape else "pow", self, other)

    def __rpow__(self, other: Operand) -> Expr:
        return node("pow", other, self)

    def __neg__(self) -> Expr:
        return node("neg", self)

    def __matmul__(self, other: Expr) -> Expr:
        return node("matmul", self, other)

    @property
    def T(self) -> Expr:
        return node("transpose", self)


@dataclass(frozen=True)
class Operator:
    """``needs`` lists conditions under which the operator is defined, given that its arguments are.

    They are also necessary unless ``sharp`` is false. ``opaque`` marks an operator whose definedness is
    a question of analysis, such as convergence, which only the operator ``defined`` can state.
    ``of_functions`` marks a domain or a law whose members are functions. With ``states``, any number of
    further variables is bound, each with one argument outside and one body.
    """

    typed: Callable[[Args, Any], tuple[Kind, Shape]]
    needs: Callable[..., list[Expr]] | None = None
    sharp: bool = True
    opaque: bool = False
    binds: int = 0
    bodies: int = 0
    means: Callable[[Args, Any], Expr] | None = None
    of_functions: bool = False
    states: bool = False

    def split(self, args: Args) -> tuple[Args, Args, Args]:
        """The bound variables, the arguments outside their scope, and those inside it."""
        more = (len(args) - 3) // 3 if self.states else 0
        begin, end = self.binds + more, len(args) - self.bodies - more
        return args[:begin], args[begin:end], args[end:]


# Filled by ``operators`` and by the modules of records, whose own rules build nodes.
OPERATORS: dict[str, Operator] = {}


# The same few nodes are built and dropped over and over, so the latest are kept alive.
@lru_cache(maxsize=50_000, typed=True)
def node(op: str, *operands: Operand, value: Any = None) -> Expr:
    """Apply an operator of the table. Raises ``ShapeError`` if the arguments do not fit it."""
    args = tuple([a if type(a) is Expr else num(a) for a in operands])
    key = (op, args, value)
    known = _interned.get(key)
    if known is not None:
        return known
    operator = OPERATORS[op]
    e = Expr()
    e.op, e.args, e.value = key
    e.kind, e.shape = operator.typed(args, value)
    free = frozenset([value] if op in ("var", "fvar") else ())
    ops, depth, size = frozenset([op]), 0, 1
    for a in args:
        free, ops = _union(free, a.free), _union(ops, a.ops)
        depth, size = max(depth, a.depth), size + a.size
    if operator.binds:
        bound, outside, inside = operator.split(args)
        scoped = frozenset().union(*(a.free for a in inside)) - {v.value for v in bound}
        free = scoped.union(*(n.free for v in bound for n in v.args), *(a.free for a in outside))
    e.free, e.ops, e.depth, e.size = free, ops, depth + 1, size
    reducible = operator.means or (args and ops <= {op, "num"}) or (op == "call" and args[0].op == "lambda")
    e.plain = not reducible and all(a.plain for a in args)
    _interned[key] = e
    return e


def _union(a: frozenset[str], b: frozenset[str]) -> frozenset[str]:
    """One of the two if that will do, so that most nodes share their sets."""
    return a if b <= a else b if a <= b else a | b


def _ratio(value: Fraction) -> str:
    # Through Decimal, because str refuses very long integers.
    return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}".removesuffix("/1")


def _restore(op: str, args: tuple[Expr, ...], value: Any) -> Expr:
    return node(op, *args, value=value)


@lru_cache(maxsize=4096, typed=True)
def num(value: int | Fraction) -> Expr:
    if isinstance(value, bool) or not isinstance(value, int | Fraction):
        raise TypeError(f"a constant must be an int or a Fraction, not {value!r}")
    return node("num", value=Fraction(value))


def var(name: str, *shape: Operand) -> Expr:
    return node("var", *shape, value=name)


def truth(holds: bool) -> Expr:
    return node("true" if holds else "false")


def eq(left: Operand, right: Operand) -> Expr:
    return node("eq", left, right)


def ne(left: Operand, right: Operand) -> Expr:
    return node("ne", left, right)


def lt(left: Operand, right: Operand) -> Expr:
    return node("lt", left, right)


def le(left: Operand, right: Operand) -> Expr:
    return node("le", left, right)


def negation(claim: Expr) -> Expr:
    return node("not", claim)


def implies(premise: Expr, claim: Expr) -> Expr:
    return node("or", negation(premise), claim)


def all_of(parts: Iterable[Expr]) -> Expr:
    return _joined("and", list(parts), truth(True))


def any_of(parts: Iterable[Expr]) -> Expr:
    return _joined("or", list(parts), truth(False))


def _joined(op: str, parts: list[Expr], empty: Expr) -> Expr:
    return node(op, *parts) if len(parts) > 1 else parts[0] if parts else empty


def total(terms: Iterable[Expr]) -> Expr:
    """The sum of the terms, as a balanced tree so that a long one stays shallow."""
    return _balanced("add", list(terms), num(0))


def product(factors: Iterable[Expr]) -> Expr:
    return _balanced("mul", list(factors), num(1))


def _balanced(op: str, parts: list[Expr], empty: Expr) -> Expr:
    if len(parts) <= 1:
        return parts[0] if parts else empty
    middle = (len(parts) + 1) // 2
    return node(op, _balanced(op, parts[:middle], empty), _balanced(op, parts[middle:], empty))


def walk(*roots: Expr) -> Iterator[Expr]:
    """Each distinct subexpression once, arguments before the node that uses them, binders entered."""
    seen: set[Expr] = set()
    stack: list[tuple[Expr | None, Iterator[Expr]]] = [(None, iter(roots))]
    while stack:
        for e in stack[-1][1]:
            if e not in seen:
                seen.add(e)
                stack.append((e, iter(e.args)))
                break
        else:
            if (done := stack.pop()[0]) is not None:
                yield done


def rational(e: Expr) -> Fraction | None:
    """The value of a small constant built by field operations and integer powers, or None."""
    if e.op == "num":
        value: Fraction = e.value
        return value
    if e.size > 64 or not e.ops <= {"num", "add", "sub", "mul", "div", "neg", "pow"}:
        return None
    values = [v for a in e.args if (v := rational(a)) is not None]
    if len(values) < len(e.args):
        return None
    match e.op, values:
        case "neg", [a]:
            return -a
        case "add", [a, b]:
            return a + b
        case "sub", [a, b]:
            return a - b
        case "mul", [a, b]:
            return a * b
        case "div", [a, b] if b:
            return a / b
        case "pow", [a, b] if b.denominator == 1 and (a or b >= 0):
            bits = a.numerator.bit_length() + a.denominator.bit_length()
            return a ** int(b) if bits * abs(b) <= 20_000 else None
    return None


def integer(e: Expr) -> int | None:
    """The value of a small integer constant, or None."""
    value = rational(e)
    return int(value) if value is not None and value.denominator == 1 else None


def infinity(e: Expr) -> int:
    """1 for ``oo``, -1 for ``-oo`` and 0 for anything else."""
    return 1 if e.op == "oo" else -infinity(e.args[0]) if e.op == "neg" else 0
