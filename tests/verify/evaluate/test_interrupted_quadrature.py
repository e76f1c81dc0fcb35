"""Running out of steps inside Arb's integration is a refusal like any other, and never a value."""

import mpmath
from flint import arb

from verify.evaluate.analysis.arithmetic import enclose
from verify.language.errors import Undecided
from verify.language.tree import node, var


def test_every_allowance_gives_a_true_enclosure_or_a_refusal():
    t, outcomes = var("t"), set()
    for steps in range(20, 2400, 97):
        # A new integrand each time, since enclosures are remembered.
        body = node("sin", node("exp", t) + steps) / (1 + t**2 + t**4)
        try:
            value = enclose(node("integral", t, 1, 3, body), steps=steps, precision=320)
        except Undecided:
            outcomes.add("refused")
            continue
        true = mpmath.quad(lambda x, k=steps: mpmath.sin(mpmath.exp(x) + k) / (1 + x**2 + x**4), [1, 2, 3])
        assert arb(value).overlaps(arb(float(true), 1e-12))
        outcomes.add("enclosed")
    assert outcomes == {"refused", "enclosed"}
