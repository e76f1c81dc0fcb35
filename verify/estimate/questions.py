"""Questions for z3 whose answers only suggest: which laws would prove a goal, and where it may fail."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from typing import Any, Literal, TypeAlias

from flint import arb, ctx

from verify.evaluate.analysis.arithmetic import enclose
from verify.evaluate.smt.axioms import LAWS, relations
from verify.evaluate.smt.smt import Solver, Translation, answer, ask
from verify.language.domains import SCALAR_DOMAINS
from verify.language.errors import Undecided, Undefined
from verify.language.statement import Statement
from verify.language.tree import Expr, negation, node, num, total, var

Law: TypeAlias = tuple[str, tuple[Expr, ...]]  # a name in ``axioms.LAWS``, and the values that it is about

MAX_PAIRS = 60
CORE_STEPS = 60


@dataclass(frozen=True)
class Answer:
    """``status`` is "sat", "unsat" or "unknown", given the ``laws`` and after so many ``steps``."""

    status: str
    steps: int
    laws: tuple[Law, ...]


@lru_cache(maxsize=2000)
def _rational_bounds(y: Expr) -> tuple[Expr, ...]:
    """Close bounds on a constant, or none."""
    with suppress(Undecided, Undefined), ctx.workprec(128):
        if not y.free and abs(ball := arb(enclose(y, precision=128, steps=2000))) < 10**30:
            low, high = (int((end * 2**60).floor().mid().fmpz()) for end in (ball.lower(), ball.upper()))
            return num(Fraction(low - 2, 2**60)), num(Fraction(high + 2, 2**60))
    return ()


def add_laws(translation: Translation, *, rich: bool) -> tuple[Law, ...]:
    """Tell z3 about each of its unknowns. ``rich`` adds tangents, enclosures and relations between pairs."""
    added: list[Law] = []

    def add(name: str, *values: Expr) -> bool:
        if facts := LAWS[name, len(values)](*values):
            translation.know(values, facts)
            added.append((name, values))
        return bool(facts)

    done: list[Expr] = []
    while len(done) < len(translation.unknowns):
        y = translation.algebra.atoms[list(translation.unknowns)[len(done)]]
        done.append(y)
        if not add("definition", y):
            add("range", y)
            if rich and not ((ends := _rational_bounds(y)) and add("enclosure", y, *ends)):
                add("tangents", y)
    if rich:
        # The order of two square roots follows from their definitions.
        related = [pair for pair in combinations(done, 2) if pair[0].op != "sqrt" and relations(*pair)]
        for pair in related[:MAX_PAIRS]:
            add("relation", *pair)
    return tuple(added)


@lru_cache(maxsize=2000)
def counterexample(goal: Statement, kind: Solver, steps: int, *, rich: bool = False) -> Answer:
    """Whether z3 allows an admissible point where the conclusion is defined and false."""
    translation = Translation(goal, kind)
    translation.require(negation(goal.conclusion))
    laws = add_laws(translation, rich=rich)
    status, counted = ask(translation.question(), steps)
    return Answer(status, steps if status == "unknown" else counted, laws)


class Cores(Translation):
    """Finds the few among some conditions that contradict one another. It assumes none of the goal's own."""

    def __init__(self, goal: Statement, tactic: Any) -> None:
        super().__init__(goal)
        self._tactic = tactic

    def require(self, condition: Expr) -> None:
        pass

    def needed(self, given: list[Expr], optional: list[Expr], spend: Callable[[int], None]) -> list[Expr]:
        """The optional conditions that z3 cannot do without. The earlier ones are dropped first."""
        import z3

        context = self._tactic.ctx
        stated = [f"(assert (and {self.defined(c)} {self.truth(c)}))" for c in (*optional, *given)]
        formulas = list(z3.parse_smt2_string("\n".join([*self.lines, *stated]), ctx=context))
        start = len(formulas) - len(stated)
        always = z3.And(*formulas[:start], *formulas[start + len(optional) :], context)
        kept, solver = list(range(len(optional))), self._tactic.solver()
        solver.add(always)

        def drop(some: list[int], *, possible: bool = True) -> bool:
            """Drop what can be of these, and say whether that was all."""
            rest = [i for i in kept if i not in some]
            if possible:
                solver.push()
                for i in rest:
                    z3.Z3_solver_assert(context.ref(), solver.solver, formulas[start + i].as_ast())
                status = answer(solver, CORE_STEPS)
                solver.pop()
                spend(60 if status == "unknown" else 4)
                if status == "unsat":
                    kept[:] = rest
                    return True
            if len(some) > 1:
                drop(some[len(some) // 2 :], possible=not drop(some[: len(some) // 2]))
            return False

        drop(list(kept), possible=len(kept) == 1)
        return [optional[i] for i in kept]


def models(
    statement: Statement,
    wanted: Literal["false", "undefined", "admissible"] = "false",
    *,
    steps: int = 500,
    count: int = 1,
) -> Iterator[dict[str, Expr]]:
    """Exact points at which z3 thinks the conclusion is false or undefined, or the hypotheses hold.

    They must be checked: z3 does not know the values of transcendental functions. A statement with a
    variable that is not a scalar gives none.
    """
    import z3

    goal = statement.core()
    if any(domain.op not in SCALAR_DOMAINS for domain in goal.domains.values()):
        return
    claim = goal.conclusion
    extra = {
        "false": negation(claim),
        "undefined": negation(node("defined", claim)),
        "admissible": node("true"),
    }
    whole = [name for name, domain in goal.variables if domain.op == "integers"]
    kinds: list[Solver] = ["nlsat", "integers"] if whole else ["nlsat"]
    for kind in kinds:
        translation = Translation(goal, kind)
        translation.require(extra[wanted])
        add_laws(translation, rich=True)
        solver, atoms = translation.question().solver(), translation.algebra.atoms
        while (status := answer(solver, steps // (1 + bool(whole)))) == "sat":
            model = solver.model()
            named = {d.name(): d for d in model.decls()}
            found = {
                a.value: named[f"x{i}"] for i, a in enumerate(atoms) if a.op == "var" and f"x{i}" in named
            }
            point = {name: _exact(model[found[name]]) if name in found else num(0) for name in goal.domains}
            if any(point[name].op != "num" or point[name].value.denominator != 1 for name in whole):
                break
            yield point
            count -= 1
            if count <= 0 or not found:
                return
            solver.add(z3.Or([d() != model[d] for d in found.values()]))
        if status == "unsat":
            return


def _exact(value: Any) -> Expr:
    """A z3 number as a rational, a quadratic surd or the root of a polynomial in an interval."""
    import z3

    if not z3.is_algebraic_value(value):
        return num(Fraction(value.as_string()))
    terms = [Fraction(c.as_string()) for c in value.poly()]
    centre, radius = Fraction(value.approx(40).as_string()), Fraction(1, 10**30)
    if len(terms) == 3:
        c, b, a = terms
        vertex, root = -b / (2 * a), node("sqrt", (b * b - 4 * a * c) / (4 * a * a))
        return (
            (root if centre > 0 else -root)
            if not vertex
            else vertex + root
            if centre > vertex
            else vertex - root
        )
    x = var("x")
    return node(
        "root", x, centre - radius, centre + radius, total(c * x**k for k, c in enumerate(terms) if c)
    )
