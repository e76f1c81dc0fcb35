import json
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from numerics.errors import InputError
from verify.cli.spikes import spikes


@pytest.fixture
def run(tmp_path):
    app = typer.Typer()
    app.command()(spikes)
    (tmp_path / "d.csv").write_text("s\n1\n1.3\n")

    def invoke(options, *more, file="d.csv"):
        arguments = [str(tmp_path / file), "--eta", "1", *options.split(), *more]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return invoke


def test_json_has_the_stable_keys(run):
    document = json.loads(run("--curvature 1.4 --width 1e10 --start 1 --level 1000 --digits 30 --json"))
    assert document["regime"] == "deflationary"
    assert document["log_drift"] == "-0.302201985362778372218712152776"
    assert document["cramer_exponent"] == "1.93902589838200893239028538281"
    assert document["critical_curvature"] == "1.18343195266272189349112426036"
    assert document["max_curvature"] == "2.36686390532544378698224852071"
    assert document["full_batch_critical_curvature"] == "1.48698884758364312267657992565"
    assert abs(document["probability"] - 1.12663e-6) < 4 * document["standard_error"] < 4.6e-8


def test_json_stays_valid_with_infinite_and_missing_values(run):
    document = json.loads(run("--curvature 1 --level 5 --json"))
    assert (document["log_drift"], document["cramer_exponent"], document["probability"]) == ("-inf", "inf", 0)
    document = json.loads(run("--curvature 2.2 --json"))
    assert document["cramer_exponent"] is None
    assert "probability" not in document


def test_text_names_the_model_and_a_plot_is_written(run, tmp_path):
    text = run("--curvature 2.2 --level 50 --plot", str(tmp_path / "p.png"))
    assert all(part in text for part in ("one-dimensional", "inflationary", "95% interval"))
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_bad_input_propagates(run):
    with pytest.raises(InputError, match=r"absent\.csv"):
        run("--curvature 1", file="absent.csv")
    with pytest.raises(InputError, match="level"):
        run("--curvature 1 --level -3")
    with pytest.raises(InputError, match="png"):
        run("--curvature 1 --plot p.txt")


def test_certified_values_need_neither_the_compiler_nor_the_plotter():
    code = (
        "import sys; from numerics.spikes import Dataset, spike_risk;"
        "spike_risk(Dataset.of([1, 2]), eta=1, curvature=0.75);"
        "sys.exit(bool({'numba', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
