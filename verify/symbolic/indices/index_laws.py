"""A goal about entries and basic sums as one about scalars, and the laws that add facts to it.

A law gives no fact where its operands do not meet its conditions.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from verify.language.definedness import conditions
from verify.language.domains import interval
from verify.language.rewrite import core, substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, any_of, eq, le, lt, ne, node, truth
from verify.symbolic.indices.index_facts import IndexFacts, every_entry
from verify.symbolic.indices.index_forms import Poly, expression, is_total, written
from verify.symbolic.scalars.signs import NONNEGATIVE, POSITIVE


class Scalarised(IndexFacts):
    """``claim`` implies the conclusion. ``facts`` hold where that is defined. ``chosen`` indices are free."""

    def __init__(self, goal: Statement) -> None:
        super().__init__(goal, conditions(goal.conclusion))
        self.chosen: list[Expr] = []
        self.facts: dict[Expr, None] = {}
        self.met: dict[Expr, None] = {}
        whole = every_entry(goal.conclusion)
        claim = goal.conclusion if whole is None else self._anywhere(*whole)
        self.claim = None if claim is None else self.condition(claim)
        if self.claim is None or self.evident:
            return
        self._meet(self.claim)
        for h in self.hypotheses:
            if h.op == "ne" and h.args[0].shape:
                # Arrays that differ do so at some place.
                whole = every_entry(eq(*h.args))
                if whole is not None and (equal := self._anywhere(*whole)) is not None:
                    self._add(self.instances(ne(*equal.args), []))
            self._add(self.instances(h, []))

    @property
    def evident(self) -> bool:
        claim = self.claim
        return claim is not None and claim.op in ("eq", "le") and claim.args[0] is claim.args[1]

    def _anywhere(self, sizes: tuple[Expr, ...], at: Callable[..., Expr]) -> Expr | None:
        """A condition on a cell, at new indices that no sum will bind."""
        if not all(map(self.is_size, sizes)):
            return None
        for size in sizes:
            self.chosen.append(self.index(size, [i.value for i in self.chosen], "κ"))
        return at(*self.chosen[-len(sizes) :])

    def _meet(self, e: Expr) -> None:
        for a in (a for a in self.atoms(e) if a not in self.met):
            self.met[a] = None
            if a.op in ("nuclear", "opnorm", "rank") or self.is_nonnegative(a):
                self.facts[(lt if a in self.sums and self.sum_sign(a) == POSITIVE else le)(0, a)] = None

    def _add(self, facts: list[Expr]) -> list[Expr]:
        for fact in facts:
            self.facts[fact] = None
            self._meet(fact)
        return facts

    def cite(self, name: str, first: Expr, *others: Expr) -> list[Expr]:
        """Add the facts of a law. Only what has been met is sure to have a value."""
        scope = self.scalars | {i.value for i in self.chosen}
        indices = (e for e in others if e not in self.met)
        if first not in self.met and first not in self.hypotheses:
            return []
        if not all(
            i.kind == "number" and i.free <= scope and self.is_plain(i) and is_total(i) for i in indices
        ):
            return []
        return self._add(LAWS[name](self, first, *others))

    def statement(self) -> Statement:
        """A goal about scalars, whose hypotheses the true values of the atoms meet."""
        if self.claim is None or self.evident:
            return Statement((), (), truth(self.evident))
        facts = [*self.plain, *self.in_range(self.chosen), *map(self.abstract, self.facts)]
        conclusion = self.abstract(self.claim)
        names = sorted(all_of([conclusion, *facts]).free, key=lambda name: (name not in self.scalars, name))
        whole = {f.args[0].value for f in facts if f.op == "is_integer" and f.args[0].op == "var"}
        variables = tuple((name, interval(integers=name in whole)) for name in names)
        return Statement(variables, tuple(dict.fromkeys(map(core, facts))), conclusion).core()

    def is_nonnegative(self, a: Expr) -> bool:
        """Whether it is a basic sum whose terms are never negative."""
        return a in self.sums and self.sum_sign(a) <= NONNEGATIVE

    def terms(self, *sums: Expr) -> list[Poly]:
        """The general terms of basic sums over the same indices, and none if they are anything else."""
        alike = all(a in self.sums and self.sums[a][0] == self.sums[sums[0]][0] for a in sums)
        return [{self.sums[a][1]: Fraction(1)} for a in sums if alike]


def _instance(reader: Scalarised, hypothesis: Expr, *indices: Expr) -> list[Expr]:
    return reader.instances(hypothesis, indices) if hypothesis in reader.hypotheses else []


def _term(reader: Scalarised, whole: Expr, *cell: Expr) -> list[Expr]:
    """A sum of nonnegative terms is at least each of them, and a greatest entry is at least any."""
    if whole.op == "largest":
        sizes, one = whole.args[0].shape, node("entry", whole.args[0], *cell)
    elif reader.is_nonnegative(whole):
        names, summand = reader.sums[whole]
        sizes = tuple(reader.ranges[k.value] for k in names)
        one = substitute(written(summand), {k.value: i for k, i in zip(names, cell, strict=False)})
    else:
        return []
    inside = len(cell) == len(sizes) and all(map(reader.inside, cell, sizes))
    return [le(expression(reader.form(one)), whole)] if inside else []


def _cauchy_schwarz(reader: Scalarised, c: Expr, *factors: Expr) -> list[Expr]:
    """(Σ w)² ≤ Σ u Σ v if w² = u v with u, v ≥ 0. With one factor, v is 1. With u twice, it is |w|."""
    terms = reader.terms(c, *factors)
    if len(terms) not in (2, 3) or not all(map(reader.is_nonnegative, factors)):
        return []
    count = written(tuple((reader.ranges[k.value], 1) for k in reader.sums[c][0]))
    fits = reader.times(terms[0], terms[0]) == reader.times(*terms[1:])
    return [le(c**2, factors[0] * (*factors, count)[1])] if fits else []


def _product(reader: Scalarised, c: Expr, *factors: Expr) -> list[Expr]:
    """Σ u v ≤ Σ u Σ v if u, v ≥ 0."""
    terms = reader.terms(c, *factors)
    fits = (
        len(terms) == 3 and all(map(reader.is_nonnegative, factors)) and terms[0] == reader.times(*terms[1:])
    )
    return [le(c, factors[0] * factors[1])] if fits else []


def _vanishing(reader: Scalarised, c: Expr, *bound: Expr) -> list[Expr]:
    """Σ w vanishes with Σ u, if u ≥ 0 and w has all the factors that can make u zero."""
    if len(reader.terms(c, *bound)) != 2 or not reader.is_nonnegative(bound[0]):
        return []

    def zeros(whole: Expr) -> set[Expr]:
        factors = (a for a, k in reader.sums[whole][1] if k > 0 and 0 in reader.sign(a))
        return {a.args[0] if a.op in ("sign", "abs", "sqrt") else a for a in factors}

    return [any_of([lt(0, bound[0]), eq(c, 0)])] if zeros(bound[0]) <= zeros(c) else []


def _congruence(reader: Scalarised, a: Expr, *cell: Expr) -> list[Expr]:
    """Equal indices give equal entries."""
    if a.op != "entry" or not all(map(reader.is_plain, (*a.args[1:], *cell))):
        return []
    other = node("entry", a.args[0], *cell)
    other = expression(reader.form(other)) if a.args[0].op == "var" else other
    return [any_of([*(ne(i, j) for i, j in zip(cell, a.args[1:], strict=True) if i is not j), eq(a, other)])]


LAWS: dict[str, Callable[..., list[Expr]]] = {
    "instance": _instance,
    "term": _term,
    "cauchy-schwarz": _cauchy_schwarz,
    "product": _product,
    "vanishing": _vanishing,
    "congruence": _congruence,
}
