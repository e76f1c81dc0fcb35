"""Vectors and matrices of literal sizes, and short sums, written out in scalars.

The result is defined and equal to the original wherever the original is defined. It may be defined in
more places. What cannot be written out stays, so that a random vector g appears as its entries g[i].
"""

from __future__ import annotations

from itertools import product as tuples
from math import prod

from verify.language.definedness import conditions, consequences
from verify.language.errors import TooCostly
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, rebuild, substitute
from verify.language.tree import Expr, all_of, any_of, eq, integer, node, num, product, total
from verify.symbolic.entries import small_matrices as small
from verify.symbolic.entries.small_matrices import Grid, NoFormula, added, minus, times

MAX_ENTRIES = 144
MAX_TERMS = 40
MAX_NODES = 20_000

# These keep their value if an argument becomes defined in more places. A limit or a root need not.
_STEADY = frozenset(["sum", "product", "integral", "expect", "recur", "call", "measured"])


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
    return None if values is None else [_at(body, (x, k)) for k in values]


def _at(body: Expr, *values: tuple[Expr, int]) -> Expr:
    return core(substitute(body, {x.value: num(k) for x, k in values}))


def _flat(a: Grid) -> list[Expr]:
    return [x for row in a for x in row]


class Expansion:
    """Writes expressions out. A vector's grid has one column.

    With ``exact``, it refuses any step that could enlarge the set where the expression is defined.
    """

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
        kept = {*consequences(core(result)), node("true")}
        needed = (Expansion().written(c) for c in conditions(e))
        return any(core(c) not in kept and not _plainly_true(core(c)) for c in needed)

    def _inside(self, e: Expr) -> Expr:
        """The same operator, with its arguments written out."""
        if e.op in ("var", "fvar"):
            return e
        bound, outside, inside = OPERATORS[e.op].split(e.args)
        sensitive = e.op == "defined" or (OPERATORS[e.op].opaque and e.op not in _STEADY)
        writer = Expansion(exact=True) if sensitive and not self.exact else self
        return rebuild(e, [*bound, *map(writer.written, (*outside, *inside))])

    def _write(self, e: Expr) -> Expr:
        if e.kind == "number" and e.shape:
            sizes = dimensions(e)
            if sizes is None or e.op == "var":
                raise NoFormula
            return node("array", *_flat(self._grid(e)), value=sizes)
        if e.op in ("sum", "product") and (values := few_integers(e.args[1], e.args[2])) is not None:
            terms = [self.written(_at(e.args[3], (e.args[0], k))) for k in values]
            return total(terms) if e.op == "sum" else product(terms)
        if e.op in ("forall", "exists") and (cases := instances(e)) is not None:
            # A connective is read from the left and a quantifier is not: they agree if all is defined.
            if any(map(conditions, cases)):
                raise NoFormula
            return (all_of if e.op == "forall" else any_of)(map(self.written, cases))
        if e.args and e.args[0].kind == "number" and e.args[0].shape and not OPERATORS[e.op].binds:
            return self._from_arrays(e)
        raise NoFormula

    def _from_arrays(self, e: Expr) -> Expr:
        """A scalar or a condition whose first argument is an array."""
        if e.op == "defined" or e.kind == "law":
            raise NoFormula
        a = self.grid(e.args[0])
        match e.op:
            case "eq" | "ne":
                pairs = zip(_flat(a), _flat(self.grid(e.args[1])), strict=True)
                parts = dict.fromkeys(node(e.op, x, y) for x, y in pairs if x is not y)
                return all_of(parts) if e.op == "eq" else any_of(parts)
            case "dot" | "matmul":
                return added(map(times, _flat(a), _flat(self.grid(e.args[1]))))
            case "entry":
                return self._entry(a, [core(self.written(i)) for i in e.args[1:]])
            case "trace":
                return added(row[i] for i, row in enumerate(a))
            case "fro":
                return node("sqrt", small.squares(a))
            case "largest":
                return small.extreme("max", _flat(a))
            case "eigmin" | "eigmax":
                return small.eigenvalues(a)[0 if e.op == "eigmin" else -1]
            case "opnorm" | "cond":
                values = small.singular_values(a)
                return values[0] if e.op == "opnorm" else values[0] / values[-1]
            case "spectral_radius":
                return small.spectral_radius(a)
            case "det":
                return small.determinant(a)
            case "rank":
                return small.rank(a)
            case "nuclear":
                return small.nuclear(a)
            case "is_psd":
                return small.semidefinite(a)
        raise NoFormula

    @staticmethod
    def _entry(a: Grid, indices: list[Expr]) -> Expr:
        row, column = (*indices, num(0))[:2]
        branches: list[Expr] = []
        for i, j in tuples(range(len(a)), range(len(a[0]))):
            pairs = ((row, i), (column, j))
            if all(index.op != "num" or index.value == k for index, k in pairs):
                branches += [a[i][j], all_of(eq(index, k) for index, k in pairs if index.op != "num")]
        if not branches:
            raise NoFormula
        return branches[0] if branches[1].op == "true" else node("piecewise", *branches)

    def grid(self, e: Expr) -> Grid:
        """The entries of an array of literal size: formulas if there are any, and otherwise e[i, j]."""
        sizes = dimensions(e)
        if sizes is None:
            raise NoFormula
        if e not in self._grids:
            try:
                self._grids[e] = self._grid(e)
            except NoFormula:
                whole = self._inside(e)
                columns = [(j,) for j in range(sizes[1])] if sizes[1:] else [()]
                self._grids[e] = [[node("entry", whole, i, *j) for j in columns] for i in range(sizes[0])]
        return self._grids[e]

    def _grid(self, e: Expr) -> Grid:
        m, n = (*(dimensions(e) or ()), 1)[:2]
        args = e.args

        def shaped(entries: list[Expr]) -> Grid:
            return [entries[i * n : (i + 1) * n] for i in range(m)]

        def entries(a: Expr) -> list[Expr]:
            return _flat(self.grid(a))

        match e.op:
            case "array":
                return shaped([self.written(x) for x in args])
            case "zeros" | "eye":
                return small.diagonal([num(int(e.op == "eye"))] * m, m, n)
            case "tabulate" | "tabulate2":
                indices = OPERATORS[e.op].split(args)[0]
                cells = (zip(indices, cell, strict=False) for cell in tuples(range(m), range(n)))
                return shaped([self.written(_at(args[-1], *cell)) for cell in cells])
            case "add":
                return shaped([added(pair) for pair in zip(*map(entries, args), strict=True)])
            case "sub":
                return shaped(list(map(minus, *map(entries, args))))
            case "mul":
                matrix, scale = args if args[0].shape else args[::-1]
                return shaped([times(self.written(scale), x) for x in entries(matrix)])
            case "div" | "neg" | "abs" | "sign":
                rest = [self.written(x) for x in args[1:]]
                return shaped([x if x is num(0) else node(e.op, x, *rest) for x in entries(args[0])])
            case "matmul" if len(args[0].shape) == 1:
                return small.transposed(small.multiplied([entries(args[0])], self.grid(args[1])))
            case "matmul":
                return small.multiplied(*map(self.grid, args))
            case "outer":
                return small.multiplied(self.grid(args[0]), [entries(args[1])])
            case "transpose":
                return small.transposed(self.grid(args[0]))
            case "diag" if len(e.shape) == 2:
                return small.diagonal(entries(args[0]), m, n)
            case "diag":
                return [[row[i]] for i, row in enumerate(self.grid(args[0]))]
            case "sum" if (values := few_integers(args[1], args[2])) is not None:
                terms = [entries(_at(args[3], (args[0], k))) for k in values]
                return shaped([added(term[i] for term in terms) for i in range(m * n)])
            case "piecewise":
                options = [entries(a) if a.shape else [self.written(a)] * (m * n) for a in args]
                return shaped([node("piecewise", *branches) for branches in zip(*options, strict=True)])
            case "expect":
                return shaped([rebuild(e, [args[0], self.written(args[1]), x]) for x in entries(args[2])])
            case op if op in small.ON_DIAGONAL:
                return small.function(op, self.grid(args[0]), *(core(self.written(x)) for x in args[1:]))
            case "svals":
                return shaped(small.singular_values(self.grid(args[0])))
            case "eigvals":
                return shaped(small.eigenvalues(self.grid(args[0])))
        raise NoFormula


def _plainly_true(condition: Expr) -> bool:
    """A conjunction of true comparisons between integers, such as an index's bounds."""
    if condition.op == "and":
        return all(map(_plainly_true, condition.args))
    values = [integer(a) for a in condition.args]
    match condition.op, values:
        case "is_integer", [int()]:
            return True
        case "le" | "lt", [int(a), int(b)]:
            return a < b or (a == b and condition.op == "le")
    return condition.op == "true"
