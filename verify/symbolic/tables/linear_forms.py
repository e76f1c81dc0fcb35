"""A function of a random vector x of any size, as a function of a few scalars: linear forms, and |x|."""

from __future__ import annotations

from typing import NamedTuple

from verify.language.operators import OPERATORS
from verify.language.rewrite import core, rebuild
from verify.language.tree import Expr, all_of, eq, node, total, truth
from verify.symbolic.entries.entries import Expansion
from verify.symbolic.tables.integrands import ONE, ZERO, NotTabled, Setting

# A form is the inner product with an array, or the entry at some indices.
Form = Expr | tuple[Expr, ...]


class Summand(NamedTuple):
    """A scalar times a fixed array, or if ``random`` times x, to which ``array`` is applied unless None."""

    scale: Expr
    array: Expr | None
    random: bool


class LinearForms:
    """``variables`` names each form met. ``length`` stands for |x|."""

    def __init__(self, setting: Setting, x: Expr, covariance: Expr | None = None) -> None:
        self.setting, self.x, self.covariance = setting, x, covariance
        self.variables: dict[Form, Expr] = {}
        self.length = setting.fresh()
        self._scalars: dict[Expr, Expr] = {}

    def _moves(self, e: Expr) -> bool:
        return self.x.value in e.free

    def _variable(self, form: Form) -> Expr:
        if form not in self.variables:
            self.variables[form] = self.setting.fresh()
        return self.variables[form]

    def vector(self, form: Form) -> Expr:
        if isinstance(form, Expr):
            return form
        if len(form) > 1:
            raise NotTabled("an entry of a matrix")
        i = self.setting.fresh()
        return node("tabulate", i, self.x.shape[0], node("piecewise", 1, eq(i, form[0]), 0, truth(True)))

    def applied(self, form: Form, array: Expr) -> Expr:
        value = node("dot", form, array) if isinstance(form, Expr) else node("entry", array, *form)
        return core(Expansion().written(value)) if "array" in value.ops else value

    def inner(self, a: Form, b: Form) -> Expr:
        """The covariance of two forms."""
        if isinstance(a, tuple) and isinstance(b, tuple):
            if self.covariance is not None:
                return self.applied(a + b, self.covariance)
            same = all_of(eq(i, j) for i, j in zip(a, b, strict=True))
            if a == b or self.setting.holds(node("not", same)):
                return ONE if a == b else ZERO
            return node("piecewise", 1, same, 0, truth(True))
        form, array = (a, self.vector(b)) if isinstance(b, Expr) else (b, self.vector(a))
        value = self.applied(form, array if self.covariance is None else self.covariance @ array)
        return next((c for c in (ONE, ZERO) if self.setting.holds(eq(value, c))), value)

    def summands(self, e: Expr) -> list[Summand]:
        self.setting.spend(1)
        if not self._moves(e):
            return [Summand(ONE, self.setting.defined(e), False)]
        match e.op, e.args:
            case "var", _:
                return [Summand(ONE, None, True)]
            case "add" | "sub", (a, b):
                return self.summands(a) + self.summands(b if e.op == "add" else -b)
            case "neg", (a,):
                return [s._replace(scale=-s.scale) for s in self.summands(a)]
            case "mul" | "div", (a, b):
                a, b = (a, b) if a.shape else (b, a)
                return [s._replace(scale=node(e.op, s.scale, self.scalar(b))) for s in self.summands(a)]
            case "matmul", (a, b) if a.op == "outer" and len(b.shape) == 1:
                return self.summands(node("dot", a.args[1], b) * a.args[0])
            case "matmul", (a, b) if len(a.shape) == 2 and len(b.shape) == 1 and not self._moves(a):
                self.setting.defined(a)
                return [s._replace(array=a if s.array is None else a @ s.array) for s in self.summands(b)]
            case "matmul", (a, b) if len(a.shape) == 1 and len(b.shape) == 2 and not self._moves(b):
                return self.summands(b.T @ a)
        raise NotTabled(f"{e.op} of a random array")

    def scalar(self, e: Expr) -> Expr:
        """A scalar or a condition, which is defined exactly where the result is, given the needs."""
        if e not in self._scalars:
            self._scalars[e] = self._scalar(e) if self._moves(e) else e
        return self._scalars[e]

    def _scalar(self, e: Expr) -> Expr:
        self.setting.spend(1)
        match e.op, e.args:
            case "dot" | "matmul", (a, b):
                return total(self._dot(s, t) for s in self.summands(a) for t in self.summands(b))
            case "add" | "sub", (a, b) if (left := self._linear(a)) and (right := self._linear(b)):
                # One form in place of two, which may leave a function of a single variable.
                if left[0] is right[0]:
                    return left[0] * self._variable(node(e.op, left[1], right[1]))
                return self._variable(node(e.op, left[0] * left[1], right[0] * right[1]))
            case "fro", (a,):
                return self.length if a is self.x else node("sqrt", self.scalar(node("dot", a, a)))
            case "pow", (a, k) if a.op == "fro" and k.op == "num" and k.value % 2 == 0 and k.value > 0:
                return self.scalar(node("dot", a.args[0], a.args[0])) ** (k.value / 2)
            case "entry", (a, *indices) if not any(map(self._moves, indices)):
                self.setting.defined(node("entry", node("zeros", *a.shape), *indices))
                return total(self._entry(s, tuple(indices)) for s in self.summands(a))
        if OPERATORS[e.op].binds or any(a.shape for a in e.args if self._moves(a)):
            raise NotTabled(f"{e.op} of a random array")
        return rebuild(e, [self.scalar(a) for a in e.args])

    def _linear(self, e: Expr) -> tuple[Expr, Expr] | None:
        """For an inner product of x with a fixed array: a fixed scale, and the array."""
        for a, b in (e.args, e.args[::-1]) if e.op == "dot" else ():
            if not self._moves(a) and b is self.x:
                return ONE, self.setting.defined(a)
            if not self._moves(a) and b.op == "mul" and b.args[1] is self.x and not self._moves(b.args[0]):
                return self.setting.defined(b.args[0]), self.setting.defined(a)
        return None

    def _entry(self, s: Summand, indices: tuple[Expr, ...]) -> Expr:
        if s.array is None:
            return s.scale * self._variable(indices)
        if not s.random:
            return s.scale * node("entry", s.array, *indices)
        j = self.setting.fresh()
        row = node("tabulate", j, self.x.shape[0], node("entry", s.array, *indices, j))
        return s.scale * self._variable(row)

    def _dot(self, s: Summand, t: Summand) -> Expr:
        s, t = (t, s) if s.random else (s, t)
        if s.array is None and t.array is None:
            value = self.length**2
        elif s.array is not None and not s.random:
            if t.array is not None and not t.random:
                value = node("dot", s.array, t.array)
            else:
                value = self._variable(s.array if t.array is None else t.array.T @ s.array)
        else:
            raise NotTabled("a quadratic form")
        return s.scale * t.scale * value
