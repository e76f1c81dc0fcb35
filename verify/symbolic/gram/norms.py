"""Norms other than the Euclidean one.

Each is an inner product: ‖w‖ = ⟨w, u⟩ for some u in the unit ball of the dual norm, which is an unknown
vector. For ``norm_1`` that is ``sign(w)``, and for ``nuclear`` it is ``polar(w)``.
"""

from __future__ import annotations

from verify.language.tree import Expr, num
from verify.symbolic.scalars.field import Algebra


def normed(e: Expr) -> tuple[str, Expr] | None:
    """The norm and its argument, of a core expression that, where defined, is a norm or what attains one."""
    if e.op in ("nuclear", "opnorm", "polar") or (e.op == "sign" and len(e.shape) == 1):
        return {"polar": "nuclear", "sign": "norm_1"}.get(e.op, e.op), e.args[0]
    if e.op == "largest" and e.args[0].op == "abs":
        return "norm_inf", e.args[0].args[0]
    if e.op == "sum" and e.args[3].op == "abs" and e.args[3].args[0].op == "entry" and "oo" not in e.ops:
        (i, low, high, _), (v, *indices) = e.args, e.args[3].args[0].args
        if (
            indices == [i]
            and i.value not in v.free
            and low is num(0)
            and Algebra().is_zero(high + 1 - v.shape[0])
        ):
            return "norm_1", v
    return None
