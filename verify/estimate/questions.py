"""Questions for z3 whose answers only suggest: which laws would prove a goal, and where it may fail."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import combinations
from math import inf
from typing import Any, Literal, TypeAlias

from flint import arb, ctx

from verify.evaluate.analysis.arithmetic import enclose
from verify.evaluate.smt.axioms import LAWS, relations
from verify.evaluate.smt.smt import UNITS_PER_STEP, Question, Solver, Translation, answer, ask, nlsat
from verify.language.domains import SCALAR_DOMAINS
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.statement import Statement
from verify.language.tree import Expr, negation, node, num, total, var
from verify.symbolic.scalars.field import Ratio, generators
from verify.symbolic.scalars.signs import RELATIONS

Law: TypeAlias = tuple[str, tuple[Expr, ...]]  # a name in ``axioms.LAWS``, and the values that it is about

MAX_PAIRS = 60
CORE_STEPS = 60


@dataclass(frozen=True)
class Answer:
    """``status`` is "sat", "unsat" or "unknown", given the ``laws`` and after so many ``steps``.

    ``roundable`` says that a counterexample in real numbers gives one in which the integers are whole.
    """

    status: str
    steps: int
    laws: tuple[Law, ...]
    roundable: bool


@lru_cache(maxsize=2000)
def _rational_bounds(y: Expr) -> tuple[Expr, ...]:
    """Close bounds on a constant, or none."""
    with suppress(Undecided, Undefined), ctx.workprec(128):
        if not y.free and abs(ball := arb(enclose(y, precision=128, steps=2000))) < 10**30:
            low, high = (int((end * 2**60).floor().mid().fmpz()) for end in (ball.lower(), ball.upper()))
            return num(Fraction(low - 2, 2**60)), num(Fraction(high + 2, 2**60))
    return ()


def add_laws(translation: Translation, *, rich: bool, told: Sequence[Law] = ()) -> tuple[Law, ...]:
    """Tell z3 about each of its unknowns. ``rich`` adds tangents, enclosures and relations between pairs."""
    added = list(told)

    def add(name: str, *values: Expr) -> bool:
        if (name, values) in told:
            return True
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


class _Denial(Translation):
    """That a goal's conclusion is false, with the plain laws and then with the rich ones too."""

    def __init__(self, goal: Statement, kind: Solver) -> None:
        super().__init__(goal, kind)
        self.require(negation(goal.conclusion))
        laws = add_laws(self, rich=False)
        self.plain = self.question(), laws, self._only_orders_integers()

    @cached_property
    def rich(self) -> tuple[Question, tuple[Law, ...], bool]:
        laws = add_laws(self, rich=True, told=self.plain[1])
        return self.question(), laws, self._only_orders_integers()

    def _only_orders_integers(self) -> bool:
        """Whether integers are only compared with one another, so that a model can be rounded down."""
        whole = {i for i in self.unknowns if self._signs.whole(self.algebra.atoms[i])}
        for e, text in self._truths.items():
            if e.op == "is_integer" and text != "true":
                return False
            if whole and e.op in RELATIONS and not e.args[0].shape:
                with suppress(TooCostly, Undefined):
                    gap = self.algebra.form(e.args[0] - e.args[1])
                    used = {*generators(gap.top), *generators(gap.bottom)}
                    if used & whole and not (used <= whole and _is_difference(gap)):
                        return False
        return not self.quantified


def _is_difference(gap: Ratio) -> bool:
    """Whether this is an integer plus one unknown, less another, or both."""
    if not gap.bottom.is_one() or gap.top.total_degree() > 1 or any(c.q != 1 for c in gap.top.coeffs()):
        return False
    return sorted(gap.top.coeffs()[: len(generators(gap.top))]) in ([-1], [1], [-1, 1])


# The questions about one goal come one after another.
_denial = lru_cache(maxsize=8)(_Denial)


@lru_cache(maxsize=2000)
def counterexample(goal: Statement, kind: Solver, steps: int, *, rich: bool = False) -> Answer:
    """Whether z3 allows an admissible point where the conclusion is defined and false."""
    denial = _denial(goal, "nlsat" if kind == "smt" else kind)
    question, laws, roundable = denial.rich if rich else denial.plain
    status, counted = ask(question._replace(kind=kind), steps)
    return Answer(status, steps if status == "unknown" else counted, laws, roundable)


class Session:
    """One solver for many small questions, each of which costs less than making a solver or a thread.

    As with ``smt.answer``, the count of work decides, and CPU time stops what z3 does not count.
    """

    def __init__(self) -> None:
        import z3

        self.context = z3.Context()
        tidy = z3.With(z3.Tactic("simplify", self.context), elim_and=True, blast_distinct=True)
        # Simplifying turns the sign of a product into cases, which have to be simplified in their turn.
        self._solver = z3.Then(tidy, tidy, "tseitin-cnf-core", "nlsat", ctx=self.context).solver()
        self._solver.set(unsat_core=True, rlimit=CORE_STEPS * UNITS_PER_STEP)
        self._limit, self._closed = inf, threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        # z3 reuses the numbers of freed terms, so its answers would depend on when Python collects them.
        self.kept: list[Any] = []

    def _watch(self) -> None:
        while not self._closed.wait(0.05):
            if time.process_time() > self._limit:
                self._solver.interrupt()

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()

    def _quickly(self, formulas: Sequence[Any]) -> str:
        import z3

        listed = (z3.Ast * len(formulas))(*(formula.as_ast() for formula in formulas))
        self._limit = time.process_time() + (400 + CORE_STEPS) / 1000
        try:
            solver = self.context.ref(), self._solver.solver
            return str(z3.CheckSatResult(z3.Z3_solver_check_assumptions(*solver, len(listed), listed)))
        except z3.Z3Exception:
            return "unknown"
        finally:
            self._limit = inf

    def ask(self, formulas: Sequence[Any]) -> tuple[str, set[int]]:
        """z3's answer, and the ids of formulas that are enough for a contradiction."""
        status, used = self._quickly(formulas), formulas
        if status == "unsat":
            used = self._solver.unsat_core()
        elif status == "unknown":
            # This one solves equations first, and remembers them, so it serves only once.
            solver = nlsat(self.context).solver()
            solver.add(*formulas)
            status = answer(solver, CORE_STEPS)
        return status, {formula.get_id() for formula in used} if status == "unsat" else set()


class Cores(Translation):
    """Finds the few among some conditions that contradict one another. It assumes none of the goal's own."""

    def __init__(self, goal: Statement, session: Session, spend: Callable[[int], None]) -> None:
        import z3

        super().__init__(goal)
        self._session, self._parser, self._spend = session, z3.ParserContext(session.context), spend
        self._formulas: dict[Expr, Any] = {}
        self._always: list[Any] = []
        self._parsed = 0
        session.kept += self._parser, self._formulas, self._always

    def require(self, condition: Expr) -> None:
        pass

    def _read(self, conditions: Iterable[Expr]) -> None:
        new = [c for c in dict.fromkeys(conditions) if c not in self._formulas]
        stated = [f"(assert (and {self.defined(c)} {self.truth(c)}))" for c in new]
        if lines := [*self.lines[self._parsed :], *stated]:
            formulas = list(self._parser.from_string("\n".join(lines)))
            self._parsed, start = len(self.lines), len(formulas) - len(new)
            self._formulas.update(zip(new, formulas[start:], strict=True))
            self._always += formulas[:start]

    def define(self, conditions: Iterable[Expr]) -> None:
        """Take for granted the plain laws of the function values in some conditions."""
        self._read(conditions)
        add_laws(self, rich=False)

    def core(self, given: Sequence[Expr], optional: Sequence[Expr]) -> list[Expr] | None:
        """The optional conditions that z3 used, if it found a contradiction. They may be more than enough."""
        self._read([*optional, *given])
        status, used = self._session.ask([*self._always, *(self._formulas[c] for c in (*given, *optional))])
        self._spend(CORE_STEPS if status == "unknown" else 4)
        return [c for c in optional if self._formulas[c].get_id() in used] if status == "unsat" else None

    def needed(self, given: Sequence[Expr], optional: list[Expr], doubted: list[Expr]) -> list[Expr]:
        """Optional conditions that are enough, with as few as can be of the doubted, the later by choice."""
        kept = enough = optional
        # A group that cannot go is halved. Beside it stands what it is known not to go together with.
        waiting: list[tuple[list[Expr], list[Expr] | None]] = [(doubted, [] if doubted[1:] else None)]
        while waiting:
            group, partner = waiting.pop()
            rest = [c for c in kept if c not in group]
            hopeless = partner is not None and set(partner).isdisjoint(kept)
            found = enough if set(group).isdisjoint(enough) else None if hopeless else self.core(given, rest)
            if found is not None:
                kept, enough = rest, found
            elif half := len(group) // 2:
                waiting += (group[half:], group[:half]), (group[:half], None)
        return enough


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
