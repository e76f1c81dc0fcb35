"""Hypothesis strategies for the admissible points of a statement."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache, reduce
from math import prod
from random import Random
from typing import Any, TypeAlias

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

Integers: TypeAlias = Callable[[int, int], st.SearchStrategy[int]]


@cache
def _from_bits(low: int, high: int) -> st.SearchStrategy[int]:
    """Integers that depend on the seed alone, and shrink towards the one nearest to 0.

    Into its own integers Hypothesis mixes constants from whatever modules are loaded, which it keeps on disk.
    """
    first, count = min(max(0, low), high), high - low + 1
    bits = st.tuples(*[st.booleans()] * (count - 1).bit_length())
    return bits.map(lambda drawn: low + (first - low + reduce(lambda n, bit: 2 * n + bit, drawn, 0)) % count)


def _admissible(
    draw: Callable[[Any], Any], equations: Equations, attempts: int, integers: Integers
) -> Point | None:
    candidates = equations.candidates

    def between(low: int, high: int) -> int:
        return draw(integers(low, high))

    def distance() -> Fraction:
        if draw(st.booleans()):
            return Fraction(10) ** between(-12, 12)
        return Fraction(between(0, 1000), between(1, 1000))

    def choose(name: str, domain: Expr, point: Point) -> Expr:
        if name in candidates.sizes or domain.op in FUNCTION_DOMAINS or not between(0, 3):
            options = candidates.options(name, domain, point) or [num(0)]
            return options[between(0, len(options) - 1)]
        if domain.op in SCALAR_DOMAINS:
            return num(candidates.range(domain, point).inward(distance(), upper=draw(st.booleans())))
        shape = candidates.shape(domain.shape, point)
        entries = [Fraction(between(-6, 6), between(1, 3)) for _ in range(prod(shape))]
        return literal(list(map(Fraction, member(domain.op, np.array(entries).reshape(shape)).flat)), shape)

    point = candidates.build(choose)
    candidates.rng.seed(between(0, 2**16 - 1))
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
    points = st.composite(_admissible)(equations, 60, st.integers).filter(lambda point: point is not None)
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
        points = st.composite(_admissible)(equations, 1, _from_bits)
        return find(points, fails, settings=options, random=Random(equations.rng.getrandbits(32)))
    except NoSuchExample:
        return None
