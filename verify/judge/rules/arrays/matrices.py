"""Claims about vectors and matrices of every size."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from verify.judge.kernel import Goal, Refused, Step, require, rule
from verify.language.definedness import conditions, consequences
from verify.language.logic import normal, parts
from verify.language.rewrite import core, fresh, unguarded
from verify.language.tree import Expr, all_of, eq, infinity, le, lt, node, num, truth, var
from verify.symbolic.scalars.signs import RELATIONS
from verify.symbolic.words.factorisations import STRUCTURED
from verify.symbolic.words.laws import Bounds
from verify.symbolic.words.reader import Invariants
from verify.symbolic.words.traces import has_arrays

_FACTORED = frozenset(["polar", "nuclear", "truncated_polar"])
_LATE = _FACTORED | {
    "rank",
    "pinv",
    "sqrtm",
    "opnorm",
    "cond",
    "trace",
    "dot",
    "fro",
    "sign",
    "eigmin",
    "eigmax",
}


def defined_in_turn(goal: Goal) -> tuple[Goal, ...]:
    """Subgoals saying that the conclusion is defined. Each may assume the comparisons before it."""
    needed = conditions(goal.conclusion)
    useful = [c if c.op in ("ne", "lt") and has_arrays(c) else None for c in needed]
    return tuple(
        goal.assuming(*(e for e in useful[:i] if e is not None and "sum" in c.ops)).showing(c)
        for i, c in enumerate(needed)
    )


def _is_equation(fact: Expr) -> bool:
    return fact.op == "eq" and bool(fact.args[0].shape)


def _comparison(ring: Invariants, claim: Expr) -> Expr:
    """A comparison in terms of scalars alone. Matrices are equal when their distance is zero."""
    if claim.args[0].shape:
        distance = ring.squared_norm(ring.matrix(claim.args[0] - claim.args[1]))
        return (eq if claim.op == "eq" else lt)(0, ring.algebra.expression(distance))
    return core(node(claim.op, *(side if infinity(side) else ring.scalar(side) for side in claim.args)))


def _assume_equation(ring: Invariants, fact: Expr) -> None:
    gap = ring.matrix(fact.args[0] - fact.args[1])
    if "outer" in fact.ops:
        # Rewriting cannot cancel a vector from an outer product, but the norm factors.
        ring.vanishes(ring.squared_norm(gap))
    ring.relate(gap)
    for side in fact.args:
        if side.op == "eye":
            # Qᵀ Q = I makes Q a partial isometry, and for square matrices A B = I gives B A = I.
            chain = ring.chain(fact.args[side is fact.args[0]])
            if len(chain) == 2 and ring.equal(ring.transpose(chain[0]), chain[1]):
                ring.isometry(chain[0])
            if len(chain) == 2 and chain[0].square:
                ring.relate(ring.times(*chain[::-1]) - ring.matrix(side))


def _assume_full_rank(ring: Invariants, rank: Expr, size: Expr) -> None:
    """Given rank ≥ size, a projector of that rank and that size is the identity."""
    a, size = ring.matrix(rank.args[0]), ring.size(size)
    if size in a.shape:
        q = ring.polar(ring.core(a))[1]
        value = ring.trace(q, ring.transpose(q))
        projectors = [
            ring.times(u, back) for u, back in [(q, ring.transpose(q)), *ring.pairs] if u.rows is size
        ]
        ring.relate(*(p - ring.eye(size) for p in projectors if ring.trace(p) == value))


def _assume(ring: Invariants, fact: Expr) -> None:
    if _is_equation(fact):
        _assume_equation(ring, fact)
    elif fact.op == "is_psd":
        a = ring.matrix(fact.args[0])
        ring.relate(a - ring.transpose(a))
        if not ring.is_psd(a) and len((a := ring.reduced(a)).word or ()) == 1:
            ring.relate(a - ring.positive(a.rows, STRUCTURED - 1)[0])
        if not ring.is_psd(a):
            ring.stated.append(a)
            ring.semidefinite.append(a)
    elif fact.op in RELATIONS:
        for x, y in (fact.args, fact.args[::-1]):
            nonzero = y is num(0) and fact.op in ("ne", "lt")
            if x.op == "det" and nonzero:
                ring.inverse(ring.matrix(x.args[0]))
            if x.op == "rank" and (fact.op == "eq" or (fact.op == "le" and x is fact.args[1])):
                for size in x.args[0].shape:
                    if not infinity(y) and ring.at_least(y, size):
                        _assume_full_rank(ring, x, size)
        if fact.op != "ne" or fact.args[0].op != "det" or "det" in ring.goal.conclusion.ops:
            ring.facts[_comparison(ring, fact)] = None


def _stage(fact: Expr) -> int:
    """Structure is read before the polar factors are named, and equations between those come last."""
    if not has_arrays(fact):
        return 0
    if fact.ops.isdisjoint(_LATE) and (fact.op in ("eq", "is_psd") or "det" in fact.ops):
        return 1
    return 4 if _is_equation(fact) else 2 if "rank" in fact.ops else 3


def _context(goal: Goal) -> Invariants:
    """All that is known where the conclusion is defined."""
    ring = Invariants(goal)
    stated = [p for f in (*goal.facts(), *conditions(goal.conclusion)) for p in parts(normal(core(f)), "and")]
    facts = list(dict.fromkeys([*stated, *(normal(c) for f in stated for c in consequences(f))]))
    ring.facts.update((f, None) for f in facts if ring.is_plain(f) and f.op not in ("forall", "defined"))
    facts = [f for f in facts if not ring.is_plain(f)]
    for stage in range(5):
        if stage == 2:
            for e in (e for f in (goal.conclusion, *facts) for e in reversed(unguarded(f))):
                if e.op in _FACTORED and e.args[0].ops.isdisjoint(_LATE):
                    ring.polar(ring.matrix(e.args[0]))
        for fact in facts:
            if _stage(fact) == stage:
                if stage == 4:
                    # Signs are easiest to see before an equation brings scalars into the rules.
                    ring.settle()
                _assume(ring, fact)
    return ring


def _conclusion(ring: Invariants, claim: Expr, level: int) -> Expr:
    """A condition on scalars that implies the claim."""
    if claim.op == "false":
        return claim
    if claim.op == "is_psd":
        require(ring.is_psd(ring.matrix(claim.args[0])), "not seen to be semidefinite")
        return truth(True)
    if _is_equation(claim) and not level:
        ring.matrix(claim.args[0] - claim.args[1])
        rest = ring.matrix(claim.args[0] - claim.args[1]).terms.values()
        require(all(c.constant() is None for c in rest), "the sides differ")
        return all_of(dict.fromkeys(eq(ring.algebra.polynomial(c.top), 0) for c in rest))
    # The first reading may add relations, which the second then uses throughout.
    _comparison(ring, claim)
    found = _comparison(ring, claim)
    if (
        found.op in ("eq", "le")
        and not any(map(infinity, found.args))
        and ring.algebra.is_zero(found.args[0] - found.args[1])
    ):
        return truth(True)
    return found


@lru_cache(maxsize=256)
def reduced(goal: Goal, level: int) -> tuple[Goal | None, bool, int]:
    """The goal about scalars, if there is one, whether the SVD was used, and the work done."""
    ring = _context(goal)
    try:
        conclusion = _conclusion(ring, goal.conclusion, level)
    except Refused:
        return None, False, ring.work
    if conclusion.op == "true":
        return Goal((), (), conclusion), ring.trusts_svd, ring.work
    ring.finish()
    for novelty in ((), (0,), (1, 0))[level]:
        Bounds(ring, novelty).all()
    ring.settle(final=True)
    if level == 1 and goal.conclusion.op != "le":
        ring.absorb_zeros()
    return ring.statement(conclusion).core(), ring.trusts_svd or level > 0, ring.work


@rule("matrices.traces", "matrix algebra at every size")
def traces(goal: Goal, level: int) -> Step:
    """Rewrite the matrices by their relations, and replace each trace or norm by a scalar variable.

    Where the conclusion is defined, the true values of those scalars meet all the new hypotheses. Level 0
    states their signs; levels 1 and 2 add more and more inequalities between them.
    """
    require(level in (0, 1, 2), "no such level")
    require(goal.conclusion.op in (*RELATIONS, "is_psd", "false"), "not a comparison")
    scalar, svd, _ = reduced(goal, level)
    if scalar is None:
        raise Refused("rewriting does not show it")
    return Step((scalar, *defined_in_turn(goal)), ("svd",) * svd)


@rule("matrices.quadratic_form")
def quadratic_form(goal: Goal, _: Any) -> Step:
    """A matrix is semidefinite if it is symmetric and xᵀ A x ≥ 0 for every x."""
    require(goal.conclusion.op == "is_psd", "not a claim of semidefiniteness")
    (a,) = goal.conclusion.args
    wider, x = goal.introducing(fresh(var("x"), goal.domains), node("vectors", a.shape[0]))
    return Step((goal.showing(eq(a, a.T)), wider.showing(le(0, node("dot", x, a @ x)))))
