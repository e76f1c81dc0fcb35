"""The call of Clarabel, which both the provers and the search make."""

from __future__ import annotations

from collections.abc import Sequence
from math import sqrt
from typing import Any

import numpy as np


def solved(objective: np.ndarray, matrix: Any, b: np.ndarray, cones: Sequence[Any]) -> Any:
    """Clarabel's answer to: minimise the objective over x, where b - matrix x lies in the cones."""
    import clarabel
    from scipy import sparse

    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.chordal_decomposition_enable = False, 1, False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-10
    settings.max_iter = 60
    nothing = sparse.csc_matrix((len(objective), len(objective)))
    return clarabel.DefaultSolver(nothing, objective, matrix, b, cones, settings).solve()


def unpacked(triangle: np.ndarray, size: int) -> np.ndarray:
    """The symmetric matrix whose scaled upper triangle, by columns, begins this vector."""
    found = np.zeros((size, size))
    found[np.tril_indices(size)] = triangle[: size * (size + 1) // 2] / sqrt(2)
    found += found.T
    found[np.diag_indices(size)] /= sqrt(2)
    return found
