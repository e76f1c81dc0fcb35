"""Steps of a fixed length, such as a polar factor, taken against an estimate of the gradient."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from verify.judge.kernel import Goal, Proof
from verify.judge.rules.arrays.matrix_laws import Use
from verify.judge.rules.conditions import is_inequality
from verify.language.rewrite import core, unguarded
from verify.language.shapes import same_shape
from verify.language.tree import Expr, eq, le, node, num
from verify.prove.arrays.citing import citing
from verify.prove.arrays.matrices import by_traces, symbolic_arrays
from verify.prove.chains import following
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.scalars.algebra import ask_z3
from verify.symbolic.scalars.field import Algebra

MAX_SIZE = 300


def _directions(claim: Expr) -> Iterator[tuple[Expr, Expr, str, str]]:
    """An array, the unit step along it, the norm that their inner product gives, and the dual norm."""
    for e in unguarded(claim):
        if e.op == "polar":
            yield e.args[0], e, "nuclear", "opnorm"
        elif e.op == "fro" and any(d.op == "div" and d.args[1] is e for d in unguarded(claim)):
            yield e.args[0], e.args[0] / e, "fro", "fro"


def _multiple(e: Expr, unit: Expr) -> Expr | None:
    """The scalar by which an array is a multiple of the unit step."""
    if e is unit:
        return num(1)
    if e.op == "neg":
        return _multiple(-1 * e.args[0], unit)
    if e.op in ("mul", "div"):
        array, scale = e.args if e.args[0].shape else e.args[::-1]
        inner = _multiple(array, unit)
        return None if inner is None else node(e.op, inner, scale)
    return None


def _pairings(claim: Expr, other: Expr, unit: Expr) -> Iterator[Expr]:
    """Each inner product of the other array with the step, as a multiple of one such."""
    plain = node("dot", other, unit)
    for e in unguarded(claim):
        product = e.args[0] if e.op == "trace" else e
        if product.op in ("dot", "matmul") and not e.shape and e is not plain:
            sides = [a.args[0] if a.op == "transpose" else a for a in product.args]
            for a, b in (sides, sides[::-1]):
                if a is other and (scale := _multiple(b, unit)) is not None:
                    yield eq(e, Algebra().simplified(scale) * plain)


@tactic(213, Cost.MODERATE)
def inexact_directions(goal: Goal, prover: Prover) -> Proof | None:
    """Split the other array into the one that gives the step, and an error that duality bounds."""
    claim = goal.conclusion
    if not is_inequality(claim) or claim.size > MAX_SIZE or not symbolic_arrays(goal):
        return None
    errors = [
        e.args[0] for e in unguarded(claim) if e.op in ("fro", "nuclear", "opnorm") and e.args[0].op == "sub"
    ]
    for along, unit, norm, dual in _directions(claim):
        for error in (e for e in errors if along in e.args and same_shape(e.shape, unit.shape)):
            other, products = error.args[error.args[0] is along], [node("dot", a, unit) for a in error.args]
            lemmas = [
                eq(node("dot", along, unit), node(norm, along)),
                eq(node("dot", error, unit), products[0] - products[1]),
                le(node(dual, unit), 1),
                *_pairings(claim, other, unit),
            ]
            laws: list[Use] = [("holder", [error, unit]), ("split", [node(norm, error)])]
            if error.shape[1:] and any(e.op != norm and e.args == (error,) for e in unguarded(claim)):
                laws += [("compare", [error]), ("rank-size", [error])]
            finish = partial(citing, prover=prover, laws=laws, finish=partial(_closed, prover))
            moves = [("logic.lemmas", {"statements": list(map(core, lemmas))})]
            if lemmas[0] not in goal.hypotheses and (
                proof := prover.within(
                    prover.remaining * 2 // 3, partial(following, prover, goal, moves, finish)
                )
            ):
                return proof
    return None


def _closed(prover: Prover, goal: Goal) -> Proof | None:
    return ask_z3(goal, prover, 100) or by_traces(goal, prover, 0, 250)


@tactic(232, Cost.MODERATE)
def squared_lengths(goal: Goal, prover: Prover) -> Proof | None:
    """The length of a vector that is given entry by entry is compared through its square, which is a sum."""
    claim = goal.conclusion
    if not is_inequality(claim) or not any(e.op == "fro" for e in claim.args) or claim.size > MAX_SIZE:
        return None
    if claim.ops.isdisjoint(("tabulate", "entry", "largest", "mpow", "expm")) or not symbolic_arrays(goal):
        return None
    squares = node(claim.op, *(e.args[0] if e.op == "sqrt" else e**2 for e in claim.args))
    moves = [("logic.lemmas", {"statements": [le(0, claim.args[1]), squares]})]
    attempt = partial(following, prover, goal, moves, lambda g: ask_z3(g, prover, 30))
    return prover.within(prover.remaining // 2, attempt)
