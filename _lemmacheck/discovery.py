"""Which files hold claims, told from their text alone. Nothing is imported or run."""

from __future__ import annotations

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

# How many imports may lie between a module and the one that names `Claim`.
DEPTH = 4
_BYTES = 4 << 20

_TABLE = re.compile(rb"""(?im)^[^\w#\n]{0,20}claims?["' \t]*[\]=.]""")
_KEY = rb"""(?im)(?:^[^\w#\n]{0,20}|[{,.][ \t"']{0,20})(?:%s)["' \t]*=[ \t]*(?!true|false)\S"""
_FORMULA, _ID = re.compile(_KEY % b"show|forall"), re.compile(_KEY % b"id")
_IMPORT = re.compile(rb"(?m)^[^\w#\n]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*|.*)")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Sighting:
    """A file either ``holds`` claims, or does not, or leaves a ``doubt`` that the user should hear of."""

    holds: bool = False
    doubt: str = ""


def root_of(path: Path) -> Path:
    """The folder from which a module is imported: its own, or the one above its outermost package."""
    return next((folder for folder in path.parents if not (folder / "__init__.py").is_file()), path.parent)


def namesake(name: str, folders: Iterable[Path]) -> Path | None:
    """A module in one of the folders that has the name of one of the toolkit's packages, but is not it."""
    for folder in folders:
        for path in (folder / f"{name}.py", folder / name / "__init__.py"):
            if path.is_file() and not (folder / "verify/run/claim.py").is_file():
                return path
    return None


def _text(path: Path) -> bytes:
    """Without its zero bytes, text in UTF-16 or UTF-32 shows its keywords too."""
    with path.open("rb") as file:
        return file.read(_BYTES).replace(b"\0", b"").replace(b"\r", b"\n")


@dataclass
class Scout:
    """Looks at the files of one run. ``helpers`` are the modules that build claims for other modules."""

    helpers: set[Path] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._near = cache(self._is_near)
        self._makers = cache(self._find_makers)
        self._files = _Files()
        self._imports = cache(self._files.imported)

    def look(self, path: Path) -> Sighting:
        name = path.name.lower()
        if not name.endswith((".toml", ".toml.txt", ".py", ".ipynb")):
            return Sighting()
        try:
            if path.exists() and not path.is_file():
                return Sighting()
            if name.endswith(".py"):
                path.open("rb").close()
                return self._module(path.resolve(strict=True))
            text = _text(path)
        except OSError as error:
            return Sighting(doubt=f"it cannot be read ({error.strerror})")
        if name.endswith(".ipynb"):
            found = re.search(rb"(from|import) verify\b", text) and b"Claim(" in text
            return Sighting(doubt="a notebook is not run; move its claims to a module" if found else "")
        table, formula = _TABLE.search(text), _FORMULA.search(text)
        if table and formula:
            return Sighting(True) if name.endswith(".toml") else Sighting(doubt="its name ends in .txt")
        if table and re.search(rb"(?i)\[\W*claims?\W*\]", text):
            return Sighting(doubt="its claim tables have no `show`")
        return Sighting(doubt="it has a `show` but no [[claim]]" if formula and _ID.search(text) else "")

    def _module(self, path: Path) -> Sighting:
        if not self._near(path, DEPTH):
            return Sighting()
        tree = _parsed(path)
        if tree is None:
            named = b"Claim" in _text(path)  # then importing it will show the user where it is wrong
            return Sighting(named, "" if named else "it is not valid Python")
        makers = self._makers(path, DEPTH)
        run = list(_run_on_import(tree))
        if _calls(run, makers):
            launches = {call for node in run for call in _launches(node)}
            if path.name != "__main__.py" and _calls((node for node in run if node not in launches), makers):
                return Sighting(True)
            return Sighting(doubt="it looks like a script, so it was not run; name it to check its claims")
        unused = _calls(ast.walk(tree), makers)
        return Sighting(doubt="it builds claims only in code that an import does not run" if unused else "")

    def _is_near(self, path: Path, depth: int) -> bool:
        """A quick test that spares most modules the parser."""
        direct, others = self._imports(path)
        return direct or (depth > 0 and any(self._near(other, depth - 1) for other in others))

    def _find_makers(self, path: Path, depth: int) -> frozenset[str]:
        """The dotted names, in a module, of `Claim` and of whatever calls it."""
        tree = _parsed(path) if depth >= 0 and self._near(path, depth) else None
        if tree is None:
            return frozenset()
        makers: set[str] = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                makers.update(self._imported_makers(node, path, depth))
        named = [(name, node) for node in ast.walk(tree) for name in _defined(node)]
        while more := {name for name, node in named if name not in makers and _mentions(node, makers)}:
            makers |= more
        return frozenset(makers)

    def _imported_makers(self, node: ast.Import | ast.ImportFrom, path: Path, depth: int) -> Iterator[str]:
        def of(module: str) -> Iterable[str]:
            if module in ("verify", "verify.run.claim"):
                return ["Claim"]
            file = self._files.find(module, path)
            found = self._makers(file, depth - 1) if file else ()
            self.helpers.update([file] if file and found else [])
            return found

        for alias in node.names:
            bound = alias.asname or alias.name
            if isinstance(node, ast.Import):
                yield from (f"{bound}.{name}" for name in of(alias.name))
                # Importing a part of a package binds the package too.
                top = alias.name.partition(".")[0]
                yield from (f"{top}.{name}" for name in of(top) if not alias.asname)
                continue
            module = "." * node.level + (node.module or "")
            for name in of(module):
                first, dot, rest = name.partition(".")
                yield from [name] if bound == "*" else [bound + dot + rest] * (first == alias.name)
            yield from (f"{bound}.{name}" for name in of(_joined(module, alias.name)))


def _joined(module: str, name: str) -> str:
    return module + name if not module.strip(".") else f"{module}.{name}"


class _Files:
    """Finds modules through the listings of their folders, each read once, since a project may be large."""

    def __init__(self) -> None:
        self._listing, self._root, self._inside = cache(_listing), cache(root_of), cache(self._module_in)

    def _module_in(self, folder: Path, name: str) -> Path | None:
        first, _, rest = name.partition(".")
        names = self._listing(folder)
        if not first:
            return folder / "__init__.py" if "__init__.py" in names else None
        inner = self._inside(folder / first, rest) if first in names else None
        return inner or (folder / f"{first}.py" if not rest and f"{first}.py" in names else None)

    def find(self, module: str, importer: Path) -> Path | None:
        """The file of a module that lies beside the importer, or in one of the two folders above its root."""
        name = module.lstrip(".")
        level, root = len(module) - len(name), self._root(importer)
        folders = importer.parents[level - 1 : level] if level else (root, root.parent, root.parent.parent)
        return next(filter(None, (self._inside(folder, name) for folder in folders)), None)

    def imported(self, path: Path) -> tuple[bool, set[Path]]:
        """Whether a module imports `verify` and may name `Claim`, and the nearby files that it imports."""
        try:
            text = _text(path) if path.is_file() else b""
        except OSError:
            return False, set()
        modules = set()
        for source, names in _IMPORT.findall(text):
            listed = re.findall(r"(?:^|,)[\s(\\]*([\w.]+)", re.sub("#.*", "", names.decode("latin-1")))
            modules |= {source.decode(), *(_joined(source.decode(), name) for name in listed)}
        others = (
            self.find(module, path) for module in modules if module and module.partition(".")[0] != "verify"
        )
        imports = b"verify" in text and re.search(rb"\b(from|import)\b[^\n#]{0,200}\bverify\b", text)
        return bool(imports and re.search(rb"\bClaim\b|import \*", text)), set(filter(None, others))


def _listing(folder: Path) -> frozenset[str]:
    try:
        return frozenset(os.listdir(folder))
    except OSError:
        return frozenset()


def _parsed(path: Path) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, RecursionError):
        return None


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _is_maker(node: ast.AST, makers: Iterable[str]) -> bool:
    return any(f"{_dotted(node)}.".startswith(f"{maker}.") for maker in makers)


def _calls(nodes: Iterable[ast.AST], makers: Iterable[str]) -> bool:
    """Whether a maker is called, handed to a call, or used as a decorator."""

    def used(node: ast.AST) -> list[ast.expr]:
        if isinstance(node, ast.Call) and _dotted(node.func) != "isinstance":
            return [node.func, *node.args, *(keyword.value for keyword in node.keywords)]
        return node.decorator_list if isinstance(node, _DEFINITIONS) else []

    return any(_is_maker(part, makers) for node in nodes for part in used(node))


def _launches(node: ast.AST) -> list[ast.AST]:
    """The calls of a statement like `main()` or `sys.exit(main())`, which is not there for its value."""
    call = node.value if isinstance(node, ast.Expr) else node.exc if isinstance(node, ast.Raise) else None
    if not isinstance(call, ast.Call) or "Claim" in _dotted(call.func).split("."):
        return []
    return [call, *call.args] if _dotted(call.func).lower().endswith("exit") else [call]


def _defined(node: ast.AST) -> list[str]:
    """The names that a statement gives to a function or a class, or to another name for one."""
    if isinstance(node, _DEFINITIONS):
        return [node.name]
    if isinstance(node, ast.Assign) and (
        isinstance(node.value, ast.Name | ast.Attribute | ast.Lambda)
        or (isinstance(node.value, ast.Call) and _dotted(node.value.func).endswith("partial"))
    ):
        return [target.id for target in node.targets if isinstance(target, ast.Name)]
    return []


def _mentions(node: ast.AST, makers: Iterable[str]) -> bool:
    aliases = [node.value] if isinstance(node, ast.Assign) else getattr(node, "bases", [])
    return any(_is_maker(alias, makers) for alias in aliases) or _calls(ast.walk(node), makers)


def _run_on_import(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes outside the bodies of functions and of `if __name__ == "__main__"`."""
    yield node
    children: Iterable[ast.AST] = ast.iter_child_nodes(node)
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        children = node.decorator_list
    elif isinstance(node, ast.If) and re.fullmatch(r"(__name__|'__main__') == \S+", ast.unparse(node.test)):
        children = node.orelse
    for child in children:
        yield from _run_on_import(child)
