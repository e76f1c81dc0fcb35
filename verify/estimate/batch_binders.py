"""Sums, recursions, integrals, expectations and quantifiers on batches of floats.

A bound variable takes all its values at once, along a new first axis. Rules of quadrature are fixed, and
are shifted when the arithmetic is disturbed, so that their error shows as noise.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from math import prod
from typing import Protocol

import numpy as np

from verify.estimate.batch_arrays import is_whole, member, padded, spectral
from verify.evaluate.point.interpreter import Scope
from verify.language.domains import FUNCTION_DOMAINS, SCALAR_DOMAINS
from verify.language.errors import TooCostly
from verify.language.tree import OPERATORS, Expr, infinity, node, walk

MAX_CELLS = 3_000_000


class Floats(Protocol):
    """What these need of the arithmetic that calls them."""

    noise: np.random.Generator | None
    longest: int

    def spend(self, work: int) -> None: ...
    def value(self, e: Expr, scope: Scope) -> np.ndarray: ...
    def sizes(self, shape: Iterable[Expr], scope: Scope) -> tuple[int, ...]: ...


def _depth(scope: Scope) -> int:
    return 1 if scope.parent is None else 1 + _depth(scope.parent)


def _axis(values: np.ndarray, scope: Scope) -> np.ndarray:
    """Values laid along a new first axis, in front of the batch's."""
    return values.reshape((len(values),) + (1,) * _depth(scope) + values.shape[1:])


@lru_cache(maxsize=2000)
def _outer(body: Expr, bound: tuple[Expr, ...]) -> list[Expr]:
    names = body.free - {v.value for v in bound}
    return [e for e in walk(body) if e.op == "var" and e.value in names]


def _width(batch: Floats, body: Expr, bound: tuple[Expr, ...], scope: Scope) -> int:
    """The number of points at which a body is needed for each value of its bound variables."""
    shapes = {(v := batch.value(e, scope).shape)[: len(v) - len(e.shape)] for e in _outer(body, bound)}
    return prod(np.broadcast_shapes(*shapes) if len(shapes) != 1 else shapes.pop())


def _over(batch: Floats, x: Expr, values: np.ndarray, body: Expr, scope: Scope) -> np.ndarray:
    """The body at each of the values, with the new axis present even if the body ignores it."""
    if max(values.size, len(values) * _width(batch, body, (x,), scope)) > 2 * MAX_CELLS:
        raise TooCostly("the limit on the size of a batch")
    result = batch.value(body, scope.bind((x, values)))
    axes = _depth(scope) + len(body.shape)
    if result.ndim == axes + 1 and len(result) == len(values):
        return result
    return np.broadcast_to(result, np.broadcast_shapes(np.shape(result), (len(values),) + (1,) * axes))


def _ends(batch: Floats, ends: tuple[Expr, ...], scope: Scope) -> list[np.ndarray]:
    return [np.asarray(infinity(e) * np.inf) if infinity(e) else batch.value(e, scope) for e in ends]


def _extent(low: np.ndarray, high: np.ndarray, most: int) -> tuple[float, int]:
    """The first and the number of 1 to ``most`` integers, from the least lower bound towards the greatest
    upper one.
    """
    first = float(np.rint(np.minimum.reduce(low, None, initial=1e15, where=np.abs(low) < 1e15)))
    return first, int(np.maximum.reduce(high, None, initial=first, where=high < first + most) - first) + 1


def _picked(values: np.ndarray, places: np.ndarray, rank: int) -> np.ndarray:
    """At each point, the value at its own place along the first axis."""
    if not places.ndim:
        return values[int(places), ...].copy()
    row = values[0, ...]
    return values.take(padded(places, rank) * row.size + np.arange(row.size).reshape(row.shape))


def series(batch: Floats, e: Expr, scope: Scope) -> np.ndarray:
    k, _, _, body = e.args
    low, high = _ends(batch, e.args[1:3], scope)
    combine, rank = np.add if e.op == "sum" else np.multiply, len(e.shape)
    width = _width(batch, body, (k,), scope)
    endless = any(map(infinity, e.args[1:3]))
    if infinity(e.args[1]) > 0 or infinity(e.args[2]) < 0:
        low, high = np.where(high < low, 1.0, np.nan), np.asarray(0.0)
    elif endless:
        reach = 150 if batch.noise is None else 100
        low = np.minimum(high, 0) - reach if infinity(e.args[1]) else low
        high = np.maximum(low, 0) + reach if infinity(e.args[2]) else high
    running = width == 1 and np.size(low) == 1 and not rank
    # From one lower end, every sum is a partial sum of the same terms.
    width = width if np.size(low) == 1 else max(width, np.broadcast(low, high).size)
    most = max(64, 200_000 // width, batch.longest * (batch.longest > 200))
    first, count = _extent(low, high, MAX_CELLS if running else min(MAX_CELLS // width, most))
    known = is_whole(low) & is_whole(high) & (high <= first + count - 1) & (low >= first)
    empty = (high < low) & ~(known & (high > low - 0.5))
    constant = running and k.value not in body.free
    indices = np.arange(first, first + (1 if constant else count))
    values = _over(batch, k, _axis(indices, scope), body, scope)
    if running:
        counts, terms = np.where(known & ~empty, high - low + 1.5, 0).astype(int), values.ravel()
        if constant:
            totals = terms[0] * counts if e.op == "sum" else terms[0] ** counts
        else:
            totals = combine.accumulate(terms)[counts - 1]
        return np.where(known | empty, np.where(counts, totals, combine.identity), np.nan)
    if np.size(low) == 1:
        batch.spend(3 * values.size)
        last = np.where(known & ~empty, high - low + 0.5, -1).astype(int)
        total = np.where(
            padded(last < 0, rank), combine.identity, _picked(combine.accumulate(values), last, rank)
        )
        return np.where(padded(known | empty, rank), total, np.nan)
    used = (_axis(indices, scope) > low - 0.5) & (_axis(indices, scope) < high + 0.5) & ~empty
    total = combine.reduce(np.where(padded(used, rank), values, combine.identity), 0)
    return np.where(padded(known | empty, rank), total, np.nan)


def tabulate(batch: Floats, e: Expr, scope: Scope) -> np.ndarray:
    shape = batch.sizes(e.shape, scope)
    cells = np.indices(shape, float).reshape(len(shape), -1)
    inner = scope.bind(*((i, _axis(c, scope)) for i, c in zip(e.args, cells, strict=False)))
    values = np.moveaxis(batch.value(e.args[-1], inner) + 0 * _axis(cells[0], scope), 0, -1)
    return values.reshape(values.shape[:-1] + shape)


def recur(batch: Floats, e: Expr, scope: Scope) -> np.ndarray:
    a, t, start, _, _, step = e.args
    first, last = _ends(batch, e.args[3:5], scope)
    current, rank = batch.value(start, scope), len(e.shape)
    steps = np.where(is_whole(first) & is_whole(last) & (last >= first), np.rint(last - first), np.nan)
    if np.size(current) == np.size(first) == _width(batch, step, (a, t), scope) == 1 and not rank:
        count = int(np.max(steps, initial=0, where=steps < MAX_CELLS // 8))
        times = _axis(first.item() + np.arange(count + 1), scope)
        at_0, at_1, at_other = (
            (batch.value(step, scope.bind((a, np.float64(x)), (t, times))) + 0 * times).ravel()
            for x in (0, 1, 1e-3 * np.pi)
        )
        slopes = at_1 - at_0
        if step.ops <= _FIELD and np.allclose(at_other, at_0 + 1e-3 * np.pi * slopes, 1e-12, 0):
            # The step is affine in the current term, so its coefficients are computed all at once.
            batch.spend(40 * count)
            pairs = zip(slopes.tolist(), at_0.tolist(), strict=True)
            terms = np.array(list(accumulate(pairs, lambda x, c: c[0] * x + c[1], initial=current.item())))
            return np.where(steps <= count, terms[np.where(steps <= count, steps, 0).astype(int)], np.nan)
    return _run(batch, e, 0, scope)


def system(batch: Floats, e: Expr, scope: Scope) -> np.ndarray:
    return _run(batch, e, e.value, scope)


def _run(batch: Floats, e: Expr, shown: int, scope: Scope) -> np.ndarray:
    """The terms of a recursion or a system. They are kept, since a formula often asks for several."""
    (*states, t), (*starts, begin, end), steps = OPERATORS[e.op].split(e.args)
    first, last = _ends(batch, (begin, end), scope)
    counts = np.where(is_whole(first) & is_whole(last) & (last >= first), np.rint(last - first), np.nan)
    whole = node(e.op, *states, t, *starts, begin, begin, *steps, value=0 if e.op == "system" else None)
    home = scope.home(whole.free)
    history = home.known.setdefault(("terms", whole), [[batch.value(start, home) for start in starts]])
    reach = int(np.max(counts, initial=0, where=counts <= 3000))
    while len(history) <= reach:
        size = max(term.size for term in history[-1])
        most = min(3000 if size == 1 else batch.longest, 4 * MAX_CELLS // size)
        reach = reach if reach <= most else int(np.max(counts, initial=0, where=counts <= most))
        if len(history) <= reach:
            batch.spend(10_000 + 6 * size)
            inner = home.bind(*zip(states, history[-1], strict=True), (t, first + len(history) - 1))
            history.append([_without_axis(batch.value(step, inner), step, home) for step in steps])
    column = [row[shown] for row in history[: reach + 1]]
    terms = np.empty((len(column), *np.broadcast_shapes(*{term.shape for term in column})))
    for i, term in enumerate(column):
        terms[i] = term
    batch.spend(2 * terms.size + 200 * reach)
    reached, rank = counts <= reach, len(e.shape)
    found = _picked(terms, np.where(reached, counts, 0).astype(int), rank)
    return np.where(padded(reached, rank), found, np.nan)


def _without_axis(value: np.ndarray, step: Expr, scope: Scope) -> np.ndarray:
    """A binder inside a step leaves an axis of length 1 for the step's own scope."""
    return value[0] if value.ndim > _depth(scope) + len(step.shape) else value


_FIELD = frozenset(["num", "var", "add", "sub", "mul", "div", "neg", "pow", "sqrt", "log", "exp"])


def _grid(batch: Floats, reach: float, half: int, scope: Scope) -> tuple[np.ndarray, float]:
    """Equally spaced nodes, off centre so as to miss a removable singularity there, and their spacing."""
    shift = 0.382 if batch.noise is None else -0.146
    return _axis((np.arange(-half, half + 1) + shift) * reach / half, scope), reach / half


def _nodes(batch: Floats, low: np.ndarray, high: np.ndarray, scope: Scope) -> tuple[np.ndarray, np.ndarray]:
    """A double-exponential rule for an interval."""
    t, spacing = _grid(batch, 3.0 if batch.noise is None else 3.1, 48, scope)
    u, du = np.pi / 2 * np.sinh(t), np.pi / 2 * np.cosh(t) * spacing
    below, above = np.isinf(low).all(), np.isinf(high).all()
    if below and above:
        return np.sinh(u), np.cosh(u) * du * np.sign(high - low)
    if below or above:
        end, direction = (high, np.sign(low)) if below else (low, np.sign(high))
        return end + direction * np.exp(2 * u), 2 * np.exp(2 * u) * du * direction * (-1 if below else 1)
    return low + (high - low) / (1 + np.exp(-2 * u)), (high - low) * du / (2 * np.cosh(u) ** 2)


def _weighted(batch: Floats, e: Expr, nodes: np.ndarray, weights: np.ndarray, scope: Scope) -> np.ndarray:
    values, weights = _over(batch, e.args[0], nodes, e.args[-1], scope), padded(weights, len(e.shape))
    terms = values * weights
    return (terms if weights.all() else np.where(weights == 0, 0, terms)).sum(0)


def integral(batch: Floats, e: Expr, scope: Scope) -> np.ndarray:
    low, high = _ends(batch, e.args[1:3], scope)
    return _weighted(batch, e, *_nodes(batch, low, high, scope), scope)


def _draws(batch: Floats, shape: tuple[int, ...], scope: Scope) -> np.ndarray:
    """Gaussian draws that are the same for every point of the batch, in antithetic pairs."""
    half = np.random.default_rng([_depth(scope), batch.noise is None]).standard_normal((96, *shape))
    return _axis(np.concatenate([half, -half]), scope)


def expect(batch: Floats, e: Expr, scope: Scope) -> np.ndarray:
    law = e.args[1]
    given = [batch.value(a, scope) for a in law.args]
    if law.op == "discrete":
        both = np.stack(np.broadcast_arrays(*given))
        both = both.reshape((2,) + (1,) * (_depth(scope) + 2 - both.ndim) + both.shape[1:])
        nodes, weights = np.moveaxis(both, -1, 1)
        proper = (weights.min(0) >= -1e-12) & (np.abs(weights.sum(0) - 1) < 1e-9)
        weights = np.where(proper, weights, np.nan)
    elif law.op == "uniform":
        nodes, weights = _nodes(batch, given[0], given[1], scope)
        weights = weights / np.where(given[0] < given[1], given[1] - given[0], np.nan)
    elif law.op == "normal":
        z, spacing = _grid(batch, 10.0 if batch.noise is None else 11.0, 50, scope)
        nodes = given[0] + given[1] * z
        weights = np.where(given[1] >= 0, np.exp(-z * z / 2) * spacing / np.sqrt(2 * np.pi), np.nan)
    elif law.op in ("gaussian", "sphere", "mvnormal"):
        nodes = _draws(batch, batch.sizes(law.shape, scope), scope)
        weights = np.asarray(1 / len(nodes))
        if law.op == "sphere":
            nodes = nodes / np.linalg.norm(nodes, axis=-1, keepdims=True)
        elif law.op == "mvnormal":
            nodes = given[0] + (spectral("sqrtm", given[1]) @ nodes[..., None])[..., 0]
    else:
        raise TooCostly(law.op)
    return _weighted(batch, e, nodes, weights, scope)


def quantifier(batch: Floats, e: Expr, scope: Scope) -> np.ndarray:
    x, domain, body = e.args
    inside = np.asarray(True)
    if domain.op in FUNCTION_DOMAINS:
        raise TooCostly("a quantifier over functions")
    if domain.op not in SCALAR_DOMAINS:
        values = member(domain.op, _draws(batch, batch.sizes(domain.shape, scope), scope)[::3])
    else:
        low, high = _ends(batch, domain.args, scope)
        if domain.op == "integers":
            first, _ = _extent(np.ceil(np.where(np.isinf(low), -32, low)), np.asarray(0.0), 1)
            count = np.max(
                high - first + 1, initial=1 if np.size(high) == 1 else 64, where=np.size(high) == 1
            )
            values = _axis(first + np.arange(int(count) if count <= 1100 else 64), scope)
        else:
            nodes = _nodes(batch, low, high, scope)[0][12:-12]
            ends = [np.broadcast_to(end, nodes.shape[1:])[None] for end in (low, high)]
            values = np.concatenate([nodes, *(end for end, c in zip(ends, domain.value, strict=True) if c)])
        above = values >= low if domain.value[0] else values > low
        inside = above & (values <= high if domain.value[1] else values < high)
    sign = 1 if e.op == "forall" else -1
    margins = np.where(inside, sign * _over(batch, x, values, body, scope), 1.0)
    batch.spend(6 * margins.size)
    least = np.fmin.reduce(margins, 0)
    return sign * np.where(least < 0, least, margins.min(0))


def limit(batch: Floats, e: Expr, scope: Scope) -> np.ndarray:
    """The value close to the limit point, at a distance that changes when the arithmetic is disturbed."""
    x, point, body = e.args
    far, side = 2.0 ** (20 if batch.noise is None else 17), e.value[0]
    if infinity(point):
        near = np.float64(infinity(point) * far)
    else:
        near = batch.value(point, scope) + (-1 if side == "-" or (not side and batch.noise) else 1) / far
    return _over(batch, x, near + _axis(np.zeros(1), scope), body, scope)[0]


def inf(batch: Floats, e: Expr, scope: Scope) -> np.ndarray:
    """The least value at the nodes of the interval, and then on ever finer grids around the best one."""
    low, high = _ends(batch, e.args[1:3], scope)
    nodes, steps = _nodes(batch, low, high, scope)[0], _axis(np.linspace(0, 1, 9), scope)
    least = np.where(low < high, np.inf, np.nan)
    for _ in range(10):
        nodes, values = np.broadcast_arrays(nodes, _over(batch, e.args[0], nodes, e.args[3], scope))
        least = np.minimum(least, np.fmin.reduce(values, 0))
        best = np.where(np.isnan(values), np.inf, values).argmin(0)[None]
        a, b = (np.take_along_axis(nodes, np.clip(best + k, 0, len(nodes) - 1), 0) for k in (-1, 1))
        nodes = a + (b - a) * steps
    return least


def root(batch: Floats, e: Expr, scope: Scope) -> np.ndarray:
    """Bisection from the only change of sign among the nodes of the interval."""
    x, body = e.args[0], e.args[3]
    low, high = _ends(batch, e.args[1:3], scope)
    nodes = _nodes(batch, low, high, scope)[0][8:-8]
    nodes, values = np.broadcast_arrays(nodes, _over(batch, x, nodes, body, scope))
    crossings = (values[:-1] * values[1:] < 0) | (values[1:] == 0)
    place = crossings.argmax(0)[None]
    low, high = np.take_along_axis(nodes, place, 0), np.take_along_axis(nodes, place + 1, 0)
    first = np.take_along_axis(values, place, 0)
    for _ in range(52):
        middle = (low + high) / 2
        beyond = batch.value(body, scope.bind((x, middle))) * first > 0
        low, high = np.where(beyond, middle, low), np.where(beyond, high, middle)
    return np.where(crossings.sum(0) == 1, high[0], np.nan)
