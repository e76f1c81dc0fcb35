"""Datasets from CSV and .npy files. A column or line that holds a number is read, refused or named."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from numerics.errors import InputError
from numerics.spikes.data import Dataset, exact

MAX_BYTES = 256 << 20
MAX_DISTINCT = 2_000_000  # each takes some 600 bytes in exact arithmetic
_CHUNK = 100_000
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50
_WEIGHTS = re.compile(
    r"(w|p|n|%)(?![^\W_])|.*(weight|prob|(?<![a-z])count(?!r|y)|freq|multiplicit|percent|proportion|share|mass)"
)
_SUMMARY = re.compile(
    r"((grand |sub-?)?totals?|sum)\b.{0,20}|(σ|mean|average|avg|median|minimum|maximum|std|count):?",
    re.IGNORECASE,
)
_DIGIT = re.compile(r"\d")
_MAY_BE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")


def read_dataset(path: str | Path) -> Dataset:
    """Read inputs and optional weights. The result's `warnings` name the numbers that were left out.

    A CSV file is UTF-8 with a column `s` and optionally `p`. A .npy file holds a vector of inputs, two
    columns (s, p), or a structured array with those fields.
    """
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"the file is larger than {MAX_BYTES >> 20} MB")
        if path.suffix.lower() == ".npy":
            return _from_array(path)
        with path.open(encoding="utf-8-sig") as file:
            return _from_text(file)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text; save it as CSV UTF-8, or as .npy") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _check_size(distinct: int) -> None:
    if distinct > MAX_DISTINCT:
        raise InputError(
            f"there are more than {MAX_DISTINCT:,} different inputs; round them, or take a sample"
        )


def _dataset(counts: Counter[Any], warnings: Sequence[str]) -> Dataset:
    """From how often each (s,) or (s, p) occurs."""
    weights = (count * exact(row[1], "p") if row[1:] else count for row, count in counts.items())
    return replace(Dataset.of((row[0] for row in counts), weights), warnings=tuple(warnings))


def _other_columns(names: Iterable[str], *, weighted: bool) -> list[str]:
    """A warning for each further column that holds numbers. One that is named like weights is refused."""
    warnings = []
    for name in names:
        if not weighted and _WEIGHTS.match(name.lower()):
            raise InputError(f"if the column {name[:40]!r} holds weights, name it p; if not, remove it")
        advice = "" if weighted else " If they are weights, name it p."
        warnings.append(f"The column {name[:40]!r} holds numbers, and was not read.{advice}")
    return warnings


def _from_array(path: Path) -> Dataset:
    import numpy as np

    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise InputError(f"this is empty or not a .npy file of numbers ({error})") from None
    names, warnings = array.dtype.names or (), []
    if "s" in names and array.ndim == 1:
        columns = [array[name] for name in ("s", "p") if name in names]
        others = (name for name in names if name not in ("s", "p") and array[name].dtype.kind not in "SU")
        warnings = _other_columns(others, weighted="p" in names)
    elif array.ndim == 1 or (array.ndim == 2 and array.shape[1] in (1, 2)):
        columns = list(np.atleast_2d(array.T))
    else:
        raise InputError(f"the array has shape {array.shape}; give a vector of inputs, or two columns (s, p)")
    if any(column.dtype.kind not in "iuf" or column.ndim != 1 for column in columns):
        raise InputError(f"the array holds {array.dtype}; give integers or real floats")
    counts: Counter[Any] = Counter()
    for start in range(0, len(array), _CHUNK):
        parts = [np.asarray(column[start : start + _CHUNK]) for column in columns]
        usable = np.isfinite(parts).all(axis=0) & (parts[1] >= 0 if parts[1:] else True)
        if not usable.all():
            raise InputError(f"row {start + usable.argmin() + 1} has a NaN, an infinity or a negative weight")
        counts.update(zip(*parts, strict=True))
        _check_size(len(counts))
    return _dataset(counts, warnings)


def _from_text(file: TextIO) -> Dataset:
    top = list(islice(file, _HEADER_WITHIN))
    separator, header_line, headings = _header(top)
    names = [_name(heading) for heading in headings]
    for name in ("s", "p"):
        if names.count(name) > 1:
            raise InputError(f"line {header_line}: there are two columns named {name}")
    places = [names.index(name) for name in ("s", "p") if name in names]
    others = [place for place in range(len(names)) if place not in places]
    skipped = [(number, line) for number, line in enumerate(top[: header_line - 1], 1) if _DIGIT.search(line)]
    seen: dict[tuple[str, ...], list[int]] = {}  # a row's first line, and how often it occurs
    numeric: set[int] = set()
    file.seek(0)
    rows = csv.reader(islice(file, header_line, None), delimiter=separator, skipinitialspace=True)
    for row in rows:
        line = header_line + rows.line_num
        if not "".join(row).strip() or row[0].startswith("# "):
            skipped += [(line, separator.join(row))] if _DIGIT.search("".join(row)) else []
            continue
        if "".join(row[len(names) :]).strip():
            raise InputError(
                f"line {line} has more cells than the header; "
                "with decimal commas, separate the columns by semicolons"
            )
        cells = [cell.strip() for cell in row] + [""] * (len(names) - len(row))
        for place in others:
            if _SUMMARY.fullmatch(cells[place]):
                raise InputError(
                    f"line {line}: the row {cells[place]!r} seems to sum up others; remove it, or its label"
                )
            if place not in numeric and _DIGIT.search(cells[place]):
                numeric.add(place)
        last = line, tuple(cells[place] for place in places)
        seen.setdefault(last[1], [line, 0])[1] += 1
        _check_size(len(seen))
    if not seen:
        raise InputError("there are no inputs below the header")
    _check_commas(seen)
    counts: Counter[Any] = Counter()
    for written, (line, count) in seen.items():
        counts[_numbers(written, line)] += count
    warnings = _other_columns((headings[place].strip() for place in sorted(numeric)), weighted="p" in names)
    warnings += [
        f"Line {number} holds a number, and was not read: {text.strip()[:60]!r}" for number, text in skipped
    ]
    if _is_total(_numbers(last[1], last[0]), counts):
        warnings.append(f"Line {last[0]} is the sum of those above it. It was read as an input all the same.")
    return _dataset(counts, warnings)


def _is_total(row: tuple[Fraction, ...], counts: Counter[Any]) -> bool:
    # Floats suffice for a warning, and exact sums could be as costly as the calculation.
    def close(k: int) -> bool:
        rest = sum(float(other[k] / row[k]) * count for other, count in counts.items()) - 1
        return abs(rest - 1) < 1e-9

    try:
        return counts.total() > 2 and all(map(close, range(len(row))))
    except ArithmeticError:
        return False


def _name(heading: str) -> str:
    """Weights are normalised, so it does not matter if they are percentages."""
    return re.sub(r"^p\W*(in\s*)?%\W*$", "p", heading.strip().lower())


def _header(lines: list[str]) -> tuple[str, int, list[str]]:
    """The separator, the line and the cells of the first row that has a cell `s`."""
    if not "".join(lines).strip():
        raise InputError("the file is empty; give a header s and one input a line")
    for number, line in enumerate(lines, 1):
        # A lone column is split by no separator, so a comma below it is a decimal comma.
        for separator in [mark for mark in _SEPARATORS if mark in line] or ";":
            row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if "s" in map(_name, row):
                return separator, number, row
    raise InputError(
        f"no header with a column s in the first {_HEADER_WITHIN} lines; "
        "begin with the line 's', or 's,p' if there are weights"
    )


def _check_commas(seen: dict[tuple[str, ...], list[int]]) -> None:
    """Refuse commas in numbers unless they can only be decimal commas."""
    commas = [(line, cell) for row, (line, _) in seen.items() for cell in row if "," in cell]
    if not commas:
        return
    points = any("." in cell for row in seen for cell in row)
    if points or all(_MAY_BE_THOUSANDS.fullmatch(cell) for _, cell in commas):
        line, cell = commas[0]
        raise InputError(
            f"line {line}: the comma in {cell[:40]!r} could mark decimals or thousands; "
            "write decimal points throughout, and no thousands separators"
        )


def _numbers(cells: tuple[str, ...], line: int) -> tuple[Fraction, ...]:
    return tuple(_number(cell, line, name) for cell, name in zip(cells, "sp", strict=False))


def _number(cell: str, line: int, name: str) -> Fraction:
    place = f"line {line}: {name}"
    if not cell:
        raise InputError(f"{place} is missing")
    text = cell.replace(",", ".").replace("−", "-")
    value = exact(text[:-1], place) / 100 if text.endswith("%") else exact(text, place)
    if name == "p" and value < 0:
        raise InputError(f"{place} is {cell}; a weight cannot be negative")
    return value
