"""The sign commutes with a signed permutation (Remark 11), since each row picks out one entry."""

from theorems.lens.model import d, m, sizes
from verify import Claim
from verify.math import (
    Abs,
    Eq,
    Exists,
    ForAll,
    Held,
    Integer,
    Matrices,
    Orthogonal,
    Unit,
    Vectors,
    dot,
    eye,
    indicator,
    matrix,
    sign,
    symbols,
    tabulate,
    vector,
)

i, j, k = symbols("i j k")
P, G, u, v = matrix("P", d, d), matrix("G", d, m), vector("u", d), vector("v", d)
rows, columns = Integer.closed(0, d - 1), Integer.closed(0, m - 1)


def is_sign(x: Held) -> Held:
    return Eq(x, 0) | Eq(Abs(x), 1)


def signed_permutation(P: Held) -> Held:
    """For an orthogonal P, whose rows and columns have length 1, this leaves exactly one ±1 in each."""
    return ForAll(i, rows, ForAll(j, rows, is_sign(P[i, j])))


def along_one_row() -> Claim:
    vectors, full = {d: sizes[d], u: Unit(d), v: Vectors(d)}, Eq(Abs(u[k]), 1)
    axis = u[k] * tabulate(lambda j: indicator(Eq(j, k)), d)
    picks = Claim(
        "lens/remark-11.picks",
        forall={**vectors, k: rows},
        assume=[full],
        show=Eq(dot(u, v), u[k] * v[k]),
        hints=[Eq(dot(u - axis, u - axis), 0), Eq(u, axis), Eq(dot(u, v), dot(axis, v))],
    )
    commutes, signs = Eq(sign(dot(u, v)), dot(u, sign(v))), ForAll(j, rows, is_sign(u[j]))
    on_an_axis = Claim(
        "lens/remark-11.axis",
        forall={**vectors, k: rows},
        assume=[full],
        show=commutes,
        uses=[picks, (picks, {v: sign(v)})],
    )
    some_axis = Claim(
        "lens/remark-11.some-axis",
        forall={d: sizes[d], u: Vectors(d)},
        assume=[signs],
        show=Exists(k, rows, full) | Eq(u, 0),
    )
    return Claim(
        "lens/remark-11.row",
        forall=vectors,
        assume=[signs],
        show=commutes,
        uses=[some_axis, (on_an_axis, {k: ...})],
    )


def sign_commutes() -> Claim:
    unit_rows = Claim(
        "lens/remark-11.unit-rows",
        forall={d: sizes[d], P: Orthogonal(d), i: rows},
        show=Eq(dot(P[i], P[i]), 1),
        hints=[Eq(P @ P.T, eye(d))],
    )
    matrices = {**sizes, P: Orthogonal(d), G: Matrices(d, m)}
    same_entry = Eq(sign(P @ G)[i, j], (P @ sign(G))[i, j])
    one_entry = Claim(
        "lens/remark-11.entry",
        forall={**matrices, i: rows, j: columns},
        assume=[signed_permutation(P)],
        show=same_entry,
        uses=[unit_rows, (along_one_row(), {u: P[i], v: G.T[j]})],
    )
    return Claim(
        "lens/remark-11.if",
        forall=matrices,
        assume=[signed_permutation(P)],
        show=Eq(P @ sign(G), sign(P @ G)),
        uses=[(one_entry, {i: ..., j: ...})],
        hints=[ForAll(i, rows, ForAll(j, columns, same_entry))],
    )
