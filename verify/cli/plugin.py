"""The pytest plugin: one test a claim, from claim files and Python modules, and a report of the run.

It loads in every pytest session, so it imports the toolkit only once it meets a claim.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from numerics.errors import InputError
from verify.files import holds_claims

if TYPE_CHECKING:
    from verify.run.claim import Claim
    from verify.run.options import Options
    from verify.run.workers import Workers

_IMPORTS_CLAIM = re.compile(
    rb"^(from verify import (\([^)]*|[^\n]*)\bClaim\b|\w+ = verify\.Claim\()", re.MULTILINE
)
_WORKERS: pytest.StashKey[Workers] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lemmacheck")
    group.addoption("--lemmacheck-out", metavar="DIR", help="write the report on the claims here")
    group.addoption("--lemmacheck-budget", type=float, metavar="SECONDS", help="processor time per claim")
    group.addoption(
        "--lemmacheck-seed", type=int, default=0, metavar="N", help="seed of the search and simulations"
    )
    group.addoption(
        "--lemmacheck-effort", choices=["quick", "thorough"], default="quick", help="steps and samples"
    )
    parser.addini("lemmacheck_out", "default of --lemmacheck-out, from the root folder")
    parser.addini("lemmacheck_complete", "the folder whose whole run is the full report")


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Reporter(config))


def _out(config: pytest.Config) -> Path | None:
    given, default = config.getoption("lemmacheck_out"), config.getini("lemmacheck_out")
    return config.invocation_params.dir / given if given else config.rootpath / default if default else None


def _options(config: pytest.Config) -> Options:
    from verify.run.options import Options

    budget, seed, effort = (config.getoption(f"lemmacheck_{name}") for name in ("budget", "seed", "effort"))
    return Options(budget, seed, effort, plots=_out(config) is not None)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    named = parent.session.isinitpath(file_path)
    if holds_claims(file_path) or (named and file_path.suffix.lower() == ".toml"):
        return ClaimFile.from_parent(parent, path=file_path)
    # pytest itself collects a module that is named on the command line or looks like a test.
    if file_path.suffix != ".py" or named or file_path.name in ("conftest.py", "__init__.py"):
        return None
    if any(map(file_path.match, parent.config.getini("python_files"))):
        return None
    return (
        pytest.Module.from_parent(parent, path=file_path)
        if _IMPORTS_CLAIM.search(file_path.read_bytes())
        else None
    )


def pytest_pycollect_makeitem(collector: Any, name: str, obj: object) -> list[pytest.Item] | None:
    if "verify.run.claim" not in sys.modules or not isinstance(collector, pytest.Module):
        return None
    from verify.run.targets import claims_in

    seen = vars(collector).setdefault("_claims_seen", set())
    claims = [c for c in claims_in(obj) if c.module == collector.obj.__name__ and c not in seen]
    seen.update(claims)
    return [ClaimItem.from_parent(collector, name=claim.id, claim=claim) for claim in claims] or None


class ClaimFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from verify.run.targets import file_claims

        try:
            claims = file_claims(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        return (ClaimItem.from_parent(self, name=claim.id, claim=claim) for claim in claims)


class ClaimItem(pytest.Item):
    def __init__(self, *, claim: Claim, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.claim = claim
        self.extra_keyword_matches.add(claim.family)

    def _workers(self) -> Workers:
        from verify.run.workers import Workers

        if _WORKERS not in self.config.stash:
            claims = [item.claim for item in self.session.items if isinstance(item, ClaimItem)]
            self.config.stash[_WORKERS] = Workers(claims, _options(self.config))
            self.config.add_cleanup(self.config.stash[_WORKERS].close)
        return self.config.stash[_WORKERS]

    def runtest(self) -> None:
        from verify.report.terminal import summary

        self.result = None
        try:
            workers = self._workers()
            result = workers.check(workers.claims.index(self.claim))
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self.result = result.to_json()
        self.user_properties.append(("verdict", result.verdict))
        if not result.met:
            pytest.fail(summary([self.result]), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Any:
    report = yield
    if isinstance(item, ClaimItem) and call.when == "call" and item.result is not None:
        import json

        # xdist sends a report's attributes to the controller, and JUnit files leave them out.
        report.lemmacheck = json.dumps(item.result)
    return report


class _Reporter:
    """Gathers the results where the run is controlled, lists the findings, and writes the report."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.results: list[dict[str, Any]] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "lemmacheck"):
            import json

            self.results.append(json.loads(report.lemmacheck))

    def _complete(self, status: int) -> bool:
        config, whole = self.config, self.config.getini("lemmacheck_complete")
        narrowed = any(
            config.getoption(name, None) for name in ("keyword", "markexpr", "deselect", "lf", "ignore")
        )
        stopped = status not in (0, 1) or (status == 1 and config.getoption("maxfail"))
        paths = [(config.invocation_params.dir / argument).resolve() for argument in config.args]
        covered = bool(whole) and any(
            (config.rootpath / whole).resolve().is_relative_to(path) for path in paths
        )
        return covered and not narrowed and not stopped

    def pytest_terminal_summary(self, terminalreporter: Any, exitstatus: int) -> None:
        if not self.results or hasattr(self.config, "workerinput"):
            return
        from verify.report.folder import write_report
        from verify.report.terminal import FAILURES, cut_off_lines, headline, tally
        from verify.run.result import document, from_json
        from verify.run.targets import natural

        results = sorted(self.results, key=lambda result: natural(result["id"]))
        terminalreporter.section("lemmacheck")
        for result in results:
            if result["verdict"] in FAILURES:
                terminalreporter.line(headline(result))
        terminalreporter.line("\n".join([*cut_off_lines(results), tally(results)]))
        if (out := _out(self.config)) is not None:
            report = document(
                map(from_json, results), _options(self.config), complete=self._complete(exitstatus)
            )
            try:
                terminalreporter.line(f"Report: {write_report(report, out)}")
            except InputError as error:
                terminalreporter.line(str(error), red=True)
