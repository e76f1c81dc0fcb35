"""The formula by which Theorem 4 is refuted is the angle after the real network's step."""

import numpy as np
import pytest

from numerics import multi_index as network
from theorems.alignment.multi_index.lemmas import long_step
from theorems.alignment.multi_index.model import p
from verify import Claim, check
from verify.math import Matrix, Rational, dec


@pytest.mark.parametrize("x", [(1, -2, 3, 1), (-3, 1, 0, 2)])
def test_the_formula_is_the_angle_after_a_step(x):
    theta, size = 0.1, len(x)
    # The rows of W are orthonormal, and their mean lies at the angle θ from the first axis.
    mean = np.array([np.cos(theta), np.sin(theta), 0, 0])
    mirror = mean - np.ones(size) / 2
    W = np.eye(size) - 2 * np.outer(mirror, mirror) / (mirror @ mirror)
    teacher = network.additive_teacher(np.eye(size)[0], "identity", 2)
    step = network.update_direction("sgd", "identity", W, teacher, np.array([x], float))
    real = float(network.angle_to_teacher((W - step / 2).mean(axis=0), teacher.basis))

    formula = long_step.angle(*long_step.moved(2, Rational(1, 10)).values())
    given = {long_step.x1: x[0], long_step.x2: x[1], long_step.y: Matrix(x[2:]), p: size}
    claim = Claim("angle", show=abs(formula.subs(given) - dec(f"{real:.12f}")) < Rational(1, 10**9))
    assert check(claim).verdict in ("proved", "certified")
