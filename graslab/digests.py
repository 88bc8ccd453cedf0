"""Hashes of values, of files and of source code, which identify them in caches and results."""

import hashlib
import io
import json
import re
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from graslab.errors import UserError

PACKAGE = Path(__file__).parent
LENGTH = 32
IMPORT = re.compile(r"^ *from (graslab[\w.]*) import (\([^)]*\)|[^#\n]*)", re.MULTILINE)
LIBRARIES = ("numpy", "scipy", "opencv-python-headless", "pillow", "av", "scikit-learn")


def digest(*values: Any) -> str:
    """Hash any values that can be written as JSON."""
    return of_bytes(json.dumps(values, sort_keys=True).encode())


def of_bytes(content: bytes | memoryview) -> str:
    """Hash some bytes, as the first `LENGTH` hexadecimal digits of their SHA-256."""
    return hashlib.sha256(content).hexdigest()[:LENGTH]


def of_file(path: Path) -> str:
    """Hash a file's content. Raise a `UserError` if it is missing or cannot be read."""
    try:
        if not path.is_file():
            raise UserError(f"{path}: no such file")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:LENGTH]
    except OSError as error:
        raise UserError(f"{path}: cannot read it ({error.strerror})") from None


@cache
def versions() -> dict[str, str]:
    """Return the installed version of each library that can affect a result."""
    return {name: version(name) for name in LIBRARIES}


@cache
def of_code(*patterns: str) -> str:
    """Hash the source files of graslab that match some globs, with its libraries' versions."""
    sources: list[Path] = []
    for pattern in patterns:
        sources += sorted(PACKAGE.glob(pattern))
    return digest(*map(of_file, sources), versions())


@cache
def of_module(module: str) -> str:
    """Hash a graslab module, all that it imports from graslab, and the libraries' versions.

    Indirect imports count too.
    """
    reached: set[str] = set()
    waiting = {module}
    while waiting:
        reached |= waiting
        waiting = set().union(*map(imports_of, waiting)) - reached
    return digest([of_file(_source_of(name)) for name in sorted(reached)], versions())


@cache
def imports_of(module: str) -> set[str]:
    """Find the graslab modules that a module imports from, at its top or within a function."""
    found = set()
    for origin, names in IMPORT.findall(_source_of(module).read_text("utf-8")):
        for name in re.findall(r"\w+", names):
            is_module = name.islower() and _source_of(f"{origin}.{name}").exists()
            found.add(f"{origin}.{name}" if is_module else origin)
    return found


def _source_of(module: str) -> Path:
    path = PACKAGE.joinpath(*module.split(".")[1:])
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def of_class(kind: type) -> str:
    """Hash the code that a class may run, so that editing that code invalidates cached results."""
    if kind.__module__.startswith("graslab."):
        return digest(kind.__qualname__, of_module(kind.__module__))
    toolkit = of_code("geometry/*.py", "imaging/*.py", "steps/**/*.py", "methods/method.py")
    return digest(kind.__qualname__, toolkit, list(map(_of_outside_class, kind.__mro__)))


def _of_outside_class(kind: type) -> str:
    """Hash the code of a user's class, which is the whole package that defines it.

    A class from a script has no package, so its methods and all that they refer to are hashed.
    Classes of graslab, pydantic and the standard library give "".
    """
    package = kind.__module__.partition(".")[0]
    module = sys.modules.get(kind.__module__)
    if package in {"graslab", "pydantic", *sys.stdlib_module_names}:
        return ""
    if package != "__main__" and getattr(module, kind.__qualname__, None) is kind:
        return _of_package(package, kind.__module__)
    import cloudpickle  # the pickle is only hashed, and never loaded

    skipped_prefixes = "__", "_abc", "model_"
    members = {name: m for name, m in vars(kind).items() if not name.startswith(skipped_prefixes)}

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            """Pickle the class as its name, since a method that calls `super` refers to it."""
            return kind.__qualname__ if value is kind else None

    content = io.BytesIO()
    Pickler(content).dump(members)
    return of_bytes(content.getvalue())


@cache
def _of_package(package: str, module: str) -> str:
    """Hash all the source files of an imported package, or the one file of a lone module."""
    file = getattr(sys.modules[package], "__file__", None) or sys.modules[module].__file__
    path = Path(file or "")
    sources = sorted(path.parent.rglob("*.py")) if path.stem == "__init__" else [path]
    return digest(*map(of_file, sources))
