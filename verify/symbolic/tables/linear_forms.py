"""A function of a random vector x of any size, as a function of a few scalars: linear forms, and |x|."""

from __future__ import annotations

from verify.language.operators import OPERATORS
from verify.language.rewrite import core, rebuild
from verify.language.tree import Expr, Shape, all_of, eq, node, product, total, truth
from verify.symbolic.entries.entries import Expansion
from verify.symbolic.tables.integrands import ONE, ZERO, NotTabled, Setting
from verify.symbolic.tables.wick import Term, Word, factors, unit, words

# A form is the inner product with an array, or the entry at some indices.
Form = Expr | tuple[Expr, ...]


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
        return unit(self.setting, self.x.shape[0], form[0])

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

    def terms(self, e: Expr) -> list[Term]:
        """Those of an array or of an inner product, with scales that are in the variables."""
        return words(self.setting, self.x, e, lambda part: None if part is e else Term((self.scalar(part),)))

    def array(self, word: Word, shape: Shape) -> Expr:
        """What a word multiplies out to."""
        probe = self.setting.fresh(*shape)
        return product(factors(((probe, True), *word), probe))

    def scalar(self, e: Expr) -> Expr:
        """A scalar or a condition, which is defined exactly where the result is, given the needs."""
        if e not in self._scalars:
            self._scalars[e] = self._scalar(e) if self._moves(e) else e
        return self._scalars[e]

    def _scalar(self, e: Expr) -> Expr:
        self.setting.spend(1)
        match e.op, e.args:
            case "dot" | "matmul" | "trace", _:
                return total(product([*t.scales, *map(self._trace, t.traces)]) for t in self.terms(e))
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
                return total(
                    product([*t.scales, self._entry(t.word, a, tuple(indices))]) for t in self.terms(a)
                )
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

    def _entry(self, word: Word, like: Expr, indices: tuple[Expr, ...]) -> Expr:
        if word == ((self.x, False),):
            return self._variable(indices)
        if all(a is not self.x for a, _ in word):
            return node("entry", self.array(word, like.shape), *indices)
        if len(indices) > 1:
            raise NotTabled("an entry of a product of matrices")
        return self._trace(((unit(self.setting, like.shape[0], indices[0]), True), *word))

    def _trace(self, word: Word) -> Expr:
        count = sum(a is self.x for a, _ in word)
        if count == len(word) == 2 and word[0][1] != word[1][1]:
            return self.length**2
        if count > 1:
            raise NotTabled("a quadratic form")
        *scales, last = factors(word, self.x)
        return product([*scales, self._variable(last) if count else last])
