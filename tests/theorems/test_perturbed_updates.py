"""Each update rule is perturbed in its one implementation, and the claims that simulate it must notice."""

import copy
import importlib.util
import re
import sys
from fractions import Fraction

import pytest
from numba.extending import register_jitable

from numerics import compiling, multi_index, polar, quadratic, single_index
from numerics.spikes import Network, kernels, recursion
from verify import load
from verify.judge.evidence import Shows
from verify.run.options import Options
from verify.run.pipeline import Inquiry

CAUGHT = {Shows.CONTRADICTION, Shows.MISMATCH}
TINY = 10**20


def evidence(id, **values):
    claim = copy.copy(next(claim for claim in load(id) if claim.id == id))
    claim.at = claim.at[:1] if not values else (claim._point(values),)
    inquiry = Inquiry(claim, Options())
    inquiry._simulate()
    return list(inquiry.evidence.values())


def caught(id, **values):
    return any(found.shows in CAUGHT for found in evidence(id, **values))


def longer(owner, name):
    """What the function returns grows by one part in `parts`."""

    def plant(patch, parts):
        right = getattr(owner, name)
        patch.setattr(owner, name, lambda *args, **more: (x := right(*args, **more)) + x / parts)

    return plant


def tilted_polar_factor(patch, parts):
    """A line search undoes a change of length, so the direction is turned towards the gradient."""
    right = polar._filter
    patch.setattr(polar, "_filter", lambda G, image: right(G, image) + G / parts)


def longer_network_step(patch, parts):
    right = Network.batch_step
    patch.setattr(
        Network, "batch_step", lambda *args, eta: right(*args, eta=eta + eta * (1 / Fraction(parts)))
    )


def longer_recursion(patch, parts):
    """The step that NumPy broadcasts and mpmath runs, at a larger ηs²."""
    right = register_jitable(recursion.update)

    def update(rate, linear, size):
        return right(rate + rate / parts, linear - (1 - linear) / parts, size)

    patch.setattr(recursion, "update", update)


def longer_compiled_recursion(patch, parts):
    """The kernels are read again, and compile the perturbed step without caching it."""
    longer_recursion(patch, parts)
    patch.setattr(compiling, "compiled", lambda calls, **options: compiling.njit(**options))
    module = importlib.util.module_from_spec(kernels.__spec__)
    patch.setitem(sys.modules, kernels.__name__, module)
    kernels.__spec__.loader.exec_module(module)


def longer_matrix_step(patch, parts):
    right = multi_index._factors

    def factors(*args):
        left, rest = right(*args)
        return left + left / parts, rest

    patch.setattr(multi_index, "_factors", factors)


longer_neuron_step, longer_line_search = (
    longer(single_index, "update_direction"),
    longer(quadratic, "line_search"),
)
PRECISE = {
    "lens/eq-7": longer_line_search,
    "lens/theorem-2.iii": tilted_polar_factor,
    "lens/eq-14": tilted_polar_factor,
    "alignment/lemma-2.closed-form.real-step": longer_neuron_step,
    "alignment/theorem-1.muon.repaired.real-step": longer_neuron_step,
    "alignment/proposition-2.all-angles.real-step": longer_neuron_step,
    "spikes/eq-1.12.prediction": longer_network_step,
    "spikes/eq-1.12.kernel": longer_network_step,
}
SAMPLED = {
    "alignment/proposition-1.gaussian": longer_neuron_step,
    "alignment/theorem-1.muon.repaired.sampled": longer_neuron_step,
    "alignment/proposition-2.all-angles.sampled": longer_neuron_step,
    "alignment/lemma-4.sampled": longer_neuron_step,
    "alignment/theorem-5.expectation-step.repaired": longer_matrix_step,
    "spikes/theorem-1.b.probability": longer_compiled_recursion,
    "spikes/theorem-2.a.repaired": longer_network_step,
}


@pytest.mark.parametrize("id", PRECISE)
def test_a_precise_check_notices_the_twentieth_digit(id, monkeypatch):
    PRECISE[id](monkeypatch, TINY)
    assert caught(id)


def test_a_network_too_wide_to_build_notices_the_twentieth_digit_of_the_recursion(monkeypatch):
    wide = {"m": 1, "s": [1], "p": [1], "eta": 1, "lambda_0": 3, "n": 1000, "mu": 5, "lambda": 3, "j": 0}
    assert not caught("spikes/eq-1.13", **wide)
    longer_recursion(monkeypatch, TINY)
    assert caught("spikes/eq-1.13", **wide)


@pytest.mark.parametrize("id", SAMPLED)
def test_a_sampled_check_notices_what_its_power_promises(id, monkeypatch):
    said = " ".join(found.scope for found in evidence(id))
    power = max(map(float, re.findall(r"catch a relative error of ([\d.e-]*\d)", said)))
    SAMPLED[id](monkeypatch, 1 / power)
    assert caught(id)
