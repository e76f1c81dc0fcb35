"""Who wrote a file in a report's folder. A last line with a digest of the rest shows any later edit."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable
from enum import Enum, auto
from pathlib import Path, PurePath

from numerics.errors import InputError

_COMMENTS = {".md": "\n<!-- {} -->\n", ".html": "<!-- {} -->\n", ".tex": "% {}\n", ".py": "# {}\n"}
_SEAL = "lemmacheck seal "
# How a file is known that has lost its seal, or dates from before there were any.
_SIGNS = {
    ".md": rb"\A(<!-- lemmacheck: full report -->\n)?# lemmacheck (report(: .*)?|audit)\n",
    ".html": rb'<title>lemmacheck report</title>|<meta name="generator" content="lemmacheck">',
    ".tex": rb"\\newsavebox\{\\formulabox\}\n\\newcommand\{\\fitted\}",
    ".py": rb"\A#!.*\n# Written by lemmacheck\.\n",
    ".json": rb'\A\{\s*"format": \d+,\s*"complete": \w+,\s*"seed": \d+,\s*"effort"',
}


class Author(Enum):
    NOBODY = auto()
    LEMMACHECK = auto()
    BOTH = auto()  # written by lemmacheck, and perhaps edited since
    USER = auto()


def _seal(suffix: str, body: bytes) -> bytes:
    digest = hashlib.sha256(body.replace(b"\r\n", b"\n")).hexdigest()[:16]
    return _COMMENTS[suffix].format(_SEAL + digest).encode()


def sealed(name: str, text: str) -> bytes:
    """JSON has no comments, and is not for editing: `recheck` tells whether it is as it was."""
    body, suffix = text.encode(errors="backslashreplace"), PurePath(name).suffix
    return body + _seal(suffix, body) if suffix in _COMMENTS else body


def author(folder: Path, name: str) -> Author:
    path = folder / name
    if not path.is_file():
        return Author.USER if os.path.lexists(path) else Author.NOBODY
    content = path.read_bytes().replace(b"\r\n", b"\n")  # as Git may have checked it out
    known = re.search(_SIGNS[path.suffix], content)
    if path.suffix not in _COMMENTS:
        return Author.LEMMACHECK if known else Author.USER
    body = content[: -len(_seal(path.suffix, b""))]
    if content == body + _seal(path.suffix, body):
        return Author.LEMMACHECK
    return Author.BOTH if known else Author.USER


def with_seals(folder: Path, part: str) -> list[str]:
    """The files in a part of the folder that have a seal, even a broken one.

    The other signs would not do here: a user's paper may lie there, with our macros pasted into it.
    """
    paths = (path for path in (folder / part).glob("*") if path.suffix in _COMMENTS and path.is_file())
    return [f"{part}/{path.name}" for path in paths if _SEAL.encode() in path.read_bytes()]


def refuse_to_replace(folder: Path, names: Iterable[str]) -> None:
    if theirs := [name for name in names if author(folder, name) is Author.USER]:
        raise InputError(
            f"a report in {folder} would replace {', '.join(theirs)}, which lemmacheck did not write; "
            "choose another folder"
        )
