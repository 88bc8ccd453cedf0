"""Cache keys for steps, and for the results that `graslab.core` caches about a gallery."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from graslab import digests
from graslab.downloads.pretrained import face_detector
from graslab.steps import Step
from graslab.steps.abilities import UsesOutsideFiles
from graslab.steps.read.detecting import Detection


def outside_files(step: Step) -> str:
    """Return a name or digest for the pretrained files that a step uses, or an empty string.

    Files that are missing are downloaded.
    """
    if isinstance(step, Detection) and step.detect:
        return face_detector().name
    return step.outside_files() if isinstance(step, UsesOutsideFiles) else ""


def cache_key(step: Step, without: Iterable[str] = ()) -> str:
    """Hash a step's code, its pretrained files, and its parameters except those in `without`."""
    parameters = step.model_dump(mode="json", exclude=set(without))
    return digests.digest(digests.of_class(type(step)), parameters, outside_files(step))


def digest_of(parts: Any) -> str:
    """Hash nested lists of plain values, steps, arrays and sets into one string."""
    return digests.of_bytes(json.dumps(parts, default=_to_json).encode())


def _to_json(part: Any) -> Any:
    """Convert a step, an array or a set into a value that JSON can hold."""
    if isinstance(part, Step):
        return cache_key(part)
    if isinstance(part, np.ndarray) and part.dtype != object:
        return [part.dtype.str, part.shape, digests.of_bytes(part.tobytes())]
    return part.tolist() if isinstance(part, np.ndarray) else sorted(part)
