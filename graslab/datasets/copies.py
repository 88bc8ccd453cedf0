"""Signs that a copy of a data set is not the published one."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import cv2

from graslab import digests
from graslab.formats.files import IMAGES, find

MAX_DUPLICATE_SHARE = 0.01  # of the files; the published Virus set has 4 duplicates in 1500


def repetition(paths: Iterable[Path]) -> str:
    """Describe a copy of a data set that has too many duplicate files, or return "" if it has not.

    A folder of frames is compared by its middle frame.
    """
    files = [_middle_frame(path) if path.is_dir() else path for path in set(paths)]
    sizes = {file: file.stat().st_size for file in files if file.is_file()}
    counts = Counter(sizes.values())
    suspects = [file for file, size in sizes.items() if size and counts[size] > 1]
    repeats = len(suspects) - len(set(map(digests.of_file, suspects)))
    if repeats <= MAX_DUPLICATE_SHARE * len(files):
        return ""
    return f"a copy in which {repeats} of the {len(files)} files repeat others"


def _middle_frame(folder: Path) -> Path:
    frames = find(folder, IMAGES)
    return frames[len(frames) // 2] if frames else folder


def frame_count(path: Path) -> int:
    """Return the number of frames that a video's header states, or 0 if it states none."""
    video = cv2.VideoCapture(str(path))
    count = int(video.get(cv2.CAP_PROP_FRAME_COUNT))
    video.release()
    return count
