"""Compiled simulation of the scaled recursion (see `scaling`), with paths in lockstep.

A chunk of paths lives in one flat array, a row for each field and a lane for each path. Paths advance a
block of steps at a time. With few distinct inputs, all lanes first sprint through the block in a loop
without branches, which compiles to vector instructions. A lane that crossed one of its bounds on the way
is put back and walks the same draws one by one, to stop at the exact step. With more inputs, or past
the maximal curvature, every lane walks. y is a mantissa and an integer exponent, so it neither
underflows nor lingers among the slow subnormal numbers.

Every path has its own xoshiro256+ stream, fixed by the seed and the path's number, and chunks have a
fixed size. The results therefore do not depend on the number of threads. The step itself is
`recursion.update`. All other compiled code is in this file, whose changes numba's cache notices.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from joblib import cpu_count
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from numerics.compiling import compiled
from numerics.errors import InputError
from numerics.spikes.recursion import update
from numerics.spikes.sampling import Sampler
from numerics.spikes.scaling import LARGEST_HEIGHT, Floats

LANES = 128
_ROW = LANES + 8  # Rows a power of two apart would compete for the same cache lines.
_FEW = 4  # Up to this many inputs, a draw is a few comparisons and needs no look-up.
_FIELDS = 23
_RANDOM, _THRESHOLDS, _RATIOS = 0, 4 * _ROW, 8 * _ROW  # Four rows each; the last two hold the cell's law.
_MANTISSA, _EXPONENT, _DROP, _TIME, _LOG_WEIGHT, _PEAK = range(12 * _ROW, 18 * _ROW, _ROW)
_UPPER, _LOWER, _MAX_DROP, _PATH, _CELL = range(18 * _ROW, _FIELDS * _ROW, _ROW)
# A sprint works on copies, which are kept only if the lane stayed within its bounds.
_NEW_RANDOM = _FIELDS * _ROW
_NEW_MANTISSA, _NEW_DROP, _NEW_LOG_WEIGHT, _SCALE, _MOST, _LEAST = range(27 * _ROW, 33 * _ROW, _ROW)
_SIZE = 33 * _ROW

_ONE = 1023 << 52
_SIGN_AND_FRACTION = ~(2047 << 52)
_ZERO_EXPONENT = -(1 << 40)
_CEILING = 2.0 * LARGEST_HEIGHT
_LOG_2 = math.log(2)
_TIE = 2e-12  # Within this relative distance, rounding may hide on which side of a level y² is.

# Reference counting would keep the inner loop from being vectorised, and nothing here allocates.
_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}
_entry = compiled(nogil=True, calls=[update], **_OPTIONS)
_INTERNAL: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
_shared = compiled(calls=[update], **_INTERNAL)
# LLVM inlines these. numba's own inlining would analyse each copy again, which takes seconds.
_inlined = njit(forceinline=True, error_model="numpy", **_INTERNAL)
_update = _inlined(update)


@intrinsic
def _bits(_context: Any, _value: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.int64))

    return types.int64(types.float64), emit


@intrinsic
def _float(_context: Any, _value: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.float64))

    return types.float64(types.int64), emit


@intrinsic
def _select(_context: Any, _condition: Any, _x: Any, _y: Any) -> Any:
    """x if the condition holds and else y, as one instruction and never a branch."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.select(*arguments)

    return types.float64(types.boolean, types.float64, types.float64), emit


def _extremum(name: str) -> Any:
    """max or min as one instruction. The built-in ones compile to masked stores, which are slow."""

    def typed(_context: Any, _x: Any, _y: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            double = arguments[0].type
            function = builder.module.declare_intrinsic(name, [double], ir.FunctionType(double, [double] * 2))
            return builder.call(function, arguments, fastmath=("nnan", "nsz"))

        return types.float64(types.float64, types.float64), emit

    return intrinsic(typed)


bits: Any = _bits
from_bits: Any = _float
_either: Any = _select
_larger, _smaller = _extremum("llvm.maxnum"), _extremum("llvm.minnum")


@_inlined
def _draw(s: Floats, at: int) -> Any:
    """The next integer below 2⁵² of the stream whose first word is s[at]: the top 52 bits of xoshiro256+."""
    a, b, c, d = bits(s[at]), bits(s[at + _ROW]), bits(s[at + 2 * _ROW]), bits(s[at + 3 * _ROW])
    word = a + d
    c ^= a
    d ^= b
    s[at] = from_bits(a ^ d)
    s[at + _ROW] = from_bits(b ^ c)
    s[at + 2 * _ROW] = from_bits(c ^ (b << 17))
    s[at + 3 * _ROW] = from_bits((d << 45) | np.int64(np.uint64(d) >> np.uint64(19)))
    return np.int64(np.uint64(word) >> np.uint64(12))


@_inlined
def _uniform(s: Floats, at: int) -> float:
    return from_bits(_draw(s, at) | _ONE) - 1.0


@_inlined
def _square(mantissa: float, exponent: int) -> float:
    """y², held at about 1e-271 from below, which is far under any start or level."""
    y = from_bits(bits(mantissa) + (min(max(exponent, -450), 450) << 52))
    return y * y


@_inlined
def _height(s: Floats, j: int) -> float:
    return _square(s[_MANTISSA + j], bits(s[_EXPONENT + j]))


@_inlined
def _split(value: float) -> tuple[float, int]:
    """A mantissa of size in [1, 2), and the exponent."""
    word = bits(value)
    exponent = _ZERO_EXPONENT if value == 0.0 else ((word >> 52) & 2047) - 1023
    return from_bits((word & _SIGN_AND_FRACTION) | _ONE), exponent


@_inlined
def _pick(values: Any, past0: bool, past1: bool, past2: bool) -> float:
    """The value after the last threshold that was passed."""
    return _either(past1, _either(past2, values[3], values[2]), _either(past0, values[1], values[0]))


@_inlined
def _sprint_step(s: Floats, j: int, r: Any, c: Any, tilted: bool) -> None:
    x = _draw(s, _NEW_RANDOM + j)
    past0 = x > bits(s[_THRESHOLDS + j])
    past1 = x > bits(s[_THRESHOLDS + _ROW + j])
    past2 = x > bits(s[_THRESHOLDS + 2 * _ROW + j])
    if tilted:
        w = (s[_RATIOS + j], s[_RATIOS + _ROW + j], s[_RATIOS + 2 * _ROW + j], s[_RATIOS + 3 * _ROW + j])
        s[_NEW_LOG_WEIGHT + j] += _pick(w, past0, past1, past2)
    mantissa, d = s[_NEW_MANTISSA + j], s[_NEW_DROP + j]
    square = mantissa * mantissa
    drawn_r, drawn_c = _pick(r, past0, past1, past2), _pick(c, past0, past1, past2)
    factor, fall = _update(drawn_r, drawn_c + drawn_r * d, square * s[_SCALE + j])
    s[_NEW_MANTISSA + j], s[_NEW_DROP + j] = mantissa * factor, d + fall
    s[_MOST + j] = _larger(s[_MOST + j], square)
    s[_LEAST + j] = _smaller(s[_LEAST + j], square)


@_shared
def _sprint(s: Floats, live: int, steps: int, law: Sampler) -> None:
    last = len(law.r) - 1
    r = (law.r[0], law.r[min(1, last)], law.r[min(2, last)], law.r[last])
    c = (law.c[0], law.c[min(1, last)], law.c[min(2, last)], law.c[last])
    for j in range(live):
        for k in range(4):
            s[_NEW_RANDOM + k * _ROW + j] = s[_RANDOM + k * _ROW + j]
        s[_NEW_MANTISSA + j], s[_NEW_DROP + j] = s[_MANTISSA + j], s[_DROP + j]
        s[_NEW_LOG_WEIGHT + j] = s[_LOG_WEIGHT + j]
        exponent = bits(s[_EXPONENT + j])
        s[_SCALE + j] = _square(1.0, exponent) if exponent > -400 else 0.0
        s[_MOST + j], s[_LEAST + j] = 0.0, 4.0
    # Two steps a pass halve the loads and stores. Only the true law has a single cell, and no weights.
    for _ in range(steps // 2):
        if len(law.edges) > 1:
            for j in range(live):
                _sprint_step(s, j, r, c, True)
                _sprint_step(s, j, r, c, True)
        else:
            for j in range(live):
                _sprint_step(s, j, r, c, False)
                _sprint_step(s, j, r, c, False)


@_inlined
def _keep_sprint(s: Floats, j: int, steps: int, horizon: float) -> bool:
    """Adopt the lane's sprint if it stayed within its bounds and within the range of floats."""
    square, scale = s[_NEW_MANTISSA + j] ** 2, s[_SCALE + j]
    most, least = max(s[_MOST + j], square), min(s[_LEAST + j], square)
    # A path too low to have a scale ignored its nonlinear terms, and must have stayed negligible.
    representable = math.isfinite(square) and least > 1e-280 and (scale > 0 or most < 1e35)
    inside = most * scale < s[_UPPER + j] and (s[_LOWER + j] == 0 or least * scale > s[_LOWER + j])
    if not (
        representable and inside and s[_NEW_DROP + j] <= s[_MAX_DROP + j] and s[_TIME + j] + steps <= horizon
    ):
        return False
    for k in range(4):
        s[_RANDOM + k * _ROW + j] = s[_NEW_RANDOM + k * _ROW + j]
    s[_MANTISSA + j], shift = _split(s[_NEW_MANTISSA + j])
    s[_EXPONENT + j] = from_bits(bits(s[_EXPONENT + j]) + shift)
    s[_DROP + j], s[_LOG_WEIGHT + j] = s[_NEW_DROP + j], s[_NEW_LOG_WEIGHT + j]
    s[_PEAK + j] = max(s[_PEAK + j], most * scale)
    s[_TIME + j] += steps
    return True


@_inlined
def _first_above(values: Floats, low: int, high: int, x: float) -> int:
    """The first index in [low, high) whose value exceeds x, or else high − 1."""
    count = high - low
    while count > 1:
        half = count >> 1
        low += half * (values[low + half - 1] <= x)
        count -= half
    return low


@_shared
def _advance(s: Floats, live: int, steps: int, law: Sampler, sharpness: float, horizon: float) -> None:
    """Move each lane by up to `steps` steps, or to the first state outside its bounds."""
    r, c, below, starts = law.r, law.c, law.mass_below, law.group_starts
    groups = len(starts) - 1
    # Up to the maximal curvature the drop only grows, so its last value tells whether it passed a bound.
    sprinted = len(r) <= _FEW and sharpness <= 4 and steps > 1
    if sprinted:
        steps -= steps % 2
        _sprint(s, live, steps, law)
    for j in range(live):
        if sprinted and _keep_sprint(s, j, steps, horizon):
            continue
        cell = int(s[_CELL + j])
        cumulative = law.cumulative[cell]
        mantissa, exponent, d = s[_MANTISSA + j], bits(s[_EXPONENT + j]), s[_DROP + j]
        for _ in range(int(min(steps, horizon - s[_TIME + j]))):
            u = _square(mantissa, exponent)
            if not (s[_LOWER + j] < u < s[_UPPER + j] and d <= s[_MAX_DROP + j]):
                break
            group = _first_above(cumulative, 0, groups, _uniform(s, _RANDOM + j))
            i, end = starts[group], starts[group + 1]
            if end > i + 1:
                x = below[i] + _uniform(s, _RANDOM + j) * (below[end] - below[i])
                i = _first_above(below, i + 1, end + 1, x) - 1
            factor, fall = _update(r[i], c[i] + r[i] * d, u)
            d += fall
            mantissa, shift = _split(mantissa * factor)
            exponent = max(exponent + shift, _ZERO_EXPONENT)
            s[_LOG_WEIGHT + j] += law.log_ratio[cell, group]
            s[_PEAK + j] = max(s[_PEAK + j], u)
            s[_TIME + j] += 1
        s[_MANTISSA + j], s[_EXPONENT + j], s[_DROP + j] = mantissa, from_bits(exponent), d


@_shared
def _enter_cell(s: Floats, j: int, law: Sampler) -> None:
    """Give the lane the law for its drop, until it leaves that cell."""
    cell = _first_above(law.edges, 0, len(law.edges), s[_DROP + j])
    s[_MAX_DROP + j] = law.edges[cell]
    s[_CELL + j] = cell
    last = law.cumulative.shape[1] - 1
    for k in range(_FEW):
        # The last draw that lies below the threshold, so that a sprint need not make floats of its draws.
        below = math.ceil(min(law.cumulative[cell, min(k, last)], 1.0) * 2.0**52) - 1
        s[_THRESHOLDS + k * _ROW + j] = from_bits(below)
        s[_RATIOS + k * _ROW + j] = law.log_ratio[cell, min(k, last)]


@_shared
def _begin(s: Floats, count: int, key: int, first_path: int, y: float, law: Sampler) -> None:
    for k in range(_FIELDS * _ROW):
        s[k] = 0.0
    for j in range(count):
        for k in range(4):  # SplitMix64, at a position that belongs to this path alone.
            z = np.uint64(key) + np.uint64(4 * (first_path + j) + k) * np.uint64(0x9E3779B97F4A7C15)
            z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            s[_RANDOM + k * _ROW + j] = from_bits(np.int64(z ^ (z >> np.uint64(31))))
        s[_MANTISSA + j], exponent = _split(y)
        s[_EXPONENT + j] = from_bits(exponent)
        s[_PATH + j] = j
        _enter_cell(s, j, law)


@_inlined
def _retire(s: Floats, j: int, live: int) -> int:
    """Overwrite a finished lane with the last live one."""
    for field in range(_FIELDS if j < live - 1 else 0):
        s[field * _ROW + j] = s[field * _ROW + live - 1]
    return live - 1


@_inlined
def _log_size(s: Floats, j: int) -> float:
    """log |y|."""
    exponent = bits(s[_EXPONENT + j])
    return math.log(abs(s[_MANTISSA + j])) + exponent * _LOG_2 if exponent > _ZERO_EXPONENT // 2 else -np.inf


def highest_record(sharpness: Any) -> Any:
    """A bound on every new record of y² once ηλs⋆² is at most `sharpness` ≤ 4.

    The kernel then never grows, and since y² ≤ (ηλs⋆²)²/4 no factor exceeds +1. So a record needs a
    factor below −1, that is v = r²y² < x − 2 with x = ηλs², and it equals v (x − 1 − v)² / r². This is
    largest for the largest input, at v = (x − 1)/3 if that is allowed and at v = x − 2 if not.
    """
    return sharpness - 2 if 2 * sharpness < 5 else 4 * (sharpness - 1) ** 3 / 27


_highest_record = _inlined(highest_record)


@_entry
def hit_chunk(
    s: Floats,
    first: int,
    live: int,
    key: int,
    first_path: int,
    out: Floats,
    law: Sampler,
    sharpness: float,
    y: float,
    goal: float,
    horizon: float,
) -> None:
    """Run paths until y² reaches `goal` or cannot.

    A row of `out` gets the log-weight of a sure hit (−∞ for none), that of a hit which cannot be ruled
    out (a tie, or a path cut at the horizon), and the number of steps.
    """
    _begin(s, live, key, first_path + first, y, law)
    for j in range(live):
        s[_UPPER + j] = goal * (1 - _TIE)
        out[first + j, 0] = out[first + j, 1] = -np.inf
    summit = 0.5 * math.log(min(goal, 1.0))
    hopeless = law.exponents[int(s[_CELL])] * min(math.log(abs(y)) - summit, 0.0) - 12.0
    age = 0
    while live:
        block = min(8 + age // 16, 256)
        age += block
        _advance(s, live, block, law, sharpness, horizon)
        for j in range(live - 1, -1, -1):
            path, u, log_weight = first + int(s[_PATH + j]), _height(s, j), s[_LOG_WEIGHT + j]
            now = sharpness - s[_DROP + j]
            done = u >= goal * (1 + _TIE)
            if done:
                out[path, 0] = log_weight
            if (u >= s[_UPPER + j] or s[_TIME + j] >= horizon) and out[path, 1] == -np.inf:
                out[path, 1] = log_weight
                s[_UPPER + j] = goal * (1 + _TIE)
            done |= s[_TIME + j] >= horizon or not math.isfinite(now) or _log_size(s, j) == -np.inf
            done |= now <= 4 and _highest_record(now + 1e-14) < goal
            if not done:
                if s[_DROP + j] > s[_MAX_DROP + j] or sharpness > 4:
                    _enter_cell(s, j, law)
                # Russian roulette: half of the paths with poor prospects stop and the others count
                # double. This keeps the mean, however wrong the guess of the prospects is.
                if (
                    log_weight + law.exponents[int(s[_CELL + j])] * min(_log_size(s, j) - summit, 0.0)
                    < hopeless
                ):
                    done = _uniform(s, _RANDOM + j) < 0.5
                    s[_LOG_WEIGHT + j] += _LOG_2
            if done:
                out[path, 2] = s[_TIME + j]
                live = _retire(s, j, live)


@_inlined
def _record(out: Floats, path: int, event: int, s: Floats, j: int) -> None:
    out[event, 0, path] = s[_TIME + j]
    out[event, 1, path] = _log_size(s, j)
    out[event, 2, path] = 1.0 if s[_MANTISSA + j] > 0 else -1.0
    out[event, 3, path] = s[_DROP + j]
    out[event, 4, path] = max(s[_PEAK + j], _height(s, j))


@_entry
def passage_chunk(
    s: Floats,
    first: int,
    live: int,
    key: int,
    first_path: int,
    out: Floats,
    law: Sampler,
    sharpness: float,
    y: float,
    levels: tuple[float, float, float],
    horizon: float,
    lower_waits: bool,
    needed: int,
) -> None:
    """Record the first times at which y² ≥, y² ≤ and d > their `levels`, and the end of each path.

    `out[event, :, path]` arrives with the time ∞, and gets it, log |y|, the sign of y, d and the peak of y².
    A path ends after `needed` of the three events, at the horizon, or when it diverges.
    """
    _begin(s, live, key, first_path + first, y, law)
    upper, lower, max_drop = levels
    # A sprint is wasted if the mantissa leaves the range of floats, so fast decay gets short blocks.
    decay = 0.0
    for i in range(min(len(law.c), _FEW)):
        decay += (law.mass_below[i + 1] - law.mass_below[i]) * abs(math.log(max(abs(law.c[i]), 1e-100)))
    block = min(max(150 / (decay + 1e-9), 8), 256)
    while live:
        earliest = horizon
        for j in range(live - 1, -1, -1):
            earliest = min(earliest, s[_TIME + j])
            path, u = first + int(s[_PATH + j]), _height(s, j)
            rose, fell = out[0, 0, path] < np.inf, out[1, 0, path] < np.inf
            flattened = out[2, 0, path] < np.inf
            if not rose and u >= upper:
                rose = True
                _record(out, path, 0, s, j)
            watching = rose or not lower_waits
            if watching and not fell and u <= lower:
                fell = True
                _record(out, path, 1, s, j)
            if not flattened and s[_DROP + j] > max_drop:
                flattened = True
                _record(out, path, 2, s, j)
            s[_UPPER + j] = _CEILING if rose else min(upper, _CEILING)
            s[_LOWER + j] = lower if watching and not fell else 0.0
            s[_MAX_DROP + j] = np.inf if flattened else max_drop
            diverged = u >= _CEILING or not math.isfinite(s[_DROP + j])
            if diverged or s[_TIME + j] >= horizon or int(rose) + int(fell) + int(flattened) >= needed:
                _record(out, path, 3, s, j)
                live = _retire(s, j, live)
        _advance(s, live, int(min(horizon - earliest, block)), law, sharpness, horizon)


def _aligned(size: int) -> Floats:
    """Zeros that begin a cache line, as each row then does. A vector across two lines costs two accesses."""
    room = np.zeros(size + 8)
    return room[-room.ctypes.data % 64 // 8 :][:size]


def run_chunks(
    kernel: Callable[..., None], paths: int, *arguments: Any, seed: int, first_path: int, threads: int | None
) -> None:
    """Run the kernel on each chunk. The pool lasts for one call, so a forked process inherits none."""
    if seed < 0:
        raise InputError(f"seed is {seed}; it must be zero or more")
    if threads is not None and threads < 1:
        raise InputError(f"threads is {threads}; it must be at least 1")
    key = int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]) >> 1
    starts = range(0, paths, LANES)
    workers = min(threads or cpu_count(), len(starts))

    def work(worker: int) -> None:
        lanes = _aligned(_SIZE)
        for start in starts[worker::workers]:
            kernel(lanes, start, min(LANES, paths - start), key, first_path, *arguments)

    if workers == 1:
        work(0)
        return
    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(work, range(workers)))
