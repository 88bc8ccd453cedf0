"""Writing generated samples to files."""

import bz2
import io
from collections.abc import Iterable
from pathlib import Path

import cv2
from PIL import Image

from graslab.arrays import Array, Size


def write(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def save(path: Path, image: Array, mode: str = "L") -> None:
    """Save an image in the format that its suffix names, and compress it if that is a `.bz2`."""
    content = io.BytesIO()
    suffix = Path(path.name.removesuffix(".bz2")).suffix
    Image.fromarray(image).convert(mode).save(content, Image.registered_extensions()[suffix])
    write(path, bz2.compress(content.getvalue()) if path.suffix == ".bz2" else content.getvalue())


def film(path: Path, frames: Iterable[Array], size: Size) -> None:
    """Write grey frames as an MPEG-4 video, at 25 frames a second."""
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"FMP4"), 25, size)
    for frame in frames:
        writer.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
    writer.release()
