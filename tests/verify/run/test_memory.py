"""A worker lets go of what earlier claims left in the caches."""

import sys
import weakref

import pytest

from verify import Claim
from verify.judge.kernel import all_rules
from verify.language.rewrite import core
from verify.language.tree import var
from verify.run import memory
from verify.run.job import work
from verify.run.options import Options


@pytest.fixture(autouse=True)
def without_pause(monkeypatch):
    monkeypatch.setattr(memory, "PAUSE", 0)


def _release_now(monkeypatch):
    monkeypatch.setattr(memory, "GROWTH", -(10**9))
    memory.release()


def test_caches_are_emptied_once_they_have_grown(monkeypatch):
    monkeypatch.setattr(memory, "_settled", 0)
    kept = weakref.ref(core(var("only_here") + 1))
    memory.release()
    assert kept() is not None
    _release_now(monkeypatch)
    assert kept() is None


def test_nothing_keeps_the_formulas_of_a_claim_that_is_done(monkeypatch, tmp_path):
    show = "Integral(exp(-t^2), (t, 0, 1)) * gone_after^3 > 0"
    claim = Claim("c", forall={"gone_after": "real (0, oo)"}, show=show)
    assert work(claim, Options(plots=True), tmp_path / "notes", None, map).verdict == "proved"
    kept = [weakref.ref(e) for e in claim.statement.conclusion.args[0].args]
    claim.statement = None
    _release_now(monkeypatch)
    assert [ref() for ref in kept] == [None, None]


def test_each_listed_table_exists():
    all_rules()
    assert all(type(getattr(sys.modules[module], name)) is dict for module, name in memory.TABLES.items())
