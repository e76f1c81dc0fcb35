"""What a goal's hypotheses say about entries and basic sums, with each of those a new scalar variable."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice, product, starmap

from verify.language.operators import OPERATORS
from verify.language.rewrite import core, fresh, rebuild, substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, eq, infinity, le, lt, ne, node, num, var, walk
from verify.symbolic.entries.lowering import Lowering
from verify.symbolic.indices.index_forms import (
    NOTHING,
    IndexForms,
    Poly,
    expression,
    is_total,
)
from verify.symbolic.scalars.signs import ANY, NONNEGATIVE, POSITIVE, RELATIONS, Sign, Signs

MAX_INSTANCES = 9


class IndexFacts(IndexForms):
    def __init__(self, goal: Statement, given: Iterable[Expr] = ()) -> None:
        super().__init__(goal, given)
        self._names: dict[Expr, Expr] = {}
        self._taken = {*goal.domains, *(e.value for e in walk(*goal.formulas) if e.op in ("var", "fvar"))}
        self._oracles: dict[Hashable, Signs] = {}
        self._signs: dict[Expr, Sign] = {}
        self._blind: dict[Expr, Poly] | None = {}

    # From atoms to variables

    def atoms(self, *expressions: Expr) -> list[Expr]:
        """The largest parts that are not built from scalars."""
        found: dict[Expr, None] = {}
        for e in expressions:
            if e.kind == "number" and self._is_atom(e):
                found[e] = None
            else:
                found.update(dict.fromkeys(self.atoms(*e.args)))
        return list(found)

    def _is_atom(self, e: Expr) -> bool:
        scalar = not OPERATORS[e.op].binds and all(a.kind == "number" and not a.shape for a in e.args)
        return not scalar and e not in self._deltas

    def abstract(self, e: Expr) -> Expr:
        if e.kind != "number" or not self._is_atom(e):
            return rebuild(e, [self.abstract(a) for a in e.args])
        if e not in self._names:
            self._names[e] = fresh(var("τ"), self._taken)
            self._taken.add(self._names[e].value)
        return self._names[e]

    def indices(self, *expressions: Expr) -> list[Expr]:
        """Those at which entries are taken, and those made here that are free."""
        free = frozenset().union(*(e.free for e in expressions))
        found = [var(name) for name in sorted(free) if name in self.ranges]
        for e in expressions:
            cells = (i for p in walk(e) if p.op == "entry" for i in p.args[1:])
            # An entry may stand under a guard, where its index need not be defined.
            found += (i for i in cells if i.free <= e.free & self.scalars and is_total(i))
        return list(dict.fromkeys(found))

    # Conditions

    def condition(self, e: Expr) -> Expr | None:
        """A condition without quantifiers, in normal form."""
        if e.op in ("true", "false"):
            return e
        if e.op in ("and", "or") and is_total(e):
            found = [c for a in e.args if (c := self.condition(a)) is not None]
            return node(e.op, *found) if len(found) == len(e.args) else None
        if e.op not in RELATIONS or any(map(infinity, e.args)):
            return None
        if e.args[0].shape:
            gap = e.args[0] - e.args[1]
            return (eq if e.op == "eq" else lt)(0, expression(self.form(node("dot", gap, gap))))
        return node(e.op, *(expression(self.form(side)) for side in e.args))

    def cells(self, sizes: Sequence[Expr], indices: Sequence[Expr]) -> Iterator[tuple[Expr, ...]]:
        return islice(product(*([i for i in indices if self.inside(i, n)] for n in sizes)), MAX_INSTANCES)

    def instances(self, fact: Expr, indices: Sequence[Expr]) -> list[Expr]:
        """Consequences of a true condition, at some indices."""
        a = fact.args[0] if fact.args else fact
        found: Iterable[Expr]
        if fact.op == "and":
            found = fact.args
        elif fact.op == "forall" and fact.args[1].op == "integers" and "oo" not in fact.args[1].ops:
            (low, high), closed = fact.args[1].args, fact.args[1].value
            low, high = low if closed[0] else core(low + 1), high if closed[1] else high - 1
            cells = self.cells([core(high - low + 1)], indices if self.is_whole(low) else [])
            found = (substitute(fact.args[2], {a.value: i if low is num(0) else low + i}) for (i,) in cells)
        elif fact.op == "is_psd":
            definite = a.op == "var" and self.goal.domains[a.value].op == "pd"
            cells = self.cells(a.shape[:1], indices)
            found = ((lt if definite else le)(0, node("entry", a, i, i)) for (i,) in cells)
        elif (whole := every_entry(fact)) is not None:
            found = starmap(whole[1], self.cells(whole[0], indices))
        else:
            return [c] if (c := self.condition(fact)) is not None else []
        return [c for part in found for c in self.instances(part, indices)]

    def in_range(self, indices: Iterable[Expr]) -> list[Expr]:
        own = [i for i in indices if i.op == "var" and i.value in self.ranges]
        return [c for i in own for c in (node("is_integer", i), le(0, i), le(i, self.ranges[i.value] - 1))]

    def sign(self, e: Expr) -> Sign:
        if e.op == "num" or self._blind is None:
            return super().sign(e)
        if e not in self._signs:
            self._signs[e] = ANY
            sums = [(a, self.sum_sign(a)) for a in self.atoms(e) if a in self.sums]
            own = [(lt if s == POSITIVE else le)(0, a) for a, s in sums if s <= NONNEGATIVE]
            indices, summed = self.indices(e), bool(sums)
            key = (summed, *indices, *own)
            if key not in self._oracles:
                self.spend(60)
                facts = [*self.in_range(indices), *own, *self._simple_facts(indices, summed)]
                self._oracles[key] = Signs(NOTHING, [*self.plain, *map(self.abstract, facts)])
            self._signs[e] = self._oracles[key].sign(self.abstract(e)) or ANY
        return self._signs[e]

    def _simple_facts(self, indices: list[Expr], summed: bool) -> list[Expr]:
        """Instances of the hypotheses. They are read without asking for signs, which rest on them."""
        seeing, self._forms, self._blind = self._forms, self._blind or {}, None
        try:
            simple = (h for h in self.hypotheses if h.size < 60 and not (h.op == "ne" and h.args[0].shape))
            # An equation between products of matrices is slow to read, and bears only on sums.
            relevant = (h for h in simple if summed or not (h.op == "eq" and "matmul" in h.ops))
            return [c for h in relevant for c in self.instances(h, indices)]
        finally:
            self._forms, self._blind = seeing, self._forms

    def sum_sign(self, whole: Expr) -> Sign:
        """A basic sum is not empty, so it keeps the sign of terms that are never negative."""
        powers = dict(self.sums[whole][1])
        for a, k in list(powers.items()):
            if a.op == "sign" and k % 2 and powers.get(a.args[0], 0) % 2:
                powers[a], powers[a.args[0]] = 2, 2
        factors = [(self.sign(a) - {0} if k < 0 else self.sign(a), k) for a, k in powers.items()]
        if any(k % 2 and not signs <= NONNEGATIVE for signs, k in factors):
            return ANY
        return NONNEGATIVE if any(0 in signs for signs, _ in factors) else POSITIVE


def every_entry(claim: Expr) -> tuple[tuple[Expr, ...], Callable[..., Expr]] | None:
    """For a condition that is true exactly if one on a cell holds in every cell, the sizes and that one."""
    if claim.op not in (*RELATIONS, "is_psd") or any(map(infinity, claim.args)):
        return None
    a, b = claim.args[0], claim.args[-1]
    if claim.op == "eq" and a.shape:
        return a.shape, lambda *cell: eq(node("entry", a, *cell), node("entry", b, *cell))
    if claim.op == "is_psd" and Lowering().is_diagonal(a):
        return a.shape[:1], lambda i: le(0, node("entry", a, i, i))
    if claim.op == "ne" and a.op == "det" and b is num(0) and Lowering().is_diagonal(a.args[0]):
        return a.args[0].shape[:1], lambda i: ne(node("entry", a.args[0], i, i), 0)
    if b.op == "neg" and a.op != "largest":
        a, b = b.args[0], -a
    if claim.op in ("le", "lt") and a.op == "largest":
        return a.args[0].shape, lambda i: node(claim.op, node("entry", a.args[0], i), b)
    return None
