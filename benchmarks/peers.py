"""SymPy, z3 and Hypothesis, each used alone in the plain way. Each gets the claim already parsed."""

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import wraps
from typing import Any

import hypothesis
import numpy as np
import sympy
import z3
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from verify.estimate.batch import Batch
from verify.estimate.batch_arrays import member
from verify.language.domains import SCALAR_DOMAINS
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, infinity, integer
from verify.notation.python.sympy_bridge import to_sympy

Peer = Callable[[Statement], str]


def forgiving(peer: Peer) -> Peer:
    """A claim that a library cannot express, or on which it raises, is left undecided."""

    @wraps(peer)
    def attempt(statement: Statement) -> str:
        try:
            return peer(statement.core())
        except Exception:
            return "inconclusive"

    return attempt


@forgiving
def sympy_alone(statement: Statement) -> str:
    """`doit` and `simplify`, with the signs and integrality of the variables as assumptions."""
    claim = to_sympy(statement.conclusion)
    known = {}
    for symbol in claim.free_symbols:
        domain = statement.domains[symbol.name]
        if domain.op in SCALAR_DOMAINS:
            low = domain.args[0].value if domain.args[0].op == "num" else -1
            sign = (
                "positive"
                if low > 0 or (low == 0 and not domain.value[0])
                else "nonnegative"
                if low == 0
                else "real"
            )
            known[symbol] = sympy.Symbol(symbol.name, integer=domain.op == "integers" or None, **{sign: True})
    answer = sympy.simplify(claim.subs(known).doit())
    return {sympy.true: "proved", sympy.false: "refuted"}.get(answer, "inconclusive")


_Z3: dict[str, Callable[..., Any]] = {
    **{op: getattr(operator, op) for op in ("add", "sub", "mul", "neg", "pow", "lt", "le", "eq", "ne")},
    "div": operator.truediv,
    "sqrt": z3.Sqrt,
    "abs": z3.Abs,
    "min": lambda a, b: z3.If(a < b, a, b),
    "max": lambda a, b: z3.If(a < b, b, a),
    "floor": lambda a: z3.ToReal(z3.ToInt(a)),
    "and": z3.And,
    "or": z3.Or,
    "not": z3.Not,
    "iff": operator.eq,
    "is_integer": z3.IsInt,
    "true": lambda: z3.BoolVal(True),
}


def _z3(e: Expr) -> Any:
    if e.op == "num" or (e.op == "var" and not e.shape):
        return z3.RealVal(Fraction(e.value)) if e.op == "num" else z3.Real(e.value)
    return _Z3[e.op](*map(_z3, e.args))


@forgiving
def z3_alone(statement: Statement) -> str:
    solver = z3.Solver()
    solver.add(_z3(all_of(statement.facts())), z3.Not(_z3(statement.conclusion)))
    return {"unsat": "proved", "sat": "refuted"}.get(str(solver.check()), "inconclusive")


def _draw(data: Any, domain: Expr, values: dict[str, Any]) -> Any:
    def number(e: Expr) -> float:
        return float(Batch().evaluate(e, values).item())

    if domain.op in SCALAR_DOMAINS:
        low, high = (None if infinity(end) else number(end) for end in domain.args)
        if domain.op == "integers":
            return np.array(float(data.draw(st.integers(low and int(low), high and int(high)))))
        open_low, open_high = (
            end is not None and not c for end, c in zip((low, high), domain.value, strict=True)
        )
        floats = st.floats(
            low, high, exclude_min=open_low, exclude_max=open_high, allow_nan=False, allow_infinity=False
        )
        return np.array(data.draw(floats))
    shape = tuple(integer(size) or int(number(size)) for size in domain.shape)
    return member(domain.op, data.draw(arrays(float, shape, elements=st.floats(-10, 10))))


@forgiving
def hypothesis_alone(statement: Statement) -> str:
    """A thousand examples in floats, with the usual relative tolerance of 1e-9."""

    class Failed(Exception):
        pass

    @hypothesis.settings(
        max_examples=1000,
        deadline=None,
        database=None,
        derandomize=True,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(st.data())
    def holds(data: Any) -> None:
        values: dict[str, Any] = {}
        for name, domain in statement.variables:
            values[name] = _draw(data, domain, values)
        hypothesis.assume(Batch().evaluate(all_of(statement.hypotheses), values).item() > 0)
        if Batch().evaluate(statement.conclusion, values).item() < -1e-9:
            raise Failed

    try:
        holds()
    except Failed:
        return "refuted"
    return "supported"


PEERS = {"SymPy alone": sympy_alone, "z3 alone": z3_alone, "Hypothesis alone": hypothesis_alone}
