"""The unevaluated constructions that bind a variable: sums, limits, expectations, quantifiers, recursions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

from verify.language.domains import variable_in
from verify.language.operators import OPERATORS
from verify.language.rewrite import fresh, substitute
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, node, var, walk
from verify.notation import caps, construct
from verify.notation.binding import covariance, plain_mean
from verify.notation.construct import made_up, written
from verify.notation.python.held import Held, build, combine, hold, merged, variable
from verify.notation.python.held_functions import declared
from verify.notation.text.parser import parse_domain

_serial = count(1)


def _ranged(op: str, body: Any, ranges: tuple[Any, ...]) -> Held:
    if not ranges or not all(isinstance(r, tuple) and len(r) == 3 for r in ranges):
        raise ShapeError(f"give the range of the {op} as (variable, low, high)")
    for x, low, high in ranges:
        construct.check_varies_alone(variable(x), [hold(body).tree])
        body = build(op, x, low, high, body)
    return body


def Sum(term: Any, *ranges: tuple[Any, Any, Any]) -> Held:
    """``Sum(term, (k, a, b))``, both ends included, and empty if b < a. The first range is the innermost."""
    return _ranged("sum", term, ranges)


def Product(factor: Any, *ranges: tuple[Any, Any, Any]) -> Held:
    """``Product(factor, (k, a, b))``, with ranges as in ``Sum``."""
    return _ranged("product", factor, ranges)


def Integral(integrand: Any, *ranges: tuple[Any, Any, Any]) -> Held:
    """``Integral(integrand, (t, a, b))``. An improper integral is its limit."""
    return _ranged("integral", integrand, ranges)


def root(f: Any, between: tuple[Any, Any, Any]) -> Held:
    """``root(f, (x, a, b))``, the only zero of ``f`` in the open interval."""
    return _ranged("root", f, (between,))


def inf(f: Any, between: tuple[Any, Any, Any]) -> Held:
    """``inf(f, (x, a, b))``, the greatest lower bound over the open interval."""
    return _ranged("inf", f, (between,))


def sup(f: Any, between: tuple[Any, Any, Any]) -> Held:
    """The least upper bound. See ``inf``."""
    return _ranged("sup", f, (between,))


def grad(f: Any, x: Any) -> Held:
    """The gradient of a Python function or a ``Lambda`` at ``x``; in a class, any subgradient."""
    if isinstance(f, Held) and f.tree.op == "fvar":
        return build("grad", f, x)
    if not callable(f):
        raise ShapeError("grad takes a function; the gradient of a formula is diff(formula, x)")
    v = _placeholder("v", *hold(x).shape)
    return _renamed(combine(construct.slope, v, x, f(v)))


def diff(f: Any, x: Any, order: int = 1, *, at: Any = None) -> Held:
    """The derivative in ``x``, or the gradient if that is an array, at ``x`` itself or at another point."""
    slope = hold(f).diff(x, order)
    if at is None:
        return slope
    return combine(partial(construct.slope, order=order), x, at, f) if order else slope.subs(x, at)


def _approach(op: str, bodies: tuple[Any, ...], x: Any, point: Any, side: str, integer: bool) -> Held:
    name = variable(x).value

    def make(bound: Expr, end: Expr, *trees: Expr) -> Expr:
        return construct.approach(op, bound, end, trees, side, integer or construct.counts(name, trees))

    return combine(make, x, point, *bodies)


def Limit(f: Any, x: Any, point: Any, side: str = "", *, integer: bool = False) -> Held:
    """The limit, two-sided unless ``side`` is "+" or "-".

    At an infinite point ``x`` runs over the integers if ``integer`` is set, if the claim declares it an
    integer, or if it stands where only an integer can, such as the bound of a sum.
    """
    return _approach("limit", (f,), x, point, side, integer)


def bigO(f: Any, g: Any, x: Any, point: Any, side: str = "", *, integer: bool = False) -> Held:
    """``|f| <= C*|g|`` near the point, for some C that may depend on other variables. See ``Limit``."""
    return _approach("bigO", (f, g), x, point, side, integer)


def littleo(f: Any, g: Any, x: Any, point: Any, side: str = "", *, integer: bool = False) -> Held:
    """``f/g`` tends to 0 at the point. See ``Limit``."""
    return _approach("littleo", (f, g), x, point, side, integer)


def asymptotic(f: Any, g: Any, x: Any, point: Any, side: str = "", *, integer: bool = False) -> Held:
    """``f/g`` tends to 1 at the point. See ``Limit``."""
    return _approach("asymptotic", (f, g), x, point, side, integer)


def _domain(domain: Any, *context: Any) -> Held:
    """A domain or law. In text, a name is the symbol of that name in the context, or else a scalar."""
    if not isinstance(domain, str):
        return hold(domain)
    known = {e.value: e for e in walk(*(hold(c).tree for c in context)) if e.op in ("var", "fvar")}
    return Held(parse_domain(domain, known, undeclared=True))


def ForAll(x: Any, domain: Any, condition: Any) -> Held:
    """The condition holds for every ``x`` in the domain."""
    return build("forall", x, _domain(domain, condition), condition)


def Exists(x: Any, domain: Any, condition: Any) -> Held:
    """The condition holds for some ``x`` in the domain."""
    return build("exists", x, _domain(domain, condition), condition)


def Lambda(x: Any, body: Any) -> Held:
    """The function that maps ``x`` to the scalar ``body``."""
    return build("lambda", x, body)


def random(name: str, law: Any) -> Held:
    """A random symbol that carries its law, so that ``E`` and ``P`` need no claim to know it."""
    law = _domain(law)
    if law.tree.kind != "law" or name in law.tree.free:
        raise ShapeError(f"{name} needs a distribution that does not mention {name}, such as Normal(0, 1)")
    symbol = declared(variable_in(name, law.tree).op, name, *law.shape)
    return Held(symbol.content, replace(law.carried, laws={**law.carried.laws, name: law.tree}))


def E(value: Any, *over: Any) -> Held:
    """The mean over every random symbol in ``value``, or only over those listed.

    One that carries no law is listed with it, as ``(z, Normal(0, 1))``. Listed together, they are averaged
    jointly, and a law may mention the symbols before it.
    """
    held = hold(value)
    if not over:
        tree = plain_mean(construct.plain(held.content), dict(sorted(held.carried.laws.items())))
        return Held(tree, replace(held.carried, laws={}))
    for i, item in enumerate(reversed(over)):
        if not isinstance(item, tuple) and variable(item).value not in hold(item).carried.laws:
            raise ShapeError(f"{item} carries no law; list it with one, as in ({item}, Normal(0, 1))")
        z, law = item if isinstance(item, tuple) else (item, _law_of(hold(item)))
        held = build("expect", z, _domain(law, held), held, value=True if i else None)
    return held


def _law_of(z: Held) -> Held:
    return Held(z.carried.laws[z.tree.value], z.carried)


def P(condition: Any, *over: Any) -> Held:
    """The probability of a condition. See ``E``."""
    return E(build("indicator", condition), *over)


def Cov(x: Any, y: Any) -> Held:
    """The covariance of two numbers, or the matrix of it for two vectors."""
    laws = dict(sorted(merged([hold(x), hold(y)]).laws.items()))
    return combine(lambda a, b: covariance(a, b, lambda body: plain_mean(body, laws)), x, y)


def Var(x: Any) -> Held:
    """``Cov(x, x)``."""
    return Cov(x, x)


def Theta(f: Any, g: Any, x: Any, point: Any, side: str = "", *, integer: bool = False) -> Held:
    """``bigO`` both ways."""
    return bigO(f, g, x, point, side, integer=integer) & bigO(g, f, x, point, side, integer=integer)


def noise(name: str, law: Any) -> Held:
    """Independent draws ``name[0]``, ``name[1]``, ... from a law."""
    return random(name, build("iid", _domain(law)))


def _placeholder(name: str, *shape: Any) -> Held:
    """A symbol to hand to a Python function. No user's symbol can have its name."""
    return combine(lambda *sizes: made_up(var(name, *sizes), next(_serial)), *shape)


def _renamed(made: Held) -> Held:
    """A binder whose placeholders no longer depend on when it was built."""
    e = made.tree
    bound, outside, inside = OPERATORS[e.op].split(e.args)
    taken, new = set(e.free), {}
    for old in bound:
        new[old.value] = fresh(made_up(var(written(old.value), *old.args)), taken)
        taken.add(new[old.value].value)
    return Held(
        node(e.op, *new.values(), *outside, *(substitute(b, new) for b in inside), value=e.value),
        made.carried,
    )


def tabulate(entry: Any, *sizes: Any) -> Held:
    """An array from its entries: ``tabulate(lambda i, j: ..., m, n)`` or ``tabulate(e, (i, n))``."""
    if len(sizes) not in (1, 2):
        raise ShapeError("tabulate takes one size for a vector, or two for a matrix")
    op = "tabulate2" if sizes[1:] else "tabulate"
    if all(isinstance(size, tuple) and len(size) == 2 for size in sizes):
        made = build(op, *(i for i, _ in sizes), *(n for _, n in sizes), entry)
    elif callable(entry):
        indices = [_placeholder(name) for name in "ij"[: len(sizes)]]
        made = _renamed(build(op, *indices, *sizes, entry(*indices)))
    else:
        raise ShapeError("write it as tabulate(lambda i: ..., n) or tabulate(entry, (i, n))")
    caps.check_sizes(*made.tree.shape)
    return made


def recur(
    step: Callable[[Held, Held], Any], start: Any, last: Any, *, first: Any = 0, name: str = "a"
) -> Held:
    """``a[last]``, where ``a[first] = start`` and ``a[t + 1] = step(a[t], t)``. The state may be an array."""
    state, t = _placeholder(name, *hold(start).shape), _placeholder("t")
    return _renamed(build("recur", state, t, start, first, last, step(state, t)))


@dataclass(frozen=True)
class Terms:
    """One sequence of a system. Index it for a term."""

    at: Callable[[Any], Held]

    def __getitem__(self, index: Any) -> Held:
        return self.at(index)

    __iter__ = None


def system(step: Callable[..., Any], *, first: Any = 0, **starts: Any) -> tuple[Terms, ...]:
    """Sequences that use one another, named by the keywords that give their terms at ``first``.

    ``step(t, *terms)`` takes their terms at ``t``, and returns a tuple of those at ``t + 1``.
    """
    states, t = [_placeholder(name, *hold(start).shape) for name, start in starts.items()], _placeholder("t")
    steps = step(t, *states)
    if not isinstance(steps, tuple) or len(steps) != len(states) or not states:
        raise ShapeError("the step returns a tuple, with the next term of each sequence")

    def terms(position: int) -> Terms:
        op, value = ("system", position) if states[1:] else ("recur", None)
        return Terms(
            lambda k: _renamed(build(op, *states, t, *starts.values(), first, k, *steps, value=value))
        )

    return tuple(map(terms, range(len(states))))


def iterate(f: Callable[[Held], Any], start: Any, times: Any) -> Held:
    """``f`` applied ``times`` times, from ``start``."""
    return recur(lambda state, _: f(state), start, times, name="y")


def Sequences(at_most: Callable[[Held, Held], Any], start: Any, *, first: Any = 0) -> Held:
    """The domain of nonnegative sequences with ``a[first] = start`` and ``a[t + 1] <= at_most(a[t], t)``."""
    term, t = _placeholder("a"), _placeholder("t")
    return _renamed(build("sequences", term, t, start, first, at_most(term, t)))
