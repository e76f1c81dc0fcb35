"""Newton–Schulz schedules, read by name from the bundled table or from a user's TOML or CSV file."""

import re
import tomllib
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from importlib import resources
from pathlib import Path
from typing import Any

from numerics.errors import InputError

Coefficients = tuple[Fraction, ...]

_MAX_STEPS = 100
_MAX_BYTES = 100_000
_MAX_DIGITS = 100
_ROW_KEYS = ("steps", "coefficients", "ns_coefficients")
_COMMENT = re.compile(
    r"(#(?![A-Z/0]+[!?]|N/A)|```).*"
)  # a spreadsheet's #DIV/0! is a bad value, not a comment
_NUMBER = re.compile(r"[-+−]?\.?\d")
_DIGIT = re.compile(r"\d")
_COUNTERS = ("step", "iteration", "iter", "index", "i", "k", "t")
_ASSIGNMENT = re.compile(r"^[^\W\d][\w., ]*(:[^=]*)?=\s*([\w.]+\((?=[\[(]))?(?=[\[(])")  # coeffs = np.array([
_SETTING = re.compile(
    r"(divisor|steps|ns_steps|repeat|source|name)\s*[=:,;\s][\s,;]*(.*?)[\s,;]*", re.IGNORECASE
)


@dataclass(frozen=True)
class Schedule:
    """The filter that divides by `divisor`, then applies x → ax + bx³ + cx⁵ for each (a, b, c) in `steps`.

    `warnings` name the numbers in its file that were not read.
    """

    name: str
    steps: tuple[Coefficients, ...]
    divisor: Fraction = Fraction(1)
    source: str = ""
    warnings: tuple[str, ...] = field(default=(), compare=False)


def named_schedules() -> dict[str, Schedule]:
    """The bundled schedules."""
    tables = tomllib.loads(
        resources.files(__package__).joinpath("schedules.toml").read_text(encoding="utf-8")
    )
    return {name: _from_table(name, table) for name, table in tables.items()}


def load_schedule(name_or_file: str | Path) -> Schedule:
    """A bundled schedule, or the one in a file. `FILE.toml:TABLE` picks one of several."""
    name, named = str(name_or_file), named_schedules()
    if name.lower() in named:
        return named[name.lower()]
    chosen = re.fullmatch(r"(.*\.toml):(.+)", name, re.IGNORECASE)
    path = Path(chosen[1] if chosen else name)
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path}: a schedule file may have at most {_MAX_BYTES} bytes")
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise InputError(f"{name!r} is neither a file nor one of {', '.join(named)}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8 CSV or TOML") from None
    if path.suffix.lower() == ".toml":
        return _from_toml(name, text, chosen[2] if chosen else None)
    return _from_rows(name, text)


def exact_number(value: object, place: str) -> Fraction:
    """The decimal or fraction as it is written, so that 0.1 is one tenth."""
    top, slash, bottom = str(value).replace("−", "-").partition("/")
    try:
        parts = [Decimal(top), Decimal(bottom if slash else 1)]
    except InvalidOperation:
        parts = [Decimal("nan")]
    if not all(part.is_finite() for part in parts) or parts[1] == 0:
        raise InputError(f"{place}: expected a number such as 0.001, 1e-3 or 15/8, not {str(value)!r}")
    if any(max(abs(part.adjusted()), len(part.as_tuple().digits)) > _MAX_DIGITS for part in parts):
        raise InputError(f"{place}: a number may have at most {_MAX_DIGITS} digits, and that exponent")
    return Fraction(parts[0]) / Fraction(parts[1])


def _from_toml(name: str, text: str, wanted: str | None) -> Schedule:
    try:
        document = tomllib.loads(text, parse_float=str)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: not valid TOML: {error}") from None
    tables = {key: value for key, value in document.items() if isinstance(value, dict)}
    shared = {key: value for key, value in document.items() if key not in tables}
    if wanted is None and len(tables) <= 1:
        return _from_table(name, shared | next(iter(tables.values()), {}))
    if wanted not in tables:
        raise InputError(f"{name}: pick a table as FILE.toml:TABLE; it has {', '.join(tables) or 'none'}")
    return _from_table(name, shared | tables[wanted])


def _from_table(name: str, table: dict[str, Any]) -> Schedule:
    table = _lowered(table, name)
    lists = [table.pop(key) for key in _ROW_KEYS if isinstance(table.get(key), list)]
    if columns := {key: table.pop(key) for key in "abc" if key in table}:
        lists.append([columns])
    if len(lists) != 1:
        raise InputError(f"{name}: give the coefficients once, as steps = [[a, b, c], ...]")
    rows = lists[0] if any(isinstance(row, list | dict) for row in lists[0]) else lists
    return _assemble(name, [(f"{name}, step {k}", row) for k, row in enumerate(rows, 1)], table, [])


def _lowered(table: dict[str, Any], place: str) -> dict[str, Any]:
    lowered = {key.lower(): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise InputError(f"{place}: two keys differ only in their case")
    return lowered


def _from_rows(name: str, text: str) -> Schedule:
    """One step a line, below optional titles and a header. Brackets pasted from code are ignored."""
    header: list[str] = []
    rows: list[tuple[str, list[str]]] = []
    settings: dict[str, str] = {}
    unread = []
    for number, line in enumerate(text.splitlines(), 1):
        place, comment = f"{name}, line {number}", _COMMENT.search(line)
        unread += [(place, comment[0])] if comment else []
        line = _ASSIGNMENT.sub("", re.sub("[\"']", "", _COMMENT.sub("", line)).strip())
        if re.search(r"\([\d.]+\)", line) and (rows or header or not re.match(r"[^\W\d]", line)):
            raise InputError(f"{place}: write a negative number with a minus sign, not in brackets")
        for piece in re.split(r"[\])]\s*,?\s*[\[(]", line):
            cells = _cells(piece)
            numeric = [bool(_NUMBER.match(cell)) for cell in cells]
            names = [re.sub(r"[\W_].*", "", cell.lower()) for cell in cells]
            if not rows and {"a", "b"} <= set(names) and not any(numeric):
                header = names
            elif setting := _SETTING.fullmatch(piece):
                if settings.setdefault(setting[1].lower(), setting[2]) != setting[2]:
                    raise InputError(f"{place}: {setting[1]} is given a second time")
            elif cells and (rows or header or sum(numeric) >= 2 or all(numeric)):
                rows.append((place, cells))
            elif "divisor" in piece.lower():
                raise InputError(f"{place}: write the divisor on its own line, as divisor = 1.02")
            elif re.search(r"=\W*\d|\d\.\d+\D+\d*\.\d", piece):
                raise InputError(
                    f"{place}: {piece[:60]!r} is neither a row of coefficients nor one of the settings "
                    "steps and divisor; if it is a remark, begin it with #"
                )
            else:
                unread.append((place, piece))
    if not header and len(rows) > 1:
        first = [cells[0] for _, cells in rows]
        if any(first == [str(k + start) for k in range(len(rows))] for start in (0, 1)):
            if len(rows[0][1]) != 4:
                raise InputError(f"{name}: the first column may count the steps; add a header such as a,b,c")
            header = ["step", "a", "b", "c"]
    steps: list[tuple[str, object]] = []
    for place, cells in rows:
        remarks_left_out = len(cells) < len(header) and not {"a", "b", "c"} & set(header[len(cells) :])
        if len(cells) != len(header or rows[0][1]) and not remarks_left_out:
            raise InputError(f"{place}: expected {len(header or rows[0][1])} values, found {len(cells)}")
        if len(set(header)) < len(header):
            raise InputError(f"{name}: the header repeats a name")
        row = dict(zip(header, cells, strict=False))
        if "divisor" in row and settings.setdefault("divisor", row["divisor"]) != row.pop("divisor"):
            raise InputError(f"{place}: a schedule has one divisor, applied before its first step")
        steps.append((place, row or cells))
    return _assemble(name, steps, settings, unread)


def _cells(line: str) -> list[str]:
    """Empty cells go only from the ends: one between two values must not shift the columns."""
    line = re.sub(r"[\[\]()]", "", line).strip(" \t,;|")
    if re.search(r"[;\t|]", line):
        # Beside another separator, a comma inside a coefficient can only be a decimal point.
        return [cell.strip(" ,").replace(",", ".") for cell in re.split(r"[;|]|\t+", line)]
    return re.split(r"\s*,\s*" if "," in line else r"\s+", line) if line else []


def _coefficients(row: object, place: str, unread: list[tuple[str, str]]) -> Coefficients:
    if isinstance(row, dict):
        named = _lowered(row, place)
        # Remarks are harmless, but a further number could be a coefficient that would be lost.
        numeric = {key for key, value in named.items() if _NUMBER.match(str(value))}
        extra = numeric - {"a", "b", "c", *_COUNTERS}
        if extra or not {"a", "b"} <= set(named):
            raise InputError(f"{place}: expected a, b and optionally c, found {', '.join(row)}")
        unread += [
            (place, str(named[key])) for key in sorted(named.keys() - numeric - {"a", "b", "c", *_COUNTERS})
        ]
        row = [named["a"], named["b"], named.get("c", 0)]
    if not isinstance(row, list) or len(row) not in (2, 3):
        raise InputError(f"{place}: expected the a, b and optional c of ax + bx³ + cx⁵, found {row}")
    return tuple(exact_number(value, place) for value in [*row, 0][:3])


def _check_order(rows: list[tuple[str, Any]]) -> None:
    """A column that numbers the steps may say nothing that the order of the rows does not."""
    for counter in _COUNTERS:
        starts = set()
        for k, (place, row) in enumerate(rows):
            label = str(_lowered(row, place).get(counter, "")) if isinstance(row, dict) else ""
            if found := re.findall(r"\d+", re.sub(r"\.0*$", "", label)):
                starts.add(int(found[0][:9]) - k if len(found) == 1 else -1)
                if starts not in ({0}, {1}):
                    raise InputError(f"{place}: {counter} is {label[:40]}; list each step once, in order")


def _assemble(
    name: str, rows: list[tuple[str, Any]], settings: dict[str, Any], unread: list[tuple[str, str]]
) -> Schedule:
    steps = [_coefficients(row, place, unread) for place, row in rows]
    _check_order(rows)
    counts = [key for key in ("steps", "ns_steps", "repeat") if key in settings]
    if unknown := set(settings) - {"divisor", "source", "name", "title", *counts[:1]}:
        raise InputError(f"{name}: unexpected {', '.join(sorted(unknown))}; use steps, divisor and source")
    count = exact_number(settings[counts[0]], f"{name}, {counts[0]}") if counts else Fraction(len(steps))
    if not steps or count.denominator != 1 or not 1 <= count <= _MAX_STEPS:
        raise InputError(f"{name}: expected 1 to {_MAX_STEPS} steps, each with coefficients a, b, c")
    if len(steps) > 1 and counts and (count != len(steps) or counts == ["repeat"]):
        raise InputError(f"{name}: {counts[0]} can only repeat a single row; write out every step instead")
    divisor = exact_number(str(settings.get("divisor", 1)).replace(",", "."), f"{name}, divisor")
    if divisor <= 0:
        raise InputError(f"{name}: the divisor must be positive, not {divisor}")
    warnings = (
        f"{place}: {text[:60]!r} holds a number, and was not read."
        for place, text in unread
        if _DIGIT.search(text)
    )
    steps *= int(count) // len(steps)
    return Schedule(name, tuple(steps), divisor, str(settings.get("source", "")), tuple(warnings))
