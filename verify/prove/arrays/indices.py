"""Claims about sums over the entries of arrays of every size."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, permutations, product

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.conditions import is_comparison
from verify.language.calculus import derivative
from verify.language.errors import NoDerivative, Undecided, Undefined
from verify.language.rewrite import canonical, core, fresh, replace, substitute, unguarded
from verify.language.shapes import ShapeError, same_size
from verify.language.tree import Expr, eq, infinity, le, ne, node, num, total, var, walk
from verify.prove.arrays.citing import by_law, in_scalars, listings, through
from verify.prove.arrays.index_laws import drafted
from verify.prove.arrays.matrices import MAX_SIZE, symbolic_arrays
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.solvers.selection import scalar_proof
from verify.symbolic.entries.lowering import Lowering, where
from verify.symbolic.indices.index_facts import IndexFacts
from verify.symbolic.indices.index_forms import expression
from verify.symbolic.scalars.field import Algebra, Ratio, coefficients, generators
from verify.symbolic.scalars.signs import RELATIONS

WORK_PER_STEP = 40
MAX_LEMMAS = 10
_ENTRYWISE = frozenset(["entry", "diag", "tabulate", "tabulate2", "largest", "abs", "sign"])


def _about_entries(goal: Goal) -> bool:
    if goal.conclusion.size > MAX_SIZE or goal.ops.isdisjoint(_ENTRYWISE | {"simplex"}):
        return False
    indexed = "simplex" in goal.ops or any(
        e.op in _ENTRYWISE and (e.shape or e.args[0].shape) and e.args[0].op != "svals"
        for e in walk(*goal.formulas)
    )
    return indexed and symbolic_arrays(goal)


def _generic(goal: Goal, prover: Prover, steps: int) -> Proof | None:
    claim = goal.conclusion
    fits = claim.op in (*RELATIONS, "false") or (
        claim.op == "is_psd" and Lowering().is_diagonal(claim.args[0])
    )
    if not fits or not _about_entries(goal):
        return None
    try:
        draft, sources, work = drafted(goal)
    except (ShapeError, Undecided, Undefined):
        draft = None
    if draft is None:
        prover.spend(40)
        return None
    prover.spend(2 + work // WORK_PER_STEP)
    if not sources:
        # The judge will come to the same goal, so it is asked only once that is proved.
        found = prover.within(steps, partial(scalar_proof, draft, prover, steps))
        return found and through(
            goal, prover, "indices.generic", lambda g: found if g == draft else None, laws=[]
        )
    for laws in listings(draft, sources, prover, steps):
        if proof := in_scalars(goal, prover, steps, "indices.generic", laws=laws):
            return proof
    return None


@tactic(195)
def entries_first(goal: Goal, prover: Prover) -> Proof | None:
    """A sum or an entry is best read by its indices; anything else is first left to matrix algebra."""
    return None if goal.conclusion.ops.isdisjoint(["entry", "largest"]) else _generic(goal, prover, 150)


@tactic(205)
def entries_later(goal: Goal, prover: Prover) -> Proof | None:
    return _generic(goal, prover, 150) if goal.conclusion.ops.isdisjoint(["entry", "largest"]) else None


def _as_sum(e: Expr) -> Expr | None:
    found = (
        e if e.op == "sum" else Lowering().lowered(e) if e.op in ("dot", "matmul", "trace", "entry") else None
    )
    if found is None or found.op != "sum" or e.shape or any(map(infinity, found.args[1:3])):
        return None
    return core(found)


class _Sums:
    """The outermost sums of an expression that share a range, with one index for all."""

    def __init__(self, goal: Goal, first: Expr) -> None:
        self.low, self.high = first.args[1:3]
        self.k = fresh(var("k"), goal.domains)
        self.count = Algebra().simplified(core(self.high - self.low + 1))

    def term(self, e: Expr) -> Expr | None:
        whole = _as_sum(e)
        if whole is None or not same_size(whole.args[2] - whole.args[1] + 1, self.count):
            return None
        index = self.k if whole.args[1] is self.low else core(self.k + (whole.args[1] - self.low))
        return substitute(whole.args[3], {whole.args[0].value: index})

    def of(self, body: Expr) -> Expr:
        return core(node("sum", self.k, self.low, self.high, body))


def _unit_weights(goal: Goal, sums: _Sums) -> list[Expr]:
    """Terms that the hypotheses say add up to 1."""
    found = []
    for fact in map(core, goal.facts()):
        for side, value in (fact.args, fact.args[::-1]) if fact.op == "eq" else ():
            if (term := sums.term(side)) is not None and value is not num(0) and value.free <= fact.free:
                found.append(term if value is num(1) else term / value)
    return found


def _linear(gap: Expr, sums: _Sums, weights: list[Expr]) -> Iterator[Expr]:
    """Summands whose sum is the gap, if that is linear in some sums. The rest is shared out variously."""
    algebra = Algebra()
    ratio = algebra.form(gap)
    rest, pieces = ratio.top, []
    for index in generators(ratio.top):
        term, parts = sums.term(algebra.atoms[index]), coefficients(rest, index)
        if term is not None and len(parts) == 2 and index not in generators(ratio.bottom):
            pieces.append(algebra.expression(Ratio.of(parts[1], ratio.bottom)) * term)
            rest = parts[0]
    if not pieces:
        return
    body, constant = total(pieces), algebra.expression(Ratio.of(rest, ratio.bottom))
    places = dict.fromkeys(i for e in unguarded(constant) if e.op == "entry" for i in e.args[1:])
    shares = [*(core(where(eq(sums.k, i))) for i in places), *weights, 1 / sums.count]
    bodies = [body] if rest.is_zero() else [body + constant * share for share in shares]
    yield from bodies
    yield from (bodies[0] + (a - b) for a, b in permutations(weights[:3], 2))


def _tangents(goal: Goal, sums: _Sums, weights: list[Expr]) -> Iterator[Expr]:
    """Jensen's inequality: each term lies on one side of its tangent at a mean."""
    terms = [(e, t) for e in unguarded(goal.conclusion) if (t := sums.term(e)) is not None]
    x = fresh(var("x"), {*goal.domains, sums.k.value})
    for _, term in terms:
        for weight in (*weights, num(1)):
            algebra = Algebra()
            f = algebra.simplified(term / weight)
            entries = [e for e in walk(f) if e.op == "entry" and sums.k.value in e.free]
            if len(entries) != 1 or sums.k.value in (g := replace(f, {entries[0]: x})).free:
                continue
            slope = core(derivative(g, x.value))
            if x.value not in algebra.simplified(slope).free:
                continue
            mean = sums.of(weight * entries[0]) if weight in weights else sums.of(entries[0]) / sums.count
            if weight not in weights and any(w is entries[0] for w in weights):
                mean = 1 / sums.count
            at = partial(substitute, values={x.value: mean})
            excess = algebra.simplified(core(f - at(g) - at(slope) * (entries[0] - mean)))
            yield from (weight * excess, weight * -excess)


def _lemmas(goal: Goal) -> Iterator[tuple[Expr, bool]]:
    """Sums that may be nonnegative, or zero, term by term."""
    claim = goal.conclusion
    gap = core(claim.args[1] - claim.args[0])
    gap = replace(gap, {e: node("dot", *e.args[0].args * 2) for e in walk(gap) if _squared_norm(e)})
    yield from _lemmas_about(goal, gap)
    with suppress(ShapeError, Undecided, Undefined):
        yield from _lemmas_about(goal, core(expression(IndexFacts(goal).form(gap))))


def _lemmas_about(goal: Goal, gap: Expr) -> Iterator[tuple[Expr, bool]]:
    claim = goal.conclusion
    found = [s for e in unguarded(gap) if (s := _as_sum(e)) is not None]
    for first in {s.args[1:3]: s for s in found}.values():
        sums = _Sums(goal, first)
        weights = _unit_weights(goal, sums)
        with suppress(Undecided, Undefined, NoDerivative):
            yield from ((sums.of(body), claim.op == "eq") for body in _linear(gap, sums, weights))
            if claim.op != "eq":
                yield from ((sums.of(body), False) for body in _tangents(goal, sums, weights))
    yield from ((s, False) for s in found if claim.op != "eq" and s.op == "sum")


def _squared_norm(e: Expr) -> bool:
    return e.op == "pow" and e.args[0].op == "fro" and e.args[1] is num(2)


def _term_proof(each: Goal, prover: Prover) -> Proof | None:
    """A weight is split off first, which leaves the provers of scalars one variable fewer."""
    term = each.conclusion.args[1]
    if each.conclusion.op == "le" and term.op == "mul" and term.args[0].op == "entry":
        data = {"statements": [le(0, term.args[1])]}
        factor, rest = apply("logic.lemmas", each, data).subgoals
        if (first := _generic(factor, prover, 700)) and (second := _generic(rest, prover, 200)):
            return Proof("logic.lemmas", data, (first, second))
    if proof := _generic(each, prover, 700):
        return proof
    inner = any(e.op == "sum" and each.variables[-1][0] in e.free for e in unguarded(term))
    return term_by_term(each, prover) if inner else prover.within(200, partial(prover.prove, each))


def _with_lemma(goal: Goal, prover: Prover, whole: Expr, vanishes: bool) -> Proof | None:
    data = {"sums": [(num(1), whole)], "vanishes": vanishes}
    try:
        each, ends, rest = apply("averages.combination", goal, data).subgoals
    except Refused:
        return None
    lemma = (eq if vanishes else le)(0, whole)
    if canonical(lemma) in map(canonical, goal.hypotheses) or prover.looks_false(each):
        return None
    last = _generic(rest, prover, 350) or prover.by(rest, "logic.assumption")
    first = last and _term_proof(each, prover)
    middle = first and prover.prove(ends)
    return Proof("averages.combination", data, (first, middle, last)) if first and middle and last else None


@tactic(230)
def term_by_term(goal: Goal, prover: Prover) -> Proof | None:
    if not is_comparison(goal.conclusion) or not _about_entries(goal) or goal.conclusion.size > 2000:
        return None
    for data in islice(dict.fromkeys(_lemmas(goal)), MAX_LEMMAS):
        prover.spend(3)
        if proof := prover.within(prover.remaining // 2, partial(_with_lemma, goal, prover, *data)):
            return proof
    return None


def _dominations(goal: Goal) -> Iterator[list[Expr]]:
    """A sum in the conclusion may be bounded, but for one term, by a sum in the hypotheses."""
    reader = IndexFacts(goal)
    claim = reader.condition(goal.conclusion)
    indices = reader.indices(claim) if claim is not None else []
    given = [c for h in reader.hypotheses for c in reader.instances(h, indices)]
    wanted, known = (
        [a for a in reader.atoms(*side) if len(reader.sums.get(a, ((),))[0]) == 1]
        for side in ([claim] if claim is not None else [], given)
    )
    for a, b in product(wanted, known):
        sums = _Sums(goal, a)
        u, v = sums.term(b), sums.term(a)
        if u is not None and v is not None and a is not b and b.free <= a.free | reader.scalars:
            for i in (i for i in indices if i.free <= a.free & b.free):
                yield [sums.of(where(ne(sums.k, i)) * (u + s * v)) for s in (1, -1)]


def _with_lemmas(goal: Goal, prover: Prover, lemmas: list[Expr]) -> Proof | None:
    if not lemmas:
        return _generic(goal, prover, 400)
    data = {"sums": [(num(1), lemmas[0])], "vanishes": False}
    each, ends, rest = apply("averages.combination", goal, data).subgoals
    first = _generic(each, prover, 150)
    last = first and _with_lemmas(rest, prover, lemmas[1:])
    middle = last and prover.prove(ends)
    return Proof("averages.combination", data, (first, middle, last)) if first and middle and last else None


@tactic(209, Cost.MODERATE)
def dominated(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    bounded = any(h.op == "forall" and {"sum", "entry", "abs"} <= h.ops for h in goal.hypotheses)
    if claim.op not in RELATIONS or not bounded or claim.size > 300 or "matmul" not in claim.ops:
        return None
    if claim.args[0].shape:
        attempt = partial(by_law, goal, prover, "entrywise", *claim.args)
        return prover.within(prover.remaining * 3 // 4, attempt) if claim.op == "eq" else None
    prover.spend(10)
    with suppress(Refused, ShapeError, Undecided, Undefined):
        for lemmas in list(islice(_dominations(goal), 3)):
            if proof := prover.within(prover.remaining * 3 // 4, partial(_with_lemmas, goal, prover, lemmas)):
                return proof
    return None
