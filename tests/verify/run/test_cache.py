"""The cache saves time, and never changes a verdict."""

import os

from verify import Claim, Plot, load
from verify.math import measured
from verify.report.terminal import summary
from verify.run import cache
from verify.run.checking import check_all
from verify.run.options import Options


def checked(claim, **options):
    return check_all([claim], Options(**options), cached=True)[0]


def test_a_result_is_reused_says_so_and_survives_damage(private_cache):
    claim = Claim("c", show="2 < 1")
    first, second = checked(claim), checked(claim)
    assert (first.cached, second.cached, second.verdict) == (False, True, "refuted")
    assert "from the cache" in summary([second.to_json()])
    for entry in private_cache.iterdir():
        entry.write_text(entry.read_text().replace('"refuted"', '"proved"'))
    third = checked(claim)
    assert (third.cached, third.verdict) == (False, "refuted")


def test_a_users_simulator_and_plot_always_run(tmp_path):
    data = tmp_path / "loss.txt"
    simulated = Claim("s", show=measured("m", measure=lambda lab: int(data.read_text()), of=()) < 10)
    drawn = Claim("d", show="1 < 2", plots=[Plot("", lambda f, lab: f.suptitle(f"loss {data.read_text()}"))])
    for loss, verdict in ((1, "supported"), (99, "rejected")):
        data.write_text(str(loss))
        assert checked(simulated).verdict == verdict
        result = checked(drawn, plots=True)
        assert (f"loss {loss}" in result.plots[0]["svg"], result.cached) == (True, loss == 99)


def test_a_bundled_simulator_is_cached_unless_it_is_pointed_at_outside_data(monkeypatch):
    claim = next(claim for claim in load("lens") if claim.measures)
    assert cache.entry(claim, Options())
    monkeypatch.setenv("LEMMACHECK_CIFAR", "somewhere")
    assert cache.entry(claim, Options()) is None


def test_the_entries_used_longest_ago_go_and_other_files_stay(private_cache, monkeypatch):
    claims = [Claim(id, show="1 < 2") for id in "ab"]
    entries = [cache.entry(claim, Options()) for claim in claims]
    for age, (claim, entry) in enumerate(zip(claims, entries, strict=True)):
        checked(claim)
        os.utime(entry, (age, age))
    (private_cache / "mine.json").write_text("x" * 100_000)
    monkeypatch.setattr(cache, "MAX_BYTES", entries[0].stat().st_size + 100)
    checked(claims[0])
    assert set(private_cache.iterdir()) == {entries[0], private_cache / "mine.json"}
