"""That a function of a chain has a mean, from how fast it and the steps can grow.

The *degree* of an expression is (a, b) if, where defined, it is at most a constant times Rᵃ Zᵇ. R is 1 plus
the size of the state, and Z is 1 plus that of the draws. The constant may depend on the clock.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from math import inf

from verify.language.classes import CLASSES
from verify.language.functions import FUNCTIONS
from verify.language.laws import LAWS
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, le, lt, walk
from verify.symbolic.noise.chains import Chain
from verify.symbolic.scalars.signs import Signs

Degree = tuple[float, float]
BOUNDED, UNKNOWN = (0.0, 0.0), (inf, inf)
_NEVER_LARGE = {"polar", *(name for name, f in FUNCTIONS.items() if not any(map(infinity, f.values.args)))}
_NO_FASTER = frozenset(
    "add sub neg abs min max floor piecewise entry array transpose trace diag fro opnorm nuclear largest "  # noqa: SIM905
    "tabulate tabulate2".split()
)


def is_finite(law: Expr) -> bool:
    return law.op == "iid" and law.args[0].op == "discrete"


def is_measurable(goal: Statement, chain: Chain, *expressions: Expr) -> bool:
    """Every operator is a Borel function, and so is an oracle. A function without a class need not be."""
    called = (
        e.args[0] for e in walk(*expressions, *chain.starts.values(), *chain.steps.values()) if e.op == "call"
    )
    classed = all(f.op == "fvar" and goal.domains.get(f.value, f).op in CLASSES for f in called)
    return classed or all(map(is_finite, chain.laws.values()))


def _degree(goal: Statement, e: Expr, given: Mapping[str, Degree]) -> Degree:
    """``given`` has the degree of each variable that takes infinitely many values."""
    signs = Signs(goal)

    def fixed(part: Expr) -> bool:
        return part.free.isdisjoint(given)

    def positive(part: Expr) -> bool:
        """Whether it stays above a positive constant."""
        if fixed(part):
            return part.free <= goal.domains.keys() and signs.holds(lt(0, part))
        if part.op in ("add", "max"):
            return any(
                positive(a) and (part.op == "max" or never_negative(b))
                for a, b in (part.args, part.args[::-1])
            )
        return part.op == "sqrt" and positive(part.args[0])

    def never_negative(part: Expr) -> bool:
        even = part.op == "pow" and part.args[1].op == "num" and part.args[1].value % 2 == 0
        plain = part.free <= goal.domains.keys() and signs.holds(le(0, part))
        return even or plain or part.op in ("sqrt", "abs", "fro", "exp")

    def power(degree: Degree, k: float) -> Degree:
        return degree[0] * k, degree[1] * k

    def oracle(part: Expr) -> Degree:
        domain = goal.domains.get(part.args[0].value) if part.args[0].op == "fvar" else None
        if domain is None or domain.op not in CLASSES or not all(map(fixed, part.args[1:-1])):
            return UNKNOWN
        point, called = of(part.args[-1]), part.op == "call"
        if part.op not in ("call", "grad") or CLASSES[domain.op].smooth:
            return power(point, 1 + called)
        return UNKNOWN if domain.op != "lipschitz_convex" else point if called else BOUNDED

    @cache
    def of(part: Expr) -> Degree:
        if not all(map(fixed, part.shape)):
            return UNKNOWN
        if fixed(part) or part.kind == "truth" or part.op in _NEVER_LARGE:
            return BOUNDED
        match part.op, part.args:
            case "var", _:
                return given[part.value]
            case "mul" | "dot" | "matmul" | "outer", (a, b):
                return of(a)[0] + of(b)[0], of(a)[1] + of(b)[1]
            case "div", (a, b) if b.op == "fro" and b.args[0] is a:
                return BOUNDED
            case "div", (a, b) if fixed(b) or positive(b):
                return of(a)
            case "sqrt", (a,):
                return power(of(a), 1 / 2)
            case "pow", (a, k) if k.op == "num" and k.value > 0:
                return power(of(a), float(k.value))
            case "exp" | "sinh" | "cosh", (a,) if of(a) == BOUNDED:
                return BOUNDED
            case "log", (a,) if positive(a):
                return of(a)
            case "sum", (_, low, high, body) if fixed(low + high) and "oo" not in low.ops | high.ops:
                return of(body)
            case "call" | "grad" | "image" | "prox" | "project" | "resolvent", _:
                return oracle(part)
        if part.op not in _NO_FASTER:
            return UNKNOWN
        return max(of(a)[0] for a in part.args), max(of(a)[1] for a in part.args)

    return of(e)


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
                BOUNDED if law.op == "iid" and law.args[0].op in ("uniform", "sphere") else (0, 1)
            )
    only_variance = any(law.op == "drawn" for law in chain.laws.values())
    # Each variable of the state is at most a power of R. With only a variance, R has a mean square, and so
    # has R Z, by conditioning. Otherwise R has every moment.
    weights = dict.fromkeys(chain.steps, 0)
    while True:
        given = drawn | {s.value: (weight, 0) for s, weight in weights.items()}
        degrees = {
            s: max(*_degree(goal, step, given), *_degree(goal, chain.starts[s], given))
            for s, step in chain.steps.items()
        }
        faster = [s for s, k in degrees.items() if k > weights[s] and (only_variance or not weights[s])]
        if not faster:
            break
        if weights[faster[0]] == 2:
            return False
        weights[faster[0]] += 1
    most = max([*degrees.values(), *(max(_degree(goal, e, given)) for e in expressions)])
    return is_measurable(goal, chain, *expressions) and (most <= 2 if only_variance else most < inf)
