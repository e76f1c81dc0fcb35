"""The running terms of a goal, such as partial sums and states of recursions, and moves that align them."""

from __future__ import annotations

from itertools import permutations

from verify.judge.kernel import Goal
from verify.judge.rules.sequences.induction import RANGED, index_form
from verify.language.operators import OPERATORS
from verify.language.rewrite import canonical, rebuild, unguarded
from verify.language.tree import Expr, infinity, integer, lt, node, num, rational, walk
from verify.prove.chains import Move
from verify.prove.sequences.indexed import unfolding
from verify.symbolic.scalars.signs import Signs

RUNS = ("recur", "system")
MAX_UNROLLED = 6


def outside_binders(*formulas: Expr) -> list[Expr]:
    """The subexpressions that lie under no binder, each before its arguments."""
    found: dict[Expr, None] = {}
    stack = list(reversed(formulas))
    while stack:
        if (e := stack.pop()) not in found:
            found[e] = None
            stack += reversed(OPERATORS[e.op].split(e.args)[1])
    return list(found)


def span(e: Expr) -> tuple[Expr, Expr]:
    """The first and the last index of a running term."""
    first, last = OPERATORS[e.op].split(e.args)[1][-2:]
    return first, last


def running(*formulas: Expr) -> list[Expr]:
    found = (e for e in outside_binders(*formulas) if e.op in (*RANGED, "system"))
    return [e for e in found if not any(map(infinity, span(e)))]


def ending_at(e: Expr, last: Expr) -> Expr:
    bound, outside, inside = OPERATORS[e.op].split(e.args)
    return rebuild(e, [*bound, *outside[:-1], last, *inside])


def family(e: Expr) -> Expr:
    """The same for all terms of one sum, recursion or system."""
    e = ending_at(e, num(0))
    return canonical(node(e.op, *e.args, value=0) if e.op == "system" else e)


def gap(a: Expr, b: Expr) -> int | None:
    return integer(index_form(b - a))


def is_datum(e: Expr) -> bool:
    """Whether this is one term of a given history, which is an array or a function."""
    return e.op in ("entry", "call") and e.args[0].op in ("var", "fvar") and not e.args[1].shape


def slides(e: Expr) -> bool:
    """Whether a sum has a power whose exponent depends on where the sum ends."""
    return any(p.op == "pow" and p.args[1].free & span(e)[1].free for p in walk(e.args[3]))


def steps_of(run: Expr) -> tuple[Expr, ...]:
    return OPERATORS[run.op].split(run.args)[2]


def states_of(run: Expr) -> list[Expr]:
    """The terms of a system at the same index, but for those that only remember an earlier one."""
    if run.op != "system":
        return [run]
    return [
        node(run.op, *run.args, value=i) for i, step in enumerate(steps_of(run)) if not _copies(run, step)
    ]


def _copies(run: Expr, step: Expr) -> bool:
    return step in run.args[: len(steps_of(run))] and any(e.op == "piecewise" for e in steps_of(run))


def reach(run: Expr) -> int:
    """How many consecutive terms determine the next."""
    return max(len(e.args) // 2 if e.op == "piecewise" and run.op == "system" else 1 for e in steps_of(run))


def _system_move(goal: Goal) -> Move | None:
    terms = [e for e in running(*reversed(goal.formulas)) if e.op == "system"]
    for e in terms:
        first, last = span(e)
        length = gap(first, last)
        if length is not None and 0 <= length <= MAX_UNROLLED:
            return "induction.unfold", {"part": e, "how": "last" if length else "empty"}
        ahead = (gap(span(other)[1], last) or 0 for other in terms if family(other) is family(e))
        remembered = _copies(e, steps_of(e)[e.value]) and Signs(goal).holds(lt(first, last))
        if remembered or reach(e) <= max(ahead) <= MAX_UNROLLED:
            return "induction.unfold", {"part": e, "how": "last"}
    return None


def _choice_move(goal: Goal) -> Move | None:
    """A step that reaches back chooses, by the index, between starting terms and a formula."""
    choices = [e for e in outside_binders(*goal.formulas) if e.op == "piecewise" and e.args[1].op == "eq"]
    for e in choices:
        signs = Signs(goal)
        for value, test in zip(e.args[::2], e.args[1::2], strict=True):
            if signs.holds(test):
                return "logic.rewrite", {"old": e, "new": value}
            if test.op != "eq" or not signs.holds(node("ne", *test.args)):
                break
    return None


def _power_move(goal: Goal) -> Move | None:
    """A power becomes a multiple of a lower one of the same base."""
    powers = [e for f in goal.formulas for e in unguarded(f) if e.op == "pow" and e.args[1].free]
    for low, high in permutations(dict.fromkeys(powers), 2):
        base, (r, s) = low.args[0], (low.args[1], high.args[1])
        more = rational(index_form(s - r)) if base is high.args[0] else None
        if more is None and base is high.args[0] and r.op == s.op == "div" and r.args[1] is s.args[1]:
            more = rational(index_form(s.args[0] - r.args[0]) / r.args[1])
        if more is not None and more >= 0 and low not in walk(high):
            factor = node("sqrt", base) if 2 * more == 1 else base if more == 1 else base**more
            return "logic.rewrite", {"old": high, "new": low * factor if more else low}
    return None


def _sliding_move(goal: Goal) -> Move | None:
    """Sums whose weights change with their length differ in their terms, but still end at one index."""
    sums = [e for e in running(*goal.formulas) if e.op == "sum" and slides(e)]
    for a, b in permutations(sums, 2):
        if span(a)[0] is span(b)[0] and gap(span(a)[1], span(b)[1]) == 1:
            return "induction.unfold", {"part": b, "how": "last"}
    return None


def aligning(goal: Goal) -> Move | None:
    """A move after which fewer of the goal's terms are different unknowns."""
    return (
        _choice_move(goal)
        or unfolding(goal, 1)
        or _system_move(goal)
        or _sliding_move(goal)
        or _power_move(goal)
    )
