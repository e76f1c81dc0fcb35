"""The laws of the elementary functions, and equations among the hypotheses."""

from __future__ import annotations

from collections.abc import Sequence

from verify.judge.kernel import Goal, Step, assumed, require, rule
from verify.judge.rules.conditions import is_comparison, left_to_define, rewriting, scalar
from verify.language.tree import Expr, node, total
from verify.symbolic.scalars.rewriting import LAWFUL, Instances


@rule("identities.equal", "algebraic identity")
def equal(goal: Goal, *, multiples: Sequence[tuple[Expr, Expr]] = (), identities: Instances = ()) -> Step:
    """The two sides are the same, by the listed identities and but for multiples of assumed equations."""
    claim = goal.conclusion
    require(claim.op in ("eq", "le") and is_comparison(claim), "not a scalar equation")
    weights, given = [scalar(goal, c) for c, _ in multiples], [assumed(goal, h) for _, h in multiples]
    require(all(h.op == "eq" and is_comparison(h) for h in given), "a hypothesis is not a scalar equation")
    combination = total(w * (h.args[0] - h.args[1]) for w, h in zip(weights, given, strict=True))
    algebra = rewriting(goal, identities, rest := claim.args[0] - claim.args[1] - combination)
    require(algebra.is_zero(rest), "the sides differ")
    return Step((*left_to_define(goal, claim, *weights), *map(goal.showing, algebra.conditions)))


@rule("identities.simplify", "simplification")
def simplify(goal: Goal, *, identities: Instances = ()) -> Step:
    """Rewrite the conclusion, and the hypotheses beside it, by the listed identities."""
    claim = goal.conclusion
    require(is_comparison(claim) or claim.op in ("is_integer", "false"), "not a scalar claim")
    algebra = rewriting(goal, identities, claim)

    def rewritten(e: Expr) -> Expr:
        if e.op == "is_integer":
            return node(e.op, algebra.simplified(e.args[0]))
        return e if e.op == "false" else node(e.op, 0, algebra.simplified(e.args[1] - e.args[0]))

    new = goal.assuming(*(rewritten(h) for h in goal.hypotheses if is_comparison(h) and h.ops & LAWFUL))
    needed = *left_to_define(goal, claim), *map(goal.showing, algebra.conditions)
    return Step((new.showing(rewritten(claim)), *needed))
