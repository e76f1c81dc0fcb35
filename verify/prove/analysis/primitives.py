"""SymPy's suggestions for antiderivatives and limits. Only its quick methods are asked."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from verify.judge.kernel import Goal
from verify.language.errors import Undecided
from verify.language.functions import SMOOTH
from verify.language.rewrite import core
from verify.language.tree import Expr, infinity, num, walk
from verify.symbolic.scalars.signs import POSITIVE, Signs

MAX_SIZE = 45
MAX_NESTING = 2
MAX_DEGREE = 24
_FUNCTIONS = SMOOTH - {"gamma", "loggamma"}
_ELEMENTARY = _FUNCTIONS | {"num", "var", "pi", "add", "sub", "mul", "div", "neg", "pow"}


def symbols(goal: Goal, *, without: str) -> dict[str, Any]:
    import sympy as sp

    known = Signs(goal)
    return {
        name: sp.Symbol(name, positive=True)
        for name, domain in goal.variables
        if name != without
        and domain.op in ("reals", "integers")
        and known.sign(goal.variable(name)) == POSITIVE
    }


def _nesting(e: Expr, name: str) -> int:
    depths: dict[Expr, int] = {}
    for part in walk(e):
        function = part.op in _FUNCTIONS or (part.op == "pow" and part.args[1].op != "num")
        depths[part] = max((depths[a] for a in part.args), default=0) + (function and name in part.free)
    return depths[e]


def tree(expression: Any) -> Expr:
    """Raises ``Undecided`` unless the suggestion is a real, finite formula."""
    import sympy as sp

    from verify.notation.python.sympy_bridge import from_sympy

    generic = expression.replace(sp.Piecewise, lambda *pieces: pieces[0][0])
    generic = generic.replace(sp.asinh, lambda u: sp.log(u + sp.sqrt(u**2 + 1)))
    if generic.has(sp.Integral, sp.Limit, sp.Sum, sp.I, sp.oo, -sp.oo, sp.zoo, sp.nan, sp.AccumBounds):
        raise Undecided("SymPy's suggestion")
    return core(from_sympy(generic))


@lru_cache(maxsize=200)
def primitive(goal: Goal, x: Expr, body: Expr) -> Expr | None:
    if body.size > MAX_SIZE or not body.ops <= _ELEMENTARY or _nesting(body, x.value) > MAX_NESTING:
        return None
    import sympy as sp
    from sympy.integrals.manualintegrate import manualintegrate

    from verify.notation.python.sympy_bridge import to_sympy

    try:
        f, t = to_sympy(body, symbols(goal, without=x.value)), to_sympy(x)
        simple = f.is_rational_function(t) and sp.degree(sp.denom(sp.together(f)), t) <= 4
        found = sp.integrate(f, t) if simple else manualintegrate(f, t)
        if simple and found.has(sp.I):
            # Complex logarithms come from parameters that might be complex.
            real = {s: sp.Dummy(positive=True) for s in f.free_symbols if s != t}
            found = sp.integrate(f.subs(real), t).subs({new: s for s, new in real.items()})
        if simple:
            found = found.replace(
                lambda e: e.func is sp.log and (e.args[0].subs(t, 0)).is_negative,
                lambda e: sp.log(-e.args[0]),
            )
        return tree(found)
    except Exception:
        return None


@lru_cache(maxsize=200)
def end_value(goal: Goal, f: Expr, x: Expr, end: Expr, side: str, *, plain: bool) -> Expr | None:
    """The limit at an end, or None if ``plain`` and the value there will do. Raises ``Undecided``."""
    import sympy as sp

    from verify.notation.python.sympy_bridge import to_sympy

    try:
        known = symbols(goal, without=x.value)
        at, t = to_sympy(end, known), to_sympy(x)
        if plain and not infinity(end):
            values = (to_sympy(part, known).subs(t, at) for part in walk(f))
            if not any(value.has(sp.zoo, sp.nan, sp.oo, -sp.oo) for value in values):
                return None
        return tree(sp.limit(to_sympy(f, known), t, at, side))
    except Exception as error:
        if infinity(end) and any(e.op == "pow" and e.args[1].free for e in walk(f)):
            # SymPy does not know the exponent's sign. If the power has a finite limit, it is 0.
            return num(0)
        raise Undecided("a limit") from error


@lru_cache(maxsize=200)
def antidifference(goal: Goal, k: Expr, body: Expr) -> Expr | None:
    """By Gosper's algorithm."""
    if body.size > MAX_SIZE or not body.ops <= _ELEMENTARY | {"gamma"}:
        return None
    # SymPy expands the ratio of two terms, and cannot be stopped by a count of steps.
    powers = (e.args[1] for e in walk(body) if e.op == "pow" and k.value in e.args[0].free)
    if any(e.op == "num" and abs(e.value) > MAX_DEGREE for e in powers):
        return None
    import sympy as sp
    from sympy.concrete.gosper import gosper_term

    from verify.notation.python.sympy_bridge import to_sympy

    try:
        f = to_sympy(body, symbols(goal, without=k.value))
        ratio = gosper_term(f, to_sympy(k))
        return None if ratio is None else tree(sp.factor(ratio * f))
    except Exception:
        return None
