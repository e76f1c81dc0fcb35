"""Several logarithms as one, and one as several."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from verify.judge.kernel import Goal, Proof
from verify.judge.rules.conditions import is_inequality
from verify.language.errors import Undecided, Undefined
from verify.language.rewrite import core, replace, unguarded
from verify.language.tree import Expr, eq, integer, le, node, num, product, total, walk
from verify.prove.analysis.integrals import INTEGRALS, outermost
from verify.prove.chains import following
from verify.prove.engine import Prover, tactic
from verify.prove.scalars.algebra import ask_z3
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.scalars.signs import Signs


def joined_logarithms(goal: Goal, prover: Prover) -> Proof | None:
    """A sum of logarithms is the logarithm of a product u, which lies between 1 - 1/u and u - 1."""
    claim = goal.conclusion
    logs = [e for e in unguarded(claim) if e.op == "log"] if is_inequality(claim) else []
    if not 2 <= len(logs) <= 4:
        return None
    gap, algebra = claim.args[1] - claim.args[0], Algebra()
    with suppress(Undecided, Undefined):
        rest = replace(gap, dict.fromkeys(logs, num(0)))
        weights = {
            e: algebra.simplified(replace(gap, {f: num(int(f is e)) for f in logs}) - rest) for e in logs
        }
        weights = {e: w for e, w in weights.items() if w is not num(0)}
        scale = next(iter(weights.values()), num(1))
        powers = {e: integer(algebra.simplified(w / scale)) or 0 for e, w in weights.items()}
        combined = total(k * e for e, k in powers.items())
        if len(powers) < 2 or not algebra.is_zero(gap - rest - scale * combined):
            return None
        u = algebra.simplified(product(e.args[0] ** k for e, k in powers.items()))
        whole = node("log", u)
        tangent = u - 1 if Signs(goal).holds(le(scale, 0)) else 1 - 1 / u
        enough = node(claim.op, 0, algebra.simplified(rest + scale * tangent))
        lemmas = [enough, eq(combined, whole), le(whole, tangent) if tangent is u - 1 else le(tangent, whole)]
        moves = [("logic.lemmas", {"statements": list(map(core, lemmas))})]
        attempt = partial(following, prover, goal, moves, lambda g: ask_z3(g, prover, 30))
        return prover.within(prover.remaining * 3 // 4, attempt)
    return None


def _spread(u: Expr, x: str) -> Expr:
    """The logarithm of a product of positive factors, as a sum."""
    if x not in u.free:
        return node("log", u)
    match u.op, u.args:
        case "exp", (a,):
            return a
        case "mul" | "div", (a, b):
            return node("add" if u.op == "mul" else "sub", _spread(a, x), _spread(b, x))
        case "sqrt", (a,) if "exp" in a.ops:
            return _spread(a, x) / 2
        case "pow", (a, k) if "exp" in a.ops or x in k.free:
            return k * _spread(a, x)
    return node("log", u)


@tactic(119)
def log_densities(goal: Goal, prover: Prover) -> Proof | None:
    """Under a mean or an integral, a logarithm undoes the exponential of a density."""
    claim = goal.conclusion
    if not {"log", "exp"} <= claim.ops or claim.ops.isdisjoint(INTEGRALS):
        return None
    for binder in (e for e in outermost(claim) if e.op in INTEGRALS):
        x = binder.args[0].value
        for old in (e for e in walk(binder.args[-1]) if e.op == "log" and x in e.free and "exp" in e.ops):
            if (new := _spread(old.args[0], x)).op != "log":
                attempt = partial(prover.by, goal, "integrals.inside", binder=binder, old=old, new=core(new))
                return prover.within(prover.remaining * 3 // 4, attempt)
    return None
