"""A field in which function values are rewritten by listed instances of the identities.

Everything here holds at the admissible points of a goal where the given expressions are defined. Equal forms
mean equal values. Unequal forms mean nothing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias

from flint import fmpq_mpoly

from verify.language.definedness import conditions, consequences, needs
from verify.language.errors import Undecided
from verify.language.functions import FUNCTIONS
from verify.language.logic import normal
from verify.language.rewrite import core, unguarded
from verify.language.statement import Statement
from verify.language.tree import Expr, node
from verify.symbolic.scalars.field import Algebra, Ratio, generators
from verify.symbolic.scalars.identities import HALF, IDENTITIES
from verify.symbolic.scalars.signs import FIELD, Signs

Instances: TypeAlias = Sequence[tuple[str, Sequence[Expr]]]  # names in a table, each with its scalars

# The operators that have identities.
LAWFUL = frozenset([*FUNCTIONS, "pow", "min", "max", "polygamma", "binomial"])
MAX_ROUNDS = 500


class Rewriting(Algebra):
    """The forms are right if the ``conditions`` hold, which are those that signs do not settle.

    An instance serves those after it. One whose left side is a product joins the ``relations``, which are
    monomials, each with a polynomial that equals it.
    """

    def __init__(self, goal: Statement, *about: Expr, instances: Instances = ()) -> None:
        super().__init__()
        self.signs = Signs(goal, [c for e in about for c in consequences(e)])
        self.zero, self.one = self.number(0), self.number(1)
        self.relations: list[tuple[fmpq_mpoly, fmpq_mpoly]] = []
        self.conditions: list[Expr] = []
        self._values: dict[tuple[str, object], list[tuple[list[Ratio], Ratio]]] = defaultdict(list)
        self._defined = {part for e in (*about, *goal.hypotheses) if instances for part in unguarded(e)}
        for name, scalars in instances:
            self._learn(name, scalars)

    def _learn(self, name: str, scalars: Sequence[Expr]) -> None:
        try:
            left, right, *needed = IDENTITIES[name](*scalars)
        except (KeyError, TypeError) as error:
            raise Undecided("no such identity") from error
        # The left side is then defined wherever a value with equal arguments is, and a product everywhere.
        self._define(*scalars, *left.args)
        self._need(needed)
        if left.op == "mul":
            self.relate(self.form(left), self.form(right))
        else:
            found = [*map(self.form, left.args)], self.form(right)
            self._values[left.op, left.value].append(found)

    def _need(self, listed: list[Expr]) -> None:
        self.conditions += (c for c in map(core, listed) if not self.signs.holds(normal(c)))

    def _define(self, *expressions: Expr) -> None:
        for e in (e for e in expressions if e not in self._defined):
            self._defined.add(e)
            strict = e.op in FIELD or e.op in LAWFUL
            self._define(*e.args if strict else ())
            self._need(needs(e) if strict else conditions(e))

    def relate(self, left: Ratio, right: Ratio) -> None:
        monomial = len(left.top) == 1 and not left.top.is_constant() and left.top.leading_coefficient() == 1
        if monomial and left.bottom == right.bottom and (left.top, right.top) not in self.relations:
            self.relations.append((left.top, right.top))

    def _remainder(self, p: fmpq_mpoly) -> fmpq_mpoly:
        for _ in range(MAX_ROUNDS):
            before = p
            for monomial, value in reversed(self.relations):
                quotient, rest = divmod(p, monomial)
                if not quotient.is_zero():
                    p = (Ratio.whole(quotient) * Ratio.whole(value)).top + rest
            if p == before:
                break
        return p

    def reduced(self, ratio: Ratio) -> Ratio:
        if not self.relations:
            return ratio
        top, bottom = ratio.top, self._remainder(ratio.bottom)
        for monomial, _ in reversed(self.relations):
            first, *others = generators(monomial)
            x = self.ring.gen(first)
            if not others and divmod(bottom, x)[1].is_zero():
                # An atom that divides a denominator is not zero.
                top, bottom = top * (monomial / x), self._remainder(bottom * (monomial / x))
        return Ratio.of(self._remainder(top), bottom)

    def _same(self, x: Ratio, y: Ratio) -> bool:
        return x == y or (bool(self.relations) and self._remainder((x - y).top).is_zero())

    def is_zero(self, e: Expr) -> bool:
        return self._same(self.form(e), self.zero)

    def atom(self, e: Expr) -> Ratio:
        e = e.args[0] ** HALF if e.op == "sqrt" else e
        for arguments, value in self._values.get((e.op, e.value), ()):
            if all(map(self._same, arguments, map(self.form, e.args))):
                return value
        return super().atom(node("sqrt", e.args[0]) if e.op == "pow" and e.args[1] is HALF else e)

    def _form(self, e: Expr) -> Ratio:
        if e.op == "piecewise":
            for value, test in zip(e.args[::2], e.args[1::2], strict=True):
                if self.signs.holds(normal(test)):
                    return self.form(value)
                if not self.signs.holds(normal(test, negated=True)):
                    break
        elif e.op == "call" and not e.args[1].shape:
            return self.atom(node("call", e.args[0], self.simplified(e.args[1])))
        return self.reduced(super()._form(e))
