"""Which of the judge's evaluators a condition without variables is for."""

from __future__ import annotations

from verify.evaluate.point.compiled import LEAST_TERMS
from verify.language.members import MEMBERS
from verify.language.tree import Expr, integer, walk


def evaluating_rule(condition: Expr) -> str:
    """The core's rule, on which least rests, unless there is a class, calculus, a root or a long run."""
    if not condition.ops.isdisjoint(MEMBERS):
        return "members.evaluate"
    parts = list(walk(condition))
    large = any(e.op == "num" and abs(e.value) ** 2 >= LEAST_TERMS for e in parts)

    def long(low: Expr, high: Expr) -> bool:
        first, last = integer(low), integer(high)
        if first is not None and last is not None:
            return last - first >= LEAST_TERMS
        return large or any(not end.free and integer(end) is None for end in (low, high))

    analytic = any(
        e.op in ("diff", "gradient", "integral", "root", "inf", "spectral_radius", "polygamma_of")
        or (e.op == "expect" and e.args[1].op != "discrete")
        or (e.op in ("sum", "product", "recur") and long(*e.args[-3:-1]))
        for e in parts
    )
    return "integrals.enclose" if analytic else "logic.evaluate"
