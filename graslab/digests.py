"""Names for content: of values, of files, and of the code that computes."""

import hashlib
import json
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from graslab.errors import UserError

PACKAGE = Path(__file__).parent
LENGTH = 32
FOUNDATIONS = ("geometry", "imaging", "formats", "datasets")  # every step may call these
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
def of_code(*patterns: str) -> str:
    """Of the source files of graslab that match, of its foundations and of their libraries."""
    everything = [*patterns, *(f"{folder}/**/*.py" for folder in FOUNDATIONS)]
    sources = [path for pattern in everything for path in sorted(PACKAGE.glob(pattern))]
    return digest(*map(of_file, sources), versions())


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def of_methods() -> str:
    """Of all the code that computes scores."""
    return of_code("steps/**/*.py", "methods/*.py")


def of_class(kind: type) -> str:
    """Of the code that a class may run, so that an edit to it is a new algorithm.

    That is its folder for a class of graslab, and its whole package for an installed one. A class
    from a script or a notebook is known by its compiled methods and all that they refer to.
    """
    return digest(kind.__qualname__, *filter(None, map(_of_own_code, kind.__mro__)))


def _of_own_code(kind: type) -> str | None:
    package, *inner = kind.__module__.split(".")
    if package == "graslab":
        own = "/".join([*inner[:-1], "*"] if len(inner) > 2 else inner)
        return of_code(f"{own}.py", "steps/parameters.py", "methods/pipeline.py")
    if package == "pydantic" or package in sys.stdlib_module_names:
        return None
    module = sys.modules.get(kind.__module__)
    if package != "__main__" and getattr(module, kind.__qualname__, None) is kind:
        return _of_package(package, kind.__module__)
    import cloudpickle  # only to be hashed: nothing is ever loaded from these bytes

    members = {
        name: member
        for name, member in vars(kind).items()
        if not name.startswith(("__", "_abc", "model_"))
    }
    return of_bytes(cloudpickle.dumps(members))


@cache
def _of_package(package: str, module: str) -> str:
    file = getattr(sys.modules[package], "__file__", None) or sys.modules[module].__file__
    path = Path(file or "")
    sources = sorted(path.parent.rglob("*.py")) if path.stem == "__init__" else [path]
    return digest(*map(of_file, sources))
