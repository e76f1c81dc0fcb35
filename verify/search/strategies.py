"""Hypothesis strategies for the admissible points of a statement."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from math import prod
from random import Random
from typing import Any

import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity, find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from verify.estimate.batch_arrays import member
from verify.estimate.samples import literal
from verify.evaluate.point.ball import Point
from verify.language.domains import FUNCTION_DOMAINS, SCALAR_DOMAINS
from verify.language.statement import Statement
from verify.language.tree import Expr, num
from verify.search.candidates import Candidates
from verify.search.equations import Equations
from verify.search.trials import ADMISSIBLE, Result, Trials

_ENTRIES = st.builds(Fraction, st.integers(-6, 6), st.integers(1, 3))
_DISTANCES = st.builds(Fraction, st.integers(0, 1000), st.integers(1, 1000)) | st.builds(
    lambda k: Fraction(10) ** k, st.integers(-12, 12)
)


def _admissible(draw: Callable[[Any], Any], equations: Equations, attempts: int) -> Point | None:
    candidates = equations.candidates

    def choose(name: str, domain: Expr, point: Point) -> Expr:
        if name in candidates.sizes or domain.op in FUNCTION_DOMAINS or not draw(st.integers(0, 3)):
            options = candidates.options(name, domain, point) or [num(0)]
            return options[draw(st.integers(0, len(options) - 1))]
        if domain.op in SCALAR_DOMAINS:
            return num(candidates.range(domain, point).inward(draw(_DISTANCES), upper=draw(st.booleans())))
        shape = candidates.shape(domain.shape, point)
        entries = draw(st.lists(_ENTRIES, min_size=prod(shape), max_size=prod(shape)))
        return literal(list(map(Fraction, member(domain.op, np.array(entries).reshape(shape)).flat)), shape)

    point = candidates.build(choose)
    candidates.rng.seed(draw(st.integers(0, 2**32)))
    # Where the hypotheses rule the drawn point out, planted structure often meets them.
    for _ in range(attempts):
        point = None if point is None else equations.solved(point, roots=False)
        if point is not None and _is_plain(point) and candidates.trials.result(point) in ADMISSIBLE:
            return point
        point = candidates.random()
    return None


def _is_plain(point: Point) -> bool:
    return all(x.op == "lambda" or x.ops <= {"num", "array"} for x in point.values())


def _plain(value: Expr) -> Any:
    if value.op == "array":
        return np.array([x.value for x in value.args]).reshape(value.value).tolist()
    return value.value if value.op == "num" else value


def admissible_points(statement: Statement) -> st.SearchStrategy[dict[str, Any]]:
    equations = Equations(Candidates(Trials(statement.core()), Random(0)))
    points = st.composite(_admissible)(equations, 60).filter(lambda point: point is not None)
    return points.map(lambda point: {name: _plain(value) for name, value in (point or {}).items()})


def failure(equations: Equations, examples: int) -> Point | None:
    """A counterexample that Hypothesis finds and shrinks, within a number of examples."""
    options = settings(
        max_examples=examples,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate, Phase.shrink],
        verbosity=Verbosity.quiet,
    )

    def fails(point: Point | None) -> bool:
        return point is not None and equations.trials.result(point) is Result.FAILS

    try:
        points = st.composite(_admissible)(equations, 1)
        return find(points, fails, settings=options, random=Random(equations.rng.getrandbits(32)))
    except NoSuchExample:
        return None
