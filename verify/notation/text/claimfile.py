"""Claim files: TOML with one ``[[claim]]`` table for each claim. Reading one never runs code.

>>> statement("y < x", forall={"x": "real (0, oo)"}, let={"y": "log(1 + x)"}).conclusion
lt(log(add(1, x)), x)
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from os import PathLike
from typing import Any

from numerics.errors import InputError
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr
from verify.notation.text.declarations import Context
from verify.notation.text.sequences import Declared
from verify.notation.text.syntax import Source, suggestion
from verify.notation.text.toml import Numeral, read_toml

VERDICTS = (
    "proved", "certified", "supported", "refuted", "rejected", "ill-defined", "vacuous", "inconclusive",
)  # fmt: skip
_KEYS = (
    "id", "show", "title", "source", "forall", "random", "let", "define", "sequence", "assume", "expect",
    "uses", "cites", "noise", "hints", "note", "finding", "cause", "consequence", "headline", "auxiliary",
)  # fmt: skip
_WORDS = ("title", "source", "note", "cause", "consequence", "headline")
_SEQUENCE_KEYS = ("index", "from", "start", "next", "next_at_most")


@dataclass(frozen=True)
class Entry:
    """One claim of a file. ``hypothesis_texts`` are the hypotheses as written, in the statement's order."""

    id: str
    statement: Statement
    title: str = ""
    source: str = ""
    expect: str | None = None
    hypothesis_texts: tuple[str, ...] = ()
    uses: tuple[tuple[str, dict[str, Expr]], ...] = ()
    cites: tuple[str, ...] = ()
    hints: tuple[Expr, ...] = ()
    note: str = ""
    finding: str = ""
    cause: str = ""
    consequence: str = ""
    headline: str = ""
    auxiliary: bool | None = None
    definitions: tuple[tuple[str, tuple[str, ...], Expr], ...] = ()


def read_claim_file(path: str | PathLike[str]) -> list[Entry]:
    document = read_toml(path)
    if "claim" not in document and not document.keys().isdisjoint(_KEYS):
        raise InputError(f"{path}: begin each claim with a line [[claim]]")
    _check_keys(document, ("claim", "format"), str(path))
    if document.get("format", 1) != 1:
        raise InputError(f"{path}: this version reads only format = 1")
    tables = document.get("claim")
    if not isinstance(tables, list) or not tables:
        raise InputError(f"{path}: no claims; begin each with a line [[claim]], in double brackets")
    entries: dict[str, Entry] = {}
    for number, table in enumerate(tables, 1):
        identified = isinstance(table, dict) and isinstance(table.get("id"), str)
        entry = read_entry(table, place=str(path) if identified else f"{path}, table {number}")
        if entries.setdefault(entry.id, entry) is not entry:
            raise InputError(f"{path}, claim {entry.id}: the id is used twice; give each claim its own")
    return list(entries.values())


def read_entry(table: Mapping[str, Any], *, place: str = "") -> Entry:
    """One ``[[claim]]`` table. ``place`` names where it came from, for error messages."""
    if not isinstance(table, Mapping):
        raise InputError(f"{place or 'claim'}: a claim is a table; begin it with a line [[claim]]")
    identifier = table.get("id")
    named = isinstance(identifier, str) and bool(identifier.strip()) and identifier.isprintable()
    place = ", ".join(filter(None, [place, f"claim {identifier}" if named else ""])) or "claim"
    _check_keys(table, _KEYS, place)
    if not named:
        raise InputError(f'{place}: the claim needs an id, one line of text such as id = "lemma-3"')
    if "show" not in table:
        raise InputError(f'{place}: the claim needs a conclusion, such as show = "x <= 1"')
    for key in (*_WORDS, "expect", "finding"):
        if not isinstance(table.get(key, ""), str):
            raise InputError(f"{place}, {key}: expected text in quotation marks")
    if not isinstance(table.get("auxiliary", False), bool):
        raise InputError(f"{place}, auxiliary: expected true or false")
    expect = table["expect"].strip().lower() if "expect" in table else None
    if expect is not None and expect not in VERDICTS:
        advice = suggestion(expect, VERDICTS) or f"; use one of {', '.join(VERDICTS)}"
        raise InputError(f"{place}, expect: unknown verdict {expect[:40]!r}{advice}")
    hypotheses = [_source(*item) for item in _listed(table, "assume", place)]
    cites = tuple(_id(*item) for item in _listed(table, "cites", place))
    try:
        claim = declared_in(table, place)
        read = claim.statement(hypotheses, _source(table["show"], f"{place}, show"))
        uses = tuple(_use(claim, *item) for item in _listed(table, "uses", place))
        hints = tuple(claim.hint(_source(*item)) for item in _listed(table, "hints", place))
    except ShapeError as error:
        raise InputError(f"{place}: {error}") from None
    return Entry(
        str(identifier),
        read,
        expect=expect,
        hypothesis_texts=tuple(h.text for h in hypotheses),
        uses=uses,
        cites=cites,
        hints=hints,
        finding=table.get("finding", "").strip().lower(),
        definitions=tuple(claim.definitions()),
        auxiliary=table.get("auxiliary"),
        **{key: str(table.get(key, "")) for key in _WORDS},
    )


def statement(show: str, **keys: Any) -> Statement:
    """The statement of a claim with these keys."""
    return read_entry({"id": "statement", "show": show, **keys}).statement


def _check_keys(table: Mapping[str, Any], known: Collection[str], place: str) -> None:
    for key in table:
        if key not in known:
            advice = suggestion(str(key), known) or f"; the keys are {', '.join(known)}"
            raise InputError(f"{place}: unknown key {str(key)[:40]!r}{advice}")


def _listed(table: Mapping[str, Any], key: str, place: str) -> list[tuple[Any, str]]:
    """The items of a key that holds one or a list of them, each with its place."""
    value = table.get(key, [])
    items = value if isinstance(value, list | tuple) else [value]
    return [(item, f"{place}, {key} {i}") for i, item in enumerate(items, 1)]


def _id(value: object, place: str) -> str:
    if not isinstance(value, str):
        raise InputError(f'{place}: expected the id of a claim, such as "lemma-3"')
    return str(value)


def _use(claim: Context, item: object, place: str) -> tuple[str, dict[str, Expr]]:
    use = item if isinstance(item, Mapping) else {"id": item}
    _check_keys(use, ("id", "with"), place)
    given = _table(use.get("with", {}), f"{place}, with", 'y = "x^2"').items()
    values = {name.strip(): claim.formula(_source(v, f"{place}, with.{name[:40]}")) for name, v in given}
    return _id(use.get("id"), place), values


def _source(value: object, place: str) -> Source:
    if isinstance(value, Numeral):
        return Source(value.replace("_", ""), place)
    if isinstance(value, str):
        return Source(value, place)
    if isinstance(value, int) and not isinstance(value, bool) and value.bit_length() < 10_000:
        return Source(str(Decimal(value)), place)
    raise InputError(f"{place}: expected a formula in quotation marks, got a {type(value).__name__}")


def _table(value: object, place: str, example: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise InputError(f"{place}: expected a table, such as {{ {example} }}")
    return value


def declared_in(table: Mapping[str, Any], place: str) -> Context:
    def items(key: str, example: str) -> list[tuple[str, Any, str]]:
        found = _table(table.get(key, {}), f"{place}, {key}", example)
        return [(name.strip(), value, f"{place}, {key}.{name[:40]}") for name, value in found.items()]

    claim = Context()
    for key, example in (("forall", 'x = "real (0, oo)"'), ("random", 'z = "normal(0, 1)"')):
        for name, value, where in items(key, example):
            claim.variable(name, _source(value, where), random=key == "random")
    for name, value, where in items("noise", 'xi = "normal(0, 1)"'):
        claim.noise(name, _source(value, where))
    for name, value, where in items("let", 'y = "log(1 + x)"'):
        if "(" in name:
            raise InputError(f"{where}: a function goes in define, not in let")
        claim.abbreviation(name, _source(value, where))
    for head, value, where in items("define", '"p(x)" = "x - x^3"'):
        name, bracket, rest = head.partition("(")
        if not bracket or not rest.endswith(")"):
            raise InputError(f'{where}: write the key as "p(x)"; an abbreviation goes in let')
        claim.function(name.strip(), [p.strip() for p in rest[:-1].split(",")], _source(value, where))
    example = 'index = "t", from = 0, start = "1", next = "a[t]/2"'
    for name, value, where in items("sequence", f"a = {{ {example} }}"):
        _check_keys(_table(value, where, example), _SEQUENCE_KEYS, where)
        steps = [key for key in ("next", "next_at_most") if key in value]
        if len(steps) != 1 or not value.keys() >= {"index", "from", "start"}:
            raise InputError(
                f"{where}: a sequence needs index, from, start, and one of next and next_at_most"
            )
        index, first, step = (_source(value[k], f"{where}.{k}") for k in ("index", "from", *steps))
        listed = value["start"] if isinstance(value["start"], list) and value["start"] else [value["start"]]
        starts = tuple(_source(start, f"{where}.start") for start in listed)
        claim.sequence(name, Declared(index.text.strip(), first, starts, step), exact=steps == ["next"])
    return claim
