"""SymPy expressions that hold a tree and never simplify it: ``x/x`` stays undefined at 0."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from typing import Any

import sympy as sp

from verify.language.rewrite import fresh, substitute
from verify.language.shapes import ShapeError, describe
from verify.language.tree import Expr, integer, node, num, var
from verify.notation import construct
from verify.notation.binding import called, finished, put
from verify.notation.construct import Row, Value
from verify.notation.python.sympy_bridge import Lowering, to_sympy
from verify.notation.tex.latex import to_latex
from verify.notation.text.printer import to_text

Measure = Callable[..., Any]

COLLAPSED = (
    "a condition has collapsed to {} before it could be checked; write Eq(a, b) and Ne(a, b) for == and !=, "
    "and build it from the symbols and functions of verify.math, which never simplify"
)


class _Unlike:
    """What ``!=`` gives for two different expressions: true, but never the ``True`` of a last case, nor 1."""

    def __repr__(self) -> str:
        return "True"


@dataclass(frozen=True)
class Carried:
    """What travels with a tree: its quantities' measures, the laws of its free random symbols, and the
    ordinary SymPy symbols that went into it. ``implied`` has a domain and a hypothesis for each variable that
    noise declares."""

    measures: Mapping[str, Measure | None] = field(default_factory=dict)
    laws: Mapping[str, Expr] = field(default_factory=dict)
    symbols: frozenset[Any] = frozenset()
    implied: Mapping[str, tuple[Expr, Expr]] = field(default_factory=dict)


_NOTHING = Carried()


def merged(parts: Sequence[Held]) -> Carried:
    loaded = [part.carried for part in parts if part.carried is not _NOTHING]
    if not loaded:
        return _NOTHING
    measures: dict[str, Measure | None] = {}
    laws: dict[str, Expr] = {}
    implied: dict[str, tuple[Expr, Expr]] = {}
    for carried in loaded:
        for name, meaning in carried.implied.items():
            if implied.setdefault(name, meaning) != meaning:
                raise ShapeError(f"two kinds of noise are called {name.removesuffix('_law')}; rename one")
        for name, measure in carried.measures.items():
            if measures.setdefault(name, measure) != measure:
                raise ShapeError(f"two quantities called {name} have different measures; rename one")
        for name, law in carried.laws.items():
            if laws.setdefault(name, law) is not law:
                raise ShapeError(f"two random symbols called {name} have different laws; rename one")
    for part in parts if laws else ():
        for name in sorted(part.tree.free.intersection(laws).difference(part.carried.laws)):
            raise ShapeError(f"{name} is both a random symbol and an ordinary one; rename one")
    return Carried(measures, laws, frozenset().union(*(carried.symbols for carried in loaded)), implied)


class _Gathering(Lowering):
    """Lowers ordinary SymPy, and gathers its symbols and the held expressions inside it."""

    def __init__(self, variables: Mapping[str, Expr]) -> None:
        super().__init__(variables)
        self.parts: list[Held] = []
        self.symbols: set[Any] = set()

    def value(self, e: Any) -> Value:
        if isinstance(e, Held):
            self.parts.append(e)
            return e.content
        if isinstance(e, sp.Symbol):
            self.symbols.add(e)
        elif isinstance(e, sp.core.function.AppliedUndef) and e.func._kwargs.keys() - {"real"}:
            raise ShapeError(f"the function {e.func} has assumptions; state them in assume instead")
        return super().value(e)


def hold(thing: Any, variables: Mapping[str, Expr] | None = None) -> Held:
    """An exact number, a list of them, or a SymPy expression, as a held expression."""
    if isinstance(thing, Held):
        return thing
    if isinstance(thing, bool | _Unlike) or thing is sp.true or thing is sp.false:
        raise ShapeError(COLLAPSED.format(thing))
    if isinstance(thing, Integral):
        return Held(num(int(thing)))
    if hasattr(thing, "as_domain"):
        return thing.as_domain()
    lowering = _Gathering(variables or {})
    content, carried = lowering.value(thing), merged(lowering.parts)
    return Held(
        content, replace(carried, symbols=carried.symbols | lowering.symbols) if lowering.symbols else carried
    )


def combine(make: Callable[..., Value], *operands: Any, rows: bool = False) -> Held:
    """``make`` applied to the trees of the operands. Only with ``rows`` may one be a transposed vector."""
    parts = [hold(operand) for operand in operands]
    return Held(make(*(p.content if rows else construct.plain(p.content) for p in parts)), merged(parts))


def build(op: str, *operands: Any, value: Any = None) -> Held:
    return combine(lambda *args: node(op, *args, value=value), *operands)


def compare(op: str, left: Any, right: Any) -> Held:
    return combine(lambda a, b: construct.compared(op, a, b), left, right, rows=True)


def _arithmetic(op: str, *, reflected: bool = False) -> Callable[[Held, Any], Held]:
    def method(self: Held, other: Any) -> Held:
        if op == "add" and reflected and type(other) is int and other == 0:
            return self  # the start of Python's sum()
        sides = (other, self) if reflected else (self, other)
        return combine(lambda a, b: construct.arithmetic(op, a, b), *sides, rows=True)

    return method


def _comparison(op: str) -> Callable[[Held, Any], Held]:
    return lambda self, other: compare(op, self, other)


def joined(op: str, *conditions: Any) -> Held:
    """A conjunction or a disjunction, read from the left."""

    def make(*parts: Expr) -> Expr:
        flat = [a for part in parts for a in (part.args if part.op == op and part is parts[0] else [part])]
        if len(flat) == 1 and flat[0].kind == "truth":
            return flat[0]
        return node(op, *flat) if flat else node("true" if op == "and" else "false")

    return combine(make, *conditions)


class Held(sp.AtomicExpr):
    """A value, condition, function, domain or law, exactly as it was written.

    As everywhere in SymPy, ``==`` asks whether two expressions are the same; an equation is ``Eq(a, b)``.
    """

    __slots__ = ("carried", "content")
    content: Value
    carried: Carried
    _op_priority = 1000.0
    _iterable = False
    __array_ufunc__ = None

    def __new__(cls, content: Value, carried: Carried = _NOTHING) -> Held:
        self: Any = sp.Expr.__new__(cls)
        free = construct.column(content).free
        if not free.issuperset(carried.laws):
            carried = replace(carried, laws=_reachable(free, carried.laws))
        self.content, self.carried = content, carried
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.content, self.carried

    def _hashable_content(self) -> tuple[Any, ...]:
        # SymPy's caches return one equal expression for another, so all that is carried has to count.
        carried = self.carried
        extras = [
            *((name, id(e)) for name, e in (*carried.measures.items(), *carried.laws.items())),
            *((name, *map(id, meaning)) for name, meaning in carried.implied.items()),
            *((symbol.name, id(symbol)) for symbol in carried.symbols),
        ]
        return repr(self.tree), isinstance(self.content, Row), id(self.tree), str(sorted(extras))

    def _eval_is_commutative(self) -> bool:
        return not self.tree.shape

    @property
    def tree(self) -> Expr:
        return construct.column(self.content)

    @property
    def shape(self) -> tuple[Any, ...]:
        """The sizes: integers where they are constant."""
        return tuple(integer(n) or Held(n, self.carried) for n in self.tree.shape)

    @property
    def free_symbols(self) -> set[Any]:
        own = {s for s in self.carried.symbols if s.name in self.tree.free}
        return own | {sp.Symbol(name) for name in self.tree.free}

    __add__: Any = _arithmetic("add")
    __radd__: Any = _arithmetic("add", reflected=True)
    __sub__: Any = _arithmetic("sub")
    __rsub__: Any = _arithmetic("sub", reflected=True)
    __mul__: Any = _arithmetic("mul")
    __rmul__: Any = _arithmetic("mul", reflected=True)
    __truediv__: Any = _arithmetic("div")
    __rtruediv__: Any = _arithmetic("div", reflected=True)
    __pow__: Any = _arithmetic("pow")
    __rpow__: Any = _arithmetic("pow", reflected=True)
    __matmul__: Any = _arithmetic("matmul")
    __rmatmul__: Any = _arithmetic("matmul", reflected=True)
    __lt__: Any = _comparison("lt")
    __le__: Any = _comparison("le")
    __gt__: Any = _comparison("gt")
    __ge__: Any = _comparison("ge")

    def __ne__(self, other: Any) -> Any:
        return False if self == other else _Unlike()

    def __neg__(self) -> Held:
        return Held(construct.through(self.content, lambda e: -e), self.carried)

    def __abs__(self) -> Held:
        return build("abs", self)

    def __mod__(self, other: Any) -> Held:
        return build("mod", self, other)

    def __rmod__(self, other: Any) -> Held:
        return build("mod", other, self)

    def __floordiv__(self, other: Any) -> Held:
        return build("floor", self / other)

    def __rfloordiv__(self, other: Any) -> Held:
        return build("floor", other / self)

    def __and__(self, other: Any) -> Held:
        return joined("and", self, other)

    def __rand__(self, other: Any) -> Held:
        return joined("and", other, self)

    def __or__(self, other: Any) -> Held:
        return joined("or", self, other)

    def __ror__(self, other: Any) -> Held:
        return joined("or", other, self)

    def __invert__(self) -> Held:
        return build("not", self)

    def __xor__(self, other: Any) -> Held:
        raise ShapeError("in Python a power is written **, not ^")

    __rxor__ = __xor__

    def __bool__(self) -> bool:
        if self.tree.kind == "truth":
            raise ShapeError(
                "a condition has no Python truth value; write (a < b) & (b < c) for a chain, & | ~ for "
                "and, or, not, and Min, Max and Piecewise for min, max and if"
            )
        return True

    @property
    def T(self) -> Held:
        return Held(construct.transposed(self.content), self.carried)

    def __getitem__(self, key: Any) -> Held:
        """An entry, from 0; a row ``A[i, :]`` or column ``A[:, j]`` as a vector; a sequence's term."""
        keys = key if isinstance(key, tuple) else (key,)
        if self.tree.kind == "function":
            is_stream = self.tree.value in self.carried.laws or (self.tree.shape and not hold(keys[0]).shape)
            return build("term", self, *keys) if is_stream else self(*keys)
        if any(isinstance(k, int) and k < 0 for k in keys):
            raise ShapeError("indices count from 0; the last of n entries is [n - 1]")
        whole = Held(self.tree, self.carried)
        axes = [axis for axis, k in enumerate(keys) if isinstance(k, slice)]
        if not axes:
            return combine(construct.indexed, whole, *keys)
        if len(axes) != 1 or len(keys) != 2 or len(self.tree.shape) != 2 or keys[axes[0]] != slice(None):
            raise ShapeError("the only slices are A[i, :] and A[:, j]; build others with tabulate")

        def line(a: Expr, fixed: Expr) -> Expr:
            i = fresh(var("i"), a.free | fixed.free)
            return node(
                "tabulate", i, a.shape[axes[0]], node("entry", a, *((fixed, i) if axes[0] else (i, fixed)))
            )

        return combine(line, whole, keys[1 - axes[0]])

    def __iter__(self) -> Iterator[Held]:
        if len(self.shape) != 1 or not isinstance(self.shape[0], int):
            raise TypeError(f"only a vector of constant length can be unpacked, not {describe(self.tree)}")
        return (self[i] for i in range(self.shape[0]))

    def __call__(self, *arguments: Any) -> Held:
        def make(f: Expr, *args: Expr) -> Expr:
            call = node("call", f, *args)
            return called(f.args[1], {f.args[0].value: args[0]}) if f.op == "lambda" else call

        return combine(make, self, *arguments)

    def subs(self, *pairs: Any, **_: Any) -> Held:
        """Replace symbols, all at once: ``subs(x, 1)`` or ``subs({x: 1, y: x})``."""
        items = [pairs] if len(pairs) == 2 else list(dict(*pairs).items())
        values = {variable(old).value: hold(new) for old, new in items}
        trees = {name: construct.plain(value.content) for name, value in values.items()}
        laws = {name: substitute(law, trees) for name, law in self.carried.laws.items() if name not in trees}
        data = {name: value for name, value in trees.items() if name not in self.carried.implied}
        implied = {
            name: (substitute(domain, data), substitute(hypothesis, data))
            for name, (domain, hypothesis) in self.carried.implied.items()
        }
        # The merge sees this expression without its replaced symbols, whose laws no longer apply.
        own = Held(node("true"))
        own.carried = replace(self.carried, laws=laws, implied=implied)
        return Held(construct.through(self.content, lambda e: put(e, trees)), merged([own, *values.values()]))

    def _eval_subs(self, old: Any, new: Any) -> Held:
        is_symbol = old.tree.op in ("var", "fvar") if isinstance(old, Held) else old.is_Symbol
        return self.subs(old, new) if is_symbol else self

    def _xreplace(self, rule: Mapping[Any, Any]) -> Any:
        # SymPy begins a sum or an integral by putting a Dummy for its variable, and would miss the held one.
        for name in sorted(self.tree.free):
            if any(isinstance(rule[s], sp.Dummy) for s in rule if type(s) is sp.Symbol and s.name == name):
                raise ShapeError(
                    f"SymPy would take a held expression for a constant in {name}; use Sum, Product or "
                    "Integral from verify.math, and call doit() on that"
                )
        return super()._xreplace(rule)

    def diff(self, x: Any, order: int = 1, **_: Any) -> Held:
        point = hold(x).tree if hold(x).tree.op == "var" else variable(x)
        construct.check_varies_alone(point, [self.tree])
        if not isinstance(order, int) or order < 0:
            raise ShapeError(f"the order of a derivative is a nonnegative Python integer, not {order}")
        return combine(partial(construct.slope, order=order), x, x, self) if order else self

    def _eval_derivative(self, x: Any) -> Held:
        return self.diff(x)

    def doit(self, **hints: Any) -> Any:
        """The ordinary SymPy expression, which may simplify. Raises ``InputError`` if there is none."""
        result = to_sympy(finished(self.tree, self.carried.laws), {s.name: s for s in self.carried.symbols})
        return (result.T if isinstance(self.content, Row) else result).doit(**hints)

    def _sympystr(self, _: Any) -> str:
        text = to_text(finished(self.tree, self.carried.laws))
        return f"({text}).T" if isinstance(self.content, Row) else text

    _sympyrepr = _sympystr

    def _latex(self, _: Any) -> str:
        latex = to_latex(finished(self.tree, self.carried.laws))
        return rf"\left({latex}\right)^{{\top}}" if isinstance(self.content, Row) else latex


def _reachable(free: frozenset[str], laws: Mapping[str, Expr]) -> dict[str, Expr]:
    """The laws of these names, and of the random symbols that those laws mention."""
    found = {name: law for name, law in laws.items() if name in free}
    more = free.union(*(law.free for law in found.values()))
    return found if more == free else _reachable(more, laws)


def variable(symbol: Any) -> Expr:
    """The tree of a symbol."""
    tree = hold(symbol).tree
    if tree.op not in ("var", "fvar"):
        raise ShapeError(f"expected a symbol, got {symbol}")
    return tree
