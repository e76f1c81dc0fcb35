"""The positive semidefinite square root is unique, and so turns with an orthogonal matrix."""

from theorems.lens.model import d, sizes
from verify import Claim
from verify.math import (
    PSD,
    Eq,
    Matrices,
    Orthogonal,
    matrix,
    sqrtm,
)

M, R, P = (matrix(name, d, d) for name in "MRP")


def unique_root() -> Claim:
    """A lemma by which a proof checks a square root that it has guessed."""
    forall = {d: sizes[d], M: Matrices(d, d), R: PSD(d)}
    return Claim("lens/root.lemma", forall=forall, assume=[Eq(M, R @ R)], show=Eq(sqrtm(M), R))


def rotated_root() -> Claim:
    """The same for a root that is given in another basis."""
    forall, root = {d: sizes[d], M: Matrices(d, d), R: PSD(d), P: Orthogonal(d)}, P @ R @ P.T
    return Claim(
        "lens/root.rotated-lemma",
        forall=forall,
        assume=[Eq(M, root @ root)],
        show=Eq(sqrtm(M), root),
        uses=[(unique_root(), {R: root})],
    )
