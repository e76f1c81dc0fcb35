"""Claims about vectors and matrices of every size."""

from __future__ import annotations

from functools import lru_cache, partial

from verify.judge.kernel import Goal, Proof
from verify.judge.rules.arrays.matrices import read, reduced
from verify.language.errors import Undecided, Undefined
from verify.language.logic import parts
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, walk
from verify.prove.arrays.citing import Sources, by_law, in_scalars, listings, through
from verify.prove.arrays.drafts import Draft
from verify.prove.arrays.trace_laws import Bounds
from verify.prove.engine import Cost, Prover, tactic
from verify.symbolic.scalars.signs import RELATIONS
from verify.symbolic.words.traces import has_arrays

WORK_PER_STEP = 150
MAX_SIZE = 60_000
NEAR_STEPS = 200
_FACTORISING = frozenset(
    "polar nuclear truncated_polar rank pinv sqrtm opnorm cond eigmin eigmax inv det mpow sign".split()  # noqa: SIM905
)


def symbolic_arrays(goal: Goal) -> bool:
    """Whether the goal has an array that is not given by its entries."""
    return any(
        e.shape and e.kind == "number" and (e.op == "var" or any(size.free for size in e.shape))
        for e in walk(*goal.formulas)
    )


@lru_cache(maxsize=256)
def _drafted(goal: Goal, level: int) -> tuple[Goal, Sources, int]:
    """The goal about scalars with the laws of a level, where its facts come from, and the work done."""
    if not level:
        scalar, _, work, _ = reduced(goal, (), False)
        return scalar, {}, work
    ring = Draft(goal)
    conclusion, bounds = read(ring, distance=True), Bounds(ring)
    if conclusion.op == "true":
        return Goal((), (), conclusion), {}, ring.work
    ring.finish()
    for novelty in (1, 0)[-level:]:
        bounds.all(novelty)
    ring.settle(final=True)
    if level == 1 and goal.conclusion.op != "le":
        bounds.zeros()
    return ring.statement(conclusion).core(), bounds.sources, ring.work


def _draft(goal: Goal, prover: Prover, level: int) -> tuple[Goal, Sources] | None:
    try:
        draft, sources, work = _drafted(goal, level)
    except (ShapeError, Undecided, Undefined):
        prover.spend(40)
        return None
    prover.spend(2 + work // WORK_PER_STEP)
    return draft, sources


def by_traces(goal: Goal, prover: Prover, level: int, steps: int) -> Proof | None:
    """Level 0 only rewrites. Level 1 adds laws about the traces that occur, and 2 brings in new traces."""
    claim = goal.conclusion
    if claim.op not in (*RELATIONS, "is_psd", "false") or claim.size > MAX_SIZE or not symbolic_arrays(goal):
        return None
    if level and claim.op == "is_psd":
        return None
    if (found := _draft(goal, prover, level)) is None:
        return None
    draft, sources = found
    if not level:
        # Rewriting alone may have left a coefficient that is plainly not zero.
        arrays = claim.op in ("eq", "is_psd") and claim.args[0].shape
        if arrays and any(not e.free and e.op != "true" for e in parts(draft.conclusion, "and")):
            return None
        return in_scalars(goal, prover, steps, "matrices.traces")
    for laws in listings(draft, sources, prover, steps):
        if proof := in_scalars(goal, prover, steps, "matrices.traces", laws=laws, distance=True):
            return proof
    return None


def _factorised(e: Expr) -> set[Expr]:
    """The compound matrices whose factors or inverses an expression takes, which is slow to read."""
    return {x.args[0] for x in walk(e) if x.op in _FACTORISING and x.args[0].shape and x.args[0].op != "var"}


def _from_near_hypotheses(goal: Goal, prover: Prover) -> Proof | None:
    """Most equations and side conditions need no hypothesis about anything that they do not mention."""
    claim = goal.conclusion
    if claim.op not in ("eq", "ne", "is_psd") or claim.size > MAX_SIZE or not has_arrays(claim):
        return None
    named = _factorised(claim)
    near = [
        h for h in goal.hypotheses if not has_arrays(h) or (h.free <= claim.free and _factorised(h) <= named)
    ]
    if len(near) == len(goal.hypotheses):
        return None

    def evident(scalar: Goal) -> Proof | None:
        return prover.by(scalar, "logic.assumption") or prover.by(scalar, "algebra.signs")

    def rewritten(smaller: Goal) -> Proof | None:
        if not symbolic_arrays(smaller) or _draft(smaller, prover, 0) is None:
            return None
        return through(smaller, prover, "matrices.traces", evident)

    return prover.within(NEAR_STEPS, partial(through, goal, prover, "logic.forget", rewritten, kept=near))


@tactic(200)
def rewriting(goal: Goal, prover: Prover) -> Proof | None:
    return _from_near_hypotheses(goal, prover) or by_traces(goal, prover, 0, 120)


@tactic(208)
def array_alternatives(goal: Goal, prover: Prover) -> Proof | None:
    """An equation between arrays is of no use inside a disjunction."""
    for h in goal.hypotheses:
        if h.op == "or" and any(e.op == "eq" and e.args[0].shape for e in walk(h)) and symbolic_arrays(goal):
            return prover.within(
                prover.remaining * 3 // 4, partial(prover.by, goal, "logic.alternatives", hypothesis=h)
            )
    return None


@tactic(210)
def trace_inequalities(goal: Goal, prover: Prover) -> Proof | None:
    return by_traces(goal, prover, 1, 250)


@tactic(220)
def semidefinite(goal: Goal, prover: Prover) -> Proof | None:
    if goal.conclusion.op != "is_psd" or not symbolic_arrays(goal):
        return None
    return prover.within(
        prover.remaining // 2, partial(by_law, goal, prover, "quadratic-form", *goal.conclusion.args)
    )


@tactic(270, Cost.MODERATE)
def more_trace_inequalities(goal: Goal, prover: Prover) -> Proof | None:
    return by_traces(goal, prover, 2, 900)
