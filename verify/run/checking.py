"""Checking claims from Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from verify.run import cache
from verify.run.claim import Claim
from verify.run.cluster import Cluster
from verify.run.options import Options
from verify.run.result import InternalError, Result
from verify.run.workers import Workers


def check(claim: Claim, *, budget: float | None = None, seed: int = 0, effort: str = "quick") -> Result:
    """Search, prove and simulate one claim, in a worker that gets ``budget`` seconds of processor time.

    Raises ``InternalError`` if a simulator or the toolkit fails, or if the evidence conflicts.
    """
    if not isinstance(claim, Claim):
        raise TypeError(f"check takes a Claim, not {type(claim).__name__}")
    (result,) = check_all([claim], Options(budget, seed, effort))
    if result.error:
        raise InternalError(f"{claim.id}: {result.error}")
    return result


def check_all(
    claims: Sequence[Claim],
    options: Options,
    *,
    jobs: int = 1,
    cached: bool = False,
    scheduler: str | None = None,
    done: Callable[[Result], None] = lambda _: None,
) -> list[Result]:
    """The results in the order of the claims. ``done`` hears of each as it arrives."""
    results: dict[int, Result] = {}
    entries = [cache.entry(claim, options) if cached else None for claim in claims]
    pool = (
        Cluster(claims, options, scheduler, entries)
        if scheduler
        else Workers(claims, options, jobs=jobs, entries=entries)
    )
    with pool as workers:
        for index, results[index] in workers.as_finished():
            done(results[index])
    if cached:
        cache.trim()
    return [results[index] for index in range(len(claims))]
