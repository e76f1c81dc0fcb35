"""The Cramér exponent exists, and the moment lies below 1 before it and above 1 after it."""

from functools import cache
from typing import Any

from theorems.spikes.model import all_drawn, data, setting
from verify import Claim
from verify.math import And, Eq, Held, Implies, Real, sign, symbols

t, moment, root = symbols("t moment root")


def crossing(t: Held, moment: Held, root: Held) -> Held:
    """The moment at t is on the side of 1 on which t is of the root."""
    same_sign = Eq(sign(moment - 1), sign(t - root))
    return And(root > 0, Implies(t > 0, same_sign), Implies(Eq(t, 0), moment - 1 <= 0))


@cache
def crosses_once() -> Claim:
    return Claim(
        "spikes/eq-1.8.crossing",
        forall={**setting, t: Real.at_least(0)},
        assume=[all_drawn, data.deflationary()],
        show=crossing(t, data.moment(t), data.exponent()),
    )


def implying(id: str, show: Held, *assume: Held, power: Any = t) -> list[Any]:
    """The lemmas for a statement about ``t``, its ``moment`` and the ``root``, at this power."""
    plain = Claim(
        f"{id}.scalars",
        forall={t: Real.at_least(0), moment: Real, root: Real},
        assume=[crossing(t, moment, root), *assume],
        show=show,
    )
    return [
        (crosses_once(), {t: power}),
        (plain, {t: power, moment: data.moment(power), root: data.exponent()}),
    ]
