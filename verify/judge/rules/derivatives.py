"""Derivatives from the table, which the core does without."""

from __future__ import annotations

from verify.judge.kernel import Goal, Step, require, rule
from verify.language.calculus import expand_derivatives
from verify.language.tree import node


@rule("logic.differentiate")
def differentiate(goal: Goal) -> Step:
    """The derivatives in the conclusion are worked out, which can only shrink the set where it is defined."""
    claim = goal.conclusion
    inner = claim.args[0] if claim.op == "defined" else claim
    require("defined" not in inner.ops, "the conclusion may depend on a derivative being undefined")
    worked = expand_derivatives(inner)
    return Step((goal.showing(worked if inner is claim else node("defined", worked)),))
