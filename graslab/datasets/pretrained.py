"""Pretrained files: from `$GRASLAB_MODELS` if they are there, or else downloaded once."""

import os
from functools import cache
from pathlib import Path

from platformdirs import user_data_path

from graslab.datasets.downloading import RemoteFile, download
from graslab.errors import UserError, notice

_DETECTOR = "face_detection_yunet_2023mar.onnx"
FACE_DETECTOR = RemoteFile(  # YuNet (Wu, Peng and Yu 2023), under the MIT licence
    _DETECTOR,
    "https://huggingface.co/opencv/face_detection_yunet/resolve/"
    f"3cc26e7f1014a5ee5d74a42acee58bafc9d0a310/{_DETECTOR}",
    "sha256:8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    most_bytes=232_589,
)


class Unavailable(UserError):
    """A pretrained file is not here, and cannot be downloaded."""


def models_folder() -> Path | None:
    return Path(folder).expanduser() if (folder := os.environ.get("GRASLAB_MODELS")) else None


def face_detector() -> Path:
    downloads = user_data_path("graslab", appauthor=False) / "models"
    found = _located(FACE_DETECTOR, models_folder(), downloads, FACE_DETECTOR.source())
    if isinstance(found, str):
        raise Unavailable(
            f"there is no face detector ({found.rstrip('.')}). To get it, put {_DETECTOR} from "
            "OpenCV's model zoo in a folder, and set GRASLAB_MODELS to that folder."
        )
    return found


@cache
def _located(file: RemoteFile, given: Path | None, downloads: Path, address: str) -> Path | str:
    """Its checked path, or why there is none. A process asks the network only once."""
    if given and (given / file.name).is_file():
        return download(file, given)
    try:
        if not (downloads / file.name).is_file():
            notice(f"Downloading the face detector (233 KB) from {address} to {downloads}.")
        return download(file, downloads)
    except UserError as error:
        return str(error).replace(address, "it")
