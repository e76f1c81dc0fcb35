from fractions import Fraction

import mpmath
import numpy as np
import pytest

from numerics import quadratic
from numerics.errors import InputError
from numerics.schedules import Schedule, certify_schedule, load_schedule, named_schedules

CUBIC = (Fraction(3, 2), Fraction(-1, 2), Fraction(0))


@pytest.fixture(autouse=True)
def precision():
    with mpmath.workdps(60):
        yield


def output(schedule, x, number=mpmath.mpmathify):
    x = (mpmath.mpf(x) if isinstance(x, str) else x) / number(schedule.divisor)
    for a, b, c in schedule.steps:
        x = number(a) * x + number(b) * x**3 + number(c) * x**5
    return x


@pytest.mark.parametrize("interval", [("0.001", "1"), ("0", "0.3"), ("0.4", "0.41"), ("0.7", "0.7")])
@pytest.mark.parametrize("name", named_schedules())
def test_the_range_holds_every_sample_and_is_met_at_the_extremisers(name, interval):
    schedule = load_schedule(name)
    report = certify_schedule(name, lower=interval[0], upper=interval[1])
    samples = output(schedule, np.linspace(*map(float, interval), 50_000), float)
    assert float(report.low) - 1e-11 <= samples.min() <= samples.max() <= float(report.high) + 1e-11
    assert 0 <= output(schedule, report.argmin) - mpmath.mpf(report.low) < 1e-9
    assert 0 <= mpmath.mpf(report.high) - output(schedule, report.argmax) < 1e-9
    assert all(float(interval[0]) <= float(x) <= float(interval[1]) for x in (report.argmin, report.argmax))


@pytest.mark.parametrize("name", named_schedules())
def test_the_band_and_margin_are_rounded_to_their_safe_sides(name):
    schedule, report = load_schedule(name), certify_schedule(name, lower=0)
    assert 0.5 - 1e-9 < output(schedule, report.reaches_band_at) < 0.5
    assert 2 - 1e-4 < abs(output(schedule, 1 + mpmath.mpf(report.margin))) <= 2
    assert report.sign_flip == name.startswith("aol")
    if report.stays_in_band_from is None:
        assert not 0.5 <= output(schedule, "1") <= 1.5
    else:
        assert 0.5 <= output(schedule, report.stays_in_band_from) < 0.5 + 1e-6


def test_known_figures():
    report = certify_schedule("Jordan", lower=0.001)
    assert [float(report.low), float(report.high)] == pytest.approx([0.470544, 1.202369], abs=1e-6)
    assert float(report.stays_in_band_from) == pytest.approx(0.001067, abs=1e-6)
    assert not report.warnings
    assert "bfloat16" in certify_schedule("cans", lower=0.001).warnings[0]


def test_a_critical_point_at_an_end_and_a_long_blow_up():
    report = certify_schedule(Schedule("cubic", (CUBIC,) * 100), lower=0)
    assert report.low == "0"
    assert 1 <= float(report.high) < 1 + 1e-12
    report = certify_schedule(Schedule("cubic", (CUBIC,) * 100), lower=0, upper=3)
    # [0, 3] → [−9, 1] → [−1, 351] → …, so after an even number of steps only the top has escaped.
    assert (report.low, report.high) == ("-1", "inf")


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("csv", "1.5,-0.5,0\n1.5,-0.5,0"),
        ("csv", "\ufeffMy schedule 2\r\n\r\nStep;C;B;A\r\n1;0;-0,5;1,5\r\n;;;\r\n2;0;-0,5;1,5\r\n"),
        ("csv", "0,1.5,-0.5,0\n1,1.5,-0.5,0"),
        ("csv", "a,b,c,remarks\n1.5,-0.5,0,first\n1.5,-0.5,0,"),
        ("txt", "# cubic\n3/2  −.5\n1.5 -5e-1"),
        ("txt", "[(1.5, -0.5, 0), (1.5, -0.5, 0)]"),
        ("csv", "steps = 2\na,b\n1.5,-0.5"),
        ("txt", "ns_steps = 2\n1.5,-0.5"),
        ("txt", "coeffs = [(1.5, -0.5),\n          (1.5, -0.5)]"),
        ("txt", "self.abc_5 = np.array([[1.5, -0.5],\n [1.5, -0.5]])"),
        ("txt", "steps: 2\na, b, c = (1.5, -0.5, 0)"),
        ("toml", 'Steps = [[1.5, -0.5, 0], ["1.5", "-1/2"]]'),
        ("toml", "[mine]\ncoefficients = [1.5, -0.5, 0]\nsteps = 2"),
        ("toml", "[[steps]]\na = 1.5\nb = -0.5\n" * 2),
    ],
)
def test_files_as_people_type_them(tmp_path, suffix, text):
    (path := tmp_path / f"mine.{suffix}").write_text(text, encoding="utf-8")
    assert load_schedule(path).steps == (CUBIC, CUBIC)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("5 iterations\n1.5,-0.5", ["line 1"]),
        ("1.5,-0.5\n1.5,-0.5 # 4 times", ["line 2"]),
        ("a,b,remark\n1.5,-0.5,x5", ["line 2"]),
        ("Cubic\nstep,a,b\n1,1.5,-0.5 # the usual one", []),
    ],
)
def test_a_number_that_is_not_read_is_named(tmp_path, text, named):
    (path := tmp_path / "mine.txt").write_text(text)
    warnings = certify_schedule(path, lower="0.1").warnings
    assert [warning.removeprefix(f"{path}, ").partition(":")[0] for warning in warnings] == named


@pytest.mark.parametrize(
    ("name", "low", "high"), [("nemo-polar-express-5", 0.846, 1.124), ("aol-5", -1.208, 1.208)]
)
def test_nemo_s_lists_at_its_default_of_five_steps(name, low, high):
    report = certify_schedule(name, lower="0.001")
    assert (report.steps, round(float(report.low), 3), round(float(report.high), 3)) == (5, low, high)


def test_a_divisor_and_a_chosen_table_are_read(tmp_path):
    (tmp_path / "a.csv").write_text("Divisor;1,02\n1,5;-0,5")
    (tmp_path / "b.toml").write_text("[x]\nsteps = [1, 0]\n[y]\ndivisor = 1.02\nsteps = [[1.5, -0.5]]")
    for name in ("a.csv", "b.toml:y"):
        schedule = load_schedule(tmp_path / name)
        assert (schedule.steps, schedule.divisor) == ((CUBIC,), Fraction(51, 50))


@pytest.mark.parametrize(
    ("suffix", "text", "cause"),
    [
        ("csv", "", "1 to 100 steps"),
        ("csv", "1.5x,-0.5,0\n1.5,-0.5,0", "line 1"),
        ("csv", "1.5,,0.3", "line 1"),
        ("csv", "1.5,(0.5),0", "minus sign"),
        ("csv", "a,b,c\n#DIV/0!,-0.5,0\n1.5,-0.5,0", "line 2"),
        ("csv", "1.5,-0.5,0\n1.5,-0.5", "line 2"),
        ("csv", "1,1.5,-0.5\n2,1.5,-0.5", "header"),
        ("csv", "a,b,c,d\n1,2,3,4", "line 2"),
        ("txt", "iterations = 5\n1.5,-0.5", "line 1"),
        ("txt", "first 2.5x-2.3x^3\n1.5,-0.5", "line 1"),
        ("txt", "steps = 5\nsteps = 3\n1.5,-0.5", "line 2.*second time"),
        ("csv", "step,a,b\n2,1.5,-0.5\n1,2,-1", "line 2.*order"),
        ("csv", "step,a,b\n1,1.5,-0.5\n2-5,2,-1", "line 3.*order"),
        ("toml", "steps = [[1.5, -0.5]]\nSteps = [[2, -1]]", "case"),
        ("csv", "1e999999999,1,1", "exponent"),
        ("toml", "steps = [[1.5, nan]]", "step 1"),
        ("toml", "steps = [[1.5, -0.5]]\ndivsor = 2", "divsor"),
        ("toml", "steps = [[1.5, -0.5]]\ndivisor = 0", "positive"),
        ("toml", "[x]\nsteps = [1, 0]\n[y]\nsteps = [1, 0]", "x, y"),
        ("toml", "steps = [", "TOML"),
    ],
)
def test_an_unusable_file_names_its_fault(tmp_path, suffix, text, cause):
    (path := tmp_path / f"mine.{suffix}").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_schedule(path)


@pytest.mark.parametrize("shape", [(8, 8), (6, 12), (12, 6)])
def test_our_muon_step_matches_torch(shape):
    torch = pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    X = rng.standard_normal(shape).astype(np.float32)
    problem = quadratic.Quadratic(np.diag(np.linspace(1, 3, shape[0])))
    parameter = torch.nn.Parameter(torch.tensor(X))
    parameter.grad = torch.tensor(problem.gradient(X), dtype=torch.float32)
    torch.optim.Muon([parameter], lr=0.1, weight_decay=0, momentum=0).step()
    theirs = X - parameter.detach().numpy()

    def distance(steps):
        rate = 0.1 * max(1, shape[0] / shape[1]) ** 0.5  # torch's default scaling for tall matrices
        ours = X - quadratic.step(problem, X, quadratic.newton_schulz_gd(steps), rate=rate).X
        return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)

    # torch iterates in bfloat16: allow its spacing 2⁻⁷ twice in each of the five steps.
    steps = load_schedule("jordan").steps
    assert distance(steps) < 10 * 2**-7 < distance(steps[:4])
