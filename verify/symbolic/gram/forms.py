"""Combinations of unknown vectors, and of their inner products, with parameters for coefficients."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import cached_property

from flint import fmpq_mpoly_ctx

from verify.language.errors import TooCostly
from verify.language.logic import normal
from verify.language.statement import Statement
from verify.language.tree import Expr, le, node
from verify.symbolic.scalars.field import Algebra, Ratio, coefficients
from verify.symbolic.scalars.signs import Signs

MAX_PARAMETERS = 15
# The unknowns that are multiplied: none, one vector or number, or two vectors.
Key = tuple[int, ...]


class Form:
    """A vector or a number. ``@`` is the inner product of vectors, and a ratio stands for a constant."""

    def __init__(self, terms: Iterable[tuple[Key, Ratio]] = ()) -> None:
        self.terms: dict[Key, Ratio] = {}
        for key, c in terms:
            total = self.terms.pop(key) + c if key in self.terms else c
            if not total.top.is_zero():
                self.terms[key] = total

    def __add__(self, other: Form) -> Form:
        return Form([*self.terms.items(), *other.terms.items()])

    def __neg__(self) -> Form:
        return Form((key, -c) for key, c in self.terms.items())

    def __sub__(self, other: Form) -> Form:
        shared = {key for key, c in other.terms.items() if self.terms.get(key) == c}
        taken = ((key, -c) for key, c in other.terms.items() if key not in shared)
        return Form([*(term for term in self.terms.items() if term[0] not in shared), *taken])

    def __matmul__(self, other: Form) -> Form:
        pairs = ((i + j, a * b) for i, a in self.terms.items() for j, b in other.terms.items())
        return Form((tuple(sorted(key)), c) for key, c in pairs)

    def __mul__(self, other: Form | int) -> Form:
        """A product in which one side is a constant."""
        if isinstance(other, int):
            return Form((key, Ratio(c.top * other, c.bottom)) for key, c in self.terms.items())
        return self @ other

    __rmul__ = __mul__

    def __truediv__(self, other: Form | int) -> Form:
        """By a constant that is not zero."""
        if isinstance(other, int):
            return Form((key, Ratio(c.top / other, c.bottom)) for key, c in self.terms.items())
        return Form((key, c / other.terms[()]) for key, c in self.terms.items())


class Parameters(Algebra):
    """The field of coefficients, at the admissible points of a goal.

    ``values`` are known values of variables. A power is taken apart down to a multiple of the ``origin``.
    ``unfolded`` gives a term of a sequence by the one before it, and ``needs`` gathers side conditions.
    """

    def __init__(self, goal: Statement, values: Mapping[str, Expr], origin: Expr | None) -> None:
        super().__init__()
        self.ring = fmpq_mpoly_ctx.get(("x", MAX_PARAMETERS), "degrevlex")
        self.goal, self.values, self.origin = goal, values, origin
        self.needs: dict[Expr, None] = {}
        self.unfolded: Callable[[Expr], Expr | None] = lambda _: None

    @cached_property
    def signs(self) -> Signs:
        return Signs(self.goal)

    def atom(self, e: Expr) -> Ratio:
        if len(self.atoms) == MAX_PARAMETERS and e not in self.atoms:
            raise TooCostly(f"the limit of {MAX_PARAMETERS} parameters")
        return super().atom(e)

    def need(self, *conditions: Expr) -> None:
        self.needs.update(dict.fromkeys(conditions))

    def whole(self, e: Expr) -> int | None:
        """The value of an expression that is a constant integer."""
        value = self.form(e).constant()
        return int(value) if value is not None and value.denominator == 1 else None

    def branch(self, e: Expr) -> Expr | None:
        """The case of a piecewise expression that always applies."""
        for value, test in zip(e.args[::2], e.args[1::2], strict=True):
            if self.signs.holds(normal(test)):
                self.need(node("defined", test))
                return value
            if not self.signs.holds(normal(test, negated=True)):
                break
            self.need(node("defined", test))
        return None

    def _form(self, e: Expr) -> Ratio:
        if e.op == "var" and e.value in self.values:
            return self.form(self.values[e.value])
        other = self.branch(e) if e.op == "piecewise" else self.unfolded(e)
        if other is not None:
            return self.form(other)
        if e.op == "pow" and self.origin is not None and self.whole(e.args[1]) is None:
            for multiple in (1, 2, 4):
                early = multiple * self.origin
                if (steps := self.whole(e.args[1] - early) or 0) > 0:
                    self.need(node("is_integer", early), le(0, early))
                    return self.form(e.args[0] ** early) * self.form(e.args[0]) ** steps
        return super()._form(e)

    def vanishes(self, ratio: Ratio, below: int | None = None) -> bool:
        """Whether a ratio is zero, given that the square of a square root is its argument."""
        for index in reversed(range(len(self.atoms) if below is None else below)):
            if self.atoms[index].op == "sqrt" and ratio.top.degrees()[index] > 1:
                square, halves = self.form(self.atoms[index].args[0]), [self.number(Fraction(0))] * 2
                for k, c in enumerate(coefficients(ratio.top, index)):
                    halves[k % 2] += Ratio.whole(c) * square ** (k // 2)
                return all(self.vanishes(half, index) for half in halves)
        return bool(ratio.top.is_zero())
