"""Claims as pytest's tests, and the report of their run. ``_lemmacheck.plugin`` calls on this."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from numerics.errors import InputError
from verify.report.terminal import cut_off_lines, fails, headline, summary, tally
from verify.run.claim import Claim
from verify.run.modules import Modules
from verify.run.options import Options
from verify.run.result import document, from_json
from verify.run.targets import file_claims, natural

if TYPE_CHECKING:
    from verify.run.workers import Workers


class ClaimItem(pytest.Item):
    """``lemmacheck`` is the result, once there is one."""

    def __init__(self, *, claim: Claim, owner: Session, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.claim, self.owner = claim, owner
        self.lemmacheck: dict[str, Any] | None = None
        self.extra_keyword_matches.add(claim.family)

    def runtest(self) -> None:
        try:
            workers = self.owner.workers(self.session)
            result = workers.check(workers.claims.index(self.claim))
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self.lemmacheck = result.to_json()
        self.user_properties.append(("verdict", result.verdict))
        if not result.met:
            pytest.fail(summary([self.lemmacheck]), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class Session:
    """The toolkit's part in a pytest session that has met a claim."""

    def __init__(self, config: pytest.Config) -> None:
        self.config, self.modules = config, Modules()
        self._claims: list[Claim] = []
        self._workers: Workers | None = None

    def _items(self, parent: pytest.Collector, claims: Iterable[Claim]) -> list[pytest.Item]:
        items = [ClaimItem.from_parent(parent, name=claim.id, claim=claim, owner=self) for claim in claims]
        self._claims += [item.claim for item in items]
        return [*items]

    def collected(self, file: pytest.File) -> list[pytest.Item]:
        try:
            read = self.modules.imported if file.path.suffix.lower() == ".py" else file_claims
            return self._items(file, read(file.path))
        except InputError as error:
            raise file.CollectError(str(error)) from None

    def importing(self, path: Path) -> AbstractContextManager[None]:
        return self.modules.lent(path)

    def beside_tests(self, module: pytest.Module, *, tests: bool) -> list[pytest.Item]:
        """Where there are ``tests``, a claim that is tucked away may be their data, and false on purpose."""
        return self._items(module, self.modules.claims_of(module.obj, plain_only=tests))

    def left_out(self) -> list[str]:
        return self.modules.left_out(self._claims)

    def _out(self) -> Path | None:
        config = self.config
        given, default = config.getoption("lemmacheck_out"), config.getini("lemmacheck_out")
        return (
            config.invocation_params.dir / given if given else config.rootpath / default if default else None
        )

    def _options(self) -> Options:
        budget, seed, effort = (
            self.config.getoption(f"lemmacheck_{x}") for x in ("budget", "seed", "effort")
        )
        return Options(budget, seed, effort, plots=self._out() is not None)

    def workers(self, session: pytest.Session) -> Workers:
        from verify.run.workers import Workers

        if self._workers is None:
            claims = [item.claim for item in session.items if isinstance(item, ClaimItem)]
            self._workers = Workers(claims, self._options())
            self.config.add_cleanup(self._workers.close)
        return self._workers

    def _covered(self, status: int) -> list[Path]:
        """The files and folders whose every claim was run."""
        config = self.config
        filters = ("keyword", "markexpr", "deselect", "lf", "stepwise", "ignore", "ignore_glob")
        stopped = status not in (0, 1) or (status == 1 and config.getoption("maxfail"))
        if stopped or any(config.getoption(name, None) for name in filters):
            return []
        return [(config.invocation_params.dir / argument).resolve() for argument in config.args]

    def finished(
        self,
        session: pytest.Session,
        results: list[dict[str, Any]],
        left_out: Sequence[str],
        *,
        narrowed: bool,
    ) -> list[str]:
        """The lines of the summary, after writing the report. A failure to write it fails the run."""
        from verify.report.folder import write_report

        results = sorted(results, key=lambda result: natural(result["id"]))
        lines = [headline(result) for result in results if fails(result)]
        lines += [*cut_off_lines(results), tally(results)]
        if (out := self._out()) is None:
            return lines
        covered = [] if narrowed else self._covered(session.exitstatus)
        whole = self.config.getini("lemmacheck_complete")
        complete = bool(whole) and any(map((self.config.rootpath / whole).resolve().is_relative_to, covered))
        distinct = {(r["id"], repr(r["statement"]), r["verdict"], r["met"]): r for r in results}.values()
        report = document(map(from_json, distinct), self._options(), complete=complete, left_out=left_out)
        try:
            lines.append(f"Report: {write_report(report, out, covered, lines.append)}")
        except InputError as error:
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR
            lines.append(f"No report: {error}")
        return lines
