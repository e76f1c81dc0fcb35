"""Sums, products and terms of sequences: brought to common indices, and then treated as unknowns."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, permutations

from verify.estimate.questions import counterexample
from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.conditions import is_comparison
from verify.judge.rules.logic import normalised
from verify.judge.rules.sequences.induction import RANGED, index_form
from verify.language.calculus import derivative
from verify.language.domains import membership
from verify.language.errors import NoDerivative
from verify.language.operators import OPERATORS
from verify.language.rewrite import canonical, core, rebuild, substitute
from verify.language.tree import Expr, infinity, integer, le, node, num, walk
from verify.prove.analysis.existence import plausible
from verify.prove.chains import Move, following, main_subgoal, then
from verify.prove.engine import Prover, tactic
from verify.prove.instances import matching
from verify.prove.scalars.algebra import ask_z3
from verify.prove.scalars.identities import solutions
from verify.symbolic.scalars.signs import NONNEGATIVE, NONPOSITIVE, Signs

MAX_GAP = 4
MAX_UNROLLED = 12
MAX_CLOSED = 26
MAX_MOVES = 40
_EXACT_FOR_Z3 = frozenset(
    "num var add sub mul div neg pow sqrt abs min max lt le eq ne is_integer reals integers oo".split()  # noqa: SIM905
)


def indexed(*formulas: Expr) -> list[Expr]:
    """The finite sums, products and terms of sequences that lie under no binder."""
    found: dict[Expr, None] = {}
    seen, stack = set(), list(reversed(formulas))
    while stack:
        e = stack.pop()
        if e in seen or e.ops.isdisjoint([*RANGED, "call"]):
            continue
        seen.add(e)
        if (e.op in RANGED and not any(map(infinity, e.args[-3:-1]))) or (
            e.op == "call" and not e.args[1].shape
        ):
            found[e] = None
        stack += reversed(OPERATORS[e.op].split(e.args)[1])
    return list(found)


def is_sequence(goal: Goal, e: Expr) -> bool:
    return e.op == "call" and e.args[0].op == "fvar" and goal.domains[e.args[0].value].op == "sequences"


def _gap(a: Expr, b: Expr) -> int | None:
    return 0 if a is b else integer(index_form(b - a))


def _family(e: Expr) -> Expr:
    return canonical(rebuild(e, [*e.args[:-3], num(0), num(0), e.args[-1]]))


def unfolding(goal: Goal, unrolled: int = 0) -> Move | None:
    """A step that brings two ranges closer, or shortens one of known length up to ``unrolled``."""
    rates = [e for e in reversed(goal.formulas) if e.op == "bigO"]
    constants = [e for r in rates for e in indexed(*r.args[2:]) if r.args[0].value not in e.free]
    parts = [e for e in (*indexed(*reversed(goal.formulas)), *constants) if e.op in RANGED]
    for e in parts:
        length = _gap(*e.args[-3:-1])
        if length is not None and (goal.conclusion.free or length <= 0):
            steps = length + (e.op != "recur")
            most = MAX_CLOSED if unrolled and not e.free and e.op == "recur" else unrolled
            if steps <= most and (steps >= 0 or e.op != "recur"):
                return "induction.unfold", {"part": e, "how": "last" if steps > 0 else "empty"}
    for a, b in permutations(parts[:8], 2):
        low, high = (_gap(a.args[i], b.args[i]) for i in (-3, -2))
        if low is None or high is None or max(abs(low), abs(high)) > MAX_GAP or _family(a) is not _family(b):
            continue
        if high > 0 and (a.op != "recur" or not low):
            return "induction.unfold", {"part": b, "how": "last"}
        if low > 0 and high == 0 and a.op != "recur":
            return "induction.unfold", {"part": a, "how": "first"}
    return None


def _sequence_facts(goal: Goal) -> Iterator[Move]:
    """For each sequence, the steps that link its terms in the goal to each other and to its start."""
    terms = [e for e in indexed(*goal.formulas) if is_sequence(goal, e)]
    for name in dict.fromkeys(e.args[0].value for e in terms):
        indices = [e.args[1] for e in terms if e.args[0].value == name]
        first, wanted = goal.domains[name].args[3], list[Expr]()
        for i in indices:
            gaps = (_gap(j, i) for j in (first, *indices))
            back = max(gap for gap in gaps if gap is not None and gap <= MAX_MOVES)
            wanted += [index_form(i - d) for d in range(1, back + 1)]
        wanted += (i for i in indices if i not in wanted and index_form(i - 1) not in wanted)
        yield from _from_the_domain(goal, name, list(dict.fromkeys(wanted)))


def _from_the_domain(goal: Goal, name: str, indices: list[Expr]) -> list[Move]:
    """Assume what a sequence's domain says of its start, and of the steps from some indices."""
    *_, start, signed, bounded = map(core, membership(goal.variable(name), goal.domains[name]))
    first, signs = goal.domains[name].args[3], Signs(goal)
    terms = dict.fromkeys([first, *indices, *(index_form(i + 1) for i in indices)])
    inside = dict.fromkeys(core(c) for i in terms for c in (node("is_integer", i), le(first, i)))
    uses = [(signed, [i]) for i in terms] + [(bounded, [i]) for i in indices]
    statements = [*(c for c in inside if not signs.holds(c)), start, signed, *[bounded] * bool(indices)]
    return [("logic.lemmas", {"statements": statements}), ("quantifiers.instances", {"uses": uses})]


def _known_arrays(goal: Goal) -> list[tuple[Expr, Expr]]:
    """The vector or matrix terms that a hypothesis gives a formula for."""
    pairs = (pair for h in goal.hypotheses if h.op == "eq" for pair in (h.args, h.args[::-1]))
    return [
        (a, b)
        for a, b in pairs
        if a.shape and a.op in RANGED and a not in walk(b) and a in walk(goal.conclusion)
    ]


def preparation(goal: Goal, prover: Prover) -> tuple[list[Move], Goal]:
    """Moves that leave a goal about real unknowns in place of sums and terms, and that goal."""
    moves: list[Move] = []

    def make(move: Move) -> None:
        nonlocal goal
        prover.spend(2)
        moves.append(move)
        goal = apply(move[0], goal, move[1]).subgoals[main_subgoal(move)]

    for move in (facts := list(_sequence_facts(goal))):
        make(move)
    if facts:
        make(("induction.tidy", None))
    while len(moves) < MAX_MOVES and (closer := unfolding(goal, 1)):
        make(closer)
    if any(h.op == "forall" and "call" in h.ops for h in goal.hypotheses) and (uses := matching(goal)):
        make(("quantifiers.instances", {"uses": uses}))
    make(("logic.normalise", None))
    make(("induction.tidy", None))
    for old, new in _known_arrays(goal)[:1]:
        make(("logic.rewrite", {"old": old, "new": new}))
    if unknowns := [e for e in indexed(*goal.formulas) if e.free and not e.shape]:
        make(("induction.generalise", {"parts": unknowns}))
    return moves, goal


def bounds_on(goal: Goal, name: str) -> list[tuple[Expr, Expr]]:
    """Each hypothesis that is linear in the variable, with the value at which it is tight."""
    found: list[tuple[Expr, Expr]] = []
    for h in goal.hypotheses:
        if not is_comparison(h) or h.op == "ne" or name not in h.free:
            continue
        low, high = h.args
        other = [b for a, b in (h.args, h.args[::-1]) if a is goal.variable(name) and name not in b.free]
        gaps = [low.args[0] - high, low.args[0] + high] if low.op == "abs" else [low - high]
        found += ((h, value) for value in other or [v for gap in gaps for v, _ in solutions(gap, name)])
    return found


def at_the_bounds(prover: Prover, unknowns: list[str], goal: Goal) -> Proof | None:
    """Show an inequality with the unknowns at their bounds first, which often leaves only algebra."""
    claim = goal.conclusion
    if claim.op == "and":
        parts = apply("logic.split", goal).subgoals
        premises = []
        for part in parts:
            if (premise := at_the_bounds(prover, unknowns, part)) is None:
                return None
            premises.append(premise)
        return Proof("logic.split", None, tuple(premises))
    if claim.op in ("lt", "le") and is_comparison(claim) and normalised(goal) == goal:
        if _algebraic(claim, *goal.hypotheses):
            if proof := ask_z3(goal, prover, 50):
                return proof
            if goal.ops <= _EXACT_FOR_Z3 and _z3_objects(goal):
                return None
            if proof := ask_z3(goal, prover, min(prover.remaining // 3, 400) + 1):
                return proof
        kept = {"kept": [h for h in goal.hypotheses if h.free.isdisjoint(unknowns)]}
        for lemma in islice(dict.fromkeys(islice(_extremes(goal, claim, unknowns[::-1]), 20)), 6):
            if lemma is not claim and plausible(
                apply("logic.forget", goal.showing(lemma), kept).subgoals[0], prover
            ):
                shown = partial(then, prover, move=("logic.forget", kept), rest=prover.prove)
                attempt = partial(then, prover, goal, ("logic.lemmas", {"statements": [lemma]}), shown)
                if proof := prover.within(prover.remaining * 2 // 3, attempt):
                    return proof
    return prover.prove(goal)


def _z3_objects(goal: Goal) -> bool:
    """Whether z3 has a counterexample, for real values of the integers and then for whole ones."""
    relaxed, whole = counterexample(goal, "nlsat", 50).status, counterexample(goal, "integers", 50).status
    return relaxed == "sat" and whole != "unsat"


def _algebraic(*formulas: Expr) -> bool:
    return not any(
        e.op in ("exp", "log", "gamma", "binomial") or (e.op == "pow" and e.args[1].free)
        for e in walk(*formulas)
    )


def _direction(claim: Expr, name: str, signs: Signs) -> int:
    """1 or -1 if a larger value of the variable visibly helps or harms an inequality, and otherwise 0."""
    with suppress(NoDerivative):
        slope = signs.sign(derivative(claim.args[1] - claim.args[0], name))
        return 1 if slope <= NONNEGATIVE else -1 if slope <= NONPOSITIVE else 0
    return 0


def _extremes(goal: Goal, claim: Expr, unknowns: list[str], depth: int = 0) -> Iterator[Expr]:
    name = next((name for name in unknowns if name in claim.free), None)
    if name is None:
        yield claim
    elif depth < 4:
        signs = Signs(goal)
        wanted = _direction(claim, name, signs)
        useful = [
            (h, v)
            for h, v in bounds_on(goal, name)
            if h.op == "eq" or wanted * _direction(h, name, signs) >= 0
        ]
        for h, value in useful[::-1][:3]:
            weaker = le(*claim.args) if h.op == "lt" else claim
            yield from _extremes(goal, core(substitute(weaker, {name: value})), unknowns, depth + 1)


def as_unknowns(prover: Prover, goal: Goal) -> Proof | None:
    try:
        moves, last = preparation(goal, prover)
    except Refused:
        return None
    unknowns = [name for name in last.domains if name not in goal.domains]
    return following(prover, goal, moves, partial(at_the_bounds, prover, unknowns))


@tactic(45)
def total_step(goal: Goal, prover: Prover) -> Proof | None:
    if goal.conclusion.op != "defined" or goal.conclusion.args[0].op not in ("recur", "system"):
        return None
    return prover.within(prover.remaining // 3, partial(prover.by, goal, "induction.total_step"))


@tactic(105)
def known_arrays(goal: Goal, prover: Prover) -> Proof | None:
    for old, new in _known_arrays(goal)[:1]:
        return prover.within(
            prover.remaining * 3 // 4, partial(prover.by, goal, "logic.rewrite", old=old, new=new)
        )
    return None


@tactic(130)
def align(goal: Goal, prover: Prover) -> Proof | None:
    move = unfolding(goal) if goal.conclusion.op != "false" else None
    return None if move is None else prover.within(prover.remaining * 3 // 4, partial(prover.by, goal, *move))


@tactic(135)
def sequence_terms(goal: Goal, prover: Prover) -> Proof | None:
    """A claim about terms of a bounded sequence that follows from a few steps."""
    claim = goal.conclusion
    if not any(is_sequence(goal, e) for e in indexed(claim)):
        return None
    if claim.op == "defined":
        if not is_sequence(goal, claim.args[0]):
            return None
        function, index = claim.args[0].args
        moves = _from_the_domain(goal, function.value, [index])
        return following(prover, goal, moves, lambda g: prover.by(g, "logic.assumption"))
    return prover.within(
        prover.remaining // (4 if claim.free - _names(goal) else 1), partial(as_unknowns, prover, goal)
    )


def _names(goal: Goal) -> set[str]:
    """The variables that are not integers. A claim about no others is beyond the help of induction."""
    return {name for name, domain in goal.variables if domain.op != "integers"}


@tactic(560)
def unroll(goal: Goal, prover: Prover) -> Proof | None:
    if unfolding(goal, MAX_UNROLLED) is None:
        return None

    def rest(g: Goal) -> Proof | None:
        move = unfolding(g, MAX_UNROLLED) if g.conclusion.size < 3000 else None
        return prover.prove(g) if move is None else then(prover, g, move, rest)

    return prover.within(prover.remaining // 2, partial(rest, goal))
