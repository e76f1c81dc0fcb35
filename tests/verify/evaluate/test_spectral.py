"""Every enclosure must hold the value that mpmath finds with far more digits."""

import random

import mpmath
import pytest
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from verify.evaluate.point import spectral
from verify.language.errors import Undecided

mp = mpmath.mp.clone()
mp.dps = 220
ZERO = mp.mpf(10) ** -150
HALF = fmpq(1, 2)


@pytest.fixture(autouse=True)
def precision():
    with ctx.workprec(120):
        yield


def number(x):
    if isinstance(x, fmpq):
        return mp.mpf(int(x.p)) / int(x.q)
    mantissa, exponent = x.man_exp()
    return mp.ldexp(int(mantissa), int(exponent))


def to_mp(A):
    return mp.matrix([[number(x) for x in row] for row in A.tolist()])


def assert_holds(found, truth, width=None):
    entries = found if isinstance(found, list) else found.entries()
    for x, true in zip(entries, list(truth), strict=True):
        centre, radius = (number(x), 0) if isinstance(x, fmpq) else (number(x.mid()), number(x.rad()))
        assert abs(centre - true) <= radius + ZERO * (1 + abs(true))
        assert width is None or radius <= width * (1 + abs(true))


def tried(function, *args):
    """The result, or None if it says nothing."""
    try:
        found = function(*args)
    except Undecided:
        return None
    return None if isinstance(found, arb_mat) and not all(x.is_finite() for x in found.entries()) else found


def dense(rng, m, n):
    return fmpq_mat(m, n, [fmpq(rng.randint(-30, 30), rng.randint(1, 9)) for _ in range(m * n)])


def diagonal(values, m, n):
    return fmpq_mat(m, n, [values[i] if i == j else 0 for i in range(m) for j in range(n)])


def cayley(rng, n):
    K, I = dense(rng, n, n), diagonal([1] * n, n, n)
    return (I - K + K.transpose()) * (I + K - K.transpose()).inv()


def blur(rng, A, radius):
    """A ball that holds A near a corner, where a bound that is too small shows first."""
    entries = [arb(x + radius * rng.choice([-1, 1]) * fmpq(99, 100)) + arb(0, radius) for x in A.entries()]
    return arb_mat(A.nrows(), A.ncols(), entries)


def true_polar(A, s=None):
    U, values, V = mp.svd_r(to_mp(A))
    return U * mp.diag([int(x > ZERO and (s is None or i < s)) for i, x in enumerate(values)]) * V


def true_function(S, f):
    values, Q = mp.eigsy(to_mp(S))
    return Q * mp.diag([f(x) if x > ZERO else 0 for x in values]) * Q.T


def sample(seed):
    rng = random.Random(seed)
    m, n, inner = (rng.randint(1, 5) for _ in range(3))
    return rng, dense(rng, m, inner) * dense(rng, inner, n)


@pytest.mark.parametrize("seed", range(30))
def test_exact_input_of_any_rank_is_enclosed_tightly(seed):
    _, A = sample(seed)
    S, r = A.transpose() * A, A.rank()
    values = spectral.svals(A)
    assert_holds(values, mp.svd_r(to_mp(A), compute_uv=False), 1e-33)
    assert all(isinstance(x, fmpq) and x == 0 for x in values[r:])
    assert_holds(spectral.eigvals(-S), mp.eigsy(to_mp(-S))[0], 1e-33)
    assert_holds(spectral.polar(A), true_polar(A), 1e-33)
    for s in range(1, r + 1):
        assert_holds(spectral.truncated_polar(A, s), true_polar(A, s), 1e-33)
    assert tried(spectral.truncated_polar, A, r + 1) is None
    for p in (HALF, fmpq(7, 3), fmpq(2)):
        assert_holds(spectral.psd_power(S, p), true_function(S, lambda x, p=p: x ** number(p)), 1e-28)
    assert_holds(spectral.pinv(A), true_function(S, lambda x: 1 / x) * to_mp(A).T, 0)
    assert spectral.is_psd(S) is True
    assert spectral.is_psd(-S) is (r == 0)


@pytest.mark.parametrize("radius", [fmpq(1, 10**30), fmpq(1, 10**4), fmpq(1, 5)])
@pytest.mark.parametrize("seed", range(20))
def test_a_ball_gives_a_true_enclosure_or_none(seed, radius):
    rng, A = sample(seed)
    S = A.transpose() * A
    B, T, full = blur(rng, A, radius), blur(rng, S, radius), A.rank() == min(A.nrows(), A.ncols())
    assert_holds(spectral.svals(B), mp.svd_r(to_mp(A), compute_uv=False), 6 * number(radius))
    assert_holds(spectral.eigvals(T), mp.eigsy(to_mp(S))[0], 12 * number(radius))
    for p in (HALF, fmpq(1, 7), fmpq(5, 2)):
        assert_holds(spectral.psd_power(T, p), true_function(S, lambda x, p=p: x ** number(p)))
    assert_holds(spectral.psd_power(T, arb(1, 0.25)), true_function(S, lambda x: x**1.25))
    assert spectral.is_psd(T) is not False
    if not full:
        assert all(tried(f, B) is None for f in (spectral.rank, spectral.polar, spectral.pinv))
        return
    D = S + diagonal([HALF] * S.nrows(), S.nrows(), S.nrows())
    for found, truth in [
        (tried(spectral.polar, B), true_polar(A)),
        (tried(spectral.truncated_polar, B, 1), true_polar(A, 1)),
        (tried(spectral.pinv, B), to_mp(spectral.pinv(A))),
        (tried(spectral.logm, blur(rng, D, radius)), true_function(D, mp.log)),
        (tried(spectral.psd_power, blur(rng, D, radius), fmpq(-3, 2)), true_function(D, lambda x: x**-1.5)),
    ]:
        if radius < fmpq(1, 10**20):
            assert_holds(found, truth, 1e-18)
        elif found is not None:
            assert_holds(found, truth)


@pytest.mark.parametrize("values", [(3, 3, 1), (5, 2, 0), (2, 0, 0), (0, 0, 0), (1, 1, 1)])
@pytest.mark.parametrize("shape", [(3, 3), (3, 5), (4, 3)])
def test_rational_decompositions_come_out_exact(values, shape):
    rng = random.Random(1)
    U, V = cayley(rng, shape[0]), cayley(rng, shape[1])
    A = U * diagonal(values, *shape) * V
    assert spectral.svals(A) == [fmpq(x) for x in values]
    assert spectral.polar(A) == U * diagonal([int(x > 0) for x in values], *shape) * V
    root = spectral.psd_power(A * A.transpose(), HALF)
    assert root == U * diagonal([*values, 0], shape[0], shape[0]) * U.transpose()
    top = U * diagonal([1, 0, 0], *shape) * V
    assert tried(spectral.truncated_polar, A, 1) == (top if values[0] > values[1] else None)


def test_repeated_irrational_values_are_enclosed_and_never_separated():
    Q = cayley(random.Random(2), 5)
    blocks = fmpq_mat([[2, 1, 0, 0, 0], [1, 1, 0, 0, 0], [0, 0, 2, 1, 0], [0, 0, 1, 1, 0], [0, 0, 0, 0, 1]])
    S = Q * blocks * Q.transpose()
    values = spectral.eigvals(S)
    assert isinstance(values[2], fmpq)
    assert_holds(values, mp.eigsy(to_mp(S))[0], 1e-33)
    assert_holds(spectral.logm(S), true_function(S, mp.log), 1e-33)
    assert_holds(spectral.psd_power(S, fmpq(-2)), to_mp((S * S).inv()), 1e-33)
    assert tried(spectral.truncated_polar, S, 1) is None
    assert_holds(spectral.truncated_polar(S, 2), true_polar(S, 2), 1e-33)


def test_ill_conditioned_exact_input_keeps_its_digits():
    rng = random.Random(3)
    A = dense(rng, 3, 3) * diagonal([1, fmpq(1, 10**25), fmpq(1, 10**50)], 3, 3) * dense(rng, 3, 3)
    assert spectral.svals(A)[-1].rel_accuracy_bits() > 100
    assert_holds(spectral.polar(A), true_polar(A), 1e-30)
    assert spectral.is_psd(fmpq_mat([[1, 1], [1, 1 - fmpq(1, 10**500)]])) is False


@pytest.mark.parametrize("n", [2, 3, 8])
def test_the_polar_factor_of_a_square_ball_is_about_as_wide_as_the_ball(n):
    rng = random.Random(n)
    for _ in range(4):
        A = dense(rng, n, n) + diagonal([40] * n, n, n)
        assert_holds(spectral.polar(blur(rng, A, fmpq(1, 1000))), true_polar(A), 2e-3)


def test_exponential_and_logarithm():
    A = dense(random.Random(4), 3, 3)
    assert_holds(spectral.expm(A), mp.expm(to_mp(A)), 1e-30)
    assert spectral.expm(fmpq_mat([[0, 3], [0, 0]])) == fmpq_mat([[1, 3], [0, 1]])
    assert spectral.logm(fmpq_mat([[1, 0], [0, 1]])) == fmpq_mat(2, 2)


def test_non_finite_input_is_undecided():
    A = arb_mat([[arb("nan"), 0], [0, 1]])
    for name in ("rank", "eigvals", "svals", "is_psd", "logm", "expm", "pinv", "polar"):
        assert tried(getattr(spectral, name), A) is None
    assert tried(spectral.psd_power, A) is tried(spectral.truncated_polar, A, 1) is None


@pytest.mark.parametrize("n", [2, 5, 12])
@pytest.mark.parametrize("level", [0, 1])
def test_a_cluster_of_eigenvalues_costs_no_digits(n, level):
    Q = cayley(random.Random(n), n)
    for values in ([level] * n, [level] * (n - 1) + [7]):
        found = spectral.eigvals(arb_mat(Q * diagonal(values, n, n) * Q.transpose()))
        assert_holds(found, values, 1e-32)
