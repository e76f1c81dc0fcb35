"""One statement used in the proof of another."""

from __future__ import annotations

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.logic import belongs
from verify.language.rewrite import substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of


@rule("citations.use", "another claim")
def use(goal: Goal, data: tuple[Statement, dict[str, Expr]]) -> Step:
    """Show the other statement, and that the values are admissible for it; then assume its conclusion.

    The other statement is a subgoal like any other, so nothing rests on a claim that is merely supported.
    """
    other, given = data
    require(
        isinstance(other, Statement) and given.keys() == other.domains.keys(), "a value for each variable"
    )
    other = other.core()
    values = {name: term(goal, value, other.variable(name).kind) for name, value in given.items()}
    for name in values:
        substitute(other.variable(name), values)  # checks the value's shape
    needed = []
    for name, domain in other.variables:
        value, domain = values[name], substitute(domain, values)
        if not (value.op == "fvar" and goal.domains[value.value] is domain):
            needed += belongs(value, domain)
    needed += [substitute(h, values) for h in other.hypotheses]
    return Step((other, goal.showing(all_of(needed)), goal.assuming(substitute(other.conclusion, values))))
