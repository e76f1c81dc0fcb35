"""A statement at fixed sizes and functions, as a function of a vector of unconstrained floats."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from verify.estimate.batch import TIE, Batch, Gauge
from verify.estimate.batch_arrays import member
from verify.evaluate.point.ball import Point
from verify.evaluate.point.interpreter import Scope, array
from verify.judge.witnesses import at
from verify.language.domains import SCALAR_DOMAINS
from verify.language.logic import normal, parts
from verify.language.tree import Expr, all_of, infinity, num
from verify.search.arrays import written
from verify.search.candidates import Candidates
from verify.search.shrink import rounded

FLOATS_A_STEP = 4000
# Scores: below 0 a counterexample, up to 1 an admissible point, and then the following.
NOISE, MISSING, OUTSIDE, NO_VALUE = 1.5, 1.75, 2.0, 4.0
_AT_THE_END = 30.0
_SQUARE = ("symmetric", "psd", "pd")


class Space:
    """Each row of *genes* stands for a point of the domains.

    A scalar with an end has the logarithm of its distance from that end for a gene, so that every scale
    is as easy to reach as any other. With ``spectral``, a square array has its eigenvectors in its genes
    and its eigenvalues, on the same scale, in one more row.
    """

    def __init__(
        self, candidates: Candidates, given: Point, gauge: Gauge = "sides", *, spectral: bool = False
    ) -> None:
        self.candidates, self.trials, self.given = candidates, candidates.trials, given
        self.gauge, self.spectral = gauge, spectral
        self.rng = np.random.default_rng(candidates.rng.getrandbits(64))
        statement = candidates.statement
        self.domains = {name: at(d, given) for name, d in statement.variables if name not in given}
        self.hypotheses = all_of(at(h, given) for h in statement.hypotheses)
        self.conclusion = at(statement.conclusion, given)
        self.equations = [h for h in parts(normal(self.hypotheses), "and") if h.op == "eq"]
        self.shapes = {name: candidates.shape(d.shape, {}) for name, d in self.domains.items()}
        for name, domain in self.domains.items():
            if spectral and domain.op in _SQUARE:
                self.shapes[name] = (self.shapes[name][0] + 1, self.shapes[name][1])
        ends = list(accumulate(map(prod, self.shapes.values()), initial=0))
        self.places = {name: slice(*ends[i : i + 2]) for i, name in enumerate(self.domains)}
        self.dimension, self.longest = ends[-1], Batch.longest

    def _batch(self, gauge: Gauge, *, noisy: bool = False) -> Batch:
        batch = Batch(gauge, self.rng if noisy else None, limit=150 * self.longest * FLOATS_A_STEP)
        batch.longest = self.longest
        return batch

    def _values(self, genes: np.ndarray, batch: Batch) -> tuple[Scope, np.ndarray]:
        """The variables' values, and whether they lie in their domains."""
        values: dict[str, np.ndarray] = {}
        scope, inside = Scope(values), np.ones(len(genes), bool)
        for name, domain in self.domains.items():
            own = genes[:, self.places[name]].reshape(len(genes), *self.shapes[name])
            batch.spend(15_000 + 15 * own.size * (1 + 4 * (self.spectral or domain.op == "orthogonal")))
            if domain.op in SCALAR_DOMAINS:
                low, high = [None if infinity(end) else batch.value(end, scope) for end in domain.args]
                values[name] = x = _scalar(own, low, high, domain)
                inside &= x > -np.inf if low is None else x >= low if domain.value[0] else x > low
                inside &= x < np.inf if high is None else x <= high if domain.value[1] else x < high
            else:
                values[name] = self._array(domain.op, self._parameters(domain.op, own))
        return scope, inside

    def _parameters(self, kind: str, genes: np.ndarray) -> np.ndarray:
        if not self.spectral or kind not in _SQUARE:
            return genes
        spectrum = genes[..., -1:, :].clip(-30, 30)
        spectrum = np.sinh(spectrum) if kind == "symmetric" else np.exp(spectrum)
        return np.concatenate([genes[..., :-1, :], spectrum], -2)

    def _array(self, kind: str, parameters: np.ndarray) -> np.ndarray:
        if not self.spectral or kind not in _SQUARE:
            return member(kind, parameters)
        basis = member("orthogonal", parameters[..., :-1, :])
        return (basis * parameters[..., -1:, :]) @ basis.mT

    def sample(self, count: int, *, wild: bool = True) -> np.ndarray:
        """Genes across scales, with zeros, repeats and near repeats planted among them."""
        rng, columns = self.rng, []
        self.trials.work += 10 * len(self.domains) + count * self.dimension // 150
        spread = _each_of(rng, [1, 1, 1.5, 2, 4, 10, 25] if wild else [0.5, 1, 1, 2], count)
        sparse = _each_of(rng, [0, 0, 0, 0.2, 0.5], count)
        alternate, twins = rng.random((2, count, 1)) < 0.1
        earlier: dict[Expr, np.ndarray] = {}
        for index, (name, domain) in enumerate(self.domains.items()):
            shape = self.shapes[name]
            genes = rng.standard_normal((count, prod(shape)))
            vanishing = rng.random(genes.shape) < sparse
            if not shape:
                genes *= spread
                genes = np.where(alternate, genes / 4 - 4 * (index % 2), genes)
                if wild and any(domain.value):
                    genes = np.where(vanishing, np.sign(genes) * 2 * _AT_THE_END, genes)
                elif wild and all(map(infinity, domain.args)):
                    genes = np.where(vanishing, genes * np.exp(-3 * np.abs(genes)), genes)
            elif wild:
                # Columns of very different sizes make a matrix of nearly low rank.
                graded = np.exp(rng.standard_normal((count, shape[-1])) * np.minimum(spread - 1, 5))
                graded *= np.where(alternate & (np.arange(shape[-1]) % 2 == 1), 1e-3, 1)
                genes *= np.tile(graded, prod(shape[:-1])) * np.where(vanishing, 1e-6, 1)
            if domain in earlier and wild:
                genes = np.where(twins, earlier[domain] + genes * 10 ** rng.uniform(-4, 0, (count, 1)), genes)
            earlier[domain] = genes
            columns.append(genes)
        return np.hstack(columns)

    def sparse(self, count: int) -> np.ndarray:
        """Genes whose arrays have a few small whole entries. Ranks and ties change only at such points."""
        genes = self.sample(count, wild=False)
        density = _each_of(self.rng, [0.2, 0.35, 0.6], count)
        for name, shape in self.shapes.items():
            if shape:
                size = (count, prod(shape))
                entries = self.rng.choice([1, 1, 1, -1, -1, 2], size) * (self.rng.random(size) < density)
                genes[:, self.places[name]] = entries
        return genes

    def _residuals(self, genes: np.ndarray) -> np.ndarray:
        batch = self._batch("terms")
        scope, _ = self._values(genes, batch)
        columns = []
        for equation in self.equations:
            gap = batch.value(equation.args[0] - equation.args[1], scope)
            gap = np.broadcast_to(gap, (len(genes), *gap.shape[gap.ndim - len(equation.args[0].shape) :]))
            columns.append(gap.reshape(len(genes), -1))
        self.trials.work += batch.work // FLOATS_A_STEP
        residuals = np.concatenate(columns, 1)
        return np.where(np.isfinite(residuals), residuals, 0).clip(-1e100, 1e100)

    def projected(self, genes: np.ndarray) -> np.ndarray:
        """Genes moved towards the equality hypotheses by the Gauss-Newton method."""
        size = self.dimension
        if not self.equations or size > 32:
            return genes
        genes, active = genes.copy(), np.arange(len(genes))
        nudges = 1e-7 * np.eye(size + 1, size, -1)
        with np.errstate(all="ignore"):
            for _ in range(7):
                near = (genes[active, None] + nudges).reshape(-1, size)
                residuals = self._residuals(near).reshape(len(active), size + 1, -1)
                slopes = (residuals[:, 1:] - residuals[:, :1]) / 1e-7
                gram = slopes.mT @ slopes
                gram += np.eye(gram.shape[-1]) * (1e-12 * np.trace(gram, 0, 1, 2)[:, None, None] + 1e-100)
                step = (slopes @ np.linalg.solve(gram, residuals[:, 0, :, None]))[..., 0]
                self.trials.work += 12 + gram.size // 50
                length = np.abs(step).max(1)
                genes[active] -= step / np.maximum(1, length / 2)[:, None]
                active = active[length > 1e-11]
                if not len(active):
                    break
        return genes

    def margins(self, genes: np.ndarray, *, noisy: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The margins of admissibility and of the conclusion."""
        batch = self._batch(self.gauge, noisy=noisy)
        try:
            with np.errstate(all="ignore"):
                scope, inside = self._values(genes, batch)
                admissible = np.where(inside, batch.value(self.hypotheses, scope), -1)
                margin = batch.value(self.conclusion, scope)
                return admissible, margin if margin.shape == inside.shape else np.full(len(genes), margin)
        finally:
            self.trials.work += 5 + batch.work // FLOATS_A_STEP

    def scores(self, genes: np.ndarray) -> np.ndarray:
        """Lower is nearer to a counterexample. A failure that rounding could explain is ``NOISE``."""
        admissible, margin = self.margins(genes)
        scores = np.where(admissible > 0, np.where(np.isnan(margin), MISSING, margin), OUTSIDE - admissible)
        (suspects,) = (scores < 0).nonzero()
        for _ in range(2):
            if len(suspects):
                again = self.margins(genes[suspects], noisy=True)[1]
                steady = (np.abs(again - margin[suspects]) < -0.02 * margin[suspects]) & (again < -1e3 * TIE)
                scores[suspects[~steady]] = NOISE
                suspects = suspects[steady]
        return np.where(np.isnan(scores), NO_VALUE, scores)

    def exact(self, genes: np.ndarray, digits: int) -> Point | None:
        """The point of one row of genes, with about so many digits, exactly in its domains."""

        def choose(name: str, domain: Expr, point: Point) -> Expr:
            own = genes[self.places[name]].reshape(self.shapes[name])
            if domain.op in SCALAR_DOMAINS:
                return self._exact_scalar(float(own), domain, point, digits)
            parameters = self._parameters(domain.op, own)
            short = array((fmpq(*_short(x, digits)) for x in parameters.flat), own.shape)
            value = self._array(domain.op, short)
            self.trials.work += value.size * len(value) * (len(value) if self.spectral else 1)
            return written(fmpq_mat(1, value.size, list(value.flat)), value.shape)

        return self.candidates.build(choose, self.given) if np.isfinite(genes).all() else None

    def _exact_scalar(self, gene: float, domain: Expr, point: Point, digits: int) -> Expr:
        span, gene = self.candidates.range(domain, point), min(max(gene, -600), 600)
        if span.low is None and span.high is None:
            x = Fraction(*_short(np.sinh(gene), digits))
            return num(round(x) if span.whole else x)
        upper = span.high is not None and (span.low is None or gene > 0)
        distance = float(np.exp(gene))
        if span.low is not None and span.high is not None:
            distance = float(min(span.high - span.low + span.whole, Fraction(10**300))) / (
                1 + float(np.exp(abs(gene)))
            )
            gene = -abs(gene)
        if gene < -_AT_THE_END and domain.value[upper] and not span.whole:
            return at(domain.args[upper], point)
        offset = Fraction(int(distance)) if span.whole else Fraction(*_short(distance, digits))
        end = span.high if upper else span.low
        x = (end or 0) + (-offset if upper else offset)
        # A short value is better than a short distance from a long bound.
        return num(
            next((y for k in (digits, 2 * digits) if abs((y := rounded(x, k)) - x) * 10**digits <= offset), x)
        )

    def nearby(self, genes: np.ndarray) -> Iterator[Point | None]:
        """Exact points for a row of genes, the shortest first."""
        return (self.exact(genes, digits) for digits in (2, 4, 8, 16))


def _short(x: float, digits: int) -> tuple[int, int]:
    """The numerator and denominator of a float, rounded to so many digits."""
    return Decimal(f"{x:.{digits - 1}e}").as_integer_ratio()


def _each_of(rng: np.random.Generator, options: list[float], count: int) -> np.ndarray:
    """A column of choices. The generator's own method takes longer to check its arguments than to draw."""
    return np.array(options)[rng.integers(len(options), size=(count, 1))]


def _scalar(gene: np.ndarray, low: Any, high: Any, domain: Expr) -> np.ndarray:
    whole, closed = domain.op == "integers", domain.value
    if low is None and high is None:
        return np.rint(np.sinh(gene)) if whole else np.sinh(gene)
    if whole:
        low = None if low is None else np.ceil(low) if closed[0] else np.floor(low) + 1
        high = None if high is None else np.floor(high) if closed[1] else np.ceil(high) - 1
    if low is None or high is None:
        distance = np.exp(gene) * (gene > -_AT_THE_END) if any(closed) else np.exp(gene)
        distance = np.floor(distance) if whole else distance
        return high - distance if low is None else low + distance
    distance = (high - low + whole) / (1 + np.exp(np.abs(gene)))
    distance = distance * (gene > -_AT_THE_END) if closed[0] else distance
    distance = distance * (gene < _AT_THE_END) if closed[1] else distance
    distance = np.floor(distance) if whole else distance
    return np.where(gene > 0, high - distance, low + distance)
