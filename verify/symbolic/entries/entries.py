"""Vectors and matrices of literal sizes, and short sums, written out in scalars.

The result is defined and equal to the original wherever the original is defined. It may be defined in
more places. What cannot be written out stays, so that a random vector g appears as its entries g[i].
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain
from itertools import product as tuples
from math import prod

from verify.language.definedness import SEE_UNDEFINED, conditions, consequences, evident
from verify.language.errors import TooCostly
from verify.language.logic import parts
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, rebuild, substitute
from verify.language.tree import Expr, all_of, any_of, eq, integer, node, num, product, total
from verify.symbolic.entries.lowering import Lowering, added
from verify.symbolic.entries.small_matrices import Grid, NoFormula, diagonal_of, extreme, formula

MAX_ENTRIES = 144
MAX_TERMS = 40
MAX_NODES = 20_000

# These keep their value if an argument becomes defined in more places. A limit or a root need not.
_STEADY = frozenset(["sum", "product", "integral", "expect", "recur", "call", "measured"])
_SPECTRAL = ("inv", "polar", "sqrtm", "svals", "eigvals")


def dimensions(e: Expr) -> tuple[int, ...] | None:
    """The shape of a small array of literal size."""
    sizes = tuple(integer(size) or 0 for size in e.shape)
    return sizes if sizes and 0 < prod(sizes) <= MAX_ENTRIES else None


def few_integers(low: Expr, high: Expr, closed: tuple[bool, bool] = (True, True)) -> range | None:
    first, last = integer(low), integer(high)
    if first is None or last is None or last - first >= MAX_TERMS:
        return None
    return range(first + (not closed[0]), last + closed[1])


def instances(quantified: Expr) -> list[Expr] | None:
    """The body of a quantifier over a few integers, at each of them."""
    x, domain, body = quantified.args
    values = few_integers(domain.args[0], domain.args[1], domain.value) if domain.op == "integers" else None
    return None if values is None else _cases(body, x, values)


def _cases(body: Expr, x: Expr, values: range) -> list[Expr]:
    return [core(substitute(body, {x.value: num(k)})) for k in values]


class Expansion(Lowering):
    """Writes expressions out. A vector's grid has one column.

    With ``exact``, it refuses any step that could enlarge the set where the expression is defined.
    """

    most_factors = 12

    def __init__(self, *, exact: bool = False) -> None:
        self.exact = exact
        self._written: dict[Expr, Expr] = {}
        self._grids: dict[Expr, Grid] = {}

    def written(self, e: Expr) -> Expr:
        if e not in self._written:
            if len(self._written) > MAX_NODES:
                raise TooCostly("the limit on writing out entries")
            try:
                result = self._write(e)
                if self.exact and self._loses(e, result):
                    raise NoFormula
            except NoFormula:
                result = self._inside(e)
            self._written[e] = result
        return self._written[e]

    def _loses(self, e: Expr, result: Expr) -> bool:
        """Whether the result might be defined where ``e`` is not."""
        if not (e.shape or any(a.shape for a in e.args) or e.op in ("sum", "product", "forall", "exists")):
            return False
        if node("defined", e) in conditions(e):
            return True
        kept = consequences(core(result))
        needed = (core(Expansion().written(c)) for c in conditions(e))
        return any(c not in kept and not all(map(evident, parts(c, "and"))) for c in needed)

    def _inside(self, e: Expr) -> Expr:
        """The same operator, with its arguments written out."""
        if e.op in ("var", "fvar"):
            return e
        bound, outside, inside = OPERATORS[e.op].split(e.args)
        sensitive = e.op in SEE_UNDEFINED or (OPERATORS[e.op].opaque and e.op not in _STEADY)
        writer = Expansion(exact=True) if sensitive and not self.exact else self
        return rebuild(e, [*bound, *map(writer.written, (*outside, *inside))])

    def _write(self, e: Expr) -> Expr:
        if e.kind == "number" and e.shape:
            return node("array", *chain(*self._grid(e)), value=dimensions(e))
        if e.op in ("sum", "product") and (values := few_integers(e.args[1], e.args[2])) is not None:
            terms = map(self.written, _cases(e.args[3], e.args[0], values))
            return total(terms) if e.op == "sum" else product(terms)
        if e.op in ("forall", "exists") and (cases := instances(e)) is not None:
            # A connective is read from the left and a quantifier is not: they agree if all is defined.
            if any(map(conditions, cases)):
                raise NoFormula
            return (all_of if e.op == "forall" else any_of)(map(self.written, cases))
        on_arrays = e.args and e.args[0].kind == "number" and e.args[0].shape and not OPERATORS[e.op].binds
        if not on_arrays or e.op == "defined" or e.kind == "law":
            raise NoFormula
        return self._from_arrays(e, self.grid(e.args[0]))

    def _from_arrays(self, e: Expr, grid: Grid) -> Expr:
        """A scalar or a condition whose first argument is an array."""
        match e.op:
            case "eq" | "ne":
                pairs = zip(chain(*grid), chain(*self.grid(e.args[1])), strict=True)
                each = dict.fromkeys(node(e.op, x, y) for x, y in pairs if x is not y)
                return all_of(each) if e.op == "eq" else any_of(each)
            case "entry":
                return _selected(grid, *(core(self.written(i)) for i in e.args[1:]))
            case "largest":
                return extreme("max", chain(*grid))
            case "eigmin" | "eigmax":
                return formula("eigvals", grid, 0 if e.op == "eigmin" else len(grid) - 1)
            case "opnorm" | "cond":
                first, last = (formula("svals", grid, i) for i in (0, min(len(grid), len(grid[0])) - 1))
                return first if e.op == "opnorm" else first / last
            case "spectral_radius" if (values := diagonal_of(grid)) is not None:
                return extreme("max", (node("abs", x) for x in values))
        found = None if e.op == "fro" else self.lowered(e)
        return formula(e.op, grid) if found is None else found

    def at(self, a: Expr, *cell: Expr) -> Expr:
        if not a.shape:
            return self.written(a)
        return self.grid(a)[cell[0].value.numerator][cell[1].value.numerator if cell[1:] else 0]

    def over(self, size: Expr, term: Callable[[Expr], Expr], *_: Expr) -> Expr:
        if (count := integer(size)) is None:
            raise NoFormula
        return added(term(num(k)) for k in range(count))

    def is_diagonal(self, a: Expr) -> bool:
        return diagonal_of(self.grid(a)) is not None

    def grid(self, e: Expr) -> Grid:
        """The entries of an array of literal size: formulas if there are any, and otherwise e[i, j]."""
        if e not in self._grids:
            try:
                self._grids[e] = self._grid(e)
            except NoFormula:
                self._grids[e] = _tabulated(e, lambda *cell: node("entry", self._inside(e), *cell))
        return self._grids[e]

    def _grid(self, e: Expr) -> Grid:
        args = e.args
        if e.op == "sum":
            if (values := few_integers(args[1], args[2])) is None:
                raise NoFormula
            terms = _cases(args[3], args[0], values)
            return _tabulated(e, lambda *cell: added(self.at(term, *cell) for term in terms))

        def entry(*cell: Expr) -> Expr:
            i, j = (*(int(k.value) for k in cell), 0)[:2]
            if e.op == "array":
                return self.written(args[i * e.value[1] + j if cell[1:] else i])
            if e.op == "expect":
                return rebuild(e, [args[0], self.written(args[1]), self.at(args[2], *cell)])
            if (found := self.entry(e, *cell)) is None and e.op not in _SPECTRAL:
                raise NoFormula
            return formula(e.op, self.grid(args[0]), i, j) if found is None else found

        return _tabulated(e, entry)


def _tabulated(e: Expr, entry: Callable[..., Expr]) -> Grid:
    if (sizes := dimensions(e)) is None:
        raise NoFormula
    columns = [(num(j),) for j in range(sizes[1])] if sizes[1:] else [()]
    return tuple(tuple(entry(num(i), *j) for j in columns) for i in range(sizes[0]))


def _selected(a: Grid, *cell: Expr) -> Expr:
    """The entry at indices that need not be constant."""
    branches: list[Expr] = []
    for i, j in tuples(range(len(a)), range(len(a[0]))):
        pairs = list(zip(cell, (i, j), strict=False))
        if all(index.op != "num" or index.value == k for index, k in pairs):
            branches += [a[i][j], all_of(eq(index, k) for index, k in pairs if index.op != "num")]
    if not branches:
        raise NoFormula
    return branches[0] if branches[1].op == "true" else node("piecewise", *branches)
