"""Means along a run of a fixed length: by exact moments, by the law of the state, or path by path."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, reduce
from itertools import product
from operator import add, mul
from typing import Any

from flint import fmpq, fmpq_poly

from verify.evaluate.analysis.polynomials import polynomial_mean
from verify.evaluate.point.ball import BallArithmetic
from verify.evaluate.point.interpreter import Scope
from verify.language.definedness import conditions
from verify.language.domains import interval
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.means import averaged, mean
from verify.language.rewrite import always_evaluated, core, fresh, substitute, transform
from verify.language.tree import Expr, node, num, truth, var, walk
from verify.symbolic.members import in_their_classes, written_out
from verify.symbolic.noise.chains import STREAMS, Chain


class Undrawn(Exception):
    """A path lacks a draw. The arguments are that path's draws of the stream, and the index."""


def outcomes(balls: BallArithmetic, stream: Expr, scope: Scope) -> list[tuple[Any, Any]]:
    """The values of one draw that can occur, with their chances, if they are finitely many."""
    law = stream.args[0]
    if law.op not in ("discrete", "finite_law"):
        raise TooCostly("a law that is not finite")
    pairs = zip(*(balls.value(a, scope) for a in law.args), strict=True)
    signed = [(value, chance, balls.compare("lt", fmpq(0), chance)) for value, chance in pairs]
    if any(possible is None for *_, possible in signed):
        raise Undecided("whether a value can be drawn")
    return [(value, chance) for value, chance, possible in signed if possible]


def _flagged(e: Expr) -> Expr:
    """A quantifier over a range of steps as a sequence that remembers. It is equal where it is defined."""
    if e.op not in ("exists", "forall") or "term" not in e.ops or "oo" in e.args[1].ops:
        return e
    k, domain, body = e.args
    if domain is not interval(*domain.args[:2], integers=True):
        return e
    flag, some = fresh(var("seen"), body.free | {k.value}), e.op == "exists"
    step = (
        node("piecewise", 1, body, flag, truth(True))
        if some
        else node("piecewise", flag, body, 1, truth(True))
    )
    seen = node("recur", flag, k, 0, domain.args[0], domain.args[1] + 1, step)
    return node("eq", seen, int(some))


def _key(x: Any) -> Any:
    """What only an equal value shares."""
    return tuple(map(_key, x.flat)) if hasattr(x, "flat") else (x.p, x.q) if isinstance(x, fmpq) else object()


def _walk(balls: BallArithmetic, chain: Chain, draws: list[Any], count: int, scope: Scope) -> Any:
    """If a single number moves by independent whole steps, its law is a power of a polynomial."""
    if len(chain.steps) != 1:
        return None
    ((s, step),) = chain.steps.items()
    rest = step
    while rest.op in ("add", "sub") and rest.args[1].free.isdisjoint((s.value, chain.clock.value)):
        rest = rest.args[0]
    if rest is not s or s.shape:
        return None
    moves = [(balls.value(step, scope.bind((s, fmpq(0)), *drawn)), chance) for drawn, chance in draws]
    if not all(isinstance(k, fmpq) and isinstance(p, fmpq) and k.q == 1 and abs(k) < 20 for k, p in moves):
        return None
    least = min(k for k, _ in moves)
    one = sum((fmpq_poly([0] * int(k - least) + [p]) for k, p in moves), fmpq_poly(0))
    balls.spend(count * one.degree() * (1 + count * one.denom().bit_length() // 1000))
    start = balls.value(chain.starts[s], scope) + count * least
    return {k: ([start + k], chance) for k, chance in enumerate((one**count).coeffs()) if chance}


def _by_states(balls: BallArithmetic, chain: Chain, body: Expr, count: int, scope: Scope) -> Any:
    """Paths that lead to one state go on together."""

    def drawing(*expressions: Expr) -> list[tuple[list[tuple[Expr, Any]], Any]]:
        options = [
            [((z, value), chance) for value, chance in outcomes(balls, law, scope)]
            for z, law in chain.drawn_in(*expressions)
        ]
        return [([p for p, _ in c], reduce(mul, (w for _, w in c), fmpq(1))) for c in product(*options)]

    states, steps = list(chain.steps), list(chain.steps.values())
    law: dict[Any, tuple[list[Any], Any]] = {
        (): ([balls.value(chain.starts[s], scope) for s in states], fmpq(1))
    }
    draws, steady = drawing(*steps), all(chain.clock.value not in step.free for step in steps)
    moves: dict[Any, list[Any]] = {}
    if (walked := _walk(balls, chain, draws, count, scope)) is not None:
        law, count = walked, 0
    for t in range(count):
        timed, before, law = scope.bind((chain.clock, fmpq(t))), law, {}
        moves = moves if steady else {}
        for key, (values, chance) in before.items():
            balls.spend(1)
            if key not in moves:
                here = timed.bind(*zip(states, values, strict=True))
                inner = [here.bind(*drawn) for drawn, _ in draws]
                reached = ([balls.value(step, at) for step in steps] for at in inner)
                moves[key] = [(tuple(map(_key, after)), after) for after in reached]
            for (new, after), (_, weight) in zip(moves[key], draws, strict=True):
                law[new] = after, balls.tidy(chance * weight + (law[new][1] if new in law else 0))
    terms, draws = [], drawing(body, *chain.passed)
    for (values, chance), (drawn, weight) in product(law.values(), draws):
        inner_scope = scope.bind(*zip(states, values, strict=True), *drawn)
        *_, value = (balls.value(e, inner_scope) for e in (*chain.passed, body))
        terms.append(value * (chance * weight))
    return reduce(add, terms)


def _unrolled(balls: BallArithmetic, chain: Chain, body: Expr, count: int, scope: Scope) -> Any:
    """A short run is a function of a few plain draws."""
    body = chain.at_start(body)
    for e in map(chain.at_start, (*chain.steps, *chain.passed)):
        if conditions(e) and not always_evaluated(body, e):
            balls.value(e, scope)
    if (
        count
        or len(draws := chain.drawn_in(body)) > 2
        or any(law.op != "iid" for _, law in chain.laws.items())
    ):
        raise TooCostly("a mean over many draws")
    return balls.value(mean([(z, law.args[0]) for z, law in draws], body), scope)


def _by_paths(balls: BallArithmetic, e: Expr, scope: Scope) -> Any:
    """A draw is made when the body first asks for it. What is undefined before that is so under any law."""
    laws, body = averaged(e)
    if any(law.op not in STREAMS for _, law in laws):
        raise TooCostly("a law that is not finite")
    options = cache(lambda place: outcomes(balls, laws[place][1], scope))
    waiting: list[tuple[list[dict[int, Any]], Any]] = [([{} for _ in laws], fmpq(1))]
    terms = []
    while waiting:
        path, chance = waiting.pop()
        balls.spend(5)
        try:
            terms.append(
                balls.value(body, scope.bind(*zip((x for x, _ in laws), path, strict=True))) * chance
            )
        except Undrawn as lack:
            own, k = lack.args
            place = next((i for i, draws in enumerate(path) if draws is own), None)
            if place is None:
                raise
            for value, weight in options(place):
                waiting.append(([*path[:place], own | {k: value}, *path[place + 1 :]], chance * weight))
    return reduce(add, terms)


def _attempts(balls: BallArithmetic, e: Expr, scope: Scope) -> Iterator[Callable[[], Any]]:
    def by(method: Callable[..., Any], *, from_start: bool = False) -> Any:
        chain = Chain(e.free, e)
        # A flag is undefined more often than its quantifier, which `defined` would tell.
        asked = any(part.op == "defined" and part.ops & {"exists", "forall"} for part in walk(e))
        body = core(chain.opened(e) if asked else transform(chain.opened(e), _flagged))
        clock = num(0) if from_start else chain.earliest(body)
        body = written_out(chain.read(body, clock))
        chain.steps = {s: written_out(step) for s, step in chain.steps.items()}
        if (count := balls.integer(clock, scope)) < 0:
            raise Undefined("a sequence has no term before its first")
        return method(balls, chain, body, count, scope)

    yield lambda: by(polynomial_mean)
    yield lambda: by(_by_states)
    yield lambda: by(_unrolled, from_start=True)


def along_a_run(balls: BallArithmetic, e: Expr, scope: Scope) -> Any:
    """The value of a mean over streams."""
    for _, stream in averaged(e)[0]:
        law = stream.args[0] if stream.op in STREAMS else stream
        if not law.free <= e.free - {x.value for x, _ in averaged(e)[0]}:
            raise TooCostly("a law that is itself random")
        for parameter in law.args:
            balls.value(parameter, scope)
        balls.require(law, scope)
    values = scope.only(e.free).values
    # With its integers written in, the distance between any two terms is known.
    whole = {name: num(int(x.p)) for name, x in values.items() if isinstance(x, fmpq) and x.q == 1}
    written, fitting = core(substitute(e, whole)), in_their_classes(e)
    # A chain makes up names that it does not see, and these must find no values.
    for attempt in _attempts(balls, written, scope.only(written.free)):
        # A chain works out more than the body may ask for, so it cannot show that the body is undefined.
        with suppress(TooCostly, Undefined):
            if not fitting.free and balls.value(fitting, scope):
                return attempt()
    return _by_paths(balls, e, scope)
