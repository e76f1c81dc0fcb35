"""What is left when no witness was confirmed: points for the provers, and a survey for the judge."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import inf

from verify.evaluate.point.ball import Point
from verify.judge.evidence import Shows, Survey, Witness
from verify.judge.support.survey import edges
from verify.language.domains import FUNCTION_DOMAINS
from verify.language.tree import Expr, num
from verify.search.finders import Finders
from verify.search.trials import UNDECIDED, Result, height, is_irrational

SURVEYED = 12
CONSIDERED = 60
_ANALYTIC = frozenset(
    "limit diverges bigO littleo asymptotic forall exists integral expect oo diff gradient root inf".split()  # noqa: SIM905
)


def _undecided(find: Finders) -> list[Point]:
    points = sorted(find.trials.points(*UNDECIDED), key=height)
    return [point for point in points if height(point) < 2000]


def leftovers(find: Finders, stage: int, *, brief: bool = False) -> Iterator[Witness | Survey]:
    """A few points that balls do not decide, the most promising first, and after stage 0 a survey.

    If ``brief``, it estimates fewer of them, and a survey of integrals or means has fewer points.
    """
    trials, points = find.trials, _undecided(find)
    if Shows.EXAMPLE not in find.shown:
        unsure = [p for p in (*find.given, *points) if trials.result(p) is not Result.OPEN]
        yield from (Witness(Shows.EXAMPLE, point, None) for point in _varied(unsure)[:2])
    if not find.statement.variables:
        # An estimate can miss a tiny difference, and there is no other point to spend the effort on.
        for shows in (Shows.COUNTEREXAMPLE, Shows.UNDEFINED) if points else ():
            yield Witness(shows, {}, None)
        yield from [Survey(({},))] * (stage == 1)  # a later one would be the same
        return
    suspects = _varied(sorted(trials.points(Result.SUSPECT), key=height))[:4]
    proposed = sorted(find.suspects, key=height)
    irrational = [point for point in points if is_irrational(point)]
    earliest = trials.points(Result.OPEN)[:4]  # these include the ends of the domains
    large = [p for p in points if any(x.op == "num" and abs(x.value) >= 30 for x in p.values())]
    spread = points[4 : len(points) // 2 : 1 + len(points) // 12]
    chosen = (
        *find.given,
        *suspects,
        *proposed[:1],
        *large[:1],
        *earliest[::-1],
        *(_innermost(find, points, earliest)[:1] if stage and not brief else ()),
        *irrational[:12],
        *proposed[1:3],
        *points[:4],
        *spread,
    )
    limit = trials.work + (6000, 40_000, 60_000)[0 if brief else stage]
    looks: dict[tuple[Expr, ...], tuple[Point, Result]] = {}
    for point in chosen:
        enough = sum(look is Result.FAILS for _, look in looks.values()) >= 3
        if trials.work < limit and not enough and trials.key(point) not in looks:
            looks[trials.key(point)] = point, trials.apparently(point, estimate=stage > 0)
    failing, undefined, blind = (
        [point for point, look in looks.values() if look is wanted]
        for wanted in (Result.FAILS, Result.UNDEFINED, Result.OPEN)
    )
    failing.sort(key=lambda point: (point not in find.given, point not in suspects[:2], height(point)))
    warnings = (failing + undefined)[:2]
    # The judge cannot tell a true tie from one in the digits kept, so it is not asked to support the claim.
    doubtful = any(map(is_irrational, failing))
    if not find.statement.conclusion.ops.isdisjoint(_ANALYTIC):
        blind.sort(key=lambda p: (p not in find.given, p not in proposed[:1] or height(p) > 24, height(p)))
        failing += blind[: 2 if stage else 1]
        undefined += blind[:1] * (stage > 0)
    if stage and "exists" in find.statement.conclusion.ops:
        # A constant that is only large looks like one that serves, so the provers see the extremes too.
        failing += [point for point in _extremes(points) if point not in failing]
    yield from (Witness(Shows.COUNTEREXAMPLE, point, None) for point in failing[:3])
    if Shows.UNDEFINED not in find.shown:
        yield from (Witness(Shows.UNDEFINED, point, None) for point in undefined[:1])
    if find.doubt is not None:
        yield Witness(Shows.COUNTEREXAMPLE, find.doubt[0], None)
        yield Survey((find.doubt[0],), doubt=find.doubt[1])
    elif stage and doubtful:
        point = next(filter(is_irrational, failing))
        yield Survey((point,), doubt="the conclusion seems to be false, or to hang on a tie")
    elif stage:
        slow = brief and not find.statement.ops.isdisjoint(("integral", "expect", "root"))
        yield _survey(find, warnings, 2 if slow else SURVEYED, brief=brief)


def _extremes(points: list[Point]) -> list[Point]:
    """For each scalar, simple points at which it is greatest and least."""
    simple = [point for point in points if height(point) < 40 * len(point)]
    names = [name for name in (simple[0] if simple else ()) if all(p[name].op == "num" for p in simple)]
    found = (end(simple, key=lambda p: p[name].value) for name in names for end in (max, min))
    return list({tuple(point.values()): point for point in found}.values())


def _varied(points: list[Point]) -> list[Point]:
    """The first point for each choice of functions, and then the others."""
    firsts: dict[tuple[Expr, ...], Point] = {}
    for point in points:
        firsts.setdefault(tuple(x for x in point.values() if x.op == "lambda"), point)
    return [*firsts.values(), *(point for point in points if point not in firsts.values())]


def _innermost(find: Finders, points: list[Point], taken: list[Point]) -> list[Point]:
    """The simplest points on the fewest edges, if those ``taken`` all lie on more.

    A scan leaves hundreds of points that differ in one integer, so only a few of those are considered.
    """

    def count(point: Point) -> int:
        return len(edges(find.statement, point))

    reached = min((count(point) for point in taken), default=inf)
    if not reached:
        return []
    others = [name for name, domain in find.statement.variables if domain.op != "integers"]
    alike: dict[tuple[Expr, ...], list[Point]] = {}
    for point in sorted(points, key=height):
        alike.setdefault(tuple(point[name] for name in others), []).append(point)
    varied = [point for group in alike.values() for point in group[: max(3, CONSIDERED // len(alike))]]
    varied = varied[:CONSIDERED] + varied[CONSIDERED :: 1 + len(varied) // CONSIDERED]
    inner = [point for point in varied if count(point) < reached]
    return sorted(inner, key=count)[:3]


def _survey(find: Finders, warnings: list[Point], count: int, *, brief: bool) -> Survey:
    """Varied admissible points, the generic ones last, with any that look false."""
    held = find.trials.points(Result.HOLDS)
    pool = [point for point in held if height(point) < 3000] + _undecided(find)
    simple = sorted(pool, key=height)[: max(SURVEYED, len(pool) * 3 // 4)]
    spread = simple[:: max(1, len(simple) // SURVEYED)][:SURVEYED][-count:]
    chosen = [*warnings, *([] if brief else _innermost(find, pool, spread)), *spread]
    points = {find.trials.key(point): point for point in chosen}
    counts = find.samples + Counter(map(find.size, held))
    return Survey(tuple(points.values()), counts.total(), _coverage(find, counts, held or chosen))


def _coverage(find: Finders, counts: Counter[int], points: list[Point]) -> str:
    """How the samples that were decided fall by size, how far the integers went, and how many functions."""
    phrases = []
    for low, high in pairwise((0, 8, 64, 512, inf)):
        if sizes := sorted(size for size in counts if low < size <= high):
            span = " to ".join(map(str, dict.fromkeys([sizes[0], sizes[-1]])))
            phrases.append(f"{sum(counts[size] for size in sizes)} of size {span}")
    phrases += [f"{name} followed up to {x}" for name, x in find.reached.items()]
    for name, domain in find.statement.variables:
        if domain.op in FUNCTION_DOMAINS:
            count = len({point.get(name, num(0)) for point in points})
            phrases.append(f"{count} choice{'s' * (count != 1)} of {name}")
    return ", ".join(phrases)
