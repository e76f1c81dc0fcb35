"""Domains and distributions for statements written in Python."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from verify.language.domains import interval
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, infinity
from verify.notation.python.held import Held, combine
from verify.notation.python.held_functions import oo, operator


@dataclass(frozen=True)
class Line:
    """All reals or all integers, and the intervals of them. Bounds may use other variables."""

    integers: bool

    def _between(self, low: Any, high: Any, closed: tuple[bool, bool]) -> Held:
        def make(a: Expr, b: Expr) -> Expr:
            if infinity(a) > 0 or infinity(b) < 0:
                raise ShapeError("the lower bound comes first")
            return interval(a, b, closed=closed, integers=self.integers)

        return combine(make, low, high)

    def as_domain(self) -> Held:
        return self.open(-oo, oo)

    def open(self, low: Any, high: Any) -> Held:
        """(low, high)"""
        return self._between(low, high, (False, False))

    def closed(self, low: Any, high: Any) -> Held:
        """[low, high]"""
        return self._between(low, high, (True, True))

    def left_open(self, low: Any, high: Any) -> Held:
        """(low, high]"""
        return self._between(low, high, (False, True))

    def right_open(self, low: Any, high: Any) -> Held:
        """[low, high)"""
        return self._between(low, high, (True, False))

    def above(self, low: Any) -> Held:
        return self.open(low, oo)

    def at_least(self, low: Any) -> Held:
        return self.right_open(low, oo)

    def below(self, high: Any) -> Held:
        return self.open(-oo, high)

    def at_most(self, high: Any) -> Held:
        return self.left_open(-oo, high)


Real = Line(integers=False)
Integer = Line(integers=True)

Vectors = operator("vectors", "Vectors(n), all real vectors of length n.")
Unit = operator("unit", "Unit(n), the vectors of norm 1.")
Simplex = operator("simplex", "Simplex(n), the nonnegative vectors whose entries sum to 1.")
Matrices = operator("matrices", "Matrices(m, n), all real matrices of that size.")
Symmetric = operator("symmetric", "Symmetric(n), the symmetric matrices.")
PSD = operator("psd", "PSD(n), the symmetric positive semidefinite matrices.")
PD = operator("pd", "PD(n), the symmetric positive definite matrices.")
Orthogonal = operator("orthogonal", "Orthogonal(n), the orthogonal matrices.")
Functions = operator("functions", "Functions(), all real functions of a number; Functions(n), of a vector.")

Normal = operator("normal", "Normal(mean, sd).")
Uniform = operator("uniform", "Uniform(a, b).")
Bernoulli = operator("bernoulli", "Bernoulli(p): 1 with probability p, and otherwise 0.")
Binomial = operator("binomial_law", "Binomial(n, p), the number of successes in n trials.")
Discrete = operator("discrete", "Discrete(values, weights), with weights that sum to 1.")
Gaussian = operator("gaussian", "Gaussian(n) or Gaussian(m, n): independent standard normal entries.")
MvNormal = operator("mvnormal", "MvNormal(mean, covariance).")
Sphere = operator("sphere", "Sphere(n), uniform on the unit vectors of length n.")
