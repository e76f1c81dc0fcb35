"""Compiled polar factors for large batches of small matrices. `numerics.polar` loads them when needed."""

import numpy as np

from numerics.compiling import compiled

_LANES = 64  # matrices rotated in lockstep, so that the innermost loops use vector instructions
_MAX_SWEEPS = 40
_EPSILON = 2.0**-52
_NOISE = 1e-38  # a squared column norm far below rounding, once the largest entry is 1


@compiled()
def closed_form(G: np.ndarray, rtol: float, out: np.ndarray) -> None:
    """2×2 factors. G = p·R + q·F for a rotation R and a reflection F, and σ = p + q, |p − q|.

    At full rank the factor is whichever of R and F has more weight, and at rank one it is their mean.
    """
    for k in range(len(G)):
        a, b, c, d = G[k, 0, 0], G[k, 0, 1], G[k, 1, 0], G[k, 1, 1]
        size = abs(a) + abs(b) + abs(c) + abs(d)
        if not 1e-100 < size < 1e100:
            size = max(abs(a), abs(b), abs(c), abs(d))
            if a == b == c == d == 0:
                out[k] = 0
                continue
            a, b, c, d = a / size, b / size, c / size, d / size
        p, q = np.sqrt((a + d) ** 2 + (b - c) ** 2), np.sqrt((a - d) ** 2 + (b + c) ** 2)
        if abs(p - q) > rtol * (p + q):
            weight = 1 / max(p, q)
            rotation = weight * (p > q)
            reflection = weight - rotation
        else:
            rotation, reflection = 0.5 / p, 0.5 / q
        out[k, 0, 0] = rotation * (a + d) + reflection * (a - d)
        out[k, 0, 1] = rotation * (b - c) + reflection * (b + c)
        out[k, 1, 0] = rotation * (c - b) + reflection * (b + c)
        out[k, 1, 1] = rotation * (a + d) - reflection * (a - d)


@compiled()
def jacobi(G: np.ndarray, rtol: float, out: np.ndarray) -> None:
    """m×n factors, m ≥ n. One-sided Jacobi rotates the columns of G until GV = UΣ, never forming GᵀG."""
    count, m, n = G.shape
    W = np.empty((n, m + n, _LANES))  # W[j] is column j of GV above column j of V
    work = np.empty((5, _LANES))
    norms = np.empty((n, _LANES))
    finite = np.empty(_LANES, np.bool_)
    for start in range(0, count, _LANES):
        used = min(_LANES, count - start)
        W[:] = 0
        for l in range(used):
            size, check = 0.0, 0.0
            for i in range(m):
                for j in range(n):
                    size = max(size, abs(G[start + l, i, j]))
                    check += 0 * G[start + l, i, j]
            finite[l] = check == 0
            if finite[l] and size > 0:
                for j in range(n):
                    W[j, m + j, l] = 1
                    for i in range(m):
                        W[j, i, l] = G[start + l, i, j] / size
        for _ in range(_MAX_SWEEPS):
            rotations = 0
            for p in range(n):
                for q in range(p + 1, n):
                    rotations += _rotate(W, p, q, m, work)
            if rotations == 0:
                break
        norms[:] = 0
        top, total = work[0], work[1]
        top[:] = 0
        for j in range(n):
            for i in range(m):
                for l in range(_LANES):
                    norms[j, l] += W[j, i, l] ** 2
            for l in range(_LANES):
                top[l] = max(top[l], norms[j, l])
        for j in range(n):
            for l in range(_LANES):
                kept = norms[j, l] > max(rtol * rtol * top[l], _NOISE)
                norms[j, l] = 1 / np.sqrt(norms[j, l]) if kept else 0.0
        for i in range(m):
            for k in range(n):
                total[:] = 0
                for j in range(n):
                    for l in range(_LANES):
                        total[l] += W[j, i, l] * norms[j, l] * W[j, m + k, l]
                for l in range(used):
                    out[start + l, i, k] = total[l] if finite[l] else np.nan


@compiled(fastmath={"contract"})
def _rotate(W: np.ndarray, p: int, q: int, m: int, work: np.ndarray) -> int:
    """Make columns p and q orthogonal in every lane, and count the lanes that needed it."""
    lanes = W.shape[2]
    x, y = W[p], W[q]
    xx, yy, xy, cosine, sine = work[0], work[1], work[2], work[3], work[4]
    for l in range(lanes):
        xx[l] = yy[l] = xy[l] = 0
    for i in range(m):
        for l in range(lanes):
            u, v = x[i, l], y[i, l]
            xx[l] += u * u
            yy[l] += v * v
            xy[l] += u * v
    rotations = 0
    for l in range(lanes):
        needed = (xy[l] ** 2 > m * _EPSILON**2 * xx[l] * yy[l]) & (min(xx[l], yy[l]) > _NOISE)
        xy[l] = 2 * xy[l] if needed else 0.0
        rotations += needed
    if rotations == 0:
        return 0
    for l in range(lanes):
        gap = yy[l] - xx[l]
        side = abs(gap) + np.sqrt(gap * gap + xy[l] ** 2) + 1e-100
        scale = 1 / np.sqrt(side * side + xy[l] ** 2)
        cosine[l] = side * scale if xy[l] != 0 else 1.0
        sine[l] = xy[l] * scale if gap >= 0 else -xy[l] * scale
    for i in range(W.shape[1]):
        for l in range(lanes):
            u, v = x[i, l], y[i, l]
            x[i, l] = cosine[l] * u - sine[l] * v
            y[i, l] = sine[l] * u + cosine[l] * v
    return rotations
