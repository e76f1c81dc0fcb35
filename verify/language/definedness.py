"""Where an expression is defined, as conditions that a prover can establish."""

from __future__ import annotations

from functools import lru_cache

from verify.language.domains import interval
from verify.language.logic import normal, parts
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, fresh, substitute, unguarded
from verify.language.tree import Expr, all_of, any_of, implies, infinity, integer, negation, node

# These have a value where a part has none, so that value changes with the set where the part is defined.
SEE_UNDEFINED = ("defined", "sequences")


def needs(e: Expr) -> list[Expr]:
    """Core conditions under which the operator of ``e`` is defined, given that its arguments are."""
    listed = OPERATORS[e.op].needs
    return [core(c) for c in listed(*e.args)] if listed else []


def conditions(e: Expr) -> list[Expr]:
    """Conditions that together imply that ``e``, a core expression, is defined.

    Each is itself defined wherever those before it hold. Convergence, differentiability and the like
    appear as ``defined(part)``; with the operator ``defined`` aside, each condition is simpler than ``e``.
    """
    return list(_conditions(e))


@lru_cache(maxsize=50_000)
def _conditions(e: Expr) -> tuple[Expr, ...]:
    return tuple(c for c in dict.fromkeys(_gather(e)) if not evident(c))


def _among(parts: tuple[Expr, ...]) -> list[Expr]:
    return [c for part in parts for c in conditions(part)]


def _guarded(guards: list[Expr], part: Expr) -> list[Expr]:
    return [implies(all_of(guards), c) if guards else c for c in conditions(part)]


def _throughout(variables: tuple[Expr, ...], domains: list[Expr], body: Expr) -> list[Expr]:
    names: dict[str, Expr] = {}
    for x in variables:
        taken = (body.free - {x.value}).union(*(e.free for e in (*domains, *names.values())))
        names[x.value] = fresh(x, taken)
    found = [substitute(c, names) for c in conditions(body)]
    for x, domain in reversed(list(zip(names.values(), domains, strict=True))):
        found = [node("forall", x, domain, c) for c in found]
    return found


def _gather(part: Expr) -> list[Expr]:
    operator, args = OPERATORS[part.op], part.args
    match part.op:
        case "defined" | "var" | "fvar":
            return []
        case "and" | "or":
            passed = [a if part.op == "and" else negation(a) for a in args]
            return [c for i, a in enumerate(args) for c in _guarded(passed[:i], a)]
        case "piecewise":
            found, failed = list[Expr](), list[Expr]()
            for value, test in zip(args[::2], args[1::2], strict=True):
                found += _guarded(failed, test) + _guarded([*failed, test], value)
                failed.append(negation(test))
            return found if args[-1].op == "true" else [*found, any_of(args[1::2])]
        case "forall" | "exists":
            return conditions(args[1]) + _throughout(args[:1], [args[1]], args[2])
        case "sum" | "product" if not (infinity(args[1]) or infinity(args[2])):
            # Sufficient, and not necessary: an empty range is defined whatever its ends.
            whole = [node("is_integer", end) for end in args[1:3]]
            # An empty sum of arrays is the zero of their shape.
            whole += conditions(node("zeros", *part.shape)) if part.shape else []
            return (
                _among(args[1:3])
                + whole
                + _throughout(args[:1], [interval(*args[1:3], integers=True)], args[3])
            )
        case "tabulate" | "tabulate2":
            indices, sizes, (body,) = operator.split(args)
            ranges = [interval(0, core(n - 1), integers=True) for n in sizes]
            return conditions(node("zeros", *sizes)) + _throughout(indices, ranges, body)
        case "sequences":
            # A sequence at which the step is undefined is merely no member.
            return _among(operator.split(args)[1]) + needs(part)
        case "finite_stream":
            return _among(args)
        case "reals" | "integers":
            return _among(tuple(end for end in args if not infinity(end)))
        case "lt" | "le" | "eq" | "ne" if infinity(args[0]) or infinity(args[1]):
            return _among(tuple(side for side in args if not infinity(side)))
    if operator.opaque or operator.binds or part.op == "oo":
        return [node("defined", part)]
    return _among(args) + needs(part)


def consequences(e: Expr) -> list[Expr]:
    """Conditions that hold, and are defined, wherever ``e`` is defined."""
    found = [c for part in unguarded(e) if OPERATORS[part.op].sharp for c in needs(part)]
    return [c for c in dict.fromkeys(found) if not evident(c)]


def implied(*facts: Expr) -> dict[Expr, None]:
    """The parts of some true conditions in negation normal form, and then their consequences."""
    stated = [p for fact in facts for p in parts(normal(core(fact)), "and")]
    return dict.fromkeys([*stated, *(c for fact in stated for c in _normal_consequences(fact))])


@lru_cache(maxsize=20_000)
def _normal_consequences(fact: Expr) -> tuple[Expr, ...]:
    return tuple(map(normal, consequences(fact)))


def evident(condition: Expr) -> bool:
    """Whether a condition compares rational constants, truly."""
    if condition.op == "is_integer":
        return integer(condition.args[0]) is not None
    if condition.op in ("lt", "le", "ne") and all(a.op == "num" for a in condition.args):
        a, b = (arg.value for arg in condition.args)
        return bool({"lt": a < b, "le": a <= b, "ne": a != b}[condition.op])
    if condition.op == "or":
        return evident(condition.args[0])
    return condition.op == "true"
