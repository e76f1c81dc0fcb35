from fractions import Fraction as F

import mpmath
import numpy as np
import pytest

from numerics.errors import InputError
from numerics.spikes import Network, State, step, trajectory

W, A = (F(3, 2), F(-1, 3), F(1, 10), F(-2)), (F(1, 2), F(5, 7), F(3), F(1, 4))
INPUTS, ETA = [F(13, 10), F(-1, 2), F(2), F(0)], F(3, 10)


def test_the_recursion_is_exactly_the_linear_network():
    net = Network(W, A)
    states = trajectory(State(net.prediction(), net.kernel()), INPUTS, eta=ETA, width=4)
    assert step(states[0], INPUTS[0], eta=ETA, width=5) != states[1]
    for s, state in zip(INPUTS, states[1:], strict=True):
        net = net.step(s, eta=ETA)
        assert (net.prediction(), net.kernel()) == state


@pytest.mark.parametrize("activation", ["linear", "relu"])
@pytest.mark.parametrize("s", ["1.3", "-0.7"])
def test_a_step_follows_the_numerical_gradient_of_the_loss(activation, s):
    with mpmath.workdps(50):
        theta, s = [mpmath.mpf(x.numerator) / x.denominator for x in W[:3] + A[:3]], mpmath.mpf(s)

        def output(*x):
            hidden = [w * s if activation == "linear" else max(w * s, 0) for w in x[:3]]
            return mpmath.fdot(hidden, x[3:]) / mpmath.sqrt(3)

        net = Network(theta[:3], theta[3:], activation)
        assert abs(net.prediction(s) - output(*theta)) < 1e-48
        after = net.step(s, eta=2)
        for k, new in enumerate([*after.w, *after.a]):
            slope = mpmath.diff(lambda *x: output(*x) ** 2 / 2, theta, [int(j == k) for j in range(6)])
            assert abs(new - theta[k] + 2 * slope) < 1e-45


def test_relu_sides_are_separate_until_a_neuron_flips():
    net = Network(W, A, "relu")
    small, large = net.step(1, eta=F(1, 100)), net.step(1, eta=1)
    assert (small.prediction(), small.kernel()) == step(
        State(net.prediction(), net.kernel()), 1, eta=F(1, 100), width=4
    )
    assert (small.prediction(-1), small.kernel(-1)) == (net.prediction(-1), net.kernel(-1))
    assert large.w[2] < 0
    assert large.kernel(-1) - net.kernel(-1) == (large.w[2] ** 2 + large.a[2] ** 2) / 4
    assert net.kernel(1, -1) == 0


def test_a_full_batch_acts_as_the_root_mean_square_input():
    net = Network(W, A)
    assert net.batch_step([1, 7], [F(1, 2), F(1, 2)], eta=ETA) == net.step(5, eta=ETA)


def test_rational_weights_never_turn_into_floats():
    net = Network((1, 2, 3), (1, 1, 1)).step(1, eta=1)
    assert all(isinstance(x, F) for x in (*net.w, net.kernel(), net.loss()))
    assert isinstance(step(State(1, 2), 1, eta=1, width=3).kernel, F)
    with pytest.raises(InputError, match="irrational"):
        net.prediction()


def test_a_batch_steps_like_its_members():
    batch = step(State(np.array([1.0, -2.0]), 3.0), np.array([0.5, 1.5]), eta=0.25, width=16)
    exact = step(State(F(-2), 3), F(3, 2), eta=F(1, 4), width=16)
    assert (batch.prediction[1], batch.kernel[1]) == exact
