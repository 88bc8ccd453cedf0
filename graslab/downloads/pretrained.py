"""Pretrained files: from `$GRASLAB_MODELS` if they are there, or else downloaded once."""

import os
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_data_path

from graslab import digests
from graslab.downloads.transfer import RemoteFile, download
from graslab.errors import UserError, notice

_DETECTOR = "face_detection_yunet_2023mar.onnx"
FACE_DETECTOR = RemoteFile(  # YuNet (Wu, Peng and Yu 2023), under the MIT licence
    _DETECTOR,
    "https://huggingface.co/opencv/face_detection_yunet/resolve/"
    f"3cc26e7f1014a5ee5d74a42acee58bafc9d0a310/{_DETECTOR}",
    "sha256:8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    most_bytes=232_589,
)
USUAL_NETWORK, USUAL_NETWORK_MB = "facebook/dinov2-small", 88
NETWORK_FILES = ("config.json", "preprocessor_config.json", "model*.safetensors*")
PROCESSOR_FILE = "processor_config.json"  # where a model for pictures and text may keep the second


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


def can_run_networks() -> bool:
    return bool(find_spec("torch") and find_spec("transformers"))


def network_folder(name: str) -> Path:
    """A folder of that name; the model under `$GRASLAB_MODELS`; or Hugging Face's copy of it."""
    if not can_run_networks():
        raise UserError("a network needs torch. Install graslab with its [deep] extra.")
    folder = local_network(name) or _from_the_hub(name)
    if not _is_network(folder):
        raise UserError(
            f"{name} needs a config.json and weights as safetensors. Other weights are pickles, "
            "which graslab never loads."
        )
    return folder.absolute()


def local_network(name: str) -> Path | None:
    """Its folder, if that needs no download."""
    places = [Path(name).expanduser()]
    if given := models_folder():
        places += [given / name, given / Path(name).name]
    return next((place for place in places if place.is_dir()), None) or _downloaded_before(name)


@cache
def network_digest(folder: Path, patterns: tuple[str, ...]) -> str:
    files = sorted(path for pattern in patterns for path in folder.glob(pattern))
    return digests.digest(*map(digests.of_file, files))


def _is_network(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("model*.safetensors"))


@cache
def _downloaded_before(name: str) -> Path | None:
    with suppress(OSError, ValueError):
        if _is_network(folder := _snapshot(name, local_files_only=True)):
            return folder
    return None


def _snapshot(name: str, local_files_only: bool) -> Path:
    from huggingface_hub import snapshot_download

    files = [*NETWORK_FILES, PROCESSOR_FILE]
    return Path(
        str(snapshot_download(name, allow_patterns=files, local_files_only=local_files_only))
    )


@cache
def _from_the_hub(name: str) -> Path:
    try:
        notice(f"Downloading the network {name} from Hugging Face.")
        return _snapshot(name, local_files_only=False)
    except Exception as error:  # of the hub, or of its HTTP library
        reason = str(error).strip().partition("\n")[0]
        raise Unavailable(
            f"'{name}' is no folder, and could not be downloaded ({reason}). Check the name; put "
            "the model's folder in $GRASLAB_MODELS; or name a method without a network, such as "
            "image-plus or set-plus."
        ) from None
