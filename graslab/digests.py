"""Names for content: of values, of files, and of the code that computes."""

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
    """Of anything that JSON can hold."""
    return of_bytes(json.dumps(values, sort_keys=True).encode())


def of_bytes(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()[:LENGTH]


def of_file(path: Path) -> str:
    try:
        if not path.is_file():
            raise UserError(f"{path}: no such file")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:LENGTH]
    except OSError as error:
        raise UserError(f"{path}: cannot read it ({error.strerror})") from None


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


@cache
def of_code(*patterns: str) -> str:
    """Of graslab's source files that match, and of the versions of its libraries."""
    sources = [path for pattern in patterns for path in sorted(PACKAGE.glob(pattern))]
    return digest(*map(of_file, sources), versions())


@cache
def of_module(module: str) -> str:
    """Of one of graslab's modules and all that it imports from graslab, directly or not."""
    reached, waiting = set(), {module}
    while waiting:
        reached |= waiting
        waiting = set().union(*map(imports_of, waiting)) - reached
    return digest([of_file(_source_of(name)) for name in sorted(reached)], versions())


@cache
def imports_of(module: str) -> set[str]:
    """The modules of graslab from which this one imports, at its top or within a function."""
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
    """Of the code that a class may run, so that an edit to that code makes a new algorithm."""
    if kind.__module__.startswith("graslab."):
        return digest(kind.__qualname__, of_module(kind.__module__))
    toolkit = of_code("geometry/*.py", "imaging/*.py", "steps/**/*.py", "methods/method.py")
    return digest(kind.__qualname__, toolkit, list(map(_of_outside_class, kind.__mro__)))


def _of_outside_class(kind: type) -> str:
    """Its whole package; or, for a class of a script, its methods and all that they refer to."""
    package, module = kind.__module__.partition(".")[0], sys.modules.get(kind.__module__)
    if package in {"graslab", "pydantic", *sys.stdlib_module_names}:
        return ""
    if package != "__main__" and getattr(module, kind.__qualname__, None) is kind:
        return _of_package(package, kind.__module__)
    import cloudpickle  # only to be hashed: nothing is ever loaded from these bytes

    machinery = "__", "_abc", "model_"
    members = {name: m for name, m in vars(kind).items() if not name.startswith(machinery)}

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            """A method that calls `super` refers to its own class, whose name is enough."""
            return kind.__qualname__ if value is kind else None

    Pickler(content := io.BytesIO()).dump(members)
    return of_bytes(content.getvalue())


@cache
def _of_package(package: str, module: str) -> str:
    file = getattr(sys.modules[package], "__file__", None) or sys.modules[module].__file__
    path = Path(file or "")
    sources = sorted(path.parent.rglob("*.py")) if path.stem == "__init__" else [path]
    return digest(*map(of_file, sources))
