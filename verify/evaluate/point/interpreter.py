"""What every pointwise arithmetic shares: scopes, guards, definedness, finite sums and array structure.

A subclass supplies the scalars. Vectors and matrices are NumPy object arrays of them. A condition
evaluates to True, False, or None for "defined, but this arithmetic cannot tell".
"""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache, reduce
from itertools import product
from math import prod
from typing import Any, TypeAlias

import numpy as np

from verify.language.definedness import needs
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.operators import OPERATORS
from verify.language.rewrite import rebuild
from verify.language.tree import Expr, eq, infinity, lt, node, num

# NumPy only holds and rearranges the scalars. This is the one evaluator that imports it.
Array: TypeAlias = np.ndarray
MAX_ENTRIES = 250_000
_ZERO = Fraction(0)
SPECTRAL = frozenset(
    "det inv pinv rank svals eigvals sqrtm expm logm polar truncated_polar mpow is_psd".split()  # noqa: SIM905
)
_PLAIN: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
}


class Scope:
    """Values of variables, and the values already computed from them."""

    def __init__(self, values: Mapping[str, Any], parent: Scope | None = None) -> None:
        self.values = values
        self.parent = parent
        self.known: dict[Hashable, Any] = {}

    def bind(self, *pairs: tuple[Expr, Any]) -> Scope:
        return Scope({variable.value: value for variable, value in pairs}, self)

    def home(self, names: frozenset[str]) -> Scope:
        """The innermost scope that binds one of the names. What depends only on them is kept there."""
        scope = self
        while scope.parent is not None and names.isdisjoint(scope.values):
            scope = scope.parent
        return scope

    def only(self, names: frozenset[str]) -> Scope:
        """A new scope with just these variables, each of which must have a value."""
        return Scope({name: self[name] for name in sorted(names)})

    def __getitem__(self, name: str) -> Any:
        if name not in (values := self.home(frozenset([name])).values):
            raise TooCostly(f"{name} has no value")
        return values[name]


def _complex_spectrum(a: Expr) -> Expr:
    """A sign that some eigenvalue is not real: by Cauchy and Schwarz, real ones have (Σλ)² ≤ n Σλ²."""
    return lt(a.shape[0] * node("trace", a @ a), node("trace", a) ** 2)


_needs = lru_cache(maxsize=50_000)(needs)


@cache
def _method(kind: Any, op: str) -> Callable[..., Any]:
    return getattr(kind, f"_{op}", kind._strict)


def array(entries: Iterable[Any], shape: tuple[int, ...]) -> Array:
    return np.fromiter(entries, dtype=object).reshape(shape)


class Interpreter(ABC):
    """Evaluates core expressions. ``steps`` bounds the number of nodes that it will visit."""

    def __init__(self, *, steps: int = 3_000_000) -> None:
        self.steps = steps

    @abstractmethod
    def constant(self, value: Fraction) -> Any: ...

    @abstractmethod
    def scalar(self, op: str, args: list[Any], datum: Any = None) -> Any:
        """``pi``, ``div``, ``pow`` or a function of scalars, at arguments where it is defined."""

    @abstractmethod
    def compare(self, op: str, a: Any, b: Any) -> bool | None:
        """``lt``, ``le`` or ``eq`` between scalars."""

    @abstractmethod
    def whole(self, x: Any) -> int | None:
        """``x`` as an int, or None if it is certainly no integer. Raises ``Undecided`` otherwise."""

    def spectral(self, op: str, args: list[Any]) -> Any:
        """An operator of ``SPECTRAL``, where it is defined. ``is_psd`` gets a symmetric matrix."""
        raise Undecided(op)

    def analytic(self, e: Expr, scope: Scope) -> Any:
        """An integral, series, limit, root, rate, continuous expectation or infinite quantifier."""
        raise TooCostly(e.op)

    def either(self, values: list[Any]) -> Any:
        """A scalar that stands for any one of several, when a branch cannot be decided."""
        raise Undecided("a branch")

    def tidy(self, x: Any) -> Any:
        """Applied to each computed scalar."""
        return x

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise TooCostly("the limit on evaluation steps")

    def value(self, e: Expr, scope: Scope) -> Any:
        scope = scope if scope.parent is None else scope.home(e.free)
        if e in scope.known:
            return scope.known[e]
        self.spend(1)
        result = _method(self.__class__, e.op)(self, e, scope)
        if e.kind == "number":
            result = self.entrywise(self.tidy, result) if e.shape else self.tidy(result)
        scope.known[e] = result
        return result

    def entrywise(self, function: Callable[[Any], Any], a: Array) -> Array:
        self.spend(a.size)
        return array(map(function, a.flat), a.shape)

    def integer(self, e: Expr, scope: Scope) -> int:
        found = self.whole(self.value(e, scope))
        if found is None:
            raise Undefined("an index, a count or a size is not an integer")
        return found

    def indices(self, low: Expr, high: Expr, scope: Scope) -> range | None:
        """Those of a sum or product, or None if they never end. Only an empty range has fractional ends."""
        empty = self.value(lt(high, low), scope)
        if empty or infinity(low) or infinity(high):
            return range(0) if empty else None
        try:
            return range(self.integer(low, scope), self.integer(high, scope) + 1)
        except Undefined:
            if empty is None:
                raise Undecided("whether a range is empty") from None
            raise

    def sizes(self, shape: Iterable[Expr], scope: Scope) -> tuple[int, ...]:
        found = tuple(self.integer(size, scope) for size in shape)
        if min(found) < 1:
            raise Undefined("a size is not positive")
        if prod(found) > MAX_ENTRIES:
            raise TooCostly(f"the limit of {MAX_ENTRIES} entries in an array")
        return found

    def require(self, e: Expr, scope: Scope) -> None:
        """Raise unless the operator is defined at its arguments."""
        answers = []
        for condition in _needs(e):
            answers.append(self.value(condition, scope))
            if answers[-1] is False:
                # Some matrices that are not symmetric have real roots and eigenvalues all the same.
                first = e.args[0]
                if OPERATORS[e.op].sharp or self.value(eq(first, first.T), scope):
                    raise Undefined(f"{e.op} is outside its domain")
                if e.op in ("eigvals", "eigmin", "eigmax") and self.value(_complex_spectrum(first), scope):
                    raise Undefined("an eigenvalue is not real")
                raise TooCostly(f"{e.op} of a matrix that is not symmetric")
        if None in answers:
            raise Undecided(f"{e.op} may be outside its domain")

    def _strict(self, e: Expr, scope: Scope) -> Any:
        if e.op in _PLAIN and not e.shape:
            first, last = self.value(e.args[0], scope), self.value(e.args[-1], scope)
            return -first if e.op == "neg" else _PLAIN[e.op](first, last)
        if OPERATORS[e.op].opaque or OPERATORS[e.op].binds:
            return self.analytic(e, scope)
        args = [self.value(a, scope) for a in e.args]
        self.require(e, scope)
        if e.op in SPECTRAL:
            return self.spectral(e.op, args)
        if e.shape or any(a.shape for a in e.args):
            return self._arrays(e, args, scope)
        return self.scalar(e.op, args, e.value)

    def _arrays(self, e: Expr, args: list[Any], scope: Scope) -> Any:
        a, zero = args[0], self.constant(_ZERO)
        match e.op:
            case "add" | "sub" | "neg":
                return _PLAIN[e.op](*args)
            case "mul":
                matrix, scale = args if e.args[0].shape else args[::-1]
                return self.entrywise(lambda x: x * scale, matrix)
            case "div" | "abs" | "sign":
                return self.entrywise(lambda x: self.scalar(e.op, [x, *args[1:]]), a)
            case "array":
                return array(args, e.value)
            case "zeros" | "eye":
                shape = self.sizes(e.shape, scope)
                cells = np.ndindex(*shape)
                return array((self.constant(Fraction(e.op == "eye" and c[0] == c[1])) for c in cells), shape)
            case "matmul":
                self.spend(a.size * args[1].size // a.shape[-1] // 4)
                return a @ args[1]
            case "transpose":
                return a.T
            case "diag" if a.ndim == 1:
                return array((a[i] if i == j else zero for i, j in np.ndindex(len(a), len(a))), a.shape * 2)
            case "diag":
                return a.diagonal()
            case "outer":
                return np.outer(a, args[1])
            case "dot":
                return (a * args[1]).sum()
            case "trace":
                return a.diagonal().sum()
            case "fro":
                squares = (self.scalar("pow", [x, self.constant(Fraction(2))]) for x in a.flat)
                return self.scalar("sqrt", [sum(squares, zero)])
            case "largest":
                return reduce(lambda x, y: self.scalar("max", [x, y]), a)
            case "eigmin" | "eigmax":
                return self.value(node("eigvals", e.args[0]), scope)[0 if e.op == "eigmin" else -1]
            case "opnorm" | "nuclear" | "cond":
                values = self.value(node("svals", e.args[0]), scope)
                if e.op == "cond":
                    return self.scalar("div", [values[0], values[-1]])
                return values[0] if e.op == "opnorm" else values.sum()
        raise TooCostly(e.op)

    # Leaves

    def _num(self, e: Expr, _: Scope) -> Any:
        return self.constant(e.value)

    def _var(self, e: Expr, scope: Scope) -> Any:
        return scope[e.value]

    def _entry(self, e: Expr, scope: Scope) -> Any:
        a, *indices = (self.value(part, scope) for part in e.args)
        with suppress(Undecided):
            place = tuple(map(self.whole, indices))
            if all(i is not None and 0 <= i < n for i, n in zip(place, a.shape, strict=True)):
                return a[place]
        self.require(e, scope)
        raise Undecided("an index")

    def _oo(self, *_: Any) -> Any:
        raise TooCostly("oo is not a number")

    def _fvar(self, *_: Any) -> Any:
        raise TooCostly("a function variable")

    _call = _fvar

    # Logic

    def _true(self, e: Expr, _: Scope) -> bool:
        return e.op == "true"

    _false = _true

    def _not(self, e: Expr, scope: Scope) -> bool | None:
        answer = self.value(e.args[0], scope)
        return None if answer is None else not answer

    def _iff(self, e: Expr, scope: Scope) -> bool | None:
        a, b = (self.value(side, scope) for side in e.args)
        return None if a is None or b is None else a == b

    def _and(self, e: Expr, scope: Scope) -> bool | None:
        decisive, unsure = e.op == "or", False
        for part in e.args:
            answer = self._guarded(part, scope, unsure)
            if answer is decisive:
                return decisive
            unsure = unsure or answer is None
        return None if unsure else not decisive

    _or = _and

    def _guarded(self, e: Expr, scope: Scope, unsure: bool) -> Any:
        """The value of ``e``, which is possibly never reached if an earlier guard is ``unsure``."""
        try:
            return self.value(e, scope)
        except Undefined as error:
            if unsure:
                raise Undecided("a guard") from error
            raise

    def _piecewise(self, e: Expr, scope: Scope) -> Any:
        possible: list[Any] = []
        for branch, test in zip(e.args[::2], e.args[1::2], strict=True):
            taken = self._guarded(test, scope, bool(possible))
            if taken is not False:
                possible.append(self._guarded(branch, scope, bool(possible) or taken is None))
            if taken and len(possible) == 1:
                return possible[0]
            if taken and not e.shape:
                return self.either(possible)
            if taken:
                break
        raise Undecided("a branch") if possible else Undefined("no branch applies")

    def _defined(self, e: Expr, scope: Scope) -> bool:
        try:
            self.value(e.args[0], scope)
        except Undefined:
            return False
        return True

    def _is_integer(self, e: Expr, scope: Scope) -> bool | None:
        x = self.value(e.args[0], scope)
        try:
            return self.whole(x) is not None
        except Undecided:
            return None

    def _eq(self, e: Expr, scope: Scope) -> bool | None:
        left, right = e.args
        op = "eq" if e.op == "ne" else e.op
        if infinity(left) or infinity(right):
            for side in e.args:
                if not infinity(side):
                    self.value(side, scope)
            answer: bool | None = getattr(operator, op)(infinity(left), infinity(right))
        elif left is right:
            self.value(left, scope)
            answer = op != "lt"
        elif left.shape:
            a, b = self.value(left, scope), self.value(right, scope)
            if a.shape != b.shape:
                raise TooCostly("arrays whose sizes are not those declared")
            answers = {self.compare("eq", x, y) for x, y in zip(a.flat, b.flat, strict=True)}
            answer = False if False in answers else None if None in answers else True
        else:
            answer = self.compare(op, self.value(left, scope), self.value(right, scope))
        return not answer if e.op == "ne" and answer is not None else answer

    _ne = _lt = _le = _eq

    def _is_psd(self, e: Expr, scope: Scope) -> bool | None:
        (a,) = e.args
        symmetric = self.value(eq(a, a.T), scope)
        if symmetric is False:
            return False
        # A negative direction of the symmetric part rules it out whether or not it is symmetric.
        answer = self.spectral("is_psd", [self.value(a if symmetric else a + a.T, scope)])
        return None if answer and not symmetric else answer

    def _forall(self, e: Expr, scope: Scope) -> bool | None:
        x, domain, body = e.args
        for part in OPERATORS[domain.op].split(domain.args)[1]:
            if not infinity(part):
                self.value(part, scope)
        self.require(domain, scope)
        if domain.op != "integers" or any(map(infinity, domain.args)):
            return self.analytic(e, scope)

        def greatest(end: Expr, closed: bool) -> int:
            below = self.integer(node("floor", end if closed else -end), scope)
            return below if closed else -below - 1

        first, last = -greatest(-domain.args[0], domain.value[0]), greatest(domain.args[1], domain.value[1])
        decisive = e.op == "exists"
        seen: set[object] = set()
        for k in range(first, last + 1):
            self.spend(1)
            try:
                answer = self.value(body, scope.bind((x, self.constant(Fraction(k)))))
            except TooCostly:
                raise
            except (Undefined, Undecided) as error:
                answer = Undefined if isinstance(error, Undefined) else Undecided
            if answer is decisive:
                return decisive
            seen.add(answer)
        if Undecided in seen or {Undefined, None} <= seen:
            raise Undecided("the body of a quantifier")
        if Undefined in seen:
            raise Undefined("the body of a quantifier")
        return None if None in seen else not decisive

    _exists = _forall

    # Binders

    def _sum(self, e: Expr, scope: Scope) -> Any:
        k, low, high, body = e.args
        indices = self.indices(low, high, scope)
        if indices is None:
            return self.analytic(e, scope)
        combine = operator.add if e.op == "sum" else operator.mul
        result = self.value(node("zeros", *e.shape) if e.shape else num(int(e.op != "sum")), scope)
        # Under another binder, which may move only the upper end, the partial results are kept.
        kept = scope.home(low.free | (body.free - {k.value})).known.setdefault((e.op, k, low, body), [result])
        self.spend(max(0, indices.stop - indices.start - len(kept)))
        done = min(len(indices), len(kept) - 1)
        result = kept[done]
        for i in indices[done:]:
            result = combine(result, self.value(body, scope.bind((k, self.constant(Fraction(i))))))
            result = result if e.shape else self.tidy(result)
            kept += [result] * (scope.parent is not None)
        return result

    _product = _sum

    def _tabulate(self, e: Expr, scope: Scope) -> Array:
        indices, _, (body,) = OPERATORS[e.op].split(e.args)
        shape = self.sizes(e.shape, scope)
        cells = product(*([self.constant(Fraction(i)) for i in range(n)] for n in shape))
        return array((self.value(body, scope.bind(*zip(indices, c, strict=True))) for c in cells), shape)

    _tabulate2 = _tabulate

    def _recur(self, e: Expr, scope: Scope) -> Any:
        a, t, start, first, last, step = e.args
        begin, end = self.integer(first, scope), self.integer(last, scope)
        if end < begin:
            raise Undefined("a sequence has no term before its first")
        sequence = rebuild(e, (a, t, start, first, first, step))
        terms = scope.home(sequence.free).known.setdefault(("terms", sequence), [self.value(start, scope)])
        self.spend(max(0, end - begin - len(terms)))
        for index in range(begin + len(terms) - 1, end):
            terms.append(self.value(step, scope.bind((a, terms[-1]), (t, self.constant(Fraction(index))))))
        return terms[end - begin]

    def _system(self, e: Expr, scope: Scope) -> Any:
        (*states, t), (*starts, first, last), steps = OPERATORS[e.op].split(e.args)
        begin, end = self.integer(first, scope), self.integer(last, scope)
        if end < begin:
            raise Undefined("a sequence has no term before its first")
        system = node(e.op, *states, t, *starts, first, first, *steps, value=0)
        terms = scope.home(system.free).known.setdefault(("terms", system), {})
        named = [[j for j, a in enumerate(states) if a.value in step.free] for step in steps]
        # Only what the wanted term rests on is computed, since another term may be undefined.
        missing = [set() if (e.value, end) in terms else {e.value}]
        while missing[-1] and (index := end - len(missing)) >= begin:
            self.spend(1)
            missing.append({j for i in missing[-1] for j in named[i] if (j, index) not in terms})
        for index, wanted in enumerate(reversed(missing), end + 1 - len(missing)):
            for i in sorted(wanted):
                before = [(states[j], terms[j, index - 1]) for j in named[i] if index > begin]
                inner = scope.bind(*before, (t, self.constant(Fraction(index - 1))))
                terms[i, index] = (
                    self.value(steps[i], inner) if index > begin else self.value(starts[i], scope)
                )
        return terms[e.value, end]

    def _expect(self, e: Expr, scope: Scope) -> Any:
        x, law, body = e.args
        parameters = [self.value(a, scope) for a in law.args]
        self.require(law, scope)
        if law.op != "discrete":
            return self.analytic(e, scope)
        terms = []
        for outcome, weight in zip(*parameters, strict=True):
            possible = self.compare("lt", self.constant(Fraction(0)), weight)
            if possible is not False:
                term = self._guarded(body, scope.bind((x, outcome)), possible is None)
                terms.append(self.entrywise(lambda y, w=weight: y * w, term) if e.shape else term * weight)  # type: ignore[misc]
        return reduce(operator.add, terms)
