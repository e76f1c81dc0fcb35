"""Constructions that claim files and Python statements share, so that both mean the same by them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from verify.language.domains import interval
from verify.language.functions import FUNCTIONS
from verify.language.operators import OPERATORS, size_needs
from verify.language.rewrite import fresh, substitute
from verify.language.shapes import ShapeError, common, has_entries
from verify.language.tree import Expr, infinity, integer, node, num, rational, var
from verify.notation import caps

# Those whose arguments are all sizes.
SIZED = ("var", *(op for op, operator in OPERATORS.items() if operator.needs is size_needs))
_MATRIX_FORMS = {"exp": "expm", "log": "logm", "sqrt": "sqrtm"}
_ON_ENTRIES = (*(op for op, f in FUNCTIONS.items() if not f.entrywise), "ceiling", "factorial", "Phi", "mod")
_NORMS = {1: "norm_1", 2: "norm"}
# A name that an abbreviation leaves for a binder at its place of use carries this prefix.
OPEN = "?"


def local(like: Expr, serial: int = 0) -> Expr:
    """A new variable that is written as ``like`` is, under a name that no user can write."""
    return node(like.op, *like.args, value=f"{like.value}#{serial}#")


def made_up(like: Expr, serial: int = 0) -> Expr:
    """A new variable that the user did not name, so that no name of theirs can be mistaken for it."""
    return node(like.op, *like.args, value=f"{like.value}#{serial}#!")


def is_made_up(name: str) -> bool:
    return "#!" in name


def written(name: str) -> str:
    return name.removeprefix(OPEN).partition("#")[0]


@dataclass(frozen=True)
class Row:
    """A transposed vector. The tree has no rows, so one lives only until it is multiplied."""

    vector: Expr


Value = Expr | Row


def plain(value: Value) -> Expr:
    if isinstance(value, Row):
        raise ShapeError("a transposed vector cannot stand here; multiply it with @, or leave out .T")
    return value


def through(value: Value, change: Callable[[Expr], Expr]) -> Value:
    return Row(change(value.vector)) if isinstance(value, Row) else change(value)


def column(value: Value) -> Expr:
    return value.vector if isinstance(value, Row) else value


def transposed(value: Value) -> Value:
    if isinstance(value, Row):
        return value.vector
    if value.kind == "number" and len(value.shape) < 2:
        return Row(value) if value.shape else value
    return value.T


def _index(*others: Expr) -> Expr:
    return fresh(made_up(var("i")), frozenset().union(*(e.free for e in others)))


def on_entries(make: Callable[..., Expr], *args: Expr) -> Expr:
    """A function of numbers at each entry of some vectors. A number stands for itself at every entry."""
    i, (size,) = _index(*args), common(*(a for a in args if a.shape))

    def entry(a: Expr) -> Expr:
        if a.op == "tabulate":
            return substitute(a.args[2], {a.args[0].value: i})
        return node("entry", a, i) if a.shape else a

    return node("tabulate", i, size, make(*map(entry, args)))


def indexed(a: Expr, *indices: Expr) -> Expr:
    """An entry, or with one index a row of a matrix."""
    if len(a.shape) != 2 or len(indices) != 1:
        return node("entry", a, *indices)
    j = _index(a, *indices)
    return node("tabulate", j, a.shape[1], node("entry", a, *indices, j))


def extreme(op: str, k: Expr, low: Expr, high: Expr, body: Expr) -> Expr:
    """The ``min`` or ``max`` of the body over the integers from ``low`` to ``high``."""
    i, count = _index(low, high, body), high + 1 if low is num(0) else high - low + 1
    if (size := rational(count)) is not None and (size < 1 or size.denominator != 1):
        raise ShapeError(f"{op} needs a range of integers that is not empty")
    values = node("tabulate", i, count, substitute(body, {k.value: i if low is num(0) else low + i}))
    least_or_greatest = applied(op, values)
    whole = node("is_integer", low)
    return least_or_greatest if integer(low) is not None else node("piecewise", least_or_greatest, whole)


def slope(x: Expr, point: Expr, body: Expr, order: int = 1) -> Expr:
    """The derivative in a scalar, or the gradient in a vector or a matrix."""
    if not x.shape:
        return node("diff", x, point, body, value=order)
    if order != 1 or body.shape:
        raise ShapeError("the only derivative in a vector or a matrix is the gradient of a number")
    return node("gradient", x, point, body)


def polygamma(order: Expr, x: Expr) -> Expr:
    if order.free:
        return node("polygamma_of", order, x)
    if (m := integer(order)) is None or not 0 <= m <= caps.ORDER:
        raise ShapeError(f"a constant order is an integer from 0 to the limit of {caps.ORDER}")
    return node("polygamma", x, value=m)


def _is_row_of_matrix(v: Expr) -> bool:
    """Whether a vector is made of rows such as ``A[i]``, which a reader may take for lying flat."""
    if v.op in ("add", "sub", "mul", "div", "neg"):
        return any(_is_row_of_matrix(a) for a in v.args if a.shape)
    return v.op == "tabulate" and v.args[2].op == "entry" and v.args[2].args[2:] == v.args[:1]


def arithmetic(op: str, left: Value, right: Value) -> Value:
    """One of add, sub, mul, div, pow and matmul."""
    a, b, rows = column(left), column(right), (isinstance(left, Row), isinstance(right, Row))
    ranks = {len(a.shape), len(b.shape)}
    linear = {"add": ranks == {1}, "sub": ranks == {1}, "mul": ranks != {1}, "div": not b.shape, "pow": False}
    if max(ranks) == 1 and not linear.get(op, True):
        return on_entries(lambda x, y: node(op, x, y), plain(left), plain(right))
    if op == "pow":
        return a ** plain(right)
    if op == "matmul" and rows[1]:
        if rows[0] or len(a.shape) != 1:
            raise ShapeError("only a column vector can multiply a transposed vector from the left")
        if a.op == "matmul" and len(a.args[0].shape) == 1:
            raise ShapeError("x @ A @ y.T is ambiguous; write x.T @ A @ y, or outer(u, v)")
        if _is_row_of_matrix(a):
            raise ShapeError("A[i] @ v.T is ambiguous; write dot(A[i], v), or outer(A[i], v)")
        return node("outer", a, b)
    if op in ("add", "sub") and rows[0] != rows[1]:
        raise ShapeError("a transposed vector can only be added to another transposed vector")
    result = node(op, a, b)
    return Row(result) if any(rows) and result.shape else result


def compared(op: str, left: Value, right: Value) -> Expr:
    """A comparison. Beside a vector or a matrix, the literal 0 is the zero of that shape."""
    a, b, zero = column(left), column(right), num(0)
    if op in ("eq", "ne") and (a is zero or b is zero) and (shape := a.shape or b.shape):
        a, b = (node("zeros", *shape) if side is zero else side for side in (a, b))
    elif isinstance(left, Row) != isinstance(right, Row):
        raise ShapeError("a transposed vector can only be compared with another transposed vector")
    elif op not in ("eq", "ne") and max(len(a.shape), len(b.shape)) == 1:
        i, (size,) = _index(a, b), common(*(side for side in (a, b) if side.shape))
        first, each = (node(op, *(node("entry", v, k) if v.shape else v for v in (a, b))) for k in (zero, i))
        every = node("forall", i, interval(0, size - 1, integers=True), each)
        return every if any(v.shape and has_entries(v) for v in (a, b)) else node("and", first, every)
    return node(op, a, b)


def array(entries: Sequence[Expr], *shape: int) -> Expr:
    if not 0 < len(entries) <= caps.LITERAL_ENTRIES:
        raise ShapeError(f"a literal array has from 1 to the limit of {caps.LITERAL_ENTRIES:,} entries")
    return node("array", *entries, value=shape)


def matrix(rows: Sequence[Sequence[Expr]]) -> Expr:
    if len({len(row) for row in rows}) != 1:
        raise ShapeError("the rows of a matrix must have the same length")
    return array([entry for row in rows for entry in row], len(rows), len(rows[0]))


def _nested(op: str, args: Sequence[Expr]) -> Expr:
    middle = (len(args) + 1) // 2
    return node(op, _nested(op, args[:middle]), _nested(op, args[middle:])) if args[1:] else args[0]


def applied(op: str, *args: Expr) -> Expr:
    """An operator that is written as a function of plain values."""
    first, ranks = args[0] if args else num(0), [len(a.shape) for a in args if a.kind == "number"]
    if (op in _ON_ENTRIES or (op in ("min", "max") and args[1:])) and max(ranks, default=0) == 1:
        return on_entries(lambda *entries: applied(op, *entries), *args)
    if op in ("min", "max") and args:
        return _nested(op, args) if args[1:] else node("smallest" if op == "min" else "largest", first)
    if op == "diag" and args and not first.shape:
        return node("diag", array(args, len(args)))
    if op == "norm" and len(first.shape) == 2:
        raise ShapeError("the norm of a matrix is ambiguous; use fro(A), opnorm(A) or nuclear(A)")
    if op == "norm" and len(args) == 2:
        if infinity(args[1]) < 0 or ((p := rational(args[1])) is not None and p < 1):
            raise ShapeError("norm(v, p) needs p >= 1, or oo")
        named = "norm_inf" if infinity(args[1]) else _NORMS.get(integer(args[1]) or 0)
        return node(named, first) if named else node("norm_p", *args)
    if op == "log" and args[1:]:
        raise ShapeError("log is the natural logarithm; for another base write log(x)/log(b)")
    if op in _MATRIX_FORMS and len(first.shape) == 2:
        raise ShapeError(f"{op} takes a number; for a matrix use {_MATRIX_FORMS[op]}")
    if op in SIZED:
        caps.check_sizes(*(args * 2 if op in ("eye", "symmetric", "psd", "pd", "orthogonal") else args))
    return node(op, *args)


def scoped(name: str, roots: Sequence[Expr], stop: tuple[str, ...] = ()) -> list[Expr]:
    """The subexpressions in which this variable occurs free, not looking inside the ``stop`` operators."""
    found: dict[Expr, None] = {}
    stack = list(roots)
    while stack:
        e = stack.pop()
        if name in e.free and e not in found and e.op not in stop:
            found[e] = None
            bound, outside, inside = OPERATORS[e.op].split(e.args)
            stack += [*outside, *(n for v in bound for n in v.args)]
            stack += inside if all(v.value != name for v in bound) else ()
    return list(found)


def counts(name: str, bodies: Sequence[Expr], sequences: Sequence[str] = ()) -> bool:
    """Whether a variable stands where only an integer makes sense, other than under floor or ceiling."""
    places: list[Expr] = []
    for e in scoped(name, bodies):
        if e.op in SIZED:
            places += e.args
        elif e.op in ("sum", "product", "entry", "tabulate", "tabulate2", "recur"):
            span = {"tabulate": slice(1, 2), "tabulate2": slice(2, 4), "recur": slice(3, 5)}
            places += e.args[span.get(e.op, slice(1, 3))]
        elif e.op == "binomial_law":
            places.append(e.args[0])
        elif e.op in ("system", "term"):
            places += OPERATORS[e.op].split(e.args)[1][-2:]
        elif (e.op == "call" and e.args[0].value in sequences) or (e.op == "pow" and _negative(e.args[0])):
            places.append(e.args[1])
    return any(e.op == "var" and e.value == name for e in scoped(name, places, ("floor", "ceiling")))


def _negative(e: Expr) -> bool:
    if (value := rational(e)) is not None:
        return value < 0
    return e.op == "neg" and (e.args[0].op in ("pi", "exp", "sqrt") and not e.free)


def check_varies_alone(x: Expr, bodies: Sequence[Expr]) -> None:
    """Refuse to bind a variable that is the size of an array which stays fixed."""
    for e in scoped(x.value, bodies):
        if e.op in ("var", "fvar") and e.value != x.value and any(e.value in body.free for body in bodies):
            size, array = written(x.value), written(e.value)
            raise ShapeError(f"{size} is the size of {array}, so it cannot vary here; use another name")


def approach(op: str, x: Expr, point: Expr, bodies: Sequence[Expr], side: str, whole: bool) -> Expr:
    """A limit or a rate. Only at an infinite point can the variable be an integer, and it has no side."""
    check_varies_alone(x, bodies)
    if side not in ("", "+", "-"):
        raise ShapeError('the side of a limit is "+" or "-"')
    return node(op, x, point, *bodies, value=("", whole) if infinity(point) else (side, False))
