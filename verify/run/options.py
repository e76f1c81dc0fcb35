"""How hard to work on each claim."""

from __future__ import annotations

import math
from dataclasses import dataclass

from numerics.errors import InputError

DEFAULT_BUDGET = 60.0
THOROUGH_BUDGET = 1800.0


@dataclass(frozen=True)
class Options:
    """``budget`` is the processor time after which a claim's worker is killed. It changes nothing else."""

    budget: float | None = None
    seed: int = 0
    effort: str = "quick"
    prove: bool = True
    plots: bool = False

    def __post_init__(self) -> None:
        if self.budget is not None and not 0 < self.budget < math.inf:
            raise InputError(f"the budget is a positive number of seconds, not {self.budget}")
        if self.seed < 0:
            raise InputError(f"the seed is a nonnegative integer, not {self.seed}")
        if self.effort not in ("quick", "thorough"):
            raise InputError(f"the effort is quick or thorough, not {self.effort!r}")

    @property
    def thorough(self) -> bool:
        return self.effort == "thorough"

    @property
    def seconds(self) -> float:
        return self.budget or (THOROUGH_BUDGET if self.thorough else DEFAULT_BUDGET)
