"""Random formulas, for tests that compare the evaluators and the provers with one another."""

from fractions import Fraction
from random import Random

import pytest

from verify.estimate.samples import literal
from verify.language.domains import interval
from verify.language.rewrite import core
from verify.language.statement import Statement
from verify.language.tree import le, lt, negation, node, num, truth, var

TOTAL = ["neg", "abs", "exp", "sin", "cos", "atan", "tanh", "erf", "erfc", "sinh", "cosh"]
PARTIAL = ["log", "sqrt", "tan", "asin", "acos", "gamma", "loggamma"]


class Formulas:
    """Core expressions in the reals x and y, and with ``matrices`` the 2 × 2 matrices A and B."""

    def __init__(self, seed, *, matrices=False, polynomial=False):
        self.rng, self.matrices, self.polynomial = Random(seed), matrices, polynomial

    def fraction(self):
        return Fraction(self.rng.randint(-6, 6), self.rng.choice([1, 1, 2, 4]))

    def point(self):
        point = {name: num(self.fraction()) for name in "xy"}
        for name in "AB" * self.matrices:
            point[name] = literal([self.fraction() for _ in range(4)], (2, 2))
        return point

    def scalar(self, depth=3, names=("x", "y")):
        rng = self.rng

        def inner():
            return self.scalar(depth - 1, names)

        if depth <= 0:
            return var(rng.choice(names)) if rng.random() < 0.7 else num(self.fraction())
        kind = rng.randrange(5 if self.polynomial else 15 if self.matrices else 12)
        if kind < 4:
            return core(node(rng.choice(["add", "sub", "mul"]), inner(), inner()))
        if kind == 4:
            return core(inner() ** rng.choice([2, 3] if self.polynomial else [0, 2, 3, -1, Fraction(1, 2)]))
        if kind < 7:
            return node(rng.choice(TOTAL), inner())
        if kind == 7:
            return node(rng.choice(PARTIAL), inner())
        if kind == 8:
            return core(node(rng.choice(["div", "min", "max"]), inner(), inner()))
        if kind == 9:
            leaves = [self.scalar(0, names), self.scalar(0, names)]
            op = rng.choice(["pow", "binomial", "mod", "floor", "sign"])
            return core(node(op, *leaves[: 1 if op in ("floor", "sign") else 2]))
        if kind == 10:
            return node(
                "piecewise", inner(), lt(self.scalar(0, names), self.fraction()), inner(), truth(True)
            )
        if kind == 11:
            k = f"k{depth}"
            body = self.scalar(depth - 1, (*names, k))
            return node(rng.choice(["sum", "product"]), var(k), rng.randint(0, 2), rng.randint(0, 3), body)
        a = self.matrix(depth - 1)
        op = rng.choice(["trace", "det", "fro", "opnorm", "nuclear", "rank", "eigmin", "eigmax"])
        return node(op, a + a.T if op.startswith("eig") else a)

    def matrix(self, depth=2):
        rng = self.rng
        if depth <= 0:
            return var(rng.choice("AB"), 2, 2)
        a = self.matrix(depth - 1)
        op = rng.choice(["add", "matmul", "mul", "transpose", "inv", "pinv", "polar", "expm", "sqrtm", "abs"])
        if op in ("add", "matmul", "mul"):
            return node(op, a, var("x") if op == "mul" else self.matrix(depth - 1))
        return node(op, a @ a.T if op == "sqrtm" else a)

    def condition(self, depth=2):
        rng = self.rng
        if rng.random() < 0.7 or depth <= 0:
            return rng.choice([le, lt])(self.scalar(depth), self.scalar(depth))
        a, b = self.condition(depth - 1), self.condition(depth - 1)
        return node(rng.choice(["and", "or", "iff"]), a, rng.choice([b, negation(b)]))

    def statement(self, depth=2):
        domains = [interval(), interval(0, closed=(False, False)), interval(-1, 1), interval(1, 3)]
        variables = [(name, self.rng.choice(domains)) for name in "xy"]
        variables += [(name, node("matrices", 2, 2)) for name in "AB" * self.matrices]
        hypotheses = (self.condition(1),) * (self.rng.random() < 0.3)
        return Statement(tuple(variables), hypotheses, self.condition(depth)).core()


@pytest.fixture
def formulas():
    """``formulas(seed)`` has the methods scalar, matrix, condition, statement and point."""
    return Formulas
