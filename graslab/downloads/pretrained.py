"""Finding pretrained models in `$GRASLAB_MODELS`, or else downloading them once."""

import json
import os
from fnmatch import fnmatch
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
USUAL_NETWORK = "facebook/dinov2-small"  # the default network
USUAL_NETWORK_MB = 88
USUAL_COMMIT = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
HUB_SECONDS = 15  # how long to wait for Hugging Face to answer
CONFIG_FILE, PREPROCESSOR_FILE = "config.json", "preprocessor_config.json"
WEIGHT_FILES = "model*.safetensors*"
NETWORK_FILES = (CONFIG_FILE, PREPROCESSOR_FILE, WEIGHT_FILES)
PROCESSOR_FILE = "processor_config.json"  # an image-text model may keep its preprocessor here


class Unavailable(UserError):
    """The error raised when a pretrained file is not on this machine and cannot be downloaded."""


def models_folder() -> Path | None:
    """Return the folder that `$GRASLAB_MODELS` names, or None if it is not set."""
    folder = os.environ.get("GRASLAB_MODELS")
    return Path(folder).expanduser() if folder else None


def face_detector() -> Path:
    """Return the path of the face detector's ONNX file, and download it first if necessary."""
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
    """Return a verified file from the folder `given` or `downloads`, downloading it if needed.

    If the download fails, return the reason as a string. That is cached too, so a process tries
    only once.
    """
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


def network_folder(name: str, revision: str | None = None) -> Path:
    """Find a network's folder: at the path `name`, under `$GRASLAB_MODELS`, or on Hugging Face.

    The network is downloaded if necessary.
    """
    if not can_run_networks():
        raise UserError("a network needs torch. Install graslab with its [deep] extra.")
    folder = local_network(name, revision) or _downloaded(name, _pinned(name, revision))
    if not ((folder / CONFIG_FILE).is_file() and any(folder.glob("model*.safetensors"))):
        raise UserError(
            f"{name} needs a config.json and weights as safetensors. Other weights are pickles, "
            "which graslab never loads."
        )
    return folder.absolute()


def local_network(name: str, revision: str | None = None) -> Path | None:
    """Return a network's folder if nothing has to be downloaded, and otherwise None."""
    places = [Path(name).expanduser()]
    if given := models_folder():
        places += [given / name, given / Path(name).name]
    for place in places:
        if place.is_dir():
            return place
    return _complete_snapshot(name, _pinned(name, revision))


def commit_of(folder: Path) -> str | None:
    """Return the commit that a folder in Hugging Face's cache holds, or None for another folder."""
    return folder.name if folder.parent.name == "snapshots" else None


@cache
def network_digest(folder: Path, patterns: tuple[str, ...]) -> str:
    """Hash the files in a network's folder that match some globs."""
    files: list[Path] = []
    for pattern in patterns:
        files += folder.glob(pattern)
    return digests.digest(*map(digests.of_file, sorted(files)))


def _pinned(name: str, revision: str | None) -> str | None:
    """Return the revision to use, which for the default network defaults to a fixed commit."""
    return revision or (USUAL_COMMIT if name == USUAL_NETWORK else None)


def _complete_snapshot(name: str, revision: str | None) -> Path | None:
    """Return a network's folder in Hugging Face's cache, or None if any needed file is missing.

    Other programs leave snapshots there without a preprocessor.
    """
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, CONFIG_FILE, revision=revision)
    except ValueError:  # the name is not a valid one for a repository
        return None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    index = folder / "model.safetensors.index.json"
    weights = ["model.safetensors"]
    if index.is_file():
        weights = json.loads(index.read_bytes())["weight_map"].values()
    has_weights = all((folder / file).is_file() for file in weights)
    has_preprocessor = any((folder / f).is_file() for f in (PREPROCESSOR_FILE, PROCESSOR_FILE))
    # A timm model needs no preprocessor, as its config holds the normalisation statistics.
    is_timm = b'"pretrained_cfg"' in Path(config).read_bytes()
    return folder if has_weights and (has_preprocessor or is_timm) else None


@cache
def _downloaded(name: str, revision: str | None) -> Path:
    """Download the files of a network that Hugging Face's cache lacks, and return its folder."""
    from huggingface_hub import hf_hub_download, model_info

    notice(f"Downloading the network {name} from Hugging Face.")
    try:
        listed = model_info(name, revision=revision, timeout=HUB_SECONDS).siblings
        patterns = (*NETWORK_FILES, PROCESSOR_FILE)
        for file in (sibling.rfilename for sibling in listed):
            if file != CONFIG_FILE and any(fnmatch(file, pattern) for pattern in patterns):
                hf_hub_download(name, file, revision=revision)
        return Path(hf_hub_download(name, CONFIG_FILE, revision=revision)).parent
    except Exception as error:  # the hub and its HTTP library raise many kinds
        reason = str(error).strip().partition("\n")[0]
        raise Unavailable(
            f"'{name}' is not a folder, and could not be downloaded ({reason}). Check the name; "
            "put the model's folder in $GRASLAB_MODELS; or name a method without a network, such "
            "as image-plus, set-plus or gpm-plus."
        ) from None
