"""That a function of a chain has a mean, from how fast it and the steps can grow.

In a degree, R is 1 plus the size of the state, Z is 1 plus that of the draws, and the constant may depend on
the clock.
"""

from __future__ import annotations

from math import inf

from verify.language.classes import CLASSES
from verify.language.laws import LAWS
from verify.language.statement import Statement
from verify.language.tree import Expr, walk
from verify.symbolic.noise.chains import Chain
from verify.symbolic.tables.integrability import BOUNDED, Degree, degree


def is_finite(law: Expr) -> bool:
    return law.op == "iid" and law.args[0].op == "discrete"


def is_measurable(goal: Statement, chain: Chain, *expressions: Expr) -> bool:
    """Every operator is a Borel function, and so is an oracle. A function without a class need not be."""
    called = (
        e.args[0] for e in walk(*expressions, *chain.starts.values(), *chain.steps.values()) if e.op == "call"
    )
    classed = all(f.op == "fvar" and goal.domains.get(f.value, f).op in CLASSES for f in called)
    return classed or all(map(is_finite, chain.laws.values()))


def is_integrable(goal: Statement, chain: Chain, *expressions: Expr) -> bool:
    """Whether these functions of the state and the next draws have means at each clock, if all is defined."""
    if all(map(is_finite, chain.laws.values())):
        return True
    drawn: dict[str, Degree] = {}
    for (_, name), z in chain.draws.items():
        law = chain.laws[name]
        if law.op == "iid" and not LAWS[law.args[0].op].exponential_moments:
            return False
        if not is_finite(law):
            drawn[z.value] = (
                BOUNDED if law.op == "iid" and law.args[0].op in ("uniform", "sphere") else (0, 1, 0)
            )
    only_variance = any(law.op == "drawn" for law in chain.laws.values())
    # Each variable of the state is at most a power of R. With only a variance, R has a mean square, and so
    # has R Z, by conditioning. Otherwise R has every moment.
    weights = dict.fromkeys(chain.steps, 0)
    while True:
        given = drawn | {s.value: (weight, 0, 0) for s, weight in weights.items()}
        degrees = {
            s: max(*degree(goal, step, given), *degree(goal, chain.starts[s], given))
            for s, step in chain.steps.items()
        }
        faster = [s for s, k in degrees.items() if k > weights[s] and (only_variance or not weights[s])]
        if not faster:
            break
        if weights[faster[0]] == 2:
            return False
        weights[faster[0]] += 1
    most = max([*degrees.values(), *(max(degree(goal, e, given)) for e in expressions)])
    return is_measurable(goal, chain, *expressions) and (most <= 2 if only_variance else most < inf)
