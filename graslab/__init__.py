"""Recognition on Grassmann and Stiefel manifolds."""

from importlib import import_module
from typing import Any

__version__ = "0.4.0"
__all__ = ["fit", "geometry", "load", "run", "testing", "trials"]
_HOMES = {"run": "api", "fit": "api", "trials": "api", "load": "methods.model"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `graslab --help` loads no numerical package."""
    if name in _HOMES:
        return getattr(import_module(f"graslab.{_HOMES[name]}"), name)
    if name in ("geometry", "testing"):
        return import_module(f"graslab.{name}")
    raise AttributeError(f"module 'graslab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
