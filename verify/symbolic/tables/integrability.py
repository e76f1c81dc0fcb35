"""Integrability that can be read from an expression's form."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cache

from verify.language.functions import FUNCTIONS
from verify.language.laws import LAWS
from verify.language.means import averaged
from verify.language.tree import Expr, infinity, integer

_BOUNDED = {"polar", *(name for name, f in FUNCTIONS.items() if not any(map(infinity, f.values.args)))}


def grows_slowly(e: Expr, names: Collection[str], laws: Iterable[Expr]) -> bool:
    """Whether ``e``, where it is defined, is bounded by a function that independent laws integrate."""
    light = all(law.op in LAWS and LAWS[law.op].exponential_moments for law in laws)
    return _growth(e, names) <= (3 if light else 0)


def jointly_integrable(e: Expr) -> bool:
    """Whether a joint mean is seen to converge absolutely if it does over one variable at a time."""
    laws, body = averaged(e)
    names = [x.value for x, _ in laws]
    if len(set(names)) < len(names) or any(law.free & set(names[:i]) for i, (_, law) in enumerate(laws)):
        return False
    finite = all(law.op == "discrete" for _, law in laws)
    return len(laws) == 1 or finite or grows_slowly(body, names, (law for _, law in laws))


def _growth(e: Expr, names: Collection[str]) -> int:
    """How fast ``e`` can grow in these variables, where it is defined.

    0 is bounded, 1 at most linearly, 2 polynomially, 3 exponentially, and 4 in an unknown way.
    """

    @cache
    def of(part: Expr) -> int:
        if part.free.isdisjoint(names) or part.kind == "truth" or part.op in _BOUNDED:
            return 0
        if part.op == "var":
            return 1
        if part.op == "exp" and _never_positive(part.args[0]):
            return 0
        rates = [of(a) for a in part.args]
        match part.op:
            case "mul" | "dot" | "matmul" | "outer":
                return max(2, *rates) if min(rates) else max(rates)
            case "div" if part.args[1].free.isdisjoint(names) or _above_constant(part.args[1]):
                return rates[0]
            case "pow" if part.args[1].op == "num" and part.args[1].value >= 0:
                return max(2, rates[0]) if rates[0] and part.args[1].value > 1 else rates[0]
            case "exp" | "sinh" | "cosh":
                return (0, 3, 4, 4, 4)[rates[0]]
            case "log" if _above_constant(part.args[0]):
                return (0, 1, 1, 1, 4)[rates[0]]
        return max(rates) if part.op in _NO_FASTER else 4

    return of(e)


_NO_FASTER = frozenset(
    "add sub neg abs min max sqrt floor piecewise entry array transpose trace diag fro opnorm nuclear "  # noqa: SIM905
    "largest".split()
)


def _never_negative(e: Expr) -> bool:
    if e.op in ("add", "mul", "div"):
        return all(map(_never_negative, e.args))
    even = e.op == "pow" and (integer(e.args[1]) or 1) % 2 == 0
    return even or e.op in ("abs", "exp", "sqrt", "cosh", "fro") or (e.op == "num" and e.value >= 0)


def _never_positive(e: Expr) -> bool:
    if e.op in ("mul", "div"):
        return any(_never_positive(a) and _never_negative(b) for a, b in (e.args, e.args[::-1]))
    return (e.op == "neg" and _never_negative(e.args[0])) or (e.op == "num" and e.value <= 0)


def _above_constant(e: Expr) -> bool:
    """Whether ``e`` is seen to stay above a positive constant."""
    if e.op == "add":
        return any(_above_constant(a) and _never_negative(b) for a, b in (e.args, e.args[::-1]))
    if e.op == "sqrt" or (e.op == "pow" and e.args[1].op == "num" and e.args[1].value > 0):
        return _above_constant(e.args[0])
    return e.op == "cosh" or (e.op == "num" and e.value > 0)
