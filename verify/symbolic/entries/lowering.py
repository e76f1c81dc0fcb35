"""Operators on arrays of any size, in terms of entries and of sums over them.

Each formula is defined and right wherever the operator is.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial, reduce

from verify.language.rewrite import core, fresh, substitute
from verify.language.shapes import same_size, smaller_side
from verify.language.tree import Expr, eq, ne, node, num, rational, total, truth, var

ZERO, ONE = num(0), num(1)


def times(a: Expr, b: Expr) -> Expr:
    return ZERO if ZERO in (a, b) else b if a is ONE else a if b is ONE else a * b


def added(terms: Iterable[Expr]) -> Expr:
    return total(t for t in terms if t is not ZERO)


def minus(a: Expr, b: Expr) -> Expr:
    return a if b is ZERO else -b if a is ZERO else a - b


def where(condition: Expr, value: Expr = ONE) -> Expr:
    """The value where the condition holds, and 0 elsewhere."""
    return node("piecewise", value, condition, 0, truth(True))


# What a function of matrices does to each entry on the diagonal of a diagonal one.
ON_DIAGONAL: dict[str, Callable[..., Expr]] = {
    "inv": lambda x: 1 / x,
    "pinv": lambda x: where(ne(x, 0), 1 / x),
    "polar": partial(node, "sign"),
    "sqrtm": partial(node, "sqrt"),
    "mpow": partial(node, "pow"),
    "expm": partial(node, "exp"),
    "logm": partial(node, "log"),
}


class Lowering:
    """A subclass may know more of entries, of sums, and of which matrices are diagonal."""

    most_factors = 4

    def at(self, a: Expr, *cell: Expr) -> Expr:
        """An entry of an array. A scalar or a condition is the same in every cell."""
        return node("entry", a, *cell) if a.shape else a

    def over(self, size: Expr, term: Callable[[Expr], Expr], *within: Expr) -> Expr:
        """A sum over the indices of a size. The term is free in no more than is ``within``."""
        k = fresh(var("k"), frozenset().union(*(e.free for e in within)))
        return node("sum", k, 0, core(size - 1), term(k))

    def is_diagonal(self, a: Expr) -> bool:
        """Whether the form of a square matrix shows that it is diagonal."""
        if len(a.shape) != 2 or not same_size(*a.shape):
            return False
        keeps = ("add", "sub", "mul", "div", "neg", "abs", "sign", "transpose", "matmul", *ON_DIAGONAL)
        inherited = a.op in keeps and all(self.is_diagonal(b) for b in a.args if b.shape)
        return inherited or a.op in ("diag", "eye", "zeros")

    def lowered(self, e: Expr) -> Expr | None:
        """One step from a number that depends on arrays toward their entries, if there is one."""
        if not e.args or not e.args[0].shape or e.args[0].kind != "number":
            return None
        a, b, at = e.args[0], e.args[-1], self.at

        def paired(*cell: Expr) -> Expr:
            if len(cell) == len(a.shape):
                return times(at(a, *cell), at(b, *cell))
            return self.over(a.shape[len(cell)], partial(paired, *cell), e, *cell)

        match e.op:
            case "entry":
                return self.entry(*e.args)
            case "trace":
                return self.over(a.shape[0], lambda k: at(a, k, k), e)
            case "dot" | "matmul" if not e.shape:
                return paired()
            case "fro":
                return node("sqrt", node("dot", a, a))
            case "nuclear" if self.is_diagonal(a):
                return self.over(smaller_side(a), lambda k: node("abs", at(a, k, k)), e)
            case "rank" if self.is_diagonal(a):
                return self.over(smaller_side(a), lambda k: where(ne(at(a, k, k), 0)), e)
            case "opnorm" | "eigmax" if self.is_diagonal(a):
                return node("largest", node("diag", node("abs", a) if e.op == "opnorm" else a))
            case "eigmin" if self.is_diagonal(a):
                return -node("largest", -node("diag", a))
        return None

    def entry(self, a: Expr, *cell: Expr) -> Expr | None:
        """An entry of an array, in terms of those of its arguments."""
        args, i, j, at = a.args, cell[0], cell[-1], self.at
        delta = ONE if i is j else ZERO if i.op == j.op == "num" else where(eq(i, j))
        match a.op:
            case "zeros" | "eye":
                return delta if a.op == "eye" else ZERO
            case "add" | "sub" | "mul":
                x, y = (at(b, *cell) for b in args)
                return added([x, y]) if a.op == "add" else minus(x, y) if a.op == "sub" else times(x, y)
            case "div" | "neg" | "abs" | "sign" | "piecewise":
                parts = [at(b, *cell) for b in args]
                return ZERO if parts[0] is ZERO and a.op != "piecewise" else node(a.op, *parts)
            case "transpose":
                return at(args[0], j, i)
            case "outer":
                return times(at(args[0], i), at(args[1], j))
            case "diag":
                return times(delta, at(args[0], i)) if cell[1:] else at(args[0], i, i)
            case "matmul":
                (p, q), row, column = args, [i] * (len(args[0].shape) - 1), [j] * (len(args[1].shape) - 1)
                return self.over(q.shape[0], lambda k: times(at(p, *row, k), at(q, k, *column)), a, *cell)
            case "tabulate" | "tabulate2":
                return at(core(substitute(args[-1], {x.value: k for x, k in zip(args, cell, strict=False)})))
            case "sum":
                k = fresh(var("k"), a.free.union(i.free, j.free))
                return node(
                    "sum", k, *args[1:3], node("entry", substitute(args[3], {args[0].value: k}), *cell)
                )
            case op if op in ON_DIAGONAL and self.is_diagonal(args[0]):
                rest = (core(at(x)) for x in args[1:])
                return ZERO if delta is ZERO else times(delta, ON_DIAGONAL[op](at(args[0], i, i), *rest))
            case "mpow" if (r := rational(core(at(args[1])))) is not None and r.denominator <= 2:
                base = args[0] if r.denominator == 1 else node("sqrtm", args[0])
                if abs(r.numerator) <= self.most_factors:
                    factors = [base if r > 0 else node("inv", base)] * abs(r.numerator)
                    return at(reduce(Expr.__matmul__, factors), *cell) if r else delta
        return None
