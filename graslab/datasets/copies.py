"""Signs that a copy of a data set is not the published one."""

from pathlib import Path

import cv2


def frame_count(path: Path) -> int:
    """By the video's header; 0 if it has none."""
    video = cv2.VideoCapture(str(path))
    count = int(video.get(cv2.CAP_PROP_FRAME_COUNT))
    video.release()
    return count
