"""Long arrays and long runs: structured starting points, and descent of the margin along its gradient.

What fails only for a long history usually fails for a power law, a geometric decay, a spike or a period.
Random entries average these away, and evolution does not reach so many dimensions.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from verify.evaluate.point.ball import Point
from verify.language.operators import OPERATORS
from verify.language.statement import Statement
from verify.language.tree import Expr, num, walk
from verify.search.candidates import Candidates
from verify.search.evolution import Population
from verify.search.space import Space

MAX_DIMENSION = 2100
MAX_SEEDS = 600
_NUDGE = 1e-4
_LENGTHS = 2.0 ** np.arange(2, -10, -1)


def lengths(statement: Statement, ops: tuple[str, ...] = ("recur", "system")) -> frozenset[str]:
    """The integer variables on which the number of steps of one of these operators depends."""
    runs = (e for e in walk(*statement.formulas) if e.op in ops)
    names = frozenset().union(*(end.free for e in runs for end in OPERATORS[e.op].split(e.args)[1][-2:]))
    return frozenset(name for name, d in statement.variables if name in names and d.op == "integers")


def stretched(candidates: Candidates, base: Point, length: int) -> Iterator[Point]:
    """Values for what floats cannot vary, with each size or length in turn near ``length``, and then all."""
    domains = candidates.statement.domains
    long = candidates.sizes | lengths(candidates.statement)
    names = [name for name in domains if name in long and domains[name].op == "integers"]
    kept = {*base, *names}
    for name in reversed(domains):
        kept |= domains[name].free if name in kept else set()

    def choose(name: str, domain: Expr, point: Point) -> Expr:
        if name not in kept:
            return num(0)
        if name not in names:
            return base[name] if name in base else candidates.options(name, domain, point)[0]
        span = candidates.range(domain, point)
        wanted = length if name in group else 2
        return num(max(span.low or 1, min(wanted, span.high or wanted)))

    for group in [[name] for name in names] + [names] * (len(names) != 1):  # noqa: B007
        if (point := candidates.build(choose)) is not None:
            yield {name: point[name] for name in domains if name in kept}


def profiles(n: int) -> np.ndarray:
    """Rows of n numbers, at most 1 in size, the likeliest to be extreme first."""
    t = np.arange(n, dtype=float)
    one, first = np.ones(n), 1.0 * (t == 0)
    falling = [(t + 1) ** -p for p in (0.5, 1, 0.25, 2, 1.5)]
    falling += [np.exp(-t * min(rate, 40 / n)) for rate in (1 / n, 4 / n, 12 / n, 0.7)]
    falling += [first, first + 1e-2 * (1 - first), first + n**-0.5 * (1 - first), first + (1 - first) / n]
    falling += [1 - t / n, np.where(t < n / 2, 1, 1e-3), np.where(t < n / 2, 1, -1), 2 * first - 1]
    periodic = [np.where(t % k == 0, 1, low) for k in (2, 3, n // 4 + 4) for low in (-1, -1 / k, 1e-3)]
    waves = [np.sin(np.pi * k * (t + 1) / (n + 1)) for k in (1, 2)]
    return np.array([one, *falling, *(row[::-1] for row in falling), *periodic, *waves])


def _arrays(kind: str, shape: tuple[int, ...], picks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Genes for arrays that follow the picked profiles down their first axis."""
    rows = profiles(shape[0])
    rows = rows[picks % len(rows)]
    if kind == "unit":
        # The reflection in e₁ - v takes e₁ to v.
        return np.eye(1, shape[0]) - rows / np.linalg.norm(rows, axis=1, keepdims=True)
    if len(shape) == 1:
        return np.sqrt(np.abs(rows)) if kind == "simplex" else rows
    i, j = np.indices(shape)
    across = profiles(shape[1])
    patterns = [i % shape[1] == j, i >= 0, i >= j, (i == j) - 1.0 * (i == j + 1), i + 1 == j]
    patterns += [1 / (1 + abs(i - j)), 1 / (i + j + 1), 1 / (2 * (i - j) + 1)]
    patterns += [across[rng.integers(len(across))] + 0 * i, rng.standard_normal(shape)]
    chosen = np.array(patterns, float)[np.maximum(0, rng.integers(-2, len(patterns), len(rows)))]
    return (rows[:, :, None] * chosen).reshape(len(rows), -1)


def seeds(space: Space, first: int, count: int) -> np.ndarray:
    """Rows of genes. The early ones give every array the same profile, and later ones mix and scale them."""
    rng, places = space.rng, np.arange(first, first + count)
    genes = np.where(places[:, None] % 2, space.sample(count), space.sample(count, wild=False))
    for name, shape in space.shapes.items():
        if shape:
            plain = (places < 96) | (rng.random(count) < 0.3)
            picks = np.where(plain, places // 2, rng.integers(0, 1000, count))
            scales = np.where(plain, 1, rng.choice([1, 1, -1, 10, 0.1, 1e3, 1e-3], count))
            genes[:, space.places[name]] = (
                _arrays(space.domains[name].op, shape, picks, rng) * scales[:, None]
            )
    return genes


def _directions(space: Space, x: np.ndarray, separate: bool) -> np.ndarray:
    """Changes of comparable effect. Those of an array are in proportion to its entries.

    Unless each gene is ``separate``, stretches of an array move together.
    """
    found = []
    for name, place in space.places.items():
        own = x[place]
        size = np.abs(own) + 1e-2 * np.abs(own).mean() + 1e-12 if space.shapes[name] else np.ones(1)
        cuts = np.arange(len(own) + 1)
        if not separate and len(own) > 12:
            size = np.where(own < 0, -size, size)
            near = np.geomspace(1, len(own), 9) * space.rng.uniform(0.5, 1)
            cuts = np.unique([0, *near.astype(int), *(len(own) - near[::2].astype(int)), len(own)])
        for a, b in pairwise(cuts):
            found.append(np.zeros(len(x)))
            found[-1][place][a:b] = size[a:b]
    return np.array(found)


def _boxed(space: Space, x: np.ndarray, moved: np.ndarray) -> np.ndarray:
    for name, place in space.places.items():
        if space.shapes[name]:
            reach = np.abs(x[place]).max()
            moved[:, place] = moved[:, place].clip(-reach, reach)
        else:
            moved[len(moved) // 2 :, place] = x[place]
    return moved


def _descended(
    space: Space, x: np.ndarray, score: float, limit: float, separate: bool
) -> tuple[np.ndarray, float, int]:
    """Steps down the slopes, which are taken on either side, so that none leads out of the hypotheses."""
    previous, seen, nudge = np.zeros(len(x)), 0, _NUDGE
    while space.trials.work < limit and score >= -1e-3:
        directions = _directions(space, x, separate)
        around = space.scores(x + nudge * np.concatenate([directions, -directions]))
        up, down = np.maximum(score - around, 0).reshape(2, -1)
        if not (slopes := up - down).any():
            break
        steepest = slopes / np.abs(slopes).max()
        moves = np.array([steepest, np.sign(slopes)]) @ directions
        steps = np.concatenate([np.outer(_LENGTHS, move) for move in (*moves, moves[0] + previous)])
        # Hypotheses often bound each entry, so the steps are also tried within the entries' present range.
        corner = np.sign(moves[1]) * np.abs(x).max() * 4
        boxed = _boxed(space, x, x + np.concatenate([steps, np.outer(_LENGTHS, corner)]))
        genes = space.projected(np.concatenate([x + steps, boxed]))
        scores = space.scores(genes)
        seen, best = seen + int((scores <= 1).sum()), int(scores.argmin())
        if scores[best] < score - 1e-7:
            previous, x, score = (genes[best] - x) / _LENGTHS[best % len(_LENGTHS)], genes[best], scores[best]
        elif nudge == _NUDGE:
            nudge = 3e-2  # a wider look sees the hypotheses that cut every step short
        else:
            break
    return x, score, seen


def climbed(space: Space, allowance: float, *, starts: int) -> Population:
    """Structured points for part of the allowance, and descent from the best few for the rest."""
    trials, batches, done, count = space.trials, [], 0, 8
    limit, fixed = trials.work + allowance, 0
    enough = limit - allowance * (0.7 if starts else 0)
    while count >= 8:
        before = trials.work
        genes = space.projected(seeds(space, done, count))
        batches.append((genes, space.scores(genes)))
        done, cost, fixed = done + count, (trials.work - before) / count, fixed or trials.work - before
        # What one more point costs. The first batch is small, so its cost is that of running at all.
        further = max(0, trials.work - before - fixed) / (count - 8) if count > 8 else cost
        # A long run costs little more for many points than for a few.
        least = (done == 8 and trials.work < limit) * (400 if space.dimension < 8 else 40)
        count = max(least, min(int((enough - trials.work) / cost), MAX_SEEDS - done, 150))
        count *= batches[-1][1].min() >= 0
    genes, scores = map(np.concatenate, zip(*batches, strict=True))
    seen = int((scores <= 1).sum())
    # A tie is often a point of equality, from which no slope leads anywhere.
    _, distinct = np.unique(np.where(np.abs(scores) < 1e-9, 1, scores).round(6), return_index=True)
    for turn, row in enumerate(distinct[:starts]):
        if scores.min() >= 0:
            share = trials.work + (limit - trials.work) / min(2, starts - turn)
            separate = space.dimension <= 24 or 4 * space.dimension * further < share - trials.work
            genes[row], scores[row], more = _descended(space, genes[row], scores[row], share, separate)
            seen += more
    return Population.ranked(genes, scores, seen)
