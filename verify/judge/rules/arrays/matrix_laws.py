"""Textbook inequalities between norms, ranks and eigenvalues, and the vectors at which extremes are attained.

The inequalities are from Horn and Johnson, *Matrix Analysis*, second edition: sections 0.4 (ranks), 4.3
(Weyl), 5.6 and 7.4 (unitarily invariant norms, von Neumann) and 7.7 (the semidefinite order).
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.logic import defined
from verify.language.rewrite import fresh
from verify.language.tree import Expr, eq, le, ne, node, var

# Premises, and what follows from them wherever it is defined.
Law: TypeAlias = tuple[list[Expr], list[Expr]]

fro, opnorm, nuclear, rank = (partial(node, op) for op in ("fro", "opnorm", "nuclear", "rank"))
least, greatest, is_psd = (partial(node, op) for op in ("eigmin", "eigmax", "is_psd"))


def _triangle(norm: Callable[[Expr], Expr], a: Expr, b: Expr, whole: Expr) -> list[Expr]:
    x, y, z = norm(a), norm(b), norm(whole)
    return [le(z, x + y), le(x, y + z), le(y, x + z)]


def _split(e: Expr) -> Law:
    """A norm, a rank or an extreme eigenvalue of a sum or a product, against those of the parts."""
    require(e.op in ("fro", "opnorm", "nuclear", "rank", "eigmin", "eigmax"), "not a norm")
    whole, norm = e.args[0], partial(node, e.op)
    require(whole.op in ("add", "sub", "matmul"), "not of a sum or a product")
    a, b = whole.args
    if e.op in ("eigmin", "eigmax"):
        require(whole.op != "matmul", "not of a sum")
        low, high = (least(b), greatest(b)) if whole.op == "add" else (-greatest(b), -least(b))
        found = [le(norm(a) + low, e), le(e, norm(a) + high)]
        return [], [*found, le(least(a) + high, e) if e.op == "eigmax" else le(e, greatest(a) + low)]
    if whole.op != "matmul":
        return [], _triangle(norm, a, b, whole)
    if e.op == "rank":
        return [], [le(e, rank(a)), le(e, rank(b)), le(rank(a) + rank(b), e + a.shape[1])]
    found = [le(e, opnorm(x) * norm(y)) for x, y in ((a, b), (b, a)) if x.shape[1:]]
    return [], [*found, le(e, fro(a) * fro(b))]


def _compare(a: Expr) -> Law:
    """The three norms are the maximum, the length and the sum of rank(A) positive numbers."""
    top, length, total = opnorm(a), fro(a), nuclear(a)
    chain = [le(top, length), le(length, total), le(total, rank(a) * top)]
    return [], [*chain, le(length**2, top * total), le(total**2, rank(a) * length**2)]


def _holder(a: Expr, b: Expr) -> Law:
    bounds = [fro(a) * fro(b), *([opnorm(a) * nuclear(b), nuclear(a) * opnorm(b)] if a.shape[1:] else [])]
    return [], [le(x, bound) for bound in bounds for x in (node("dot", a, b), -node("dot", a, b))]


def _von_neumann(a: Expr, b: Expr) -> Law:
    bound = node("dot", node("svals", a), node("svals", b))
    return [], [le(node("dot", a, b), bound), le(-bound, node("dot", a, b))]


def _ky_fan(a: Expr, b: Expr, last: Expr) -> Law:
    """Von Neumann's inequality where B has no singular value after the last."""
    k = fresh(var("k"), a.free)
    leading = node("sum", k, 0, last, node("entry", node("svals", a), k))
    return [le(rank(b), last + 1)], [le(node("dot", a, b), opnorm(b) * leading), le(0, leading)]


def _monotone(a: Expr, b: Expr) -> Law:
    """For 0 ⪯ A ⪯ B."""
    roots = is_psd(node("sqrtm", b) - node("sqrtm", a))
    return [is_psd(a), is_psd(b - a)], [le(node("det", a), node("det", b)), roots]


def _antitone(a: Expr, b: Expr) -> Law:
    return [is_psd(a), is_psd(b - a)], [is_psd(node("inv", a) - node("inv", b))]


LAWS: dict[str, Callable[..., Law]] = {
    "split": _split,
    "compare": _compare,
    "holder": _holder,
    "von-neumann": _von_neumann,
    "ky-fan": _ky_fan,
    "monotone": _monotone,
    "antitone": _antitone,
}


@rule("matrix_laws.cite", "matrix inequalities")
def cite(goal: Goal, uses: list[tuple[str, list[Expr]]]) -> Step:
    """Assume instances of the laws. Their premises must hold, and their conclusions be defined."""
    premises: list[Expr] = []
    facts: list[Expr] = []
    for name, operands in uses:
        require(name in LAWS and len(operands) == LAWS[name].__code__.co_argcount, "no such law")
        needs, gives = LAWS[name](*(term(goal, e) for e in operands))
        premises += needs
        facts += gives
    others = (*map(goal.showing, premises), *defined(goal, *facts))
    return Step((goal.assuming(*facts), *others), ("matrix-inequalities",))


@rule("matrix_laws.attained", "matrix algebra at every size")
def attained(goal: Goal, extreme: Expr) -> Step:
    """Name a unit eigenvector for an extreme eigenvalue, or a left singular vector for the operator norm."""
    extreme = term(goal, extreme)
    require(extreme.op in ("eigmin", "eigmax", "opnorm"), "not an extreme value")
    (a,) = extreme.args
    wider, v = goal.introducing(fresh(var("v"), goal.domains), node("unit", a.shape[0]))
    acting = node("sqrtm", a @ a.T) if extreme.op == "opnorm" else a
    return Step((wider.assuming(eq(acting @ v, extreme * v)), *defined(goal, extreme)), ("svd",))


@rule("matrix_laws.cancel")
def cancel(goal: Goal, factor: Expr) -> Step:
    """Multiply both sides of an equation from the left by an invertible matrix."""
    factor, claim = term(goal, factor), goal.conclusion
    require(claim.op == "eq" and claim.args[0].shape, "not an equation between arrays")
    multiplied = eq(*(factor @ side for side in claim.args))
    return Step((goal.showing(multiplied), goal.showing(ne(node("det", factor), 0))))
