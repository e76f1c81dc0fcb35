"""Claims that something holds somewhere, or beyond a threshold, from what expansions show near an end."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from verify.evaluate.asymptotics.germs import Imprecise, NeedsSign
from verify.judge.kernel import Goal, Proof, Refused
from verify.judge.rules.analysis.binders import OPEN
from verify.judge.rules.analysis.far import towards
from verify.language.domains import SCALAR_DOMAINS, interval
from verify.language.errors import Undecided, Undefined
from verify.language.logic import parts
from verify.language.tree import Expr, any_of, infinity, le, lt, node, num
from verify.prove.analysis.limits import ORDERS, WORK_PER_STEP, by_sign
from verify.prove.chains import following, then
from verify.prove.engine import Prover, tactic
from verify.prove.instances import from_instance
from verify.prove.scalars.normal_form import NormalForm
from verify.symbolic.scalars.signs import Signs

# A universal claim, whether it is to hold near the upper end, and how the goal then follows.
Plan = tuple[Expr, bool, Callable[[Goal], "Proof | None"]]


def _newest(goal: Goal) -> Expr:
    return goal.variable(goal.variables[-1][0])


def _somewhere(goal: Goal, prover: Prover) -> Iterator[Plan]:
    """Near either end, or on either side of 0 or 1."""
    x, domain, body = goal.conclusion.args
    low, high = domain.args

    def finish(g: Goal) -> Proof | None:
        there = partial(from_instance, prover=prover, universal=g.hypotheses[-1], value=_newest(g))
        return then(prover, g, ("logic.exhibit", {"value": _newest(g)}), there)

    yield from ((node("forall", x, domain, body), upper, finish) for upper in (True, False))
    for point in (num(0), num(1)) if domain.op == "reals" else ():
        if all(Signs(goal).holds(lt(*pair)) for pair in pairwise((low, point, high))):
            for upper, ends in ((False, (point, high)), (True, (low, point))):
                yield node("forall", x, interval(*ends, closed=OPEN), body), upper, finish


def _beyond(goal: Goal, prover: Prover) -> Iterator[Plan]:
    """For "there is an N such that P(x) for all x > N", or "a δ > 0 … for all x < δ" with x > 0."""
    (threshold, range_, _), (x, domain, body) = goal.conclusion.args, goal.conclusion.args[2].args
    if domain.op not in SCALAR_DOMAINS or x is threshold:
        return
    large = infinity(domain.args[1]) == infinity(range_.args[1]) == 1
    small = domain.args[0] is range_.args[0] and range_.op == domain.op == "reals" and not domain.value[0]

    def finish(guarded: bool, g: Goal) -> Proof | None:
        def there(h: Goal) -> Proof | None:
            universal = next(e for e in reversed(h.hypotheses) if e.op == "forall")
            return from_instance(h, prover, universal, _newest(h))

        value = (
            node("floor", _newest(g)) + 1 if (range_.op, domain.op) == ("integers", "reals") else _newest(g)
        )
        moves = [("logic.exhibit", {"value": value}), ("logic.introduce", None)]
        return following(
            prover, g, moves, lambda h: _past_the_guard(h, prover, there) if guarded else there(h)
        )

    for upper in [True] * large + [False] * small:
        sides, options = (x, threshold) if upper else (threshold, x), parts(body, "or")
        guarded = domain.args[not upper] is not threshold
        if guarded and not (options[1:] and options[0] in (lt(*sides), le(*sides))):
            continue
        if threshold.value not in (claim := any_of(options[guarded:])).free:
            span = interval(*range_.args, closed=OPEN, integers=domain.op == "integers")
            yield node("forall", x, span, claim), upper, partial(finish, guarded)


def _past_the_guard(goal: Goal, prover: Prover, rest: Callable[[Goal], Proof | None]) -> Proof | None:
    return then(prover, goal, ("logic.cases", {"condition": parts(goal.conclusion, "or")[0]}), rest, 1)


def _order(goal: Goal, claim: Expr, upper: bool, prover: Prover) -> dict[str, Any] | NeedsSign | None:
    """An order of expansion that shows a claim to hold near an end of its interval."""
    for order in ORDERS[:4]:
        try:
            germs, moved = towards(goal, claim, upper, order, algebra := NormalForm(goal))
        except Refused:
            return None
        try:
            return {"order": order, "identities": algebra.instances()} if germs.eventually(moved) else None
        except Imprecise:
            continue
        except NeedsSign as needed:
            return needed
        except (Undecided, Undefined):
            return None
        finally:
            prover.spend(2 + germs.work // WORK_PER_STEP)
    return None


@tactic(376)
def near_an_end(goal: Goal, prover: Prover) -> Proof | None:
    wanted = goal.conclusion
    if wanted.op != "exists" or wanted.args[1].op not in SCALAR_DOMAINS or wanted.size > 300:
        return None
    if wanted.args[2].op != "forall" and not wanted.args[2].ops.isdisjoint(["forall", "exists"]):
        return None
    waiting = []
    for claim, upper, finish in (_beyond if wanted.args[2].op == "forall" else _somewhere)(goal, prover):
        found = _order(goal, claim, upper, prover)
        if isinstance(found, NeedsSign):
            waiting.append(found)
        elif found is not None:
            move = "far.near", {"claim": claim, "upper": upper} | found
            return prover.within(prover.remaining // 2, partial(then, prover, goal, move, finish))
    return (
        prover.within(prover.remaining // 4, partial(by_sign, goal, waiting[0], prover)) if waiting else None
    )
