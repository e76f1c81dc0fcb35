"""The search for examples and counterexamples. It proposes points, and the judge checks them."""

from verify.search.stages import explore

__all__ = ["explore"]
