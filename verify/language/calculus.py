"""Symbolic derivatives that stay honest about kinks and jumps."""

from __future__ import annotations

from fractions import Fraction
from functools import cache

from verify.language.definedness import SEE_UNDEFINED, conditions
from verify.language.errors import NoDerivative
from verify.language.functions import FUNCTIONS
from verify.language.rewrite import fresh, rebuild, substitute
from verify.language.tree import (
    Expr,
    all_of,
    any_of,
    eq,
    infinity,
    lt,
    ne,
    node,
    num,
    rational,
    total,
    truth,
    var,
    walk,
)

# Each is continuous on the set where it is defined. So is a power, unless the exponent moves at base 0.
CONTINUOUS = frozenset(["var", "add", "sub", "mul", "div", "neg", "pow", "polygamma", "min", "max"]).union(
    name for name, f in FUNCTIONS.items() if f.continuous
)


def derivative(e: Expr, name: str, order: int = 1) -> Expr:
    """The derivative of a core expression in a scalar variable.

    Wherever ``e`` and the results up to this order are all defined, ``e`` is that often differentiable
    (within the set where it is defined) and the result is its derivative. The result is undefined at a
    kink or a jump, and may be at a smooth point too, such as ``x*abs(x)`` at 0. It can be defined at an edge
    of that set, where the operator ``diff`` is not: for the value of a ``diff``, use ``expand_derivatives``.
    """
    for _ in range(order):
        e = _Differentiator(name).of(e)
    return e


def partials(gradient: Expr) -> Expr:
    """A ``gradient`` as the table of the derivatives along each entry."""
    w, point, body = gradient.args
    taken = gradient.free | body.free
    s, *indices = (fresh(var(stem), taken) for stem in "sijkl")
    cell, other = indices[: len(w.shape)], indices[2 : 2 + len(w.shape)]
    table = "tabulate2" if w.shape[1:] else "tabulate"
    unit = node("piecewise", 1, all_of(map(eq, cell, other)), 0, truth(True))
    moved = substitute(body, {w.value: point + s * node(table, *other, *point.shape, unit)})
    return node(table, *cell, *point.shape, node("diff", s, 0, moved, value=1))


def continuity(e: Expr, name: str) -> list[Expr] | None:
    """Conditions under which ``e`` is continuous in a variable, within the set where it is defined.

    None if it may jump whatever holds.
    """
    moving = [part for part in walk(e) if name in part.free]
    if any(part.op not in CONTINUOUS or part.shape for part in moving):
        return None
    bases = (part.args[0] for part in moving if part.op == "pow" and name in part.args[1].free)
    return [lt(0, base) for base in bases if not (rational(base) or 0) > 0]


def _atoms(test: Expr) -> list[Expr]:
    """The conditions that connectives join into this one."""
    return [c for a in test.args for c in _atoms(a)] if test.op in ("and", "or", "not", "iff") else [test]


def _zero(e: Expr) -> bool:
    return e.op == "zeros" or (e.op == "num" and e.value == 0)


def _plus(a: Expr, b: Expr) -> Expr:
    if a.op == b.op == "num":
        return num(a.value + b.value)
    return b if _zero(a) else a if _zero(b) else a + b


def _minus(a: Expr, b: Expr) -> Expr:
    return _plus(a, num(-b.value)) if b.op == "num" else a if _zero(b) else -b if _zero(a) else a - b


def _times(a: Expr, b: Expr) -> Expr:
    if a.op == b.op == "num":
        return num(a.value * b.value)
    return b if a is num(1) else a if b is num(1) else a * b


class _Differentiator:
    """With ``interior``, a result is defined only where the expression is defined on both sides too."""

    def __init__(self, name: str, *, interior: bool = False) -> None:
        self.name, self.interior = name, interior
        self.done: dict[Expr, Expr] = {}

    def of(self, e: Expr) -> Expr:
        if self.name not in e.free:
            return node("zeros", *e.shape) if e.shape else num(0)
        if e not in self.done:
            if any(self.name in size.free for size in e.shape):
                raise NoDerivative("a size")
            self.done[e] = self._rule(e)
        return self.done[e]

    def _moves(self, e: Expr) -> bool:
        return self.name in e.free

    def _may_end(self, e: Expr) -> bool:
        return self.interior and any(map(self._moves, conditions(e)))

    def _rule(self, e: Expr) -> Expr:
        d, args = self.of, e.args
        match e.op:
            case "var":
                return num(1)
            case "add":
                return _plus(d(args[0]), d(args[1]))
            case "sub":
                return _minus(d(args[0]), d(args[1]))
            case "neg" | "transpose" | "trace" | "diag":
                return node(e.op, d(args[0]))
            case "array":
                return node("array", *map(d, args), value=e.value)
            case "entry" if not any(map(self._moves, args[1:])):
                return node("entry", d(args[0]), *args[1:])
            case "mul" | "matmul" | "dot" | "outer":
                a, b = args
                times = _times if e.op == "mul" else lambda u, v: node(e.op, u, v)
                if not (self._moves(a) and self._moves(b)):
                    return times(d(a), b) if self._moves(a) else times(a, d(b))
                return _plus(times(d(a), b), times(a, d(b)))
            case "div":
                a, b = args
                if not self._moves(b):
                    return d(a) / b
                return (_times(d(a), b) - _times(a, d(b)) if self._moves(a) else -_times(a, d(b))) / b**2
            case "pow" if args[0].op == "fro" and args[1] is num(2):
                return 2 * node("dot", args[0].args[0], d(args[0].args[0]))
            case "pow":
                return self._power(e, *args)
            case "min" | "max":
                a, b = args
                if_less, if_greater = (a, b) if e.op == "min" else (b, a)
                chosen = node("piecewise", d(if_less), lt(a, b), d(if_greater), lt(b, a))
                # The argument that is not chosen must not jump past the other, or cease to be defined.
                doubtful = [
                    d(side) for side in args if continuity(side, self.name) != [] or self._may_end(side)
                ]
                return chosen + 0 * total(doubtful) if doubtful else chosen
            case "piecewise":
                return self._piecewise(e)
            case "fro":
                return node("dot", args[0], d(args[0])) / e
            case "inv":
                return -(e @ d(args[0]) @ e)
            case "det":
                return e * node("trace", node("inv", args[0]) @ d(args[0]))
            case "sum" if not any(self._moves(end) or infinity(end) for end in args[1:3]):
                return node("sum", *args[:3], d(args[3]))
            case "tabulate" | "tabulate2":
                return node(e.op, *args[:-1], d(args[-1]))
            case "gradient":
                return d(partials(e)) + 0 * d(args[1]) if self._may_end(args[1]) else d(partials(e))
            case "polygamma_of" if not self._moves(args[0]):
                return _times(node(e.op, args[0] + 1, args[1]), d(args[1]))
            case "diff" if "call" in args[2].ops and self.name not in args[2].free - {args[0].value}:
                return _times(node("diff", *args, value=e.value + 1), d(args[1]))
            case "diff":
                return d(expand_derivatives(e, strict=True))
            case "call" if not args[1].shape:
                z = fresh(var("z"), e.free)
                return _times(node("diff", z, args[1], node("call", args[0], z), value=1), d(args[1]))
            case "polygamma":
                return _times(node("polygamma", *args, value=e.value + 1), d(args[0]))
        if e.op not in FUNCTIONS or e.shape:
            raise NoDerivative(e.op)
        return _times(FUNCTIONS[e.op].derivative(args[0], e), d(args[0]))

    def _power(self, e: Expr, base: Expr, exponent: Expr) -> Expr:
        if self._moves(exponent):
            rate = _times(self.of(exponent), node("log", base))
            return e * (rate + exponent * self.of(base) / base if self._moves(base) else rate)
        k = rational(exponent)
        if k in (0, 1):
            return _times(num(k), self.of(base))
        if k is None:
            slope = exponent * base ** (exponent - 1)
        else:
            slope = k * (base if k == 2 else base ** Fraction(k - 1))
        if self.interior and (k is None or (k > 1 and k.denominator != 1)):
            slope = node(
                "piecewise", slope, any_of([lt(0, base), *[node("is_integer", exponent)] * (k is None)])
            )
        return _times(slope, self.of(base))

    def _piecewise(self, e: Expr) -> Expr:
        """Each branch's derivative, where no comparison that chooses the branch is about to flip."""
        steady = []
        for part in dict.fromkeys(c for test in e.args[1::2] for c in _atoms(test)):
            if not self._moves(part):
                continue
            if part.op not in ("lt", "le", "eq", "ne") or part.args[0].shape:
                raise NoDerivative(part.op)
            # A differentiable gap is continuous, so one that is not zero keeps its sign nearby.
            gap = part.args[0] - part.args[1]
            steady.append(ne(gap + 0 * self.of(gap), 0))
        branches = [self.of(a) if i % 2 == 0 else a for i, a in enumerate(e.args)]
        inner = node("piecewise", *branches)
        return node("piecewise", inner, all_of(steady)) if steady else inner


def expand_derivatives(e: Expr, *, strict: bool = False) -> Expr:
    """``e`` with each ``diff`` worked out. Wherever the result is defined, ``e`` is too and equals it.

    A derivative that the table cannot take is left as it is, or with ``strict`` raises. One under
    ``defined`` or ``root``, or in a domain of sequences, is always left.
    """

    def change(part: Expr) -> Expr:
        if part.op != "diff":
            return part
        x, point, body = part.args
        try:
            if "call" in body.ops:
                raise NoDerivative("a function variable")
            chain = [body]
            for _ in range(part.value):
                chain.append(derivative(chain[-1], x.value))
        except NoDerivative:
            if strict:
                raise
            return part
        # A derivative needs the one before it, or the function, on both sides of the point.
        inside = map(_Differentiator(x.value, interior=True).of, chain[:-1])
        guards = [f for f in inside if f not in chain]
        *lower, value = (substitute(f, {x.value: point}) for f in (*guards, *chain))
        # A term times 0 changes no value, and keeps the result undefined wherever that term is.
        for f in lower:
            value = value + 0 * f if conditions(f) else value
        return value * (1 + 0 * point) if conditions(point) else value

    @cache
    def visit(part: Expr) -> Expr:
        # A derivative may exist, and be zero, where the table's formula is undefined.
        if part.op in (*SEE_UNDEFINED, "root") or "diff" not in part.ops:
            return part
        return change(rebuild(part, [visit(a) for a in part.args]))

    return visit(e)
