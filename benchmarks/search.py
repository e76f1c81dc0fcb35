"""Candidates per second: the search's batches against plain Hypothesis, on the same true claims.

Run with ``python benchmarks/search.py``. The target is 300 times Hypothesis on each claim.
"""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from verify.language.statement import Statement
from verify.notation.text.claimfile import statement
from verify.search.candidates import Candidates
from verify.search.evolution import sampled
from verify.search.space import Space
from verify.search.trials import Trials

TARGET = 300
EXAMPLES = 1000


def hypothesis_rate(strategy: st.SearchStrategy[Any], holds: Callable[..., bool]) -> float:
    """Hypothesis draws floats, and a function written by hand evaluates the claim."""
    answers = []

    @settings(max_examples=EXAMPLES, database=None, derandomize=True, suppress_health_check=list(HealthCheck))
    @given(strategy)
    def run(point: tuple[Any, ...]) -> None:
        answers.append(holds(*point))

    start = time.process_time()
    run()
    return len(answers) / (time.process_time() - start)


def search_rate(claim: Statement) -> float:
    """Drawing, evaluating, sifting out rounding errors and ranking are all included."""
    start = time.process_time()
    population = sampled(Space(Candidates(Trials(claim.core()), Random(0)), {}), 50_000)
    return len(population.scores) / (time.process_time() - start)


def main() -> int:
    real, positive = st.floats(-1e6, 1e6), st.floats(1e-6, 1e6)
    matrix = arrays(float, (3, 3), elements=real)
    claims: dict[str, tuple[Statement, st.SearchStrategy[Any], Callable[..., bool]]] = {
        "logarithm": (
            statement("log(1 + x) <= x", forall={"x": "real (0, oo)"}),
            st.tuples(positive),
            lambda x: math.log(1 + x) <= x,
        ),
        "three squares": (
            statement("a*b + b*c + c*a <= a^2 + b^2 + c^2", forall=dict.fromkeys("abc", "real")),
            st.tuples(real, real, real),
            lambda a, b, c: a * b + b * c + c * a <= a * a + b * b + c * c,
        ),
        "3 × 3 product": (
            statement("fro(A @ B) <= fro(A)*fro(B)", forall=dict.fromkeys("AB", "matrix(3, 3)")),
            st.tuples(matrix, matrix),
            lambda a, b: bool(np.linalg.norm(a @ b) <= np.linalg.norm(a) * np.linalg.norm(b)),
        ),
    }
    print(f"{'claim':16}{'Hypothesis/s':>14}{'search/s':>12}{'ratio':>8}")
    ratios = []
    for name, (claim, strategy, holds) in claims.items():
        plain, batched = hypothesis_rate(strategy, holds), search_rate(claim)
        ratios.append(batched / plain)
        print(f"{name:16}{plain:14,.0f}{batched:12,.0f}{ratios[-1]:8.0f}")
    return int(min(ratios) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
