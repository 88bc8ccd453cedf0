"""Signs that a copy of a data set is not the published one."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import cv2

from graslab import digests
from graslab.formats.files import IMAGES, find

USUAL_REPEATS = 0.01  # as a share of the files. Virus, as published, repeats 4 of its 1500.


def repetition(paths: Iterable[Path]) -> str:
    """A mark for a copy in which too many files repeat others. A frame stands for its folder."""
    files = [_middle_frame(path) if path.is_dir() else path for path in set(paths)]
    sizes = {file: file.stat().st_size for file in files if file.is_file()}
    counts = Counter(sizes.values())
    suspects = [file for file, size in sizes.items() if size and counts[size] > 1]
    repeats = len(suspects) - len(set(map(digests.of_file, suspects)))
    if repeats <= USUAL_REPEATS * len(files):
        return ""
    return f"a copy in which {repeats} of the {len(files)} files repeat others"


def _middle_frame(folder: Path) -> Path:
    frames = find(folder, IMAGES)
    return frames[len(frames) // 2] if frames else folder


def frame_count(path: Path) -> int:
    """By the video's header; 0 if it has none."""
    video = cv2.VideoCapture(str(path))
    count = int(video.get(cv2.CAP_PROP_FRAME_COUNT))
    video.release()
    return count
