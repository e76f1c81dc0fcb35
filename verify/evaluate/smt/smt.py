"""Goals as questions for z3. Only ``unsat`` means anything; a model is a suggestion.

Every point of the goal extends to a model of the translation, in which each condition has its true value
wherever it is defined. Denominators are cleared, so z3's total division is never used. Whatever is not a
polynomial becomes an unknown, of which z3 knows only the laws that it is given.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable
from functools import lru_cache
from math import lcm
from typing import Any, Literal, NamedTuple, TypeAlias

from flint import fmpq_mpoly

from verify.language.domains import bounds
from verify.language.errors import TooCostly, Undefined
from verify.language.operators import OPERATORS
from verify.language.rewrite import canonical, core, fresh, replace, substitute, unguarded
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, le, negation, node, var
from verify.symbolic.scalars.field import Algebra, generators
from verify.symbolic.scalars.signs import RELATIONS, Signs

MAX_TERMS = 600
MAX_DEGREE = 40
MAX_BITS = 3000
MAX_STEPS = 20_000
UNITS_PER_STEP = 1000
_SYMBOLS = {"lt": "<", "le": "<=", "eq": "=", "ne": "distinct"}


Solver: TypeAlias = Literal["nlsat", "smt", "integers"]


class _Dependent(Exception):
    """A quantifier's variable occurs in something that is not a polynomial."""


def _joined(op: str, parts: Iterable[str]) -> str:
    neutral = {"and": "true", "or": "false"}.get(op)
    kept = [p for p in parts if p != neutral]
    return f"({op} {' '.join(kept)})" if len(kept) > 1 else kept[0] if kept else neutral or "0.0"


class Translation:
    """SMT-LIB text for a goal's domains and hypotheses, and for conditions added with ``require``."""

    def __init__(self, goal: Statement, kind: Solver = "nlsat") -> None:
        self.kind = kind
        self.algebra = Algebra()
        self.quantified = False
        self.unknowns: dict[int, str] = {}
        self._signs = Signs(goal)
        self.lines: list[str] = []
        self._truths: dict[Expr, str] = {}
        self._domains: dict[Expr, str] = {}
        self._bound: set[str] = set()
        self._taken = set(goal.domains)
        for fact in goal.facts():
            self.require(core(fact))

    def require(self, condition: Expr) -> None:
        """Assert that a condition is defined and true."""
        self._assert(_joined("and", [self.defined(condition), self.truth(condition)]))

    def _assert(self, text: str) -> None:
        self.lines.append(f"(assert {text})")

    def _named(self, e: Expr, text: str | None) -> str:
        """A name for a formula, which keeps shared parts short, or for an unknown truth value."""
        if e.free & self._bound:
            if text is None:
                raise _Dependent
            return text
        if text is not None and len(text) < 40:
            return text
        name = f"b{len(self.lines)}"
        self.lines.append(
            f"(declare-const {name} Bool)" if text is None else f"(define-fun {name} () Bool {text})"
        )
        return name

    def defined(self, e: Expr) -> str:
        """A formula that says exactly whether ``e`` is defined."""
        e = canonical(e) if OPERATORS[e.op].binds else e
        if e not in self._domains:
            self._domains[e] = self._named(e, self._defined(e))
        return self._domains[e]

    def _defined(self, e: Expr) -> str | None:
        operator = OPERATORS[e.op]
        if e.op in ("var", "defined", "oo"):
            return "false" if e.op == "oo" else "true"
        if e.op in ("and", "or"):
            text = "true"
            for part in reversed(e.args):
                decided = self.truth(part if e.op == "or" else negation(part))
                text = _joined(
                    "and", [self.defined(part), text if text == "true" else f"(or {decided} {text})"]
                )
            return text
        if e.op == "piecewise":
            text = "false"
            for value, test in zip(e.args[-2::-2], e.args[::-2], strict=True):
                text = f"(and {self.defined(test)} (ite {self.truth(test)} {self.defined(value)} {text}))"
            return text
        if operator.opaque or operator.binds or not operator.sharp or e.kind not in ("number", "truth"):
            return None
        needs = [self.truth(core(c)) for c in operator.needs(*e.args)] if operator.needs else []
        operands = (a for a in e.args if not (e.op in RELATIONS and infinity(a)))
        return _joined("and", [*map(self.defined, operands), *needs])

    def truth(self, e: Expr) -> str:
        """A formula that has the value of a condition wherever that is defined."""
        if e not in self._truths:
            try:
                text = self._truth(e)
            except (TooCostly, Undefined):
                text = None
            self._truths[e] = self._named(e, text)
        return self._truths[e]

    def _truth(self, e: Expr) -> str | None:
        match e.op:
            case "true" | "false":
                return e.op
            case "and" | "or" | "iff":
                return _joined("=" if e.op == "iff" else e.op, map(self.truth, e.args))
            case "not":
                return f"(not {self.truth(e.args[0])})"
            case "defined":
                return self.defined(e.args[0])
            case "forall" | "exists" if e.args[1].op == "reals":
                return self._quantifier(e)
            case "is_integer":
                return self._is_integer(e.args[0])
            case "ne" if e.args[0].shape:
                return f"(not {self.truth(node('eq', *e.args))})"
        return self._comparison(e) if e.op in RELATIONS and not e.args[0].shape else None

    def _is_integer(self, x: Expr) -> str | None:
        if self._signs.whole(x):
            return "true"
        ratio = self.algebra.form(x)
        if (value := ratio.constant()) is not None:
            return "true" if value.denominator == 1 else "false"
        if self.kind != "integers" or not ratio.bottom.is_one():
            return None
        scale = lcm(*(int(c.q) for c in ratio.top.coeffs()))
        return f"(is_int (/ {self._polynomial(ratio.top)} {scale}.0))"

    def _comparison(self, e: Expr) -> str:
        a, b = e.args
        if infinity(a) or infinity(b):
            return f"({_SYMBOLS[e.op]} {infinity(a) + 1}.0 {infinity(b) + 1}.0)"
        for part in unguarded(e) if e.free & self._bound and e.size < 200 else ():
            if part.op in ("abs", "min", "max") and part.free & self._bound and not part.shape:
                x, y = (part.args[0], -part.args[0]) if part.op == "abs" else part.args
                test = self.truth(le(x, y) if part.op == "min" else le(y, x))
                branches = [replace(e, {part: value}) for value in (x, y)]
                return f"(ite {test} {' '.join(map(self.truth, branches))})"
        ratio = self.algebra.form(a - b)
        top, symbol = self._polynomial(ratio.top), _SYMBOLS[e.op]
        if ratio.bottom.is_one() and not e.free & self._bound and self._is_integral(ratio.top):
            self._assert(f"(=> {self.defined(e)} (or (<= {top} (- 1.0)) (= {top} 0.0) (>= {top} 1.0)))")
        if ratio.bottom.is_one() or e.op in ("eq", "ne"):
            return f"({symbol} {top} 0.0)"
        below = self._signs.sign(self.algebra.polynomial(ratio.bottom))
        if not {-1, 1} <= below:
            return f"({symbol} 0.0 {top})" if -1 in below else f"({symbol} {top} 0.0)"
        return f"(ite (< 0.0 {self._polynomial(ratio.bottom)}) ({symbol} {top} 0.0) ({symbol} 0.0 {top}))"

    def _is_integral(self, p: fmpq_mpoly) -> bool:
        return not p.is_constant() and all(self._signs.whole(self.algebra.atoms[i]) for i in generators(p))

    def _quantifier(self, e: Expr) -> str | None:
        old, domain, body = e.args
        x = fresh(var("#"), self._taken)
        self._taken.add(x.value)
        self._bound.add(x.value)
        try:
            inside = _joined("and", map(self.truth, bounds(x, domain)))
            text = self.truth(substitute(body, {old.value: x}))
            name = self._polynomial(self.algebra.form(x).top)
        except _Dependent:
            return None
        self.quantified = True
        return f"({e.op} (({name} Real)) ({'=>' if e.op == 'forall' else 'and'} {inside} {text}))"

    def _unknown(self, index: int) -> str:
        atom = self.algebra.atoms[index]
        if atom.free & self._bound:
            if atom.op != "var":
                raise _Dependent
            return f"x{index}"
        if index not in self.unknowns:
            whole = self.kind == "integers" and self._signs.whole(atom)
            self.lines.append(f"(declare-const x{index} {'Int' if whole else 'Real'})")
            self.unknowns[index] = f"(to_real x{index})" if whole else f"x{index}"
        return self.unknowns[index]

    def _polynomial(self, p: fmpq_mpoly) -> str:
        """The least positive integer multiple of ``p`` that has integer coefficients."""
        p = p * lcm(*(int(c.q) for c in p.coeffs()))
        if (
            len(p) > MAX_TERMS
            or p.total_degree() > MAX_DEGREE
            or any(c.height_bits() > MAX_BITS for c in p.coeffs())
        ):
            raise TooCostly("the limit on the size of a polynomial for z3")
        names = [(i, self._unknown(i)) for i in generators(p)]
        terms = []
        for powers, c in p.terms():
            scale = [] if c == 1 and any(powers) else [f"{c}.0" if c > 0 else f"(- {-c}.0)"]
            terms.append(_joined("*", scale + [name for i, name in names for _ in range(int(powers[i]))]))
        return _joined("+", terms)

    def know(self, values: Iterable[Expr], facts: list[Expr]) -> None:
        """Assert facts that are true wherever some values are defined."""
        guard = _joined("and", map(self.defined, values))
        self._assert(f"(=> {guard} {_joined('and', (self.truth(core(f)) for f in facts))})")

    def question(self) -> Question:
        return Question("\n".join(self.lines), self.kind, self.quantified)


class Question(NamedTuple):
    text: str
    kind: Solver
    quantified: bool

    def solver(self) -> Any:
        import z3

        context = z3.Context()
        if self.kind != "nlsat":
            solver = z3.SimpleSolver(ctx=context)
        elif self.quantified:
            solver = z3.Then("simplify", "propagate-values", "nlqsat", ctx=context).solver()
        else:
            solver = nlsat(context).solver()
        solver.from_string(self.text)
        return solver


@lru_cache(maxsize=200)
def ask(question: Question, steps: int) -> tuple[str, int]:
    """z3's answer, and the steps that it took. The judge mostly asks what a prover just has."""
    solver = question.solver()
    return answer(solver, steps), dict(iter(solver.statistics())).get("rlimit count", 0) // UNITS_PER_STEP


def nlsat(context: Any) -> Any:
    """z3's own "qfnra-nlsat" includes the tactic "factor", which corrupts the heap if a limit stops it."""
    import z3

    tidy = z3.With(z3.Tactic("simplify", context), elim_and=True, blast_distinct=True)
    smaller = ("simplify", "propagate-values", tidy, "propagate-values", "solve-eqs", "elim-uncnstr")
    return z3.Then(*smaller, tidy, "tseitin-cnf-core", tidy, "nlsat", ctx=context)


def answer(solver: Any, steps: int, patience: int = 1) -> str:
    """One of "sat", "unsat" and "unknown", within ``patience`` times the work that the steps stand for.

    The count of work decides. CPU time, which load does not change, stops what z3 does not count.
    """
    import z3

    solver.set(rlimit=patience * min(steps, MAX_STEPS) * UNITS_PER_STEP)
    limit = time.process_time() + patience * (400 + min(steps, MAX_STEPS)) / 1000
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(0.05):
            if time.process_time() > limit:
                solver.interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        return str(solver.check())
    except z3.Z3Exception:
        return "unknown"
    finally:
        finished.set()
        watcher.join()
