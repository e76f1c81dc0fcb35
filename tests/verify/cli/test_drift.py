import json

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from numerics.drift import exact_drift
from numerics.errors import InputError
from verify.cli.drift import drift
from verify.estimate.activation import read_activation


def run(optimizer, activation, *options):
    app = typer.Typer()
    app.command()(drift)
    place = ["--dimension", "10", "--rho", "0.9", "--eta", "0.01"]
    arguments = ["--optimizer", optimizer, "--activation", activation, *place, *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


@pytest.mark.parametrize("activation", ["tanh", " Erf", "x + x^3"])
def test_muon_drifts_alike_for_every_increasing_activation(activation):
    result = json.loads(run("muon", activation, "--digits", "20", "--json"))
    assert result["drift"] == "0.0010584747119732386026"
    assert result["first_order"] == "0.10990517495813172103"
    assert "standard_error" not in result


def test_sgd_with_a_formula_prints_the_reference_values():
    output = run("sgd", "(exp(2*t) - 1)/(exp(2*t) + 1)", "--digits", "8").split()
    assert {"0.00080672165", "0.083364750"} <= set(output)


def test_sign_reports_a_standard_error_and_follows_its_seed():
    first, again, other = (run("sign", "tanh", "--samples", "1000", "--seed", s, "--json") for s in "112")
    assert first == again != other
    assert float(json.loads(first)["standard_error"]) > 0


@pytest.mark.parametrize("formula", ["max(z, 0)", "(z + abs(z))/2", "z - min(z, 0)", "relu(x)"])
@pytest.mark.parametrize("optimizer", ["sgd", "muon-polar"])
def test_formulas_for_relu_give_its_drift(formula, optimizer):
    place = {"dimension": 8, "rho": "0.5", "eta": "0.01"}
    expected = float(exact_drift(optimizer, "relu", **place))
    assert float(exact_drift(optimizer, read_activation(formula), **place)) == pytest.approx(
        expected, rel=1e-9
    )


def test_kinks_are_located():
    sigma = read_activation("max(-1/3, min(z^3, 2))")
    assert np.allclose([float(k) for k in sigma.kinks if k], [-(3 ** (-1 / 3)), 2 ** (1 / 3)], rtol=1e-15)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "tahn",
        "z +",
        "x*y",
        "3",
        "z > 0",
        "sign(z)",
        "log(z)",
        "1/z",
        "exp(z^2)",
        "floor(z)",
        "__import__('os')",
    ],
)
def test_unusable_activations_are_refused(text):
    with pytest.raises(InputError):
        run("sgd", text)


def test_rounding_on_a_flat_stretch_does_not_count_as_a_residual():
    plain, cancelling = (
        exact_drift("muon", read_activation(formula), dimension=5, rho="0.7", eta="0.2")
        for formula in ("max(-0.7, min(z, 0.7))", "(abs(z + 0.7) - abs(z - 0.7))/2")
    )
    assert cancelling.digits >= 8
    assert float(cancelling) == pytest.approx(float(plain), rel=1e-8)
