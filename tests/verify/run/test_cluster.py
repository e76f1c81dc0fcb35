import socket
import sys

import pytest

from verify import Claim, InputError, load
from verify.run.checking import check_all
from verify.run.options import Options

distributed = pytest.importorskip("distributed")

MODULE = """
from verify import Claim
from verify.math import Eq, measured
from verify.simulate import Estimate

def mean(lab):
    return Estimate.of(lab.rng().normal(1, 1, 10**5))

claims = [Claim(f"power-{k}", forall={"n": "integer [1, oo)"}, show=f"n^{k} < 2^n + 9") for k in (3, 4, 5)]
claims += [Claim("mean", show=Eq(measured("m", measure=mean, of=()), 1)), Claim("pi", show="pi < 22/7")]
"""


def essentials(results):
    return [(result.id, result.verdict, result.witness, result.evidence) for result in results]


def test_a_cluster_gives_the_local_results_even_if_a_worker_is_killed(tmp_path):
    (tmp_path / "mine.py").write_text(MODULE)
    claims, options = load(tmp_path / "mine.py"), Options(seed=3)
    local = check_all(claims, options)
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        victims = [cluster.workers[0].process.process]

        def kill_one(_):
            while victims:
                cluster.sync(victims.pop().kill)

        remote = check_all(claims, options, scheduler=cluster.scheduler_address, done=kill_one)
    assert essentials(remote) == essentials(local)
    assert not victims


SHARDED = """
import os, pathlib, time
from verify import Claim
from verify.math import Eq, measured
from verify.simulate import Estimate

def mean(lab):
    log, owner, on_cluster = pathlib.Path({log!r}), os.getpid(), lab.spread is not map

    def draw(rng):
        if os.getpid() != owner:
            log.touch()
        for _ in range(300 * on_cluster):
            time.sleep(0 if log.exists() else 0.1)
        return rng.normal(1, 1, 10**4)

    return Estimate.of(lab.pooled(draw, shards=4))

sharded = Claim("mean", show=Eq(measured("m", measure=mean, of=()), 1))
"""


def test_shards_run_on_idle_workers_and_change_no_result(tmp_path):
    (tmp_path / "sharded.py").write_text(SHARDED.format(log=str(tmp_path / "elsewhere")))
    claims, options = load(tmp_path / "sharded.py"), Options(effort="thorough")
    local = check_all(claims, options)
    assert not (tmp_path / "elsewhere").exists()
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = check_all(claims, options, scheduler=cluster.scheduler_address)
    assert essentials(remote) == essentials(local)
    assert [result.verdict for result in remote] == ["supported"]
    assert (tmp_path / "elsewhere").exists()


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(sys.modules["verify.run.cluster"], "CONNECT_SECONDS", 0.5)
    with socket.socket() as silent, pytest.raises(InputError, match="cannot reach"):
        silent.bind(("127.0.0.1", 0))
        check_all([], Options(), scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


HELPED = """
import threading
import noisy, rule
from verify import Claim
from verify.math import measured

def claim(id, measure):
    return Claim(id, show=measured("m", measure=measure, of=()) > 0)

class Unreadable:
    def __reduce__(self):
        return int, ("x",)

lock, unreadable = threading.Lock(), Unreadable()
claim("helped", lambda lab: rule.step() * noisy.ONE)
claim("stays", lambda lab: lock)
claim("breaks", lambda lab: unreadable)
"""


def test_helpers_travel_and_a_claim_that_cannot_costs_only_itself(tmp_path, monkeypatch):
    (tmp_path / "installed").mkdir()
    (tmp_path / "installed/noisy.py").write_text("print('loading')\nONE = 1")
    monkeypatch.syspath_prepend(tmp_path / "installed")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"), prepend=":")
    (tmp_path / "rule.py").write_text("def step(): return 1")
    (tmp_path / "mine.py").write_text(HELPED)
    claims = load(tmp_path / "mine.py")
    (tmp_path / "rule.py").unlink()
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        results = check_all(claims, Options(), scheduler=cluster.scheduler_address)
    assert [result.verdict for result in results] == ["supported", None, None]
    assert "cannot be sent" in results[1].error and "ValueError" in results[2].error


def test_a_scheduler_without_workers_is_named_and_given_up(capsys):
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        (result,) = check_all([Claim("c", show="1 < 2")], Options(0.1), scheduler=cluster.scheduler_address)
    assert (result.met, "no workers" in result.cut_off) == (False, True)
    assert "no workers" in capsys.readouterr().err
