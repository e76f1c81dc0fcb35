"""Gradients of scalar expressions in a vector or a matrix, by reverse accumulation. A rule checks them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from verify.judge.kernel import Goal, Proof
from verify.language.calculus import derivative
from verify.language.errors import NoDerivative
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, fresh, rebuild, substitute
from verify.language.tree import Expr, node, num, total, var
from verify.prove.analysis.integrals import parts_of
from verify.prove.engine import Prover, tactic


def _times(a: Expr, b: Expr) -> Expr:
    return node("dot", a, b) if a.shape and b.shape else a * b


def _shares(e: Expr, weight: Expr) -> list[Expr]:
    """The gradient of ⟨weight, e⟩ in each argument of e."""
    a, b = e.args[0], e.args[-1]
    match e.op:
        case "add" | "sub":
            return [weight, weight if e.op == "add" else -weight]
        case "neg" | "transpose":
            return [node(e.op, weight)]
        case "mul":
            return [_times(weight, b), _times(weight, a)]
        case "div":
            return [weight / b, -_times(weight, a) / b**2]
        case "dot" | "matmul" if not e.shape:
            return [weight * b, weight * a]
        case "matmul" if len(a.shape) == 1:
            return [b @ weight, node("outer", a, weight)]
        case "matmul":
            return [weight @ b.T if b.shape[1:] else node("outer", weight, b), a.T @ weight]
        case "outer":
            return [weight @ b, weight.T @ a]
        case "trace":
            return [weight * node("eye", a.shape[0])]
        case "fro":
            return [weight / e * a]
        case "inv":
            return [-(e.T @ weight @ e.T)]
        case "det":
            return [weight * e * node("inv", a).T]
    if OPERATORS[e.op].binds or any(part.shape or part.kind != "number" for part in e.args):
        raise NoDerivative(e.op)
    x = fresh(var("x"), e.free)
    slopes = (derivative(rebuild(e, [*e.args[:i], x, *e.args[i + 1 :]]), x.value) for i in range(len(e.args)))
    return [weight * substitute(slope, {x.value: part}) for slope, part in zip(slopes, e.args, strict=True)]


def _pulled(e: Expr, weight: Expr, w: Expr) -> Iterator[Expr]:
    if e is w:
        yield weight
    elif w.value not in e.free:
        return
    elif e.op == "pow" and e.args[0].op == "fro" and e.args[1] is num(2):
        yield from _pulled(e.args[0].args[0], 2 * weight * e.args[0].args[0], w)
    else:
        for part, share in zip(e.args, _shares(e, weight), strict=True):
            yield from _pulled(part, share, w)


@tactic(99)
def gradients(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if "gradient" not in claim.ops:
        return None
    for part in parts_of(goal, lambda e: e.op == "gradient")[:1]:
        w, point, body = part.args
        prover.spend(body.size)
        try:
            terms = list(_pulled(body, num(1), w)) or [node("zeros", *w.shape)]
            values = [core(substitute(total(terms), {w.value: point}))]
        except NoDerivative:
            values = [b for a, b in (claim.args, claim.args[::-1]) if a is part] if claim.op == "eq" else []
        for value in values:
            attempt = partial(prover.by, goal, "calculus.gradient", part=part, value=value)
            return prover.within(prover.remaining * 7 // 8, attempt)
    return None
