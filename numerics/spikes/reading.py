"""Datasets from CSV and .npy files."""

import csv
import io
import re
from fractions import Fraction
from itertools import repeat
from pathlib import Path

from numerics.errors import InputError
from numerics.spikes.data import Dataset, exact

MAX_BYTES = 256 << 20
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50
_WEIGHT_NAMES = {"w", "weight", "weights", "prob", "probability", "probabilities"}
_MAY_BE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")


def read_dataset(path: str | Path) -> Dataset:
    """Read inputs and optional weights.

    A CSV file is UTF-8 with a column `s` and optionally `p`. A .npy file holds a vector of inputs, two
    columns (s, p), or a structured array with those fields.
    """
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"the file is larger than {MAX_BYTES >> 20} MB")
        if path.suffix.lower() == ".npy":
            return _from_array(path)
        return _from_text(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text; save it as CSV UTF-8, or as .npy") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _from_array(path: Path) -> Dataset:
    import numpy as np

    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise InputError(f"this is empty or not a .npy file of numbers ({error})") from None
    if array.dtype.names and "s" in array.dtype.names and array.ndim == 1:
        columns = [array[name] for name in ("s", "p") if name in array.dtype.names]
    elif array.ndim == 1 or (array.ndim == 2 and array.shape[1] in (1, 2)):
        columns = list(np.atleast_2d(array.T))
    else:
        raise InputError(f"the array has shape {array.shape}; give a vector of inputs, or two columns (s, p)")
    if any(column.dtype.kind not in "iuf" for column in columns):
        raise InputError(f"the array holds {array.dtype}; give integers or real floats")
    return Dataset.of(*map(np.asarray, columns))


def _from_text(text: str) -> Dataset:
    if not text.strip():
        raise InputError("the file is empty; give a header s and one input a line")
    separator, header_line, names = _header(text)
    for name in ("s", "p"):
        if names.count(name) > 1:
            raise InputError(f"line {header_line}: there are two columns named {name}")
    if "p" not in names and (other := _WEIGHT_NAMES.intersection(names)):
        raise InputError(f"line {header_line}: if the column {min(other)!r} holds weights, name it p")
    cells: dict[str, list[str]] = {name: [] for name in ("s", "p") if name in names}
    places = [(cells[name], names.index(name)) for name in cells]
    lines = []
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for row in rows:
        if rows.line_num <= header_line or not "".join(row).strip() or row[0].startswith("# "):
            continue
        if "".join(row[len(names) :]).strip():
            raise InputError(
                f"line {rows.line_num} has more cells than the header; "
                "with decimal commas, separate the columns by semicolons"
            )
        lines.append(rows.line_num)
        for column, place in places:
            column.append(row[place].strip() if place < len(row) else "")
    if not lines:
        raise InputError("there are no inputs below the header")
    _check_commas(cells, lines)
    return Dataset.of(*(map(_number, column, lines, repeat(name)) for name, column in cells.items()))


def _header(text: str) -> tuple[str, int, list[str]]:
    """The separator, the line and the names of the first row that has a cell `s`."""
    for number, line in enumerate(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN], 1):
        # A lone column is split by no separator, so a comma below it is a decimal comma.
        for separator in [mark for mark in _SEPARATORS if mark in line] or ";":
            row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [cell.strip().lower() for cell in row]
            if "s" in names:
                return separator, number, names
    raise InputError(
        f"no header with a column s in the first {_HEADER_WITHIN} lines; "
        "begin with the line 's', or 's,p' if there are weights"
    )


def _check_commas(cells: dict[str, list[str]], lines: list[int]) -> None:
    """Refuse commas in numbers unless they can only be decimal commas."""
    commas = [
        (line, cell)
        for column in cells.values()
        for line, cell in zip(lines, column, strict=True)
        if "," in cell
    ]
    if not commas:
        return
    points = any("." in cell for column in cells.values() for cell in column)
    if points or all(_MAY_BE_THOUSANDS.fullmatch(cell) for _, cell in commas):
        line, cell = commas[0]
        raise InputError(
            f"line {line}: the comma in {cell[:40]!r} could mark decimals or thousands; "
            "write decimal points throughout, and no thousands separators"
        )


def _number(cell: str, line: int, name: str) -> Fraction:
    place = f"line {line}: {name}"
    if not cell:
        raise InputError(f"{place} is missing")
    text = cell.replace(",", ".").replace("−", "-")
    value = exact(text[:-1], place) / 100 if text.endswith("%") else exact(text, place)
    if name == "p" and value < 0:
        raise InputError(f"{place} is {cell}; a weight cannot be negative")
    return value
