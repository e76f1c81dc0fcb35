"""Replaces the steps of a finished proof that trust z3 by case splits and weighted sums.

z3 still guides: it says which facts a case needs. Since the proof is there already, nothing is lost if
this fails, and no work is spent on a goal that is false or that the proof does not use.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeAlias

from verify.estimate.questions import Cores, Law, Session
from verify.evaluate.smt.axioms import LAWS
from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.conditions import is_comparison, left_to_define
from verify.judge.rules.logic import normalised
from verify.judge.rules.scalars.algebra import unevaluated
from verify.judge.rules.scalars.squares import Term, gap
from verify.language.definedness import consequences
from verify.language.errors import TooCostly, Undefined
from verify.language.logic import normal, parts
from verify.language.rewrite import core, unguarded
from verify.language.tree import Expr, negation, num
from verify.prove.engine import Cost, OutOfSteps, Prover
from verify.prove.scalars.weights import Effort, NeedsSign, System, Unknowns
from verify.symbolic.scalars.signs import Signs

Finish: TypeAlias = Callable[[Goal], Proof | None]

STEPS = 8000
LINEAR: Effort = (1, 0, 2000)
EFFORTS: tuple[Effort, ...] = ((1, 3, 300), (2, 2, 1000), (1, 8, 2000), (3, 4, 3000))
MAX_GUESSES = 2
MAX_NESTING = 3


def _conjuncts(conditions: Iterable[Expr]) -> list[Expr]:
    return list(dict.fromkeys(p for c in conditions for p in parts(normal(core(c)), "and")))


@dataclass(frozen=True)
class _Case:
    """A goal, and ``facts`` that contradict one another if its conclusion is false, the newest last."""

    goal: Goal
    facts: tuple[Expr, ...]
    decided: dict[Expr, Expr] = field(default_factory=dict)
    guesses: int = 0

    def keeping(self, signs: list[Expr], others: list[Expr]) -> _Case:
        return replace(self, facts=(*signs, *(f for f in self.facts if f in others)))


class _Refutation:
    """The search for one goal's proof. ``laws`` are those that z3 was given."""

    def __init__(self, goal: Goal, laws: Sequence[Law], outer: _Pass) -> None:
        self.goal, self.outer, self.spend = goal, outer, outer.prover.spend
        self.algebra = Unknowns([*goal.facts(), goal.conclusion, *(e for _, listed in laws for e in listed)])
        self.signs = Signs(goal)
        self.denial = _conjuncts([negation(goal.conclusion)])
        self.laws: dict[Expr, Law] = {}
        ranges = [
            ("range", values) for name, values in laws if name == "definition" and values[0].op == "abs"
        ]
        for e in (e for formula in goal.formulas for e in unguarded(formula) if is_comparison(e)):
            with suppress(TooCostly, Undefined):
                self.algebra.form(gap(e))
        for name, listed in (*laws, *ranges):
            values = tuple(self.algebra.written(self.algebra.form(core(e)).top) for e in listed)
            self.laws |= dict.fromkeys(_conjuncts(LAWS[name, len(values)](*values)), (name, values))

    @cached_property
    def cores(self) -> Cores:
        return Cores(self.goal, self.outer.session, self.spend)

    def _is_sign(self, fact: Expr) -> bool:
        """Whether a fact only gives the sign of one unknown. Such facts cost nothing to keep."""
        with suppress(TooCostly, Undefined):
            if fact.op in ("lt", "le") and is_comparison(fact):
                ratio = self.algebra.form(gap(fact))
                return len(ratio.top) == 1 and ratio.top.total_degree() == 1 and ratio.bottom.is_one()
        return False

    def _system(self, case: _Case, facts: Sequence[Expr]) -> System:
        implied = _conjuncts(c for fact in facts if is_comparison(fact) for c in consequences(fact))
        zeros = [fact for fact in case.decided.values() if fact.op == "eq"]
        # That a denominator is not zero is of use only in the case where it is.
        implied = [c for c in implied if (zeros or c.op != "ne") and c not in facts]
        usable = [f for f in (*implied, *facts) if is_comparison(f) and f.size < 5000]
        self.spend(1 + len(usable) // 4)
        return System(sorted(usable, key=self.denial.__contains__), self.algebra, self.signs, case.decided)

    def _summed(self, case: _Case, *efforts: Effort) -> list[Term] | None:
        system = self._system(case, case.facts)
        with suppress(NeedsSign):
            return next(filter(None, (system.terms(effort, self.spend) for effort in efforts)), None)
        return None

    def _clause(self, signs: list[Expr], facts: list[Expr]) -> tuple[Expr | None, list[Expr]]:
        """The first disjunction that these facts cannot do without, and those that are left by then."""
        while clauses := [f for f in facts if f.op == "or"]:
            clause = min(clauses, key=self._lateness)
            if (
                len(clauses) == 1
                or (rest := self.cores.core(signs, [f for f in facts if f is not clause])) is None
            ):
                return clause, facts
            facts = rest
        return None, facts

    def solve(self, case: _Case, *, first: bool = False) -> Proof | None:
        """Only in the ``first`` case may most of the facts be beside the point."""
        if first and (terms := self._summed(case, LINEAR)):
            return self._weighted(case.goal, terms)
        signs = [f for f in case.facts if self._is_sign(f)]
        # What comes first is dropped first: distinctions of cases, and long facts.
        others = sorted(
            (f for f in case.facts if f not in signs), key=lambda f: (is_comparison(f), f.op != "ne", -f.size)
        )
        plain = [f for f in others if is_comparison(f) and f.op != "ne"]
        core = self.cores.core(signs, plain)
        if core is None:
            if first:
                others = self.cores.needed(signs, others, [f for f in others if f not in plain])
            clause, others = self._clause(signs, others)
            if clause is not None:
                return self._split(case.keeping(signs, others), clause)
        terms = self._summed(case.keeping(signs, others if core is None else core), LINEAR, EFFORTS[0])
        if terms := terms or (None if first else self._summed(case, LINEAR)):
            return self._weighted(case.goal, terms)
        others = others if core is None else plain
        needed = self.cores.needed(signs, others, others)
        return self._by_products(case.keeping(signs, needed), needed)

    def _by_products(self, case: _Case, needed: list[Expr]) -> Proof | None:
        """A case that takes more than small multiples of its facts."""
        for fact in needed:
            if not is_comparison(fact) and fact in case.goal.hypotheses:
                return self.outer.by(case.goal, "logic.conflict", hypothesis=fact)
        system = self._system(case, case.facts)
        unsigned = [e for e in system.unsigned if e not in case.decided]
        unequal = [f for f in needed if f.op == "ne"]
        try:
            for effort in EFFORTS[: 1 if unsigned or unequal else None]:
                if terms := system.terms(effort, self.spend):
                    return self._weighted(case.goal, terms)
        except NeedsSign as need:
            unsigned.insert(0, core(need.term))
        if unsigned:
            return self._by_sign(case, unsigned[0])
        if unequal:
            return self._by_sign(case, core(unequal[-1].args[1] - unequal[-1].args[0]), unequal[-1])
        guess = next((e for e in map(core, system.undecided()) if e not in case.decided), None)
        if guess is None or case.guesses == MAX_GUESSES:
            return None
        return self._by_sign(replace(case, guesses=case.guesses + 1), guess)

    def _lateness(self, clause: Expr) -> tuple[int, int]:
        """Hypotheses go first and then piecewise values, which may guard others, and then inner values."""
        if clause not in self.laws:
            return 0, clause.size
        y = self.laws[clause][1][0]
        return (1, -y.size) if y.op == "piecewise" else (2, y.size)

    def _given(self, goal: Goal, laws: list[Law], finish: Finish) -> Proof | None:
        """Cite some laws, having shown that their values are defined, and go on."""
        values = unevaluated(goal, *(e for _, listed in laws for e in listed))
        tidy = partial(self.outer.tidied, finish=finish)
        cite = partial(self.outer.then, rule="algebra.laws", fields={"laws": laws}, finish=tidy)
        if conditions := [g.conclusion for g in left_to_define(goal, *values)]:
            return self.outer.then(goal, "logic.lemmas", {"statements": conditions}, cite)
        return cite(goal) if laws else finish(goal)

    def _weighted(self, goal: Goal, terms: list[Term]) -> Proof | None:
        used = (f for _, facts in terms for f in facts if f in self.laws and f not in goal.hypotheses)
        laws = list(dict.fromkeys(self.laws[f] for f in used))
        return self._given(goal, laws, partial(self.outer.by, rule="squares.weighted", terms=terms))

    def _split(
        self, case: _Case, clause: Expr, term: Expr | None = None, denied: Expr | None = None
    ) -> Proof | None:
        """A case for each part of a disjunction, which may be that on the sign of a term."""

        def branch(option: Expr, goal: Goal) -> Proof | None:
            if denied is not None and term is not None and option.op == "eq":
                return self._weighted(goal, [(num(1), [denied]), (term, [option])])
            new = _conjuncts([option])
            kept = (f for f in case.facts if f not in (clause, denied, *new))
            decided = case.decided if term is None else case.decided | {term: option}
            return self.solve(_Case(goal, (*kept, *new), decided, case.guesses))

        def alternatives(goal: Goal) -> Proof | None:
            fields, premises = {"hypothesis": clause}, []
            for option, subgoal in zip(
                clause.args, apply("logic.alternatives", goal, fields).subgoals, strict=True
            ):
                if (proof := self.outer.tidied(subgoal, partial(branch, option))) is None:
                    return None
                premises.append(proof)
            return Proof("logic.alternatives", fields, tuple(premises))

        cited = clause in self.laws and clause not in case.goal.hypotheses
        return self._given(case.goal, [self.laws[clause]] if cited else [], alternatives)

    def _by_sign(self, case: _Case, term: Expr, denied: Expr | None = None) -> Proof | None:
        if term in case.decided:
            return None
        (clause,) = _conjuncts(LAWS["trichotomy", 1](term))
        self.laws[clause] = "trichotomy", (term,)
        return self._split(case, clause, term, denied)

    def proof(self, goal: Goal) -> Proof | None:
        return self.solve(
            _Case(goal, tuple(_conjuncts([*goal.facts(), *self.laws, *self.denial]))), first=True
        )


class _Pass:
    """Goes through a proof. A side condition that it meets is proved as usual, and then gone through too."""

    def __init__(self, stack: ExitStack) -> None:
        self.prover, self._stack = Prover(), stack
        self.prover.limit, self.prover.cost = STEPS, Cost.CHEAP
        self._done: dict[Goal, Proof | None] = {}
        self._trusting: dict[int, tuple[Proof, bool]] = {}
        self._nesting = 0

    @cached_property
    def session(self) -> Session:
        return self._stack.enter_context(closing(Session()))

    def trusts_z3(self, proof: Proof) -> bool:
        if id(proof) not in self._trusting:
            self._trusting[id(proof)] = (
                proof,
                proof.rule == "algebra.z3" or any(map(self.trusts_z3, proof.premises)),
            )
        return self._trusting[id(proof)][1]

    def exact(self, proof: Proof, goal: Goal) -> Proof | None:
        if not self.trusts_z3(proof):
            return proof
        if goal not in self._done:
            self._done[goal] = self._replaced(proof, goal)
        return self._done[goal]

    def _replaced(self, proof: Proof, goal: Goal) -> Proof | None:
        premises, leaf = [], proof.rule == "algebra.z3"
        subgoals = (
            left_to_define(goal, goal.conclusion) if leaf else apply(proof.rule, goal, proof.data).subgoals
        )
        for premise, subgoal in zip(proof.premises, subgoals, strict=True):
            if (found := self.exact(premise, subgoal)) is None:
                return None
            premises.append(found)
            self._done[subgoal] = found
        if leaf:
            return self._leaf(goal, proof.data.get("laws", ()))
        return Proof(proof.rule, proof.data, tuple(premises))

    def _leaf(self, goal: Goal, laws: Sequence[Law]) -> Proof | None:
        if any(name == "taylor" for name, _ in laws):
            return None  # The degrees are beyond the linear program, which would only use up its allowance.
        with suppress(TooCostly, Undefined, Refused):
            search, claim = _Refutation(goal, laws, self), goal.conclusion
            finish = partial(self.tidied, finish=search.proof)
            if (
                is_comparison(claim)
                and not search.signs.whole(gap(claim))
                and not left_to_define(goal, claim)
            ):
                return finish(goal)
            # As a hypothesis the denial can be taken apart or rounded, and is known to be defined.
            fields = {"condition": normal(goal.conclusion, negated=True)}
            return self.then(goal, "logic.cases", fields, finish, place=0)
        return None

    def side(self, goal: Goal) -> Proof | None:
        if goal in self._done or self._nesting == MAX_NESTING:
            return self._done.get(goal)
        self._nesting += 1
        try:
            proof = self.prover.by(goal, "logic.assumption") or self.prover.within(
                300, partial(self.prover.prove, goal)
            )
            return proof and self.exact(proof, goal)
        finally:
            self._nesting -= 1

    def then(self, goal: Goal, rule: str, fields: Any, finish: Finish, place: int = -1) -> Proof | None:
        """Apply a rule, and go on from one of its subgoals. The others are side conditions."""
        self.prover.spend(2)
        subgoals, premises = apply(rule, goal, fields).subgoals, []
        for i, subgoal in enumerate(subgoals):
            if (proof := (finish if i == place % len(subgoals) else self.side)(subgoal)) is None:
                return None
            premises.append(proof)
        return Proof(rule, fields, tuple(premises))

    def by(self, goal: Goal, rule: str, **fields: Any) -> Proof | None:
        return self.then(goal, rule, fields, self.side)

    def tidied(self, goal: Goal, finish: Finish) -> Proof | None:
        tidy = normalised(goal)
        untidy = tidy.conclusion is not goal.conclusion or not set(tidy.hypotheses) <= set(goal.hypotheses)
        return self.then(goal, "logic.normalise", None, finish) if untidy else finish(goal)


def without_z3(proof: Proof, goal: Goal) -> Proof:
    """A proof of the goal that does not trust z3, if one is found; otherwise the given one."""
    with suppress(OutOfSteps), ExitStack() as stack:
        return _Pass(stack).exact(proof, goal.core()) or proof
    return proof
