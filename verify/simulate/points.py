"""The points at which a claim is simulated."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, product
from random import Random

from verify.estimate.samples import sample_points
from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome, Point
from verify.judge.evidence import Shows
from verify.judge.witnesses import at, obligation
from verify.language.domains import FUNCTION_DOMAINS
from verify.language.rewrite import core
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of

POINTS = 6
POINTS_BEYOND = 3
_ATTEMPTS = 200
_QUICK_STEPS = 2000


def usual(domain: Statement, given: Sequence[Point], surveyed: Sequence[Point], seed: int) -> list[Point]:
    """A completion of each given point, or else some of the search's points, or else random ones."""
    rng = Random(seed)
    if given:
        return [point for start in given for point in islice(_completions(domain, start, rng), 1)]
    points = reversed(surveyed) if surveyed else sample_points(domain, rng, _ATTEMPTS)
    return list(islice((p for p in points if not _excluded(domain, p)), POINTS))


def beyond(domain: Statement, given: Sequence[Point], lost: Expr, seed: int) -> list[Point]:
    """Points at which the condition ``lost`` fails, as near to the given ones as one variable allows."""
    rng = Random(seed)
    bounding = frozenset().union(*(d.free for d in domain.domains.values()))
    free = [x for x, d in domain.variables if x in lost.free - bounding and d.op not in FUNCTION_DOMAINS]
    found: list[Point] = []
    for start, freed in product(given or [{}], dict.fromkeys([*((name,) for name in free), tuple(free)])):
        kept = {name: value for name, value in start.items() if name not in freed}
        found += islice((p for p in _completions(domain, kept, rng) if _fails(at(lost, p))), 1)
        if len(found) == POINTS_BEYOND:
            break
    return found


def _completions(domain: Statement, start: Point, rng: Random) -> Iterator[Point]:
    points = ({**point, **start} for point in sample_points(domain.fixing(start), rng, _ATTEMPTS))
    return (point for point in points if not _excluded(domain, point))


def _excluded(domain: Statement, point: Point) -> bool:
    # Most random points miss a hypothesis, which is far cheaper to evaluate at a point than to rewrite.
    plain = [h for h in domain.hypotheses if not any(point[name].kind == "function" for name in h.free)]
    if decide(core(all_of(plain)), point, precisions=(128,), steps=_QUICK_STEPS) is Outcome.FALSE:
        return True
    return _fails(obligation(domain, Shows.EXAMPLE, point).conclusion)


def _fails(condition: Expr) -> bool:
    return decide(condition, precisions=(128,)) in (Outcome.FALSE, Outcome.UNDEFINED)
