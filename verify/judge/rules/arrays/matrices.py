"""Claims about vectors and matrices of every size."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.arrays.matrix_laws import Use, defined_in_turn, instance, trusted
from verify.language.definedness import conditions, implied
from verify.language.rewrite import core, unguarded
from verify.language.tree import Expr, all_of, eq, infinity, lt, node, num, truth
from verify.symbolic.scalars.signs import RELATIONS
from verify.symbolic.words.factorisations import STRUCTURED
from verify.symbolic.words.reader import Invariants
from verify.symbolic.words.traces import has_arrays

_FACTORED = frozenset(["polar", "nuclear", "truncated_polar"])
_SPECTRAL = frozenset(["rank", "pinv", "sqrtm", "opnorm", "cond", "eigmin", "eigmax"])
_LATE = _FACTORED | _SPECTRAL | {"trace", "dot", "fro", "sign"}


def _is_equation(fact: Expr) -> bool:
    return fact.op == "eq" and bool(fact.args[0].shape)


def _condition(ring: Invariants, claim: Expr) -> Expr:
    """Comparisons, all defined, in terms of scalars alone. Matrices are equal when their distance is zero."""
    if claim.op in ("and", "or", "false"):
        return node(claim.op, *(_condition(ring, part) for part in claim.args))
    require(claim.op in RELATIONS, "a law concludes something other than comparisons")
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
                    if (
                        not infinity(y)
                        and ring.is_plain(y - size)
                        and -1 not in ring.sign(ring.value(y - size))
                    ):
                        _assume_full_rank(ring, x, size)
        if fact.op != "ne" or fact.args[0].op != "det" or "det" in ring.goal.conclusion.ops:
            ring.facts[_condition(ring, fact)] = None


def _stage(fact: Expr) -> int:
    """Structure is read before the polar factors are named, and equations between those come last."""
    if not has_arrays(fact):
        return 0
    if fact.ops.isdisjoint(_LATE) and (fact.op in ("eq", "is_psd") or "det" in fact.ops):
        return 1
    return 4 if _is_equation(fact) else 2 if "rank" in fact.ops else 3


def _read_hypotheses(ring: Invariants, goal: Goal) -> None:
    """All that is known where the conclusion is defined."""
    facts = list(implied(*goal.facts(), *conditions(goal.conclusion)))
    ring.facts.update((f, None) for f in facts if ring.is_plain(f) and f.op not in ("forall", "defined"))
    facts = [f for f in facts if not ring.is_plain(f)]
    for stage in range(5):
        if stage == 2:
            for e in (e for f in (goal.conclusion, *facts) for e in reversed([*unguarded(f)])):
                if e.op in _FACTORED and e.args[0].ops.isdisjoint(_LATE):
                    ring.polar(ring.matrix(e.args[0]))
        for fact in facts:
            if _stage(fact) == stage:
                if stage == 4:
                    # Signs are easiest to see before an equation brings scalars into the rules.
                    ring.settle()
                _assume(ring, fact)


def read(ring: Invariants, *, distance: bool) -> Expr:
    """Read the ring's goal, and give a condition on scalars that implies its conclusion."""
    claim = ring.goal.conclusion
    require(claim.op in (*RELATIONS, "is_psd", "false"), "not a comparison")
    _read_hypotheses(ring, ring.goal)
    if claim.op == "is_psd":
        return truth(ring.is_psd(ring.matrix(claim.args[0])))
    # The first reading may add relations, which the second then uses throughout.
    if _is_equation(claim) and not distance:
        ring.matrix(claim.args[0] - claim.args[1])
        rest = ring.matrix(claim.args[0] - claim.args[1]).terms.values()
        return all_of(dict.fromkeys(eq(ring.algebra.polynomial(c.top), 0) for c in rest))
    _condition(ring, claim)
    found = _condition(ring, claim)
    finite = found.op in ("eq", "le") and not any(map(infinity, found.args))
    return truth(True) if finite and ring.algebra.is_zero(found.args[0] - found.args[1]) else found


def _cite(ring: Invariants, name: str, operands: Sequence[Expr]) -> None:
    premises, conclusions = instance(ring.goal, name, operands)
    require(all(p.op == "is_psd" or _is_equation(p) for p in premises), f"{name} has another kind of premise")
    for premise in premises:
        sides = [ring.matrix(side) for side in premise.args]
        seen = ring.is_psd(*sides) if premise.op == "is_psd" else ring.equal(*sides)
        require(seen, f"rewriting does not show a premise of {name}")
    for fact in conclusions:
        if fact.op == "is_psd":
            ring.semidefinite.append(ring.matrix(fact.args[0]))
        else:
            ring.facts[_condition(ring, fact)] = None


@lru_cache(maxsize=64)
def reduced(goal: Goal, laws: tuple[Use, ...], distance: bool) -> tuple[Goal, bool, int, Invariants]:
    """The goal about scalars, whether the SVD was used, the work done, and the reader that did it."""
    ring = Invariants(goal)
    conclusion = read(ring, distance=distance)
    if conclusion.op == "true":
        return Goal((), (), conclusion), ring.trusts_svd, ring.work, ring
    ring.finish()
    for use in laws:
        _cite(ring, *use)
    ring.settle(final=True)
    return ring.statement(conclusion).core(), ring.trusts_svd, ring.work, ring


@rule("matrices.traces", "matrix algebra at every size")
def traces(goal: Goal, *, laws: Sequence[Use] = (), distance: bool = False) -> Step:
    """Rewrite the matrices, make each trace or norm a scalar variable, and assume the listed laws of those.

    Where the conclusion and the operands are defined, the true values of the scalars meet all the new
    hypotheses. Two matrices are compared by their ``distance``, or else by their coefficients.
    """
    scalar, svd, *_ = reduced(goal, tuple((name, tuple(operands)) for name, operands in laws), distance)
    operands = [term(goal, e) for _, listed in laws for e in listed]
    return Step((scalar, *defined_in_turn(goal, goal.conclusion, *operands)), ("svd",) * svd + trusted(laws))
