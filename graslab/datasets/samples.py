"""From a row of a sample table to pixels. A method gets a `Sample`: no path, and no label."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.datasets.clips import read_clip
from graslab.datasets.matlab import read_faces
from graslab.datasets.pictures import read_image
from graslab.errors import UserError

Kind = Literal["image", "set", "clip"]
EYES = ["eye1_x", "eye1_y", "eye2_x", "eye2_y"]
TRACKS = ["hand", "boxes"]


@dataclass(frozen=True)
class Sample:
    pixels: Array  # (height, width), or (frames, height, width) for a clip
    eyes: Array | None = None  # (2, 2) pixels, left of the picture first
    landmarks: Array | None = None  # of a cropped face: eyes and mouth, (3, 2) fractions
    tracks: Arrays = field(default_factory=dict)  # alignments from files, by name


@dataclass(frozen=True, eq=False)
class Source:
    """Where a sample lies, and what its data set says about its geometry."""

    path: Path
    is_clip: bool = False
    row: int | None = None  # within a matrix of images
    eyes: Array | None = None
    landmarks: Array | None = None
    tracks: Arrays = field(default_factory=dict)
    ends_early: bool = False  # a known defect of the file as distributed

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> "Source":
        eyes = np.array([record.get(name, np.nan) for name in EYES], float).reshape(2, 2)
        landmarks = record.get("landmarks")
        return cls(
            path=Path(record["path"]),
            is_clip=record["kind"] == "clip",
            row=record.get("row"),
            eyes=None if np.isnan(eyes).any() else eyes[np.argsort(eyes[:, 0], kind="stable")],
            landmarks=None if landmarks is None else np.array(landmarks),
            tracks={k: record[k] for k in TRACKS if isinstance(record.get(k), np.ndarray)},
            ends_early=record.get("ends_early") is True,
        )

    def geometry(self) -> list[Any]:
        """Everything but the file's content that decides what a method sees."""
        points = [None if p is None else p.tolist() for p in (self.eyes, self.landmarks)]
        return [self.row, *points, {name: t.tolist() for name, t in self.tracks.items()}]

    def decode(self) -> Sample:
        if self.is_clip:
            clip = read_clip(self.path, ends_early=self.ends_early)
            frames, scale = clip.frames, clip.scale
            tracks = {name: t * [1, scale, scale, scale, scale] for name, t in self.tracks.items()}
            return Sample(self._finite(frames), tracks=tracks)
        pixels = read_image(self.path) if self.row is None else read_faces(self.path)[0][self.row]
        if self.eyes is not None:
            height, width = pixels.shape
            if (self.eyes < 0).any() or (self.eyes > [width, height]).any():
                raise UserError(f"{self.path}: its eyes lie outside the {width}x{height} image")
            if np.linalg.norm(self.eyes[1] - self.eyes[0]) < 2:
                raise UserError(f"{self.path}: its eyes coincide; give them in pixels")
        return Sample(self._finite(pixels).astype(np.float32), self.eyes, self.landmarks)

    def _finite(self, pixels: Array) -> Array:
        if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
            where = "" if self.row is None else f", row {self.row + 1}"
            raise UserError(f"{self.path}{where}: holds NaN or infinity")
        return pixels


def fixed_window(start: int, frames: int, x: float, y: float, width: float, height: float) -> Array:
    """The track of one box held over some frames; `start` counts from 0."""
    box = np.tile([x, y, x + width, y + height], (frames, 1))
    return np.column_stack([start + np.arange(frames), box])
