"""The search for examples and counterexamples. It proposes points, and the judge checks them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from verify.language.statement import Statement
from verify.search.stages import explore

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

__all__ = ["explore", "strategy"]


def strategy(statement: Statement) -> SearchStrategy[dict[str, Any]]:
    """A Hypothesis strategy of points that lie in the domains and meet the hypotheses exactly.

    A number is a ``Fraction``, a vector or a matrix is a nested list of them, and a function is a formula.
    """
    from verify.search.strategies import admissible_points

    return admissible_points(statement)
