"""CPU time to certify each bundled schedule, beside sampling it: `python benchmarks/schedule.py`."""

import time
import timeit
from functools import partial

import numpy as np

from numerics.schedules import Schedule, certify_schedule, named_schedules

TARGET_MILLISECONDS = 50


def sampled_minimum(schedule: Schedule) -> float:
    """What a grid of 100,000 inputs suggests, with no guarantee."""
    x = np.geomspace(0.001, 1, 100_000) / float(schedule.divisor)
    for step in schedule.steps:
        a, b, c = map(float, step)
        x = x * (a + x * x * (b + c * x * x))
    return x.min()


def main() -> None:
    for name, schedule in named_schedules().items():
        certify, sample = partial(certify_schedule, name, lower="0.001"), partial(sampled_minimum, schedule)
        ours, grid = (
            1000 * min(timeit.repeat(work, timer=time.process_time, number=1)) for work in (certify, sample)
        )
        print(f"{name}: {ours:.1f} ms (target {TARGET_MILLISECONDS}), {ours / grid:.1f}× the time of a grid")


if __name__ == "__main__":
    main()
