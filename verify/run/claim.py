"""A claim: a statement, where it comes from, what is expected of it, and help for checking it."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

from numerics.errors import InputError
from verify.evaluate.point.ball import Point
from verify.judge.verdicts import Verdict
from verify.language.dropping import without
from verify.language.rewrite import core, substitute
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, rational
from verify.notation import caps
from verify.notation.text.claimfile import Entry, read_entry
from verify.notation.text.parser import parse_formula
from verify.notation.text.printer import to_text
from verify.prove.citations import Use
from verify.run import homes
from verify.run.bundles import MADE, by_id

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

FINDING_CLASSES = ("result", "missing hypothesis", "proof step", "typo", "empty", "wording")
# What an author says about a claim. It goes unchanged from a file's entry to the claim, and on to the result.
ANNOTATIONS = (
    "title", "source", "family", "note", "finding", "cause", "consequence", "headline", "auxiliary",
    "special_case",
)  # fmt: skip


@dataclass(frozen=True)
class Plot:
    """A picture for the report. ``draw(figure, lab)`` fills a matplotlib figure."""

    caption: str
    draw: Callable[..., None]


class Claim:
    """A statement to check: ``show`` holds wherever the variables of ``forall`` meet ``assume``.

    The formulas are SymPy expressions, or all text in the claim language. ``docs/claims.md`` describes
    each option. Hints, starts and functions only suggest: whatever comes of them is checked.

    >>> Claim("log-bound", forall={"x": "real (-1, oo)"}, show="log(1 + x) <= x").id
    'log-bound'
    """

    def __init__(
        self,
        id: str,
        *,
        show: Any,
        forall: Mapping[Any, Any] | None = None,
        assume: Sequence[Any] = (),
        random: Mapping[Any, Any] | None = None,
        title: str = "",
        source: str = "",
        family: str = "",
        note: str = "",
        expect: str = "supported",
        finding: str = "",
        cause: str = "",
        consequence: str = "",
        headline: str = "",
        auxiliary: bool | None = None,
        special_case: str = "",
        cites: Sequence[str] = (),
        uses: Sequence[Claim | str | tuple[Claim | str, Mapping[Any, Any]]] = (),
        prove: bool = True,
        hints: Sequence[Any] = (),
        starts: Sequence[Any] = (),
        functions: Sequence[Any] = (),
        at: Sequence[Any] = (),
        ladders: Mapping[Any, Sequence[Any]] | None = None,
        plots: Sequence[Plot] = (),
    ) -> None:
        if expect not in set(Verdict):
            raise InputError(f"{id}: expect is {expect!r}, not one of {', '.join(Verdict)}")
        if finding and finding not in FINDING_CLASSES:
            raise InputError(f"{id}: finding is {finding!r}, not one of {', '.join(FINDING_CLASSES)}")
        for name, words in {"cause": cause, "consequence": consequence, "headline": headline}.items():
            if not isinstance(words, str):
                raise InputError(f"{id}: {name} is {words!r}, not text")
        self.cause, self.consequence, self.headline, self.auxiliary = cause, consequence, headline, auxiliary
        self.id, self.title, self.source, self.family, self.note = id, title, source, family, note
        self.expect, self.finding, self.special_case = Verdict(expect), finding, special_case
        self.cites, self.plots, self.prove = tuple(cites), tuple(plots), prove
        self.unchecked = ""
        self.lost: Expr | None = None  # what `dropping` took away
        self.helper = False  # whether it was handed to `uses` without having a name
        origin = _top_level()
        self.home = homes.current()
        self.module, self.file = origin.get("__name__", ""), origin.get("__file__", "")
        self.measures: dict[str, Callable[..., Any]] = {}
        self.hypothesis_texts: tuple[str, ...] = ()
        self.definitions: tuple[tuple[str, tuple[str, ...], Expr], ...] = ()  # from `let` and `define`
        try:
            self.statement = self._read(show, forall or {}, assume, random or {})
            self.hints = tuple(map(self._lower, hints))
            self.uses = tuple(self._use(*u) if isinstance(u, tuple) else self._use(u, {}) for u in uses)
            if self.uses and len(self.as_lemma().closure()) - 1 > caps.USES:
                raise InputError(f"its uses, with theirs, exceed the limit of {caps.USES} claims")
            self.functions = tuple(map(self._lower, functions))
            self.starts, self.at = (tuple(map(self._point, points)) for points in (starts, at))
            self.ladders = {str(x): tuple(map(self._rung, rungs)) for x, rungs in (ladders or {}).items()}
        except InputError as error:
            raise InputError(str(error) if id in str(error) else f"{id}: {error}") from None
        origin.setdefault(MADE, []).append(self)

    def _read(
        self, show: Any, forall: Mapping[Any, Any], assume: Sequence[Any], random: Mapping[Any, Any]
    ) -> Statement:
        if isinstance(show, Statement):
            return show
        if isinstance(show, str):
            entry = read_entry(
                {"id": self.id, "show": show, "forall": forall, "assume": assume, "random": random}
            )
            self.hypothesis_texts = entry.hypothesis_texts
            return entry.statement
        from verify.notation.python.sympy_reader import read_statement

        statement, measures = read_statement(show, forall=forall, assume=assume, random=random)
        self.measures = dict(measures)
        return statement

    def _lower(self, value: Any) -> Expr:
        if isinstance(value, str):
            return parse_formula(value, self.statement.domains)
        from verify.notation.python.sympy_reader import lower

        return value if isinstance(value, Expr) else lower(value)

    def _point(self, values: Mapping[Any, Any]) -> Point:
        point = {str(name): self._lower(value) for name, value in values.items()}
        if unknown := point.keys() - self.statement.domains.keys():
            raise InputError(f"{min(unknown)} is given a value but is not a variable of the claim")
        return point

    def _use(self, other: Claim | str, given: Mapping[Any, Any]) -> Use:
        """A variable of the other claim that is given no value stands for the one of its name here."""
        if isinstance(other, str):
            other = by_id(other, {claim.id: claim for claim in _top_level().get(MADE, ())})
        elif other.module and not any(other is value for value in _top_level().values()):
            other.helper = True
        values = {name: self.statement.variable(name) for name in self.statement.domains}
        values |= {str(name): self._lower(value) for name, value in given.items() if value is not ...}
        left = {str(name) for name, value in given.items() if value is ...}
        if missing := other.statement.domains.keys() - values.keys() - left:
            raise InputError(f"the use of {other.id} gives no value to its variable {min(missing)}")
        values = {name: values[name] for name in other.statement.domains if name not in left}
        try:
            for name in values:
                substitute(other.statement.variable(name), values)
        except ShapeError as error:
            raise InputError(f"in the use of {other.id}, {error}") from None
        return Use(other.id, other.statement, values, other.hints, other.uses)

    def as_lemma(self) -> Use:
        """What this claim's proof is found from, whether for its own sake or for a claim that uses it."""
        return Use(self.id, self.statement, {}, self.hints, self.uses)

    def _rung(self, value: Any) -> Fraction:
        rung = rational(self._lower(value))
        if rung is None or rung <= 0:
            raise InputError(f"a rung of a ladder is a positive rational, not {value}")
        return rung

    @classmethod
    def unstated(cls, id: str, *, reason: str, title: str = "", source: str = "") -> Claim:
        """A place in a paper where there is nothing that can be checked. It is reported as inconclusive."""
        claim = cls(id, show="True", title=title, source=source, expect="inconclusive")
        claim.unchecked = reason
        return claim

    def strategy(self) -> SearchStrategy[dict[str, Any]]:
        """A Hypothesis strategy for the points that meet the domains and hypotheses exactly.

        A number is a ``Fraction``, an array is a nested list of them, and a function is a formula.
        """
        from verify.search.strategies import admissible_points

        return admissible_points(self.statement.core())

    def __repr__(self) -> str:
        return f"Claim({self.id!r})"

    def _repr_latex_(self) -> str:
        from verify.notation.tex.latex import to_latex

        return f"$${to_latex(self.statement.conclusion)}$$"


def _top_level() -> dict[str, Any]:
    """The names of the module whose top level is running."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame.f_globals if frame else {}


def description(claim: Claim) -> dict[str, Any]:
    """All that a claim says, as data: without its code, and without where it was made."""
    omitted = ("measures", "plots", "module", "file", "home", "helper")
    uses = [(use.key, use.values) for use in claim.uses]
    return {name: x for name, x in vars(claim).items() if name not in omitted} | {"uses": uses}


def annotations_of(holder: Claim | Entry) -> dict[str, Any]:
    return {name: x for name, x in vars(holder).items() if name in ANNOTATIONS}


def from_entry(entry: Entry, *, file: str = "", used: Sequence[Claim] = ()) -> Claim:
    """``used`` has the claim that each of the entry's uses names."""
    uses = [(other, values) for other, (_, values) in zip(used, entry.uses, strict=True)]
    for other, values in uses:
        if unknown := values.keys() - other.statement.domains.keys():
            raise InputError(f"{other.id} has no variable {min(unknown)} to give a value to")
    claim = Claim(
        entry.id,
        show=entry.statement,
        expect=entry.expect or "supported",
        cites=entry.cites,
        hints=entry.hints,
        uses=uses,
        **annotations_of(entry),
    )
    claim.hypothesis_texts, claim.module, claim.file = entry.hypothesis_texts, "", file
    claim.definitions = entry.definitions
    _top_level().get(MADE, [claim]).pop()  # it belongs to its file, and not to a module that reads that
    return claim


def restated(claim: Claim, statement: Statement) -> Claim:
    """The claim with another statement, which is expected to hold and has no pictures."""
    other = copy.copy(claim)
    other.statement, other.expect, other.finding, other.plots = statement, Verdict.SUPPORTED, "", ()
    other.hypothesis_texts = ()
    return other


def dropping(claim: Claim, items: Iterable[str]) -> Claim:
    """The claim without some hypotheses, given by text or number, or without a variable's bounds."""
    statement, lost = claim.statement, []
    items = [item.strip() for item in items]
    names = [item for item in items if item in statement.domains]
    positions = {_hypothesis_index(claim, item) for item in items if item not in names}
    order: list[int | str] = [*sorted(positions, reverse=True), *names]
    for part in order:
        statement, condition = without(statement, part)
        lost.append(condition)
    wider = restated(claim, statement)
    wider.lost = core(all_of(lost))
    return wider


def _hypothesis_index(claim: Claim, item: str) -> int:
    hypotheses = claim.statement.hypotheses
    if item.isdecimal() and 1 <= int(item) <= len(hypotheses):
        return int(item) - 1
    texts = [to_text(h, claim.statement.domains) for h in hypotheses]
    for written in (texts, claim.hypothesis_texts):
        squeezed = ["".join(text.split()).replace("^", "**") for text in written]
        if (wanted := "".join(item.split()).replace("^", "**")) in squeezed:
            return squeezed.index(wanted)
    listed = [f"{i}: {text}" for i, text in enumerate(texts, 1)] + list(claim.statement.domains)
    raise InputError(
        f"{claim.id} has no hypothesis or variable {item!r}; it has {'; '.join(listed) or 'none'}"
    )


def simulators(claim: Claim) -> dict[str, Callable[..., Any]]:
    """The claim's simulators, each run among the modules that were imported with it."""
    return {name: partial(homes.at_home, claim.home, measure) for name, measure in claim.measures.items()}


def unaided(claim: Claim) -> Claim:
    """The claim without its author's suggestions of where to look."""
    other = copy.copy(claim)
    other.starts, other.functions = (), ()
    other.at = claim.at if "measured" in claim.statement.ops else ()
    return other
