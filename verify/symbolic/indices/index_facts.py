"""What a goal's hypotheses say about entries and basic sums, with each of those a new scalar variable."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, islice, permutations, product

from verify.language.definedness import consequences
from verify.language.domains import SCALAR_DOMAINS, interval
from verify.language.logic import normal, parts
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, fresh, rebuild, substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, any_of, eq, infinity, le, lt, ne, node, num, truth, var, walk
from verify.symbolic.indices.index_forms import (
    IndexForms,
    Monomial,
    Poly,
    expression,
    is_diagonal,
    is_total,
    ordered,
    written,
)
from verify.symbolic.scalars.signs import ANY, NONNEGATIVE, POSITIVE, RELATIONS, Sign, Signs

MAX_INSTANCES = 9
MAX_SUMS = 12

_NOTHING = Statement((), (), truth(True))


def span(domain: Expr) -> tuple[Expr, Expr] | None:
    """The first member and the length of a range of integers, if its bounds are integers."""
    if domain.op != "integers" or any(map(infinity, domain.args)):
        return None
    low, high = domain.args
    low, high = low if domain.value[0] else core(low + 1), high if domain.value[1] else high - 1
    return low, core(high - low + 1)


class IndexFacts(IndexForms):
    """``given`` are further conditions that hold at every admissible point."""

    def __init__(self, goal: Statement, given: Iterable[Expr] = ()) -> None:
        super().__init__(goal)
        self.scalars = {name for name, domain in goal.variables if domain.op in SCALAR_DOMAINS}
        self.chosen: list[Expr] = []
        self._names: dict[Expr, Expr] = {}
        self._taken = {*goal.domains, *(e.value for e in walk(*goal.formulas) if e.op in ("var", "fvar"))}
        stated = [p for f in (*goal.facts(), *given) for p in parts(normal(core(f)), "and")]
        facts = dict.fromkeys([*stated, *(normal(c) for f in stated for c in consequences(f))])
        self.plain = [f for f in facts if self.is_plain(f)]
        self.hypotheses = [f for f in facts if not self.is_plain(f)]
        self._basics = Signs(_NOTHING, self.plain)
        self._oracles: dict[tuple[Expr, ...], Signs] = {}
        self._signs: dict[Expr, Sign] = {}
        self._blind: dict[Expr, Poly] | None = {}

    def is_plain(self, e: Expr) -> bool:
        simple = not any(p.shape or OPERATORS[p.op].binds or p.op == "defined" for p in walk(e))
        return simple and all(name in self.scalars or name in self.ranges for name in e.free)

    def _shown(self, e: Expr, *bounds: Expr) -> bool:
        """Whether ``e`` is an integer of the goal's own that meets some bounds."""
        own = e.free <= self.scalars and self.is_plain(e) and is_total(e)
        return own and self._basics.whole(e) and all(map(self._basics.holds, bounds))

    def is_size(self, e: Expr) -> bool:
        return self.is_plain(e) and self._shown(e, le(1, e))

    def inside(self, index: Expr, size: Expr) -> bool:
        if index.op == "var" and index.value in self.ranges:
            own = self.ranges[index.value]
            return own is self.size(size) or (self.is_size(size) and self._shown(own, le(own, size)))
        return self.is_size(size) and self._shown(index, le(0, index), le(index, size - 1))

    def choose(self, sizes: Sequence[Expr]) -> list[Expr]:
        """Indices that no sum will bind."""
        for size in sizes:
            self.chosen.append(self.index(size, [i.value for i in self.chosen], "κ"))
        return self.chosen[len(self.chosen) - len(sizes) :]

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

    def _cells(self, sizes: Sequence[Expr], indices: Sequence[Expr]) -> Iterator[tuple[Expr, ...]]:
        return islice(product(*([i for i in indices if self.inside(i, n)] for n in sizes)), MAX_INSTANCES)

    def instances(self, fact: Expr, indices: Sequence[Expr]) -> Iterator[Expr]:
        """Consequences of a true condition, at some indices."""
        a = fact.args[0] if fact.args else fact
        found: Iterable[Expr]
        if fact.op == "and":
            found = fact.args
        elif fact.op == "forall":
            low, count = span(fact.args[1]) or (num(0), num(0))
            cells = self._cells([count], indices if self._shown(low) else [])
            found = (substitute(fact.args[2], {a.value: i if low is num(0) else low + i}) for (i,) in cells)
        elif fact.op == "eq" and a.shape:
            found = (eq(*(node("entry", x, *c) for x in fact.args)) for c in self._cells(a.shape, indices))
        elif fact.op == "is_psd":
            definite = a.op == "var" and self.goal.domains[a.value].op == "pd"
            cells = self._cells(a.shape[:1], indices)
            found = ((lt if definite else le)(0, node("entry", a, i, i)) for (i,) in cells)
        elif fact.op == "ne" and a.op == "det" and fact.args[1] is num(0) and is_diagonal(a.args[0]):
            cells = self._cells(a.args[0].shape[:1], indices)
            found = (ne(node("entry", a.args[0], i, i), 0) for (i,) in cells)
        elif (bounded := below(fact)) is not None:
            v, bound = bounded
            found = (node(fact.op, node("entry", v, *c), bound) for c in self._cells(v.shape, indices))
        else:
            yield from [c] if (c := self.condition(fact)) is not None else []
            return
        for part in found:
            yield from self.instances(part, indices)

    def _in_range(self, indices: Iterable[Expr]) -> list[Expr]:
        own = [i for i in indices if i.op == "var" and i.value in self.ranges]
        return [c for i in own for c in (node("is_integer", i), le(0, i), le(i, self.ranges[i.value] - 1))]

    def sign(self, e: Expr) -> Sign:
        if e.op == "num" or self._blind is None:
            return (self._basics.sign(e) or ANY) if e.free <= self.scalars and self.is_plain(e) else ANY
        if e not in self._signs:
            self._signs[e] = ANY
            sums = [(a, self.sum_sign(a)) for a in self.atoms(e) if a in self.sums]
            own = [(lt if s == POSITIVE else le)(0, a) for a, s in sums if s <= NONNEGATIVE]
            indices = self.indices(e)
            key = (*indices, *own)
            if key not in self._oracles:
                self.spend(60)
                facts = [*self._in_range(indices), *own, *self._simple_facts(indices)]
                self._oracles[key] = Signs(_NOTHING, [*self.plain, *map(self.abstract, facts)])
            self._signs[e] = self._oracles[key].sign(self.abstract(e)) or ANY
        return self._signs[e]

    def _simple_facts(self, indices: list[Expr]) -> list[Expr]:
        """Instances of the hypotheses. They are read without asking for signs, which rest on them."""
        seeing, self._forms, self._blind = self._forms, self._blind or {}, None
        try:
            simple = (h for h in self.hypotheses if h.size < 60 and not (h.op == "ne" and h.args[0].shape))
            return [c for h in simple for c in self.instances(h, indices)]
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

    # Facts about atoms

    def _term(self, whole: Expr, cell: Sequence[Expr]) -> Poly:
        names, summand = self.sums[whole]
        return self.form(substitute(written(summand), {k.value: i for k, i in zip(names, cell, strict=True)}))

    def _sizes_of(self, whole: Expr) -> list[Expr]:
        return [self.ranges[k.value] for k in self.sums[whole][0]]

    def _about(self, a: Expr, indices: list[Expr]) -> Iterator[Expr]:
        if a.op in ("nuclear", "opnorm", "rank"):
            yield le(0, a)
        if a.op == "largest":
            v = a.args[0]
            yield from (
                le(expression(self.form(node("entry", v, *c))), a) for c in self._cells(v.shape, indices)
            )
        if a in self.sums and (signs := self.sum_sign(a)) <= NONNEGATIVE:
            yield (lt if signs == POSITIVE else le)(0, a)
            yield from (le(expression(self._term(a, c)), a) for c in self._cells(self._sizes_of(a), indices))

    def _between_sums(self, sums: list[Expr]) -> Iterator[Expr]:
        """Cauchy–Schwarz, Σ a b ≤ Σ a Σ b, and that a sum vanishes with one that has no more zeros."""
        groups: dict[tuple[Expr, ...], list[tuple[Monomial, Expr]]] = {}
        for a in sums:
            names, summand = self.sums[a]
            count = written(tuple((size, 1) for size in self._sizes_of(a)))
            groups.setdefault(names, [((), count)]).append((summand, a))
        for members in groups.values():
            good = [(u, a) for u, a in members if not u or self.sum_sign(a) <= NONNEGATIVE]
            forms = [({u: Fraction(1)}, a) for u, a in members]
            for (u, a), (v, b) in combinations(good, 2):
                both = self.times({u: Fraction(1)}, {v: Fraction(1)})
                yield from (le(c**2, a * b) for w, c in forms if self.times(w, w) == both)
                yield from (le(c, a * b) for w, c in forms if u and v and w == both)
            for (u, a), (v, c) in product(good[1:], members[1:]):
                square = self.times({v: Fraction(1)}, {v: Fraction(1)})
                if a is not c and square == self.times({u: Fraction(1)}, {u: Fraction(1)}):
                    yield le(c**2, a**2)
                if a is not c and square == {u: 1} and (v, c) in good:
                    yield le(a, c**2)
            for (u, a), (v, b) in permutations(members[1:], 2):
                if (u, a) in good and self._zeros(u) <= self._zeros(v):
                    yield any_of([lt(0, a), eq(b, 0)])

    def _zeros(self, monomial: Monomial) -> set[Expr]:
        """The product vanishes exactly where one of these does."""
        factors = (a for a, k in ordered(monomial) if k > 0 and 0 in self.sign(a))
        return {a.args[0] if a.op in ("sign", "abs", "sqrt") else a for a in factors}

    def _congruences(self, atoms: list[Expr], indices: list[Expr]) -> Iterator[Expr]:
        """Equal indices give equal entries."""
        for i, j in combinations(indices, 2):
            i, j = (i, j) if j.op == "var" else (j, i)
            if j.op == "var" and (j.value not in self.ranges or self.inside(i, self.ranges[j.value])):
                moved = (a for a in atoms if a.op == "entry" and j in a.args[1:])
                for a in moved:
                    other = rebuild(a, [a.args[0], *(i if x is j else x for x in a.args[1:])])
                    symmetric = a.args[0].op == "var"
                    yield any_of([ne(i, j), eq(a, expression(self.form(other)) if symmetric else other)])

    def statement(self, conclusion: Expr) -> Statement:
        """A goal about scalars, whose hypotheses the true values of the atoms meet."""
        facts: list[Expr] = []
        for h in self.hypotheses:
            if h.op == "ne" and h.args[0].shape and all(map(self.is_size, h.args[0].shape)):
                cell = self.choose(h.args[0].shape)
                facts += self.instances(ne(*(node("entry", side, *cell) for side in h.args)), [])
        indices = self.indices(
            conclusion, *facts, *(c for h in self.hypotheses for c in self.instances(h, []))
        )
        facts += [c for h in self.hypotheses for c in self.instances(h, indices)]
        atoms = self.atoms(conclusion, *facts)
        facts += [c for a in atoms for c in self._about(a, indices)]
        facts += self._between_sums([a for a in atoms if a in self.sums][:MAX_SUMS])
        if any(e in self._deltas for e in walk(conclusion, *facts)):
            facts += self._congruences(self.atoms(conclusion, *facts), indices)
        facts = [*self.plain, *self._in_range(self.chosen), *map(self.abstract, facts)]
        conclusion = self.abstract(conclusion)
        names = sorted(all_of([conclusion, *facts]).free, key=lambda name: (name not in self.scalars, name))
        whole = {f.args[0].value for f in facts if f.op == "is_integer" and f.args[0].op == "var"}
        variables = tuple((name, interval(integers=name in whole)) for name in names)
        return Statement(variables, tuple(dict.fromkeys(facts)), conclusion).core()


def below(claim: Expr) -> tuple[Expr, Expr] | None:
    """For an inequality that bounds every entry of a vector from above, the vector and the bound."""
    if claim.op not in ("le", "lt") or any(map(infinity, claim.args)):
        return None
    a, b = claim.args
    if a.op == "largest":
        return a.args[0], b
    return (b.args[0].args[0], -a) if b.op == "neg" and b.args[0].op == "largest" else None
