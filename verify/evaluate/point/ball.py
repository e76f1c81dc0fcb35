"""Rigorous evaluation of finite formulas: exact rationals as far as they go, and Arb balls beyond.

Derivatives, integrals, continuous means, series and roots are refused here, and a sum is taken term by
term. ``analysis.arithmetic`` adds the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from types import MappingProxyType
from typing import Any, TypeAlias

from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from verify.evaluate.point import scalars, spectral
from verify.evaluate.point.interpreter import Array, Interpreter, Scope, array
from verify.evaluate.point.scalars import Scalar
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.rewrite import core
from verify.language.shapes import same_size
from verify.language.tree import Expr, eq, node

Point: TypeAlias = Mapping[str, Expr]
# Makes a ball arithmetic from its limit on `steps`.
Maker: TypeAlias = "Callable[..., BallArithmetic]"
NOWHERE: Point = MappingProxyType({})
PRECISIONS = (128, 512, 2048, 8192)
MAX_SPECTRAL_SIZE = 64


class Outcome(Enum):
    TRUE = "true"
    FALSE = "false"
    UNDEFINED = "undefined"
    UNKNOWN = "unknown"


@lru_cache(maxsize=5000)
def _literal(e: Expr) -> Any:
    """A rational, or an array of them that is written out."""
    return array(map(_literal, e.args), e.value) if e.shape else fmpq(e.value.numerator, e.value.denominator)


def to_flint(a: Array) -> fmpq_mat | arb_mat:
    exact = all(isinstance(x, fmpq) for x in a.flat)
    return (fmpq_mat if exact else arb_mat)(a.tolist())


def _factors(e: Expr) -> list[Expr]:
    """``e`` as a product of matrices, with transposes moved inward."""
    if e.op == "matmul" and all(len(a.shape) == 2 for a in e.args):
        return _factors(e.args[0]) + _factors(e.args[1])
    if e.op == "transpose":
        return [f.args[0] if f.op == "transpose" else f.T for f in reversed(_factors(e.args[0]))]
    return [e]


class BallArithmetic(Interpreter):
    """Encloses values at flint's current precision. ``rounded`` records whether any ball was needed."""

    rounded = False

    @staticmethod
    def rigorous(*, steps: int) -> BallArithmetic:
        """A new arithmetic that reaches as far as this one, and takes none of a subclass's liberties."""
        return BallArithmetic(steps=steps)

    def constant(self, value: Fraction) -> Scalar:
        return fmpq(*value.as_integer_ratio())

    def tidy(self, x: Scalar) -> Scalar:
        if type(x) is fmpq and x.height_bits() <= 128:  # short at any precision, and by far the commonest
            return x
        x = scalars.tidy(x)
        self.rounded = self.rounded or isinstance(x, arb)
        return x

    def _num(self, e: Expr, _: Scope) -> Scalar:
        return _literal(e)

    def _array(self, e: Expr, scope: Scope) -> Array:
        return _literal(e) if e.ops <= {"array", "num"} else self._strict(e, scope)

    def scalar(self, op: str, args: list[Scalar], datum: Any = None) -> Scalar:
        return scalars.apply(op, args, datum)

    def compare(self, op: str, a: Scalar, b: Scalar) -> bool | None:
        return scalars.compare(op, a, b)

    def whole(self, x: Scalar) -> int | None:
        return scalars.whole(x)

    def either(self, values: list[Scalar]) -> Scalar:
        hull = arb(values[0])
        for value in values[1:]:
            hull = hull.union(arb(value))
        return hull

    def spectral(self, op: str, args: list[Any]) -> Any:
        if max(args[0].shape) > MAX_SPECTRAL_SIZE:
            raise TooCostly(f"the limit of {MAX_SPECTRAL_SIZE} rows or columns for {op}")
        self.spend(args[0].size * len(args[0]))
        result = self._matrix_function(op, to_flint(args[0]), *args[1:])
        if isinstance(result, fmpq_mat | arb_mat):
            return array(result.entries(), (result.nrows(), result.ncols()))
        return array(result, (len(result),)) if isinstance(result, list) else result

    def _matrix_function(self, op: str, a: fmpq_mat | arb_mat, parameter: Any = None) -> Any:
        match op:
            case "det":
                return a.det()
            case "inv":
                return a.inv() if isinstance(a, fmpq_mat) else a.inv(nonstop=True)
            case "sqrtm":
                return spectral.psd_power(a)
            case "truncated_polar":
                return spectral.truncated_polar(a, parameter)
            case "mpow":
                k = self.whole(parameter)
                if k is None:
                    return spectral.psd_power(a, parameter)
                if abs(k) > 100_000:
                    raise TooCostly("the limit of 100000 on a matrix power")
                if isinstance(a, fmpq_mat):
                    bits = abs(k) * max(x.height_bits() for x in a.entries())
                    self.spend(min(bits, scalars.exact_bits()) * a.nrows() ** 2 // 200)
                    a = a if bits <= 2 * scalars.exact_bits() else arb_mat(a)
                return (a if k >= 0 else self._matrix_function("inv", a)) ** abs(k)
        return getattr(spectral, op)(a)

    # Balls cannot show that two entries are equal, so symmetry is read from the expression's form.

    def _eq(self, e: Expr, scope: Scope) -> bool | None:
        answer = super()._eq(e, scope)
        left, right = e.args
        if answer is None and right.op == "transpose" and right.args[0] is left:
            return True if self._symmetric_in_form(left, scope) else None
        return answer

    def _is_psd(self, e: Expr, scope: Scope) -> bool | None:
        answer = super()._is_psd(e, scope)
        return True if answer is None and self._psd_in_form(e.args[0], scope) else answer

    def _known_symmetric(self, a: Expr, scope: Scope) -> bool:
        return same_size(*a.shape) and self.value(eq(a, a.T), scope) is True

    def _symmetric_in_form(self, a: Expr, scope: Scope) -> bool:
        if a.op in ("sqrtm", "logm", "diag") or (a.op == "outer" and a.args[0] is a.args[1]):
            return True
        if a.op == "add" and _factors(a.args[0]) == _factors(a.args[1].T):
            return True
        if a.op in "add sub neg mul div abs sign inv pinv mpow expm polar transpose".split():  # noqa: SIM905
            return all(self._known_symmetric(part, scope) for part in a.args if part.shape)
        middle = self._middle(a, scope)
        return middle is not None and all(self._known_symmetric(part, scope) for part in middle)

    def _psd_in_form(self, a: Expr, scope: Scope) -> bool:
        def psd(part: Expr) -> bool:
            return self.value(node("is_psd", part), scope) is True

        if a.op == "sqrtm":
            return True
        if a.op in ("add", "inv", "pinv", "mpow"):
            return all(psd(part) for part in a.args if part.shape)
        middle = self._middle(a, scope)
        return middle is not None and all(map(psd, middle))

    def _middle(self, a: Expr, scope: Scope) -> list[Expr] | None:
        """For a product of the form B M Bᵀ, [M]; for B Bᵀ, []; and otherwise None."""
        factors = _factors(a)
        half = len(factors) // 2
        mirrored = all(
            _factors(left.T) == [right] or (left is right and self._known_symmetric(left, scope))
            for left, right in zip(factors[:half], reversed(factors), strict=False)
        )
        return factors[half : len(factors) - half] if half and mirrored else None

    def scope(self, point: Point) -> Scope:
        """A scope in which variables have the values of closed expressions."""
        closed = Scope({})
        return Scope({name: self.value(core(e), closed) for name, e in point.items() if e.kind == "number"})

    def outcome(self, condition: Expr, point: Point = NOWHERE) -> Outcome:
        """The truth of a core condition at this precision. Raises ``TooCostly`` if none would do."""
        try:
            answer = self.value(condition, self.scope(point))
        except Undefined:
            return Outcome.UNDEFINED
        except TooCostly:
            raise
        except Undecided:
            return Outcome.UNKNOWN
        return Outcome.UNKNOWN if answer is None else Outcome.TRUE if answer else Outcome.FALSE


def settle(
    condition: Expr,
    point: Point = NOWHERE,
    *,
    precisions: Sequence[int] = PRECISIONS,
    steps: int = 3_000_000,
    kind: Maker = BallArithmetic,
) -> tuple[Outcome, bool]:
    """The truth of a core condition at a point, and whether balls were needed.

    The precision, in bits, rises until it is known.
    """
    for bits in precisions:
        arithmetic = kind(steps=steps)
        try:
            with ctx.workprec(bits):
                outcome = arithmetic.outcome(condition, point)
        except TooCostly:
            break
        if outcome is not Outcome.UNKNOWN:
            return outcome, arithmetic.rounded
        steps = arithmetic.steps
    return Outcome.UNKNOWN, True


def decide(condition: Expr, point: Point = NOWHERE, **options: Any) -> Outcome:
    """As :func:`settle`, but only the truth."""
    return settle(condition, point, **options)[0]


def enclose(
    e: Expr,
    point: Point = NOWHERE,
    *,
    precision: int = 256,
    steps: int = 3_000_000,
    kind: Maker = BallArithmetic,
) -> Any:
    """The value of a core expression: a rational, a ball or an array of them.

    Raises ``Undefined`` or ``Undecided``.
    """
    arithmetic = kind(steps=steps)
    with ctx.workprec(precision):
        return arithmetic.value(e, arithmetic.scope(point))
