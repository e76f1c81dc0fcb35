"""Changes to a tree that keep its meaning: substitution, renaming, and removal of notation."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from itertools import count, product

from verify.language.operators import OPERATORS
from verify.language.shapes import ShapeError, describe, same_shape
from verify.language.tree import Expr, node, num, rational, walk


def rebuild(e: Expr, args: Collection[Expr]) -> Expr:
    """The operator of ``e`` on other arguments. A call of a lambda is replaced by the lambda's body."""
    built = e if tuple(args) == e.args else node(e.op, *args, value=e.value)
    if e.op == "system" and built is not e:
        return node(e.op, *_still_naming(e, list(args)), value=e.value)
    if built.op == "call" and built.args[0].op == "lambda":
        (parameter, body), argument = built.args[0].args, built.args[1]
        return strict(substitute(body, {parameter.value: argument}), argument)
    return built


def _still_naming(system: Expr, args: list[Expr]) -> list[Expr]:
    """Each new step names the states that the old one did, since its term is undefined where theirs are."""
    states = OPERATORS[system.op].split(system.args)[0][:-1]
    for i, (j, old) in product(range(-len(states), 0), enumerate(states)):
        if old.value in system.args[i].free and args[j].value not in args[i].free:
            args[i] = node("piecewise", args[i], node("defined", args[j]))
    return args


def strict(result: Expr, argument: Expr) -> Expr:
    """``result``, but undefined wherever ``argument`` is, as a call of a function would be."""
    # Notation such as mod is undefined where its meaning is.
    parts = walk(argument, core(argument))
    partial = any(OPERATORS[part.op].opaque or part.op == "piecewise" or _needs(part) for part in parts)
    if not partial or always_evaluated(result, argument):
        return result
    defined = node("defined", argument)
    if result.kind == "truth":
        return node("and", node("eq", node("piecewise", 0, defined), 0), result)
    return node("piecewise", result, defined)


def _needs(e: Expr) -> bool:
    needs = OPERATORS[e.op].needs
    return needs is not None and bool(needs(*e.args))


def always_evaluated(whole: Expr, part: Expr) -> bool:
    """Whether ``part`` occurs in ``whole`` outside every guard and binder."""
    return part in unguarded(whole)


@lru_cache(maxsize=2000)
def unguarded(e: Expr) -> Mapping[Expr, None]:
    """The subexpressions that are defined wherever ``e`` is, in a fixed order."""
    found: dict[Expr, None] = {}
    stack = [e]
    while stack:
        part = stack.pop()
        if part in found:
            continue
        found[part] = None
        if part.op in ("and", "or", "implies"):
            stack.append(part.args[0])
        elif part.op == "piecewise":
            stack.append(part.args[1])
        elif part.op == "system":  # a term need not rest on any start
            stack.extend(OPERATORS[part.op].split(part.args)[1][-2:])
        elif part.op not in ("defined", "quantity"):
            stack.extend(OPERATORS[part.op].split(part.args)[1])
    return found


def fresh(variable: Expr, taken: Collection[str]) -> Expr:
    """``variable`` if its name is not taken, and otherwise one of the same shape with a new name."""
    if variable.value not in taken:
        return variable
    stem = variable.value.rstrip("0123456789") or "x"
    names = (f"{stem}{i}" for i in count(1))
    return node(variable.op, *variable.args, value=next(name for name in names if name not in taken))


def _resized(e: Expr, args: Collection[Expr]) -> Expr:
    """As :func:`rebuild`, with max(c, c) for a constant size c that the shape rules would refuse."""

    def hidden(size: Expr) -> Expr:
        c = rational(size)
        return size if c is None or (c >= 1 and c.denominator == 1) else node("max", c, c)

    return rebuild(e, [hidden(new) if old in e.shape else new for old, new in zip(e.args, args, strict=True)])


def substitute(e: Expr, values: Mapping[str, Expr]) -> Expr:
    """Replace free variables by name, all at once, renaming any binder that would capture.

    An array whose size becomes a constant other than a positive integer is kept, and is undefined.
    """
    used = [pair for pair in values.items() if pair[0] in e.free]
    return _substituted(e, *used) if used else e


@lru_cache(maxsize=20_000)
def _substituted(e: Expr, *values: tuple[str, Expr]) -> Expr:
    return _filled(e, dict(values), {})


def _filled(e: Expr, values: dict[str, Expr], done: dict[Expr, Expr]) -> Expr:
    if e in done or e.free.isdisjoint(values):
        return done.get(e, e)
    if OPERATORS[e.op].binds:
        return done.setdefault(e, _filled_binder(e, values, done))
    args = [_filled(a, values, done) for a in e.args]
    found = _resized(e, args) if e.shape else rebuild(e, args)
    if e.op in ("var", "fvar") and e.value in values:
        old, found = found, values[e.value]
        if found.kind != old.kind or not same_shape(found.shape, old.shape):
            raise ShapeError(f"{e.value} is {describe(old)}, not {describe(found)}")
    return done.setdefault(e, found)


def _filled_binder(e: Expr, values: dict[str, Expr], done: dict[Expr, Expr]) -> Expr:
    bound, outside, inside = OPERATORS[e.op].split(e.args)
    used = frozenset().union(*(a.free for a in inside)) - {old.value for old in bound}
    inner = {name: value for name, value in values.items() if name in used}
    # Only what will stand inside the binder can be captured by it.
    taken = set(used - inner.keys()).union(*(value.free for value in inner.values()))
    renamed = []
    for old in bound:
        new = fresh(_resized(old, [_filled(size, values, done) for size in old.args]), taken)
        taken.add(new.value)
        inner[old.value] = new
        renamed.append(new)
    ends = (_filled(a, values, done) for a in outside)
    return _resized(e, [*renamed, *ends, *(substitute(a, inner) for a in inside)])


def replace(e: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
    """Replace whole subexpressions, except under a binder of a variable that a replacement mentions."""
    done: dict[Expr, Expr] = dict(replacements)

    def visit(part: Expr) -> Expr:
        if part not in done:
            bound, outside, inside = OPERATORS[part.op].split(part.args)
            names = {v.value for v in bound}
            if part.op in ("var", "fvar"):
                done[part] = part
            elif names:
                safe = {old: new for old, new in replacements.items() if not names & (old.free | new.free)}
                if part.op == "expect" and part.value:
                    safe.pop(inside[0], None)  # it is the rest of a joint mean, and no value
                done[part] = rebuild(
                    part, [*bound, *map(visit, outside), *(replace(a, safe) for a in inside)]
                )
            else:
                done[part] = rebuild(part, [visit(a) for a in part.args])
        return done[part]

    return visit(e)


def transform(e: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """Apply ``change`` to every node, arguments first. It must not bring in new free variables."""
    done: dict[Expr, Expr] = {}
    for part in walk(e):
        done[part] = change(rebuild(part, [done[a] for a in part.args]))
    return done[e]


def core(e: Expr, *, keep: Collection[str] = ()) -> Expr:
    """``e`` without notation and with small rational constants folded; defined exactly where ``e`` is.

    ``keep`` names notation that is to stay.
    """
    return e if e.plain else _core(e, frozenset(keep))


@lru_cache(maxsize=100_000)
def _core(e: Expr, keep: frozenset[str]) -> Expr:
    e = rebuild(e, [a if a.plain else _core(a, keep) for a in e.args])
    means = OPERATORS[e.op].means
    if means is not None and e.op not in keep:
        return core(means(e.args, e.value), keep=keep)
    value = rational(e) if all(a.op == "num" for a in e.args) else None
    return e if value is None else num(value)


@lru_cache(maxsize=20_000)
def canonical(e: Expr) -> Expr:
    """``e`` with its bound variables renamed in a fixed way, so that equal meanings of names coincide."""
    done: dict[Expr, Expr] = {}

    def visit(part: Expr) -> Expr:
        if "call" not in part.ops and not any(OPERATORS[op].binds for op in part.ops):
            return part
        if part not in done:
            bound, outside, inside = OPERATORS[part.op].split(part.args)
            names: dict[str, Expr] = {}
            for old in bound:
                taken = part.free | {v.value for v in names.values()}
                names[old.value] = fresh(node(old.op, *old.args, value="_"), taken)
            bodies = [canonical(substitute(a, names)) for a in inside]
            done[part] = rebuild(part, [*names.values(), *map(visit, outside), *bodies])
        return done[part]

    return visit(e)
