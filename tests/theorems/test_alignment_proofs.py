"""The alignment paper's bounds are proved without z3, and their proofs do not reach a false neighbour."""

from dataclasses import replace

import pytest

from theorems.alignment.multi_index import agop_alignment, price, step_energy
from theorems.alignment.single_index import gaussian, sgd_drift
from theorems.alignment.single_index.lemmas import whole_step
from verify.evaluate.point.ball import Outcome
from verify.judge.support.estimates import Estimating
from verify.judge.support.survey import appearance
from verify.language.tree import node
from verify.math import Lambda, Matrix, Rational, symbols
from verify.prove.engine import Cost
from verify.run.lemmas import Lemmas
from verify.run.pipeline import STEPS

PROVED = [
    agop_alignment.cosine_with_an_isotropic_teacher,
    agop_alignment.cosine_with_any_teacher,
    gaussian.kernel_is_lipschitz,
    step_energy.residual_moment_is_linear,
    step_energy.population_gradient_is_bounded,
    price.exchangeable_weights_collapse,
    whole_step.sgd_averaged,
]


@pytest.fixture(scope="module")
def lemmas():
    return Lemmas(STEPS)


@pytest.mark.parametrize("claim", PROVED, ids=lambda claim: claim.id)
def test_the_cheap_tactics_find_a_proof_without_z3(claim, lemmas):
    assert lemmas.certificate(claim.as_lemma(), Cost.CHEAP) is not None
    (own,) = (proof for name, proof in lemmas.checked.items() if name.startswith(f"{claim.id}@"))
    assert "z3" not in own.basis.trusts


@pytest.mark.parametrize("claim", PROVED[:6], ids=lambda claim: claim.id)
def test_a_far_smaller_right_side_is_seen_to_fail_and_is_not_proved(claim, lemmas):
    statement, point = claim.statement.core(), (*claim.starts, *claim.at)[0]
    first = statement.conclusion.args[0] if statement.conclusion.op == "and" else statement.conclusion
    wrong = statement.showing(node(first.op, first.args[0], first.args[1] / 1000)).core()
    assert appearance(statement, point, Estimating()) is Outcome.TRUE
    assert appearance(wrong, point, Estimating()) is Outcome.FALSE
    assert lemmas.certificate(replace(claim.as_lemma(), statement=wrong), Cost.CHEAP) is None


def test_rounding_does_not_pass_for_a_drift_at_a_tiny_step_size():
    claim, z = sgd_drift.drift_at_small_angles, symbols("z")
    values = {
        "p": 2,
        "sigma": Lambda(z, z),
        "w": Matrix([69583, 97944]) / 120145,
        "w_star": Matrix([5142699, -458540]) / 5163101,
        "eta": Rational(79, 10**19),
    }
    outcome = appearance(claim.statement.core(), claim._point(values), Estimating(steps=250_000))
    assert outcome in (Outcome.TRUE, Outcome.UNKNOWN)
