"""A worker lets go of what earlier claims left in the caches."""

import weakref

from verify.language.rewrite import core
from verify.language.tree import var
from verify.run import memory


def test_caches_are_emptied_once_they_have_grown(monkeypatch):
    monkeypatch.setattr(memory, "_settled", 0)
    kept = weakref.ref(core(var("only_here") + 1))
    memory.release()
    assert kept() is not None
    monkeypatch.setattr(memory, "GROWTH", -(10**9))
    memory.release()
    assert kept() is None
