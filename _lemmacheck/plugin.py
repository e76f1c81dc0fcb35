"""The entry point of the pytest plugin. The tests and the report are made in ``verify.cli.plugin``."""

from __future__ import annotations

import json
import os
import re
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest

from _lemmacheck.discovery import Scout, namesake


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
    if hasattr(pytest, "version_tuple"):  # an older pytest would reject the hooks
        config.pluginmanager.register(Run(config))


def pytest_report_header() -> list[str]:
    return (
        [] if hasattr(pytest, "version_tuple") else ["lemmacheck: claims are collected only by pytest 7 on"]
    )


class _Claims(pytest.File):
    """A claim file, or a module of claims that has no tests."""

    run: Run

    def collect(self) -> list[pytest.Item]:
        for name in ("verify", "numerics"):
            if other := self.run.namesake(name, self.path):
                raise self.CollectError(f"{other} hides lemmacheck's package {name}; rename it")
        return self.run.toolkit.collected(self)


class Run:
    """Finds claims, and gathers their results where the session is controlled."""

    def __init__(self, config: pytest.Config) -> None:
        self.config, self.scout = config, Scout()
        self.results: list[dict[str, Any]] = []
        self.doubts: dict[Path, str] = {}
        self.left_out: list[str] = []
        self.narrowed = False
        self._toolkit: Any = None
        self._lines: list[str] = []

    @property
    def toolkit(self) -> Any:
        self._toolkit = self._toolkit or import_module("verify.cli.plugin").Session(self.config)
        return self._toolkit

    def namesake(self, name: str, path: Path) -> Path | None:
        """The project's own module of this name, if an import of it might find that one."""
        inside = [folder for folder in path.parents if folder.is_relative_to(self.config.rootpath)]
        above = (folder for folder in [path.parent, *inside] if not (folder / "__init__.py").is_file())
        return namesake(name, [*above, *map(Path, sys.path)])

    def _holds_claims(self, path: Path) -> bool:
        sighting = self.scout.look(path)
        if not (sighting.holds or sighting.doubt) or (path.suffix == ".py" and self.namesake("verify", path)):
            return False
        if sighting.doubt and not self._is_test(path) and path.name != "conftest.py" and path.exists():
            self.doubts[path] = sighting.doubt
        return sighting.holds

    def _is_test(self, path: Path) -> bool:
        return any(map(path.match, self.config.getini("python_files")))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        named, module = parent.session.isinitpath(file_path), file_path.suffix == ".py"
        # pytest itself collects a module that is named on the command line or looks like a test.
        if module and (named or self._is_test(file_path)):
            return None
        if not ((named and file_path.suffix.lower() == ".toml") or self._holds_claims(file_path)):
            return None
        if file_path.name == "conftest.py":
            self.doubts[file_path] = "its claims are taken for fixtures"
            return None
        if module and re.search(rb"(?m)^(def test|class Test)", file_path.read_bytes()):
            return pytest.Module.from_parent(parent, path=file_path)
        collector = _Claims.from_parent(parent, path=file_path)
        collector.run = self
        return collector

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Any:
        """A module that pytest imports gets its own neighbours too, and its claims join its tests."""
        if not isinstance(collector, pytest.Module) or isinstance(collector, pytest.Package):
            yield
        elif self._holds_claims(collector.path) and not self.namesake("numerics", collector.path):
            with self.toolkit.importing(collector.path):
                outcome = yield
            self._add_claims(collector, outcome.get_result())
        else:
            self._add_claims(collector, (yield).get_result())

    def _add_claims(self, collector: pytest.Module, report: pytest.CollectReport) -> None:
        if (
            report.passed
            and type(collector).collect is pytest.Module.collect
            and "verify.run.claim" in sys.modules
        ):
            self.doubts.pop(collector.path, None)
            report.result += self.toolkit.beside_tests(collector, tests=bool(report.result))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.narrowed = self.narrowed or report.failed

    def pytest_deselected(self) -> None:
        self.narrowed = True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Any:
        report = (yield).get_result()
        if call.when == "call" and (result := getattr(item, "lemmacheck", None)):
            # xdist sends a report's attributes to the controller, and JUnit files leave them out.
            report.lemmacheck = json.dumps(result)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "lemmacheck"):
            self.results.append(json.loads(report.lemmacheck))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        left_out, narrowed = getattr(node, "workeroutput", {}).get("lemmacheck", ([], True))
        self.left_out, self.narrowed = self.left_out + left_out, self.narrowed or narrowed

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        doubts = (
            f"{os.path.relpath(path)}: {doubt}"
            for path, doubt in self.doubts.items()
            if path.resolve() not in self.scout.helpers
        )
        unchecked = self._toolkit.left_out() if self._toolkit else []
        left_out = list(dict.fromkeys([*self.left_out, *doubts, *unchecked]))
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput["lemmacheck"] = left_out, self.narrowed
            return
        self._lines = [f"Left out: {line}" for line in left_out]
        if self.results:
            self._lines += self.toolkit.finished(session, self.results, left_out, narrowed=self.narrowed)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._lines:
            terminalreporter.section("lemmacheck")
            terminalreporter.line("\n".join(self._lines))
