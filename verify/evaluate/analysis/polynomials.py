"""The exact mean of a polynomial of a chain whose steps are polynomials, from the moments of the draws."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache
from itertools import count as counting
from math import prod
from typing import Any

from flint import arb, fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Interpreter, Scope, array
from verify.language.errors import TooCostly
from verify.language.tree import Expr, integer, node
from verify.symbolic.noise.chains import Chain

MAX_UNKNOWNS = 40
MAX_DEGREE = 40
IRRATIONALS = 6
Powers = tuple[int, ...]


def _entries(value: Any) -> list[Any]:
    return list(value.flat) if hasattr(value, "flat") else [value]


class _Polynomials(Interpreter):
    """What is not ``random`` is left to the balls. The last unknowns stand for irrational constants."""

    def __init__(self, balls: BallArithmetic, random: frozenset[str], unknowns: int) -> None:
        super().__init__()
        self.balls, self.random, self.unknowns = balls, random, unknowns
        self.ring = fmpq_mpoly_ctx.get(("x", unknowns + IRRATIONALS), "lex")
        self.irrationals: list[arb] = []

    def spend(self, steps: int) -> None:
        self.balls.spend(steps)

    def lifted(self, x: Any) -> fmpq_mpoly:
        if isinstance(x, fmpq):
            return self.ring.constant(x)
        if not any(x is known for known in self.irrationals):
            if len(self.irrationals) == IRRATIONALS:
                raise TooCostly("too many irrational coefficients")
            self.irrationals.append(x)
        return self.ring.gen(self.unknowns + [x is known for known in self.irrationals].index(True))

    def value(self, e: Expr, scope: Scope) -> Any:
        if not e.free.isdisjoint(self.random):
            if e.kind != "number" or e.op in ("expect", "recur", "system"):
                raise TooCostly("not a polynomial")
            return super().value(e, scope)
        found = self.balls.value(e, scope)
        return (
            found
            if e.kind != "number"
            else self.entrywise(self.lifted, found)
            if e.shape
            else self.lifted(found)
        )

    def constant(self, value: Fraction) -> Any:
        return self.balls.constant(value)

    def scalar(self, op: str, args: list[Any], datum: Any = None) -> Any:
        raise TooCostly("not a polynomial")

    def compare(self, op: str, a: Any, b: Any) -> bool | None:
        raise TooCostly("not a polynomial")

    def whole(self, x: Any) -> int | None:
        if not x.is_constant():
            raise TooCostly("a random index")
        return self.balls.whole(x.leading_coefficient())

    def tidy(self, x: Any) -> fmpq_mpoly:
        x = x + self.ring.constant(0)
        self.spend(len(x) // 8)
        if x.total_degree() > MAX_DEGREE:
            raise TooCostly("a high degree")
        return x

    def _div(self, e: Expr, scope: Scope) -> Any:
        if not e.args[1].free.isdisjoint(self.random):
            raise TooCostly("not a polynomial")
        return self.value(e.args[0] * (1 / e.args[1]), scope)

    def _pow(self, e: Expr, scope: Scope) -> Any:
        base, k = e.args[0], integer(e.args[1]) or 0
        if base.op == "fro" and k % 2 == 0:
            base, k = node("dot", *base.args * 2), k // 2
        if not 1 <= k <= 8:
            raise TooCostly("not a polynomial")
        return self.value(base, scope) ** k


def _moments(polynomials: _Polynomials, law: Expr, scope: Scope) -> Callable[[Powers], Any]:
    """The mean of a product of powers of a draw's entries."""
    given = [polynomials.value(a, scope) for a in law.args]
    if law.op in ("discrete", "finite_law"):
        pairs = [(_entries(value), chance) for value, chance in zip(*given, strict=True)]
        return cache(lambda k: sum(chance * prod(map(pow, value, k)) for value, chance in pairs))
    if law.op == "uniform":
        return lambda k: sum(given[0] ** i * given[1] ** (k[0] - i) for i in range(k[0] + 1)) / (k[0] + 1)
    if law.op not in ("normal", "gaussian", "mvnormal", "sphere"):
        raise TooCostly(law.op)

    def covariance(i: int, j: int) -> Any:
        return (
            given[1] ** 2 if law.op == "normal" else given[1][i, j] if law.op == "mvnormal" else int(i == j)
        )

    @cache
    def gaussian(powers: Powers) -> Any:
        """By Stein's identity, one factor at a time."""

        def without(powers: Powers, i: int) -> Powers:
            return (*powers[:i], powers[i] - 1, *powers[i + 1 :])

        polynomials.spend(1)
        first = next((i for i, k in enumerate(powers) if k), None)
        if first is None:
            return 1
        rest = without(powers, first)
        found = sum(k * covariance(first, j) * gaussian(without(rest, j)) for j, k in enumerate(rest) if k)
        return found + (_entries(given[0])[first] * gaussian(rest) if law.op in ("normal", "mvnormal") else 0)

    if law.op == "sphere":
        return lambda k: fmpq(gaussian(k), prod(range(len(k), len(k) + sum(k), 2)))
    return gaussian


def polynomial_mean(balls: BallArithmetic, chain: Chain, body: Expr, count: int, scope: Scope) -> Any:
    """The mean of the body at a clock, conditioned on ever earlier states. Each is a polynomial."""
    draws = chain.drawn_in(body, *chain.passed, *chain.starts.values(), *chain.steps.values())
    variables = [*chain.steps, *(z for z, _ in draws)]
    shapes = [balls.sizes(x.shape, scope) if x.shape else () for x in variables]
    if (size := sum(map(prod, shapes))) > MAX_UNKNOWNS:
        raise TooCostly("too many random numbers in a step")
    polynomials = _Polynomials(balls, frozenset(x.value for x in variables), size)
    ring, numbers = polynomials.ring, counting()
    places = {
        x: [next(numbers) for _ in range(prod(shape))] for x, shape in zip(variables, shapes, strict=True)
    }
    unknowns = (
        array(map(ring.gen, places[x]), shape)[()] for x, shape in zip(variables, shapes, strict=True)
    )
    inner = scope.bind(*zip(variables, unknowns, strict=True))
    laws = [(places[z], _moments(polynomials, law.args[0], scope)) for z, law in draws]
    held = sum(len(places[s]) for s in chain.steps)

    def averaged(p: fmpq_mpoly) -> fmpq_mpoly:
        balls.spend(1 + len(p))
        found = ring.constant(0)
        for exponents, c in p.terms():
            k = tuple(map(int, exponents))
            weight = prod(moment(k[at[0] : at[-1] + 1]) for at, moment in laws)
            found += ring.term(c, (*k[:held], *[0] * (size - held), *k[size:])) * weight
        return found

    def images(values: Iterator[Any]) -> list[fmpq_mpoly]:
        if len(entries := [x for value in values for x in _entries(value)]) != held:
            raise TooCostly("arrays whose sizes are not those declared")
        return [*entries, *ring.gens()[held:]]

    *_, value = (polynomials.value(e, inner) for e in (*chain.passed, body))
    found = [averaged(p) for p in _entries(value)]
    for t in reversed(range(count)):
        timed = inner.bind((chain.clock, fmpq(t)))
        steps = images(polynomials.value(step, timed) for step in chain.steps.values())
        if max(p.total_degree() for p in found) * max(p.total_degree() for p in steps) > MAX_DEGREE:
            raise TooCostly("a high degree")
        found = [averaged(p.compose(*steps)) for p in found]
    start = images(polynomials.value(chain.starts[s], inner) for s in chain.steps)

    def number(p: fmpq_mpoly) -> Any:
        terms = averaged(p.compose(*start)).terms()
        return sum(
            (prod(map(pow, polynomials.irrationals, map(int, k[size:])), start=c) for k, c in terms), fmpq(0)
        )

    return array(map(number, found), value.shape) if body.shape else number(found[0])
