"""Neither the conditioning of XXᵀ nor the progress moves one way under PolarGD (Remarks 34 and 35).

H is the 3 × 3 identity, and X is any matrix with three rows and the given singular values.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from theorems.lens.lemmas.roots import M, P, R, rotated_root
from theorems.lens.model import PolarGD, d, m, sizes
from theorems.lens.model.frames import frame, with_values
from verify import Claim
from verify.math import (
    PD,
    And,
    Eq,
    Held,
    Matrices,
    Matrix,
    Orthogonal,
    Rational,
    Real,
    cond,
    diag,
    eye,
    matrix,
    sqrtm,
    symbols,
    trace,
)

Values: TypeAlias = Sequence[int | Fraction]
Use: TypeAlias = tuple[Claim, dict[Held, Any]]

mu, p, kappa = symbols("mu p kappa")
W, A, B, Y = matrix("W", d, d), matrix("A", d, d), matrix("B", d, d), matrix("Y", d, m)
U, X = matrix("U", 3, 3), matrix("X", 3, m)
first = PolarGD(eye(3), X)
second = PolarGD(eye(3), first.next, "X^+")


def step_from_the_root() -> Claim:
    """One step with H = I from a Y with the singular values of A. B stands for |A − μI|."""
    step, gap = PolarGD(eye(d), Y), A - mu * eye(d)
    return Claim(
        "lens/remark-34.lemma",
        forall={**sizes, W: Orthogonal(d), A: PD(d), B: PD(d), Y: Matrices(d, m), mu: Real, p: Real},
        assume=[
            Eq(sqrtm(Y @ Y.T), W @ A @ W.T),
            Eq(mu, trace(A) / d),
            Eq(p, trace(A) ** 2 / (d * trace(A @ A))),
            Eq(B @ B, gap @ gap),
        ],
        show=And(
            Eq(step.size, mu), Eq(step.progress, p), Eq(step.next @ step.next.T, W @ B @ W.T @ (W @ B @ W.T))
        ),
        hints=[Eq(step.size, mu)],
    )


def conditioning_from_the_root() -> Claim:
    return Claim(
        "lens/remark-34.condition-lemma",
        forall={**sizes, W: Orthogonal(d), A: PD(d), Y: Matrices(d, m), kappa: Real},
        assume=[Eq(sqrtm(Y @ Y.T), W @ A @ W.T), Eq(kappa, cond(A) ** 2)],
        show=Eq(cond(Y @ Y.T), kappa),
    )


def spectrum(values: Values) -> Held:
    return diag(Matrix([Rational(x.numerator, x.denominator) for x in values]))


def has_values(Z: Held, values: Values) -> Held:
    return Eq(sqrtm(Z @ Z.T), U @ spectrum(values) @ U.T)


def step_at(Z: Held, values: Values) -> Use:
    mean = Fraction(sum(values), 3)
    progress = 3 * mean**2 / sum(x**2 for x in values)
    shifted = spectrum([abs(x - mean) for x in values])
    return step_from_the_root(), {d: 3, W: U, Y: Z, A: spectrum(values), B: shifted, mu: mean, p: progress}


def conditioning_at(Z: Held, values: Values, number: int) -> Use:
    return conditioning_from_the_root(), {d: 3, W: U, Y: Z, A: spectrum(values), kappa: number}


def example(id: str, before: Sequence[int], after: Values, show: Held, uses: list[Use], **text: Any) -> Claim:
    """The first step takes the singular values from ``before`` to ``after``, and ``show`` holds."""
    left = [1, 2, 2]
    next_root = rotated_root(), {d: 3, M: first.next @ first.next.T, P: U, R: spectrum(after)}
    return Claim(
        id,
        forall={m: sizes[m], U: Orthogonal(3), X: Matrices(3, m)},
        assume=[has_values(X, before)],
        show=has_values(first.next, after) & show,
        cites=["lens/corollary-33"],
        uses=[step_at(X, before), next_root, *uses],
        at=[
            {m: len(right), U: frame(left, 3), X: with_values(left, before, right)}
            for right in ([2, 1, 3], [1, 1, 2, 3])
        ],
        expect="proved",
        **text,
    )


spread = [Fraction(5, 3), Fraction(1, 3), Fraction(4, 3)]

conditioning_can_worsen = example(
    "lens/remark-34",
    [4, 2, 1],
    spread,
    And(Eq(first.size, Rational(7, 3)), Eq(cond(X @ X.T), 16), Eq(cond(first.next @ first.next.T), 25)),
    [conditioning_at(X, [4, 2, 1], 16), conditioning_at(first.next, spread, 25)],
    title="One step can raise the condition number of XXᵀ, from 16 to 25",
    source="Remark 34",
)

thirds = [Fraction(1, 3), Fraction(1, 3), Fraction(2, 3)]

progress_can_fall = example(
    "lens/remark-35.a",
    [3, 3, 2],
    thirds,
    Eq(first.progress, Rational(32, 33)) & Eq(second.progress, Rational(8, 9)),
    [step_at(first.next, thirds)],
    title="The progress can fall from one step to the next, from 32/33 to 8/9",
    source="Remark 35",
)

progress_can_rise = example(
    "lens/remark-35.b",
    [4, 1, 1],
    [2, 1, 1],
    Eq(first.progress, Rational(2, 3)) & Eq(second.progress, Rational(8, 9)),
    [step_at(first.next, [2, 1, 1])],
    title="The progress can rise from one step to the next, from 2/3 to 8/9",
    source="Remark 35",
)
