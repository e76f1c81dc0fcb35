"""Sampling in batches, and differential evolution on the margin."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from verify.search.space import OUTSIDE, Space

FIRST_BATCH = 48
MAX_BATCH = 20_000


@dataclass(frozen=True)
class Population:
    """Rows of genes with their scores, the best first, and the number of admissible points that were seen."""

    genes: np.ndarray
    scores: np.ndarray
    admissible: int

    @staticmethod
    def ranked(genes: np.ndarray, scores: np.ndarray, admissible: int) -> Population:
        order = np.argsort(scores, kind="stable")
        return Population(genes[order], scores[order], admissible)


def _held(scores: np.ndarray) -> int:
    """How many points are admissible and had a conclusion that floats could evaluate."""
    return int(np.count_nonzero(scores <= 1))


def sampled(space: Space, allowance: int) -> Population:
    """Batches that grow until the allowance of work is used or a counterexample shows."""
    trials, count = space.trials, FIRST_BATCH
    limit, batches = trials.work + allowance, []
    while count:
        before = trials.work
        genes = space.projected(space.sample(count))
        batches.append((genes, space.scores(genes)))
        affordable = count * (limit - trials.work) // (trials.work - before)
        count = min(affordable, 8 * count, MAX_BATCH, 600_000 // space.dimension)
        count = count if count >= FIRST_BATCH and batches[-1][1].min() >= 0 else 0
    genes, scores = map(np.concatenate, zip(*batches, strict=True))
    return Population.ranked(genes, scores, _held(scores))


def evolved(space: Space, allowance: int, seeds: Population | None = None) -> Population:
    """Differential evolution on several islands at once, which rarely all fall into the same hollow.

    Each trial point moves towards one of its island's best, plus the difference of two others.
    """
    rng, trials, dimension = space.rng, space.trials, space.dimension
    limit, size = trials.work + allowance, min(60, 14 + 2 * dimension)
    before = trials.work
    space.scores(space.projected(space.sample(size * 2, wild=False)))
    # About this many generations are needed; the rest of the allowance goes into more islands.
    generations = min(400, 40 + 14 * dimension)
    islands = int(np.clip(3 * allowance // (generations * (trials.work - before)), 1, 12))
    genes = np.stack([space.sample(size, wild=i % 3 == 2) for i in range(islands)])
    if seeds is not None and islands > 1:
        genes[-1, : size // 2] = seeds.genes[: size // 2]
    genes = space.projected(genes.reshape(-1, dimension))
    scores = space.scores(genes)
    first, admissible = np.repeat(np.arange(islands) * size, size), _held(scores)
    ranking = scores.reshape(islands, size).argsort(1, kind="stable").ravel() + first
    for _ in range(3 * generations):
        if trials.work > limit or scores.min() < 0:
            break
        leaders = ranking[first + rng.integers(0, 1 + size // 6, len(first))]
        a, b = first + rng.integers(0, size, (2, len(first)))
        weight = rng.uniform(0.4, 0.95, (len(first), 1))
        moved = genes + weight * (genes.take(leaders, 0) - genes + genes.take(a, 0) - genes.take(b, 0))
        crossed = rng.random(genes.shape) < np.where(rng.random(weight.shape) < 0.8, 0.95, 0.4)
        offspring = space.projected(np.where(crossed, moved, genes))
        fresh = space.scores(offspring)
        better = fresh <= scores
        genes, scores = np.where(better[:, None], offspring, genes), np.where(better, fresh, scores)
        admissible += _held(fresh)
        trials.work += 15 + genes.size // 250
        ranking = scores.reshape(islands, size).argsort(1, kind="stable").ravel() + first
        spreads = scores[ranking[size - 1 :: size]] - scores[ranking[::size]]
        if spreads.max() < 1e-15 and scores.min() < OUTSIDE:
            break
    best = ranking[::size]
    return Population.ranked(genes[best], scores[best], admissible)
