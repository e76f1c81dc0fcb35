"""Goals about scalars with many generated hypotheses, of which a linear program picks the few that matter."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from verify.estimate.questions import counterexample
from verify.judge.kernel import Goal, Proof, apply
from verify.judge.rules.conditions import is_comparison
from verify.language.errors import Undecided, Undefined
from verify.language.tree import Expr, integer, walk
from verify.prove.engine import Cost, Prover
from verify.prove.scalars.algebra import ask_z3, identity
from verify.prove.scalars.identities import equal, modulo_equations
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.scalars.signs import NONNEGATIVE, NONPOSITIVE, Signs

Powers: TypeAlias = tuple[int, ...]
Terms: TypeAlias = dict[Powers, float]

FEW_FACTS = 12
LONG = 300
MAX_COLUMNS = 1500
MAX_TRIALS = 30
TRIAL_STEPS = 60
_ALGEBRAIC = frozenset("num var add sub mul div neg sqrt abs sign min max piecewise".split())  # noqa: SIM905


def _shifted(terms: Terms, by: Powers) -> Terms:
    return {tuple(map(int.__add__, powers, by)): c for powers, c in terms.items()}


def _combination(goal: Goal) -> list[Expr] | None:
    """Hypotheses whose multiples by nonnegative monomials add up to a multiple of the conclusion, or less."""
    from scipy.optimize import linprog
    from scipy.sparse import coo_matrix

    algebra = Algebra()
    signs = Signs(Goal(goal.variables, tuple(h for h in goal.hypotheses if len(h.free) < 2), goal.conclusion))

    def numerator(e: Expr) -> Any:
        ratio = algebra.form(e)
        below = signs.sign(algebra.polynomial(ratio.bottom))
        return ratio.top * (1 if below <= NONNEGATIVE else -1 if below <= NONPOSITIVE else ratio.bottom)

    usable = [h for h in goal.hypotheses if is_comparison(h) and h.op != "ne"]
    target, *polynomials = (numerator(h.args[1] - h.args[0]) for h in (goal.conclusion, *usable))
    rows = [
        (h, p * s) for h, p in zip(usable, polynomials, strict=True) for s in (1, -1)[: 1 + (h.op == "eq")]
    ]
    for root in (a for a in list(algebra.atoms) if a.op == "sqrt"):
        square = (algebra.form(root) ** 2 - algebra.form(root.args[0])).top
        rows += [(root, square), (root, -square)]
    n = len(algebra.atoms)

    def terms(p: Any) -> Terms:
        return {tuple(map(int, powers[:n])): int(c.p) / int(c.q) for powers, c in p.terms()}

    positive = [signs.sign(a) <= NONNEGATIVE for a in algebra.atoms]

    def allowed(powers: Powers) -> bool:
        return all(k >= 0 and (sure or k % 2 == 0) for k, sure in zip(powers, positive, strict=True))

    facts = [(h, terms(p)) for h, p in rows if len(p) > 1]
    units = [tuple(int(i == j) for j in range(n)) for i in range(n)]
    scales = [(0,) * n, *(u for u, a in zip(units, algebra.atoms, strict=True) if _named(a, goal, signs))]
    for multiples in (scales[:1], scales):
        wanted = [_shifted(terms(target), by) for by in multiples]
        # A term is met by a term of the same sign in a hypothesis, which leaves the others to be met.
        waiting = list(dict.fromkeys((powers, c > 0) for t in wanted for powers, c in t.items()))
        seen = set(waiting)
        columns: dict[tuple[int, Powers], Terms] = {}
        for powers, up in waiting:
            if len(columns) > MAX_COLUMNS or sum(powers) > 8:
                continue
            for index, (_, fact) in enumerate(facts):
                for own, c in fact.items():
                    if (c > 0) == up and allowed(by := tuple(map(int.__sub__, powers, own))):
                        columns[index, by] = column = _shifted(fact, by)
                        new = [
                            key
                            for other, d in column.items()
                            if other != powers and (key := (other, d < 0)) not in seen
                        ]
                        seen.update(new)
                        waiting += new
        slack = [{powers: 1.0} for powers, _ in waiting if allowed(powers)]
        every = [*columns.values(), *slack, *({p: -c for p, c in t.items()} for t in wanted)]
        place: dict[Powers, int] = {}
        cells = [
            (place.setdefault(p, len(place) + 1), j, c) for j, t in enumerate(every) for p, c in t.items()
        ]
        cells += [(0, len(every) - 1 - j, 1.0) for j in range(len(wanted))]
        i, j, values = zip(*cells, strict=True)
        weights = [1.0] * len(columns) + [0.0] * (len(slack) + len(wanted))
        matrix = coo_matrix((values, (i, j)), shape=(len(place) + 1, len(every)))
        result = linprog(weights, A_eq=matrix, b_eq=[1.0] + [0.0] * len(place), options={"maxiter": 3000})
        if result.status == 0:
            return [facts[index][0] for (index, _), x in zip(columns, result.x, strict=False) if x > 1e-9]
    return None


def _named(atom: Expr, goal: Goal, signs: Signs) -> bool:
    return atom.free <= goal.conclusion.free and signs.sign(atom) <= NONNEGATIVE


def _selected(goal: Goal) -> list[int] | None:
    try:
        used = _combination(goal)
    except (Undecided, Undefined, OverflowError):
        return None
    if used is None:
        return None
    names = goal.conclusion.free.union(*(h.free for h in used))

    def kept(h: Expr) -> bool:
        return h in used or (h.free <= names and (len(h.free) < 2 or h.op in ("ne", "or")))

    return [index for index, h in enumerate(goal.hypotheses) if kept(h)]


def _directly(goal: Goal, prover: Prover, steps: int) -> Proof | None:
    """Real algebra decides most of these goals, so the other provers are asked only about the rest."""
    if prover.looks_false(goal):
        return None
    proof = prover.by(goal, "algebra.signs") or identity(goal, prover)
    if proof is None and goal.conclusion.op == "eq":
        proof = equal(goal, prover) or modulo_equations(goal, prover)
    if proof is None and all(map(_algebraic, walk(*goal.formulas))):
        return ask_z3(goal, prover, min(steps, prover.remaining) // 4 + 1)
    return (
        proof
        or ask_z3(goal, prover, 15)
        or prover.within(steps, partial(prover.prove, goal), cost=None if steps > LONG else Cost.CHEAP)
    )


def _algebraic(e: Expr) -> bool:
    return e.kind != "number" or e.op in _ALGEBRAIC or (e.op == "pow" and integer(e.args[1]) is not None)


def scalar_proof(goal: Goal, prover: Prover, steps: int) -> Proof | None:
    """Try the hypotheses that seem to matter, and then all of them."""
    claim = goal.conclusion
    if claim.op == "true":
        return prover.prove(goal)
    near = [i for i, h in enumerate(goal.hypotheses) if h.free <= claim.free]
    many = sum(len(h.free) > 1 for h in goal.hypotheses) > FEW_FACTS
    if many and claim.op in ("le", "lt") and is_comparison(claim):
        prover.spend(30)
        near = _selected(goal) or near
    options = [near] if many or (steps > LONG and not all(map(_algebraic, walk(claim)))) else []
    for kept in [*options, None] if not many or prover.cost > Cost.CHEAP else options:
        data = None if kept is None else {"kept": [goal.hypotheses[i] for i in kept]}
        smaller = goal if kept is None and not claim.free else apply("logic.forget", goal, data).subgoals[0]
        if (proof := _directly(smaller, prover, steps)) is not None:
            return proof if smaller is goal else Proof("logic.forget", data, (proof,))
    return None


def needed(goal: Goal, kept: Sequence[Expr], optional: Container[Expr]) -> list[Expr]:
    """Hypotheses that are enough, less each optional one that z3 can do without. This only suggests."""

    def enough(hypotheses: list[Expr]) -> bool:
        smaller = replace(goal, hypotheses=tuple(hypotheses))
        smaller = smaller.relevant() if goal.conclusion.free else smaller
        try:
            return counterexample(smaller, "nlsat", TRIAL_STEPS).status == "unsat"
        except (Undecided, Undefined):
            return False

    found, waiting = list(kept), [[h for h in kept if h in optional]]
    if not waiting[0] or not enough(found):
        return found
    for _ in range(MAX_TRIALS):
        if not waiting:
            break
        group = waiting.pop()
        if enough(rest := [h for h in found if h not in group]):
            found = rest
        elif len(group) > 1:
            waiting += group[: len(group) // 2], group[len(group) // 2 :]
    return found
