"""Means that only draws can estimate."""

import pytest

from verify.evaluate.point.interpreter import Scope
from verify.judge.support import estimates
from verify.notation.text.claimfile import statement


def test_the_size_of_the_portions_does_not_change_a_mean(monkeypatch):
    mean = statement("E(tanh(u[0] + u[1]^2)) > 0", random={"u": "sphere(7)"}).core().conclusion
    (mean,) = (side for side in mean.args if side.op == "expect")
    whole = estimates.Estimating()._simulated(mean, Scope({}))
    monkeypatch.setattr(estimates, "_PORTION", 7 * 300)
    parts = estimates.Estimating()._simulated(mean, Scope({}))
    assert whole > 0
    assert [float(parts), float(parts.rad())] == pytest.approx([float(whole), float(whole.rad())], rel=1e-9)
