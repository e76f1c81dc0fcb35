"""One step of an argument about a history.

Its running terms are aligned and given their signs, the universal hypotheses are used at its indices, and
what is left is a claim about a few unknowns.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import TypeAlias

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.logic import known
from verify.judge.rules.sequences.induction import index_form
from verify.language.definedness import consequences
from verify.language.domains import SCALAR_DOMAINS, interval, membership
from verify.language.logic import normal
from verify.language.rewrite import canonical, core, fresh, substitute, unguarded
from verify.language.tree import Expr, eq, le, lt, node, num, var, walk
from verify.prove.analysis.existence import plausible
from verify.prove.analysis.logarithms import joined_logarithms
from verify.prove.arrays.matrices import symbolic_arrays
from verify.prove.arrays.matrix_laws import textbook
from verify.prove.chains import Move, Rest, each_part, following, main_subgoal, then, with_lemma
from verify.prove.engine import Prover
from verify.prove.instances import universal_part
from verify.prove.scalars.algebra import ask_z3
from verify.prove.sequences.indexed import at_the_bounds
from verify.prove.sequences.terms import (
    RUNS,
    aligning,
    ending_at,
    family,
    gap,
    is_datum,
    outside_binders,
    reach,
    running,
    span,
    states_of,
)
from verify.symbolic.scalars.signs import Signs

Lemma: TypeAlias = tuple[Expr, Rest]  # a condition, and how to show it

MAX_MOVES = 40
SIGN_STEPS = 400


def _marks(e: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The sequences of which an expression has terms, each with the index."""
    for part in walk(e):
        if is_datum(part):
            yield part.args[0], part.args[1]
        elif part.op in RUNS:
            yield family(part), span(part)[1]


def instances(goal: Goal) -> list[tuple[Expr, list[Expr]]]:
    """Each universal hypothesis at the indices of its range where it speaks of a term of the goal."""
    ground = [e for e in goal.formulas if universal_part(e) is None]
    visible = [e for e in outside_binders(*ground) if e.op not in ("sum", "product")]
    leaves = (e for e in visible if is_datum(e) or e.op in (*RUNS, "tabulate"))
    marks = {m: None for e in leaves for m in _marks(e) if m[1].free <= goal.domains.keys()}
    signs, uses = Signs(goal), dict[tuple[Expr, Expr], None]()
    universals = [h for h in goal.hypotheses if h.op == "forall" and h.args[1].op in SCALAR_DOMAINS]
    # A hypothesis that links several terms comes first, since the others may be needed of those.
    for h in sorted(universals, key=lambda h: -len(set(_marks(h)))):
        x, domain, body = h.args
        for sequence, index in dict.fromkeys(_marks(body)):
            shift = gap(x, index)
            for value in [index_form(i - shift) for s, i in marks if s is sequence and shift is not None]:
                if (h, value) not in uses and all(map(signs.holds, membership(value, domain))):
                    uses[h, value] = None
        for instance in [substitute(body, {x.value: value}) for g, value in uses if g is h]:
            marks |= {(s, index_form(i)): None for s, i in _marks(instance) if i.free <= goal.domains.keys()}
    return [(h, [value]) for h, value in uses]


def _unknowns(goal: Goal) -> list[Expr]:
    """The scalars that can be forgotten. A norm is one if no array in the goal is built from others."""
    parts = [e for f in goal.formulas for e in unguarded(f) if e.kind == "number"]
    found = [e for e in parts if not e.shape and e.free and (is_datum(e) or e in running(e))]
    norms = [e for e in parts if e.op == "fro"]
    arrays = [e for e in parts if any(a.shape for a in e.args) and e not in found]
    return list(dict.fromkeys(found + norms * all(e.op == "fro" for e in arrays)))


def _carried_power(goal: Goal) -> list[Expr]:
    """The only power with a variable exponent, if a hypothesis has it too, as in a step of an induction."""
    own, given = (
        {e for f in side for e in unguarded(f) if e.op == "pow" and index_form(e.args[1]).free}
        for side in ([goal.conclusion], goal.hypotheses)
    )
    return list(own) if len(own) == 1 and own == given else []


@dataclass(frozen=True)
class Steps:
    """``quick`` leaves the unknowns to signs and z3 alone. ``open`` has the families whose sign is sought."""

    prover: Prover
    quick: bool = False
    open: tuple[Expr, ...] = ()

    def close(self, goal: Goal, finish: Rest | None = None) -> Proof | None:
        def aligned(g: Goal, left: int = MAX_MOVES) -> Proof | None:
            move = aligning(g) if left else None
            if move is not None:
                return then(self.prover, g, move, partial(aligned, left=left - 1), main_subgoal(move))
            return self._with_signs(g, finish or self.finish)

        def started(g: Goal) -> Proof | None:
            """A sum may be positive through its first term, which taking off its last would hide."""
            given = any(h.op == "lt" and is_datum(h.args[1]) for h in g.hypotheses)
            needs = [c for c in (*consequences(g.conclusion), g.conclusion) if given and c.op in ("ne", "lt")]
            for lemma in (lt(0, e) for e in running(*needs) if e.op == "sum" and family(e) not in self.open):
                inner = replace(self, quick=True, open=(*self.open, family(lemma.args[1])))
                data = {"statements": [lemma]}
                shown, wider = apply("logic.lemmas", g, data).subgoals
                if first := self.prover.within(SIGN_STEPS, partial(inner._by_one_term, "first", shown)):
                    second = aligned(wider)
                    return second and Proof("logic.lemmas", data, (first, second))
            return aligned(g)

        return following(self.prover, goal, [("logic.normalise", None), ("induction.tidy", None)], started)

    def _with_signs(self, goal: Goal, finish: Rest) -> Proof | None:
        """First with the signs that the conclusion needs in order to be defined, and then with all."""
        found = {canonical(e): e for f in goal.formulas for e in running(f) if e in unguarded(f)}
        terms, facts = [e for e in found.values() if not e.shape], known(goal)
        needs = [c for c in map(normal, consequences(goal.conclusion)) if canonical(c) not in facts]
        needs += [goal.conclusion] * self.quick
        needed = set(map(canonical, running(*needs)))
        some = [e for e in terms if canonical(e) in needed]
        for chosen in [some] if self.quick or some == terms else [some, terms]:
            if proof := self._informed(goal, chosen, self._multiples(terms), needs, finish):
                return proof
        return None

    def _informed(
        self, goal: Goal, terms: list[Expr], lemmas: Iterable[Lemma], needs: list[Expr], finish: Rest
    ) -> Proof | None:
        """Add what can be shown of the terms, and then forget what they are."""
        facts: list[tuple[Expr, Proof]] = []
        wider = goal

        def learn(lemma: Expr, show: Rest) -> bool:
            nonlocal wider
            if lemma not in wider.hypotheses:
                shown = wider.showing(lemma)
                proof = not self.prover.looks_false(shown) and self.prover.within(
                    SIGN_STEPS, partial(show, shown)
                )
                if not proof:
                    return False
                facts.append((lemma, proof))
                wider = wider.assuming(lemma)
            return True

        for e in terms:
            signs = Signs(wider.assuming(le(0, e)))
            strict = any(c.op in ("lt", "ne") and e in running(c) and not signs.holds(c) for c in needs)
            any(learn(*option) for option in self._signs(e, strict=strict))
        for lemma in lemmas:
            learn(*lemma)
        last = self._forgetting(wider, finish)
        if last is None or not facts:
            return last
        return Proof("logic.lemmas", {"statements": [e for e, _ in facts]}, (*(p for _, p in facts), last))

    def _signs(self, e: Expr, *, strict: bool) -> list[Lemma]:
        if not e.free:
            return []
        inner, new = replace(self, quick=True, open=(*self.open, family(e))), family(e) not in self.open
        if e.op != "sum":
            return [(relation(0, e), inner.by_states) for relation in (lt, le)[not strict :] if new]
        positive: list[Lemma] = [(lt(0, e), partial(inner._by_one_term, "last"))] * (strict and new)
        return [*positive, (le(0, e), partial(inner._termwise, [(num(1), e)]))]

    def _by_one_term(self, how: str, goal: Goal) -> Proof | None:
        e = goal.conclusion.args[1]
        if not Signs(goal).holds(le(*span(e))):
            return None
        bare = {"kept": [h for h in goal.hypotheses if not running(h)]}
        moves: list[Move] = [("logic.forget", bare), ("induction.unfold", {"part": e, "how": how})]
        return following(self.prover, goal, moves, self.close)

    def _termwise(self, sums: list[tuple[Expr, Expr]], goal: Goal) -> Proof | None:
        def added(g: Goal) -> Proof | None:
            move = "averages.combination", {"sums": sums, "vanishes": goal.conclusion.op == "eq"}
            return then(self.prover, g, move, self.close)

        bare = {"kept": [h for h in goal.hypotheses if not running(h)]}
        return following(self.prover, goal, [("logic.forget", bare)], added)

    def _multiples(self, terms: list[Expr]) -> Iterator[Lemma]:
        """Two sums whose weights are powers of one base, a constant number of steps apart."""
        for pair in combinations([e for e in terms if e.op == "sum"], 2):
            bodies = (substitute(e.args[3], {e.args[0].value: var("#")}) for e in pair)
            p, q = (
                next((p for p in walk(b) if p.op == "pow" and "#" in p.args[1].free), None) for b in bodies
            )
            if p is None or q is None or p.args[0] is not q.args[0] or span(pair[0]) != span(pair[1]):
                continue
            if (more := gap(p.args[1], q.args[1])) and "#" not in p.args[0].free:
                low, high = pair if more > 0 else pair[::-1]
                factor = core(-(p.args[0] ** abs(more)))
                show = partial(replace(self, quick=False)._termwise, [(num(1), high), (factor, low)])
                yield eq(0, high + factor * low), show

    def _forgetting(self, goal: Goal, finish: Rest) -> Proof | None:
        facts = known(goal)
        unsure = [node("defined", e) for e in running(goal.conclusion) if e in unguarded(goal.conclusion)]
        unsure = [e for e in unsure if canonical(e) not in facts]
        uses = instances(goal)
        self.prover.spend(3 + len(uses))

        def general(g: Goal) -> Proof | None:
            parts = _unknowns(g)
            signs = [le(0, e) for e in parts if e.op == "fro"]
            for power in _carried_power(g):
                levels = lt(0, power), le(0, power), le(power, 1), le(1, power)
                parts, signs = [*parts, power], [*signs, *filter(Signs(g).holds, levels)]
            moves: list[Move] = [("logic.lemmas", {"statements": signs})] * bool(signs)
            moves += [("induction.generalise", {"parts": parts})] * bool(parts)
            return following(self.prover, g, moves, plain)

        def plain(g: Goal) -> Proof | None:
            kept = [h for h in g.hypotheses if h.op != "forall" and (h.op != "defined" or h.args[0].shape)]
            return following(
                self.prover, g, [("logic.forget", {"kept": kept})], partial(each_part, rest=finish)
            )

        moves: list[Move] = [("logic.lemmas", {"statements": unsure})] * bool(unsure)
        moves += [("quantifiers.instances", {"uses": uses})] * bool(uses)
        return following(
            self.prover, goal, [*moves, ("logic.normalise", None), ("induction.tidy", None)], general
        )

    def seems_true(self, goal: Goal) -> bool:
        """Whether no sample breaks the claim about unknowns to which the goal comes down."""
        return self.close(goal, lambda g: Proof("") if plausible(g, self.prover) else None) is not None

    def finish(self, goal: Goal) -> Proof | None:
        prover = self.prover
        if proof := prover.by(goal, "logic.assumption") or prover.by(goal, "algebra.signs"):
            return proof
        if prover.looks_false(goal):
            return None
        if self.quick:
            return ask_z3(goal, prover, 15)
        if symbolic_arrays(goal):
            squared = {e.args[0] for e in walk(goal.conclusion) if e.op == "pow"}
            lengths = any(e.op == "fro" and e not in squared for e in walk(goal.conclusion))
            return (textbook(goal, prover) if lengths else None) or prover.prove(goal)
        if not plausible(goal, prover):
            return None
        unknowns = [name for name, domain in goal.variables if domain is interval() and name.startswith("s")]
        return joined_logarithms(goal, prover) or at_the_bounds(prover, unknowns, goal)

    def by_states(self, goal: Goal) -> Proof | None:
        """A sign of one term of a run, as the sign of all its terms."""
        claim, run = goal.conclusion, goal.conclusion.args[1]
        n, (first, last) = (
            fresh(var("n"), {e.value for e in walk(*goal.formulas)} | set(goal.domains)),
            span(run),
        )
        states = states_of(run)
        if run not in states:
            return None
        ahead = [ending_at(e, index_form(n + i)) for i in range(reach(run)) for e in states]
        others = [node(claim.op, 0, e) for e in ahead if e is not ending_at(run, n)]
        first = index_form(first - 1) if run.op == "product" else first
        return self.induction(goal, n, (first, last), node(claim.op, 0, ending_at(run, n)), others)

    def induction(
        self,
        goal: Goal,
        n: Expr,
        ends: tuple[Expr, Expr],
        claim: Expr,
        invariants: Sequence[Expr] = (),
        step: Rest | None = None,
    ) -> Proof | None:
        """Show a claim for each n between two ends, with the histories fixed, and the goal from the last."""
        prover, lemma = self.prover, core(node("forall", n, interval(*ends, integers=True), claim))

        def induct(g: Goal) -> Proof | None:
            name = g.variables[-1][0]
            more = [substitute(e, {n.value: var(name)}) for e in invariants]
            data = {"name": name, "first": ends[0], "invariants": more}
            following_, *sides, base = apply("induction.induct", g, data).subgoals
            first = self.close(base)
            later = first and (step or self.close)(following_)
            proofs = [later, *(later and prover.prove(side) for side in sides), first]
            return Proof("induction.induct", data, tuple(filter(None, proofs))) if all(proofs) else None

        def used(g: Goal) -> Proof | None:
            same = core(substitute(claim, {n.value: ends[1]})) is goal.conclusion
            move = "quantifiers.instances", {"uses": [(lemma, [ends[1]])]}
            return then(prover, g, move, (lambda g: prover.by(g, "logic.assumption")) if same else self.close)

        def shown(g: Goal) -> Proof | None:
            bare = {"kept": [h for h in g.hypotheses if not running(h)]}
            return following(prover, g, [("logic.forget", bare), ("logic.introduce", None)], induct)

        try:
            return with_lemma(goal, lemma, shown, used)
        except Refused:
            return None
