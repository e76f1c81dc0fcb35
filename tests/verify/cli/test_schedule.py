import json

import pytest
import typer
from typer.testing import CliRunner

from numerics.errors import InputError
from verify.cli.schedule import schedule


def run(*arguments):
    app = typer.Typer()
    app.command()(schedule)
    return CliRunner().invoke(app, list(arguments), catch_exceptions=False)


def test_json_has_the_range_as_strings():
    document = json.loads(run("jordan", "--lower", "1e-3", "--json").stdout)
    assert (document["low"][:8], document["high"][:8]) == ("0.470543", "1.202368")


def test_a_sign_flip_is_a_warning_beside_the_result_and_plot(tmp_path):
    result = run("aol", "--lower", "0", "--band", "0.7", "1.3", "--plot", str(tmp_path / "filter.svg"))
    assert "Sign flip" in result.stderr
    assert "[0.7, 1.3]" in result.stdout
    assert "<svg" in (tmp_path / "filter.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["jordn", "--lower", "0.1"], "jordan"),
        (["jordan", "--lower", "2"], "lower ≤ upper"),
        (["jordan", "--lower", "small"], "small"),
        (["jordan", "--lower", "0", "--band", "1", "0"], "band"),
        (["jordan", "--lower", "0", "--plot", "filter.unknown"], "plot"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        run(*arguments)
