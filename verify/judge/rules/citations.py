"""One statement used in the proof of another."""

from __future__ import annotations

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.points import as_member, belongs
from verify.language.rewrite import core, substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of


@rule("citations.use")
def use(goal: Goal, *, statement: Statement, values: dict[str, Expr]) -> Step:
    """Another statement's conclusion is assumed at values that are admissible for it.

    The other statement is a subgoal like any other, so nothing rests on a claim that is merely supported.
    """
    require(values.keys() == statement.domains.keys(), "a value for each variable")
    other, given, values, needed = statement.core(), values, {}, []
    for name, declared in other.variables:
        domain = core(substitute(declared, values))
        values[name] = value = as_member(term(goal, given[name], other.variable(name).kind), domain)
        if not (value.op == "fvar" and goal.domains[value.value] is domain):
            needed += belongs(value, domain)
    needed += [substitute(h, values) for h in other.hypotheses]
    return Step((other, goal.showing(all_of(needed)), goal.assuming(substitute(other.conclusion, values))))
