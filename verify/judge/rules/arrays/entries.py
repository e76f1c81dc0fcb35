"""Claims about vectors and matrices of literal sizes, as claims about their entries."""

from __future__ import annotations

from itertools import product

from verify.judge.kernel import Goal, Step, rule
from verify.language.definedness import conditions, consequences
from verify.language.domains import FUNCTION_DOMAINS, interval, membership
from verify.language.logic import parts
from verify.language.rewrite import core, fresh, substitute
from verify.language.tree import Expr, eq, lt, node, total, var, walk
from verify.symbolic.entries import small_matrices as small
from verify.symbolic.entries.entries import Expansion, dimensions, instances

_SYMMETRIC = ("symmetric", "psd", "pd")


def _entry_domain(kind: str, cell: tuple[int, ...]) -> Expr:
    if kind == "simplex":
        return interval(0, 1)
    if kind in ("psd", "pd") and cell[0] == cell[1]:
        return interval(0, closed=(kind == "psd", False))
    return interval(-1, 1) if kind in ("unit", "orthogonal") else interval()


def _constraints(value: Expr, domain: Expr) -> list[Expr]:
    """Conditions that every member of the domain meets. For ``pd``, Sylvester's criterion."""
    n = value.value[0]
    if domain.op == "simplex":
        return [eq(total(value.args), 1)]
    if domain.op == "pd" and n <= small.MAX_ORDER:
        minor = small.minors(Expansion().grid(value))
        return [lt(0, minor(tuple(range(k)), tuple(range(k)))) for k in range(2, n + 1)]
    rows = [eq(value @ value.T, node("eye", n))] if domain.op == "orthogonal" else []
    return [*membership(value, domain), *rows]


def in_entries(goal: Goal) -> Goal:
    """The goal with each array variable of literal size replaced by an array of new scalar variables."""
    taken = {e.value for e in walk(*goal.formulas, *goal.domains.values()) if e.op in ("var", "fvar")}
    taken |= goal.domains.keys()
    values: dict[str, Expr] = {}
    variables: list[tuple[str, Expr]] = []
    constraints: list[Expr] = []
    for name, domain in goal.variables:
        sizes = None if domain.op in FUNCTION_DOMAINS else dimensions(domain)
        if sizes is None:
            variables.append((name, substitute(domain, values)))
            continue
        cells: dict[tuple[int, ...], Expr] = {}
        for cell in product(*map(range, sizes)):
            if domain.op in _SYMMETRIC and cell[::-1] in cells:
                cells[cell] = cells[cell[::-1]]
                continue
            cells[cell] = fresh(var("_".join([name, *map(str, cell)])), taken)
            taken.add(cells[cell].value)
            variables.append((cells[cell].value, _entry_domain(domain.op, cell)))
        values[name] = node("array", *cells.values(), value=sizes)
        constraints += _constraints(values[name], domain)
    hypotheses = (*constraints, *(substitute(h, values) for h in goal.hypotheses))
    return Goal(tuple(variables), hypotheses, substitute(goal.conclusion, values)).core()


def _conjuncts(hypothesis: Expr) -> list[Expr]:
    cases = instances(hypothesis) if hypothesis.op == "forall" else None
    if cases is None and hypothesis.op != "and":
        return [hypothesis]
    return [c for case in (hypothesis.args if cases is None else cases) for c in _conjuncts(case)]


@rule("entries.expand", "entry by entry")
def expand(goal: Goal) -> Step:
    """Write out the arrays of literal size and the short sums.

    Writing out keeps a value wherever there is one. So a true hypothesis stays true, and a conclusion
    that is defined is true if it is so when written out. Each condition of definedness is defined where
    those before it hold, so the same goes for each in turn.
    """
    goal = in_entries(goal)
    expansion = Expansion()

    def written(e: Expr) -> Expr:
        return core(expansion.written(e))

    given = [c for h in goal.hypotheses for c in _conjuncts(h)]
    implied = [c for h in given for c in consequences(h) if expansion.written(c) is not c]
    facts = (p for h in (*given, *implied) for p in parts(written(h), "and") if p.op != "true")
    scalar = Goal(goal.variables, tuple(dict.fromkeys(facts)), written(goal.conclusion))
    needed = dict.fromkeys(map(written, conditions(goal.conclusion)))
    return Step((scalar, *(scalar.showing(c) for c in needed if c.op != "true")))
