"""Integrability that can be read from an expression's form.

The *degree* of an expression is (a, b, 0) if, where defined, it is at most a constant times Rᵃ Zᵇ, for two
sizes R, Z ≥ 1. It is (a, b, ∞) if that takes another factor exp(C (R + Z)).
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction
from functools import cache
from math import inf
from operator import add

from verify.language.classes import CLASSES
from verify.language.functions import FUNCTIONS
from verify.language.laws import LAWS
from verify.language.means import averaged
from verify.language.operators import OPERATORS
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, le, lt, truth, walk
from verify.symbolic.scalars.signs import Signs

# Each part is exact, or ``inf``.
Degree = tuple[Fraction | float, ...]
BOUNDED, EXPONENTIAL, UNKNOWN = (0, 0, 0), (0, 0, inf), (inf, inf, inf)
_NEVER_LARGE = {"polar", *(name for name, f in FUNCTIONS.items() if not any(map(infinity, f.values.args)))}
_NO_FASTER = frozenset(
    "add sub neg abs min max floor piecewise entry array transpose trace diag fro opnorm nuclear largest "  # noqa: SIM905
    "tabulate tabulate2".split()
)


def grows_slowly(e: Expr, names: Collection[str], laws: Iterable[Expr]) -> bool:
    """Whether ``e``, where it is defined, is bounded by a function that independent laws integrate."""
    light = all(law.op in LAWS and LAWS[law.op].exponential_moments for law in laws)
    found = degree(Statement((), (), truth(True)), e, dict.fromkeys(names, (1, 0, 0)))
    return found[0] < inf if light else found == BOUNDED


def jointly_integrable(e: Expr) -> bool:
    """Whether a joint mean is seen to converge absolutely if it does over one variable at a time."""
    laws, body = averaged(e)
    names = [x.value for x, _ in laws]
    if len(set(names)) < len(names) or any(law.free & set(names[:i]) for i, (_, law) in enumerate(laws)):
        return False
    finite = all(law.op == "discrete" for _, law in laws)
    return len(laws) == 1 or finite or grows_slowly(body, names, (law for _, law in laws))


def degree(goal: Statement, e: Expr, given: Mapping[str, Degree]) -> Degree:
    """``given`` has the degree of each variable that takes infinitely many values."""
    signs = cache(lambda: Signs(goal))
    # What the goal says of a variable is not true of an index of the same name.
    declared = goal.domains.keys() - {x.value for p in walk(e) for x in OPERATORS[p.op].split(p.args)[0]}

    def fixed(part: Expr) -> bool:
        return part.free.isdisjoint(given)

    def positive(part: Expr) -> bool:
        """Whether it stays above a positive constant."""
        if fixed(part):
            return part.free <= declared and signs().holds(lt(0, part))
        if part.op in ("add", "max"):
            return any(
                positive(a) and (part.op == "max" or never_negative(b))
                for a, b in (part.args, part.args[::-1])
            )
        raised = part.op == "pow" and part.args[1].op == "num" and part.args[1].value > 0
        return part.op == "cosh" or ((raised or part.op == "sqrt") and positive(part.args[0]))

    def never_negative(part: Expr) -> bool:
        even = part.op == "pow" and part.args[1].op == "num" and part.args[1].value % 2 == 0
        if part.op in ("add", "mul", "div") and all(map(never_negative, part.args)):
            return True
        if even or part.op in ("sqrt", "abs", "fro", "exp", "cosh"):
            return True
        return part.free <= declared and signs().holds(le(0, part))

    def never_positive(part: Expr) -> bool:
        if part.op in ("mul", "div"):
            return any(never_positive(a) and never_negative(b) for a, b in (part.args, part.args[::-1]))
        return never_negative(part.args[0]) if part.op == "neg" else part.op == "num" and part.value <= 0

    def power(own: Degree, k: Fraction | int) -> Degree:
        return tuple(k * x if x < inf else inf for x in own) if k else BOUNDED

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
                return tuple(map(add, of(a), of(b)))
            case "div", (a, b) if b.op == "fro" and b.args[0] is a:
                return BOUNDED
            case "div", (a, b) if fixed(b) or positive(b):
                return of(a)
            case "sqrt", (a,):
                return power(of(a), Fraction(1, 2))
            case "pow", (a, k) if k.op == "num" and k.value >= 0:
                return power(of(a), k.value)
            case "exp" | "sinh" | "cosh", (a,) if of(a) == BOUNDED or (
                part.op == "exp" and never_positive(a)
            ):
                return BOUNDED
            case "exp" | "sinh" | "cosh", (a,) if sum(of(a)) <= 1:
                return EXPONENTIAL
            case "log", (a,) if positive(a) and of(a)[0] < inf:
                return min(1, of(a)[0] + of(a)[2]), min(1, of(a)[1] + of(a)[2]), 0
            case "sum", (_, low, high, body) if fixed(low + high) and "oo" not in low.ops | high.ops:
                return of(body)
            case "call" | "grad" | "image" | "prox" | "project" | "resolvent", _:
                return oracle(part)
        if part.op not in _NO_FASTER:
            return UNKNOWN
        return tuple(map(max, BOUNDED, *map(of, part.args)))

    return of(e)
