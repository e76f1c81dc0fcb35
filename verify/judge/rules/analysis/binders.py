"""Where a binder looks at its body, and rewriting there."""

from __future__ import annotations

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.logic import replacing
from verify.language.domains import interval
from verify.language.laws import LAWS
from verify.language.means import averaged, mean
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, rebuild, replace, substitute
from verify.language.tree import Expr, eq, infinity, le, ne, node, num

RATES = ("bigO", "littleo", "asymptotic")
LOCAL = (*RATES, "limit", "diverges", "diff")
OPEN = (False, False)


def support(binder: Expr, *, closed: bool = False) -> Expr:
    """A domain that holds almost every value of the variable of a range or a mean."""
    if binder.op != "expect":
        whole = binder.op in ("sum", "product")
        return interval(*binder.args[1:3], closed=(closed or whole,) * 2, integers=whole)
    law = binder.args[1]
    require(law.op in LAWS, "an unknown law")
    return (
        interval(*law.args, closed=OPEN) if law.op == "uniform" and not closed else LAWS[law.op].support(law)
    )


def nearby(goal: Goal, binder: Expr, reach: Expr) -> tuple[Goal, Expr]:
    """The goal with a variable near the point of a limit, a rate or a derivative.

    ``reach`` is the radius of the neighbourhood, or where one of infinity begins.
    """
    require(reach.op == "num" and reach.value > 0, "the reach is not a positive number")
    (x, point), (side, whole) = binder.args[:2], ("", False) if binder.op == "diff" else binder.value
    if infinity(point):
        ends = (reach, None) if infinity(point) > 0 else (None, core(-reach))
        return goal.introducing(x, interval(*ends, integers=whole))
    low, high = point if side == "+" else core(point - reach), point if side == "-" else core(point + reach)
    wider, y = goal.introducing(x, interval(low, high, closed=OPEN))
    return wider if side or binder.op == "diff" else wider.assuming(ne(y, point)), y


def beneath(goal: Goal, binder: Expr, reach: Expr) -> tuple[Goal, dict[str, Expr]]:
    """The goal with variables for all the places that matter to a binder, and which name each stands for."""
    if binder.op == "expect":
        names: dict[str, Expr] = {}
        for x, law in averaged(binder)[0]:
            goal, y = goal.introducing(x, support(node("expect", x, substitute(law, names), 0)))
            goal = goal.assuming(ne(y, node("zeros", *y.shape))) if law.op == "gaussian" else goal
            names[x.value] = y
        return goal, names
    if binder.op in LOCAL:
        wider, y = nearby(goal, binder, reach)
    elif binder.op in ("forall", "exists"):
        wider, y = goal.introducing(*binder.args[:2])
    else:
        require(binder.op in ("sum", "product", "integral", "root"), "no such binder")
        wider, y = goal.introducing(binder.args[0], support(binder))
    return wider, {binder.args[0].value: y}


@rule("integrals.inside")
def inside(goal: Goal, *, binder: Expr, old: Expr, new: Expr, reach: Expr = num(1)) -> Step:  # noqa: B008
    """Part of a binder's body is replaced by what equals it wherever the binder looks.

    ``old`` and ``new`` are in the binder's own variables.
    """
    binder = term(goal, binder, binder.kind)
    wider, names = beneath(goal, binder, reach)
    same = wider.showing(eq(*(term(wider, substitute(e, names)) for e in (old, new))))
    if binder.op == "expect":
        laws, body = averaged(binder)
        changed = mean(laws, replace(body, {old: new}))
    else:
        bound, outside, bodies = OPERATORS[binder.op].split(binder.args)
        changed = rebuild(binder, [*bound, *outside, *(replace(body, {old: new}) for body in bodies)])
    # Over an empty range the body is never looked at, and yet it gives the shape of the result.
    require(changed.shape == binder.shape, "a size of the result would change")
    ordered = [goal.showing(le(*binder.args[1:3]))] if binder.op in ("integral", "root") else []
    return Step((*ordered, same, replacing(goal, binder, changed)))
