"""Recognising a claim file, and replacing a file safely."""

from __future__ import annotations

import os
import re
from pathlib import Path

_CLAIM_TABLE = re.compile(rb"^(\xef\xbb\xbf)?\s*\[\[\s*claim\s*\]\]", re.MULTILINE)


def holds_claims(path: Path) -> bool:
    """Whether a TOML file found in a folder is a claim file, and not, say, a project's settings."""
    if path.suffix.lower() != ".toml" or not path.is_file():
        return False
    with path.open("rb") as file:
        return _CLAIM_TABLE.search(file.read(1 << 20)) is not None


def write_atomically(path: Path, content: bytes) -> None:
    """A reader, or a crash, sees either the old content or the new."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    draft.write_bytes(content)
    draft.replace(path)
