import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from numerics.errors import InputError
from numerics.spikes import Dataset, State, hitting_probability, simulate_paths, step, trajectory
from numerics.spikes.kernels import highest_record

VALUES = json.loads((Path(__file__).parents[2] / "data" / "spikes.json").read_text())
TWO, LATTICE = Dataset.of(["1", "1.3"]), Dataset.of([1, 2])
RARE = {"eta": 1, "curvature": "1.4", "width": "1e10", "start": 1, "level": 1000}
GOLDEN = (1 + math.sqrt(5)) / 2


@pytest.mark.parametrize("case", [*VALUES["probabilities"], VALUES["exact_lattice"]])
def test_reference_probabilities_match_within_four_standard_errors(case):
    run = {"eta": case["eta"], "curvature": case["lambda"], "width": case["n"], "start": case["mu0"]}
    found = hitting_probability(
        Dataset.of(case["s"], case["p"]), level=case["M"], relative_error=0.002, **run
    )
    assert found.converged
    assert found.standard_error <= 0.002 * found.probability
    error = math.hypot(found.standard_error, case.get("standard_error", 0))
    assert abs(found.probability - float(case["probability"])) < 4 * error


def test_the_interval_covers_the_truth_at_its_stated_rate():
    truth = VALUES["probabilities"][1]["probability"]
    results = [hitting_probability(TWO, seed=seed, threads=1, **RARE) for seed in range(200)]
    assert 180 <= sum(found.low <= truth <= found.high for found in results) <= 198
    assert sum(found.low <= 1.03 * truth <= found.high for found in results) < 10


def test_a_seed_gives_one_result_at_any_thread_count():
    assert len({hitting_probability(TWO, threads=k, **RARE) for k in (1, 2, 5)}) == 1
    assert hitting_probability(TWO, seed=1, **RARE) != hitting_probability(TWO, **RARE)
    run = {"eta": 1, "curvature": "1.4", "width": 100, "start": 1, "paths": 700, "steps": 300}
    ends = [simulate_paths(TWO, threads=k, **run).final.log_prediction for k in (1, 3)]
    assert np.array_equal(*ends)


def test_huge_widths_and_tiny_probabilities():
    found = hitting_probability(LATTICE, eta=1, curvature="0.75", width="1e96", start=1, level=3 * 2**138)
    assert abs(found.probability - GOLDEN**-140) < 4 * found.standard_error < 0.01 * GOLDEN**-140


def test_a_probability_below_the_range_of_floats_keeps_its_logarithm():
    # The other input stops the climb for good, so 100 doublings in a row are needed.
    data = Dataset.of_squares([1, 3], [10**6 - 1, 1])
    found = hitting_probability(data, eta=1, curvature=1, width="1e96", start=1, level=3 * 2**98)
    assert found.log10_probability == pytest.approx(-600, abs=0.02)
    assert found.high > 0


def test_the_nonlinear_term_decides_a_level_on_the_lattice():
    run = {"eta": 1, "curvature": "0.75", "start": 1, "level": 1024}
    assert hitting_probability(LATTICE, width="1e16", **run).probability == pytest.approx(
        GOLDEN**-11, rel=0.01
    )
    tied = hitting_probability(LATTICE, width="1e96", **run)
    assert not tied.converged
    assert tied.low <= GOLDEN**-11 < GOLDEN**-10 <= tied.high


def plain_frequency(inputs, weights, curvature, width, level, paths=20_000, steps=250):
    """Monte Carlo on the unscaled recursion, sharing nothing with the compiled code."""
    rng = np.random.default_rng(0)
    state = State(np.ones(paths), np.full(paths, curvature))
    for _ in range(steps):
        s = rng.choice(inputs, len(state.kernel), p=np.array(weights) / sum(weights))
        state = step(state, s, eta=1, width=width)
        going = abs(state.prediction) < level
        state = State(state.prediction[going], state.kernel[going])
    return 1 - len(state.kernel) / paths


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(([1, 1.6], [1, 9], 1.0, 400, 3), id="zero factor"),
        pytest.param(([1, 1.9], [1, 9], 1.0, 1e6, 150), id="zero factor that is often survived"),
        pytest.param(([1, 1.3], [1, 1], 2.2, 1e4, 70), id="inflationary"),
        pytest.param(([1, 1.3], [1, 1], 1.4, 900, 2.9), id="moving kernel"),
        pytest.param(([1, 0.5], [3, 7], 4.5, 100, 1e4), id="above the maximal curvature"),
        pytest.param(([0.1, 0.5, 0.6, 0.7, 0.9, 1], [1] * 6, 3.5, 1e4, 10), id="six inputs"),
        pytest.param((list(np.linspace(0, 1, 3000)), list(range(3000)), 3.0, 1e4, 8), id="grouped inputs"),
    ],
)
def test_tilting_agrees_with_plain_sampling(case):
    inputs, weights, curvature, width, level = case
    data, run = Dataset.of(inputs, weights), {"eta": 1, "curvature": curvature, "width": width, "start": 1}
    truth = plain_frequency(*case)
    assert 0.002 < truth < 0.998
    noise = math.sqrt(truth * (1 - truth) / 20_000)
    found = hitting_probability(data, level=level, **run)
    assert found.converged
    assert abs(found.probability - truth) < 4 * math.hypot(noise, found.standard_error)
    times = simulate_paths(data, upper=level, paths=20_000, steps=250, **run).upper.time
    assert abs(np.isfinite(times).mean() - truth) < 4 * math.sqrt(2) * noise


@pytest.mark.parametrize(
    ("change", "probability"),
    [({"start": -1000}, 1), ({"start": 0}, 0), ({"curvature": 1}, 0), ({"level": 40_000}, 0)],
)
def test_certain_cases_need_no_simulation(change, probability):
    found = hitting_probability(TWO, **RARE | change)
    assert (found.exact, found.low, found.high) == (True, probability, probability)


@pytest.mark.parametrize("sharpness", [2.1, 2.5, 3.2, 4.0])
def test_the_bound_on_records_is_the_largest_rise_from_any_state(sharpness):
    kernel, s, share = np.meshgrid(
        *(np.linspace(0, top, n) for top, n in ((sharpness, 9), (1, 21), (1, 2000)))
    )
    before = share * kernel / 2
    after = abs(step(State(before, kernel), s, eta=1, width=1).prediction)
    assert 0.99 < (after[after > before] ** 2).max() / highest_record(sharpness) <= 1 + 1e-12


def test_a_level_that_no_path_reaches_gets_only_an_upper_bound():
    found = hitting_probability(TWO, budget=2_000_000, **RARE | {"level": 30_000})
    assert not found.converged
    assert not found.exact
    assert found.low == 0 < found.high < 1e-7


def test_paths_that_are_cut_off_widen_the_interval():
    found = hitting_probability(TWO, max_steps=25, **RARE)
    assert not found.converged
    assert found.probability < 1e-6 < VALUES["probabilities"][1]["probability"] < found.high


def test_a_state_that_no_network_has_is_refused():
    with pytest.raises(InputError, match="no network"):
        hitting_probability(TWO, **RARE | {"width": 1})


@pytest.mark.parametrize(
    "change", [{"eta": "1e-400"}, {"start": "1e-400"}, {"curvature": "1e30"}, {"seed": -1}]
)
def test_what_floats_cannot_simulate_is_refused(change):
    with pytest.raises(InputError, match=next(iter(change))):
        hitting_probability(TWO, **RARE | change)


@pytest.mark.parametrize("steps", [0, 1, 7, 301])
def test_paths_end_at_the_horizon(steps):
    run = {"eta": 1, "curvature": "1.4", "width": "1e10", "start": 1, "paths": 300}
    paths = simulate_paths(TWO, upper=1, lower="0.01", until="horizon", steps=steps, **run)
    assert (paths.upper.time == 0).all()
    assert (paths.final.time == steps).all()


def test_passages_match_the_exact_trajectory():
    run = {"eta": Fraction(1, 100), "width": 10**6}
    states = trajectory(State(Fraction(-1, 2), Fraction(39, 1000)), [100] * 8, **run)
    levels = {"upper": 10, "lower": 5, "kernel_level": "0.035", "lower_after_upper": True}
    paths = simulate_paths(
        Dataset.of([100]), curvature="0.039", start="-0.5", paths=5, steps=8, **run, **levels
    )
    rise = next(t for t, state in enumerate(states) if abs(state.prediction) >= 10)
    fall = next(t for t, state in enumerate(states) if t > rise and abs(state.prediction) <= 5)
    flat = next(t for t, state in enumerate(states) if state.kernel < Fraction(35, 1000))
    for passage, t in ((paths.upper, rise), (paths.lower, fall), (paths.kernel, flat), (paths.final, fall)):
        assert list(passage.time) == [t] * 5
        assert passage.prediction[0] == pytest.approx(float(states[t].prediction), rel=1e-9)
        assert passage.kernel[0] == pytest.approx(float(states[t].kernel), rel=1e-9)
        assert passage.peak[0] == pytest.approx(float(max(abs(x.prediction) for x in states[: t + 1])))


def test_tiny_predictions_and_tiny_kernel_changes_survive():
    run = {"eta": 1, "curvature": "0.5", "width": "1e96", "start": 1, "paths": 5, "steps": 20_000}
    paths = simulate_paths(Dataset.of([1]), upper=2, **run)
    assert np.isinf(paths.upper.time).all()
    assert paths.final.log_prediction == pytest.approx(-20_000 * math.log(2))
    assert paths.final.kernel_drop * 1e96 == pytest.approx(3.5 * 4 / 3)


def test_a_zero_factor_leaves_the_nonlinear_term():
    run = {"eta": 1, "width": 10**96}
    exact = trajectory(State(Fraction(1), 1), [1] * 4, **run)[-1].prediction
    final = simulate_paths(Dataset.of([1]), curvature=1, start=1, paths=1, steps=4, **run).final
    assert final.log_prediction[0] == pytest.approx(math.log(exact.numerator) - math.log(exact.denominator))
