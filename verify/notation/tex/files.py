"""The files of a paper. None is read from outside the folders of those that the user named."""

from __future__ import annotations

import os
from collections.abc import Sequence

from numerics.errors import InputError
from verify.notation import caps
from verify.notation.tex.tokens import Token, Unreadable, tokenise


def source_of(path: str) -> str:
    """The text, with line feeds. Bytes that are not UTF-8 become a character that no formula can hold."""
    try:
        with open(path, "rb") as file:
            data = file.read(caps.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > caps.FILE_BYTES:
        raise InputError(f"{path}: the file exceeds the limit of {caps.FILE_BYTES:,} bytes; split it")
    if b"\0" in data:
        raise InputError(f"{path}: the file is not UTF-8 text; save it as UTF-8")
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")


class Files:
    """``read`` lists every file that was opened."""

    def __init__(self, named: Sequence[str]) -> None:
        self.folders = list(dict.fromkeys(os.path.dirname(path) for path in named))
        self.read: list[str] = []

    def tokens(self, path: str) -> list[Token]:
        self.read.append(path)
        return tokenise(source_of(path), path)

    def find(self, name: str, suffix: str, beside: str) -> str:
        """The path of an input, looked for as TeX would, and then beside the file that names it."""
        if not name.isprintable():
            raise Unreadable("is missing")
        paths = [
            os.path.normpath(os.path.join(folder, name + ending))
            for folder in (*self.folders, os.path.dirname(beside))
            for ending in ([suffix] if suffix == ".sty" else [suffix, ""])
        ]
        roots = [os.path.join(os.path.realpath(folder), "") for folder in self.folders]
        inside = [path for path in paths if os.path.realpath(path).startswith(tuple(roots))]
        if found := next(filter(os.path.isfile, inside), None):
            return found
        raise Unreadable("is missing" if paths[0] in inside else "lies outside the paper's folder")
